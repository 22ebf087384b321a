import pytest

from tests.mine.scenes import instructions, lesson, lessons, mine, ok, say, session, stop, times, tool

WORDS = ("se on jo käynnissä", "katson itse", "älä")
ADVICE = "Do not run `yarn dev` unless you are asked to: the user stops it."


def rejected(line):
    return tool("Bash", "shell", line, status="rejected")


@pytest.mark.parametrize(
    "events",
    [
        [rejected("yarn dev")],
        [rejected("cd app && yarn build && yarn dev --open | head")],
        [tool("Bash", "shell", "yarn dev", status="cancelled"), stop()],
    ],
)
def test_a_command_that_is_always_stopped_is_a_personal_rule_in_any_language(events):
    sessions = [session(*events, say(words)) for words in WORDS]
    (finding,) = mine(sessions)
    assert (finding.draft.text, finding.draft.personal) == (ADVICE, True)
    assert {one.quote for one in finding.evidence} == set(WORDS)


def test_only_the_part_of_a_line_that_is_left_out_afterwards_is_unwanted():
    sessions = [session(rejected("git push && git commit"), say(words), ok("git commit")) for words in WORDS]
    assert "`git push`" in lesson(sessions)


def test_a_command_that_is_let_through_later_or_elsewhere_gives_no_lesson():
    assert lessons([session(rejected("yarn dev"), say(words), ok("yarn dev")) for words in WORDS]) == []
    assert lessons([*(session(rejected("yarn dev"), say(words)) for words in WORDS), *times(2, ok("yarn dev"))]) == []


def test_an_interruption_after_a_call_has_ended_says_nothing_of_it():
    assert lessons([session(ok("yarn dev"), stop(), say(words)) for words in WORDS]) == []


@pytest.mark.parametrize(
    ("line", "verdict"), [("- Run `yarn dev` to see a change.", "needs_evidence"), ("- Never run `yarn dev`.", "skip")]
)
def test_it_neither_contradicts_nor_repeats_the_instructions(line, verdict):
    (finding,) = mine([session(rejected("yarn dev"), say(words)) for words in WORDS], instructions(line))
    assert finding.verdict == verdict
