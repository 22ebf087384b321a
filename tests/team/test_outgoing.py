"""What a push leaves at home."""

from afterwit.mine.digest import digest
from afterwit.team import outgoing
from tests.mine.scenes import fails, lessons, ok, session


def test_a_lesson_that_only_a_pattern_tells_is_not_pushed():
    line, error = "curl -f https://shop.internal/orders/{}", "curl: (22) The requested URL returned error: 404"
    sessions = [session(fails(line.format(f"{n}/lines/{n}"), error)) for n in (7, 81, 903)]
    sessions.append(session(ok(line.format("lines/5"))))
    assert lessons(sessions) and not any(one.claims for one in outgoing.of([*map(digest, sessions)]))
