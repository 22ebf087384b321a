import pytest

from afterwit.mine.digest import digest
from afterwit.mine.matching import hits
from tests.mine.scenes import edit, instructions, lesson, lessons, ok, recommended, say, session, stop

SLEEPS = (
    "never sleep in a spec, poll for the condition",
    "that sleep makes the suite slow and flaky",
    "no sleep, it is wasted time",
    "we don't use sleep to wait for workers",
)
DIGESTS = (
    "draft the newsletter from the merged changes, short bullets",
    "newsletter time, bullets please",
    "what goes in the newsletter this week?",
    "I need the newsletter before lunch",
)


def objecting(wordings):
    return [session(edit(), stop(), say(words), edit()) for words in wordings]


def test_objections_that_share_one_word_are_one_rule():
    sessions = objecting(SLEEPS)
    [finding] = recommended(sessions)
    assert (finding.draft.text, finding.sessions) == ("Never sleep in a spec, poll for the condition.", 4)
    assert all(hits(digest(one), finding.matcher) for one in sessions)


def test_the_half_of_a_sentence_that_stands_by_itself_is_enough():
    wordings = (
        "don't start redis, it is up already",
        "never stop redis, it is shared",
        "stop touching redis, it works",
    )
    assert lesson(objecting(wordings)).startswith(("Don't start redis.", "Never stop redis.", "Avoid touching redis."))


def test_a_word_that_tasks_also_use_is_a_subject():
    tasks = [session(edit(), say(f"The sleep timer of the {room} rings twice"), edit()) for room in ("hall", "den")]
    for one in tasks:
        del one.events[:2]
    assert lessons(objecting(SLEEPS) + tasks) == []


def test_a_word_that_comes_up_again_and_again_in_a_session_is_a_subject():
    talks = [
        session(edit(), stop(), say(words), edit(), say("is the sleep long enough on a laptop?")) for words in SLEEPS
    ]
    assert lessons(talks) == []


def test_opposite_rules_give_no_lesson():
    assert lessons(objecting(("use semicolons", "no semicolons", "why semicolons", "semicolons again!"))) == []


@pytest.mark.parametrize("words", ["keep the old {} for now", "dont bother with {}, thats a separate ticket"])
def test_what_holds_for_the_moment_is_no_rule(words):
    assert lessons(objecting(words.format(thing) for thing in ("limit", "limit", "limit", "owner"))) == []


def test_a_line_that_names_the_file_with_its_folder_covers_the_rule():
    wordings = ("dont edit models.gen, run the generator", "never edit models.gen", "no changes to models.gen")
    text = lesson(objecting(wordings), instructions("- Never edit `api/models.gen`; run the generator."))
    assert text.startswith("IMPORTANT: Never edit `api/models.gen`")


def test_an_annotation_is_set_as_code_so_that_no_host_imports_it():
    assert lesson(objecting(["never put @Inject on fields"] * 3)) == "Never put `@Inject` on fields."


def test_requests_that_share_one_word_and_one_answer_are_a_command():
    [finding] = recommended([session(edit(), say(words), ok("bulletin render --week")) for words in DIGESTS])
    assert (finding.draft.form, finding.draft.name) == ("command", "newsletter")
    assert finding.draft.text.startswith("Draft the newsletter from the merged changes")
    assert "`bulletin render --week`" in finding.draft.text


def test_requests_that_lead_to_other_edits_each_time_are_work():
    assert lessons([session(edit(), say(words), edit(), ok("pytest")) for words in DIGESTS]) == []
