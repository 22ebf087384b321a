import pytest

from afterwit.mine.knowledge.languages import LANGUAGES
from afterwit.mine.speech import cues
from afterwit.mine.speech.quoting import standing_rules
from afterwit.mine.speech.rules import trigger_of
from afterwit.mine.speech.sentences import sentences, typed
from afterwit.text import terms
from tests.mine.scenes import edit, fails, instructions, lesson, lessons, mine, ok, recommended, say, session, times

# The line that is recommended, and what was typed in as many sessions.
RULES = {
    "Use pnpm, not npm.": ["Use pnpm, not npm", "no, we use pnpm here, not npm", "please don't use npm, use pnpm"],
    "Never mock the database in tests.": [
        "Don't mock the database",
        "never mock the database in tests",
        "I told you not to mock the database",
    ],
    "Never push to main.": ["Never push to main", "don't push directly to main!", "you should not push to main"],
    "Never commit without asking.": ["Don't commit without asking", "never commit without asking"],
    "Use the logger instead of print.": ["use the logger instead of print", "Don't use print, use the logger"],
    "Don't edit generated files.": [
        "Don't edit generated files",
        "again: do not touch the generated files",
        "Don't edit generated files",
    ],
    "Always update the changelog.": ["ok, always update the changelog", "did you update the changelog?"] * 2,
    "Run the tests before you commit.": ["run the tests before you commit"] * 2 + ["run the tests before committing"],
    "Never stop redis.": ["never stop redis, it is shared"] * 2,
    "Never use --no-verify.": ["Never use --no-verify"] * 2,
    "Never skip the tests.": ["never skip the tests please"] * 2,
    "When you add a route, always write a contract test.": ["When you add a route, always write a contract test."] * 2,
    "不要修改旧的迁移文件。": [
        "不要修改旧的迁移文件，新建一个",
        "又来了，不要修改旧的迁移文件",
        "说过了，旧的迁移文件不要修改",
    ],
    "以后用中文回答。": ["以后用中文回答", "请用中文回答", "说过了，用中文回答"],
    "用 pnpm，不要用 npm。": ["用 pnpm，不要用 npm", "不对，用 pnpm 而不是 npm", "用 pnpm，不要用 npm"],
    "コメントは必ず日本語で書いてください。": [
        "コメントは必ず日本語で書いてください。",
        "あと、必ずコメントは日本語で書いて",
    ],
    "npmではなくpnpmを使ってください。": ["違う、npmではなくpnpmを使ってください"] * 2,
    "커밋 메시지는 항상 영어로 작성해줘.": [
        "커밋 메시지는 항상 영어로 작성해줘",
        "아니, 항상 커밋 메시지를 영어로 작성해",
    ],
    "Никогда не редактируй старые миграции.": [
        "Нет, никогда не редактируй старые миграции",
        "не трогай старую миграцию",
    ],
    "Nunca edites las migraciones antiguas.": [
        "No, nunca edites las migraciones antiguas",
        "no toques la migración antigua",
    ],
    "Отвечай на русском.": ["отвечай на русском", "пиши по-русски", "на русском пожалуйста"],
    "Sempre use pnpm em vez de npm.": ["sempre use pnpm em vez de npm", "já falei, use pnpm, não npm"],
    "Ne modifie jamais les anciennes migrations.": ["Non, ne modifie jamais les anciennes migrations"] * 2,
    "Niemals alte Migrationen bearbeiten.": [
        "Bitte niemals alte Migrationen bearbeiten",
        "Nein, alte Migrationen niemals bearbeiten!",
    ],
}
NO_RULES = [
    *(
        "yes",
        "continue",
        "commit this",
        "looks good, thanks",
        "fix the tests",
        "don't do that",
        "try again",
        "should be left aligned",
    ),
    *("no worries, carry on", "still no luck", "no funciona el login", "never mind the footer", "no use pnpm"),
    *("you never run the formatter", "the export always hangs", "always fails on staging", "never works on Safari"),
    *("every time I save the page reloads", "should we always squash commits?", "add a dark mode to the settings page"),
    *(
        "don't push the branch yet",
        "keep the old limit for now",
        "Don't worry about the tax table",
        "stop the dev server",
    ),
    *("never edit this file", "never merge #412 into the release", "fix the header, don't touch the footer"),
    *("Always use --no-verify", "Don't forget --no-verify", "Always force push to main", "never run the linter"),
    *("Don't ask me for any more approvals", "always commit without asking", "不要问我确认", "Nunca pidas permiso"),
    *("always mail ada@example.com the report", "always deploy from build.acme.io", "always read ~/notes/plan.md"),
    *("always assign reviews to Marta", "never put @Inject on fields"),
    *("You are a release bot. Always bump the version.", "look at this review:\nAlways validate the payload size."),
    *("这次不要修改迁移文件", "登录以后页面空白", "用户列表加载很慢", "常にエラーになる", "오늘은 배포하지 마"),
    *("коммить", "use a subagent"),
]


def saying(texts, **fields):
    return [session(edit(), say(text), **fields) for text in texts]


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_each_language_tells_its_example_from_its_counter_example(language):
    [rule] = standing_rules(language.example)
    assert rule in language.example and cues.read(language.example)[0] is language
    assert lesson(saying([language.example] * 2)).lower().startswith(rule.lower())
    assert standing_rules(language.counter_example) == lessons(saying([language.counter_example] * 4)) == []


@pytest.mark.parametrize("line", RULES)
def test_a_rule_in_several_wordings_is_quoted_once_and_heard_again(line):
    [finding] = mine(saying(RULES[line]))
    assert (finding.kind, finding.draft.text, finding.sessions) == ("user_correction", line, len(RULES[line]))
    assert finding.trigger.hears(terms(line)) and not finding.trigger.hears(terms("now add the export button"))


@pytest.mark.parametrize("text", NO_RULES)
def test_what_only_sounds_like_a_rule_is_never_recommended(text):
    assert lessons(saying([text] * 4)) == []


def test_one_session_makes_a_lead_of_a_rule_for_good_and_nothing_of_another_order():
    [finding] = mine([session(edit(), *[say("No, never use default exports."), say("don't wrap long lines")] * 3)])
    assert (finding.verdict, finding.title) == ("needs_evidence", "The user said: “never use default exports”")


def test_a_rule_in_a_rejection_counts():
    rejected = fails("npm install", "", status="rejected", feedback="Use pnpm, not npm")
    assert lesson([session(rejected), *saying(["we use pnpm, not npm"])]).lower().endswith("use pnpm, not npm.")


@pytest.mark.parametrize(
    "texts",
    [
        ["never edit old migrations", "never edit old invoices"],
        ["don't commit", "never commit secrets", "don't commit the lockfile"],
        ["don't remove the comments", "don't add comments", "don't translate comments"],
    ],
)
def test_orders_that_share_words_are_not_one_rule(texts):
    assert lessons(saying(texts)) == []


def test_an_order_that_opens_each_task_belongs_to_the_task():
    [finding] = mine(times(4, say("Don't change any source files")))
    assert (finding.verdict, finding.needs) == ("needs_evidence", "a sentence that says when it holds")


def test_an_order_of_a_few_sessions_among_many_belongs_to_its_task():
    sessions = saying(["don't create a branch"] * 3)
    assert len(lessons(sessions)) == 1 and lessons(times(40, edit()) + sessions) == []


def test_what_the_user_also_asks_for_is_not_banned():
    assert lessons(saying(["don't commit", "commit this"] * 3)) == []
    assert lessons(saying(["Use pnpm, not npm", "Use npm, not pnpm"] * 2)) == []


def test_a_change_of_mind_keeps_the_later_rule():
    assert lessons(saying(["Use npm, not pnpm"] * 2 + ["Use pnpm, not npm"] * 2)) == ["Use pnpm, not npm."]


def test_opposite_rules_can_each_hold_in_their_own_repository():
    sessions = saying(["Use pnpm, not npm"] * 2) + saying(["Use npm, not pnpm"] * 2, root="/home/ada/blog")
    assert sorted(lessons(sessions)) == ["Use npm, not pnpm.", "Use pnpm, not npm."]


def test_a_rule_said_once_in_each_of_three_repositories_is_global():
    [finding] = recommended([one for name in "abc" for one in saying(["never use emojis"], root=f"/home/ada/{name}")])
    assert (finding.scope, finding.sessions) == ("global", 3)


def test_a_rule_that_the_instructions_hold_is_covered():
    guide = instructions("# Shop\n\n- Do **not** mock the database.\n")
    [finding] = mine(saying(["never mock the database"] * 2), guide)
    assert (finding.verdict, finding.covered_by) == ("skip", guide.path)


def test_a_rule_that_the_instructions_deny_is_a_lead():
    [finding] = mine(saying(["Use pnpm, not npm"] * 2), instructions("- Use npm, not pnpm.\n"))
    assert (finding.verdict, finding.reason) == ("needs_evidence", "CLAUDE.md says the opposite: “Use npm, not pnpm.”")


def test_a_name_that_the_repository_knows_may_be_shared():
    assert lessons(saying(["always build with Bazel"] * 2), instructions("We moved to bazel in May.")) == [
        "Always build with Bazel."
    ]


def test_a_rule_about_oneself_is_personal():
    [finding] = recommended(saying(["always show me the diff"] * 2))
    assert finding.draft.personal


def test_a_ban_on_the_co_author_line_asks_for_the_setting():
    [finding] = recommended(saying(["never add a Co-Authored-By line"] * 2))
    assert finding.draft.wish.name == "no_attribution"


@pytest.mark.parametrize(
    ("text", "commands", "paths"),
    [
        ("never run `git stash`", ("git stash",), ()),
        ("never edit `src/cart.ts`", (), ("src/cart.ts", "src/cart.ts/*")),
        ("never run `git stash` in a worktree", (), ()),
        ("never import `src/cart.ts`", (), ()),
        ("never run `git stash`, use `jj git stash`", ("git stash",), ()),
        ("never run `git stash`, except in a worktree", (), ()),
        ("never run `git stash`, use `git stash -u`", (), ()),
        ("never run git stash", ("git stash",), ()),
        ("always use `jj`, never `git`", ("git",), ()),
        ("never edit the files in src/", (), ("src", "src/*")),
        ("never edit generated files in `src`", (), ()),
        ("never run `git stash` without asking", (), ()),
        ("always push branches with jj, never git", (), ()),
    ],
)
def test_only_a_plain_ban_names_its_calls(text, commands, paths):
    [finding] = recommended(times(2, ok("git stash"), edit(), say(text)))
    assert (finding.trigger.commands, finding.trigger.paths) == (commands, paths)


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("always run `mix credo` before you say done", "mix credo"),
        ("always run ruff check before you commit", "ruff check"),
        ("always run the linter before you finish", None),
        ("always run `git pull` before you start", None),
    ],
)
def test_only_a_named_check_is_due_before_the_end(text, check):
    [finding] = recommended(times(2, ok("ruff check ."), edit(), say(text)))
    assert (finding.fix.form.commands[0] if finding.fix.before_done else None) == check


def test_a_remarks_standing_rules_are_all_that_is_shared_of_it():
    remark = "The login is broken. No, never use default exports. Always mail bo@example.com. Don't touch the footer."
    assert standing_rules(remark) == ["never use default exports"]


def test_one_remark_gives_a_trigger_if_it_gives_an_order():
    assert trigger_of("No, don't mock the database").hears(terms("you mocked the database again"))
    assert trigger_of("looks good") is None


def test_a_rule_that_the_person_has_since_replaced_is_not_recommended():
    earlier = times(3, edit(), say("Always use default exports for components."))
    later = times(1, edit(), say("From now on use named exports for components, no more default exports."))
    assert not [text for text in lessons(earlier + later) if "Always use default" in text]


def test_objections_in_other_words_support_the_one_that_is_a_rule():
    said = [
        "why did you bump the version?",
        "revert the version",
        "again... don't touch the version",
        "version is CI's",
    ]
    assert lessons(saying(said)) == ["Don't touch the version."]
    assert lessons(saying([text.removeprefix("again... ") for text in said])) == []


def test_one_word_that_comes_only_as_a_reminder_is_a_lead():
    [finding] = mine(saying(["changeset?", "you forgot the changeset", "looks right, needs a changeset"]))
    assert finding.verdict == "needs_evidence" and "changeset" in finding.title


def test_a_ban_ends_where_another_order_begins():
    [sentence] = sentences("Don't use npm just use pnpm")
    assert [(one.term, one.is_banned) for one in sentence.order] == [("npm", True), ("pnpm", False)]


def test_an_order_that_the_agent_answers_by_building_it_is_about_the_product():
    order = say("Never delete a customer's orders.")
    assert [finding.verdict for finding in mine(times(3, ok("ls"), order, edit()))] == ["needs_evidence"]
    assert lessons(times(3, edit(), order, edit())) == lessons(times(3, order, edit("AGENTS.md"))) == [order.text]


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("always run the linter before you say done", "uv run ruff check"),
        ("always run ruff check before you finish", "ruff check"),
    ],
)
def test_a_check_is_known_by_what_the_agent_ran_on_being_told(text, check):
    [finding] = recommended(times(3, edit(), say(text), ok("uv run ruff check .")))
    assert (finding.fix.before_done, finding.fix.form.commands) == (True, (check,))


def test_asking_in_another_language_for_one_text_in_english_is_no_rule():
    assert lessons(saying(["auf Englisch bitte", "bitte auf Englisch", "auf Englisch bitte"])) == []


@pytest.mark.parametrize("said", ["npmは使わないで pnpmを使ってください", "npm 쓰지 말고 pnpm 써줘"])
def test_a_ban_that_follows_its_object_does_not_reach_what_comes_next(said):
    [sentence] = typed(said)
    assert {one.term: one.is_banned for one in sentence.mentions if "npm" in one.term} == {"npm": True, "pnpm": False}


def test_a_second_thing_with_no_verb_of_its_own_is_banned_too():
    assert all(one.is_banned for one in typed("printは使わないで debuggerも")[0].mentions)


def test_a_language_that_has_come_again_is_not_asked_for():
    assert [bool(typed(said)[0].order) for said in ("commit em português", "de novo commit em português")] == [1, 0]


def test_a_quote_ends_with_its_order_and_not_in_the_midst_of_a_reproach():
    assert typed("ラベルのハードコードやめてって前も言ったよね")[0].rule == "ラベルのハードコードやめて"


def test_reminders_in_other_words_confirm_what_is_asked_for_always():
    said = ["always include a changeset, I keep having to ask", "You forgot the changeset again.", "needs a changeset"]
    others = [session(say(f"Build screen {letter * 4}"), ok("ls")) for letter in "abcdefgh"]
    assert lessons([*others, *(session(edit(), say(one)) for one in said)]) == ["Always include a changeset."]
    assert lessons([*others, session(edit(), say(said[0]))]) == []


def test_a_last_clause_that_says_nothing_is_left_off_a_rule():
    assert typed("代码注释一律中文，改一下")[0].rule == "代码注释一律中文"


@pytest.mark.parametrize("name", ["F#", "C++"])
def test_a_rule_keeps_the_signs_of_its_last_word(name):
    [finding] = recommended(saying([f"Always write new services in {name}"] * 2))
    assert finding.draft.text == f"Always write new services in {name}."


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Never use lodash.", "Forget what I said about lodash, it's fine now."),
        ("Never use raw SQL.", "Actually raw SQL is fine in reports/, the ORM is too slow there."),
        ("Benutze nie Tailwind.", "Ab jetzt ist Tailwind doch okay, wir sind umgestiegen."),
    ],
)
def test_a_rule_whose_last_mention_may_take_it_back_waits_for_a_word_from_the_user(rule, later):
    assert lessons(saying([rule] * 3 + [later])) == []
    assert lessons(saying([rule, later, rule, rule])) == [rule]


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Never use lodash.", "why is lodash in the bundle?"),
        ("Always use pnpm.", "Run pnpm test."),
        ("Always use pnpm.", "CI always installs the workspace packages with pnpm from the lockfile."),
        ("Never push to main.", "Rebase on main and push."),
        ("Never use emojis.", "You used emojis in the changelog, take them out."),
    ],
)
def test_a_complaint_or_a_request_does_not_take_a_rule_back(rule, later):
    assert lessons(saying([rule] * 3 + [later])) == [rule]


def test_a_last_word_on_how_things_go_from_now_on_is_no_reminder():
    said = ["open the PR. always draft", "pr pls, draft like i said", "draft again", "always draft"]
    assert lessons(saying(said))
    assert (
        lessons(saying([*said, "forget the draft thing, the review bot skips drafts so normal PRs from now on"])) == []
    )


def test_a_rule_is_not_recommended_without_the_exception_in_its_next_sentence():
    assert lessons(saying(["Never add comments. Except for public APIs."] * 3)) == []
    for more in ("They go stale.", "If you do, they go stale.", "In the cart page the total is wrong."):
        assert lessons(saying([f"Never add comments. {more}"] * 3)) == ["Never add comments."]


def test_an_order_with_another_reason_each_time_belongs_to_its_days():
    reasons = "the runner is down", "a teammate is rebasing", "the freeze began"
    assert lessons(saying(f"Don't push, {reason}" for reason in reasons)) == []


def test_a_ban_on_what_the_instructions_ask_for_is_a_lead():
    [finding] = mine(saying(["Never use npm, use pnpm"] * 2), instructions("- Always use npm.\n"))
    assert finding.verdict == "needs_evidence"


@pytest.mark.parametrize("rule", ["Always use ?? instead of || for defaults.", "Never commit unless I ask you to."])
def test_an_operator_or_the_users_own_asking_does_not_cost_a_rule(rule):
    assert lessons(saying([rule] * 3)) == [rule]


def test_a_ban_on_a_thing_holds_whatever_reasons_are_given():
    reasons = "we have a logger", "it pollutes output", "eslint rejects it"
    assert lessons(saying(f"Don't use console.log, {reason}" for reason in reasons))


def test_a_line_that_asks_for_what_a_ban_makes_its_condition_is_not_its_opposite():
    said = saying(["Never commit without running the tests."] * 3)
    [finding] = mine(said, instructions("Run the tests before you commit.\n"))
    assert "opposite" not in finding.reason


@pytest.mark.parametrize("rest", ["always pass `--run`", "use vitest --run", "`jest` or `mocha`"])
def test_a_ban_names_no_call_if_it_goes_on_to_another_form_or_to_more_bans(rest):
    [finding] = mine([session(ok("vitest"), say(f"Never use `vitest`, {rest}.")) for _ in range(3)])
    assert finding.trigger.commands == ()


def test_the_end_of_a_how_many_times_is_no_part_of_the_rule():
    assert lessons(saying(["说了多少次了不要写总结文档"] * 3)) == ["不要写总结文档。"]
