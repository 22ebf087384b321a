"""One refine call from end to end: its settings, its models, the loop and the run."""

import inspect
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from afterwit.config import AgentSettings, Settings
from afterwit.config.faults import convert
from afterwit.config.refine import Criterion, Overrides, RefineSettings
from afterwit.models import Message, Metered, Request, connect
from afterwit.rating import run_details
from afterwit.rating.contract import BUILT_IN, Contract, Validator
from afterwit.rating.loop import Check, Loop, log
from afterwit.rating.ratings import Refined, RefineError
from afterwit.redact import redact
from afterwit.session import Tokens
from afterwit.store import Store, open_store, runs


class Options(TypedDict, total=False):
    model: object  # a name or a model object
    base_url: str | None
    system: str | None  # the system prompt of the original request
    validator: Validator | None  # in place of the built-in one; it registers any other purpose
    checks: Sequence[Check] | None
    judge: object  # another model to do the rating
    judge_base_url: str | None
    agent: str | None  # whose settings apply, and whose run it is
    project: str | None
    home: str | os.PathLike[str] | None  # in place of AFTERWIT_HOME
    # These override the settings.
    enabled: bool | None
    criteria: Sequence[Criterion | Mapping[str, Any]] | None
    max_improvement_attempts: int | None
    strict: bool | None


def refine_with(
    settings: Settings,
    purpose: str,
    prompt: str,
    output: object,
    options: Options,
    cancelled: threading.Event | None = None,
) -> Refined:
    check_arguments(prompt, options)
    if any(map(inspect.iscoroutinefunction, _functions(options))):
        raise TypeError("refine() cannot wait for a coroutine function. Use arefine().")
    agent = settings.for_agent(options.get("agent"))
    rules = agent.refine.for_purpose(purpose).overridden(_overrides(options))
    if not rules.enabled:
        return Refined(output, "disabled")
    if not (purpose in BUILT_IN or options.get("validator")):
        problem = (
            f"Nothing was checked: the purpose {redact(purpose)!r} needs a `validator`, unlike planning and qa_review."
        )
        if rules.strict:
            raise RefineError(problem, Refined(output, "disabled", error=problem))
        log.warning("%s", problem)
        return Refined(output, "disabled")
    contract = Contract(purpose, output, options.get("validator"))
    checks, cancelled = options.get("checks") or (), cancelled or threading.Event()
    asked = Request(redact(options.get("system") or ""), [Message("user", redact(prompt))])
    with open_store(settings) as store:
        model = connect(store, agent, options.get("model"), options.get("base_url"))
        judge = _judge(store, agent, rules, options, model)
        loop = Loop(asked, contract, rules, model, judge, checks, cancelled)
        record = run_details.opened(
            purpose, f"{prompt}{contract.original}", rules, model.name, judge.name if judge else None
        )
        whose: dict[str, Any] = {"agent": options.get("agent"), "project": options.get("project")}
        run = runs.start(store, "refine", details=msgspec.to_builtins(record), **whose)
        try:
            decision, best = loop.run(), loop.best()
            result = Refined(
                output=contract.as_given(loop.documents[best]) if best else output,
                decision=decision,
                attempts=loop.attempts,
                best=best,
                self_rated=decision == "passed" and not (checks or judge),
                error=loop.error,
                run=run.id,
                tokens=_spent(model, judge),
            )
        except BaseException:
            runs.complete(store, run, "cancelled", summary="Interrupted.", tokens=_spent(model, judge))
            raise
        summary = run_details.summary(record.purpose, result)
        details = msgspec.to_builtins(run_details.completed(record, result))
        status = "cancelled" if cancelled.is_set() else run_details.status(result)
        runs.complete(store, run, status, summary=summary, tokens=result.tokens, details=details)
    if rules.strict and decision != "passed":
        raise RefineError(f"{summary} See `afterwit show {run.id}`.", result)
    return result


def check_arguments(prompt: object, options: Options) -> None:
    if not isinstance(prompt, str):
        raise TypeError(f"refine() takes the prompt as a string, not {type(prompt).__name__}")
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"refine() has no option `{min(unknown)}`")
    if not isinstance(options.get("checks") or (), Sequence) or not all(map(callable, _functions(options))):
        raise TypeError("refine() takes `checks` as a list of functions, and `validator` as a function or a model")


def _functions(options: Options) -> list[object]:
    return [one for one in (options.get("validator"), *(options.get("checks") or ())) if one is not None]


def _overrides(options: Options) -> Overrides:
    given = {name: options.get(name) for name in ("enabled", "criteria", "max_improvement_attempts", "strict")}
    return convert(msgspec.to_builtins(given), Overrides)


def _judge(
    store: Store, agent: AgentSettings, rules: RefineSettings, options: Options, author: Metered
) -> Metered | None:
    """The model that rates, or None if that is the author. A judge of the same provider shares its base URL."""
    judge = options.get("judge") or rules.judge
    url = options.get("judge_base_url") or rules.judge_base_url
    if not judge or (judge == (options.get("model") or agent.model) and not url):
        return None
    if shared := options.get("base_url"):
        agent = msgspec.structs.replace(agent, model=author.name, base_url=shared)
    return connect(store, agent, judge, url)


def _spent(model: Metered, judge: Metered | None) -> Tokens:
    return model.tokens + (judge.tokens if judge else Tokens())
