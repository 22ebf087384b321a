import socket
from contextlib import suppress

import pytest

from afterwit import config
from afterwit.errors import AfterwitError
from afterwit.store import open_store, schedule
from tests.support.postgres import new_database

CUT = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> ?"


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("postgresql://shop:hunter2@127.0.0.1:{port}/shop", "Cannot use the database 127.0.0.1:{port}/shop"),
        ("postgresql+psycopg://shop:hunter2@127.0.0.1:{port}/shop", "Connection refused"),
        ("postgresql://shop:hunter2%zz@127.0.0.1:{port}/shop", "percent-encoded"),
        ("mysql://shop:hunter2@127.0.0.1:{port}/shop", "Write postgresql://"),
    ],
)
def test_a_url_that_cannot_be_used_is_explained_without_its_password(cli, monkeypatch, url, said):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        monkeypatch.setenv("AFTERWIT_DATABASE_URL", url.format(port=port))
        outcome = cli("log")
    assert (outcome.status, said.format(port=port) in outcome.err, "hunter2" in outcome.err) == (1, True, False)


@pytest.mark.postgres
def test_a_connection_that_the_server_dropped_is_replaced_unnoticed(store):
    with open_store(config.load()) as other:
        assert other.all(CUT, other.one("SELECT pg_backend_pid() AS pid")["pid"])
    assert schedule.claim(store, "curate", 60)


@pytest.mark.postgres
def test_a_transaction_that_swallowed_a_failure_does_not_pass_for_committed(store):
    with pytest.raises(AfterwitError, match="nothing was saved"), store.transaction(), suppress(AfterwitError):
        store.execute("SELECT 1 / 0")


@pytest.mark.postgres
def test_a_database_that_cannot_hold_every_character_is_refused(cli, monkeypatch):
    with new_database(options="ENCODING 'LATIN1' LOCALE 'C'") as url:
        monkeypatch.setenv("AFTERWIT_DATABASE_URL", url)
        assert "Create it with ENCODING 'UTF8'" in cli("log").err
