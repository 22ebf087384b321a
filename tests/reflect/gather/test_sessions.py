"""`afterwit sessions`: the summaries, which sessions are chosen, and what is remembered of them."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import replace

import msgspec
import pytest

from afterwit import cores, hosts
from afterwit.hosts import HOSTS, PROGRAMS, discovery, reading
from afterwit.hosts.parsing import checkpoints
from afterwit.mine.records import Digest
from afterwit.reflect.gather import digesting
from afterwit.session import OWN_CALL_MARK
from afterwit.store import digests
from tests.support.transcripts import START, read_lines, says, shell, tool, user, write_lines, write_session

DAY = 24 * 3600
FAILS = shell("npm test", 'npm error Missing script: "test"', exit=1)
STEPS = [user("Fix the build"), FAILS, FAILS, shell("pnpm test", "12 passed"), says("It passes."), user("Thanks!")]


def listed(cli, *flags):
    return [each["session"] for each in cli("sessions", "--json", *flags).json["sessions"]]


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_gives_the_same_summary(home, cli, host):
    path = write_session(home, host, STEPS, id="first")
    (summary,) = cli("sessions", "--json", *([] if host in PROGRAMS else ["--from", path])).json["sessions"]
    expected = {
        "session": "first",
        "host": host,
        "project": "/home/user/shop",
        "timestamp": "2026-06-01T09:00:00Z",
        "goal": "Fix the build",
        "success": True,
        "duration_minutes": 1,
        "models_used": ["test-model"],
        "tool_calls": 3,
        "tokens": {"input": 4000, "output": 160, "cache_read": 0, "cache_write": 0, "reasoning": 0},
    }
    assert {name: summary[name] for name in expected} == expected
    assert summary["confidence"] >= 0.9
    assert summary["frictions"][0].startswith("npm test failed twice")
    assert "pnpm test" in summary["recommendations"][0]
    assert cli("show", "firs", "--json").json.items() >= summary.items()


@pytest.mark.parametrize(
    ("steps", "success", "least", "below"),
    [(STEPS[:5], True, 0.7, 0.9), (STEPS[:2], False, 0.7, 0.9), (STEPS[:1], None, 0, 0.5)],
)
def test_confidence_says_how_the_outcome_is_known(home, cli, steps, success, least, below):
    path = write_session(home, "pi", steps)
    write_lines(path, [*read_lines(path), {"type": "compaction", "summary": "So far."}])
    (summary,) = cli("sessions", "--json").json["sessions"]
    assert summary["success"] is success and least <= summary["confidence"] < below


@pytest.mark.parametrize(
    ("host", "variable", "usual"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude"),
        ("codex", "CODEX_HOME", ".codex"),
        ("gemini", "GEMINI_CLI_HOME", ""),
        ("pi", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions"),
        ("opencode", "XDG_DATA_HOME", ".local/share"),
        ("opencode", "OPENCODE_DB", ".local/share/opencode/opencode.db"),
    ],
)
def test_a_host_is_followed_to_where_its_variable_moves_it(tmp_path, cli, monkeypatch, host, variable, usual):
    write_session(tmp_path / "mové #1?", host, STEPS, id="moved")
    monkeypatch.setenv(variable, str(tmp_path / "mové #1?" / usual))
    assert listed(cli) == ["moved"]


def test_flags_choose_among_the_sessions_newest_first(home, cli):
    for day, host in enumerate(["claude", "codex", "opencode", "gemini", "pi"]):
        write_session(home, host, STEPS, id=host, start=START + day * DAY)
    assert listed(cli) == ["pi", "gemini", "opencode", "codex", "claude"]
    assert listed(cli, "--last", "2") == listed(cli, "--since", "2026-06-04") == ["pi", "gemini"]
    assert listed(cli, "--host", "claude", "--host", "codex") == ["codex", "claude"]
    assert listed(cli, "--from", home / ".codex") == ["codex"]
    assert "The 2 most recent of 5 sessions" in cli("sessions", "--last", "2").out


@pytest.mark.parametrize("flags", [("--last", "0"), ("--last", "many"), ("--since", "01/02/2026"), ("--host", "vi")])
def test_a_wrong_flag_is_wrong_usage(cli, flags):
    result = cli("sessions", *flags)
    assert result.status == 2 and flags[1] in result.err


def test_reflect_keeps_to_this_repository_and_its_subfolders(home, project, cli):
    for folder in (project, project / "web", home / "other"):
        write_session(home, "claude", STEPS, cwd=folder)
    assert cli("reflect", "--json").json["repos"] == [{"project": str(project), "sessions": 2}]
    assert cli("reflect", "--sessions", "--json").json["analyzed"] == 3


def test_a_colleagues_sessions_belong_to_the_named_project(home, project, cli):
    write_session(home / "sent", "codex", STEPS, cwd="C:\\Users\\a.b\\My App")
    before = set(home.rglob("*"))
    assert cli("reflect", "--from", home / "sent", "--json").json["repos"][0]["project"] == "C:\\Users\\a.b\\My App"
    repos = cli("reflect", "--from", home / "sent", "--project", project, "--json").json["repos"]
    assert repos == [{"project": str(project), "sessions": 1}]
    assert set(home.rglob("*")) == before


def test_clones_that_are_gone_are_one_project_if_colleagues_gave_them_one_name(home, cli):
    for folder in ("/Users/ada/shop", "/home/bo/src/shop", "/home/bo/src/blog"):
        write_session(home, "claude", STEPS, cwd=folder)
    assert [repo["sessions"] for repo in cli("reflect", "--sessions", "--json").json["repos"]] == [2, 1]


def test_a_summary_is_reused_until_its_session_changes_and_outlives_it(home, cli, monkeypatch):
    real, read = reading.read, []
    monkeypatch.setattr(reading, "read", lambda source, *rest: read.append(source.id) or real(source, *rest))
    write_session(home, "claude", STEPS, id="still")
    write_session(home, "codex", STEPS[:2], id="grows")
    assert listed(cli) == listed(cli) and sorted(read) == ["grows", "still"]
    path = write_session(home, "codex", STEPS, id="grows")
    grown = cli("sessions", "--json").json
    assert read[2:] == ["grows"] and [each["tool_calls"] for each in grown["sessions"]] == [3, 3]
    path.unlink()
    assert cli("sessions", "--json").json == grown


def test_a_report_of_nothing_new_opens_no_transcript_and_fetches_no_digest(home, cli, monkeypatch):
    for number, host in enumerate(("claude", "codex", "claude")):
        write_session(home, host, STEPS, id=f"s{number}", start=START + number * DAY)
    first = cli("reflect", "--sessions", "--json").json
    monkeypatch.setattr(discovery, "_survey", None)
    monkeypatch.setattr(digests, "fetch", None)
    second = cli("reflect", "--sessions", "--json").json
    assert first["findings"] and {**second, "run": first["run"]} == first


def test_a_report_sees_a_session_that_came_grew_or_was_rewritten_in_the_store(home, cli, store):
    def seen():
        report = cli("reflect", "--sessions", "--json").json
        return report["analyzed"], max((one["sessions"] for one in report["findings"]), default=0)

    write_session(home, "claude", STEPS, id="a")
    assert seen() == seen() == (1, 1)
    write_session(home, "claude", STEPS[:1], id="b", start=START + DAY)
    assert seen() == seen() == (2, 1)
    write_session(home, "claude", STEPS, id="b", start=START + DAY)
    assert seen() == seen() == (2, 2)
    entry = digests.entries(store)[0]
    [(_, digest)] = digests.fetch(store, Digest, [entry])
    digests.write(store, [(entry, msgspec.json.encode(msgspec.structs.replace(digest, attempts=[])).decode())])
    assert seen() == (2, 1)


def test_a_password_in_a_remote_is_not_kept_with_the_survey(home, cli, store):
    records = read_lines(path := write_session(home, "codex", STEPS))
    records[0]["payload"]["git"] = {"repository_url": "https://ada:Tr0ub4dor3x@example.com/ada/shop.git"}
    write_lines(path, records)
    write_session(home, "codex", STEPS, id="plain")
    assert len(listed(cli)) == 2
    kept = str(store.all("SELECT record FROM memos"))
    assert "plain" in kept and "Tr0ub4dor3x" not in kept


def test_a_scan_after_an_interrupted_one_gives_the_same_report(home, cli, monkeypatch, tmp_path):
    for day in range(6):
        write_session(home, "claude", STEPS, start=START + day * DAY)
    whole = cli("reflect", "--sessions", "--json").json
    monkeypatch.setenv("AFTERWIT_HOME", str(tmp_path / "second"))
    monkeypatch.setattr(digesting, "BATCH_BYTES", 1)
    real, read = reading.read, []

    def interrupted(*arguments):
        read.append(arguments)
        if len(read) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(reading, "read", interrupted)
    assert cli("reflect", "--sessions").status == 130
    resumed = cli("reflect", "--sessions", "--json").json
    assert len(read) == 7
    assert [each | {"proposal": 0} for each in resumed["findings"]] == [f | {"proposal": 0} for f in whole["findings"]]


def test_worker_processes_give_what_one_process_gives(home, cli, monkeypatch, tmp_path):
    for host in PROGRAMS:
        write_session(home, host, STEPS)
    alone = cli("sessions", "--json").json
    monkeypatch.setenv("AFTERWIT_HOME", str(tmp_path / "second"))
    for name in ("FORK_BYTES", "SPAWN_BYTES", "BATCH_BYTES"):
        monkeypatch.setattr(digesting, name, 1)
    monkeypatch.setattr(cores, "count", lambda: 2)
    assert cli("sessions", "--json").json == alone


def test_our_own_model_calls_are_never_mined(home, cli):
    write_session(home, "gemini", [user(f"{OWN_CALL_MARK}\nReview this."), FAILS])
    assert cli("sessions", "--json").json == {"sessions": [], "skipped": []}


def test_a_prompt_that_a_script_repeats_is_no_habit_of_the_user(home, cli):
    steps = [user("Write the release notes for this week from the merged pull requests."), says("Done.")]
    for day in range(10):
        path = write_session(home, "claude", steps, start=START + day * DAY)
        write_lines(path, [record | {"entrypoint": "sdk-cli"} for record in read_lines(path)])
    assert not [each for each in cli("reflect", "--sessions", "--json").json["findings"] if each["proposal"]]


def test_the_locale_and_the_time_zone_change_nothing(home):
    path = write_session(home, "claude", [replace(STEPS[0], text="修复 STRAY")], cwd="/srv/商店")
    path.write_bytes(path.read_bytes().replace(b"STRAY", b"\xff"))
    foreign = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "NZST-12"}
    command = [sys.executable, "-m", "afterwit", "sessions", "--json"]
    printed = subprocess.run(command, env=os.environ | foreign, capture_output=True, check=True).stdout
    assert rb'"goal": "\u4fee\u590d \u00ff"' in printed and b"2026-06-01T09:00:00Z" in printed


def test_help_imports_no_database_model_or_web_library():
    code = "import sys; from afterwit.cli import main; main(['--help']); main(['reflect', '-h']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout
    assert not {"sqlite3", "psycopg", "pydantic_ai", "fastapi", "jinja2"} & set(printed.split())


def test_a_gone_worktree_of_any_name_is_known_by_files_that_hold_the_repositorys_name(home, cli):
    def work(folder, package):
        paths = [f"{folder}/src/{package}/{name}.py" for name in ("cart", "till")]
        write_session(
            home, "claude", [STEPS[0], *(tool("Read", {"file_path": path}, "") for path in paths)], cwd=folder
        )

    for folder in ("/Users/ada/shop", "/Users/ada/shop", "/Users/ada/fix-the-cart"):
        work(folder, "shop")
    for folder in ("/Users/ada/app", "/Users/ada/blog"):
        work(folder, "app")
    assert [repo["sessions"] for repo in cli("reflect", "--sessions", "--json").json["repos"]] == [3, 1, 1]


@pytest.mark.parametrize("folder", ["/Users/ada/my shop", "C:\\Users\\ada\\shop"])
def test_a_folder_that_gemini_only_hashed_is_found_in_the_sessions_own_paths(home, cli, folder):
    call = {"id": "1", "name": "read_file", "args": {"file_path": f"{folder}/a.py"}}
    messages = [{"type": "user", "content": "Read it."}, {"type": "gemini", "toolCalls": [call]}]
    chat = {"sessionId": "g1", "projectHash": hashlib.sha256(folder.encode()).hexdigest(), "messages": messages}
    (home / "chat.json").write_text(json.dumps(chat, indent=2))
    assert cli("sessions", "--from", home / "chat.json", "--json").json["sessions"][0]["project"] == folder


def test_unattended_runs_do_not_crowd_the_persons_sessions_out_of_the_default_window(home, cli):
    own = {write_session(home, "claude", STEPS, start=START + n).stem for n in range(3)}
    for n in range(55):
        path = write_session(home, "claude", [user("Ping.")], start=START + 9000 + n)
        path.write_text(path.read_text().replace('"cli"', '"sdk-ts"'))
    listed = {session["session"] for session in cli("sessions", "--json").json["sessions"]}
    assert len(listed) == 50 and own <= listed
    assert cli("sessions", "--last", "1", "--json").json["sessions"][0]["session"] == path.stem


def test_a_compressed_session_and_one_in_a_folder_from_the_settings_are_found(home, cli):
    rollout = write_session(home, "codex", STEPS)
    data = rollout.read_bytes()
    frame = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little") + (len(data) << 3 | 1).to_bytes(3, "little")
    rollout.rename(f"{rollout}.zst").write_bytes(frame + data)
    write_session(home, "pi", STEPS).parent.rename(home / "logs")
    (home / ".pi/agent/settings.json").write_text('{"sessionDir": "~/logs"}')
    assert {(each["host"], each["tool_calls"]) for each in cli("sessions", "--json").json["sessions"]} == {
        ("codex", 3),
        ("pi", 3),
    }


def test_a_checkpoint_is_kept_for_a_session_that_grew_and_not_for_every_one_after_an_upgrade(home, cli, monkeypatch):
    monkeypatch.setattr(checkpoints, "WORTH_BYTES", 1)
    path = write_session(home, "claude", STEPS, id="first")
    listed(cli)
    monkeypatch.setattr(hosts, "VERSION", hosts.VERSION + 1)
    assert listed(cli) == ["first"] and not list(home.parent.rglob("checkpoints/*"))
    write_lines(path, [*read_lines(path), {"type": "summary"}])
    assert listed(cli) == ["first"] and list(home.parent.rglob("checkpoints/*"))
