import pytest

from tests.mine.scenes import asset, edit, lessons, mine, ok, read, recommended, say, session, times, tool

PROMPT = (
    "Pick up {}, read the whole discussion with its design notes, then build it on a fresh branch with tests. "
    "Don't touch the handbook. Open a draft pull request that quotes the acceptance list."
)
CHINESE = (
    "请先阅读工单 {} 的全部讨论，然后在新的分支上实现，并且补充测试，最后创建一个草稿合并请求，在描述里引用验收清单。"
)
BRIEF = "Audit the changed files of pull request {} for security problems. Report each injection risk with its line."
MIGRATE = [ok("alembic revision --autogenerate"), ok("alembic upgrade head"), ok("make seed-data"), ok("pytest")]


def pasting(texts):
    return [session(say(text), edit()) for text in texts]


@pytest.mark.parametrize(
    ("prompt", "values", "argument"),
    [
        (PROMPT, ["the next ticket"] * 3, "the next ticket"),
        (PROMPT, ["issue #4", "issue #17", "issue #230"], "issue #$ARGUMENTS"),
        (PROMPT, ["billing", "the cart", "search"], "$ARGUMENTS"),
        (PROMPT, [f"https://example.com/t/{number}" for number in range(3)], "$ARGUMENTS"),
        (CHINESE, ["12", "13", "57"], "$ARGUMENTS"),
        (
            PROMPT.format("a ticket") + " The ticket:\n{}",
            ["VAT is off by a cent in March", "Slow export", "x"],
            "$ARGUMENTS",
        ),
    ],
)
def test_a_pasted_prompt_is_a_command_word_for_word(prompt, values, argument):
    [finding] = mine(pasting(map(prompt.format, values)))
    assert (finding.kind, finding.draft.form, finding.draft.text) == (
        "repeated_request",
        "command",
        prompt.format(argument),
    )


@pytest.mark.parametrize(
    "texts",
    [
        [PROMPT.format("issue #417")] * 3,
        [PROMPT.format(f"issue #{number} of sprint {number * 2}") for number in range(3)],
        ["You are a triage bot. " + PROMPT.format("the next ticket")] * 3,
        ["Traceback: " + " ".join(f"frame{name} module{name} raised" for name in "abcdefghij")] * 3,
        [PROMPT.format("the next ticket")] * 2,
    ],
    ids=["one task", "two parts vary", "a bot", "a log", "twice"],
)
def test_what_is_not_a_whole_prompt_of_ones_own_is_no_command(texts):
    assert lessons(pasting(texts)) == []


def test_a_scripts_prompt_is_not_a_habit():
    sessions = times(5, edit(), headless=True)
    for scripted in sessions:
        scripted.events[0].text = PROMPT.format("the next ticket")
    assert mine(sessions) == []


def test_a_prompt_that_is_saved_already_is_covered():
    saved = asset("command", "pick-up", PROMPT.format("$ARGUMENTS"))
    [finding] = mine(pasting(PROMPT.format(f"#{number}") for number in range(3)), saved)
    assert (finding.verdict, finding.covered_by) == ("skip", saved.path)


def test_a_prompt_with_a_private_address_stays_the_users_own():
    [finding] = recommended(pasting([PROMPT.format("the top ticket on https://board.acme.io/mine")] * 3))
    assert finding.draft.personal


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("repeated_request", ["push and open a PR", "ok, open the PR", "can you open a draft PR?"]),
        ("user_correction", ["lint is failing", "lint fails again", "fix the lint errors"]),
        ("user_correction", ["lint 又报错了", "lint 失败", "还是 lint 报错"]),
        ("repeated_request", ["buka pull request baru", "tolong buka pull request", "buka pull request ya"]),
    ],
)
def test_what_is_said_in_other_words_each_time_is_one_lead(kind, texts):
    [finding] = mine([session(edit(), say(text)) for text in texts])
    assert (finding.kind, finding.verdict, finding.sessions) == (kind, "needs_evidence", 3)
    assert all(text.removeprefix("ok, ") in finding.signature for text in texts)


def test_the_products_own_words_are_no_lead():
    texts = ["the basket total is odd", "round the basket total", "why is the basket total bold?"]
    assert len(mine([session(edit(), say(text)) for text in texts])) == 1
    assert mine([session(read("src/basket/total.ts"), say(text)) for text in texts]) == []


def test_the_same_brief_is_a_lead_unless_an_agent_takes_it():
    sessions = [session(tool("Task", "agent", "auditor", detail=BRIEF.format(number))) for number in range(3)]
    assert [(finding.kind, finding.verdict) for finding in mine(sessions)] == [("delegation", "needs_evidence")]
    assert mine(sessions, asset("agent", "auditor")) == []


def test_a_procedure_is_a_lead_unless_it_is_written_down():
    [finding] = mine(times(3, *MIGRATE))
    assert (finding.verdict, finding.signature) == (
        "needs_evidence",
        "alembic revision > alembic upgrade head > make seed-data",
    )
    assert (
        mine(times(3, *MIGRATE), asset("skill", "db", "alembic revision, alembic upgrade head, make seed-data")) == []
    )


def test_everyday_commands_are_no_procedure():
    lines = ("git status", "git diff", "pnpm format", "pnpm lint", "pnpm test", "git add -A", "git commit", "git push")
    assert mine(times(8, *map(ok, lines))) == []


def test_a_file_that_a_prompt_attaches_does_not_name_its_command():
    [plain], [attached] = (recommended(pasting([start + PROMPT.format("it")] * 3)) for start in ("", "@NOTES.md "))
    assert attached.draft.name == plain.draft.name


def test_remarks_that_share_only_a_subject_are_not_called_one_request():
    remarks = [
        "Our landing banner overlaps the menu on tablets.",
        "Swap the landing banner photo for the autumn campaign.",
        "Marketing wants a countdown under the landing banner.",
        "The landing banner flickers again.",
    ]
    [finding] = mine([session(say(remark)) for remark in remarks])
    assert finding.title.startswith("Several remarks share words with")


def test_a_word_of_thanks_round_a_pasted_prompt_is_no_part_of_its_command():
    prompt = PROMPT.format("the next ticket")
    assert lessons(pasting([f"{prompt} Thanks", prompt, f"Good. {prompt}", f"{prompt[:-1]}, as last time"])) == [prompt]
    assert (
        lessons(pasting([prompt, *(f"{prompt} {ban}" for ban in ("Do not push.", "Do not push!", "don't push"))])) == []
    )
    others = ("Leave the billing tables as they are until March.", "The reviewer is away, so merge it yourself then.")
    assert lessons(pasting([prompt, *(f"{prompt} {more}" for more in others)])) == []


def test_a_commands_description_ends_before_the_list_that_it_leads_into():
    prompt = "Write a note for the testers: 1. what changed 2. which routes it touches "
    prompt += "3. how to test each of them by hand 4. how to roll it back."
    [finding] = recommended(pasting([prompt] * 3))
    assert finding.draft.description == "Write a note for the testers"


def test_a_stray_letter_is_no_name_for_a_command():
    [finding] = recommended(pasting([CHINESE.format("A4")] * 3))
    assert finding.draft.name.startswith("prompt-")
