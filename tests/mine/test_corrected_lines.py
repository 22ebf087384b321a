"""A failure that a line of the instructions causes, forbids the fix of, or teaches already."""

from tests.mine.scenes import (
    fails,
    instructions,
    ok,
    recommended,
    session,
    times,
)


def test_a_general_line_that_causes_it_gets_its_exception():
    steps = ok("hush git status"), fails("hush mix test", "error: unrecognized subcommand 'mix'"), ok("mix test")
    [finding] = recommended(times(3, *steps), instructions("- `mix test` must pass.\n\nPrefix all with `hush`.\n"))
    [correction] = finding.draft.corrections
    assert correction.new == "Prefix all with `hush`. The exception is `mix test`, which fails under `hush`."


def test_a_line_is_corrected_though_agents_put_a_runner_before_what_it_orders():
    steps = (
        fails("mise exec -- bundle exec rspec", "bundler: command not found: rspec"),
        ok("mise exec -- bin/rails test"),
    )
    [finding] = recommended(times(3, *steps))
    assert (
        finding.draft.text
        == "Use `mise exec -- bin/rails test`, not `mise exec -- bundle exec rspec`, which fails here."
    )
    [finding] = recommended(times(3, *steps), instructions("- Tests: `bundle exec rspec`\n- Gems: `bundle install`\n"))
    assert [one.new for one in finding.draft.corrections] == ["- Tests: `mise exec -- bin/rails test`"]


def test_a_flag_that_is_passed_on_is_corrected_in_its_place():
    rules = instructions("Run `npm test`.\n\nOr run `npm test -- -g cart`.\n")
    [finding] = recommended(times(3, fails("npm test", "Command timed out"), ok("npm test -- --exit")), rules)
    assert [one.new for one in finding.draft.corrections] == [
        "Run `npm test -- --exit`.",
        "Or run `npm test -- -g cart --exit`.",
    ]


def test_one_part_of_a_list_is_corrected():
    line = "xcodebuild test -destination 'platform=iOS Simulator,name=iPhone 15'"
    steps = fails(line, "error: Unable to find a device"), ok(line.replace("15", "17"))
    [finding] = recommended(times(3, *steps), instructions(f"```\n{line}\n```\n"))
    assert [one.new for one in finding.draft.corrections] == [line.replace("15", "17")]


def test_a_corrected_line_is_a_call_that_worked():
    busy = "Tests can only run if no other editor is open."
    sessions = [session(fails(line, busy), ok("npm run test:unit")) for line in ["npm test", "npm run test"] * 2]
    [finding] = recommended(sessions, instructions("Run `npm test`.\n"))
    assert [one.new for one in finding.draft.corrections] == ["Run `npm run test:unit`."]


def test_an_error_that_quotes_the_subcommand_says_that_it_is_gone_in_any_words():
    gone = fails("pnpm --filter web spec", 'Keines der Pakete hat ein "spec"-Skript')
    [finding] = recommended(times(3, gone, ok("pnpm --filter web test")), instructions("`pnpm --filter web spec`\n"))
    assert [one.new for one in finding.draft.corrections] == ["`pnpm --filter web test`"]


def test_the_line_for_the_whole_suite_keeps_its_coverage():
    steps = fails("pytest a.py", "FAIL Required test coverage of 95% not reached"), ok("pytest a.py --no-cov")
    [finding] = recommended(times(3, *steps), instructions("Tests: `pytest`\n"))
    assert not finding.draft.corrections


def test_a_line_that_orders_the_flag_at_fault_loses_it():
    steps = fails("cargo clippy --all-features", "error: failed to run a build script"), ok("cargo clippy")
    [finding] = recommended(times(3, *steps), instructions("Lint: `cargo clippy --all-features -- -D warnings`\n"))
    assert [one.new for one in finding.draft.corrections] == ["Lint: `cargo clippy -- -D warnings`"]


def test_a_flags_value_that_was_changed_is_corrected_in_the_line_that_gave_it():
    steps = fails("psql -U postgres shop", 'error: role "postgres" does not exist'), ok("psql -U shop shop")
    [finding] = recommended(times(3, *steps), instructions("Database: `psql -U postgres shop`\n"))
    assert [one.new for one in finding.draft.corrections] == ["Database: `psql -U shop shop`"]


def test_two_corrections_of_one_line_are_offered_in_turn():
    tests = fails("npm test", 'npm error Missing script: "test"'), ok("pnpm test")
    types = fails("mypy .", "error: Duplicate module named a"), ok("mypy shop")
    line = instructions("Tests: `npm test`; types: `mypy .`\n")
    assert len(recommended(times(3, *tests), line)) == len(recommended(times(3, *types), line)) == 1
    assert len(recommended([*times(3, *tests), *times(3, *types)], line)) == 1


def test_a_line_that_orders_what_is_not_there_is_corrected_and_not_contradicted():
    flag = fails("lint run --out=short", "Error: unknown flag: --out"), ok("ls")
    task = fails("npm run type-check", 'npm error Missing script: "type-check"'), ok("npm run typecheck")
    lines = instructions("Lint: `lint run --out=short ./...`\nTypes: `npm run type-check`\n")
    found = recommended([*times(3, *flag), *times(3, *task)], lines)
    assert sorted(one.draft.corrections[0].new for one in found) == [
        "Lint: `lint run ./...`",
        "Types: `npm run typecheck`",
    ]


def test_a_check_keeps_the_bar_that_it_failed():
    steps = fails("cargo clippy -- -D warnings", "error: unused variable: `x`"), ok("cargo clippy")
    assert not recommended(times(3, *steps), instructions("Lint: `cargo clippy -- -D warnings`\n"))


def test_another_program_is_put_only_in_the_lines_whose_task_it_has_done():
    steps = fails("poetry run pytest", "poetry: command not found", exit_code=127), ok("uv run pytest")
    [finding] = recommended(times(3, *steps), instructions("```sh\npoetry install\npoetry run pytest\n```\n"))
    assert [one.new for one in finding.draft.corrections] == ["uv run pytest"]


def test_a_value_is_corrected_with_the_flag_that_changed_with_it():
    project = "xcodebuild -project Shop.xcodeproj build"
    workspace = "xcodebuild -workspace Shop.xcworkspace build"
    steps = fails(project, "error: no such module 'Alamofire'"), ok(workspace)
    [finding] = recommended(times(3, *steps), instructions(f"`{project}`\n"))
    assert [one.new for one in finding.draft.corrections] == [f"`{workspace}`"]


def test_a_checks_switch_is_no_bar_for_the_path_that_follows_it():
    steps = fails("pytest --forked tests/", "AttributeError: module 'os' has no attribute 'fork'"), ok("pytest tests/")
    assert recommended(times(3, *steps))
