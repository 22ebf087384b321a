"""Uses every part of this version that stores something, and keeps the result: python -m tests.released.record"""

import contextlib
import io
import json
import os
import platform
import shutil
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from afterwit import Reflector, ScriptedModel, refine
from afterwit.cli import main
from tests.released.snapshot import HOME, QUESTIONS, packed
from tests.support.transcripts import START, says, shell, user, write_session

CORRECTION = "No, always give prices in euros."


def afterwit(line, *more):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as said:
        assert main([*line.split(), *more, "--json"]) == 0, said.getvalue()
    return json.loads(printed.getvalue())


def reflect(home):
    steps = [user("Run the checks."), shell("npm test", 'npm error Missing script: "test"', exit=1), shell("pnpm test")]
    for program, better in (("python", "python3"), ("pytest", "uv run pytest"), ("pip", "uv pip")):
        steps += [shell(f"{program} a", f"bash: {program}: command not found", exit=127), shell(f"{better} a")]
    for day, host in enumerate(("claude", "codex", "pi")):
        write_session(home, host, [*steps, says("Done.")], cwd=home / "shop", id=host, start=START + day * 86400)
    applied, tried, dismissed, *_waiting = (finding["id"] for finding in afterwit("reflect")["findings"])
    afterwit(f"apply {applied} --yes")
    afterwit(f"dismiss {dismissed}")
    afterwit(f"apply {tried} --yes --trial")
    for transcripts in (".claude/projects", ".codex/sessions", ".pi/agent/sessions"):
        shutil.rmtree(home / transcripts)


def keep_skills():
    afterwit("storage create shared --database")
    afterwit("storage attach shared")
    afterwit("skills new release-notes --storage shared --description", "Use for release notes.", "--body", "Be brief.")
    afterwit("skills snapshots --take --storage shared")
    afterwit("skills pin release-notes --storage shared")
    afterwit("tokens create ci --role write")


def converse():
    note = ScriptedModel.call("memory", action="add", text="Give prices in euros.", quote=CORRECTION)
    with Reflector("support", ScriptedModel(note)) as reflector:
        chat, messages = reflector.conversation("c-42", user="u-9"), []
        for said in (CORRECTION, *(f"And item {number}?" for number in range(9))):
            messages += [{"role": "user", "content": said}, {"role": "assistant", "content": "18 euros."}]
            chat.turn_finished(messages, system=chat.context())
        reflector.drain()
    rating = ScriptedModel({"clear": {"score": 9, "rationale": "It is.", "improvement": ""}})
    criteria = [{"id": "clear", "prompt": "It is clear.", "threshold": 0.8}]
    refine(
        "qa_review", "Check.", {"verdict": "pass", "summary": "Fine."}, model=rating, criteria=criteria, enabled=True
    )


if __name__ == "__main__":
    kept = Path(__file__).with_name(f"{version('afterwit')}.json").absolute()
    platform.node = lambda: "laptop"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        os.environ.clear()
        os.environ.update(HOME=str(home), AFTERWIT_HOME=str(home / "state"), USER="user")
        (home / "shop/.git").mkdir(parents=True)
        (home / "shop/.git/config").write_text('[remote "origin"]\n\turl = git@example.com:team/shop.git\n')
        (home / "shop/AGENTS.md").write_bytes(b"# Shop\r\n")
        with contextlib.chdir(home / "shop"):
            reflect(home)
            keep_skills()
            converse()
            answers = {question: afterwit(question) for question in QUESTIONS}
        snapshot = json.dumps({"time": time.time(), "answers": answers, **packed(home)}, indent=1, ensure_ascii=False)
    kept.write_text(snapshot.replace(str(home), HOME) + "\n", encoding="utf-8")
