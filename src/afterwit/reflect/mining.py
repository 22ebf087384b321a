"""The miner and the backtest, remembered. Both are pure, so with nothing new neither is run."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from afterwit.gate.asset import Asset
from afterwit.mine.records import Digest, Finding
from afterwit.reflect.gather import Recalled
from afterwit.store import Store, memos

T = TypeVar("T")


class Mining:
    """Over one set of digests. The last answers are kept for each `project`, and for all projects together."""

    def __init__(self, store: Store, digests: Sequence[Digest], project: str | None) -> None:
        self._store, self._digests, self._project = store, digests, project or ""
        self.broken: list[str] = []  # the detectors that failed, and were left out so that the others can report
        self._inputs = digests.overview.checksum if isinstance(digests, Recalled) else memos.checksum(*digests)

    def findings(self, assets: Sequence[Asset]) -> list[Finding]:
        def find() -> list[Finding]:
            from afterwit.mine.miner import find

            return find(self._digests, assets, self.broken.append)

        return self._remembered("findings", assets, list[Finding], find)

    def backtest(self, findings: Sequence[Finding]) -> str:
        def replay() -> str:
            from afterwit.impact.backtest import replay

            return replay(self._digests, findings).line

        return self._remembered("backtest", findings, str, replay)

    def _remembered(self, what: str, given: object, shape: type[T], work: Callable[[], T]) -> T:
        name, given = f"{what} {self._project}", (self._inputs, given)
        return memos.remembered(self._store, name, given, shape, work, is_whole=lambda: not self.broken)
