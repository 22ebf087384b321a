import pytest

from tests.support.lessons import Work


@pytest.fixture
def work(home, project, cli):
    return Work(home, project, cli)


@pytest.fixture
def applied(work):
    """Twelve of twelve sessions met the friction, and its lesson is applied."""
    work.play("x" * 12)
    work.apply()
    return work
