import re

import pytest

from afterwit.store.principal import Principal
from tests.web import scenes

LISTS = ("runs", "changes", "findings", "impact", "skills", "memory", "snapshots", "storages", "proposals")


def as_token(token):
    return {"Authorization": f"Bearer {token}"}


def test_every_route_refuses_the_role_below_the_one_it_declares(portal, principals):
    principals.update(
        write=Principal("local", "ana", "read"),
        admin=Principal("local", "ana", "write"),
        operator=Principal("other", "bo", "admin"),
    )
    for path, operations in portal.get("/api/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            if (role := operation["x-role"]) != "read":
                assert portal.request(method, re.sub(r"{\w+}", "0", path), headers=as_token(role)).status_code == 403


@pytest.mark.parametrize(
    "stranger",
    [Principal("other", "bo", "admin"), Principal("local", "bo", "admin", frozenset({"hr"}), frozenset({"bank"}))],
    ids=["another team", "other storages and projects"],
)
def test_what_a_token_may_not_see_is_on_no_page_and_in_no_list(portal, store, home, project, principals, stranger):
    principals["stranger"] = stranger
    addresses = scenes.everything(portal, store, home, project, "Classified.") + [f"/api/{name}" for name in LISTS]
    for address in addresses:
        answer = portal.get(address, headers=as_token("stranger"))
        assert (
            not re.search("Classified|refunds|invoices|support|npm test|billing", answer.text) or answer.is_client_error
        ), address
        assert answer.is_client_error or not re.search(r"/[rcfp]_", address), address


def test_a_writer_changes_its_storages_under_its_own_name_but_not_the_machines_files(
    portal, store, home, project, principals
):
    principals["ana"] = Principal("local", "ana", "write", frozenset({"support"}))
    scenes.sessions_with_friction(home, project)
    finding = portal.post("/api/reflect").json()["findings"][0]["id"]
    waiting = scenes.review(store, approval=True).observed_actions[0]["id"]
    assert portal.post(f"/api/proposals/{waiting}/apply", headers=as_token("ana")).json()["change"]["actor"] == "ana"
    assert portal.post(f"/api/proposals/{finding}/apply", headers=as_token("ana")).status_code == 403
    skill = {"name": "mine", "description": "Mine.", "body": "Mine."}
    assert portal.post("/api/skills", json=skill, headers=as_token("ana")).status_code == 404
