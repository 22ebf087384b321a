import pytest

from tests.mine.scenes import asset, edit, instructions, lesson, lessons, ok, read, recommended, session, times, tool

MIGRATE = [ok("alembic revision --autogenerate"), ok("alembic upgrade head"), ok("make seed-data"), ok("pytest")]
BRIEF = "Audit the changed files for security problems. Report each injection risk with its line. Do not edit anything."


def test_a_stable_procedure_becomes_a_playbook():
    [finding] = recommended(times(3, *MIGRATE))
    assert (finding.kind, finding.draft.form) == ("workflow", "playbook")
    assert "1. `alembic revision --autogenerate`\n2. `alembic upgrade head`" in finding.draft.text


@pytest.mark.parametrize(
    ("typed", "step"),
    [
        ("--author=ada", "--author=…"),
        ("--reviewer ada --draft", "--reviewer … --draft"),
        ("--notify ada@example.com", "--notify …"),
        ("--assignee @me", "--assignee @me"),
        ("--from git@example.com:shop.git react@latest", "--from git@example.com:shop.git react@latest"),
    ],
)
def test_a_step_names_no_person(typed, step):
    assert f"`./scripts/report {step}`" in lesson(times(3, *MIGRATE, ok(f"./scripts/report {typed}")))


def test_a_long_procedure_becomes_a_skill():
    [finding] = recommended(times(3, ok("docker compose up -d"), *MIGRATE))
    assert finding.draft.form == "skill"


def test_a_procedure_that_is_written_down_is_skipped():
    guide = instructions("Run `alembic revision`, `alembic upgrade` and `make seed-data`.")
    assert lessons(times(3, *MIGRATE), guide) == []


def test_everyday_commands_are_no_procedure():
    lines = ("git status", "git diff", "pnpm format", "pnpm lint", "pnpm test", "git add -A", "git commit", "git push")
    assert lessons(times(8, *map(ok, lines))) == []


def test_the_same_opening_search_gets_a_pointer():
    sessions = times(3, tool("Grep", "search", "createRouter"), read("src/app/router.ts"))
    assert lesson(sessions) == "For `createRouter`, go straight to `src/app/router.ts`."


def test_the_same_opening_read_gets_a_pointer_unless_it_is_the_work_or_the_readme():
    assert "`docs/layout.md`" in lesson(times(4, read("docs/layout.md")))
    assert lessons(times(4, read("README.md"), read("src/cart.ts"), edit("src/cart.ts"))) == []


def test_the_same_brief_becomes_an_agent():
    sessions = [session(tool("Task", "agent", "general", detail=f"{BRIEF} Start in {area}.")) for area in "xyz"]
    [finding] = recommended(sessions)
    assert (finding.kind, finding.draft.form) == ("delegation", "agent")
    assert "Report each injection risk" in finding.draft.text


def test_an_agent_that_exists_is_used_instead():
    sessions = times(3, tool("Task", "agent", "general", detail=BRIEF))
    auditor = asset("agent", "auditor", description="Audit code for security problems")
    assert lesson(sessions, auditor).endswith("delegate to the `auditor` agent.")
