"""Guards and hints for an agent's own tools."""

import json

import pytest

from afterwit import Reflector
from afterwit.store import expiry
from tests.support.chats import shell, turn
from tests.support.guards import NO_FORCE, write_guards
from tests.support.lessons import FAILS, WORKS


def hint_for(reflector, user, id="later"):
    result = {"exit_code": 1, "output": FAILS[1]}
    return reflector.conversation(id, user=user).after_call("bash", {"command": FAILS[0]}, result)


def solve(reflector, users, id="{}"):
    for number, user in enumerate(users):
        messages = turn("Fix the bug.", shell(*FAILS), shell(*WORKS))
        reflector.conversation(id.format(number), user=user).turn_finished(messages)


def test_arguments_may_be_json_text():
    write_guards(NO_FORCE)
    with Reflector("shop") as reflector:
        assert reflector.conversation("c").before_call("bash", json.dumps({"command": "git push --force"}))


@pytest.mark.parametrize("id", ["{}", "main"])
@pytest.mark.parametrize(("users", "is_shared"), [(["ana", "cy"], False), ([None], True)])
def test_a_conversation_teaches_only_its_own_agent_and_user(cli, users, is_shared, id):
    with Reflector("shop") as reflector, Reflector("desk") as other:
        solve(reflector, users, id)
        cli("reflect", "--sessions")
        assert (bool(hint_for(reflector, "ana")), bool(hint_for(reflector, "bo"))) == (True, is_shared)
        assert not hint_for(other, "ana")


def test_hints_are_learned_with_no_command_and_again_after_other_conversations_expire(monkeypatch, store):
    monkeypatch.setattr("afterwit.library.background.UPKEEP_SECONDS", 0)
    with Reflector("shop") as reflector:
        solve(reflector, ["ana"])
        reflector.drain()
        assert "`pnpm test`" in hint_for(reflector, "ana")
        expiry.forget_mined(store, host="chat")
        reflector.conversation("hello", project="other").turn_finished(turn("Hello."))
        reflector.drain()
        assert "`pnpm test`" in hint_for(reflector, "ana", "next")
