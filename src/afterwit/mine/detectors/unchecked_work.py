"""Work handed back unchecked: the person has to report that one of the project's checks fails."""

from collections.abc import Iterator
from statistics import median

from afterwit.attempt import Remark
from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing, delivery, instructions
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.output import DIAGNOSTIC
from afterwit.mine.records import Digest, Draft
from afterwit.mine.speech.sentences import TROUBLE, sentences, typed
from afterwit.mine.speech.wordings import hearing, signature
from afterwit.text import code, commonest, terms

LEAST_SESSIONS = 3
NEAR = 2  # words between the check's name and the word for trouble: "lint is still failing"


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        found = []
        for name, head in _checks(project).items():
            named = project.heard(Trigger(said=((name,),)))
            reports = [(Signal(d, one, said), _last(head, d, one)) for d, one in named if (said := _report(one, name))]
            signals = [signal for signal, last in reports if last != "passed"]
            after_edits = (signal for signal, last in reports if last == "edited")
            if sessions_of(signals) >= LEAST_SESSIONS and sessions_of(after_edits) >= MIN_SESSIONS:
                found.append((_seconds(head, project), head, name, signals))
        # One such rule is enough, and it is followed at the end of every turn.
        usual = [one for one in found if all(2 * sessions_of(one[3]) >= sessions_of(other[3]) for other in found)]
        yield from (_candidate(*quickest[1:], project) for quickest in sorted(usual, key=lambda one: one[:2])[:1])


def _seconds(head: str, history: History) -> float:
    return median([one.attempt.seconds for one in history.matching(Trigger(commands=(head,)))] or [0])


def _checks(history: History) -> dict[str, str]:
    """Those that have failed here, by the word that a person would use: `lint` gives `mise run lint`.

    Of several with one name, the one that the instructions name is the project's own.
    """
    run = (programs.head(command, 3) for episode in history.failures for command in suspects(episode.attempt, ""))
    heads = [head for head in run if programs.names_a_check(head.rpartition(" ")[2])]
    by_name = grouped(filter(citing.is_plain, heads), lambda head: "".join(terms(head)[-1:]))
    written = "\n".join(asset.text for asset in history.assets if asset.form == "rule")
    return {
        name: commonest(head for head in own if head in written) or commonest(own)
        for name, own in by_name.items()
        if len(own) >= LEAST_SESSIONS
    }


def _report(remark: Remark, name: str) -> str:
    """The sentence that says that the check fails, or the line of its output that was pasted."""
    for sentence in typed(remark.text):
        roots = [name if mention.term == name else mention.root for mention in sentence.mentions]
        if name in roots and TROUBLE in roots and abs(roots.index(name) - roots.index(TROUBLE)) <= NEAR:
            return sentence.text
    return next((line for line in remark.text.split("\n")[:20] if DIAGNOSTIC.match(line) and name in line[:20]), "")


def _last(head: str, digest: Digest, remark: Remark) -> str:
    """Which came last before the remark: `edited`, the check `passed`, or neither."""
    check = Trigger(commands=(head,))
    for attempt in reversed(digest.attempts[: remark.position]):
        if attempt.kind == "edit" or check.worked(attempt):
            return "edited" if attempt.kind == "edit" else "passed"
    return ""


def _candidate(head: str, name: str, signals: list[Signal], history: History) -> Candidate:
    advice = f"Run {code(head)} after your last edit, and mend what it reports, before you commit or end your turn."
    signals = sorted(signals, key=lambda signal: len(signal.quote))
    troubles = (one.term for s in signals for said in typed(s.quote) for one in said.mentions if one.root == TROUBLE)
    candidate = Candidate(
        kind="user_correction",
        key=f"unchecked {head}",
        title=f"The user has to report that {code(head)} fails",
        signature=signature(signal.quote for signal in signals),
        signals=signals,
        trigger=hearing([name, trouble] for trouble in troubles),
        fix=Fix(advice, Trigger(commands=(head,)), before_done=True),
        draft=Draft("rule", advice),
        reason="Each time, it had not passed since the last edit.",
        least=LEAST_SESSIONS,
    )
    # A line that only lists the check orders nothing. But if the agent usually runs it, another line would not help.
    lines = (line for asset in history.assets for line in asset.text.split("\n") if head in line)
    is_ordered = any("before" in sentence.roles for line in lines for sentence in sentences(line))
    is_known = is_ordered or delivery.is_usually_run(Trigger(commands=(head,)), history)
    return instructions.unless_said(candidate, history.assets, head) if is_known else candidate
