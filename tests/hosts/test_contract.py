"""What every host in the table promises."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import afterwit
from afterwit.hosts import FORMATS, HOSTS, PROGRAMS, discovery
from afterwit.hosts.layout import Layout, Text, layout
from afterwit.hosts.wiring import Launch, Wiring, wiring
from tests.hosts.transcripts.outline import outline, read_one
from tests.support.transcripts import START, says, shell, tool, user, write_session

STEPS = [user("Fix the cart."), shell("make check", "No rule", 2), says("Done.")]
every_host = pytest.mark.parametrize("host", HOSTS.values(), ids=list(HOSTS))
every_program = pytest.mark.parametrize("host", PROGRAMS.values(), ids=list(PROGRAMS))


@every_host
def test_it_knows_its_own_file_wherever_that_lies(host, home, tmp_path):
    path = write_session(home, host.name, STEPS)
    session = read_one(Path(shutil.copy(path, tmp_path / f"copy{path.suffix}")))
    assert (session.host, session.started, session.damaged) == (host.name, START, 0)
    assert outline(session) == ["user: Fix the cart.", "shell `make check` failed 2: No rule", "assistant: Done."]


@every_program
def test_it_finds_its_own_sessions_and_no_others(host, home):
    written = {name: write_session(home, name, STEPS, cwd="/work/shop") for name in HOSTS}
    (source,) = discovery.of_host(host.name)
    assert (source.path, source.cwd, source.problem) == (str(written[host.name]), "/work/shop", "")


@every_program
@pytest.mark.parametrize("in_project", [False, True])
def test_its_layout_and_wiring_stay_at_their_level_and_write_nothing(host, home, project, in_project):
    assert issubclass(host.layout, Layout) and issubclass(host.wiring, Wiring)
    top, before = project if in_project else home, set(home.rglob("*"))
    places = layout(host.name, project if in_project else None)
    wires = wiring(host.name, places.project, Launch(("/bin/afterwit",)))
    pieces = [*wires.command("reflect", "Look back", "$ARGUMENTS"), *wires.hooks(), wires.mcp()]
    assert places.host == host.name
    assert all(path.is_relative_to(top) for path in (places.skill_folders()[0], *(piece.path for piece in pieces)))
    for piece in wires.hooks():
        assert "/bin/afterwit" in (piece.text if isinstance(piece, Text) else str(piece.value))
    assert set(home.rglob("*")) == before


@every_program
def test_its_hook_passes_over_what_it_does_not_know(host):
    assert host.hook.event({}) is None
    assert host.hook.event({"hook_event_name": ["Stop"], "session_id": 7}) is None
    assert not host.hook.answer({}, "", "")


def test_the_hooks_import_nothing_that_python_has_not_loaded_already():
    code = (
        "import os, sys; before = set(sys.modules); from afterwit.hosts import PROGRAMS; "
        "[host.hook for host in PROGRAMS.values()]; print(*set(sys.modules) - before)"
    )
    source = {"PYTHONPATH": str(Path(afterwit.__file__).parent.parent)}
    loaded = subprocess.run([sys.executable, "-S", "-c", code], env=source, capture_output=True, text=True, check=True)
    assert {name.partition(".")[0] for name in loaded.stdout.split()} == {"afterwit"}


def test_no_code_outside_hosts_names_a_program_its_files_or_its_payloads():
    names = "|".join(name for name in PROGRAMS if name not in ("pi", "cursor"))  # those two are plain words too
    own = re.compile(
        rf"(?i:{names})|^(?:pi|cursor)$|\.(?:pi|cursor)/|\bCursor\b"
        r"|hook_event_name|hookSpecificOutput|transcript_path|tool_input|tool_response|permissionDecision"
    )
    source, found = Path(afterwit.__file__).parent, []
    for path in set(source.rglob("*.py")) - set((source / "hosts").rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            is_text = isinstance(node, ast.Constant) and node not in docstrings
            said = node.value if is_text else node.module if isinstance(node, ast.ImportFrom) else None
            if isinstance(said, str) and own.search(said):
                found.append(f"{path.relative_to(source)}:{node.lineno}")
    assert found == []


@pytest.mark.parametrize("host", FORMATS)
@pytest.mark.parametrize(
    ("name", "arguments", "read_as"),
    [
        ("run_in_terminal", {"command": "make"}, ("shell", "make")),
        ("StrReplace", {"path": "a.py", "old_string": "a"}, ("edit", "a.py")),
        ("read_file", {"target_file": "a.py"}, ("read", "a.py")),
        ("create", {"customer": "Ada"}, ("other", "")),
    ],
)
def test_a_format_of_no_host_is_read_in_every_hosts_dialect(home, host, name, arguments, read_as):
    (call,) = read_one(write_session(home, host, [user("Go."), tool(name, arguments)])).calls()
    assert (call.kind, call.subject) == read_as
