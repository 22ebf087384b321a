"""`cli:HOST`, with a stand-in for the program. `test_real_programs.py` has the real ones."""

import json
import sys
import time
from pathlib import Path

import pytest

from afterwit.config import AgentSettings
from afterwit.config.sections import ModelSettings
from afterwit.errors import UsageError
from afterwit.models import Message, ModelError, Request, resolve

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is a script, and is watched in /proc")
HELLO = Request("Be brief.", [Message("user", "Hello")])
RECORDING = """
import json, os, subprocess, sys, time
prompt = sys.stdin.read()
json.dump({"arguments": sys.argv[1:], "prompt": prompt, "environment": dict(os.environ)}, open(RECORD, "w"))
def result(text, **more): print(json.dumps({"type": "result", "result": text, "is_error": False, **more}))
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    record = tmp_path / "record.json"

    def install(name, body):
        (tmp_path / name).write_text(f"#!{sys.executable}\nRECORD = {str(record)!r}{RECORDING}{body}")
        (tmp_path / name).chmod(0o755)
        return lambda: json.loads(record.read_text())

    return install


def ask(name, request=HELLO, **settings):
    return resolve(AgentSettings(models=ModelSettings(**settings)), name).ask(request)


def test_the_conversation_goes_on_standard_input_with_no_sign_that_pulls_in_a_file(program):
    seen = program("claude", "result(prompt[-30:])")
    said = [Message("user", "First"), Message("assistant", "Then"), Message("user", "See @notes.md and $deploy, é")]
    reply = ask("cli:claude:haiku", Request("Private.", said, schema={"title": "Shape"}))
    assert reply.text.endswith("See @notes.md and $deploy, é")
    assert not {"@", "$"} & set(seen()["prompt"])
    assert all(
        word in seen()["prompt"] and word not in str(seen()["arguments"]) for word in ("Private", "Then", "Shape")
    )
    assert "haiku" in seen()["arguments"] and seen()["environment"]["AFTERWIT_INTERNAL"] == "1"


def test_a_timeout_ends_the_program_and_what_it_started(program, tmp_path):
    sleeper = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    program("claude", f"open(RECORD + '.pid', 'w').write(str({sleeper}.pid)); time.sleep(60)")
    with pytest.raises(ModelError, match="no answer in 2 s"):
        ask("cli:claude", timeout_secs=2)
    status = Path("/proc", (tmp_path / "record.json.pid").read_text(), "cmdline")
    for _ in range(200):
        if not (status.exists() and status.read_bytes()):
            return
        time.sleep(0.01)
    pytest.fail("the child is still running")


@pytest.mark.parametrize("host", ["claude", "codex", "opencode", "gemini", "pi"])
def test_a_missing_or_failing_program_is_an_error_that_says_why(program, host):
    with pytest.raises(ModelError, match=f"`{host}` is not on PATH"):
        ask(f"cli:{host}")
    program(host, "print('[1]'); sys.exit('Please log in.')")
    with pytest.raises(ModelError, match="Please log in"):
        ask(f"cli:{host}")


def test_claude_logged_out_is_an_error_though_it_reports_success(program):
    program("claude", "result('Not logged in', subtype='success', is_error=True)")
    with pytest.raises(ModelError, match="Not logged in"):
        ask("cli:claude")


def test_a_pi_that_is_too_old_is_named_as_the_cause(program):
    program("pi", "sys.exit('Error: Unknown option: --no-mcp')")
    with pytest.raises(ModelError, match=r"--no-mcp.*too old.*Node 22"):
        ask("cli:pi")


def test_a_claude_with_no_safe_mode_is_told_to_load_no_settings(program):
    refusal = "if '--safe-mode' in sys.argv: sys.exit(\"error: unknown option '--safe-mode'\")"
    seen = program("claude", f"{refusal}\nresult('Hi.')")
    assert ask("cli:claude").text == "Hi." and "--setting-sources" in seen()["arguments"]


def test_a_codex_whose_shell_cannot_be_turned_off_is_refused(program):
    seen = program("codex", "print('hooks stable true')")
    with pytest.raises(ModelError, match="cannot be kept from running commands"):
        ask("cli:codex")
    assert seen()["arguments"] == ["features", "list"]


def test_codex_keeps_its_provider_and_shows_no_secret_on_its_command_line(program, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("""
        model_provider = "own"
        mcp_servers.db.command = "db-server"
        [model_providers.own]
        base_url = "http://localhost:1/v1"
        experimental_bearer_token = "first-secret"
        http_headers = {X-Key = "second-secret"}
    """)
    seen = program("codex", "print('shell_tool stable true')")
    with pytest.raises(ModelError):
        ask("cli:codex")
    line = " ".join(seen()["arguments"])
    assert "http://localhost:1/v1" in line and "-secret" not in line and "db-server" not in line
    assert {"first-secret", "second-secret"} <= set(seen()["environment"].values())


@pytest.mark.parametrize("name", ["cli:cursor", "cli:chat", "cli:claude:--dangerous", "cli:claude:a&b"])
def test_an_unknown_host_or_an_odd_model_name_is_refused(name):
    with pytest.raises(UsageError):
        resolve(AgentSettings(), name)
