"""The ways in which other languages' tools fail, and are mended."""

import pytest

from afterwit.mine.commands import programs, shell, steps
from afterwit.mine.commands.linters import violations
from tests.mine.scenes import edit, fails, instructions, lesson, lessons, ok, read, recommended, session, times, tool


def maven(reason):
    return f"[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal a:b:1:c (d) on project shop: {reason} -> [Help 1]"


NO_HOST = 'OperationalError: could not translate host name "db": nodename nor servname provided'
MENDED = {
    "behind a pipe": (
        [ok("pytest 2>&1 | tail -9", "E   KeyError: 'SHOP_URL'\n1 error in 0.2s"), ok("SHOP_URL=local pytest")],
        "Run `pytest` with `SHOP_URL=local`, or it fails with “KeyError: 'SHOP_URL'”.",
    ),
    "Maven's reason": (
        [fails("mvn -q test -pl api", maven("Could not resolve dependencies")), ok("mvn -q test -pl api -am")],
        "Pass `-am` to `mvn test`",
    ),
    "Gradle's reason": (
        [
            fails("gradle test", "* What went wrong:\nExecution failed for task ':a'.\n> SDK location not found"),
            ok("ANDROID_HOME=sdk gradle test"),
        ],
        "“SDK location not found”",
    ),
    "a suite that does not start": (
        [fails("rspec", "The schema is out of date\nNo examples found."), ok("rake db:prepare"), ok("rspec")],
        "Run `rake db:prepare` before `rspec`",
    ),
    "a runner's own flag": (
        [fails("uv run sphinx", "error: Failed to spawn: `sphinx`"), ok("uv run --group docs sphinx")],
        "use `uv run --group docs sphinx`",
    ),
    "a task found in the list": (
        [fails("just up", "error: Justfile does not contain recipe `up`"), ok("just --list"), ok("just serve")],
        "Use `just serve`, not `just up`",
    ),
    "inside a container": (
        [fails("python3 manage.py check", NO_HOST), ok("docker compose exec app python manage.py check")],
        "Use `docker compose exec app python manage.py`",
    ),
    "another installer": (
        [fails("npm i maps", "npm error ERESOLVE could not resolve"), ok("npm view maps"), ok("npx expo install maps")],
        "Use `npx expo install`, not `npm i`",
    ),
    "a version is no step": (
        [fails("make e2e", "Error: the addon is stale"), ok("make addon"), ok("node -v"), ok("make e2e")],
        "Run `make addon` before `make e2e`",
    ),
    "which binary": (
        [fails("cargo run -- a", "error: could not determine which binary"), ok("cargo run --bin shop -- a")],
        "Pass `--bin=shop` to `cargo run`",
    ),
    "a slow flag": ([fails("cargo build --release", "Command timed out after 2m 0s")], "`cargo build --release` can"),
    "a path after the refusal": (
        [
            fails("pytest", "PermissionError: [Errno 1] Operation not permitted: '/home/ada/.cache/models/a.lock'"),
            ok("pytest", escalated=True),
        ],
        "The sandbox blocks writes to `~/.cache/models`",
    ),
    "a flag of the command inside a container": (
        [fails("docker exec db psql", "psql: error: no database"), ok("docker exec db psql -d shop")],
        "like `docker exec db psql -d shop`",
    ),
    "a message that addresses its reader": (
        [fails("make tape", "Error: cannot overwrite the old tape in your mode"), ok("make tape --record")],
        "fails with “cannot overwrite the old tape”.",
    ),
    "a commit's message": (
        [edit(), fails("git commit -m x", "✖   scope may not be empty [scope-empty]")],
        "Write commit messages to pass `scope-empty`",
    ),
    "the wrong tool": (
        [tool("Edit", "edit", "a.ipynb", "Use the NotebookEdit to edit it."), tool("NotebookEdit", "edit", "a.ipynb")],
        "Use `NotebookEdit` for `.ipynb` files, not `Edit`.",
    ),
    "a file under another name": (
        [read("docs/api.md", "File does not exist."), ok("find docs"), read("docs/spec/routes.md")],
        "There is no `docs/api.md`: use `docs/spec/routes.md`.",
    ),
}


@pytest.mark.parametrize(("events", "words"), MENDED.values(), ids=MENDED)
def test_the_lesson_names_what_worked(events, words):
    assert words in lesson(times(3, *events))


def test_a_log_that_shows_a_failure_is_not_one():
    log = ok("gh run view 7 --log-failed | tail -9", "KeyError: 'SHOP_URL'\n1 error in 0.2s")
    assert lessons(times(3, log, ok("SHOP_URL=local gh run view 7 --log-failed"))) == []


def test_a_path_of_one_machine_makes_the_lesson_personal():
    events = fails("mvn test", maven("release version 21 not supported")), ok("JAVA_HOME=/opt/jdk21 mvn test")
    assert recommended(times(3, *events))[0].draft.personal


@pytest.mark.parametrize(
    ("line", "events"),
    [
        ("- Check with `npm run lint` and `npx tsc`.", MENDED["another installer"][0]),
        ("- Test with `bun test`.", [fails("node a.js", "Error: require is not defined"), ok("bun a.js")]),
    ],
)
def test_a_line_that_only_names_the_same_programs_does_not_cover_a_rule(line, events):
    assert lesson(times(3, *events), instructions(line)).startswith("Use ")


@pytest.mark.parametrize(
    ("report", "rule"),
    [
        ("src/A.cs(3,9): error CA1822: Mark members as static (https://a.example/b) [src/A.csproj]", "CA1822"),
        ("  12     Method a() has no return type specified.\n         🪪  missingType.return", "missingType.return"),
        ("src/a.cpp:3:9: error: declaration shadows a local [-Werror=shadow]", "shadow"),
        ("   info • Use const with the constructor • lib/a.dart:3:9 • prefer_const", "prefer_const"),
        ("shop/models.py:3:9: DJ08 Model does not define a string method", "DJ08"),
    ],
)
def test_more_linters_are_read(report, rule):
    assert [violation.rule for violation in violations(report)] == [rule]


def test_a_rule_with_format_in_its_name_is_not_a_formatter():
    report = "src/a.py:3:9: error: A string that is built by hand [prefer_format_call]"
    assert lesson(times(3, edit("src/a.py"), fails("make lint", report))).startswith("Write new code to pass")


@pytest.mark.parametrize(
    "line", ["cmake --preset asan", "npx builder --mac dmg --arm64", "alembic downgrade -1", "go test -count=1"]
)
def test_a_step_keeps_its_order_and_its_constants(line):
    assert steps.spelling(shell.commands(line)[0]) == line


def test_a_step_that_is_taken_twice_stands_twice():
    lines = ["alembic revision", "alembic upgrade head", "alembic downgrade -1", "alembic upgrade head"]
    assert steps.numbered(lines) in lesson(times(3, *map(ok, lines)))


def test_the_way_out_of_a_failure_is_not_also_a_procedure():
    events = (
        fails("render site", "Error: no data was fetched"),
        ok("inspect cache"),
        ok("fetch data"),
        ok("render site"),
    )
    assert [finding.kind for finding in recommended(times(3, *events))] == ["failing_command"]


@pytest.mark.parametrize(
    ("line", "is_safe"),
    [
        ("bundle exec rspec", True),
        ("az pipelines runs list", True),
        ("pnpm exec node", False),
        ("kubectl exec test", False),
    ],
)
def test_a_check_is_safe_to_allow_through_its_runner(line, is_safe):
    assert programs.is_safe_to_allow(shell.commands(line)[0].head) is is_safe


def test_a_search_that_ends_in_the_file_to_change_is_the_task():
    assert lessons(times(4, ok("rg total_price"), read("src/cart.ts"), edit("src/cart.ts"))) == []


def test_briefs_in_other_words_make_one_agent_with_no_path_of_their_own():
    briefs = [
        "Check src/a for licence headers: missing notices, wrong years, copied code. Report each with its line.",
        "Go over src/b and its licence headers, looking for copied code and missing notices.",
        "Audit the licence notices and headers under src/c. Flag wrong years.",
    ]
    text = lesson([session(tool("Task", "agent", "general-purpose", detail=brief)) for brief in briefs])
    assert text.startswith("Check the given files for licence headers")


def test_steps_never_leave_the_work_stashed_on_another_branch():
    outline = "git stash\tgit stash\ngit switch\tgit switch main\ncargo bench\tcargo bench"
    assert list(steps.shared_steps([outline] * 3)) == ["cargo bench"]
