"""How pi calls afterwit."""

from pathlib import Path

from afterwit.hosts.layout import Text
from afterwit.hosts.wiring import NAME, Wiring


class Wires(Wiring):
    context_bytes = None

    def hooks(self) -> list[Text]:
        return [self.script(self.places.root / "extensions" / f"{NAME}.ts", Path(__file__).with_name("extension.js"))]
