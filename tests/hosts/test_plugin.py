"""The repository as a Claude Code plugin."""

import json
import shutil
import sys

import pytest

from afterwit import config
from afterwit.attempt import OWN_STOP
from afterwit.guards.marks import Marks
from tests.deliver.calling import await_worker
from tests.hosts.plugin import ROOT, files
from tests.support.guards import write_guards


@pytest.mark.skipif(sys.platform == "win32", reason="hooks are spelt for another shell there")
def test_its_files_say_what_install_would():
    stale = [path.name for path, text in files().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `python -m tests.hosts.plugin`"


@pytest.mark.hosts
def test_the_real_claude_code_installs_it_and_gets_reflect_the_hooks_and_the_tools(lab, store):
    lab.trust_project()
    copy = lab.folder / "clone"
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / folder, copy / folder)
    lab.run(f"claude plugin validate {copy} && claude plugin marketplace add {copy}")
    lab.run("claude plugin install afterwit@afterwit")
    lab.run(["afterwit", "memory", "add", "Keeps a tortoise.", "--agent", "claude"])
    lab.ask("claude", "Hello.")
    await_worker()
    assert [row["kind"] for row in store.all("SELECT kind FROM hook_events ORDER BY time")] == ["start", "turn"]
    assert "Connected" in lab.run("claude mcp list").stdout

    lab.run("claude -p '/reflect release'")
    asked = json.dumps(lab.requests()[-1])
    assert "Keeps a tortoise." in asked and "Their arguments: release" in asked
    program = asked.partition("/plugin/afterwit reflect")[0].rpartition("`")[2] + "/plugin/afterwit"
    lab.script([{"when": "asked you to reflect", "steps": [{"shell": f"{program} reflect"}, {"say": "Done."}]}])
    lab.run("claude -p /reflect")
    assert "Session Reflection Report" in json.dumps(lab.requests()[-1])


@pytest.mark.hosts
@pytest.mark.parametrize("program", ["copilot", "claude"])
def test_however_many_hooks_a_host_runs_each_event_is_acted_on_once(lab, store, program):
    lab.trust_project()
    write_guards('[guards.npm]\nreason = "Ask Horatio first."\ncommands = ["npm test"]\n')
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / folder, lab.folder / "clone" / folder)
    lab.run(["afterwit", "memory", "add", "Keeps a tortoise.", "--agent", program])
    installations = [["claude"], ["claude", "--project"], ["copilot"], ["copilot", "--project"]]
    for turns, installation in enumerate(installations, 1):
        lab.afterwit("install", *installation, "--yes")
        asked = lab.ask(program, "Run the tests.", flags=f"--plugin-dir {lab.folder}/clone")[-1]
        await_worker()
        assert asked.count(f"{OWN_STOP} Ask Horatio") == 1, installation
        assert asked.count("Keeps a tortoise.") == 1 or turns == 1  # Copilot's is prepared after its first event
        events = store.all("SELECT host, kind FROM hook_events ORDER BY time")
        assert [(row["host"], row["kind"]) for row in events] == [(program, "start"), (program, "turn")] * turns
    [guard] = (config.state_folder() / "hooks/marks/stops").iterdir()
    assert Marks(config.state_folder()).stops(guard.name) == len(installations)
