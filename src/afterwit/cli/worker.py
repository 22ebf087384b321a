"""`afterwit worker`: runs the jobs that agents have queued in PostgreSQL."""

import argparse
import logging
import signal

from afterwit.config.loading import Live
from afterwit.errors import SettingsError, UsageError
from afterwit.jobs import open_runner
from afterwit.store import open_store
from afterwit.team import housekeeping, logs

DEFAULT_CONCURRENCY = 8  # a review mostly waits for its model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--concurrency",
        type=int,
        default=DEFAULT_CONCURRENCY,
        metavar="N",
        help="jobs at once, and so model calls at once (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if args.concurrency < 1:
        raise UsageError(f"--concurrency takes a number above 0, not {args.concurrency}.")
    settings = Live()
    if not settings().database_url:
        raise SettingsError(
            "A worker takes its jobs from PostgreSQL: set AFTERWIT_DATABASE_URL. "
            "On SQLite, each process runs the reviews that it queues."
        )
    with logs.structured(), open_store(settings()) as store:
        from afterwit.jobs.postgres.worker import Worker

        handlers = housekeeping.handlers(settings)
        worker = Worker(store, handlers, lambda: settings().team, args.concurrency)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: worker.stop())
        log = logging.getLogger("afterwit")
        log.info("The worker has started.", extra={"fields": {"concurrency": args.concurrency}})
        with housekeeping.kept_up(store, open_runner(store, handlers, "worker")):
            worker.run()
        log.info("The worker has stopped.")
    return 0
