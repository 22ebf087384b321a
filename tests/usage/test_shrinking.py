import pytest

from tests.support.findings import tree, write
from tests.support.transcripts import START, says, tool, user, write_session

NOTES = "".join(
    f"- Table number {n} is described in `db/migrations/{n:03}.sql`, with its columns.\n" for n in range(40)
)
STEPS = "".join(
    f"{n}. Run `make release` for part {n}, and compare what it prints with the list.\n" for n in range(1, 45)
)
BAN = "- Never edit a migration that has been merged."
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
        (f"<!-- BEGIN GENERATED -->\n## Migrations\n\n{NOTES}<!-- END GENERATED -->\n", {}),
    ],
    ids=["needed", "too few sessions", "only examples", "a link", "a list of bans", "a ban in a step", "generated"],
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
    story = "The week went by, and the importer was never slow. " * 700 + "Do not restart the old importer.\n"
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
