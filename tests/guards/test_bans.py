"""A guard from the person's own words, and the check before a turn ends."""

import json

import pytest

from afterwit.attempt import Attempt
from afterwit.errors import AfterwitError, RefusedError
from afterwit.guards import patterns
from afterwit.guards.drafting import trigger_of
from afterwit.guards.marks import Marks
from afterwit.hosts.projects import project_at
from tests.support.guards import NO_FORCE, Host, write_guards
from tests.support.lessons import Work

FROZEN = '[guards.frozen]\nreason = "They are frozen."\npaths = ["db/legacy/*"]\n'
NO_PRINT = '[guards.print]\nreason = "Use the logger."\npaths = ["*.py"]\npattern = \'\\bprint\\(\'\n'
LINT = '[guards.lint]\nreason = "Run `ruff check`."\nbefore_done = true\ncommands = ["ruff check"]\n'


def test_a_ban_holds_however_often_and_by_whatever_name_it_is_tried(by_hand, project):
    host = by_hand(FROZEN)
    (project / "db").mkdir()
    assert all(host.edit(path) for path in (project / "db/legacy/1.sql", "db/legacy/1.sql", "src/../db/legacy/a/2.sql"))
    assert host.edit("legacy/1.sql", cwd=str(project / "db"))
    assert host.edit("db/new/1.sql") is None


def banning(words, reason="Never do that."):
    return f'[guards.ban]\nreason = "{reason}"\ncommands = ["{words}"]\n'


@pytest.mark.parametrize(
    ("words", "stopped", "allowed"),
    [
        ("pip", ["/usr/bin/pip list", "\\pip", "pip.exe list"], [".venv/bin/pip list", "uv run pip", "pip --help"]),
        (
            "prisma migrate reset",
            [f"{start}prisma migrate reset" for start in ("npx ", "pnpm exec ", "pnpm ", "./node_modules/.bin/")],
            ["npx prisma migrate dev", "npx prisma migrate reset --help", "echo prisma migrate reset"],
        ),
        ("pip install", ["python -m pip install a", "uv run python3 -m pip install a"], ["uv pip install a"]),
        ("pip install", ["pip3 install a", "pip3.12 install a"], ["pip3 list", "pipx install a"]),
        (
            "prisma migrate reset",
            [
                f"{start} migrate reset"
                for start in ("npx -y prisma", "npx prisma@6", "pnpm -F api exec prisma", "pnpm -F api prisma")
            ],
            ["npx echo prisma migrate reset", "pnpm add prisma migrate reset", "git -C a prisma migrate reset"],
        ),
        ("alembic downgrade", ["uv run --env-file .env alembic downgrade -1"], ["uv --quiet add alembic downgrade"]),
        ("pnpm dev", ["pnpm run dev", "pnpm -F api run dev"], ["pnpm run dev:docs"]),
        ("npm test", ["npm run test -- a", "npm run -s test"], ["npm run test:unit", "pnpm test"]),
        ("pnpm run lint", ["pnpm lint"], ["pnpm add lint"]),
        ("pnpm run", ["pnpm run dev"], ["pnpm install"]),
        ("bun test", ["bun test"], ["bun run test"]),
        ("npm publish", ["npm.cmd publish"], ["npm.cmd test"]),
        ("python", ["python a.py"], ["python3 a.py"]),
        ("sqlite3 shop.db", ["/usr/bin/sqlite3 shop.db"], ["sqlite shop.db"]),
        (
            "./bin/ship.sh",
            ["bin/ship.sh", "bash bin/ship.sh now", "cd bin && ./ship.sh"],
            ["cat bin/ship.sh", "./ship.sh", "docs/ship.sh"],
        ),
        ("make ship", ["make ENV=prod ship", "make build ship"], ["make build -C ship", "make shipping"]),
        (
            "npm",
            ["case $x in a) npm i;; esac"],
            ["[[ $x =~ (npm|a) ]]", "case $x in a|npm) b;;\nnpm) c;; esac", "npm() { b; }"],
        ),
    ],
)
def test_a_ban_knows_its_call_in_any_spelling(by_hand, words, stopped, allowed):
    host = by_hand(banning(words))
    assert [line for line in stopped + allowed if host.before(line)] == stopped


def test_a_ban_lets_through_the_runner_that_its_reason_asks_for(by_hand):
    host = by_hand(banning("alembic upgrade", "Use `uv run alembic upgrade`."))
    assert [bool(host.before(f"{runner} alembic upgrade")) for runner in ("", "poetry run", "uv run")] == [1, 1, 0]


def test_a_ban_lets_through_the_script_that_its_reason_asks_for(by_hand):
    host = by_hand(banning("pnpm deploy", "Use `pnpm run deploy`."))
    assert [bool(host.before(line)) for line in ("pnpm deploy", "pnpm run deploy")] == [True, False]


def test_a_ban_lets_through_the_edition_that_its_reason_asks_for(by_hand):
    host = by_hand(banning("pip install", "Use `pip3` and not `pip`."))
    assert [bool(host.before(f"{pip} install a")) for pip in ("pip", "pip3")] == [True, False]


@pytest.mark.parametrize(
    ("words", "reason", "line"),
    [
        ("npm test", "Never run npm test: it wipes the data.", "npm run test"),
        ("./ship.sh", "Leave ./ship.sh to me.", "sh ship.sh"),
        ("prisma migrate reset", "Never run `npx prisma migrate reset`.", "npx prisma migrate reset"),
        ("prisma migrate reset", "Use `npx prisma migrate dev`.", "npx prisma migrate reset"),
    ],
)
def test_a_reason_that_only_names_a_runner_lets_nothing_through(by_hand, words, reason, line):
    assert by_hand(banning(words, reason)).before(line)


def test_a_worktree_inside_its_main_checkout_is_judged_by_its_own_paths(by_hand, project):
    (tree := project / ".claude/worktrees/feat").mkdir(parents=True)
    (tree / ".git").write_text(f"gitdir: {project}/.git/worktrees/feat")
    host = by_hand('[guards.a]\nreason = "No."\npaths = [".claude/*"]\n')
    assert host.edit(tree / ".claude/settings.json", cwd=str(tree)) and not host.edit(tree / "app.py", cwd=str(tree))


def test_a_ban_for_every_project_holds_in_a_repository_beside_this_one(by_hand, project):
    (project.parent / "other/.git").mkdir(parents=True)
    assert by_hand(FROZEN).edit(project.parent / "other/db/legacy/1.sql")


def test_a_ban_on_a_path_goes_by_the_file_wherever_the_session_stands(by_hand, project, cli, home):
    (nested := project / "vendor/lib/.git").mkdir(parents=True)
    Work(home, project, cli).play("x")
    cli("reflect")
    host = by_hand(f"{FROZEN}projects = [{json.dumps(project_at(project).key)}]\n")
    for cwd in (nested.parent, project.parent):
        assert host.edit(project / "db/legacy/1.sql", cwd=str(cwd))
    assert not host.edit(project.parent / "db/legacy/1.sql", cwd=str(project.parent))


def test_a_ban_on_a_path_takes_brackets_and_accents_as_they_are_and_keeps_to_the_project(by_hand):
    host = by_hand('[guards.a]\nreason = "No."\npaths = ["app/[slug]/*", "gelées/*", "*.lock"]\n')
    assert host.edit("app/[slug]/page.tsx") and host.edit("gele\u0301es/a") and host.edit("uv.lock")
    assert not host.edit("/srv/elsewhere/uv.lock")


@pytest.mark.parametrize(
    ("name", "tool", "arguments"),
    [
        ("codex", "Bash", {"command": "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: db/legacy/1\nE"}),
        ("copilot", "multi_replace_string_in_file", {"replacements": [{"filePath": "a"}, {"filePath": "db/legacy/1"}]}),
        ("pi", "edit", {"path": "@db/legacy/1"}),
    ],
)
def test_a_ban_on_a_path_holds_on_a_hosts_other_ways_to_edit(cli, project, monkeypatch, capfd, name, tool, arguments):
    write_guards(FROZEN)
    cli("install", name, "--yes")
    assert Host(monkeypatch, capfd, project, name).before(tool=tool, arguments=arguments)


def test_a_call_that_is_asked_about_twice_is_stopped_twice_and_counted_once(by_hand, store):
    host = by_hand(FROZEN)
    assert host.edit("db/legacy/1.sql", tool_use_id="one") and host.edit("db/legacy/1.sql", tool_use_id="one")
    assert Marks(store.home).stops("frozen") == 1


def test_a_pattern_is_looked_for_in_new_text_alone(by_hand):
    host = by_hand(NO_PRINT)
    assert host.edit("a.py", "print(1)") and host.before(
        tool="Write", arguments={"file_path": "a.py", "content": "print()"}
    )
    assert host.edit("a.py", "pprint(1)") is None and host.edit("a.md", "print(1)") is None
    assert host.before(tool="Edit", arguments={"file_path": "a.py", "old_string": "print(1)", "new_string": ""}) is None
    around = {"file_path": "a.py", "old_string": "print(1)\nx = 1", "new_string": "if y:\n    print(1)\nx = 2"}
    assert host.before(tool="Edit", arguments=around) is None


@pytest.mark.parametrize(
    ("content", "is_stopped"),
    [("print(1)\nx = 2\n", False), ("if y:\n    print(1)\n", False), ("print(2)\n", True), ("print(1)\n" * 2, True)],
)
def test_a_file_that_is_written_whole_is_judged_by_the_lines_that_it_gains(by_hand, project, content, is_stopped):
    (project / "a.py").write_bytes("print(1)\r\nx = 1\r\n".encode("utf-8-sig"))
    reason = by_hand(NO_PRINT).before(tool="Write", arguments={"file_path": "a.py", "content": content})
    assert bool(reason) == is_stopped


def test_a_ban_holds_for_what_a_here_document_runs(by_hand):
    host = by_hand(NO_FORCE)
    assert host.before("gh pr create -F - <<EOF\nDo not run `git push --force` here.\nEOF")
    assert not host.before("gh pr create -F - <<'EOF'\nDo not run `git push --force` here.\nEOF")


def test_each_file_of_a_patch_is_judged_by_its_own_new_lines(cli, project, monkeypatch, capfd):
    write_guards(NO_PRINT)
    cli("install", "codex", "--yes")
    host = Host(monkeypatch, capfd, project, "codex")
    patch = "*** Begin Patch\n*** Update File: a.md\n+print(1)\n*** Update File: b.py\n-print(2)\n+{}\n*** End Patch"
    assert [bool(host.before(patch.format(new), tool="apply_patch")) for new in ("log(2)", "print(3)")] == [False, True]


@pytest.mark.parametrize(
    ("words", "stopped", "allowed"),
    [
        ("git push --force", "git -C api push origin --force", "git push --force-with-lease"),
        ("rm -rf", "cd a && rm -f -r build", "rm -r build"),
        ("`npm install`", "sudo npm install left-pad", "npm run install"),
        ("git add .", "git add .", "git add .gitignore"),
    ],
)
def test_a_commands_words_hold_in_any_order(project, words, stopped, allowed):
    trigger = trigger_of(project, command=words)
    assert [trigger.matches(Attempt("shell", line)) for line in (stopped, allowed)] == [True, False]


@pytest.mark.parametrize(
    ("glob", "stopped", "allowed"),
    [
        ("db/legacy/**", "db/legacy/a/1.sql", "db/legacy2/1.sql"),
        ("./db/legacy/", "db/legacy/1.sql", "x/db/legacy/1.sql"),
        ("db\\legacy", "db/legacy/1.sql", "db/legacy.sql"),
        ("**/*.lock", "uv.lock", "uv.lock.md"),
        ("src/**/gen.py", "src/gen.py", "src/regen.py"),
        ("go.sum", "tools/go.sum", "cargo.sum"),
    ],
)
def test_a_path_is_taken_as_people_type_it(project, glob, stopped, allowed):
    trigger = trigger_of(project, path=glob)
    assert [trigger.matches(Attempt("edit", path)) for path in (stopped, allowed)] == [True, False]


@pytest.mark.parametrize("given", [{}, {"command": "a && b"}, {"command": "a", "path": "b"}, {"command": "X=1"}])
def test_words_that_name_no_one_call_are_refused(project, given):
    with pytest.raises(AfterwitError):
        trigger_of(project, **given)


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*b", r"(\w)\1", ".*a.*b.*c", "(", "x*", "a" * 301, "(?=(a*)*b)"])
def test_a_pattern_that_is_broken_idle_or_could_hang_is_refused(pattern):
    with pytest.raises(RefusedError):
        patterns.check(pattern)


def edited(host, path="a.py", **fields):
    host.send("PostToolUse", tool_name="Edit", tool_input={"file_path": path}, tool_response={}, **fields)


def test_a_check_with_paths_is_due_only_for_edits_of_those(by_hand):
    host = by_hand(f'{LINT}paths = ["*.py"]\n')
    edited(host, "README.md")
    assert host.send("Stop") == {}
    edited(host, "src/a.py")
    host.after("ruff check", "All checks passed!")
    assert host.send("Stop") == {}
    edited(host, "src/a.py")
    assert host.send("Stop")["decision"] == "block"


def test_a_turn_with_unchecked_edits_is_told_once(by_hand):
    host = by_hand(LINT)
    assert host.send("Stop") == {}
    edited(host, agent_id="a-subagent")
    assert "ruff check" in host.send("Stop")["reason"]
    edited(host)
    assert [host.send("Stop"), host.send("Stop")] == [{}, {}]
    edited(host)
    assert host.send("Stop")["decision"] == "block"


@pytest.mark.parametrize(
    ("line", "output", "failed", "is_told"),
    [
        ("cd src && ruff check .", "All checks passed!", False, False),
        ("uv run ruff check", "All checks passed!", False, False),
        ("python -m ruff check", "All checks passed!", False, False),
        ("uv run ruff check || true", "", False, True),
        ("ruff check --help", "Usage", False, True),
        ("ruff check .", "Found 1 error.", True, True),
        ("ruff check . | tail", "a.py:1:1: F401 unused\nFound 1 error.", False, True),
        ("echo ruff check", "ruff check", False, True),
    ],
)
def test_only_a_check_that_passed_counts(by_hand, line, output, failed, is_told):
    host = by_hand(LINT)
    edited(host)
    host.after(line, output, failed)
    edited(host, "/tmp/notes.md")
    assert bool(host.send("Stop")) == is_told


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ('git commit -m "--no-verify"', False),
        ("timeout 9 git commit -am '--no-verify'", False),
        ('git commit -m "--no-verify" --no-verify', True),
        ('git commit "--no-verify" -m a', True),
        ("git commit --amend '--no-verify'", True),
    ],
)
def test_a_message_that_looks_like_a_flag_is_none(by_hand, line, is_stopped):
    host = by_hand(f'{banning("git commit")}has = ["--no-verify"]\n')
    assert bool(host.before(line)) == is_stopped


def test_a_ban_on_a_path_holds_by_either_name_of_a_linked_folder(by_hand, project):
    for folder in ("db/legacy", "shared"):
        (project / folder).mkdir(parents=True)
    (project / "old").symlink_to("db/legacy")
    (project / "vendor").symlink_to("shared")
    host = by_hand('[guards.a]\nreason = "No."\npaths = ["db/legacy/*", "vendor/*"]\n')
    assert host.edit("old/1.sql") and host.edit(project / "vendor/a.js") and not host.edit("db/2.sql")


def test_a_turn_that_was_cut_short_after_its_reminder_does_not_cost_the_next_one(by_hand):
    host = by_hand(LINT)
    for _ in range(2):
        host.after("echo x > a.py")
        assert "ruff check" in host.send("Stop", stop_hook_active=False)["reason"]
