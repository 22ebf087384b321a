"""ATIF trajectories, versions 1.0 to 1.7: one JSON document a run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from afterwit.hosts.chat.results import finish
from afterwit.hosts.documents import at
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.decoding import NULL, parse, parse_document, seconds, text_of, value
from afterwit.hosts.parsing.recorder import Recorder, count
from afterwit.hosts.parsing.tools import describe_in_any_dialect
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source, file_source
from afterwit.session import Session, Tokens

MAX_DEPTH = 20  # of subagents written inside subagents


class ToolCall(Struct):
    tool_call_id: str = ""
    function_name: str = ""
    arguments: Raw = NULL


class Result(Struct):
    source_call_id: str | None = None
    content: Any = None
    extra: Any = None
    subagent_trajectory_ref: list[Any] | None = None


class Observation(Struct):
    results: list[Result] = []


class Step(Struct):
    source: str = ""
    timestamp: str | None = None
    message: Any = None
    model_name: str | None = None
    tool_calls: list[ToolCall] | None = None
    observation: Observation | None = None
    metrics: Any = None
    is_copied_context: bool | None = None
    extra: dict[str, Any] | None = None


class Agent(Struct):
    name: str = ""
    model_name: str | None = None
    extra: dict[str, Any] | None = None


class Trajectory(Struct):
    session_id: str | None = None
    trajectory_id: str | None = None
    agent: Agent | None = None
    steps: list[Raw] = []
    final_metrics: Any = None
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list[Raw] | None = None
    extra: dict[str, Any] | None = None


def recognises(fields: Mapping[str, Any]) -> bool:
    return "steps" in fields and (str(fields.get("schema_version")).startswith("ATIF") or "session_id" in fields)


def survey(path: Path) -> Iterator[Source]:
    source, trajectory = file_source("atif", path), parse_document(path, Trajectory)
    steps = [step for raw in trajectory.steps if (step := parse(raw, Step))]
    source.id = trajectory.trajectory_id or trajectory.session_id or source.id
    source.started = next(filter(None, (seconds(step.timestamp) for step in steps)), path.stat().st_mtime)
    for extra in (trajectory.extra, trajectory.agent and trajectory.agent.extra, *(step.extra for step in steps[:5])):
        if extra and not source.cwd:
            source.cwd = text_of(extra.get("cwd") or extra.get("cwds")).partition("\n")[0]
    results = (result for step in steps if step.observation for result in step.observation.results)
    paths = (text_of(at(ref, "trajectory_path")) for result in results for ref in result.subagent_trajectory_ref or ())
    # These only join files that were chosen anyway: a transcript never decides what is opened.
    source.delegates = [str(path.parent / each) for each in paths if each]
    if trajectory.continued_trajectory_ref:
        source.continued_in = str(path.parent / trajectory.continued_trajectory_ref)
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    return _record(Recorder.of(source), parse_document(source.path, Trajectory), MAX_DEPTH)


def _record(recorder: Recorder, trajectory: Trajectory, depth: int) -> Recorder:
    session, agent = recorder.session, trajectory.agent or Agent()
    session.agent = agent.name
    recorder.use(agent.model_name)
    sidechains: dict[str, Recorder] = {}
    for raw in trajectory.steps:
        if (step := parse(raw, Step)) is None:
            session.damaged += 1
        elif step.is_copied_context:
            session.inherited += 1
        elif step.extra and step.extra.get("is_sidechain") and not session.parent:
            name = f"{session.id}/{step.extra.get('agent_id') or 'sidechain'}"
            _step(sidechains.setdefault(name, Recorder(Session(name, "atif", session.cwd, parent=session.id))), step)
        else:
            _step(recorder, step)
    session.subagents = [sidechain.close() for sidechain in sidechains.values()]
    for index, raw in enumerate(trajectory.subagent_trajectories or () if depth else ()):
        if inner := parse(raw, Trajectory):
            own = Session(inner.trajectory_id or f"{session.id}/{index}", "atif", session.cwd, parent=session.id)
            session.subagents.append(_record(Recorder(own), inner, depth - 1).close())
    if all(member.tokens == Tokens() for member in session.family()):
        recorder.spend("", _tokens(trajectory.final_metrics, "total_"))
    return recorder


def _step(recorder: Recorder, step: Step) -> None:
    time = seconds(step.timestamp)
    if step.source == "user":
        recorder.prompt(text_of(step.message), time)
    else:
        recorder.say("assistant" if step.source == "agent" else "machine", text_of(step.message), time)
    recorder.use(step.model_name)
    recorder.spend("", _tokens(step.metrics))
    for tool in step.tool_calls or ():
        recorder.call_anew(describe_in_any_dialect(tool.tool_call_id, tool.function_name, value(tool.arguments)), time)
    for result in step.observation.results if step.observation else ():
        if call := recorder.find(result.source_call_id) if result.source_call_id else recorder.unanswered():
            is_error = any(at(extra, "tool_result_is_error") for extra in (step.extra, result.extra))
            finish(recorder, call, result.content, is_error, time, result.extra)


def _tokens(metrics: object, prefix: str = "") -> Tokens:
    return Tokens.of_request(*(count(metrics, f"{prefix}{kind}_tokens") for kind in ("prompt", "completion", "cached")))


READER = Reader(recognises, survey, read)
