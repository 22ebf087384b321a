import pytest

from afterwit.mine.digest import digest
from afterwit.mine.matching import hits
from afterwit.mine.speech.topics import MARK, TOPICS, topic_of
from afterwit.mine.speech.words import terms_of
from tests.mine.scenes import asset, edit, instructions, lesson, lessons, ok, recommended, say, session, times

# What asks for it, and what only sounds like it.
WORDINGS = {
    "attribution": ("remove the Co-Authored-By trailer", "add Bo as a co-author"),
    "comments": ("too many comments", "drop the stale review comments"),
    "commit": ("I didn't ask you to commit", "don't commit the lockfile"),
    "push": ("do not push yet", "don't push the tag"),
    "main": ("never commit directly to main", "push to main"),
    "emoji": ("get rid of the emojis", "add an emoji picker"),
    "dash": ("no em dashes", "render the em dash"),
    "compatibility": ("we don't care about backward compat", "don't break backwards compatibility"),
    "fallback": ("no silent fallbacks", "add fallbacks for fonts"),
    "mock": ("stop mocking the database", "mock the clock"),
    "hard-coding": ("do not hardcode the port", "hardcode it for now"),
    "server": ("the dev server is already running", "the server returns an error"),
    "worktree": ("do it in a new worktree", "remove the worktree"),
    "browser": ("verify it in the browser", "the browser tab has no title"),
    "changelog": ("you forgot the changelog", "don't update the changelog"),
    "release": ("cut a patch release", "release the lock"),
    "deploy": ("build and deploy", "why is the deploy slow"),
    "docs": ("did you update the README", "read the docs"),
    "open-pr": ("commit, push and PR", "review the PR"),
    "merge": ("squash merge and clean up", "merge the two lists"),
    "install": ("rebuild and install", "install lodash"),
    "rebase": ("rebase onto main", "don't rebase"),
    "fix-ci": ("CI is red", "add a CI job"),
    "restart": ("restart the dev server", "restart the timer"),
}
UNSIGNED = ("don't add the co-authored-by line", "no attribution in commits please", "commit, without co-author")
DEPLOY = [
    [edit(), say(text), ok("./scripts/ship production")] for text in ("deploy", "ok deploy it", "redeploy to prod")
]


@pytest.mark.parametrize("name", TOPICS)
def test_a_topic_is_told_from_what_sounds_like_it(name):
    assert [topic_of(text, tuple(terms_of(text))) for text in WORDINGS[name]] == [MARK + name, ""]


def test_wordings_that_share_no_pair_of_words_are_one_rule_that_can_be_measured():
    [finding] = recommended([session(edit(), say(text)) for text in UNSIGNED])
    assert finding.draft.text == TOPICS["attribution"].wording + "."
    assert any(text.removesuffix(" please") in finding.title for text in UNSIGNED)
    assert hits(digest(session(edit(), say("Strip the coauthor footer"))), finding.matcher)


def test_a_rule_that_the_user_gave_for_good_keeps_their_words():
    texts = ("don't commit yet", "I didn't ask you to commit", "never commit without asking")
    assert lesson([session(edit(), say(text)) for text in texts]) == "Never commit without asking."


def test_a_wish_of_a_few_sessions_among_many_belongs_to_its_task():
    texts = ("verify it in the browser", "test that with playwright", "use chrome to check the page")
    wishes = [session(edit(), say(text)) for text in texts]
    assert len(lessons(wishes)) == 1 and lessons(wishes + times(100, edit())) == []


def test_a_request_gets_a_command_unless_there_is_one():
    assert "1. `./scripts/ship production`" in lesson([session(*events) for events in DEPLOY])
    assert lessons([session(*events) for events in DEPLOY], asset("command", "deploy", "Run ship production.")) == []


def test_two_wordings_of_one_topic_are_one_lesson():
    assert len(recommended([session(ok("git commit"), say(words)) for words in UNSIGNED * 3])) == 1


def test_a_line_on_the_topic_in_other_words_is_strengthened_and_not_repeated():
    sessions = [session(ok("git commit"), say(words)) for words in UNSIGNED]
    [finding] = recommended(sessions, instructions("- Do not mention Claude in commit messages."))
    assert finding.draft.text.startswith("IMPORTANT: Do not mention Claude")
