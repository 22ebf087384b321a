"""The shell's traps, paths, lint, checks that always fail, and other tools."""

import pytest

from afterwit.attempt import Attempt
from afterwit.lesson import line_showing
from afterwit.mine.knowledge import causes, linters
from tests.mine.scenes import ROOT, edit, fails, instructions, lesson, lessons, mine, ok, read, session, times, tool

UNCHECKED = "cart.go:9:2: Error return value is not checked (errcheck)"


@pytest.mark.parametrize("cause", causes.CAUSES, ids=lambda cause: cause.says)
def test_a_known_cause_holds_for_its_example_and_not_its_counter_example(cause):
    assert cause.trigger.error_in(cause.example) and (cause.only_in or causes.cause_of(cause.example) == cause)
    assert not any(line_showing(error, cause.counter_example) for error in cause.errors)


@pytest.mark.parametrize("known", linters.FORMATS, ids=lambda known: known.example[:30])
def test_a_linters_format_holds_for_its_example_and_not_its_counter_example(known):
    [violation] = linters.violations(known.example)
    assert violation.file or violation.rule == "subject-empty"
    assert not list(linters.violations(known.counter_example))


def test_an_unquoted_glob_is_foreseen_only_where_zsh_would_abort():
    [finding] = mine(times(2, fails("grep -r a --include=*.go .", "zsh: no matches found: --include=*.go")))

    assert finding.draft.personal
    assert finding.trigger.matches(Attempt("shell", "grep -r b --include=*.py"))
    assert not finding.trigger.matches(Attempt("shell", "grep -r b --include='*.py' *.md"))


@pytest.mark.parametrize(
    ("word", "verdict"), [("docs/*.pdf", "needs_evidence"), ("--include=*.go", "recommend"), ("[id].ts", "recommend")]
)
def test_in_a_long_history_a_glob_that_only_finds_no_file_is_worth_no_line(word, verdict):
    [finding] = mine(times(20, ok("make")) + times(4, fails(f"grep a {word}", f"zsh: no matches found: {word}")))
    assert (finding.verdict, finding.delivery.form) == (verdict, "guard")


def test_a_path_that_the_instructions_misname_is_corrected_there():
    sessions = times(2, read("lint.yml", "File does not exist."), read("lint.yaml"))
    [finding] = mine(sessions, instructions("See `lint.yml` for the rules.\n"))
    assert [one.new for one in finding.draft.corrections] == ["See `lint.yaml` for the rules."]


def test_a_corrected_entry_joins_the_one_that_names_the_same_path():
    sessions = times(2, read("lint.yml", "File does not exist."), read("lint.yaml"))
    [finding] = mine(sessions, instructions("- `lint.yaml`: the linters\n- `lint.yml`: their rules\n"))
    assert [one.new for one in finding.draft.corrections] == ["- `lint.yaml`: the linters, and their rules"]


def test_a_path_that_has_been_read_since_is_not_missing():
    sessions = [*times(4, read("docs/a.md", "File does not exist."), read("a.md")), session(read("docs/a.md"))]
    assert not mine(sessions)


def test_paths_that_fail_after_an_earlier_cd_are_one_lesson():
    lost = fails("cd web && make", "bash: cd: web: No such file or directory", cwd=f"{ROOT}/web")
    assert "absolute path" in lesson(times(4, edit("web/a.ts"), lost))


def test_a_lint_rule_counts_only_where_the_sessions_own_edit_broke_it():
    lint = fails("make lint", UNCHECKED)
    assert "Check returned errors" in lesson(times(3, edit("cart.go"), lint))
    assert not [f for f in mine(times(3, edit("other.go"), lint)) if f.kind == "lint_rule"]
    assert not [f for f in mine(times(3, lint, edit("cart.go"), lint)) if f.kind == "lint_rule"]


def test_a_lint_rule_with_no_known_habit_is_a_lead():
    [finding] = mine(times(3, edit("a.md"), fails("make lint", "a.md:3:1 MD033/no-inline-html Inline HTML")))
    assert (finding.kind, finding.verdict) == ("lint_rule", "needs_evidence")


def test_a_check_that_trips_on_a_file_nobody_edited_is_named():
    vet = fails("go vet ./...", "old/map.go:204:13: possible misuse of unsafe.Pointer")
    assert lesson(times(4, edit("cart.go"), vet)).startswith("`go vet` has a standing complaint about `old/map.go`")
    assert not lessons(times(4, edit("old/map.go"), vet))


def test_a_test_that_fails_whatever_is_changed_is_a_lead():
    sessions = [
        session(edit(f"m{n}.py"), fails("pytest", "FAILED tests/test_io.py::test_scan - Timeout")) for n in range(3)
    ]
    assert [(f.verdict, "test_scan" in f.title) for f in mine(sessions)] == [("needs_evidence", True)]


def test_a_test_that_fails_in_most_sessions_is_named_until_it_passes():
    broken = fails("pytest", "FAILED tests/test_io.py::test_scan - Timeout")
    sessions = [session(edit(f"m{n}.py"), broken) for n in range(4)]
    assert lesson(sessions).startswith("The test `tests/test_io.py::test_scan` fails in `pytest` whatever")
    assert not lessons([*sessions, *times(2, ok("pytest"))])
    assert not lessons(times(4, edit(), broken, edit(), ok("pytest")))


def test_tests_that_only_share_a_name_are_no_standing_failure():
    reports = (f"--- FAIL: TestHandle (0.00s)\nm{n}_test.go:28: got 11{n}, want 3" for n in range(5))
    assert not lessons([session(fails("go test ./...", report)) for report in reports])


def test_a_file_that_has_moved_is_known_by_what_was_opened_next():
    steps = read("docs/rules.md", "File does not exist."), ok("ls docs"), read("docs/spec/sums.md")
    [finding] = mine(times(3, *steps), instructions("See `docs/rules.md`.\n"))
    assert [one.new for one in finding.draft.corrections] == ["See `docs/spec/sums.md`."]


def test_a_check_that_trips_on_a_folder_where_nobody_works():
    def run(n):
        return session(edit(), fails("npm run format:check", f"[warn] .notes/{n}/a.md\n[warn] Code style issues found"))

    assert "also checks `.notes/`" in lesson([run(n) for n in range(4)])
    assert not lessons([session(edit("apps/web/.notes/0/a.md")), *map(run, range(4))])


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("header must not be longer than 72 characters, current length is 8{n} [header-max-length]", "within 72 char"),
        ("scope must be one of [api, web] [scope-enum]", "one of the scopes `api` or `web`"),
    ],
)
def test_a_rule_for_commit_messages_takes_its_limit_from_the_complaints(complaint, advice):
    reports = (f"✖   {complaint.format(n=n)}\n✖   found 1 problems" for n in range(3))
    assert advice in lesson([session(fails("git commit -m a", report)) for report in reports])


def test_a_file_that_a_hook_guards_is_named():
    blocked = tool("Edit", "edit", f"{ROOT}/gen/a.ts", "PreToolUse:Edit hook error: it is generated", status="denied")
    assert lesson(times(3, blocked)) == "Do not edit `gen/a.ts`: a hook blocks that."
    assert not lessons(times(3, blocked, edit("gen/a.ts")))


def test_edits_that_miss_on_tabs():
    missed = tool("Edit", "edit", f"{ROOT}/a.ts", "String to replace not found in file.", detail="    go();")
    assert "tabs" in lesson(times(3, missed, tool("Edit", "edit", f"{ROOT}/a.ts", detail="\tgo();")))
    assert not mine(times(3, missed, tool("Edit", "edit", f"{ROOT}/a.ts", detail="    stop();")))


def test_a_file_too_large_to_read_is_named():
    assert "`big.go` is too large" in lesson(times(3, read("big.go", "File content exceeds maximum allowed tokens")))


def test_a_skill_that_does_not_exist_is_corrected_where_it_is_named():
    steps = tool("Skill", "skill", "ship", "Unknown skill: ship"), tool("Skill", "skill", "release")
    [finding] = mine(times(2, *steps), instructions("To ship, run `/ship`.\n"))
    assert [one.new for one in finding.draft.corrections] == ["To ship, run `/release`."]


def test_an_argument_that_a_tool_always_needs():
    failing = tool("mcp__crm__find", "mcp", error="Error: a region is required", detail='{"name": "a"}')
    working = tool("mcp__crm__find", "mcp", detail='{"name": "a", "region": "eu"}')
    assert lesson(times(3, failing, working)).startswith("Always give `mcp__crm__find` its `region`")
    assert not lessons([*times(3, failing, working), session(tool("mcp__crm__find", "mcp", detail='{"name": "b"}'))])


def test_a_search_that_finds_nothing_has_not_failed():
    assert not mine(times(4, fails("rg TODO", ""), ok("ls")))


def test_a_right_path_that_nobody_has_used_for_long_may_be_gone_too():
    missed = times(3, read("docs/a.md", "File does not exist."), read("docs/old/a.md"))
    assert lessons(missed) and not lessons([*missed, *times(20, read("src/cart.py"))])


def test_an_error_that_many_commands_meet_is_one_lead():
    error = "RuntimeError: the licence server cannot be reached"
    lines = ["render a"] * 3 + ["export-pdf", "convert b", "preview c", "print-all"]
    [finding] = mine([session(fails(line, error)) for line in lines])
    assert finding.sessions == len(lines)
