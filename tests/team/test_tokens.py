import pytest

from afterwit.redact import redact
from afterwit.store import token_rows
from afterwit.team import tokens
from tests.support.postgres import everything_in


@pytest.mark.both_databases
def test_a_token_is_printed_once_stored_as_a_hash_and_works_until_it_is_revoked(cli, store):
    secret = cli("tokens", "create", "ana", "--role", "write", "--team", "acme", "--project", "billing").out.strip()
    principal = tokens.verify(store, secret)
    assert (principal.team, principal.actor, principal.role) == ("acme", "ana", "write")
    assert (principal.projects, principal.storages, principal.operates_machine) == ({"billing"}, None, False)
    assert secret[-20:] not in everything_in(store) + cli("tokens", "list", "--json").out + redact(f"Use {secret}")
    assert "revoked" in cli("tokens", "revoke", "ana").out
    assert (tokens.verify(store, secret), token_rows.any_valid(store)) == (None, False)


def test_a_name_that_two_tokens_share_revokes_neither(cli, store):
    ids = [cli("tokens", "create", "ana", "--json").json["id"] for _ in range(2)]
    refused = cli("tokens", "revoke", "ana")
    assert (refused.status, all(one in refused.err for one in ids)) == (2, True)
    cli("tokens", "revoke", ids[0])
    assert [token.id for token in tokens.every(store) if not token.revoked_at] == ids[1:]


def test_names_that_cannot_be_used_are_refused(cli):
    assert cli("tokens", "create", "a b").status == cli("tokens", "create", "ana", "--team", "a/b").status == 2
    assert [cli("tokens", "create", "ana", flag, "").status for flag in ("--storage", "--project")] == [2, 2]
    assert "There is no token bo" in cli("tokens", "revoke", "bo").err


@pytest.mark.parametrize("flags", [["--host", "0.0.0.0"], ["--host", "::"], ["--host", ""], ["--proxied"]])
def test_the_server_does_not_listen_beyond_loopback_without_a_valid_token(cli, monkeypatch, flags):
    monkeypatch.setenv("AFTERWIT_TOKEN", "the-owners")
    monkeypatch.setattr("afterwit.web.server.listen", lambda *_: pytest.fail("It listened."))
    cli("tokens", "create", "ana")
    cli("tokens", "revoke", "ana")
    refused = cli("serve", *flags)
    assert (refused.status, "afterwit tokens create" in refused.err) == (1, True)
