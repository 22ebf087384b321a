"""Runs a queued review, in whichever process took the job."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from afterwit.config import AgentSettings, Settings
from afterwit.errors import AfterwitError
from afterwit.jobs import MAX_ATTEMPTS, Handler, Job
from afterwit.models.budget import spent_today
from afterwit.redact import redact
from afterwit.review import record, tally, trigger
from afterwit.review.order import OWN_MODEL, Order, model_and_url
from afterwit.store import Store, conversations
from afterwit.store.runs import Run

MOST_TURNS = 200  # that one pass loads; far fewer fit its request
ENDINGS_SHARE = 0.5  # of the day's tokens: any number of conversations can end, and other passes must go on


def handler(load_settings: Callable[[], Settings], own_model: object = None) -> Handler:
    """`own_model` is this process's model object, for the jobs that name none."""

    def run(store: Store, job: Job) -> None:
        order = msgspec.convert(job.payload, Order)
        _settle(store, order, _review(store, load_settings(), job.id, order, own_model))

    def abandon(store: Store, job: Job) -> None:
        order = msgspec.convert(job.payload, Order)
        started, _ = record.begin(store, job.id, order.conversation, order.decision)
        with store.transaction():
            ended = record.cancel(store, started, f"It was cut short {MAX_ATTEMPTS} times.")
            _settle(store, order, ended)
            if ended.status == "error":  # the fault may yet pass, so the next report sets the pass off again
                own = load_settings().for_agent(order.conversation.agent)
                with tally.of(store, order.conversation) as kept:
                    kept.counters = trigger.restore(kept.counters, order.decision, own)

    return Handler(run, abandon)


def _review(store: Store, settings: Settings, run_id: str, order: Order, own_model: object) -> Run:
    from afterwit.review.fork import Fork

    conversation = order.conversation
    current = settings.for_agent(conversation.agent)
    model = (own_model or current.model) if order.model == OWN_MODEL else order.model
    if obstacle := _obstacle(store, current, order, model):
        return record.finish(store, *record.begin(store, run_id, conversation, order.decision), AfterwitError(obstacle))
    _, own_url = model_and_url(current)
    # A password in the URL was not stored with the job, but this process may know it.
    base_url = own_url if order.model == OWN_MODEL or order.base_url == redact(own_url or "") else order.base_url
    after = max(order.read_from - tally.TURNS_READ_AGAIN, order.last_turn - MOST_TURNS)
    session = order.session or conversations.session(store, conversation, order.last_turn, after)
    # The job's URL is the only one: this process's own may serve another model.
    ordered = replace(current, base_url=None, write_approval=current.write_approval or order.write_approval)
    settings = replace(settings, agents={conversation.agent: ordered})
    return Fork(store, settings, session, conversation, order.decision, order.system, run_id).review(model, base_url)


def _obstacle(store: Store, settings: AgentSettings, order: Order, model: object) -> str:
    if model is None:
        return "It was queued for a model object that this process does not have. Name a model."
    with tally.of(store, order.conversation) as kept:
        if kept.has_spent_its_share(settings):
            return "This conversation has spent its share of models.daily_token_budget. It is reviewed again tomorrow."
    is_ending = order.decision.trigger == "conversation_end"
    if is_ending and spent_today(store) > ENDINGS_SHARE * settings.models.daily_token_budget:
        return "Half of models.daily_token_budget is spent, and the rest is kept for conversations that go on."
    return ""


def _settle(store: Store, order: Order, run: Run) -> None:
    """Count the run's tokens. If it failed, the next pass reads its turns again."""
    with tally.of(store, order.conversation) as kept:
        kept.spend(run.tokens.total)
        if run.status in ("error", "cancelled"):
            kept.note_read(order.decision, min(order.read_from, kept.read_from(order.decision)))
