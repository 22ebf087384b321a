"""The same lint rule, broken by new code in session after session."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from afterwit.mine import wording
from afterwit.mine.candidate import (
    MIN_SESSIONS,
    Candidate,
    History,
    Sighting,
    by_key,
    keys_of,
    projects_of,
    sessions_of,
    usual,
)
from afterwit.mine.commands import programs
from afterwit.mine.records import Draft, Matcher, Signal
from afterwit.mine.trail import Step, Trail, cost_of
from afterwit.mine.wording import code, listing
from afterwit.redact import strip_escapes

NAME = "lint_rule"
MIN_SHARE = 0.02  # of the sessions that lint; a rarer slip costs less than its words in every prompt
OWN_LINES = 3  # the commonest rules get a line each; the next share one, so that lint cannot crowd the prompt
SHARED_LINE = 8  # rules
_LINTS = re.compile(
    r"lint|check|clippy|ruff|flake8|biome|rubocop|mypy|pyright|credo|detekt|analy|phpcs|\bci\b|commit|verify"
)
_PLACE = r"(?P<file>[^\s:]{1,200}\.\w{1,6}):\d+(?::\d+)?"
_FORMATS = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"^(?:\S+ )?{_PLACE}: (?P<text>.{{5,300}}) \((?P<rule>[a-z][\w:/@-]{{2,50}})\)\r?$",  # golangci-lint, pylint
        rf"^{_PLACE}: (?P<rule>[A-Z]{{1,5}}\d{{3,4}}):? (?:\[\*\] )?(?P<text>.{{5,300}})",  # ruff, flake8
        rf"^(?P<rule>[A-Z]{{1,5}}\d{{3,4}}) (?:\[\*\] )?(?P<text>.{{5,300}})\n *--> {_PLACE}",  # ruff
        rf"^{_PLACE}: [CWER]: (?:\[\w+\] )?(?P<rule>\w+/\w+): (?P<text>.{{5,300}})",  # RuboCop
        rf"^(?:\[\w+\] )?{_PLACE}: (?:\w+: )?(?P<text>.{{5,300}}?) {{1,2}}\[(?P<rule>[\w@/-]{{3,60}})\]\r?$",  # mypy
        r"^ {1,6}\d+:\d+ {1,6}(?:error|warning|✖) {1,4}(?P<text>\S.{4,200}?) {2,99}(?P<rule>[@a-z][\w@/-]{2,70})\r?$",  # ESLint
        rf"^{_PLACE} lint/(?P<rule>\w+/\w+).{{0,200}}\n\s{{0,9}}[×✖!i⚠] (?P<text>.{{5,300}})",  # Biome
        r"^ {0,4}[×x!⚠] (?P<rule>[\w-]+\([\w-]+\)): (?P<text>.{5,300})",  # Oxlint
        rf"^(?:error|warning): (?P<text>.{{5,200}})\n *--> {_PLACE}\n(?:[ \d.].{{0,300}}\n){{1,25}}?"
        r".{0,90}rust-clippy/\S{1,40}#(?P<rule>\w+)",  # Clippy
        r"\^ (?P<rule>SC\d{4})(?: \(\w+\))?: (?P<text>.{5,300})",  # ShellCheck
    )
]
_SUB_RULE = re.compile(r"^(?:[A-Z]{1,3}\d{3,4}|[a-z]+(?:-[a-z]+)+|[a-z]+[A-Z]\w+): ")
# A compiler's complaints, and leftovers of work in progress: no rule would prevent them.
_ORDINARY = re.compile(
    r"typecheck|compile|syntax|undef|^unused$|unused.(?:var|import)|F401|F841|F821|^(?:arg|return|var|index|call|union"
    r"|attr|name|import|assignment|operator|misc|override|list|dict)(?:-[a-z-]+)?$",
    re.I,
)
_TRAILING = re.compile(r"(?::? (?:…|of|in|to|for|is|type|field)){1,4}\.?$")
_FORMATTER = re.compile(r"fmt|format|prettier|^goimports$|^gci$")


def observe(trail: Trail) -> Iterator[Signal]:
    edited: set[str] = set()
    reported: set[str] = set()
    for index, step in enumerate(trail.steps):
        if step.call.kind == "edit":
            edited.update(path.replace("\\", "/").rpartition("/")[2] for path in step.call.subject.split("\n"))
        elif edited and (head := _linter(step)):
            for rule, text, line in _violations(step.call.output, edited):
                if rule not in reported:
                    reported.add(rule)
                    cost = cost_of(trail.steps[index : _next_lint(trail, index)])
                    facts = {"rule": wording.quote(rule), "text": trail.portable(text), "head": trail.portable(head)}
                    facts["chances"] = f"run:{facts['head']}"
                    yield trail.signal(NAME, f"lint {rule}", step.call, line, "tool", cost, **facts)


def _linter(step: Step) -> str:
    heads = (command.head for command in step.commands if programs.does_work(command))
    return next((head for head in heads if _LINTS.search(head)), "")


def _next_lint(trail: Trail, index: int) -> int:
    """Mending a violation takes the calls up to the next run of the linter, if that comes soon."""
    return next((at for at, step in enumerate(trail.after(index, 6), index + 1) if _linter(step)), index + 1)


def _violations(output: str, edited: set[str]) -> Iterator[tuple[str, str, str]]:
    if len(output) < 40:
        return
    output = strip_escapes(output)
    if not any(name in output for name in edited):
        return
    for pattern in _FORMATS:
        matches = list(pattern.finditer(output))
        for match in matches:
            file = match.groupdict().get("file")
            rule, text = match["rule"], match["text"].strip()
            if (not file or file.replace("\\", "/").rpartition("/")[2] in edited) and not _ORDINARY.search(rule):
                line = next(line for line in match[0].split("\n") if text in line)
                yield rule, _SUB_RULE.sub("", text), line
        if matches and pattern is _FORMATS[0]:
            return  # its messages may start with a code that the next format would take for another rule


def conclude(sightings: list[Sighting], history: History) -> Iterator[Candidate]:
    groups = [group for group in by_key(sightings).values() if sessions_of(group) >= MIN_SESSIONS]
    groups.sort(key=lambda group: (not _usual_message(group), -sessions_of(group), group[0].signal.key))
    candidates = [_candidate([group], history) for group in groups]
    frequent = [c for c in candidates if sessions_of(c.sightings) >= c.least]
    for lesser in _by_projects(frequent):
        if len(shared := lesser[OWN_LINES : OWN_LINES + SHARED_LINE]) > 1:
            candidates = [c for c in candidates if all(c is not other for other in shared)]
            candidates.append(_candidate([c.sightings for c in shared], history))
        for candidate in lesser[OWN_LINES + SHARED_LINE :]:
            candidate.draft, candidate.reason = None, "Other lint rules are broken more often, and come first."
    yield from candidates


def _by_projects(candidates: list[Candidate]) -> list[list[Candidate]]:
    groups: dict[frozenset[str], list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(frozenset(projects_of(candidate.sightings)), []).append(candidate)
    return list(groups.values())


def _candidate(groups: list[list[Sighting]], history: History) -> Candidate:
    sightings = [sighting for group in groups for sighting in group]
    rules, head = [group[0].fact("rule") for group in groups], code(usual(sightings, "head"))
    chances = sorted({sighting.fact("chances") for sighting in sightings})
    messages = [_usual_message(group) for group in groups]
    if len(groups) > 1:
        title = f"New code also breaks the lint rules {listing(map(code, rules))}"
    else:
        title = f"New code breaks the lint rule {code(rules[0])}" + (
            f": {wording.clip(messages[0], 70)}" if messages[0] else ""
        )
    if len(groups) == 1 and _FORMATTER.search(rules[0]):
        text = f"Format the files you change before you run {head}, which checks {code(rules[0])}."
    else:
        cited = [wording.cited(message, 120 if len(groups) == 1 else 70) for message in messages]
        named = listing(code(rule) + (f" ({said})" if said else "") for rule, said in zip(rules, cited, strict=True))
        text = f"{head} {'also ' * (len(groups) > 1)}enforces {named}: write new code to pass {'them' if len(groups) > 1 else 'it'} the first time."
    return Candidate(
        kind="lint_rule",
        key=sightings[0].signal.key if len(groups) == 1 else "lint, lesser rules",
        title=title,
        signature=f"lint {' '.join(rules)}",
        sightings=sightings,
        matcher=Matcher(keys=keys_of(sightings), chances=chances),
        draft=Draft("rule", text),
        reason="The linter catches it only after the code is written; one line prevents the second pass.",
        stability=0.9 if all(messages) else 0.6,
        least=max(MIN_SESSIONS, round(MIN_SHARE * len(history.chances(chances, sightings)))),
        mentions=[[rules[0]]] if len(groups) == 1 else [],
        emphasis=f"New code keeps failing {code(rules[0])}.",
    )


def _usual_message(group: list[Sighting]) -> str:
    """What most of the rule's messages say, without what varies. Empty if they have little in common."""
    messages = [sighting.fact("text").split() for sighting in group]
    counts = Counter(word for words in messages for word in set(words))
    usual_words = {word for word, count in counts.items() if count > 0.6 * len(messages)}
    best = min(messages, key=lambda words: (-len(usual_words.intersection(words)), len(words), words))
    kept = " ".join(word for word, _ in groupby(word if word in usual_words else "…" for word in best))
    first = kept.partition(": ")[0]
    kept = _TRAILING.sub("", first if first.count(" ") > 2 else kept)
    return kept if len(re.findall(r"\w\w+", kept)) > 1 + kept.count("…") else ""
