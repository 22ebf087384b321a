import pytest

from tests.mine.scenes import (
    asset,
    edit,
    fails,
    instructions,
    lesson,
    lessons,
    mine,
    ok,
    recommended,
    say,
    session,
    stop,
    times,
)

RULES = {
    "pnpm": ["Use pnpm, not npm", "no, we use pnpm here, never npm", "please don't use npm, use pnpm"],
    "emoji": ["No emojis please", "Don't put emojis in the output", "stop using emojis"],
    "mock": ["Don't mock the database", "never mock the database in tests", "I told you not to mock the database"],
    "co-author": [
        "Do not add a co-authored-by line to commits",
        "no co-authored-by please",
        "remove the co-authored-by line, I never want it",
    ],
    "main": ["Never push to main", "don't push directly to main!", "you should not push to main, open a branch"],
    "commit": ["Don't commit without asking", "never commit without asking me", "do not commit without asking first"],
    "conventional": ["use conventional commits", "commit it, conventional commit style", "Use a conventional commit"],
    "logger": [
        "use the logger instead of print",
        "Don't use print, use the logger",
        "we always use the logger, not print statements",
    ],
    "generated": [
        "Don't edit generated files",
        "those are generated files, never edit them by hand",
        "again: do not edit the generated files",
    ],
}
RELEASE = [ok("npm version patch"), ok("git push --follow-tags"), ok("gh release create v1.2.3 --generate-notes")]


def saying(texts, *then, **fields):
    return [session(edit(), say(text), *then, **fields) for text in texts]


@pytest.mark.parametrize("word", RULES)
def test_a_rule_in_different_words_is_one_finding(word):
    [finding] = recommended(saying(RULES[word]))
    assert (finding.kind, finding.draft.form) == ("user_correction", "rule")
    assert finding.sessions >= 2
    assert word in finding.draft.text.lower()


@pytest.mark.parametrize("word", RULES)
def test_one_session_makes_no_rule(word):
    assert lessons([session(edit(), *map(say, RULES[word]))]) == []


def test_a_rule_inside_a_rejection_or_after_an_interruption():
    rejected = fails("npm install", "", status="rejected", feedback="Use pnpm, not npm")
    assert (
        lesson([session(rejected), session(ok("npm i"), stop(), say("we use pnpm, not npm"))]) == "Use pnpm, not npm."
    )


def test_opposite_rules_are_not_one_rule():
    assert lessons(saying(["Use pnpm, not npm", "Use npm, not pnpm"])) == []
    assert lessons(saying(["Use pnpm, not npm", "Use npm, not pnpm"] * 2)) == []


def test_opposite_rules_can_each_hold_in_their_own_repository():
    sessions = saying(["Use pnpm, not npm"] * 2) + saying(["Use npm, not pnpm"] * 2, root="/home/ada/blog")
    assert sorted(lessons(sessions)) == ["Use npm, not pnpm.", "Use pnpm, not npm."]


def test_a_change_of_mind_keeps_the_later_rule():
    assert lessons(saying(["Use npm, not pnpm"] * 2 + ["Use pnpm, not npm"] * 2)) == ["Use pnpm, not npm."]


def test_a_rule_that_is_there_is_strengthened_once():
    sessions = saying(RULES["mock"])
    [finding] = recommended(sessions, instructions("- Do not mock the database\n"))
    stronger = finding.draft.corrections[0].new
    assert stronger.startswith("- IMPORTANT: Do not mock the database.")
    assert lessons(sessions, instructions(stronger)) == []


@pytest.mark.parametrize(
    "text",
    [
        "yes",
        "continue",
        "commit this",
        "looks good, thanks",
        "fix the tests",
        "run the tests",
        "don't do that",
        "try again",
    ],
)
def test_everyday_words_are_not_lessons(text):
    assert lessons(saying([text] * 8, ok("git commit -m x"))) == []


def test_a_scripts_prompt_is_not_a_habit():
    sessions = times(10, *RELEASE, headless=True)
    for scripted in sessions:
        scripted.events[0].text = "Review the staged changes. Never use npm, use pnpm."
    assert [finding for finding in mine(sessions) if finding.kind != "workflow"] == []


@pytest.mark.parametrize(
    "texts",
    [
        ["Cut a patch release", "please cut a new release", "can you cut a release?"],
        ["release a new version", "let's release a patch version", "Release the next version please"],
        ["bump the version and release", "bump version, tag and release", "Bump the version and publish"],
    ],
)
def test_a_repeated_request_becomes_a_command_with_the_steps_that_worked(texts):
    [finding] = recommended(saying(texts, *RELEASE))
    assert (finding.kind, finding.draft.form) == ("repeated_request", "command")
    assert "`npm version patch`" in finding.draft.text
    assert "1.2.3" not in finding.draft.text


def test_a_long_request_is_worth_a_command_whatever_it_is_about():
    text = "Check the kiosk dashboard for stuck orders and summarise each courier delay"
    assert [finding.draft.form for finding in recommended(saying([text] * 3))] == ["command"]


def test_a_command_that_exists_is_pointed_to_or_extended():
    sessions = saying(["Cut a release"] * 3, *RELEASE)
    whole = asset("command", "release", "npm version, then gh release create", "Cut a release")
    assert [finding.reason for finding in mine(sessions, whole) if finding.kind == "repeated_request"] == [
        "The command `release` covers it: use that."
    ]
    partial = asset("command", "release", "npm version", "Cut a release")
    assert [finding.draft.extends for finding in recommended(sessions, partial)] == [partial.path]


def test_checks_that_the_user_has_to_report():
    sessions = saying(["lint is failing", "CI fails", "fix the lint errors"], ok("pnpm lint"))
    assert lesson(sessions) == "Before you end a turn that changed code, run `pnpm lint` and fix what fails."
    [finding] = recommended(sessions, instructions("## Before a commit\n\n```sh\npnpm lint\n```\n"))
    assert "already asks for these checks" in finding.reason


def test_a_ban_on_turning_a_safeguard_off_is_a_rule_and_its_opposite_is_not():
    assert lessons(times(3, edit(), say("Never use --no-verify"))) == ["Never use --no-verify."]
    assert lessons(times(3, edit(), say("Never force push"))) == ["Never force push."]
    for text in (
        "Always use --no-verify",
        "Don't forget --no-verify",
        "Always force push to main",
        "Never run the linter, always skip the pre-commit hooks",
    ):
        assert lessons(times(3, edit(), say(text))) == []
