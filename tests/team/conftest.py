"""A team's server on a loopback port, and people with a home each."""

from contextlib import contextmanager

import httpx
import pytest

from afterwit.config.loading import Live
from afterwit.team import tokens
from afterwit.web.app import create_app, known_tokens
from tests.support.portal import TOKEN, serving


@pytest.fixture
def app(store, project):
    return create_app(store, Live(home=store.home), project, known_tokens(store, TOKEN))


@pytest.fixture
def server(app):
    """A client with no token."""
    with serving(app) as address, httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def bearer(store):
    """Makes a token, and returns the header that carries it."""

    def bearer(name, role="write", team="local", **reach):
        return {"Authorization": f"Bearer {tokens.create(store.acting_as(team, 'root'), name, role, **reach)[1]}"}

    return bearer


class Person:
    """Has a home, a store and a clone of the shop of their own."""

    def __init__(self, home, environment, cli):
        self.home, self.clone, self._cli = home, home / f"{home.name}-shop", cli
        self.environment = environment | {"HOME": str(home), "AFTERWIT_HOME": str(home / "state")}
        (self.clone / ".git").mkdir(parents=True)
        (home / ".claude").mkdir()

    def __call__(self, *arguments):
        with self._at_home():
            return self._cli(*arguments)

    @contextmanager
    def _at_home(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("AFTERWIT_DATABASE_URL", raising=False)
            for name, value in self.environment.items():
                patch.setenv(name, value)
            patch.chdir(self.clone)
            yield


@pytest.fixture
def person(tmp_path, server, bearer, cli):
    def person(name, remote="git@example.com:acme/shop.git", **token):
        secret = bearer(name, **token)["Authorization"].split()[1]
        made = Person(tmp_path / name, {"AFTERWIT_TEAM_URL": str(server.base_url), "AFTERWIT_TEAM_TOKEN": secret}, cli)
        (made.clone / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
        return made

    return person
