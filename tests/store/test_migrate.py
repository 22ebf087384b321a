import shutil
import subprocess
import sys

import pytest

from afterwit import config
from afterwit.errors import AfterwitError
from afterwit.store import migrate, open_store
from tests.support.postgres import everything_in, new_database, tables_of


@pytest.fixture
def empty(database, monkeypatch):
    if database == "sqlite":
        yield
        return
    with new_database() as url:
        monkeypatch.setenv("AFTERWIT_DATABASE_URL", url)
        yield


@pytest.fixture
def next_migration(store, tmp_path, monkeypatch):
    monkeypatch.setattr(migrate, "FOLDER", shutil.copytree(migrate.FOLDER, tmp_path / "migrations"))
    return migrate.FOLDER / "999_next.sql"


def test_migrations_are_numbered_with_no_gap_and_no_double():
    numbers = [int(path.name[:3]) for path in sorted(migrate.FOLDER.iterdir())]
    assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.both_databases
def test_many_processes_can_be_the_first_at_once(empty):
    code = (
        "import afterwit.store.postgres; from afterwit import config, store; print(flush=True); input();"
        "store.open_store(config.load())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], bufsize=0, **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0] * 4


def test_a_new_migration_is_applied_once_and_one_that_fails_leaves_nothing(store, next_migration):
    next_migration.write_text("CREATE TABLE extra (team TEXT);\nCREATE TABLE runs (team TEXT);\n")
    with pytest.raises(AfterwitError, match="already exists"):
        migrate.migrate(store)
    assert "extra" not in tables_of(store)
    next_migration.write_text("CREATE TABLE extra (team TEXT);\n")
    migrate.migrate(store)
    migrate.migrate(store)
    assert "extra" in tables_of(store)


def test_a_database_newer_than_the_program_is_refused_untouched(store, next_migration):
    next_migration.write_text("CREATE TABLE extra (team TEXT);\n")
    store.execute("INSERT INTO migrations (name) VALUES ('998_future')")
    before = (tables_of(store), everything_in(store))
    with pytest.raises(AfterwitError, match=r"newer afterwit \(migration 998_future\)"):
        open_store(config.load())
    assert (tables_of(store), everything_in(store)) == before


@pytest.mark.postgres
def test_the_queue_of_an_older_procrastinate_is_brought_up_to_date(empty, monkeypatch):
    steps = migrate._queue_migrations()
    with monkeypatch.context() as older:
        older.setattr(migrate, "_queue_migrations", list)
        with open_store(config.load()) as store:
            for step in steps[:-3]:
                store.execute(step.read_text())
                store.execute("INSERT INTO migrations (name) VALUES (?)", migrate.QUEUE + step.stem)
    with open_store(config.load()) as store:
        assert store.one("SELECT 1 FROM migrations WHERE name = ?", migrate.QUEUE + steps[-1].stem)
        assert store.all("SELECT id FROM procrastinate_fetch_job_v2(NULL, NULL)") == [{"id": None}]
