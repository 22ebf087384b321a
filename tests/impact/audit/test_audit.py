import os
import shutil
import subprocess

import pytest

from afterwit.impact.audit.references import lines_of
from afterwit.session import Call
from tests.support.lessons import FAILS, WORKS
from tests.support.secrets import PLANTED


def ran(*commands):
    return [(command, "", 0) for command in commands]


def tool(kind, path, error=""):
    return [Call("", "", kind, path, output=error, status="failed" if error else "ok")]


def audit(work, text):
    work.rules.write_text(text, encoding="utf-8")
    return work.cli("impact", "--existing", "--json").json


@pytest.mark.parametrize(
    ("text", "steps", "status"),
    [
        ("- Run `pnpm test`.", [WORKS], "followed"),
        ("- Run `pnpm test`.", [("pnpm test", "FAIL a.test.ts\nAssertionError: 1 is not 2", 1)], "followed"),
        ("- Run `npm test`.", [FAILS, WORKS], "causing_failures"),
        ("- Run `pnpm test`.", ran("npm test"), "ignored"),
        ("- Run `make test`.", ran("pytest -q"), "ignored"),
        ("Run the tests:\n```sh\nmake test\n```", ran("pytest -q"), "ignored"),
        ("Run the tests:\n```sh\nvitest --watch\n```", ran("npm test"), "never_relevant"),
        ("## Scripts\n- `npm run test` - watch mode", ran("vitest"), "never_relevant"),
        ("- Run `pnpm test`.", ran("git status"), "never_relevant"),
        ("- Use `pnpm test`, not `npm test`.", [WORKS], "followed"),
        ("- Use `pnpm test`, not `npm test`.", [FAILS, WORKS], "ignored"),
        ("- Never use `npm`; use `pnpm`.", ran("npm ci"), "ignored"),
        ("- Never use npm.", ran("npm ci"), "ignored"),
        ("```sh\nruff format   # tidy\n```", ran("uv run ruff format src"), "followed"),
        ("```sh\ngh issue view <number> --json title\n```", ran("gh issue view 7"), "followed"),
        ("- Never run `git push --force`.", ran("git status"), "never_relevant"),
        ("- Never run `git push --force`.", ran("git push origin main"), "followed"),
        ("- Never run `git push --force`.", ran("git push origin main --force"), "ignored"),
        ("## Forbidden\n- `git stash` - it hides others' work", ran("git stash"), "ignored"),
        ("## Niemals\n- `git stash`", ran("git stash"), "ignored"),
        ("- `git stash` is forbidden.", ran("git stash"), "ignored"),
        ("- Never commit without running `make lint`.", ran("make lint"), "followed"),
        ("- Before every commit, run `make lint`.", ran("git commit -m x"), "ignored"),
        ("- Before pushing, remind the user to run `make ci`.", ran("git push"), "never_relevant"),
        ("See [the guide](docs/guide.md).", tool("read", "docs/guide.md"), "followed"),
        ("See `docs/guide.md`.", tool("read", "docs/guide.md", "File does not exist."), "causing_failures"),
        ("Notes are in `docs/`.", tool("read", "docs/guess.md", "File does not exist."), "never_relevant"),
        ("- Never edit `src/generated/`.", tool("edit", "src/generated/a.ts"), "ignored"),
        ("- Never edit `src/generated/`.", tool("read", "src/generated/a.ts"), "followed"),
        (
            "See `src/old/`.",
            [("find src/old | head", "find: src/old: No such file or directory", 0)],
            "causing_failures",
        ),
        ("- Never use sed/cat to read a file.", ran("cat a.txt"), "ignored"),
        ("- Never use sed/cat to read a file.", ran("sed -i s/a/b/ a.txt", "cat > b.txt"), "never_relevant"),
        ("```sh\nmake test  # go test ./...\n```", ran("go test ./api"), "followed"),
        ("- Rewinding goes through `git reset --hard`.", ran("git reset a.txt"), "never_relevant"),
        ("- Never commit `.env`.", ran("git add .env"), "ignored"),
        ("- Never commit `.env`.", tool("read", ".env", "File does not exist."), "never_relevant"),
    ],
)
def test_a_line_is_held_against_the_sessions(work, text, steps, status):
    work.session(steps)
    work.session(steps)
    (line,) = audit(work, text)["lines"]
    assert line["status"] == status
    assert line["sessions"] == (0 if status == "never_relevant" else 2)
    assert line["tokens"] == -(-len(text.split("\n")[line["line"] - 1]) // 4)


@pytest.mark.parametrize(
    "text",
    [
        "Use `camelCase` and/or `t.Parallel()` with Node.js.",
        "No `any` types. Write `fixes #<number>` in the message.",
        "Work lands on the `release/next` branch.",
        "```go\nmake(chan int)\n```",
        "Rewinding does not use `git reset`.",
        "Built with github.com/some/library.",
    ],
)
def test_a_line_that_names_nothing_is_not_judged(work, text):
    work.play(".")
    assert audit(work, text)["lines"] == []


@pytest.mark.parametrize(
    "above",
    [
        "```camelCase``` is the style.",
        "````markdown\n```sh\nmake old\n````",
        "~~~markdown\n```\n~~~",
        "1. Build:\n    ```go\n    build()\n    ```",
    ],
)
def test_a_code_block_ends_only_at_its_own_fence(work, above):
    work.play("..")
    (line,) = audit(work, f"{above}\n- Run `pnpm test`.")["lines"]
    assert (line["names"], line["status"]) == (["pnpm test"], "followed")


@pytest.mark.parametrize(("history", "status"), [("mmmmxxx", "causing_failures"), ("xxxxmmm", "followed")])
def test_the_latest_tries_outweigh_older_ones(work, history, status):
    work.play(history)
    assert audit(work, "- Run `npm test`.")["lines"][0]["status"] == status


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_gets_the_same_audit(work, encoding):
    work.play("xx")
    text = "# Café\n\n```sh\nnpm test\n```\n\n## Never\n- `pnpm test` à la main\n"
    plain = audit(work, text)["lines"]
    work.rules.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    saved = work.cli("impact", "--existing", "--json").json["lines"]
    assert [(line["line"], line["status"]) for line in plain] == [(4, "causing_failures"), (8, "ignored")]
    assert [{**line, "text": ""} for line in saved] == [{**line, "text": ""} for line in plain]


def test_a_line_that_most_follow_says_what_the_others_did(work):
    work.play("..m")
    (line,) = audit(work, "- Run `pnpm test`.")["lines"]
    assert line["reason"] == "`pnpm test` was used in 2 sessions; 1 ran `npm test` instead of it."


def test_a_skill_is_followed_when_it_is_read(work):
    skill = work.project / ".claude/skills/release/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: release\ndescription: Cut a release.\n---\nTag it.\n")
    assert audit(work, "Ship with /release.")["lines"][0]["status"] == "never_relevant"
    work.session(tool("read", ".claude/skills/release/SKILL.md"))
    assert audit(work, "Ship with /release.")["lines"][0]["status"] == "followed"


def test_only_hosts_that_load_the_file_count(work):
    (work.project / "GEMINI.md").write_text("Run `pnpm test`.\n")
    work.play("..")
    (line,) = audit(work, "")["lines"]
    assert (line["status"], line["sessions"]) == ("never_relevant", 0)


@pytest.mark.parametrize(
    ("one", "other", "contradictions", "duplicates"),
    [
        ("- Run `pnpm test`.", "- Run `npm test`.", 1, 0),
        ("- Use `pnpm test`, not `npm test`.", "- Use `npm test`, not `pnpm test`.", 1, 0),
        ("- Never run `make deploy`.", "To ship, run `make deploy`.", 1, 0),
        ("- Always use tabs.", "- Never use tabs.", 1, 0),
        ("- Immer Tabs im Code verwenden.", "- Niemals Tabs im Code verwenden.", 1, 0),
        ("- Keep each commit small.", "* **Keep** each commit small", 0, 1),
        ("**When to use the cache:**", "**When NOT to use the cache:**", 0, 0),
        ("- Run `pnpm test`.", "- Run `pnpm lint`.", 0, 0),
    ],
)
def test_files_are_held_against_each_other(work, one, other, contradictions, duplicates):
    (work.project / "AGENTS.md").write_text(other)
    found = audit(work, one)
    assert (len(found["contradictions"]), len(found["duplicates"])) == (contradictions, duplicates)
    text = work.cli("impact", "--existing").out
    assert ("Contradictions" in text, "Duplicates" in text) == (contradictions, duplicates)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_gives_a_line_its_before_and_after(work):
    work.play("xxx")
    work.rules.write_text("- Use `pnpm test`, not `npm test`.\n")
    person = {f"GIT_{who}_{what}": "a@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment = {**os.environ, **person, "GIT_AUTHOR_DATE": f"{int(work.clock) + 600} +0000"}
    for command in ("init -q", "add .", "commit -qm rules"):
        subprocess.run(["git", *command.split()], env=environment, check=True)
    work.play("....")
    (line,) = work.cli("impact", "--existing", "--json").json["lines"]
    assert line["status"] == "followed"
    assert [(line[period]["hit"], line[period]["sessions"]) for period in ("before", "after")] == [(3, 3), (0, 4)]
    assert "3 of 3 before, 0 of 4 since" in work.cli("impact", "--existing").out
    head = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, check=True).stdout
    (work.project / ".git/shallow").write_bytes(head)
    assert work.cli("impact", "--existing", "--json").json["lines"][0]["added_at"] is None


def test_a_lesson_is_not_ignored_by_the_sessions_that_it_was_learned_from(work):
    work.play("xxx")
    work.apply()
    work.play("..")
    assert [line["status"] for line in work.cli("impact", "--existing", "--json").json["lines"]] == ["followed"]


def test_the_audit_proposes_nothing_and_shows_no_secret_or_escape(work):
    work.play(".")
    text = "\n".join(f"- Never run `curl {secret.text}`. Run `make {secret.text}`." for secret in PLANTED)
    (work.project / "AGENTS.md").write_text(text)
    audit(work, f"Run `curl localhost` \x1b]0;title\x07 first.\n{text}")
    for flag in ("--verbose", "--json"):
        shown = work.cli("impact", "--existing", flag).out
        assert "curl" in shown
        assert [one.kind for one in PLANTED if one.secret in shown] == []
        assert "\x1b" not in shown
    assert "No proposal is waiting" in work.cli("apply", "--dry-run").out


@pytest.mark.parametrize(
    "line", ["- 请用 `pnpm test`，不要用 `npm test`。", "- Verwende `pnpm test` statt `npm test`."]
)
def test_a_ban_is_read_in_other_languages(line):
    (read,) = lines_of(line, ())
    assert {one.name: one.forbidden for one in read.references} == {"pnpm test": False, "npm test": True}
