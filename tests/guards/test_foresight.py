"""Kinds of trap from other languages and systems: which later calls are stopped, and what a failure is told."""

import pytest

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"


def missing(program):
    return f"/bin/bash: line 1: {program}: command not found"


@pytest.fixture
def learn(work, cli):
    def from_sessions(*sessions):
        for calls in sessions:
            work.session(calls)
        cli("reflect")
        cli("apply", "--yes", "--guard")
        return lambda line, *error: cli("check", line, *(("--error", *error) if error else ()), "--json").json

    return from_sessions


@pytest.mark.parametrize("setup", ["source .venv/bin/activate &&", 'export PATH="$HOME/.local/bin:$PATH" &&'])
def test_a_program_that_needs_its_shell_set_up_is_stopped_only_without_that(learn, setup):
    ask = learn(*[[("pytest -q", missing("pytest"), 127), (f"{setup} pytest -q", "9 passed", 0)]] * 2)
    assert setup in ask("pytest tests/api")["stop"] and setup in ask("pytest", missing("pytest"))["hint"]
    assert ask(f"{setup} pytest")["stop"] is None


def test_a_guard_for_a_missing_program_lets_another_setup_through(learn):
    ask = learn(*[[("pytest -q", missing("pytest"), 127), ("uv run pytest -q", "9 passed", 0)]] * 2)
    assert [bool(ask(line)["stop"]) for line in ("pytest", ". env/bin/activate; pytest")] == [True, False]


def test_scripts_that_lack_a_module_are_hinted_and_stop_no_other_script(learn):
    ask = learn(*([(f"python3 {one}.py", NO_YAML, 1), (f"uv run python {one}.py", "", 0)] for one in "abc"))
    assert ask("python3 d.py")["stop"] is None and "uv run python" in ask("python3 d.py", NO_YAML)["hint"]


def test_a_flag_that_belongs_after_the_dashes_is_stopped_only_before_them(learn):
    error = "error: unexpected argument '--nocapture' found"
    ask = learn(*([(f"cargo test {a} --nocapture", error, 1), (f"cargo test {a} -- --nocapture", "", 0)] for a in "ab"))
    assert "`-- --nocapture`" in ask("cargo test --nocapture")["stop"]
    assert ask("cargo test -- --nocapture")["stop"] is None


@pytest.mark.parametrize(
    ("line", "error", "then", "told"),
    [
        ("head a.txt | cat -A", "cat: illegal option -- A", "head a.txt | od -c", "`od -c`"),
        ("grep -oP 'v1' a.txt", "grep: invalid option -- P", "grep -oE 'v1' a.txt", "`grep -oE`"),
        ("head a.txt | cat -A", "cat: illegal option -- A", "git log | wc -l", None),
        ("git show --no-stat", "fatal: unrecognized argument: --no-stat", "git show", None),
        ("timeout 9 make", missing("timeout"), "make", None),
        ("sleep 60; make", "Blocked: sleep 60 followed by: make. To wait, use an until-loop.", "make", None),
    ],
)
def test_a_hint_says_what_worked_instead_or_is_not_given(learn, line, error, then, told):
    hint = learn([(line, error, 1), (then, "fine", 0)])(line, error)["hint"]
    assert told in hint if told else hint is None


def test_the_fix_for_one_test_is_not_hinted_for_another_that_fails_alike(learn):
    def report(test):
        return f"tests/test_a.py:19: AssertionError\nFAILED tests/test_a.py::{test} - assert 8 == 0\n1 failed"

    ask = learn(
        [("pytest", "9 passed", 0)] * 3,
        [("pytest", report("test_day"), 1), ("TZ=UTC pytest", "9 passed", 0)],
        [("pytest", "9 passed", 0)] * 3,
    )
    assert [bool(ask("pytest", report(test))["hint"]) for test in ("test_day", "test_total")] == [True, False]


@pytest.mark.parametrize(("usual", "is_hinted"), [("e2e", True), ("src", False)])
def test_a_folder_is_hinted_only_if_the_command_mostly_runs_there(learn, usual, is_hinted):
    error = "pattern ./...: directory prefix . does not contain main module"
    ask = learn(
        [(f"cd {usual} && go vet ./...", "", 0)] * 3, [("go vet ./...", error, 1), ("cd e2e && go vet ./...", "", 0)]
    )
    assert bool(ask("go vet ./...", error)["hint"]) == is_hinted


def test_where_sessions_agree_on_no_fix_for_a_missing_module_the_last_is_hinted(learn):
    fixes = ("uv run --extra grid pytest", "uv run --group geo pytest", "uv run --all-extras pytest")
    passing = [("uv run pytest", "9 passed", 0)] * 3
    ask = learn(*([("uv run pytest", NO_YAML, 1), (fix, "9 passed", 0), *passing] for fix in fixes))
    assert "--all-extras" in ask("uv run pytest", NO_YAML)["hint"]


def test_a_guard_stands_down_when_transcripts_show_its_call_working(learn):
    ask = learn(*[[("tsc -b", missing("tsc"), 127), ("npx tsc -b", "", 0)]] * 2)
    assert ask("tsc")["stop"]
    assert learn([("tsc -b; echo done", "done", 0)] * 2)("tsc")["stop"]
    assert learn([("tsc -b", "", 0)] * 2)("tsc")["stop"] is None


def test_a_right_instruction_that_is_ignored_is_left_as_it_is(learn, project):
    (project / "CLAUDE.md").write_text(text := "- Always run `mix test` with `MIX_ENV=ci`.\n")
    ask = learn(*[[("mix test", "** (Mix) MIX_ENV must be ci", 1), ("MIX_ENV=ci mix test", "0 failures", 0)]] * 3)
    assert ask("mix test")["stop"] and (project / "CLAUDE.md").read_text() == text
