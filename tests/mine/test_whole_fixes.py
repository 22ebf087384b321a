"""A lesson gives the whole of what worked, and nothing that only came with it."""

import pytest

from afterwit.mine.digest import digest
from tests.mine.scenes import (
    ROOT,
    edit,
    fails,
    instructions,
    lesson,
    lessons,
    mine,
    ok,
    read,
    recommended,
    session,
    times,
)

NO_RECIPE = fails("just ci", "error: Justfile does not contain recipe `ci`")
ORDERING = instructions("- All checks: `just ci`\n")


def test_a_listing_is_no_stand_in_and_the_same_runner_beats_another_program():
    sessions = [*times(2, NO_RECIPE, ok("just --list"), ok("just check")), *times(2, NO_RECIPE, ok("cargo clippy"))]
    assert lesson(sessions, ORDERING) == "All checks: `just check`"


def test_another_job_keeps_the_flags_that_it_always_had():
    assert lesson(times(3, NO_RECIPE, ok("npx tsc --noEmit")), ORDERING) == "All checks: `npx tsc --noEmit`"


def test_no_ban_is_put_beside_the_line_that_orders_the_task():
    assert lesson(times(3, NO_RECIPE)) == "There is no `just ci` here, so do not call it."
    [finding] = mine(times(3, NO_RECIPE), ORDERING)
    assert finding.needs == "the command to put in its place"


def test_a_command_that_never_worked_is_no_check_at_work():
    lost = fails("bin/rails test test/models", "cannot load such file -- test/models (LoadError)")
    sessions = times(3, lost, ok("bundle exec rspec"), edit())
    assert lesson(sessions, instructions("Tests: `bin/rails test`\n")) == "Tests: `bundle exec rspec`"


def test_a_word_that_the_error_names_is_replaced_whatever_follows_it():
    down = fails("docker compose exec web python manage.py check", 'service "web" is not running')
    sessions = times(3, down, ok("docker compose exec app python manage.py check"))
    written = instructions("Shell: `docker compose exec web python manage.py shell`\n")
    assert lesson(sessions, written) == "Shell: `docker compose exec app python manage.py shell`"


def test_a_program_may_stand_in_under_its_version():
    missing = fails("clang-format -i a.cpp", "bash: clang-format: command not found")
    assert lesson(times(3, missing, ok("clang-format-18 -i a.cpp"))).startswith("Use `clang-format-18`")


def test_a_switch_that_ends_a_linters_complaints_is_no_fix():
    report = fails("rubocop a.rb", "a.rb:4:4: C: [Correctable] Rails/TimeZone: Do not use Time.now without zone.")
    assert lessons(times(4, edit("a.rb"), report, ok("rubocop -A a.rb"))) == []


def test_a_step_keeps_its_variables():
    pending = fails("bundle exec rspec", "error: migrations are pending")
    steps = [pending, ok("RAILS_ENV=test bin/rails db:migrate"), ok("bundle exec rspec spec/a_spec.rb")]
    assert "`RAILS_ENV=test bin/rails db:migrate`" in lesson(times(4, *steps))


def test_another_task_of_a_workspace_is_a_step_and_no_argument():
    unbuilt = fails("pnpm -r test", "Error: Failed to resolve entry for package")
    steps = [unbuilt, ok("pnpm --filter lib build"), ok("pnpm -r test")]
    assert lesson(times(4, edit("lib/a.ts"), *steps)).startswith("Run `pnpm --filter lib build` before `pnpm test`")


def test_a_fix_that_lasts_for_a_while_has_not_ended_its_cause():
    stale = fails("pytest", 'E   django.db.utils.ProgrammingError: column "kana" does not exist')
    assert "--create-db" in lesson(times(4, stale, ok("pytest --create-db"), edit(), ok("pytest")))


@pytest.mark.parametrize(("others", "expected"), [(0, ["Middleware: `bootstrap/app.php`"]), (3, [])])
def test_a_file_of_another_name_was_meant_only_if_little_else_leads_there(others, expected):
    gone, found = read("app/Http/Kernel.php", "File does not exist."), read("bootstrap/app.php")
    sessions = [*times(others, found), session(gone), *times(2, gone, ok("ls app/Http"), found)]
    assert lessons(sessions, instructions("Middleware: `app/Http/Kernel.php`\n")) == expected


def test_another_job_is_given_as_it_was_usually_run():
    whole, bare = ok("ctest --test-dir build"), ok("cd build && ctest")
    sessions = [*times(2, NO_RECIPE, whole), session(NO_RECIPE, bare)]
    assert lesson(sessions, ORDERING) == "All checks: `ctest --test-dir build`"


@pytest.mark.parametrize(
    ("task", "expected"), [("check:types", "yarn check:types"), ("format:check", "npx tsc --noEmit")]
)
def test_a_task_of_a_like_name_beats_a_tool_that_more_sessions_ran(task, expected):
    gone = fails("yarn typecheck", 'error Command "typecheck" not found.')
    sessions = [*times(2, gone, ok(f"yarn {task}")), *times(3, gone, ok("npx tsc --noEmit"))]
    assert lesson(sessions, instructions("Types: `yarn typecheck`\n")) == f"Types: `{expected}`"


def test_a_script_that_is_gone_is_replaced_and_needs_no_step():
    gone = fails("./scripts/check.sh", "bash: line 1: ./scripts/check.sh: No such file or directory")
    sessions = times(4, gone, ok("sh ci/verify.sh"), ok("cargo test"))
    assert lesson(sessions, instructions("Run `./scripts/check.sh`.\n")) == "Run `sh ci/verify.sh`."


@pytest.mark.parametrize(
    ("failing", "working"),
    [
        (fails("cmake --build out", "Error: out is not a directory"), "cmake -S . -B out"),
        (fails("cargo test -p engine", "error: `engine` did not match any packages"), "cd engine && cargo test"),
    ],
)
def test_half_of_a_change_is_no_fix(failing, working):
    assert lessons([*times(4, failing, ok(working)), *times(2, ok(failing.subject.replace("engine", "core")))]) == []


def test_what_stood_in_for_a_module_is_no_python():
    missing = fails("python -m pytest tests/a.py", "bash: python: command not found")
    assert not any("in its place" in one for one in lessons(times(3, missing, ok("uv run pytest -q"))))


def test_a_renamed_flag_may_have_its_value_attached():
    said = '> jest --match=x\nOption "match" was replaced by "--matches".\nSee https://example.com/cli'
    sessions = [session(fails(f"npm test -- --match={x}", said), ok(f"npm test -- --matches={x}")) for x in "abc"]
    assert lesson(sessions) == "With `npm test`, use `--matches`, not `--match`, which fails here."


def test_an_error_is_cited_by_the_name_that_all_its_failures_have():
    def lacking(column):
        error = f"ERROR: test_create (shop.Tests)\nsqlite3.OperationalError: no column named {column}"
        return session(fails("make test", error), ok("make migrations"), ok("make test"))

    sessions = [lacking("size"), *times(3, ok("make test")), lacking("room"), lacking("kind")]
    assert "“OperationalError”" in lesson(sessions)


@pytest.mark.parametrize(
    "flags",
    ["--host=db7.globex.internal", "-pHunter2x", "--db-host 10.2.3.4", "--login=scott/tiger", "--user ada",
     "--no-verify", "--passWithNoTests", "-u", "--dry-run", "-k 'not slow'", "--cov 'src/*.py'"],
)  # fmt: skip
def test_a_replacement_brings_in_nothing_private_and_weakens_no_check(flags):
    assert lessons(times(3, NO_RECIPE, ok("pytest -x")), ORDERING) == ["All checks: `pytest -x`"]
    sessions = times(3, NO_RECIPE, ok(f"pytest {flags}"))
    said = " ".join([*lessons(sessions, ORDERING), *lessons(sessions)])
    assert "pytest -" not in said


def test_another_program_is_no_fix_without_the_variable_that_it_always_had():
    refused = fails("just test tests/a.py", "error: Justfile does not contain recipe `tests/a.py`")
    assert lessons(times(3, refused, ok("pytest tests/a.py")))
    assert not lessons(times(3, refused, ok("DB_URL=sqlite:///dev.db pytest tests/a.py")))


def test_the_pattern_of_a_search_is_not_the_path_that_was_meant():
    steps = [read("config/rates.yml", "File does not exist."), ok("find . -name '*.yml'"), read("data/vat.yml")]
    assert lesson(times(3, *steps), instructions("Rates: `config/rates.yml`\n")) == "Rates: `data/vat.yml`"


def test_a_test_that_many_sessions_got_to_pass_does_not_fail_whatever_is_changed():
    red = fails("go test ./...", "--- FAIL: TestLoad (0.00s)\nplans_test.go:10: cannot load plans")
    green = [session(red, ok(f"PLANS=/srv/{name} go test ./...")) for name in "ab"]
    assert "whatever is changed" in lesson(times(4, red))
    assert lessons([*green, *times(4, red)]) == []


def test_two_tasks_of_one_group_are_not_alike():
    gone = fails("yarn test:unit", 'error Command "test:unit" not found.')
    sessions = [*times(2, gone, ok("yarn test:e2e")), *times(3, gone, ok("npx vitest run"))]
    assert lesson(sessions, instructions("Test: `yarn test:unit`\n")) == "Test: `npx vitest run`"


def test_a_file_that_was_only_opened_next_was_not_meant():
    gone = read("src/cart.ts", "File does not exist.")
    assert "`lib/cart.ts`" in lesson(times(3, gone, ok("ls src"), read("src/index.ts"), read("lib/cart.ts")))
    gone = read("docs/CONTRIBUTING.md", "File does not exist.")
    assert lessons(times(3, gone, read("NEWS.md")), instructions("Read `docs/CONTRIBUTING.md`.\n")) == []


def test_of_two_spellings_of_one_job_the_shorter_is_advised():
    sessions = [*times(2, NO_RECIPE, ok("just clippy")), *times(2, NO_RECIPE, ok("cargo clippy --all-targets"))]
    assert lesson(sessions, ORDERING) == "All checks: `just clippy`"


@pytest.mark.parametrize(
    ("failing", "error", "working", "expected"),
    [
        ("./bin/smoke.sh", "bash: ./bin/smoke.sh: Permission denied", "bash bin/smoke.sh", "Use `bash bin/smoke.sh`,"),
        ("uv run mypy", "error: Failed to spawn: `mypy`", "uv run pyright", "Use `uv run pyright`,"),
        ("python -m pytest a.py", "bash: python: command not found", "uv run pytest a.py", "Use `uv run pytest`,"),
    ],
)
def test_the_command_that_is_advised_keeps_its_subject(failing, error, working, expected):
    assert lesson(times(3, fails(failing, error), ok(working))).startswith(expected)


def test_a_report_that_names_its_file_on_the_next_line_can_stand():
    report = fails("ruff check .", "RUF012 Mutable default value\n  --> shop/migrations/0001.py:10:20")
    assert "`shop/migrations/`" in lesson(times(4, edit("shop/cart.py"), report))


def test_a_hook_with_no_word_for_trouble_is_a_lead():
    said = "commit-msg: subject needs a scope\ngot: {} for the cart"
    sessions = [session(fails("git commit -m x", said.format(one))) for one in ("add totals", "drop vouchers", "fees")]
    assert [one.verdict for one in mine(sessions) if "needs a scope" in one.title] == ["needs_evidence"]


@pytest.mark.parametrize(("later", "delivery"), [(ok("ls"), "guard"), (ok("yarn test", cwd=f"{ROOT}/web"), None)])
def test_no_guard_hangs_on_where_the_shell_was_left(later, delivery):
    lost = fails("yarn test", "error Couldn't find a package.json file")
    [finding] = mine(times(3, lost, ok("cd web && yarn test"), later))
    assert finding.draft and (finding.delivery and finding.delivery.form) == delivery


@pytest.mark.parametrize(
    ("file", "report", "expected"),
    [
        ("A.kt", "A.kt:7:1 Wildcard import (standard:no-wildcard-imports)", "Import each name"),
        ("a.sh", "In a.sh line 5:\ncp $a b\n   ^-- SC2086 (info): Double quote it.", "In shell scripts"),
    ],
)
def test_a_lint_rule_is_known_in_its_linters_own_spelling(file, report, expected):
    assert lesson(times(3, edit(file), fails("make lint", report))).startswith(expected)


def test_code_that_was_mended_with_sed_gives_no_credit_to_the_next_command():
    error = "error[E0308]: mismatched types\n --> src/cart.rs:10:5"
    steps = fails("cargo test", error), ok("sed -i 's/i32/i64/' src/cart.rs"), ok("cargo fmt"), ok("cargo test")
    assert lessons(times(4, *steps)) == []


TYPES = (
    fails("npx tsc", "src/cart.ts(9,12): error TS2339: Property 'tax' does not exist"),
    ok("npx prisma generate"),
    ok("npx tsc"),
)


@pytest.mark.parametrize(
    ("changed", "unneeded", "start"),
    [
        ("db/schema.prisma", 0, "After you change `db/schema.prisma`, run `npx prisma generate` before `npx tsc`."),
        ("db/schema.prisma", 3, "If `npx tsc` fails"),
        ("src/index.ts", 0, "If `npx tsc` fails"),
        ("CHANGELOG.md", 0, "If `npx tsc` fails"),
    ],
)
def test_a_step_is_tied_to_the_one_file_whose_change_calls_for_it(changed, unneeded, start):
    first = session(edit(changed), *TYPES)
    others = [*times(9, edit("src/cart.ts"), ok("npx tsc")), *times(unneeded, edit(changed), ok("npx tsc"))]
    assert lesson([first, *others, *times(2, edit(changed), *TYPES)]).startswith(start)


def test_a_fix_is_not_recommended_once_what_it_names_has_been_removed():
    steps = fails("go build", "error: pgx is not marked in vendor/modules.txt"), ok("go mod vendor"), ok("go build")
    sessions = times(3, *steps)
    assert lessons(sessions)
    assert lessons([*sessions, session(ok("git rm -rq vendor"))]) == []


def test_a_failure_that_a_look_round_hides_is_no_success():
    line, error = "cargo nextest run", "error: no such command: `nextest`"
    hidden = ok(f"{line}; echo ---; git status --short", f"{error}\n---\n M src/cart.rs")
    sessions = [session(first, ok("cargo test")) for first in [fails(line, error), hidden] * 2]
    [finding] = recommended(sessions)
    assert (finding.replay.failed, finding.replay.worked) == (4, 0)


def test_a_known_error_behind_a_pipe_is_seen_in_any_language():
    stub = "Python wurde nicht gefunden; ohne Argumente ausführen, um aus dem Microsoft Store zu installieren"
    calls = fails("python3 a.py", stub), ok("python3 a.py 2>&1 | tail", stub), ok("python3 a.py | head", stub)
    assert "`python`" in lesson([session(one, ok("python a.py")) for one in calls])


def test_a_script_to_source_that_lies_elsewhere_is_put_right_and_not_blamed_on_the_next_command():
    error = "bash: line 1: .venv/bin/activate: No such file or directory"
    steps = fails("source .venv/bin/activate && pytest", error), ok("source .venv/Scripts/activate && pytest")
    [finding] = recommended(times(3, *steps), instructions("```sh\nsource .venv/bin/activate\n```\n"))
    assert [one.new for one in finding.draft.corrections] == ["source .venv/Scripts/activate"]


def test_a_hook_that_blocks_a_programs_flags_is_not_said_to_block_the_program():
    blocked = "PreToolUse:Bash hook error: Recursive rm is blocked."
    sessions = [session(fails(f"rm {flag} dist", blocked, status="denied")) for flag in ("-r", "-rf") * 2]
    assert sorted(lessons(sessions)) == [f"A hook blocks `rm {flag}`, so do not call it." for flag in ("-r", "-rf")]


def test_whatever_was_done_before_a_passing_fault_passed_is_no_fix():
    error = "npm error network aborted\nnpm error network This is a problem related to network connectivity."
    assert lessons(times(3, fails("npx doctor", error), ok("watchman watch-del-all"), ok("npx doctor"))) == []


def test_coverage_that_was_reached_is_no_failure():
    short = fails("pytest tests/cart", "FAIL Required test coverage of 85% not reached. Total coverage: 31%")
    whole = ok("pytest | tail", "Required test coverage of 85% reached. Total coverage: 93%")
    [finding] = recommended([*times(3, whole), *times(3, short, ok("pytest tests/cart --no-cov"))])
    assert finding.sessions == 3


def test_a_traceback_before_a_look_round_is_no_success():
    error = "Traceback (most recent call last):\n  File \"a.py\", line 1\nModuleNotFoundError: No module named 'shop'"
    calls = fails("python3 a.py", error), ok("python3 a.py; git status", error)
    [finding] = recommended([session(one, ok("uv run python3 a.py")) for one in calls * 2])
    assert (finding.replay.failed, finding.replay.worked) == (4, 0)


def test_a_file_that_a_program_misses_by_itself_is_a_lead():
    error = "unable to start control plane: fork/exec /usr/local/builder/bin/etcd: no such file or directory"
    [finding] = mine(times(3, fails("go test ./...", error)))
    assert (finding.verdict, finding.trigger.commands) == ("needs_evidence", ("go test",))


def test_a_shell_function_is_not_said_to_have_a_path():
    missing = times(3, fails("nvm use", "bash: line 1: nvm: command not found"))
    assert "source the script that sets it up" in lesson([session(ok("source ~/.nvm/nvm.sh && nvm use")), *missing])


def test_a_task_is_not_taken_for_a_folder_of_its_name_that_was_removed():
    steps = fails("npm test", "Error: Cannot find module '../dist/index.js'"), ok("npm run build"), ok("npm test")
    assert lessons([*times(3, *steps), session(ok("git rm -r build"))])


def test_nothing_is_kept_of_a_file_that_a_silent_command_is_followed_by():
    [attempt] = digest(session(ok("go build ./... && cat .env", "error: FAILOVER=Tr0ub4dor\nPORT=1"))).attempts
    assert (attempt.outcome, attempt.error) == ("worked", "")


def test_another_script_does_not_stand_in_for_one_that_is_missing():
    missing = fails(
        "source .venv/bin/activate && pytest", "bash: line 1: .venv/bin/activate: No such file or directory"
    )
    assert lesson(times(3, missing, ok("source .env && uv run pytest"))).startswith("Use `uv run pytest`")


def test_a_flag_is_not_the_programs_while_a_subcommand_works_without_it():
    error = "ERR_PNPM_NO_IMPORTER_MANIFEST_FOUND No package.json was found"
    jobs = [(fails(f"pnpm {job}", error), ok(f"pnpm --filter web {job}")) for job in ("test", "lint", "build") * 3]
    sessions = [*(session(edit("apps/web/a.ts"), *calls) for calls in jobs), *times(2, ok("pnpm install"))]
    assert "`pnpm --filter web build`" in lesson(sessions)
