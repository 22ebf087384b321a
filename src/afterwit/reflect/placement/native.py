"""Writes a draft's skill, command, agent, permission or configuration in each host's own format and place."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate.checks.allowing import allowance
from afterwit.gate.formats import skillfile
from afterwit.hosts import display_name
from afterwit.hosts.documents import at, document_of
from afterwit.hosts.layout import Layout, Setting, Text, layout
from afterwit.mine.records import Draft, Wish
from afterwit.reflect.placement.sites import Choice, Site
from afterwit.reflect.report.wording import short_path

_MCP_TOOL = re.compile(r"mcp__([\w.-]+?)__([\w.-]+)")
_PLAIN_COMMAND = re.compile(r"[\w./:=@+ -]+")
# Settings that lift a safeguard, start a program, or say where prompts and keys go.
_GUARDED = re.compile(
    r"permission|approv|sandbox(?:_mode|\.|$)|trust|security|^tools"
    r"|hook|mcp|plugin|notify|command|helper|url|proxy|provider"
    r"|\benv\.\w*(?:opt|path|ld_|env|shell|startup|git_|ssh|ssl|tls|cert|key|token|editor|pager)",
    re.IGNORECASE,
)
_ARGUMENTS_EXPLAINED = "`$ARGUMENTS` stands for whatever the user gave with this request."
_SETTING = re.compile(r"([\w-]+(?:\.[\w-]+)*) *= *(.+)")


def name_of(draft: Draft) -> str:
    """The draft's name, checked, since it becomes part of a path."""
    skillfile.check_name(draft.name)
    return draft.name


def skill(draft: Draft, hosts: list[str], site: Site) -> list[Choice]:
    """One copy, in the fewest folders that the hosts read between them."""
    readers: dict[Path, list[str]] = {}
    for host in dict.fromkeys([*hosts, *site.layouts]):
        for folder in site.layouts[host].skill_folders():
            readers.setdefault(folder, []).append(host)
    choices, waiting = [], set(hosts)
    while waiting:
        folder = max(readers, key=lambda folder: len(waiting.intersection(readers[folder])))
        body = literal(
            draft.text,
            "skill",
            [site.layouts[host] for host in readers[folder] if host in hosts or host in site.in_use],
        )
        text = skillfile.render(name_of(draft), draft.description, body)
        choices.append(Choice(readers[folder], [Text(folder / draft.name / skillfile.NAME, text)]))
        waiting.difference_update(readers[folder])
    return choices


def command_or_agent(draft: Draft, hosts: list[str], site: Site) -> list[Choice]:
    """A host that has no such thing gets a skill."""
    choices, lacking = [], []
    for host in hosts:
        write = site.layouts[host].command if draft.form == "command" else site.layouts[host].agent
        if file := write(name_of(draft), draft.description, draft.text):
            literal(draft.text, draft.form, [site.layouts[host]] if draft.form == "command" else [])
            choices.append(Choice([host], [file]))
        else:
            lacking.append(host)
    if "$ARGUMENTS" in draft.text and not any(site.layouts[host].fills_in_skills for host in lacking):
        draft = replace(draft, text=f"{draft.text.rstrip()}\n\n{_ARGUMENTS_EXPLAINED}")
    return choices + (skill(draft, lacking, site) if lacking else [])


def permission(draft: Draft, hosts: list[str], site: Site) -> list[Choice]:
    subjects = [" ".join(line.split()) for line in draft.text.splitlines() if line.strip()]
    choices = []
    for host in hosts:
        parts = [part for subject in subjects for part in _allowing(subject, site.layouts[host], draft.personal)]
        choices += [Choice([host], parts)] if parts else []
    if choices:
        return choices
    if all(site.layouts[host].allows_outside_sandbox for host in hosts) and not draft.text.startswith("mcp__"):
        raise RefusedError(f"{display_name(hosts[0])} would run it outside the sandbox, in every repository: too wide.")
    raise RefusedError(f"{' and '.join(map(display_name, hosts))} has no setting that would allow this.")


def reach_of(choices: list[Choice], site: Site) -> str:
    """Says where a permission holds more widely than the project that it was needed in."""
    return " ".join(
        f"{display_name(host)} will run it unasked in every repository"
        + (", outside the sandbox." if site.layouts[host].allows_outside_sandbox else ".")
        for choice in choices
        for host in choice.hosts
        if not (site.project and choice.parts[0].path.is_relative_to(site.project))
    )


def literal(text: str, form: str, readers: list[Layout]) -> str:
    """The text, spelt so that none of these hosts takes part of it for an argument, as with `awk '{print $1}'`."""
    filling = [places for places in readers if form == "command" or places.fills_in_skills]
    for places in filling:
        if form == "skill" and filling == readers:
            text = re.sub(rf"(?<!\\)(?={places.placeholders.pattern})", r"\\", text)
        elif found := places.placeholders.search(text):
            raise RefusedError(
                f"{display_name(places.host)} would fill in `{found[0]}` when it loads this {form}. Write $ARGUMENTS "
                "for the user's words, and spell anything else another way, such as `$(1)` in awk."
            )
    return text


def _allowing(subject: str, places: Layout, personal: bool) -> list[Text | Setting]:
    tool = _MCP_TOOL.fullmatch(subject)
    if not (tool or _PLAIN_COMMAND.fullmatch(subject)):
        raise RefusedError(f"A permission names a command's first words or an MCP tool, not {subject!r}.")
    if not (allowed := allowance(subject)):
        raise RefusedError(f"`{subject}` may change, publish, run or reveal anything. Name a narrower command or tool.")
    _refuse_if_guarded(subject, places, layout(places.host, None))
    if tool:
        return places.allow_tool(tool[1], tool[2], personal)
    if places.allows_outside_sandbox and not allowed.may_leave_sandbox:
        return []
    return places.allow_command(subject.split(), personal, allowed.exact)


def config(draft: Draft, hosts: list[str], site: Site) -> list[Choice]:
    values = [_setting(line) for line in map(str.strip, draft.text.splitlines()) if line]
    for keys, value in values:
        if _GUARDED.search(name := ".".join(keys)) or isinstance(value, dict):
            raise RefusedError(f"`{name}` is a whole table or bears on safety, so only the user sets it, by hand.")
    paths = {host: Path(draft.extends) if draft.extends else site.layouts[host].settings_file() for host in hosts}
    return [Choice([host], [Setting(path, keys, value) for keys, value in values]) for host, path in paths.items()]


def granted(wish: Wish, levels: list[Layout]) -> str:
    """The lines of a configuration change. Empty if the host has no such setting, or the user has already chosen."""
    host = levels[0]
    is_variable = wish.name == "shell_variable"
    values = host.shell_variable(wish.variable, wish.value) if is_variable else host.without_attribution()
    documents = [document_of(path) for places in levels for path in places.settings_files()]
    is_chosen = any(at(document, *key.split(".")) is not None for document in documents for key in values)
    if is_chosen or any(map(_GUARDED.search, values)):
        return ""
    return "\n".join(f"{key} = {json.dumps(value)}" for key, value in values.items())


def _refuse_if_guarded(subject: str, *levels: Layout) -> None:
    """An `ask` or `deny` that names any part of it is a decision: allowing would undo that, or have no effect."""
    spellings = (subject, f"{subject} ", _MCP_TOOL.sub(r"\1_\2", subject))
    for path, entries in (found for places in levels for found in places.permissions()):
        for how, _, pattern in (entry.partition(" ") for entry in entries):
            covers = any(fnmatchcase(spelling, pattern) for spelling in spellings) or subject.startswith(f"{pattern}__")
            if how != "allow" and pattern != "*" and (covers or pattern.startswith(f"{subject} ")):
                raise RefusedError(f"{short_path(str(path))} has `{how}` for `{pattern}`: that is yours to change.")


def _setting(line: str) -> tuple[tuple[str, ...], object]:
    try:
        if match := _SETTING.fullmatch(line):
            return tuple(match[1].split(".")), json.loads(match[2])
    except (ValueError, RecursionError):
        pass
    raise RefusedError(f'A configuration change is written as `some.key = "JSON value"`, not {line!r}.')
