"""Databases on the server that AFTERWIT_TEST_POSTGRES names, one for each test."""

import os
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from afterwit.config import Settings
from afterwit.store import new_id, open_store

ON_BOTH = ("store", "assets", "review")  # every test in these folders that opens the store runs on both databases
DATABASES = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    if test.get_closest_marker("postgres") or test.get_closest_marker("sqlite"):
        return
    opens_store = test.path.parent.name in ON_BOTH and {"store", "cli"} & set(metafunc.fixturenames)
    if opens_store or test.get_closest_marker("both_databases"):
        metafunc.parametrize("database", DATABASES, indirect=True)


@pytest.fixture(autouse=True)
def database(request, home, monkeypatch):
    """Its name. Under the `postgres` marker, AFTERWIT_DATABASE_URL names a new database that is already migrated."""
    if not request.node.get_closest_marker("postgres"):
        yield "sqlite"
        return
    with new_database(request.getfixturevalue("migrated_database")) as url:
        monkeypatch.setenv("AFTERWIT_DATABASE_URL", url)
        yield "postgres"


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory):
    if not os.environ.get("AFTERWIT_TEST_POSTGRES"):
        pytest.skip("AFTERWIT_TEST_POSTGRES names no server")
    with new_database() as url:
        open_store(Settings(tmp_path_factory.mktemp("template"), Path(), database_url=url)).close()
        yield urlsplit(url).path[1:]


@contextmanager
def new_database(template="template0", options=""):
    server, name = os.environ["AFTERWIT_TEST_POSTGRES"], new_id("afterwit_test")
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
        try:
            yield urlsplit(server)._replace(path=name).geturl()
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def tables_of(store):
    """afterwit's own, on either database."""
    query = {
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
        "postgres": "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()",
    }
    names = (row["name"] for row in store.all(query[store.engine.dialect]))
    return sorted(name for name in names if not name.startswith(("sqlite", "procrastinate")))


def everything_in(store):
    """As one text, to search for what must not be there."""
    queue = ["procrastinate_jobs"] if store.engine.dialect == "postgres" else []
    return repr([store.all(f"SELECT * FROM {table}") for table in tables_of(store) + queue])
