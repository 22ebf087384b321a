"""Prints what was measured of the lessons."""

from afterwit.cli.paragraphs import paragraph
from afterwit.cli.terminal import Style, say
from afterwit.impact.effects import Effect, Impact, Rate, Saving
from afterwit.impact.summaries import tries_since
from afterwit.impact.verdicts import Verdict
from afterwit.reflect.report.wording import saving, short_path
from afterwit.text import counted

_BARS = "▁▂▃▄▅▆▇█"
_STYLES: dict[Verdict, Style] = {
    "working": "green",
    "worse": "red",
    "no_effect": "yellow",
    "too_early": "bold",
    "unmeasured": "dim",
}


def show_impact(impact: Impact) -> None:
    if not impact.lessons:
        state = "is in force" if impact.former else "has been applied yet"
        say(f"No lesson {state}. `afterwit reflect` finds them, and `afterwit apply` writes them.")
        if impact.former:
            _show_ledger(impact)
        say("`afterwit impact --existing` audits the instruction files that you already have.")
        return
    show_totals(impact)
    say()
    show_effects(impact.lessons)
    say()
    paragraph(
        "Before and after is an observation: other things change too. `afterwit apply --trial` tests cause.", "dim"
    )
    if any(_needs_action(effect) for effect in impact.lessons):
        say("Next: `afterwit reflect` proposes what to strengthen, retire or write down.")


def show_totals(impact: Impact) -> None:
    totals = impact.totals
    verdicts = ", ".join(f"{totals.verdicts[one]} {_named(one)}" for one in _STYLES if one in totals.verdicts)
    say(f"{counted(len(impact.lessons), 'lesson')}: {verdicts}.", "bold")
    _show_ledger(impact)


def _show_ledger(impact: Impact) -> None:
    totals, former = impact.totals, sum(effect.tokens_spent for effect in impact.former)
    saved = f"Saved about {saving(totals.saved)}. " if totals.saved != Saving() else ""
    gone = f", {former:,} of them for text that has since been removed or replaced" if former else ""
    paragraph(f"{saved}Loading lessons, once a session, has cost {totals.tokens_spent:,} tokens{gone}.")


def show_effects(effects: list[Effect]) -> None:
    for number, effect in enumerate(sorted(effects, key=lambda effect: list(_STYLES).index(effect.verdict))):
        if number:
            say()
        _show_effect(effect)


def _show_effect(effect: Effect) -> None:
    paragraph(effect.title, _STYLES[effect.verdict], f"{_named(effect.verdict).capitalize()}: ")
    began = "came with the repository" if effect.inherited else "applied"
    since = f"{f'trial {effect.trial}, started' if effect.trial else began} {effect.applied_at[:10]}"
    rent = f"{counted(effect.tokens_per_session, 'token')} a session"
    paragraph(
        f"{effect.id} · {effect.form} {'for' if effect.trial else 'in'} {short_path(effect.path)} · {since} · {rent}",
        "dim",
        "  ",
    )
    if effect.verdict != "unmeasured":
        labels = ("without", "with") if effect.trial else ("before", "after")
        for label, period, rate in zip(labels, ("before", "after"), (effect.before, effect.after), strict=True):
            chart = "".join(_bar(point.hit / point.sessions) for point in effect.series if point.period == period)
            say(f"  {label:8}{_rate(rate):34}{chart}".rstrip())
    for sentence in filter(None, (effect.summary, tries_since(effect), *effect.notes)):
        paragraph(sentence, lead="  ")
    if effect.saved != Saving():
        say(f"  Saved about {saving(effect.saved)}.")


def _rate(rate: Rate) -> str:
    if not rate.sessions:
        return "no chance yet"
    return f"{f'{rate.hit} of {rate.sessions}':11}{rate.rate:4.0%} ({rate.low:.0%} to {rate.high:.0%})"


def _bar(rate: float) -> str:
    return _BARS[max(round(rate * (len(_BARS) - 1)), rate > 0)]


def _named(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def _needs_action(effect: Effect) -> bool:
    if effect.trial or effect.standing == "removed":
        return bool(effect.trial) and effect.verdict == "working"
    return effect.verdict in ("no_effect", "worse") or effect.stale or effect.idle
