"""Takes a lesson that an agent or a person drafted, holds it against history, and proposes it."""

import dataclasses
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, convert
from msgspec.structs import replace

from afterwit.attempt import Attempt, Remark, Respeller
from afterwit.errors import RefusedError, UsageError
from afterwit.gate import gate, proposals
from afterwit.gate.asset import Form
from afterwit.gate.changes import Proposal
from afterwit.gate.formats import skillfile
from afterwit.gate.inventory import inventory_of
from afterwit.guards import drafting, patterns, proposing
from afterwit.hosts.projects import project_at
from afterwit.lesson import Fix, Trigger
from afterwit.mine import judging
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.history import History, Signal, cost_of, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.quoted import trigger_for
from afterwit.mine.records import Cost, Draft, Finding
from afterwit.mine.speech import rules
from afterwit.mine.speech.wordings import hearing
from afterwit.reflect import decided
from afterwit.reflect.background import Background
from afterwit.reflect.checkouts import checkouts, working_folder
from afterwit.reflect.drafts import citations, lines
from afterwit.reflect.drafts.checking import check
from afterwit.reflect.drafts.citations import Quote
from afterwit.reflect.drafts.quote_sources import Sources
from afterwit.reflect.gather.single import digest_of
from afterwit.reflect.placement import Placer
from afterwit.reflect.queries import all_read, history_of
from afterwit.reflect.report import Reported, reported
from afterwit.reflect.report.wording import short_path
from afterwit.reflect.request import Request
from afterwit.reflect.shrinking import chosen_move
from afterwit.search.episodes import signals_of
from afterwit.store import Store
from afterwit.text import clip, counted, listing, quote, slug

TRANSCRIPTS_SCREENED = 3  # the latest, whose tools' output a draft may not repeat: one is the conversation at hand
TITLE_LENGTH = 80
QUICK_SECONDS = 20  # a slower check is felt when it follows every turn
_KINDS = {"permission": "permission", "rule": "user_correction", "guard": "user_correction"}


class Submission(Struct, frozen=True):
    """Submit a lesson that you drafted, for the user to apply. It is held against history."""

    # These are also the arguments of the MCP tool, to which the docstring and the descriptions are sent.
    text: Annotated[str, Meta(description="A rule's sentences, or the Markdown body.")]
    quotes: Annotated[list[str], Meta(description="The user's words or an error, verbatim, from two sessions.")] = []
    finding: Annotated[str, Meta(description="The id of a finding to take the evidence from instead.")] = ""
    replaces: Annotated[str, Meta(description="FILE:LINE of the instruction to replace.")] = ""
    form: Form = "rule"
    name: str = ""
    description: Annotated[str, Meta(description="When to use it. Not for a rule.")] = ""
    extends: Annotated[str, Meta(description="The path of an existing asset to add to.")] = ""
    asked: Annotated[bool, Meta(description="The user asked for exactly this, so one session is enough.")] = False
    personal: Annotated[bool, Meta(description="For the user's own files.")] = False
    command: Annotated[str, Meta(description="What a guard stops, or else `path`, a glob.")] = ""
    path: str = ""
    pattern: str = ""
    before_done: Annotated[bool, Meta(description="The guard asks for the command before a turn ends.")] = False


class Proposed(NamedTuple):
    finding: Reported
    notes: list[str]  # reasons to look at the draft again, which do not refuse it


def propose(store: Store, submission: Submission, request: Request, agent: str = "") -> Proposed:
    """Saves a proposal that waits for `apply`, or raises a refusal that says what to change.

    `request.session` is searched for quotes besides the project's sessions. `agent` is the one agent that needs a rule.
    """
    folder = working_folder(request.project)
    own = _finding_named(store, submission)
    sources, here = _sources(store, request, own, folder)
    history = sources.history
    if own and own.kind == "prompt_cost":
        skill = Draft("skill", "", slug(submission.name) if submission.name else "", " ".join(submission.text.split()))
        check(skill, history, [])
        finding, proposal = chosen_move(own, submission.replaces, skill, history, here, folder)
        notes: list[str] = []
    else:
        finding, proposal, notes = _drafted(submission, agent, own, sources, here, folder)
    proposal = gate.preview(store, replace(proposal, origin="agent"))  # what `apply` would refuse is refused now
    with store.transaction(lock="proposals"):
        for earlier in proposals.waiting(store):
            if finding.id in earlier.findings:
                proposals.mark(store, earlier.id, "replaced")
                notes += _what_is_lost(earlier, proposal)
        roots = {digest.project.key: digest.project.root for digest in history.digests}
        result = reported(finding, proposals.save(store, proposal), roots | {key: str(at) for key, at in here.items()})
        decided.keep(store, [result])
        if own and (report := decided.latest_report(store)):
            findings = [result if one.id == own.id else one for one in report.findings]
            decided.keep_report(store, replace(report, findings=findings))
    return Proposed(result, notes)


def _what_is_lost(earlier: Proposal, later: Proposal) -> list[str]:
    files = {edit.target for edit in earlier.edits} - {edit.target for edit in later.edits}
    if not files or earlier.origin != "agent":
        return []
    return [f"A finding has one draft, so the earlier edit of {listing(map(short_path, sorted(files)))} is dropped."]


def _drafted(
    submission: Submission, agent: str, own: Reported | None, sources: Sources, here: dict[str, Path], folder: Path
) -> tuple[Finding, Proposal, list[str]]:
    history = sources.history
    draft = replace(_draft(submission, own, history, folder), agent=agent)
    signals = _backing(submission, draft, own, sources, folder)
    trigger, fix = (own.trigger, own.fix) if own else _lesson_of(signals)
    printed = citations.printed_in(session for session, _ in islice(sources.transcripts(), TRANSCRIPTS_SCREENED))
    is_shared = all(path.is_relative_to(folder) for path in _targets_of(own))
    mined = own.proposal.text if own and own.proposal and is_shared else ""
    replay = check(draft, history, signals, trigger, fix, printed, mined)
    fix = Fix(draft.description or draft.text, fix.form if fix else None, bool(fix and fix.before_done))
    if draft.form == "guard":
        trigger, fix = _guarded(submission, folder, trigger, fix)
    finding = _finding(draft, own, signals, history, trigger, fix, project_at(folder).key)
    why = "The user asked for it." if submission.asked else f"Drafted from {counted(finding.sessions, 'session')}."
    finding = replace(finding, reason=f"{why} {replay}".strip())
    background, replaced = Background(history, here), "\n".join(one.old for one in draft.corrections)
    notes = [
        *background.doubts(own or reported(finding, None, {}), signals),
        *(background.near(draft.text, signals, replaced) if draft.form == "rule" else ()),
        *(_cost_of_the_check(fix.form, history) if fix.before_done and fix.form else ()),
    ]
    if draft.form == "guard":
        return (
            finding,
            proposing.proposal(sources.store, finding.lesson(draft.text), finding.title, finding.reason),
            notes,
        )
    return finding, Placer(here, {digest.host for digest in history.digests}).propose(finding), notes


def _finding_named(store: Store, submission: Submission) -> Reported | None:
    if not submission.finding:
        if not submission.quotes:
            raise UsageError(
                "A proposal needs evidence: --finding ID, or a --quote of the user's words or of an error."
            )
        return None
    finding = decided.get(store, submission.finding)
    if finding.state == "applied":
        raise RefusedError(f"{finding.id} has been applied. `afterwit undo {finding.change}` takes that back.")
    if finding.kind == "lesson":
        raise RefusedError(f"{finding.id} is about a lesson in force, and takes no draft. Apply or dismiss it.")
    return finding


def _sources(store: Store, request: Request, own: Reported | None, folder: Path) -> tuple[Sources, dict[str, Path]]:
    """Where its quotes are looked for, and the checkouts that the lesson may go to."""
    project = project_at(folder)
    read = all_read(store, replace(request, project=folder)).digests
    named = digest_of(store, request.session) if request.session else None
    if own:
        read = [*(one for one in read if one.project.key in own.project_keys), *history_of(store, own).digests]
    digests = list({(one.host, one.session): one for one in reversed([*read, *filter(None, [named])])}.values())
    here = checkouts([project, *(one.project for one in digests if own)], folder)
    history = History.of(digests, inventory_of(here))
    named = next((one for one in history.digests if named and one.session == named.session), None)
    return Sources(store, history, named, request.session), here


def _draft(submission: Submission, own: Reported | None, history: History, folder: Path) -> Draft:
    draft = convert(submission, Draft, from_attributes=True)
    draft = replace(draft, text=draft.text.strip())
    if (whole := skillfile.parse(draft.text)).description:  # a whole file, whose front matter would stand twice
        name, description = draft.name or whole.name, draft.description or whole.description
        draft = replace(draft, text=whole.body, name=name, description=description)
    if not draft.text.strip():
        raise UsageError("The draft has no text.")
    if draft.form != "guard" and (
        submission.command or submission.path or submission.pattern or submission.before_done
    ):
        raise UsageError("--command, --path, --pattern and --before-done describe a guard. Add --form guard.")
    if submission.replaces:
        if draft.extends or draft.form != "rule":
            raise UsageError("--replaces puts a rule in the place of a line, so it takes no --form or --extends.")
        corrected = lines.correction(submission.replaces, draft.text, folder, history.assets)
        is_personal = not Path(corrected.path).is_relative_to(folder)
        # A personal text is not screened for what is private, so it may reach no file of the repository.
        others = [path for path in _targets_of(own) if path.is_relative_to(folder) != is_personal]
        return replace(draft, corrections=[corrected, *lines.repeated_in(others, corrected)], personal=is_personal)
    if draft.extends:
        asset = lines.asset_at(draft.extends, folder, history.assets)
        return replace(draft, extends=asset.path, personal=draft.personal or asset.level == "user")
    if draft.form in ("skill", "command", "agent", "playbook") and not draft.description:
        raise UsageError(f"A {draft.form} needs a name, and a description that says when to use it.")
    # What the miner kept to the user's own files is true of one machine, however it is worded.
    targets = [Path(own.proposal.target)] if own and own.proposal and own.scope == "project" else []
    is_personal = any(not target.is_relative_to(folder) for target in targets if own and own.projects == [str(folder)])
    return replace(draft, personal=draft.personal or is_personal)


def _targets_of(finding: Reported | None) -> list[Path]:
    return [Path(edit.target) for edit in finding.proposal.edits] if finding and finding.proposal else []


def _backing(
    submission: Submission, draft: Draft, own: Reported | None, sources: Sources, folder: Path
) -> list[Signal]:
    """The events that can authorise the draft. What a tool printed never does, though it can show a failure."""
    respeller = Respeller([str(folder), *{digest.project.root for digest in sources.history.digests}])
    cited = [(sources.places_of(Quote(text, respeller), submission.asked), "") for text in submission.quotes]
    if own and (signals := signals_of(own.trigger, own.evidence, sources.history)):
        cited.insert(0, (signals, f"{own.title} {own.signature} {own.fix.advice if own.fix else ''}"))
    # "Keep this as a skill" need not name its subject.
    is_free = submission.asked and (draft.form not in ("config", "permission", "guard") or submission.before_done)
    calls = f"{submission.command} {submission.path} {' '.join(patterns.literals(submission.pattern))}"
    lesson = "" if is_free else f"{draft.name} {draft.description} {draft.text} {calls}"
    backed: dict[int, Signal] = {}
    refusals = []
    for signals, context in cited:
        try:
            fit = citations.backing(signals, lesson, is_a_rule=draft.form == "rule" and not context, context=context)
        except RefusedError as refusal:
            refusals.append(refusal)
        else:
            backed = {id(signal.event): signal for signal in fit} | backed
    if not backed:
        raise next(iter(refusals), RefusedError("Its sessions are no longer stored. Run `afterwit reflect` again."))
    found = list(backed.values())
    is_mined = bool(own and own.proposal and own.proposal.form == draft.form)
    is_a_guard = draft.form == "guard" and bool(submission.command or submission.path)
    is_a_ban = is_a_guard and not _is_a_known_check(submission, sources.history)
    needs_the_user = submission.asked or is_a_ban or (draft.form in ("permission", "config") and not is_mined)
    if needs_the_user and not (found := [signal for signal in found if isinstance(signal.event, Remark)]):
        raise RefusedError("Only the user can ask for this. Quote the user's own words.")
    is_a_standing_rule = bool(own and own.trigger and own.trigger.said)
    if sessions_of(found) < MIN_SESSIONS and not (submission.asked or is_a_standing_rule or (own and own.proposal)):
        raise RefusedError(
            "The evidence comes from one session, and a lesson needs two. Quote another session or, if the user asked "
            "for exactly this, quote their request and say that they asked (`--asked`)."
        )
    return found


def _is_a_known_check(submission: Submission, history: History) -> bool:
    """A reminder to run a check that has passed here stops nothing, so failures can back it, as they can a rule."""
    passed = history.successes(Trigger(commands=(submission.command,))) if submission.before_done else []
    commands = (one for episode in passed for one in episode.attempt.commands if programs.is_check(one))
    return any(submission.command in one.text and programs.head(one) in submission.command for one in commands)


def _lesson_of(signals: list[Signal]) -> tuple[Trigger | None, Fix | None]:
    """The trigger and fix of the latest quoted failure. With none, a trigger on the words of the quoted orders."""
    for signal in reversed(signals):
        if isinstance(signal.event, Attempt) and signal.event.error:
            shown = Quote(signal.quote, Respeller([]))
            errors = signal.event.error.split("\n")
            trigger, form = trigger_for(signal.digest, next(filter(shown.is_in, errors), errors[0]))
            return trigger, Fix("", form)
    heard = (rules.trigger_of(signal.quote) for signal in signals if isinstance(signal.event, Remark))
    trigger = hearing(said for one in heard if one for said in one.said)
    return trigger if trigger.said else None, None


def _guarded(submission: Submission, folder: Path, trigger: Trigger | None, fix: Fix) -> tuple[Trigger | None, Fix]:
    if submission.finding and not (submission.command or submission.path):
        raise UsageError(
            "Name what the guard stops, with --command or --path. To make a guard of the finding's own trigger, "
            "propose a rule and then run `afterwit apply ID --guard`."
        )
    if not submission.before_done:
        return drafting.trigger_of(folder, submission.command, submission.path, submission.pattern), Fix(fix.advice)
    if not submission.command:
        raise UsageError("--before-done takes the --command that must have passed.")
    covered = drafting.trigger_of(folder, path=submission.path).paths if submission.path else ()
    calls = dataclasses.replace(drafting.trigger_of(folder, submission.command, "", submission.pattern), paths=covered)
    return trigger if trigger and trigger.said else None, Fix(fix.advice, calls, before_done=True)


def _cost_of_the_check(calls: Trigger, history: History) -> list[str]:
    seconds = median([one.attempt.seconds for one in history.successes(calls)] or [0])
    files = "such a file" if calls.paths else "any file"
    return [f"doubt: it takes about {seconds:.0f} s, after every turn that edits {files}"] * (seconds > QUICK_SECONDS)


def _finding(
    draft: Draft,
    own: Reported | None,
    signals: list[Signal],
    history: History,
    trigger: Trigger | None,
    fix: Fix,
    project: str,
) -> Finding:
    title, key = clip(" ".join((draft.description or draft.text).split()), TITLE_LENGTH), draft.name or draft.text
    is_a_failure = draft.form == "rule" and all(isinstance(signal.event, Attempt) for signal in signals)
    candidate = Candidate(
        kind="failing_command" if is_a_failure else _KINDS.get(draft.form, "workflow"),
        key=f"drafted {draft.form} {key}",
        title=title,
        signature=draft.name or title,
        signals=[
            one._replace(quote=quote(one.quote), cost=cost_of([one.event] if isinstance(one.event, Attempt) else []))
            for one in signals
        ],
        trigger=trigger,
        fix=fix if trigger or fix.before_done else None,
    )
    finding = replace(judging.judge(candidate, history), verdict="recommend", draft=draft, delivery=None)
    if trigger and trigger.kind == "edit" and trigger.pattern:
        finding = replace(finding, replay=None)  # history keeps the text that an edit replaces, not that which it adds
    if not own:
        return replace(
            finding, id=judging.finding_id(candidate.key, project), scope="project", projects=[project], aliases=[]
        )
    is_reworded = bool(own.proposal) and all(isinstance(signal.event, Attempt) for signal in signals)
    kept = ("id", "kind", "title", "signature", "scope", "evidence", "aliases", "chances", "occurrences", "scores")
    return replace(
        finding,
        **{name: getattr(own, name) for name in kept},
        key=own.key or finding.key,
        sessions=own.sessions,
        hosts=own.hosts if is_reworded else finding.hosts,
        projects=own.project_keys,
        cost=Cost(own.lost.calls, own.lost.tokens, own.lost.minutes * 60),
        delivery=own.delivery if draft.form == "rule" else None,
    )
