import pytest

from tests.mine.scenes import fails, instructions, lesson, lessons, ok, recommended, session, times


def test_failures_that_one_change_cures_are_one_finding():
    sessions = [
        session(fails(f"pnpm {script}", f"sh: {tool}: command not found"), ok("pnpm install"), ok(f"pnpm {script}"))
        for script, tool in (("test", "vitest"), ("lint", "eslint"), ("build", "next"))
    ]
    assert lesson(sessions).startswith("Run `pnpm install` before `pnpm test`, `pnpm lint` and `pnpm build`")


def test_the_wrong_interpreter_misses_another_module_each_time():
    sessions = [
        session(fails("python3 a.py", f"ModuleNotFoundError: No module named '{name}'"), ok("uv run python a.py"))
        for name in ("yaml", "httpx", "pydantic")
    ]
    assert lesson(sessions).startswith("Use `uv run python`, not `python3`")


def test_an_empty_argument_is_a_fix_whatever_the_message():
    sessions = [
        session(fails(f"sed -i s/a/b/ {name}", f'sed: 1: "{name}": {why}'), ok(f"sed -i '' s/a/b/ {name}"))
        for name, why in (("a.ts", "command a expects text"), ("l.ts", "extra characters"), ("s.ts", "unterminated"))
    ]
    assert lesson(sessions).startswith("Pass `-i ''` to `sed`")


def test_a_fix_in_different_words_is_shown_by_its_shortest_example_from_three_sessions():
    sessions = [
        session(fails(f"cargo test {a} {b}", f"error: unexpected argument '{b}' found"), ok(f"cargo test {a}"))
        for a, b in (("parser_a", "parser_b"), ("one", "two"), ("totals", "taxes"))
    ]
    assert lesson(sessions).startswith("Call `cargo test` like `cargo test one`, not `cargo test one two`")
    assert lessons(sessions[:2]) == []


@pytest.mark.parametrize(("flag", "count"), [("--no-cov", 1), ("--snapshot-update", 0), ("--deselect=a", 0)])
def test_a_flag_mends_a_check_only_if_it_is_a_setting(flag, count):
    error = "3 passed in 0.1s\nFAIL Required test coverage of 80% not reached"
    assert len(lessons(times(3, fails("pytest a.py", error), ok(f"pytest a.py {flag}")))) == count


@pytest.mark.parametrize(
    ("call", "start"),
    [
        (
            fails("git add a/b", "The following paths are ignored by one of your .gitignore files:\na"),
            "Git ignores `a`",
        ),
        (fails("git push", "remote: error: Protected branch update failed for refs/heads/main."), "The branch `main`"),
        (fails("npm run dev", "Error: listen EADDRINUSE: address already in use :::3000"), "The port of `npm run dev`"),
        (fails("cargo test", "Command timed out after 2m 0s"), "`cargo test` can outlast"),
        (fails("cd a && make", "The token '&&' is not a valid statement separator"), "The shell is Windows PowerShell"),
        (fails("cd C:\\a\\b && make", "bash: cd: C:ab: No such file or directory"), "The shell is Bash on Windows"),
        (fails("sleep 60 && gh pr checks", "Blocked: sleep 60 followed by: gh", status="denied"), "The host blocks"),
    ],
)
def test_a_message_that_names_its_cure_needs_no_recovery(call, start):
    assert lesson(times(3, call)).startswith(start)


def test_a_line_that_only_holds_the_program_and_a_common_word_is_not_the_rule():
    sessions = times(3, fails("cargo build", "error: could not find `Cargo.toml`"), ok("cd core && cargo build"))
    [finding] = recommended(sessions, instructions("- The core logic must not shell out to cargo\n"))
    assert finding.draft.corrections == []


NO_TASK = "make: *** No rule to make target 'test'.  Stop."
RECOVERIES = {
    "Use `make check`": [fails("make test", NO_TASK), ok("cat Makefile"), ok("make check")],
    "Use `npx tsc --noEmit`": [fails("npm run typecheck", "npm error Missing script"), ok("npx tsc --noEmit")],
    "Run `chmod +x gradlew`": [
        fails("./gradlew a", "bash: Permission denied"),
        ok("chmod +x gradlew"),
        ok("./gradlew a"),
    ],
    "Run `sqlx prepare` with `DB=…`": [
        fails("sqlx prepare", "error: DB must be set"),
        ok("DB=pg://a:b9x@c sqlx prepare"),
    ],
    "Use `rg`": [fails("grep -r a b", "PreToolUse:Bash hook error: use rg, not grep", status="denied"), ok("rg a b")],
    "Run `npx playwright install`": [
        fails("npx playwright test", "Error: Executable doesn't exist\n 3 failed"),
        ok("npx playwright install"),
        ok("npx playwright test"),
    ],
}


@pytest.mark.parametrize("start", RECOVERIES)
def test_the_fix_that_every_session_shows_is_the_lesson(start):
    assert lesson(times(3, *RECOVERIES[start])).startswith(start)


def test_looking_at_a_thing_does_not_replace_doing_it():
    assert lessons(times(3, fails("gh pr merge 3", "failed to run git: in use"), ok("gh pr view 3"))) == []


@pytest.mark.parametrize(
    "flag", ["-auto-approve", "--kube-insecure-skip-tls-verify", "--skip-ssl-validation", "--no-audit", "--unsafe-perm"]
)
def test_a_flag_that_turns_a_safeguard_off_is_known_by_its_words(flag):
    assert lessons(times(3, fails("ship apply", "error: refused by policy"), ok(f"ship apply {flag}"))) == []
    assert lessons(times(3, fails("ship apply", "error: refused by policy"), ok("ship apply --staged")))


def test_a_scratch_folder_of_one_task_is_not_named_in_the_lesson():
    blocked = fails("uv sync", "error: failed to open `/home/ada/.cache/uv/a`: Operation not permitted")
    assert "`UV_CACHE=/tmp/uv_cache`" in lesson(times(3, blocked, ok("UV_CACHE=/tmp/fix-the-cart uv sync")))
