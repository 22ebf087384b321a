import pytest

from afterwit import Reflector, ScriptedModel
from afterwit.store import conversations


@pytest.fixture
def reviewer():
    return ScriptedModel()


@pytest.fixture
def reflector(reviewer):
    with Reflector("support", reviewer) as made:
        yield made


@pytest.fixture
def chat(reflector):
    return reflector.conversation("c-1", user="u-9")


@pytest.fixture
def triggers(reflector):
    return lambda: reflector.drain(timeout=60) and [run.trigger for run in reflector.runs()]


@pytest.fixture
def stored_calls(store):
    def calls():
        session = conversations.session(store, conversations.stored(store)[0].identity)
        return [(call.tool, call.status) for call in session.calls()]

    return calls
