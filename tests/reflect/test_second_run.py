import subprocess
import sys

import pytest

from afterwit.reflect.gather import digesting
from afterwit.reflect.placement import editing
from afterwit.store import memos
from tests.support.findings import write
from tests.support.friction import DEPLOY, recommended, stumble


@pytest.fixture
def report(cli):
    return lambda: cli("reflect", "--json").json | {"run": ""}


def test_with_nothing_new_it_imports_no_reader_miner_or_editor(report, home, project):
    stumble(home, project, 3)
    stumble(home, project, 3, DEPLOY, "codex")
    assert len(recommended(report())) == 2
    script = "import sys; from afterwit.cli import main; main(['reflect', '--json']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    own = ("hosts.reading", "hosts.parsing.decoding", "mine.history", "gate.edits", "gate.checks.screening")
    heavy = {"logging", "tomllib", "tomlkit", "jinja2", "pydantic", *(f"afterwit.{name}" for name in own)}
    assert "afterwit.reflect.reflection" in loaded and not heavy.intersection(loaded)


def test_a_colleagues_sessions_are_read_once(cli, home, project, monkeypatch):
    for folder in ("/Users/ada/shop", "/Users/ada/shop/web"):
        stumble(home / "sent", folder, 2)
    command = ("reflect", "--from", home / "sent", "--project", project, "--json")
    first = cli(*command).json
    monkeypatch.setattr(digesting, "digest_all", None)
    assert first["analyzed"] == 4 and cli(*command).json | {"run": first["run"]} == first


@pytest.mark.parametrize(
    "change", ["session", "instructions", "secret", "link", "generator", "setting", "lesson", "dismissal", "version"]
)
def test_after_a_change_it_reports_what_a_first_run_would(report, cli, store, home, project, monkeypatch, change):
    stumble(home, project, 3)
    rules = "# Shop\n\n- The staging password={} is in the vault.\n"
    write(project, {"CLAUDE.md": rules.format("hunter2x9")})
    before = report()
    (finding,) = recommended(before)
    assert report() == before
    match change:
        case "session":
            stumble(home, project, 1)
        case "instructions":
            write(project, {"CLAUDE.md": "# Shop\n\n## Lessons\n\n- Be brief.\n"})
        case "secret":  # which the inventory does not see
            write(project, {"CLAUDE.md": rules.format("hunter3x9")})
        case "link":
            (project / "CLAUDE.md").symlink_to((project / "CLAUDE.md").rename(home / ".profile"))
        case "generator":
            (project / ".ruler").mkdir()
        case "setting":
            write(project, {".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'})
        case "lesson":
            cli("apply", "--yes")
        case "dismissal":
            cli("dismiss", finding["id"])
        case "version":
            monkeypatch.setattr(memos, "edition", lambda: "the next")
            monkeypatch.setattr(editing, "edits_of", lambda *_: ())
    after = report()
    store.delete("memos")
    assert before != after == report()
