import pytest

from afterwit.errors import RefusedError
from afterwit.usage import moving
from tests.support.findings import tree, write
from tests.support.transcripts import START, says, tool, user, write_session

NOTES = "".join(
    f"- Table number {n} is described in `db/migrations/{n:03}.sql`, with its columns.\n" for n in range(40)
)
STEPS = "".join(
    f"{n}. Run `make release` for part {n}, and compare what it prints with the list.\n" for n in range(1, 45)
)
BAN = "- Never edit a migration that has been merged."
STORY = "The week went by, and the importer was very slow. " * 700
TWICE = "- Amounts are kept in whole cents throughout the code.\n"


@pytest.fixture
def costs(cli, home, project):
    def reflect(files, path="src/app.py", host="claude", sessions=6):
        write(project, {"src/app.py": "", **files})
        for number in range(sessions):
            steps = [user(f"Task {number}"), tool("Read", {"file_path": str(project / path)}, "x"), says("Done.")]
            write_session(home, host, steps, cwd=project, id=f"session-{number}", start=START + number * 3600)
        return [one for one in cli("reflect", "--json").json["findings"] if one["kind"] == "prompt_cost"]

    return reflect


def test_a_part_that_few_need_moves_word_for_word_and_its_ban_stays(costs, cli, project):
    text = f"# Shop\n\nBe brief.\n\n## Migrations\n\n{BAN}\n{NOTES}\n## Style\n\nUse tabs.\n"
    [finding] = costs({"CLAUDE.md": text})
    before = tree(project)
    [change] = cli("apply", finding["id"], "--yes", "--json").json["changes"]
    left, moved = ((project / name).read_text() for name in ("CLAUDE.md", ".claude/rules/migrations.md"))
    assert NOTES in moved and "db/migrations/**" in moved and BAN not in moved
    assert BAN in left and "Table number" not in left and left.endswith("\n\n## Style\n\nUse tabs.\n")
    assert cli("show", finding["id"], "--json").json["state"] == "applied"
    assert costs({}) == []
    cli("undo", change["id"])
    assert tree(project) == before


def test_a_procedure_that_few_run_becomes_a_skill(costs, cli, project):
    [finding] = costs({"CLAUDE.md": f"# Shop\n\nBe brief.\n\n## Releasing\n\n{STEPS}"})
    cli("apply", finding["id"], "--yes")
    assert STEPS in (project / ".claude/skills/releasing/SKILL.md").read_text()


@pytest.mark.parametrize(
    ("section", "options"),
    [
        (f"## Migrations\n\n{NOTES}", {"path": "db/migrations/001.sql"}),
        (f"## Migrations\n\n{NOTES}", {"sessions": 3}),
        (f"## Code style\n\n{NOTES}", {}),
        (f"## Migrations\n\n{NOTES}- More is in [the guide](docs/db.md).\n", {}),
        (f"## Migrations\n\n{NOTES}\nNever do these:\n\n- Drop a column.\n", {}),
        (f"## Releasing\n\n{STEPS}45. 不要推送到主分支。\n", {}),
        (f"## Security\n\n### Migrations\n\n{NOTES}", {}),
        (f"## Migrations\n\n{NOTES}\n### Things to avoid\n\n- Floats for money\n", {}),
        (f"<!-- BEGIN GENERATED -->\n## Migrations\n\n{NOTES}<!-- END GENERATED -->\n", {}),
    ],
    ids=[
        "needed",
        "too few sessions",
        "only examples",
        "a link",
        "a list of bans",
        "a ban in a step",
        "under a safety heading",
        "a heading of bans",
        "generated",
    ],
)
def test_what_is_not_sure_stays(costs, section, options):
    assert costs({"CLAUDE.md": f"# Shop\n\nBe brief.\n\n{section}"}, **options) == []


def test_a_duplicate_and_a_dead_reference_go_and_nothing_else(costs, cli, project):
    kept = f"# Shop\n\n@AGENTS.md\n\n{BAN}\n- See `docs/moved.md` for the api.\n- Write plans to `docs/plan.md`.\n"
    files = {"AGENTS.md": f"# Shop\n\n{TWICE}{BAN}\n", "guide/moved.md": ""}
    [finding] = costs({**files, "CLAUDE.md": f"{kept}{TWICE}- See `docs/gone.md` for the design.\n"})
    cli("apply", finding["id"], "--yes")
    assert (project / "CLAUDE.md").read_text() == kept


def test_a_line_under_another_label_or_in_a_partial_checkout_stays(costs):
    text = f"# Shop\n\n**Web**\n{TWICE}\n**Api**\n{TWICE}\nSee `docs/gone.md`.\n"
    assert costs({"CLAUDE.md": text}, path="src/not_here.py") == []


def test_a_large_file_is_named_even_if_nothing_can_surely_move(costs):
    [lead] = costs({"CLAUDE.md": "# Shop\n\n## Status\n\n" + "This week went well. " * 2000})
    assert (lead["verdict"], lead["proposal"]) == ("needs_evidence", None) and "“Status”" in lead["reason"]


def test_a_draft_chooses_the_lines_of_a_large_file_that_move_and_their_bans_stay(costs, cli, project):
    story = f"{STORY}Do not restart the old importer.\n"
    [finding] = costs({"CLAUDE.md": f"# Shop\n\n## Status\n\nWeek 9.\n\n{BAN}\n\n{story}\n## Style\n\nUse tabs.\n"})
    draft = ["propose", "--finding", finding["id"], "--text", "Use when you need the history."]
    assert "lines 3-9" in finding["reason"] and "--replaces" in cli(*draft).err
    assert "too little" in cli(*draft, "--replaces", "CLAUDE.md:5-7").err
    cli(*draft, "--replaces", "CLAUDE.md:7-9", "--name", "past-weeks")
    cli("reflect")
    cli("apply", finding["id"], "--yes")
    left, moved = ((project / name).read_text() for name in ("CLAUDE.md", ".claude/skills/past-weeks/SKILL.md"))
    assert story in moved and "Use when you need the history." in moved and "The week went by" not in left
    assert all(part in left for part in ("Week 9.", BAN, "Do not restart the old importer.", "Use tabs."))


def test_bans_stay_however_they_are_worded_and_the_proposal_promises_no_more(costs, cli, project):
    bans = [
        "Editing the generated file by hand is not allowed.",
        "Invoices may not be deleted.",
        "Under no circumstances rename a table.",
        "Keep API keys out of the repo.",
        "Only the owner runs the refund script.",
        "Hands off the vendor folder.",
        "Rechnungen dürfen nicht geändert werden.",
    ]
    [finding] = costs({"CLAUDE.md": f"# Shop\n\nBe brief.\n\n## Migrations\n\n{NOTES}\n" + "\n\n".join(bans)})
    cli("apply", finding["id"], "--yes")
    left = (project / "CLAUDE.md").read_text()
    assert all(ban in left for ban in bans) and "Table number" not in left
    assert "reads like a ban" in finding["reason"] and "Check that" in finding["reason"]


@pytest.fixture
def left_after(costs, cli, project):
    def move(section, lines="3"):
        [finding] = costs({"CLAUDE.md": f"# Shop\n\n## Status\n\n{section}\n"})
        cli("propose", "--finding", finding["id"], "--text", "Use for the history.", "--replaces", f"CLAUDE.md:{lines}")
        cli("apply", finding["id"], "--yes")
        left = (project / "CLAUDE.md").read_text()
        assert "The week went by" not in left
        return left

    return move


@pytest.mark.parametrize(
    "whole",
    [
        "Do not run this:\n\n```sh\nmake again\n```",
        "Do not run this.\n\n```sh\nmake again\n```",
        "### Never do these\n\n- Edit a ledger by hand\n- Round a total",
        "Never run any of these:\n\n- `make wipe`\n- `make refunds`",
        "To look:\n\n1. Open the ledger.\n2. Do not save it.\n3. Close it.",
        "**Never run these**\n\n- `make refunds`",
        "### On Fridays\n\nNever ship.",
    ],
    ids=["code", "code and no colon", "a heading", "a list", "steps", "a label", "a subheading"],
)
def test_a_ban_in_chosen_lines_stays_whole(left_after, whole):
    assert whole in left_after(f"{STORY}\n\n{whole}")


@pytest.mark.parametrize(("before", "lines"), [(False, "5-7"), (True, "7-10")])
def test_chosen_lines_that_cut_through_a_list_of_bans_leave_it_whole(left_after, before, lines):
    bans = "Never run these:\n\n- `make refunds`\n- `make again`"
    assert bans in left_after(f"{bans}\n\n{STORY}" if before else f"{STORY}\n\n{bans}", lines)


def test_bans_within_a_long_paragraph_stay_though_they_are_no_orders_or_span_lines(left_after):
    left = left_after(f"{STORY}Agents must not run\nslow jobs, e.g. `make all`. A password is for one person.")
    assert "Agents must not run slow jobs, e.g. `make all`." in left and "A password is for one person." in left


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"## Forbidden\n\n### Ledger\n\n{STORY}", "Forbidden"),
        (f"## Notes\n\n### Ledger\n\n{STORY}" + "Old rows may not change. " * 2000, "Most of that"),
    ],
    ids=["under a heading of bans", "mostly bans"],
)
def test_chosen_lines_of_bans_are_refused(text, why):
    with pytest.raises(RefusedError, match=why):
        moving.chosen("CLAUDE.md", text, 3, 3)


@pytest.mark.parametrize("step", ["- {}\n", "{}.\n\n"])
def test_a_step_that_is_taken_twice_is_no_duplicate(costs, step):
    steps = ["Sit down", "Run the database migration script", "Restart the worker", "Run the database migration script"]
    assert costs({"CLAUDE.md": "# Shop\n\n## Upgrading\n\n" + "".join(map(step.format, steps))}) == []


@pytest.mark.parametrize(("title", "moves"), [("tokenizers", 1), ("Backup service", 1), ("Forbidden changes", 0)])
def test_a_files_title_keeps_all_in_place_only_if_it_is_a_ban(costs, title, moves):
    text = f"# {title}\n\nBe brief.\n\n## Migrations\n\n{NOTES}\n## Style\n\nUse tabs.\n"
    assert sum(one["verdict"] == "recommend" for one in costs({"CLAUDE.md": text})) == moves
