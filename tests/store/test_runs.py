from afterwit.session import Tokens
from afterwit.store import events, runs


def test_a_run_is_completed_once(store):
    run = runs.start(store, "review", agent="support")
    assert runs.complete(store, run, "success", tokens=Tokens(5, 2))
    assert runs.complete(store, run, "error") is None
    assert runs.get(store, run.id).status == "success"
    assert runs.tokens_since(store, 0) == 7
    assert [event.name for event in events.after(store, 0)] == ["reflection_run_started", "reflection_run_completed"]


def test_runs_are_paged_newest_first_and_stay_in_their_team(store):
    ids = [runs.start(store, "reflect").id for _ in range(3)]
    assert [run.id for run in runs.recent(store, limit=2)] == [ids[2], ids[1]]
    assert [run.id for run in runs.recent(store, before=ids[1])] == [ids[0]]
    assert runs.recent(store.acting_as("other", "someone")) == []
