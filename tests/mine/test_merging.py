from tests.mine.scenes import fails, lessons, ok, recommended, say, times

WRONG_WAY = [fails("npm test", "npm error code EUNSUPPORTEDPROTOCOL"), ok("pnpm test")]


def test_a_failure_and_the_users_rule_against_it_are_one_finding():
    [finding] = recommended(times(3, *WRONG_WAY, say("No, use pnpm here, never npm.")))
    assert finding.draft.text.startswith("Use pnpm here, never npm. Use `pnpm test`, not `npm test`")
    assert "npm test" in finding.title and "never npm" in finding.signature


def test_a_rule_that_only_names_the_same_program_stays_its_own():
    assert len(lessons(times(3, *WRONG_WAY, say("Always pin the pnpm version in the lockfile.")))) == 2


def test_the_opposite_rule_is_not_taken_for_the_same():
    assert len(lessons(times(3, *WRONG_WAY, say("No, use npm here, never pnpm.")))) == 2


def test_the_commands_that_mend_failures_are_no_procedure():
    steps = []
    for program, better in (("pip", "uv pip"), ("alembic", "uv run alembic"), ("mkdocs", "uv run mkdocs")):
        steps += [fails(f"{program} x.y", f"bash: {program}: command not found"), ok(f"{better} x.y")]
    assert [finding.kind for finding in recommended(times(3, *steps))] == ["failing_command"] * 3
