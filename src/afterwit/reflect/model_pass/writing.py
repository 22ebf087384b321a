"""A model writes rules: it rewords the miner's, and finishes leads from what `reflect --brief` shows of them."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from afterwit.attempt import Remark
from afterwit.errors import RefusedError
from afterwit.gate.checks.screening import addresses
from afterwit.lesson import Fix
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Draft, Finding
from afterwit.models import Message, Request
from afterwit.models.answers import parse, schema_of
from afterwit.models.prompts import prompt
from afterwit.models.transcript import escape
from afterwit.redact import redact
from afterwit.reflect.brief import account
from afterwit.reflect.drafts import citations
from afterwit.reflect.drafts.checking import check
from afterwit.reflect.model_pass.reading import RULE_LENGTH
from afterwit.review.evidence.quotes import SHORTEST_QUOTE, comparable
from afterwit.review.evidence.wording import contradicts, stems
from afterwit.search.episodes import shown_episodes, signals_of
from afterwit.text import CODE_SPAN, terms

MOST_DRAFTS = 20  # more than a report shows
MOST_LEADS = 12  # the best; it fits a local model
QUOTES_SHOWN = 3
MOST_NEW_WORDS = 3  # enough to join a sentence, too few for an instruction of its own


class Task(NamedTuple):
    finding: Finding  # with a draft to reword, or a lead
    signals: list[Signal]
    shown: str  # to the model


class Written(Struct):
    number: int
    quote: str = ""
    text: str = ""


class _Answer(Struct):
    rules: list[Written] = []


def rewordings(findings: Sequence[Finding], history: History) -> list[Task]:
    """A task for each new rule. An edit of the user's own line is left out, to keep the user's words."""
    tasks: list[Task] = []
    for finding in findings:
        if (draft := finding.draft) and draft.form == "rule" and not draft.corrections and len(tasks) < MOST_DRAFTS:
            quotes = dict.fromkeys(f"Evidence: {one.quote}" for one in finding.evidence[:QUOTES_SHOWN])
            tasks.append(Task(finding, _signals(finding, history), "\n".join([f"Draft: {draft.text}", *quotes])))
    return tasks


def leads(findings: Sequence[Finding], history: History) -> list[Task]:
    """A task for each correction, and each failure that some session got past. Requests are left to an agent."""
    tasks: list[Task] = []
    for finding in findings:
        is_open = finding.verdict == "needs_evidence" and finding.sessions >= MIN_SESSIONS and not finding.covered_by
        if is_open and finding.trigger and finding.kind != "repeated_request" and len(tasks) < MOST_LEADS:
            signals = _signals(finding, history)
            if signals and (isinstance(signals[0].event, Remark) or any(one.mended for one in shown_episodes(signals))):
                lines = account(signals, history, finding.title, finding.trigger)
                tasks.append(Task(finding, signals, "\n".join([finding.title, *lines])))
    return tasks


TASKS = {"word": rewordings, "finish": leads}  # by the name of the prompt


def request(name: str, tasks: Sequence[Task]) -> Request:
    data = "\n".join(f'<data number="{at}">\n{escape(one.shown)}\n</data>' for at, one in enumerate(tasks, 1))
    return Request(prompt(__file__, name), [Message("user", data)], schema=schema_of(_Answer))


def rules_in(answer: str) -> list[Written]:
    rules = parse(answer, _Answer).rules
    return [Written(one.number, redact(one.quote), " ".join(redact(one.text).split())) for one in rules]


def accepted(task: Task, rule: Written, history: History) -> Finding | None:
    """The finding with that rule. None if the rule says more than the model was shown, or `propose` would refuse it."""
    finding, old = task.finding, task.finding.draft
    if not (_only_rephrases(rule, old.text, finding) if old else _keeps_to(rule.text, task.shown)):
        return None
    draft = replace(old or Draft("rule", ""), text=rule.text)
    try:
        if not old:
            citations.backing(task.signals, rule.text, is_a_rule=False, context=task.shown)
        own = history.around(task.signals) if task.signals else history
        replay = check(draft, own, task.signals, finding.trigger, finding.fix)
    except RefusedError:
        return None
    if old:
        return replace(finding, draft=draft)
    reason = f"A model worded it from its episodes. {replay}".strip()
    fix = Fix(rule.text, finding.fix.form if finding.fix else None)
    return replace(finding, verdict="recommend", reason=reason, needs="", draft=draft, fix=fix)


def _signals(finding: Finding, history: History) -> list[Signal]:
    events = signals_of(finding.trigger, finding.evidence, history)
    return [one for one in events if one.digest.project.key in finding.projects]


def _keeps_to(text: str, shown: str) -> bool:
    return 0 < len(text) <= RULE_LENGTH and set(terms(" ".join(CODE_SPAN.findall(text)))) <= set(terms(shown))


def _only_rephrases(rule: Written, old: str, finding: Finding) -> bool:
    new, cited = rule.text, comparable(rule.quote)
    users_words = " ".join(one.quote for one in finding.evidence if one.role == "user")
    return (
        len(cited) >= SHORTEST_QUOTE
        and any(cited in comparable(one.quote) for one in finding.evidence)
        and list(dict.fromkeys(CODE_SPAN.findall(new))) == list(dict.fromkeys(CODE_SPAN.findall(old)))
        and addresses(new) <= addresses(old)
        and bool(stems(new) & stems(old))
        and len(stems(new) - stems(f"{old} {users_words}")) <= MOST_NEW_WORDS
        and not (contradicts(old, new) or contradicts(new, CODE_SPAN.sub("", old)))
    )
