import pytest

from afterwit.mine.passages import passages
from tests.mine.scenes import edit, fails, instructions, mine, ok, recommended, say, times

WRONG_WAY = [fails("npm test", "npm error Missing script"), ok("pnpm test")]
RULE = "Use `pnpm test`, not `npm test`, which fails with “npm error Missing script”."


def edited(text, *events):
    [finding] = recommended(times(3, *events), instructions(text))
    for correction in finding.draft.corrections:
        text = text.replace(correction.old, correction.new)
    return text if finding.draft.corrections else f"{text}+ {finding.draft.text}"


def test_a_wrapped_line_is_stressed_whole():
    text = "- Run `pnpm test` when you are\n  done with a change.\n- Be brief.\n"
    assert (
        edited(text, *WRONG_WAY)
        == f"- IMPORTANT: Run `pnpm test` when you are\n  done with a change. {RULE}\n- Be brief.\n"
    )


def test_a_line_that_says_the_opposite_is_replaced():
    assert edited("- Use `npm test`, not `pnpm test`.\n", *WRONG_WAY) == f"- {RULE}\n"
    assert edited("* Use npm, not pnpm.\n", edit(), say("Use pnpm, not npm")) == "* Use pnpm, not npm.\n"


def test_a_fix_that_the_file_forbids_is_not_recommended():
    [finding] = mine(times(3, *WRONG_WAY), instructions("- Do not use `pnpm test`: it wipes the database.\n"))
    assert finding.verdict == "skip" and "forbids what worked" in finding.reason


def test_a_ban_on_what_fails_is_a_rule_that_is_ignored():
    assert edited("- Never run `npm test`.\n", *WRONG_WAY) == f"- IMPORTANT: Never run `npm test`. {RULE}\n"


def test_a_reminder_is_no_ban():
    assert edited("- Don't forget to run `pnpm test`.\n", *WRONG_WAY).startswith("- IMPORTANT: Don't forget")


@pytest.mark.parametrize("line", ["We used to run `npm test`.\n", "For the site: `cd docs && npm test`.\n"])
def test_a_line_that_did_not_ask_for_the_command_is_not_blamed(line):
    assert edited(line, *WRONG_WAY) == f"{line}+ {RULE}"


def test_a_code_block_ends_only_at_its_own_fence():
    assert passages("````md\n```\n- Quoted.\n````\n- A rule.\n~~~\n- Code.\n~~~") == ["- A rule."]
