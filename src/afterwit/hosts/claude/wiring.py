"""How Claude Code calls afterwit."""

from pathlib import Path

from afterwit.hosts.layout import Text, markdown
from afterwit.hosts.wiring import ONLY_WHEN_ASKED, Wiring, shell_line

# Claude Code still asks before `apply`, which writes, and before other options: `--model` sends transcripts away.
_REFLECTIONS = [
    f"reflect{brief}{options}" for brief in ("", " --brief --last all") for options in ("", " --sessions", " --new")
]
_UNASKED = (*_REFLECTIONS, *(f"{one} --:*" for one in _REFLECTIONS), "show:*", "search:*", "propose:*", "dismiss:*")


class Wires(Wiring):
    events = (*Wiring.events, "SubagentStart")
    hooks_off = ("disableAllHooks", True)

    def command(self, name: str, description: str, body: str) -> list[Text]:
        allowed = [f"Bash({shell_line(self.launch.program)} {arguments})" for arguments in _UNASKED]
        fields = {"argument-hint": "[focus] [--sessions] [--last N]", ONLY_WHEN_ASKED: True, "allowed-tools": allowed}
        # Not a skill: OpenCode loads those too, and would let its model start this one unasked.
        return [Text(self.places.root / "commands" / f"{name}.md", markdown(body, description=description, **fields))]

    def hooks_file(self) -> Path:
        # The command holds this machine's paths, so it stays out of the file that a project commits.
        return self.places.root / "settings.local.json" if self.places.project else super().hooks_file()
