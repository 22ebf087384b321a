import httpx
import pytest

from afterwit.web.app import MAX_BODY_BYTES
from tests.support.portal import TOKEN


@pytest.fixture
def stranger(portal):
    with httpx.Client(base_url=portal.base_url, trust_env=False) as client:
        yield client


@pytest.mark.parametrize(
    "path", ["/", "/api/runs", "/api/events", "/openapi.json", "/nowhere", "/api/runs?token=owner"]
)
@pytest.mark.parametrize("authorization", ["", "Bearer wrong", f"Basic {TOKEN}", "Bearer", "Bearer é"])
def test_nothing_is_shown_without_the_token(stranger, path, authorization):
    assert stranger.get(path, headers={"Authorization": authorization.encode()}).status_code == 401


def test_health_needs_no_token(stranger):
    assert stranger.get("/healthz").json() == {"status": "ok"}


def test_the_link_sets_a_cookie_that_scripts_and_other_sites_cannot_use(stranger):
    assert "set-cookie" not in stranger.get("/?token=wrong").headers
    answer = stranger.get(f"/?token={TOKEN}")
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
    assert {"httponly", "samesite=strict"} <= set(answer.headers["set-cookie"].lower().split("; "))
    assert stranger.get("/api/runs").status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9", 200),
        ("[::1]:9", 200),
        ("example.test", 403),
        ("127.0.0.1.example.test", 403),
        ("a@localhost", 403),
    ],
)
def test_only_loopback_names_are_answered(portal, host, status):
    assert portal.get("/api/runs", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", ["http://example.test", "null", "http://127.0.0.1:1"])
def test_another_origin_is_refused_even_with_the_token(portal, origin):
    assert portal.get("/api/runs", headers={"Origin": origin}).status_code == 403
    assert portal.get("/api/runs", headers={"Origin": str(portal.base_url)}).status_code == 200


def test_pages_and_refusals_carry_the_content_security_policy(portal, stranger):
    for answer in (portal.get("/"), stranger.get("/"), portal.get("/nowhere")):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_a_body_over_the_limit_is_refused_whether_or_not_it_states_its_length(portal):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert portal.patch("/api/settings", content=body).status_code == 413
    assert portal.patch("/api/settings", content=iter([body])).status_code == 413


def test_static_files_end_at_their_folder(stranger):
    assert stranger.get("/static/base.css").status_code == 200
    assert stranger.get("/static/%2e%2e/guard.py").status_code == 404
