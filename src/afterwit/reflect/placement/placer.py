"""Turns a draft into a proposal: whose files it belongs in, and the edits that put it there."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import proposals, targets
from afterwit.gate.asset import LESSONS_HEADING
from afterwit.gate.changes import Bounds, Edit, Proposal
from afterwit.gate.formats import skillfile
from afterwit.gate.inventory import PLAYBOOKS, USER_PLAYBOOKS
from afterwit.gate.steps import AddItem, Append, Replace, SetKey, Step, Write
from afterwit.hosts import INSTRUCTION_NAMES, PROGRAMS, display_name
from afterwit.hosts.documents import file_text, is_file
from afterwit.hosts.layout import OTHER_AGENTS, Setting, Text
from afterwit.mine.records import Draft, Finding
from afterwit.reflect.placement import native
from afterwit.reflect.placement.sites import Choice, Site
from afterwit.reflect.report.wording import repo_name, short_path
from afterwit.store import Store, memos
from afterwit.text import code, listing, quote


class _Plan:
    """The steps for each file, as they are chosen."""

    def __init__(self) -> None:
        self.steps: dict[Path, list[Step]] = {}
        self.bounds: dict[Path, Bounds] = {}
        self.hosts: dict[str, None] = {}
        self.rule = ""  # as the main file will have it
        self.is_everywhere = False  # it will be loaded, and hold, in every project
        self.warning = ""  # for whoever approves it

    def add(self, path: Path, step: Step) -> None:
        steps = self.steps.setdefault(path, [])
        steps += [] if step in steps else [step]

    def take(self, choices: list[Choice], *, whole: bool = False) -> None:
        for choice in choices:
            self.hosts |= dict.fromkeys(choice.hosts)
            self.bounds.setdefault(choice.parts[0].path, choice.bounds)
            for part in choice.parts:
                self.add(part.path, _step(part, whole))


class Placer:
    """Places the drafts of one report.

    `checkouts` has the folder of each project that is on this machine, by key; `in_use` the hosts of the sessions.
    With a `store`, an edit is worked out again only if its draft or its file has changed.
    """

    def __init__(self, checkouts: Mapping[str, Path], in_use: Collection[str], store: Store | None = None) -> None:
        self._store = store
        self._sites = {key: Site(folder, in_use) for key, folder in checkouts.items()}
        self._folders = sorted(checkouts.values(), reverse=True)  # the innermost first
        self._user = Site(None, in_use)
        self._in_use = in_use
        self._claimed: set[Path] = set()

    def smallest(self, finding: Finding) -> Finding:
        """With a setting in place of its rule, if its one host has a setting that does the same."""
        draft = finding.draft
        if not (draft and draft.wish) or len(finding.hosts) != 1 or (host := finding.hosts[0]) not in PROGRAMS:
            return finding
        homes = self._homes(draft, finding)
        if not (homes or draft.personal or finding.scope == "global"):
            return finding  # among the user's files, a rule can say where it holds, and a setting cannot
        if not (text := native.granted(draft.wish, [site.layouts[host] for site in (*homes, self._user)])):
            return finding
        ignored = f"{Path(finding.covered_by).name} has a rule for this, which was ignored. " * bool(finding.covered_by)
        reason = f"{ignored}{display_name(host)} has a setting for it, which costs no tokens and cannot be overlooked."
        return replace(finding, draft=Draft("config", text, personal=draft.personal), reason=reason)

    def propose(self, finding: Finding) -> Proposal:
        """Raises `RefusedError`, with the reason, if the draft has no place or is there already."""
        if not (draft := finding.draft):
            raise RefusedError("The sessions show no fix to write down.")
        if draft.wish and finding.covered_by:
            raise RefusedError(f"{Path(finding.covered_by).name} already says so, and no setting can do it instead.")
        plan = self._plan(draft, finding)
        if not (planned := self._edits(finding.id, draft, plan)):
            raise RefusedError(f"It is already in {', '.join(short_path(str(path)) for path in plan.steps)}.")
        hosts = tuple(host for host in plan.hosts or finding.hosts if host in PROGRAMS)
        text = plan.rule if draft.form == "rule" and plan.rule else draft.text
        reached = (*hosts, *(host for host in finding.hosts if host not in PROGRAMS))
        lesson = replace(finding.lesson(text, is_global=plan.is_everywhere), hosts=reached)
        is_skill = draft.form in ("command", "agent") and Path(planned[0].target).name == skillfile.NAME
        proposal = Proposal(
            form="skill" if is_skill else draft.form,
            title=finding.title,
            text=text,
            reason=f"{finding.reason} {plan.warning}".strip(),
            edits=planned,
            hosts=tuple(host for host in hosts if host in self._in_use),
            lesson=lesson,
            findings=(finding.id, *finding.aliases),
            project=finding.projects[0] if len(finding.projects) == 1 else "",
        )
        return proposals.identified(proposal)

    def _edits(self, name: str, draft: Draft, plan: _Plan) -> tuple[Edit, ...]:
        files = []
        for path, steps in plan.steps.items():
            root = next((str(folder) for folder in self._folders if path.is_relative_to(folder)), "")
            files.append((path, steps, replace(plan.bounds.get(path, Bounds()), root=root)))

        def work() -> tuple[Edit, ...]:
            from afterwit.reflect.placement.editing import edits_of

            return edits_of(draft, files)

        if not self._store:
            return work()
        now = [(str(path), os.path.realpath(path), targets.read_file(path), *rest) for path, *rest in files]
        return memos.remembered(self._store, f"edits {name}", (draft, now), tuple[Edit, ...], work)

    def _plan(self, draft: Draft, finding: Finding) -> _Plan:
        plan = _Plan()
        hosts = [host for host in finding.hosts if host in PROGRAMS] or [OTHER_AGENTS]
        if draft.corrections:
            for correction in draft.corrections:
                self._amend(plan, Path(correction.path), Replace(correction.old, correction.new))
        elif _is_extensible(draft):
            addition = _bullet(draft.text) if draft.form == "rule" else draft.text
            path = Path(draft.extends)
            literal = native.literal(addition, *self._site_of(path).loading(path))
            self._amend(plan, path, Append(literal, LESSONS_HEADING))
        elif draft.form == "rule":
            self._rule(plan, draft, hosts, finding)
        elif draft.form == "playbook":
            self._playbook(plan, draft, hosts, finding)
        else:
            self._native(plan, draft, hosts, finding)
        return plan

    def _amend(self, plan: _Plan, path: Path, step: Step) -> None:
        plan.add(path, step)
        plan.bounds[path] = self._site_of(path).bounds_of(path)

    def _site_of(self, path: Path) -> Site:
        return next((site for site in self._sites.values() if site.project in path.parents), self._user)

    def _homes(self, draft: Draft, finding: Finding) -> list[Site]:
        """The checkouts that the lesson belongs in. None at all: it belongs in the user's own files."""
        is_users = finding.scope == "global" or (draft.personal and draft.form != "permission")
        if is_users or not all(key in self._sites for key in finding.projects):
            return []
        return [self._sites[key] for key in finding.projects]

    def _rule(self, plan: _Plan, draft: Draft, hosts: list[str], finding: Finding) -> None:
        homes = self._homes(draft, finding)
        left = [host for host in hosts if not homes or self._is_users_agent(draft.agent, host, homes)]
        served = [host for host in hosts if host not in left]
        for site in homes:
            left += [host for host in _put_rule(plan, site, draft.text, draft.agent, served) if host not in left]
        if left:
            # The user's files are loaded everywhere, so there the rule has to say where it holds.
            where = "" if finding.scope == "global" or draft.personal else _only_in(finding.projects)
            plan.is_everywhere = not where
            if left := _put_rule(plan, self._user, where + draft.text, draft.agent, left):
                plan.warning = f"{display_name(left[0])} loads no file of the user's that can take a rule."
                if not plan.steps:
                    raise RefusedError(f"{plan.warning} Each is full, is generated or would hide another.")

    def _is_users_agent(self, agent: str, host: str, homes: list[Site]) -> bool:
        """Whether the agent's prompt is among the user's files, and no checkout has one of its own."""
        if not agent or any(site.layouts[host].agent_prompt(agent) for site in homes):
            return False
        return bool(self._user.layouts[host].agent_prompt(agent))

    def _playbook(self, plan: _Plan, draft: Draft, hosts: list[str], finding: Finding) -> None:
        """No host loads a playbook by itself, so a rule points to it."""
        homes = self._homes(draft, finding)
        named = (PLAYBOOKS if homes else USER_PLAYBOOKS) / f"{native.name_of(draft)}.md"
        for site in homes or [self._user]:
            file = Text((site.project or Path.home()) / named, draft.text.strip() + "\n")
            self._create(plan, draft, [Choice([], [file])])
        subject = (draft.description or draft.name).rstrip(".")
        pointer = f"{subject}: follow `{'' if homes else '~/'}{named.as_posix()}`."
        self._rule(plan, replace(draft, form="rule", text=pointer), hosts, finding)

    def _native(self, plan: _Plan, draft: Draft, hosts: list[str], finding: Finding) -> None:
        homes = self._homes(draft, finding)
        if draft.form in ("permission", "config"):
            write = native.permission if draft.form == "permission" else native.config
            for site in homes or [self._user]:
                plan.take(choices := write(draft, hosts, site))
                plan.warning = native.reach_of(choices, site) if draft.form == "permission" else ""
        else:
            # These load only when called for, so one copy of the user's serves several repositories.
            homes = homes if len(homes) == 1 else []
            write = native.skill if draft.form == "skill" else native.command_or_agent
            self._create(plan, draft, write(draft, hosts, homes[0] if homes else self._user))
        plan.is_everywhere = not homes and (finding.scope == "global" or draft.personal)

    def _create(self, plan: _Plan, draft: Draft, choices: list[Choice]) -> None:
        for file in (part for choice in choices for part in choice.parts if isinstance(part, Text)):
            if file.path in self._claimed or (is_file(file.path) and file_text(file.path) != file.text):
                raise RefusedError(f"{short_path(str(file.path))} already has the name {draft.name}: use or extend it.")
            self._claimed.add(file.path)
        plan.take(choices, whole=True)


def _put_rule(plan: _Plan, site: Site, text: str, agent: str, hosts: list[str]) -> list[str]:
    """Returns the hosts that no file of the site can bring it to."""
    prompts = {host: path for host in hosts if agent and (path := site.layouts[host].agent_prompt(agent))}
    plan.take([Choice([host], [Text(path, _bullet(text))]) for host, path in prompts.items()])
    rule = f"For the `{agent}` agent: {text}" if agent else text
    choices, unreached = site.choose(_bullet(rule), [host for host in hosts if host not in prompts])
    plan.take(choices)
    plan.rule = plan.rule or (text if prompts else rule if choices else "")
    return unreached


def _is_extensible(draft: Draft) -> bool:
    """A rule for an instruction file is placed like any other, since the one named may be hidden or full."""
    path = Path(draft.extends)
    is_instructions = path.name.partition(".")[0] in (*INSTRUCTION_NAMES, "MEMORY")
    return draft.form not in ("permission", "config") and path.suffix == ".md" and not is_instructions and is_file(path)


def _only_in(projects: Sequence[str]) -> str:
    names = sorted({code(quote(repo_name(key))) for key in projects if key and Path(key) != Path.home()})
    return f"In the {listing(names)} repo{'s' if len(names) > 1 else ''}: " if names else ""


def _bullet(text: str) -> str:
    return "- " + "\n  ".join(text.strip().removeprefix("- ").splitlines()) + "\n"


def _step(part: Text | Setting, whole: bool) -> Step:
    if isinstance(part, Setting):
        return AddItem(part.keys, part.value) if part.listed else SetKey(part.keys, part.value, part.wildcard)
    return Write(part.text) if whole else Append(part.text, LESSONS_HEADING if part.path.suffix == ".md" else "")
