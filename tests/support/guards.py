"""A host's side of the hook round a tool call, played in this process or as the installed command."""

import json
import subprocess
from itertools import count

from afterwit import config
from afterwit.deliver import entry
from afterwit.deliver.parts import wires_for
from afterwit.guards.entries import OWN_FILE

_CALLS = count()
NO_FORCE = '[guards.no-force]\nreason = "Never force a push."\ncommands = ["git push"]\nhas = ["--force"]\n'
LINT_FIRST = '[guards.lint]\nreason = "Run ruff check."\ncommands = ["ruff check"]\nbefore_done = true\n'


def edit_file(path: str) -> None:
    """An agent's own tool for edits, which says nothing when it works."""


def bash(command: str) -> str:
    """An agent's own tool for commands."""
    return 'npm error Missing script: "test"\nexit code 1' if command == "npm test" else "12 passed\nexit code 0"


def write_guards(text):
    """As a person does by hand. The next command that changes anything compiles them."""
    config.state_folder().mkdir(exist_ok=True)
    (config.state_folder() / OWN_FILE).write_text(text)


class Host:
    def __init__(self, monkeypatch, capfd, cwd, name="claude"):
        self._monkeypatch, self._capfd, self.cwd, self.name = monkeypatch, capfd, cwd, name
        monkeypatch.setenv("AFTERWIT_DEBUG", "1")
        monkeypatch.setattr("afterwit.deliver.calls.PATIENCE_SECONDS", 0)
        monkeypatch.setattr(entry, "_wake_worker", lambda spool: None)

    def payload(self, event, session="s1", **fields):
        return {"hook_event_name": event, "session_id": session, "cwd": str(self.cwd), **fields}

    def send(self, event, session="s1", **fields):
        self._monkeypatch.setattr(entry, "_payload", lambda: self.payload(event, session, **fields))
        self._capfd.readouterr()
        entry.main([self.name, "--home", str(config.state_folder())])
        out, err = self._capfd.readouterr()
        assert not err and "allow" not in out
        return json.loads(out or "{}")

    def before(self, command=None, session="s1", tool="Bash", arguments=None, **fields):
        """The reason for which the call is stopped, if it is."""
        fields = {"tool_use_id": f"call_{next(_CALLS)}", "tool_input": arguments or {"command": command}, **fields}
        answer = self.send("PreToolUse", session, tool_name=tool, **fields)
        return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")

    def edit(self, path, text="b", **fields):
        return self.before(tool="Edit", arguments={"file_path": str(path), "new_string": text}, **fields)

    def after(self, command, output="", failed=False, session="s1", **fields):
        """The hint, if there is one."""
        result = {"error": f"Exit code 1\n{output}"} if failed else {"tool_response": {"stdout": output}}
        call = {"tool_name": "Bash", "tool_input": {"command": command}, **result, **fields}
        answer = self.send("PostToolUseFailure" if failed else "PostToolUse", session, **call)
        return answer.get("hookSpecificOutput", {}).get("additionalContext")

    def installed(self, payload, *flags):
        """Runs the command that `install` wrote for tool calls, with these flags for Python."""
        python, *words = wires_for(config.load(), self.name, None).call_hook
        return subprocess.run([python, *flags, *words], input=json.dumps(payload).encode(), capture_output=True, env={})
