"""Runs a queued review, in whichever process took the job."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from afterwit.config import Settings
from afterwit.errors import AfterwitError
from afterwit.jobs import MAX_ATTEMPTS, Handler, Job
from afterwit.redact import redact
from afterwit.review import record
from afterwit.review.order import OWN_MODEL, Order, model_and_url
from afterwit.store import Store, conversations


def handler(load_settings: Callable[[], Settings], own_model: object = None) -> Handler:
    """`own_model` is this process's model object, for the jobs that name none."""

    def run(store: Store, job: Job) -> None:
        from afterwit.review.fork import Fork

        order = msgspec.convert(job.payload, Order)
        conversation, settings = order.conversation, load_settings()
        current = settings.for_agent(conversation.agent)
        # The job's URL is the only one: this process's own may serve another model.
        ordered = replace(current, base_url=None, write_approval=current.write_approval or order.write_approval)
        model = (own_model or current.model) if order.model == OWN_MODEL else order.model
        if model is None:
            error = AfterwitError("It was queued for a model object that this process does not have. Name a model.")
            record.finish(store, *record.begin(store, job.id, conversation, order.decision), error)
            return
        _, own_url = model_and_url(current)
        # A password in the URL was not stored with the job, but this process may know it.
        base_url = own_url if order.model == OWN_MODEL or order.base_url == redact(own_url or "") else order.base_url
        session = order.session or conversations.session(store, conversation, order.last_turn)
        settings = replace(settings, agents={conversation.agent: ordered})
        Fork(store, settings, session, conversation, order.decision, order.system, job.id).review(model, base_url)

    def abandon(store: Store, job: Job) -> None:
        order = msgspec.convert(job.payload, Order)
        started, _ = record.begin(store, job.id, order.conversation, order.decision)
        record.cancel(store, started, f"It was cut short {MAX_ATTEMPTS} times.")

    return Handler(run, abandon)
