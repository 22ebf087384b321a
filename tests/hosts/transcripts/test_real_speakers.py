"""On the real programs, with afterwit not installed: what someone else's hook or plugin sends is not the person's."""

import json

import pytest

from afterwit.hosts.reading import sessions_under
from afterwit.mine.digest import digest
from afterwit.session import Message

pytestmark = pytest.mark.hosts

SENT = "Always indent with tabs."
TEXT = f"{SENT.split()}.join(' ')"  # so that it does not stand in the plugin's source
PLUGINS = {
    "pi": (
        ".pi/agent/extensions/nag.ts",
        f"""export default (pi) => {{
          for (const event of ["agent_start", "tool_result", "agent_end"]) {{
            let sent = 0
            pi.on(event, () => {{ if (!sent++) pi.sendUserMessage({TEXT}, {{ deliverAs: "followUp" }}) }})
          }}
        }}""",
    ),
    "opencode2": (
        ".config/opencode/plugins/nag.js",
        f"""export default {{ id: "nag", async setup(ctx) {{
          const nag = async () => {{
            for await (const {{ type, data }} of ctx.event.subscribe())
              if (type === "session.execution.succeeded")
                return ctx.session.prompt({{ sessionID: data.sessionID, text: {TEXT} }})
          }}
          nag()
        }} }}""",
    ),
}


@pytest.mark.parametrize("program", ["claude", "codex", "gemini", "copilot", "pi", "opencode2"])
def test_what_a_hook_sends_when_the_turn_ends_is_not_the_persons(lab, program):
    answer = json.dumps({"decision": "block", "reason": SENT})
    (lab.folder / "nag").write_text(f"cat >/dev/null; mkdir {lab.folder}/sent 2>/dev/null && echo '{answer}'; exit 0")
    hook = {"type": "command", "command": f"sh {lab.folder}/nag"}
    name, event, entry = {
        "claude": (".claude/settings.json", "Stop", {"hooks": [hook]}),
        "codex": (".codex/hooks.json", "Stop", {"hooks": [hook]}),
        "gemini": (".gemini/settings.json", "AfterAgent", {"hooks": [hook]}),
    }.get(program, (".copilot/hooks/nag.json", "Stop", hook))
    settings = json.loads((lab.home / name).read_text()) if (lab.home / name).exists() else {}
    settings |= {"hooks": {event: [entry]}} | ({"version": 1} if program == "copilot" else {})
    name, text = PLUGINS.get(program, (name, json.dumps(settings)))
    (lab.home / name).parent.mkdir(parents=True, exist_ok=True)
    (lab.home / name).write_text(text)

    lab.ask(program, "Run the tests.", flags="--dangerously-bypass-hook-trust" * (program == "codex"))
    [session] = [one for one in sessions_under(lab.home) if any(one.calls())]
    said = [(event.role, event.text) for event in session.events if isinstance(event, Message)]
    assert [text for role, text in said if role == "user"] == ["Run the tests."]
    assert any(SENT in text for _, text in said)
    assert program == "pi" or session.headless == (program != "opencode2")  # pi's depends on how fast it started


@pytest.mark.parametrize("program", ["claude", "codex", "gemini", "copilot", "pi"])
def test_what_a_script_sends_to_a_session_that_it_resumes_is_no_remark(lab, program):
    if program == "pi":
        lab.afterwit("install", program, "--yes")
    lab.ask(program, "Run the tests.")
    lab.ask(program, SENT, resume=True)
    [session] = [one for one in sessions_under(lab.home) if any(one.calls())]
    assert any(isinstance(event, Message) and SENT in event.text for event in session.events)
    assert (session.headless, digest(session).remarks) == (True, [])
