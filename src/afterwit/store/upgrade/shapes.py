"""The records of version 0.1.0, as far as the conversion reads them."""

from msgspec import Struct


class OldSignal(Struct, frozen=True):
    """One observation in one session."""

    detector: str
    key: str
    quote: str
    role: str
    time: float
    event: str
    facts: dict[str, str] = {}
    cost: tuple[int, int, float] = (0, 0, 0)  # calls, tokens and seconds
    agent: str = ""

    def fact(self, name: str) -> str:
        return self.facts.get(name, "")


class Observed(Struct, frozen=True):
    """The part of an old digest that is converted."""

    session: str
    signals: list[OldSignal]
    attempts: dict[str, tuple[int, int]]  # how often `run:npm test` or `path:src/a.py` worked, and failed
    headless: bool = False


class Matcher(Struct, frozen=True):
    """What an old lesson had in place of a trigger."""

    keys: tuple[str, ...] = ()
    terms: tuple[tuple[str, ...], ...] = ()
    chances: tuple[str, ...] = ()

    def hits(self, observed: Observed) -> list[OldSignal]:
        if not self.terms:
            return [signal for signal in observed.signals if signal.key in self.keys]
        worded = ((signal, set(signal.fact("terms").split())) for signal in observed.signals if signal.fact("terms"))
        return [signal for signal, terms in worded if any(map(terms.issuperset, self.terms))]

    def had_chance(self, observed: Observed) -> bool:
        if self.chances:
            return not observed.attempts.keys().isdisjoint(self.chances)
        return not (self.terms and observed.headless)  # nobody was there to say it again
