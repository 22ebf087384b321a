"""Guards and hints for an agent's own tools."""

import json

import pytest

from afterwit import Reflector
from tests.support.chats import shell, turn
from tests.support.guards import NO_FORCE, write_guards
from tests.support.lessons import FAILS, WORKS


def hint_for(reflector, user):
    result = {"exit_code": 1, "output": FAILS[1]}
    return reflector.conversation("later", user=user).after_call("bash", {"command": FAILS[0]}, result)


def solve(reflector, users, id="{}"):
    for number, user in enumerate(users):
        messages = turn("Fix the bug.", shell(*FAILS), shell(*WORKS))
        reflector.conversation(id.format(number), user=user).turn_finished(messages)


def test_arguments_may_be_json_text():
    write_guards(NO_FORCE)
    with Reflector("shop") as reflector:
        assert reflector.conversation("c").before_call("bash", json.dumps({"command": "git push --force"}))


@pytest.mark.parametrize("id", ["{}", "main"])
@pytest.mark.parametrize(("users", "is_shared"), [(["ana", "ana"], False), (["ana", "cy"], True), ([None], True)])
def test_a_fix_that_only_one_user_has_shown_is_hinted_to_no_other(cli, users, is_shared, id):
    with Reflector("shop") as reflector:
        reflector.conversation(id.format("first"), user="bo").turn_finished(turn("Run it.", shell(*FAILS)))
        solve(reflector, users, id)
        cli("reflect", "--sessions")
        assert (bool(hint_for(reflector, "ana")), bool(hint_for(reflector, "bo"))) == (True, is_shared)


def test_hints_are_learned_with_no_command(monkeypatch):
    monkeypatch.setattr("afterwit.library.background.UPKEEP_SECONDS", 0)
    with Reflector("shop") as reflector:
        solve(reflector, ["ana"])
        reflector.drain()
        assert "`pnpm test`" in hint_for(reflector, "ana")
