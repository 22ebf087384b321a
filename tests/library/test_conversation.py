import asyncio
import subprocess
import sys
import threading
from collections import deque

import pytest

import afterwit
from afterwit import AfterwitError, Reflector, ScriptedModel
from afterwit.jobs.local import LocalRunner
from afterwit.store import conversations, runs
from tests.support.chats import CORRECTION, NOTE, busy_turn, configure, shell, talk, turn, used

REMEMBER = ScriptedModel.call("memory", action="add", text=NOTE, quote=CORRECTION)
SKILL = {"action": "create", "name": "refunds", "description": "Use when refunding.", "content": "1. Check the order."}


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def reflector(model):
    with Reflector("support", model) as made:
        yield made


@pytest.fixture
def chat(reflector):
    return reflector.conversation("c-1")


def triggers(reflector):
    assert reflector.drain(timeout=60)
    return [run.trigger for run in reflector.runs()]


def said(store):
    (kept,) = conversations.stored(store)
    return [
        event.text
        for event in conversations.session(store, kept.identity).events
        if getattr(event, "role", "") == "user"
    ]


def test_importing_the_package_loads_nothing_and_every_public_name_is_there():
    code = "import sys; before = set(sys.modules); import afterwit; print(*set(sys.modules) - before)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == ["afterwit"]
    assert [getattr(afterwit, name).__name__ for name in afterwit.__all__] == afterwit.__all__


def test_a_restart_loses_no_count_and_no_cooldown():
    history = []
    for _ in range(10):
        with Reflector("support", ScriptedModel()) as reflector:
            history += busy_turn(4)
            reflector.conversation("c-1").turn_finished(history)
    with reflector:
        assert triggers(reflector) == ["turn_count", "turn_work"]


def responses_round(number):
    calls = [{"type": "function_call", "call_id": f"{number}{side}", "name": "f", "arguments": "{}"} for side in "ab"]
    return calls + [{"type": "function_call_output", "call_id": one["call_id"], "output": "ok"} for one in calls]


def anthropic_round(number):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": f"t{number}", "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"t{number}", "content": "ok"}]},
    ]


@pytest.mark.parametrize("one_round", [lambda number: used("f", page=number), responses_round, anthropic_round])
@pytest.mark.parametrize(("rounds", "expected"), [(9, []), (10, ["turn_work"])])
def test_iterations_count_in_every_format_also_with_no_last_reply(reflector, chat, one_round, rounds, expected):
    earlier = busy_turn(5)
    chat.turn_finished(earlier + turn("Go.", *map(one_round, range(rounds)))[:-1])
    assert triggers(reflector) == expected


def test_a_caller_who_trimmed_the_turn_gives_the_count(reflector, chat):
    chat.turn_finished(turn("Go."), iterations=10)
    assert triggers(reflector) == ["turn_work"]


@pytest.mark.parametrize(
    "shown",
    [
        lambda history: history,
        lambda history: history[-2:],
        lambda history: deque(history, maxlen=5),
        lambda history: ([{"role": "user", "content": "A summary."}] if len(history) > 4 else []) + history[-2:],
        lambda history: [{"role": "system", "content": f"It is {len(history)} o'clock."}, *history],
    ],
    ids=["whole", "last turn", "window", "compacted", "changing system prompt"],
)
def test_each_turn_is_stored_once_however_the_history_is_cut(chat, store, shown):
    history, questions = [], ["one", "two", "three", "four", "five"]
    for question in questions:
        history += turn(question)
        chat.turn_finished(shown(history))
    assert said(store) == questions


def test_turns_that_are_alike_or_were_never_reported_are_stored_too(chat, store):
    history = turn("one") + turn("more")
    chat.turn_finished(history)
    chat.turn_finished(history := history + turn("more"))
    chat.turn_finished(history + turn("skipped") + turn("last"))
    assert said(store) == ["one", "more", "more", "skipped", "last"]


def test_an_sdks_own_message_objects_are_taken(chat, store):
    from openai.types.chat import ChatCompletionMessage

    chat.turn_finished(
        [{"role": "user", "content": "half \ud83d"}, ChatCompletionMessage(role="assistant", content="Hi")]
    )
    events = conversations.session(store, conversations.stored(store)[0].identity).events
    assert [event.text[:4] for event in events] == ["half", "Hi"]


def test_a_system_prompt_may_be_blocks_of_text(reflector, chat, model):
    talk(
        chat,
        10,
        system=[{"type": "text", "text": "Be kind.", "cache_control": {}}, {"type": "text", "text": "Be brief."}],
    )
    assert triggers(reflector) and model.requests[0].system == "Be kind.\nBe brief."


def test_a_worker_is_checked_at_once_and_its_id_goes_on_the_run(reflector, chat, model):
    talk(chat, 1, system="You are kind.")
    chat.worker_finished("w-7", ok=True)
    assert triggers(reflector) == ["worker_success"]
    assert (reflector.runs()[0].worker_ids, model.requests[0].system) == (["w-7"], "You are kind.")


def test_a_skill_that_the_agent_wrote_itself_resets_the_counter(reflector, chat):
    history = busy_turn(9)
    chat.turn_finished(history)
    assert "Refused" not in chat.tools()[2](**SKILL)
    chat.turn_finished(history := history + busy_turn(9))
    chat.turn_finished(history := history + busy_turn(9))
    assert triggers(reflector) == []
    chat.turn_finished(history + turn("Go.", used("manage_skill", chat.tools()[2](**SKILL), **SKILL)))
    assert triggers(reflector) == ["turn_work"]


@pytest.mark.parametrize(
    ("options", "tools", "remembers"),
    [({"kind": "cron"}, 3, True), ({"memory": "read_only"}, 1, True), ({"memory": "off"}, 0, False)],
)
def test_cron_and_limited_conversations_are_never_reviewed(reflector, chat, store, options, tools, remembers):
    chat.tools()[0](action="add", text=NOTE)
    limited = reflector.conversation("c-2", **options)
    talk(limited, 10, iterations=10)
    limited.worker_finished("w-1")
    assert (triggers(reflector), len(limited.tools()), NOTE in limited.context()) == ([], tools, remembers)
    assert len(conversations.stored(store)) == ("kind" in options)


def test_a_failure_to_queue_is_tried_again_at_the_next_check(reflector, chat, store, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(LocalRunner, "enqueue", lambda *_: 1 / 0)
        history = talk(chat, 1, iterations=10)
    assert triggers(reflector) == [] and "stays due" in caplog.text
    talk(chat, 1, history)
    assert (triggers(reflector), len(said(store))) == (["turn_work"], 2)


def test_a_broken_database_never_reaches_the_agent(reflector, chat, store, caplog):
    reflector.drain()
    store.execute("DROP TABLE conversations")
    chat.turn_finished(turn("Hello."))
    assert chat.context() == "" and "was not recorded" in caplog.text


def test_a_turn_that_the_database_could_not_take_is_stored_once_it_is_back(reflector, chat, store):
    reflector.drain()
    store.execute("ALTER TABLE turns RENAME TO away")
    chat.turn_finished(history := turn("First."))
    reflector.conversation("c-2").turn_finished(turn("Second."))
    history.clear()
    assert not reflector.drain()
    store.execute("ALTER TABLE away RENAME TO turns")
    assert reflector.drain() and [one.turns for one in conversations.stored(store)] == [1, 1]


def test_settings_are_reloaded_and_a_broken_edit_keeps_the_last_good(reflector, chat, caplog):
    configure("[persistence]\ninterval = 5\n[agents.support.persistence]\ninterval = 2")
    history = talk(chat, 2)
    configure("[persistence]\ninterval = -1")
    talk(chat, 2, history)
    assert triggers(reflector) == ["turn_count"] * 2
    assert caplog.text.count("persistence.interval") == 1
    configure("[review]\nenabled = false")
    talk(chat, 10, history)
    assert len(triggers(reflector)) == 2


def test_the_context_is_frozen_for_a_conversation_even_across_a_restart(reflector, chat):
    memory, _, manage_skill = chat.tools()
    memory(action="add", text=NOTE)
    frozen = chat.context()
    manage_skill(**SKILL)
    with Reflector("support", ScriptedModel()) as restarted:
        assert restarted.conversation("c-1").context() == frozen
        assert "refunds: Use when refunding." in restarted.conversation("c-2").context()
    assert frozen.startswith("\n\n") and NOTE in frozen


def test_nothing_passes_between_users_projects_or_agents_even_under_one_id(reflector):
    mine = reflector.conversation("c-1", project="billing", user="ana")
    memory, _, manage_skill = mine.tools()
    memory(action="add", text="Ana likes tea.")
    memory(action="add", scope="project", text=NOTE)
    manage_skill(**SKILL)
    assert all(text in mine.context() for text in ("tea", NOTE, "refunds"))
    others = reflector.conversation("c-1", project="billing", user="bo").context()
    assert "tea" not in others and NOTE not in others
    assert reflector.conversation("c-1", project="travel", user="bo").context() == ""
    with Reflector("sales", ScriptedModel()) as other:
        assert other.conversation("c-1", project="billing", user="ana").context() == ""


def test_a_review_feeds_no_counter_and_writes_nothing_to_the_conversation(store):
    with Reflector("support", model := ScriptedModel(REMEMBER)) as reflector:
        chat = reflector.conversation("c-1")
        history = talk(chat, 10, turn(CORRECTION))
        reflector.drain()
        talk(chat, 9, history)
        assert len(triggers(reflector)) == 1
        talk(chat, 1, history)
    assert len(history) == 42 and len(said(store)) == 21
    assert "Learned" not in repr(model.requests[-1].messages)


def test_subscribers_hear_of_completion_and_a_broken_one_harms_nobody(reflector, chat):
    heard = []
    reflector.subscribe(lambda event: 1 / 0)
    stop = reflector.subscribe(heard.append)
    history = talk(chat, 10)
    reflector.drain()
    assert [event.name for event in heard] == ["reflection_run_started", "reflection_run_completed"]
    assert heard[1].data["id"] == reflector.runs()[0].id
    stop()
    talk(chat, 10, history)
    assert (len(triggers(reflector)), len(heard)) == (2, 2)


def test_turn_finished_returns_while_the_model_is_still_thinking():
    go = threading.Event()
    with Reflector("support", ScriptedModel(lambda _: go.wait(60) and "Nothing.")) as reflector:
        talk(reflector.conversation("c-1"), 10)
        assert not reflector.drain(timeout=0.05)
        go.set()
        assert triggers(reflector) == ["turn_count"]


def test_a_review_outlives_a_cancelled_request_and_reaches_a_coroutine():
    receipts = []

    async def on_receipt(receipt):
        await asyncio.sleep(0)
        receipts.append(receipt)

    async def serve():
        async with Reflector("support", ScriptedModel(REMEMBER), on_receipt=on_receipt) as reflector:
            request = asyncio.create_task(reflector.conversation("c-1").aturn_finished(turn(CORRECTION), iterations=10))
            await asyncio.sleep(0)
            request.cancel()
            async with asyncio.timeout(60):
                while not receipts:
                    await reflector.adrain()
            return request.cancelled(), await reflector.conversation("c-2").acontext()

    cancelled, context = asyncio.run(serve())
    assert cancelled and NOTE in context and len(receipts) == 1


def test_idle_conversations_are_forgotten_after_the_retention_limit(store):
    with Reflector("support", ScriptedModel()) as reflector:
        for name in ("old", "new"):
            talk(reflector.conversation(name), 1)
    store.execute("UPDATE conversations SET updated = updated - 91 * 86400 WHERE id = 'old'")
    store.execute("DELETE FROM schedule")
    Reflector("support", ScriptedModel()).close()
    assert [one.identity.id for one in conversations.stored(store)] == ["new"]
    assert len(store.all("SELECT * FROM turns")) == 1


def test_the_same_worker_runs_curation_when_it_is_due(store):
    with Reflector("support", ScriptedModel()) as reflector:
        reflector.conversation("c-1").tools()[2](**SKILL)
    store.execute("UPDATE storages SET curated = 0")
    store.execute("DELETE FROM schedule")
    with Reflector("support", ScriptedModel()) as reflector:
        assert triggers(reflector) == ["schedule"]


def test_a_curation_whose_process_died_ends_as_cancelled(store):
    runs.start(store, "curate", agent="support", trigger="schedule")
    Reflector("support", ScriptedModel()).close()
    assert [run.status for run in runs.recent(store)] == ["cancelled"]


def test_curation_consolidates_on_the_reflectors_model(store):
    configure("curation.consolidate = true")
    with Reflector("support", ScriptedModel()) as reflector:
        manage_skill = reflector.conversation("c-1").tools()[2]
        manage_skill(**SKILL)
        manage_skill(
            action="create", name="late-refunds", description="Use for late parcels.", content="Call the depot."
        )
    store.execute("UPDATE storages SET curated = 0")
    store.execute("DELETE FROM schedule")
    merged = {"reason": "One task.", "merge": True, "description": "Use when refunding."}
    with Reflector("support", ScriptedModel({**merged, "body": "1. Check the order. Call the depot."})) as reflector:
        reflector.drain()
        assert [run.affected_skills for run in reflector.runs()] == [["late-refunds", "refunds"]]


def test_conversations_are_mined_like_any_session(cli):
    with Reflector("coder") as reflector:
        for number in range(4):
            failure = shell("npm test", 'npm error Missing script: "test"', 1)
            messages = turn(f"Fix bug {number}.", failure, shell("pnpm test", "passed"))
            reflector.conversation(f"c-{number}", project="shop").turn_finished(messages)
    report = cli("reflect", "--sessions", "--json").json
    assert report["analyzed"] == 4
    assert "npm test" in report["findings"][0]["title"] and report["findings"][0]["sessions"] == 4


@pytest.mark.parametrize("was_stored_alike", [False, True])
def test_conversations_of_several_users_with_one_id_are_several_sessions(cli, store, was_stored_alike):
    def listed():
        return sorted(one["session"] for one in cli("sessions", "--json").json["sessions"])

    with Reflector("coder") as reflector:
        for name in "abcd":
            failure = shell("npm test", 'npm error Missing script: "test"', 1)
            messages = turn("Fix the bug.", failure, shell("pnpm test", "passed"))
            reflector.conversation("main", project="shop", user=name).turn_finished(messages)
            first = listed()
    if was_stored_alike:
        store.execute("UPDATE digests SET session = 'main'")
    assert (listed(), len(set(first)), first[0]) == (first, 4, "main")
    assert cli("reflect", "--sessions", "--json").json["findings"][0]["sessions"] == 4
    assert cli("show", first[1]).status == 0


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda reflector, chat: Reflector(""), "`agent`"),
        (lambda reflector, chat: Reflector("a", "gpt"), "does not name a model"),
        (lambda reflector, chat: reflector.conversation("c", memory="some"), "`memory`"),
        (lambda reflector, chat: reflector.conversation("c", user=""), "`user`"),
        (lambda reflector, chat: chat.turn_finished("hello"), "`messages`"),
        (lambda reflector, chat: chat.turn_finished([*turn("a"), "b"]), r"messages\[2\]"),
        (lambda reflector, chat: chat.turn_finished([{"role": "user", "parts": [{"text": "a"}]}]), "Google's"),
        (lambda reflector, chat: chat.turn_finished([{"type": "human", "content": "a"}]), "LangChain's"),
        (lambda reflector, chat: chat.turn_finished(turn("a"), outcome="fine"), "`outcome`"),
        (lambda reflector, chat: chat.turn_finished(turn("a"), system=5), "`system`"),
        (lambda reflector, chat: chat.tools()[0].definition("openai"), "`api` must be one of chat"),
        (lambda reflector, chat: chat.turn_finished(turn("a"), iterations=-1), "`iterations`"),
    ],
)
def test_a_wrong_argument_is_named(reflector, chat, mistake, named):
    with pytest.raises(AfterwitError, match=named):
        mistake(reflector, chat)


def test_a_short_conversation_is_reviewed_once_when_it_ends():
    with Reflector("support", ScriptedModel(REMEMBER)) as reflector:
        reflector.conversation("c-0").finished()
        chat = reflector.conversation("c-1")
        chat.turn_finished(turn(CORRECTION))
        chat.finished()
        asyncio.run(chat.afinished())
        assert triggers(reflector) == ["conversation_end"] and NOTE in reflector.conversation("c-2").context()


def test_conversations_that_end_leave_half_of_the_budget_to_the_others(reflector):
    configure("models.daily_token_budget = 4000")
    for number in range(12):
        talk(chat := reflector.conversation(f"c-{number}"), 1)
        chat.finished()
        reflector.drain()
    talk(reflector.conversation("long"), 10)
    reflector.drain()
    latest, refused, *_ = reflector.runs()
    assert (latest.status, refused.status) == ("no_op", "error") and "Half of" in refused.summary


def test_a_review_reads_what_is_new_and_what_a_failed_one_left():
    with Reflector("support", model := ScriptedModel("Nothing.", "Nothing.", afterwit.ModelError("No."))) as reflector:
        history = []
        for _ in range(4):
            talk(reflector.conversation("c-1"), 10, history)
            reflector.drain()
    assert [repr(request.messages[:-1]).count("Question number") for request in model.requests] == [10, 12, 12, 22]


def test_one_conversation_cannot_spend_the_days_budget(reflector, chat):
    configure("persistence.interval = 1\nmodels.daily_token_budget = 8000")
    talk(chat, 30)
    reflector.drain()
    talk(reflector.conversation("c-2"), 1)
    assert reflector.drain() and reflector.runs(conversation="c-2")[0].status == "no_op"
    assert sum(run.tokens.input for run in reflector.runs(conversation="c-1")) < 4000


def test_a_turn_reads_only_the_end_of_a_long_history(chat):
    looked_at = set()

    class Watched(list):
        def __getitem__(self, index):
            looked_at.add(index)
            return super().__getitem__(index)

    history = talk(chat, 1, [message for number in range(100) for message in turn(f"Question {number}")])
    chat.turn_finished(Watched(history + turn("One more.")))
    assert looked_at == {0, 200, 201, 202, 203}
