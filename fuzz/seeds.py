"""Sound inputs, which the fuzzer starts from."""

import json
from collections.abc import Callable
from pathlib import Path

from afterwit.rating.plan import SECTIONS
from tests.support.transcripts import says, shell, tool, user, write_session

SHELL = [
    'cd web && CI=1 timeout 60 npm run test -- -u 2>&1 | tail -5\nnpm error Missing script: "test"',
    "bash -lc 'for f in $(ls *.py); do python -m pytest \"$f\"; done'\nbash: python: command not found",
    "cat <<E > notes.md; export A=b\nsrc/a.py:3:1: F401 `os` imported but unused\nE\nNo, always use uv here.",
    "git -C ../shop commit -m 'x' || sudo make\nfatal: pathspec 'src/a.c' did not match any files",
]
ESCAPES = ["\x1b[31mred\x1b[0m \x1b]8;;https://example.com\x07link\x1b\\ \u202e \x9b2J"]
HOST_SETTINGS = [
    '{\n  // ours\n  "mcp": {"old": {"command": ["a", "b",]}}, /* x */\n  "allow": ["y"],\n  "hooks": {},\n}\n',
    '{"allow": [], "hooks": {"Stop": [{"timeout": 1.5e1, "async": true, "x": null, "y": "\\u00e9//"}]}}',
    'allow = ["y"] # ours\nhooks.a = 1\n[mcp.old]\ncommand = "a"\n[[tools]]\nx = {y = 1}\n',
    "git@example.com:team/shop.git",
]
SKILLS = [
    "---\nname: notes\ndescription: >-\n  Use when: writing\n  notes.\nmetadata:\n  a: 'it''s'\n---\n\n# Notes\n",
    '\ufeff---\r\nname: "notes"\r\n# why\r\nallowed-tools: [Read, &a !b Bash]\r\n---\r\nBody',
]
INSTRUCTIONS = [
    "# Shop\n\nAlways run `make lint` before you commit.\n- Never use `npm`; see [it](docs/a.md), /release, @b.md\n",
    "## Lessons\r\n\r\n1. Use:\r\n```sh\r\n$ uv run pytest <file>\r\n```\r\n<!-- x -->\r\n## Other\r\n| `a/b.py` | c |",
]
SETTINGS = [
    'model = "openai:x"\nbase_url = "http://localhost:1"\n[persistence]\n[review]\n[agents.a.review]\n[team]\n',
    '[refine]\nenabled = true\n[[refine.criteria]]\nid = "security"\nthreshold = 0.5\n[assets]\n[curation]\n',
]
_TASK = {"key": "T01", "title": "a", "description": "b", "priority": "low", "dependsOn": []}
_RATING = {"score": 9, "rationale": "a", "improvement": ["b"]}
ANSWERS = [
    json.dumps({"goal": "g", "tasks": [_TASK | {"promptMarkdown": "".join(f"## {s}\nx\n" for s in SECTIONS)}]}),
    json.dumps({"verdict": "Pass", "summary": "s", "findings": ["a"], "followUpTasks": [{"title": "t"}]}),
    f"<think>{{}}</think>```json\n{json.dumps({'correctness': _RATING, 'completeness': _RATING})}\n```",
    json.dumps({"ratings": [{"id": "correctness"} | _RATING, {"criterion": "completeness"} | _RATING]}),
    json.dumps({"reason": "r", "notes": [{"quote": "q", "text": "t", "scope": "user"}], "skills": [{"name": "n"}]}),
]


def given(texts: list[str]) -> Callable[[Path], list[bytes]]:
    return lambda _: [text.encode() for text in texts]


def transcripts(folder: Path) -> list[bytes]:
    """The same short session as each host writes it, and the samples of the readers' tests."""
    steps = [user("Test it."), shell("npm test", "No.", exit=1), tool("read", {"path": "a"}), says("It fails.")]
    hosts = ("claude", "codex", "gemini", "pi", "atif", "chat")
    paths = [write_session(folder, host, steps, id=host) for host in hosts]
    paths += sorted(Path(__file__).parents[1].glob("tests/hosts/transcripts/samples/*"))
    # A document goes on one line, where its values can be changed one by one.
    return [
        json.dumps(json.loads(path.read_bytes())).encode() if path.suffix == ".json" else path.read_bytes()
        for path in paths
    ]
