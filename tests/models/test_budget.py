import time

import pytest

from afterwit.config import AgentSettings
from afterwit.config.sections import ModelSettings
from afterwit.models import BudgetError, Message, ModelError, Request, ScriptedModel, connect
from afterwit.session import Tokens
from afterwit.store import runs

REQUEST = Request("", [Message("user", "word " * 80)])
SETTINGS = AgentSettings(models=ModelSettings(daily_token_budget=100))


def test_the_runs_of_the_day_use_up_the_budget_until_the_next(store, monkeypatch):
    runs.complete(store, runs.start(store, "review"), "no_op", tokens=Tokens(60, 40))
    scripted = ScriptedModel("Hi.")
    with pytest.raises(BudgetError, match="100 of 100"):
        connect(store, SETTINGS, scripted).ask(REQUEST)
    assert scripted.requests == []
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert connect(store, SETTINGS, scripted).ask(REQUEST).text == "Hi."


def test_a_model_that_reports_no_usage_still_runs_into_the_budget(store):
    model = connect(store, SETTINGS, ScriptedModel())
    model.ask(REQUEST)
    with pytest.raises(BudgetError):
        model.ask(REQUEST)


def test_whatever_a_model_object_raises_becomes_one_redacted_error(store):
    with pytest.raises(ModelError, match=r"^scripted failed: KeyError: '\[redacted\]'$"):
        connect(store, SETTINGS, ScriptedModel(KeyError("ghp_" + "a1B2" * 9))).ask(REQUEST)
