import pytest

from afterwit import ScriptedModel, config
from afterwit.gate import journal
from afterwit.hosts.chat.transcript import from_messages
from afterwit.review import record
from afterwit.review.fork import EVERYTHING, Fork, review
from afterwit.review.tools import Toolbox, caller_of
from afterwit.review.trigger import Decision
from afterwit.skills import catalog, memory, skills
from afterwit.store import events, new_id
from afterwit.store.conversations import Identity
from tests.support.chats import CORRECTION, NOTE, configure, shell, turn, used

call = ScriptedModel.call
CHAT = Identity("support", "s-1", "shop", "u-9")
REMEMBER = call("memory", action="add", text=NOTE, quote=CORRECTION)
SIGN = "When you cut a release, sign the tag first."
VIEW = call("view_skill", name="release")
PATCH = call("manage_skill", action="patch", name="release", old="1. Tag.", new="1. Tag. Sign the tag.", quote=SIGN)


@pytest.fixture
def fork(store):
    def run(model, messages=None, decision=None):
        session = from_messages(messages or turn(CORRECTION) + turn(SIGN), "s-1")
        return (
            Fork(store, config.load(), session, CHAT, decision, "", new_id("r")).review(model)
            if decision
            else review(store, config.load(), model, session, CHAT)
        )

    return run


@pytest.fixture
def caller():
    return caller_of(config.load(), CHAT)


@pytest.fixture
def release(store, caller):
    manage = Toolbox(store, config.load(), Identity("support", "earlier", "shop")).tools()[2]
    manage(action="create", name="release", description="Use when cutting a release.", content="1. Tag.\n2. Push.")
    return lambda: skills.view(store, caller, "release", counts=False).text


def test_a_model_that_repeats_a_write_leaves_one(fork, store, caller):
    run = fork(ScriptedModel(*[[REMEMBER, REMEMBER]] * 20))
    assert (run.status, len(run.observed_actions)) == ("success", 1)
    assert memory.given(store, caller, "user") == [NOTE]


def test_a_model_that_rewords_its_write_until_the_cap_leaves_one(fork, store, caller):
    wordings = [NOTE, "Always give prices in euros.", "Prices: give them in euros", "Give all prices in euros only."]
    fork(ScriptedModel(*(call("memory", action="add", text=text, quote=CORRECTION) for text in wordings * 2)))
    assert memory.given(store, caller, "user") == [NOTE]


def test_two_lessons_may_rest_on_one_quote(fork):
    said = "Give prices in euros and dates in ISO form."
    notes = [call("memory", action="add", text=text, quote=said) for text in (NOTE, "Give dates in ISO form.")]
    assert len(fork(ScriptedModel(notes), turn(said)).observed_actions) == 2


def test_a_repeated_patch_is_made_once(fork, release):
    fork(ScriptedModel(VIEW, PATCH, VIEW, PATCH))
    assert release().count("Sign the tag.") == 1


def test_it_stops_after_eight_iterations(fork):
    model = ScriptedModel(*(call("view_skill", query=f"topic {number}") for number in range(20)))
    assert (fork(model).status, len(model.requests)) == ("no_op", 8)


def test_what_the_model_claims_is_kept_apart_from_what_it_did(fork):
    run = fork(ScriptedModel("<think>private drafts</think>I saved three skills."))
    assert (run.status, run.observed_actions, run.affected_skills) == ("no_op", [], [])
    assert run.declared_rationale == "I saved three skills."


def test_viewing_a_skill_leaves_no_receipt_and_is_no_use_of_it(fork, release, store, caller):
    model = ScriptedModel([VIEW, call("view_skill"), call("view_skill", query="releases")])
    run = fork(model)
    assert (run.status, "receipt" in run.details) == ("no_op", False)
    assert ["release" in message.text for message in model.requests[1].messages[-3:]] == [True] * 3
    assert catalog.find(store, caller, "release").reads == 0


def test_a_patch_before_reading_is_told_the_step_that_makes_it_pass(fork, release):
    model = ScriptedModel(PATCH, VIEW, PATCH)
    run = fork(model)
    assert "view" in model.requests[1].messages[-1].text.lower()
    assert (run.status, run.affected_skills) == ("success", ["release"])
    assert "Sign the tag." in release()


def test_a_patch_needs_evidence_that_bears_on_the_skill(fork, release):
    unrelated = call("manage_skill", action="patch", name="release", old="2. Push.", new=NOTE, quote=CORRECTION)
    assert "does not bear on" in fork(ScriptedModel(VIEW, unrelated)).summary
    assert NOTE not in release()


def test_a_correction_of_work_done_with_a_skill_bears_on_it(fork, release):
    said = "No, wait for the green build."
    patch = call("manage_skill", action="patch", name="release", old="2. Push.", new="2. Wait for green.", quote=said)
    assert (
        fork(ScriptedModel(VIEW, patch), turn("Go.", used("view_skill", name="release")) + turn(said)).status
        == "success"
    )


def test_a_skill_is_named_for_a_class_of_task(fork):
    creations = [
        call("manage_skill", action="create", name=name, description="Use when releasing.", content="Sign.", quote=SIGN)
        for name in ("fix-ticket-4412", "releasing")
    ]
    assert fork(ScriptedModel(*creations)).affected_skills == ["releasing"]


def test_a_memory_pass_cannot_reach_skills_or_any_other_tool(fork, release):
    run = fork(ScriptedModel([VIEW, PATCH, call("bash", command="ls")]), decision=Decision(True, False, "turn_count"))
    assert [refusal["tool"] for refusal in run.details["refusals"]] == ["view_skill", "manage_skill", "bash"]


@pytest.mark.parametrize(
    "arguments",
    [{}, {"action": "drop"}, {"action": "add", "text": 7}, {"action": "add", "text": "\ud83d", "quote": "\ud83d"}],
)
def test_broken_arguments_are_refused_and_the_run_goes_on(fork, arguments):
    assert fork(ScriptedModel(call("memory", **arguments), REMEMBER)).status == "success"


def test_a_users_words_cannot_go_into_notes_that_reach_everyone(fork):
    run = fork(ScriptedModel(call("memory", action="add", scope="agent", text=NOTE, quote=CORRECTION)))
    assert "must be user or project" in run.summary


def test_the_miners_signals_are_hints_and_sign_the_write(fork, store):
    messages = turn("Test it.", shell("npm test", 'npm error Missing script: "test"', 1), shell("pnpm test", "passed"))
    model = ScriptedModel(call("memory", action="add", text="Run pnpm test.", quote="Missing script"))
    fork(model, messages)
    assert "Missing script" in model.requests[0].messages[-1].text.partition("Noticed by code")[2]
    (change,) = journal.lessons(store)
    assert change.lesson.trigger.commands == ("npm test",) and change.lesson.projects == ("shop",)


def test_with_approval_a_write_waits_and_leaves_no_receipt(fork):
    configure("write_approval = true")
    run = fork(ScriptedModel(REMEMBER, REMEMBER))
    assert (run.status, run.summary, "receipt" in run.details) == ("no_op", "1 proposal waiting for approval", False)


def test_two_completions_of_a_run_count_once(store):
    run, progress = record.begin(store, "r_1", CHAT, EVERYTHING)
    first = record.finish(store, run, progress)
    assert record.finish(store, run, progress, RuntimeError("late")) == first
    assert [event.name for event in events.after(store, 0)] == ["reflection_run_started", "reflection_run_completed"]


def test_the_tool_free_mode_passes_one_answer_through_the_same_tools(fork, release, store, caller):
    answer = {
        "reason": "Two lessons.",
        "notes": [{"quote": CORRECTION, "text": NOTE, "replaces": "none"}, {"quote": "never said", "text": "Be rude."}],
        "skills": [{"quote": SIGN, "name": "release", "text": "3. Sign the tag."}],
    }
    model = ScriptedModel(answer, calls_tools=False)
    run = fork(model)

    (request,) = model.requests
    assert not request.tools and "1. Tag." in request.messages[0].text
    assert (run.declared_rationale, len(run.observed_actions), len(run.details["refusals"])) == ("Two lessons.", 2, 1)
    assert memory.given(store, caller, "user") == [NOTE]
    assert release().endswith("2. Push.\n\n3. Sign the tag.\n")


def test_a_tool_free_answer_that_cannot_be_read_is_an_error_whose_tokens_count(fork):
    run = fork(ScriptedModel("Sure! Here you go.", calls_tools=False))
    assert run.status == "error" and run.tokens.input > 0
