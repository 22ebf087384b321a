"""The same lint rule, broken by new code in session after session."""

import re
from collections.abc import Iterator

from afterwit.mine import programs, wording
from afterwit.mine.candidate import MIN_SESSIONS, Candidate, History, Sighting, by_key, keys_of, sessions_of, usual
from afterwit.mine.records import Draft, Matcher, Signal
from afterwit.mine.trail import Step, Trail, cost_of
from afterwit.mine.wording import code
from afterwit.redact import strip_escapes

NAME = "lint_rule"
MIN_SHARE = 0.04  # of the sessions that lint; a rarer slip costs less than a line in every prompt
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
        rf"^(?:\[\w+\] )?{_PLACE}: (?:\w+: )?(?P<text>.{{5,300}}?) {{1,2}}\[(?P<rule>[\w@/.-]{{3,60}})\]\r?$",  # mypy
        r"^ {1,6}\d+:\d+ {1,6}(?:error|warning|✖) {1,4}(?P<text>\S.{4,200}?) {2,99}(?P<rule>[@a-z][\w@/-]{2,70})\r?$",  # ESLint
        rf"^{_PLACE} lint/(?P<rule>\w+/\w+).{{0,200}}\n\s{{0,9}}[×✖!i⚠] (?P<text>.{{5,300}})",  # Biome
        r"^ {0,4}[×x!⚠] (?P<rule>[\w-]+\([\w-]+\)): (?P<text>.{5,300})",  # Oxlint
        rf"^(?:error|warning): (?P<text>.{{5,200}})\n *--> {_PLACE}\n(?:[ \d.].{{0,300}}\n){{1,25}}?"
        r".{0,90}rust-clippy/\S{1,40}#(?P<rule>\w+)",  # Clippy
        r"\^ (?P<rule>SC\d{4})(?: \(\w+\))?: (?P<text>.{5,300})",  # ShellCheck
    )
]
_SUB_RULE = re.compile(r"([A-Z]{1,3}\d{3,4}|[a-z]+(?:-[a-z]+)+|[a-z]+[A-Z]\w+): ")
# A compiler's complaints, and leftovers of work in progress: no rule would prevent them.
_ORDINARY = re.compile(
    r"typecheck|compile|syntax|undef|^unused$|unused.(?:var|import)|F401|F841|F821|^(?:arg|return|var|index|call|union"
    r"|attr|name|import|assignment|operator|misc|override|list|dict)(?:-[a-z-]+)?$",
    re.I,
)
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
        for match in pattern.finditer(output):
            file = match.groupdict().get("file")
            rule, text = match["rule"], match["text"].strip()
            if (not file or file.replace("\\", "/").rpartition("/")[2] in edited) and not _ORDINARY.search(rule):
                sub_rule = _SUB_RULE.match(text)
                line = next(line for line in match[0].split("\n") if text in line)
                yield (f"{rule} {sub_rule[1]}", text[sub_rule.end() :], line) if sub_rule else (rule, text, line)


def conclude(sightings: list[Sighting], history: History) -> Iterator[Candidate]:
    for key, group in by_key(sightings).items():
        if sessions_of(group) < MIN_SESSIONS:
            continue
        rule, head = group[0].fact("rule"), usual(group, "head")
        chances = sorted({sighting.fact("chances") for sighting in group})
        message, share = _usual_message(group)
        candidate = Candidate(
            kind="lint_rule",
            key=key,
            title=f"New code breaks the lint rule {code(rule)}: {wording.clip(message, 70)}",
            signature=f"lint {rule}",
            sightings=group,
            matcher=Matcher(keys=keys_of(group), chances=chances),
            stability=max(share, 0.5),
            least=max(MIN_SESSIONS, round(MIN_SHARE * len(history.chances(chances, group)))),
            mentions=[[rule.split()[-1]]],
            reason="The linter catches it only after the code is written; one line prevents the second pass.",
        )
        if _FORMATTER.search(rule):
            text = f"Format the files you change before you run {code(head)}: it fails on {code(rule)}."
        else:
            reported = wording.cited(message, 130)
            text = f"Write new code to pass the {code(rule)} lint rule" + (
                f", which rejects {reported}." if reported else "."
            )
        candidate.draft, candidate.emphasis = Draft("rule", text), text
        yield candidate


def _usual_message(group: list[Sighting]) -> tuple[str, float]:
    """The shortest message of the commonest shape, and the share of sightings that have that shape."""
    shapes = [" ".join(wording.template(sighting.fact("text"), quoted_too=True).split()[:3]) for sighting in group]
    shape = wording.commonest(shapes)
    alike = [sighting.fact("text") for sighting, own in zip(group, shapes, strict=True) if own == shape]
    return wording.commonest(alike), len(alike) / len(group)
