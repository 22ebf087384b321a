"""Only a session whose checkout held a lesson counts for it or against it."""

import os
import subprocess

import pytest

from tests.support.lessons import counts

TEAMMATES = "Use `pnpm test`, not `npm test`, which fails here."


def git(work, *arguments, cwd=None):
    """Runs between two sessions, by their clock."""
    work.clock += 600
    dates = dict.fromkeys(("GIT_COMMITTER_DATE", "GIT_AUTHOR_DATE"), f"{int(work.clock)} +0000")
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *map(str, arguments)]
    subprocess.run(command, cwd=cwd or work.project, env=os.environ | dates, check=True, capture_output=True)
    for path in (cwd or work.project).glob("*.md"):
        os.utime(path, (work.clock,) * 2)


@pytest.fixture
def repository(work):
    """The lesson is applied, and not committed."""
    git(work, "init", "-b", "main")
    git(work, "add", ".")
    git(work, "commit", "-m", "Begin")
    work.play("x" * 6)
    work.apply()
    return work


def test_a_worktree_has_a_lesson_only_once_it_has_its_commit(repository, home):
    work, other = repository, home / "other"
    git(work, "worktree", "add", "-b", "other", other)
    work.play("xxx", cwd=other)
    work.play(".")
    assert counts(work.lesson()) == [(6, 6), (0, 1)]
    git(work, "commit", "-am", "Learn")
    git(work, "merge", "main", cwd=other)
    work.play("..", cwd=other)
    assert counts(work.lesson()) == [(6, 6), (0, 3)]
    git(work, "worktree", "remove", other)
    assert counts(work.lesson()) == [(6, 6), (0, 3)]


def test_a_worktree_that_was_given_the_file_has_the_lesson(repository, home):
    git(repository, "worktree", "add", "-b", "other", home / "other")
    (home / "other/CLAUDE.md").write_bytes(repository.rules.read_bytes())
    repository.play("x.", cwd=home / "other")
    assert counts(repository.lesson()) == [(6, 6), (1, 2)]


def test_sessions_on_another_branch_are_left_out_though_nobody_looked_meanwhile(repository):
    work = repository
    git(work, "checkout", "-b", "feat")
    work.play(".")
    git(work, "commit", "-am", "Learn")
    work.play(".")
    git(work, "checkout", "main")
    work.play("xxxx")
    git(work, "checkout", "feat")
    work.play(".")
    assert counts(work.lesson()) == [(6, 6), (0, 3)]


def test_a_deletion_dates_from_its_commit_and_a_rewording_or_a_move_is_none(repository):
    work = repository
    git(work, "commit", "-am", "Learn")
    learned = work.rules.read_text("utf-8")
    work.rules.write_text("# Shop\n\n- Run the test script with `pnpm test`.\n")
    git(work, "commit", "-am", "Reword")
    work.play(".")
    work.rules.write_text("@AGENTS.md\n")
    (moved := work.project / "AGENTS.md").write_text(learned, "utf-8")
    git(work, "add", ".")
    git(work, "commit", "-m", "Move")
    work.play(".")
    moved.write_text("# Shop\n")
    git(work, "commit", "-am", "Forget")
    work.play("xxxx")
    moved.write_text("# Shop\n\n- Taxes are rounded last.\n")
    git(work, "commit", "-am", "Round")
    assert counts(work.lesson()) == [(6, 6), (0, 2)]


def test_an_inherited_lesson_keeps_its_totals_when_it_is_reworded_moved_or_deleted(work):
    def commit(name, line):
        (work.project / name).write_text(f"# Shop\n\n## Lessons\n\n- {line}\n")
        git(work, "add", ".")
        git(work, "commit", "-m", "Edit")
        return work.cli("impact", "--json").json

    git(work, "init")
    work.play("x" * 6)
    commit("CLAUDE.md", TEAMMATES)
    work.play("." * 6)
    (first,) = work.cli("impact", "--json").json["lessons"]
    reworded = commit("CLAUDE.md", line := "Run `pnpm test`, as `npm test` has no script.")
    work.rules.write_text("@AGENTS.md\n")
    moved, deleted = commit("AGENTS.md", line), commit("AGENTS.md", "Be kind.")
    for (now,) in (reworded["lessons"], moved["lessons"], deleted["former"]):
        assert (now["id"], now["text"], counts(now)) == (first["id"], line, [(6, 6), (0, 6)])
    assert (deleted["lessons"], deleted["totals"]["saved"]["calls"]) == ([], 6)


def test_a_lesson_whose_file_is_no_longer_tracked_keeps_its_sessions(repository):
    git(repository, "commit", "-am", "Learn")
    git(repository, "rm", "--cached", "CLAUDE.md")
    git(repository, "commit", "-m", "Keep it private")
    repository.play("...")
    repository.rules.write_text(f"# Notes\n{repository.rules.read_text()}")
    git(repository, "status")
    assert counts(repository.lesson()) == [(6, 6), (0, 3)]


@pytest.fixture
def inherited(work):
    def commit(*lines):
        work.rules.write_text("# Shop\n\n## Lessons\n\n" + "".join(f"- {line}\n" for line in lines))
        git(work, "add", ".")
        git(work, "commit", "-m", "Edit")
        return work.cli("impact", "--json").json

    git(work, "init", "-b", "main")
    work.play("x" * 6)
    commit(TEAMMATES)
    work.play("." * 6)
    work.cli("impact")
    return commit


def test_an_older_worktree_does_not_bring_back_a_deleted_inherited_lesson(work, inherited, home, monkeypatch):
    git(work, "worktree", "add", "-b", "other", home / "other")
    inherited("Be kind.")
    monkeypatch.chdir(home / "other")
    work.cli("impact")
    monkeypatch.chdir(work.project)
    assert work.cli("impact", "--json").json["lessons"] == []


def test_an_inherited_line_that_returns_beside_its_rewording_takes_nothing_from_it(inherited):
    (first,) = inherited(reworded := "Never run `npm test` or `npm start`.")["lessons"]
    both = {one["text"]: one["id"] for one in inherited(reworded, TEAMMATES)["lessons"]}
    assert both[reworded] == first["id"] != both[TEAMMATES]
