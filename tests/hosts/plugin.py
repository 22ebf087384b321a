"""Writes the Claude Code plugin from what `afterwit install claude` would write: python -m tests.hosts.plugin"""

import json
import tomllib
from pathlib import Path

from afterwit.deliver.parts import COMMAND, parts_of
from afterwit.hosts.wiring import NAME, SIGNATURE, Launch, wiring

ROOT = Path(__file__).parents[2]
PROGRAM = "${CLAUDE_PLUGIN_ROOT}/plugin/afterwit"


def files():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wires = wiring("claude", ROOT / "plugin", Launch(("PROGRAM",)))
    about = {"name": NAME, "description": project["description"]}
    hooks = json.dumps({hook.keys[-1]: [hook.value] for hook in wires.hooks()}).replace("PROGRAM", f'\\"{PROGRAM}\\"')
    hooks = hooks.replace("--via project", "--via plugin")
    manifest = about | {
        "version": project["version"],
        "author": {"name": NAME},
        "license": project["license"],
        "skills": "./plugin/skills",
        "hooks": json.loads(hooks),
        "mcpServers": {NAME: wires.mcp().value | {"command": PROGRAM}},
    }
    marketplace = about | {"owner": {"name": NAME}, "plugins": [about | {"source": "./"}]}
    command = parts_of(wires)[COMMAND][0].text.replace("PROGRAM", PROGRAM)
    command = command.replace("---\n", "---\nname: reflect\n", 1)  # or it could only be typed as /afterwit:reflect
    return {
        ROOT / ".claude-plugin/plugin.json": json.dumps(manifest, indent=2) + "\n",
        ROOT / ".claude-plugin/marketplace.json": json.dumps(marketplace, indent=2) + "\n",
        ROOT / "plugin/skills/reflect/SKILL.md": command.replace(
            SIGNATURE, "Written by `python -m tests.hosts.plugin`"
        ),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
