"""An edit that is made with the shell counts as one, for bans and for the check before the end."""

import pytest

from tests.guards.test_bans import FROZEN, LINT, NO_PRINT
from tests.support.guards import NO_FORCE, Host, write_guards

EDITING = [
    "cat > db/legacy/1.sql <<'E'\nselect 1;\nE",
    "cat <<E >>db/legacy/1.sql\nselect 1;\nE\nmake",
    "cd db && echo x 1> legacy/1.sql",
    'F=db/legacy/1.sql; printf x >| "$F"',
    "echo x | sudo tee -a a.log db/legacy/1.sql >/dev/null",
    "sed -i '' 's/a/b/' a.sql db/legacy/1.sql",
    "sed -Ei.bak -e s/a/b/ -e s/c/d/ db/legacy/*.sql",
    "bash -c \"perl -0pi -e 's/a/b/' db/legacy/1.sql\"",
    "cat > db/legacy/1.sql <<E\nx\nE\ncat > a.md <<E\ny\nE",
    "echo 'a; b' &> db/legacy/1.sql",
    "cd src && cd - && echo x > $PWD/db/legacy/1.sql",
    "sed -i -e's/a/b/' db/legacy/1.sql",
    "sed --in-place --expression=s/a/b/ db/legacy/1.sql",
    "cd db && apply_patch <<'E'\n*** Begin Patch\n*** Delete File: legacy/1.sql\nE",
    "cat <<'E' | apply_patch\n*** Begin Patch\n*** Delete File: db/legacy/1.sql\nE",
    "bash -lc \"apply_patch <<'E'\n*** Begin Patch\n*** Delete File: db/legacy/1.sql\nE\"",
    "bash -c \"cat > db/legacy/1.sql <<'E'\nx\nE\"",
    "{ echo a; echo b; } > db/legacy/1.sql",
    "for n in 1 2; do echo $n; done >> db/legacy/1.sql && make",
    'for f in a.sql db/legacy/*.sql; do sed -i s/a/b/ "$f"; done',
    "for d in new legacy\ndo\n  echo x > db/${d}/1.sql\ndone",
    "for d in new legacy; do (cd db/$d && echo x > 1.sql); done",
    "(echo a; echo b) >> db/legacy/1.sql",
    "sed -e 's/a/b/;s/c/d/' -i db/legacy/1.sql",
    "sed -E 's/(a|b)/c/' -i db/legacy/1.sql",
    'echo "" > db/legacy/1.sql',
    ": > db/legacy/1.sql",
    '{ echo "A=$(date)"; echo B=1; } > db/legacy/1.sql',
    "echo a 2>&1 > db/legacy/1.sql",
]
NOT_EDITING = [
    "cat db/legacy/1.sql > db/2.sql",
    "sed -n 1,9p db/legacy/1.sql 2>&1",
    "sed -i db/legacy/d a.txt",
    "echo 'x > db/legacy/1.sql'",
    "cat > a.md <<E\necho x > db/legacy/1.sql\nE",
    "pg_dump > db/legacy/1.sql",
    "pg_dump | tee db/legacy/1.sql",
    "cd /srv && echo x > db/legacy/1.sql",
    "perl -Mstrict -e 1 db/legacy/1.sql",
    "perl -mstrict -ne print db/legacy/1.sql",
    "perl dump.pl -i a db/legacy/1.sql",
    "pushd db/legacy; cd a; popd; echo x > a.md",
    "cd db/legacy && (cd .. && ls) && cd - && echo x > a.md",
    "cd db/legacy && sed -i .bak s/a/b/ /tmp/a.sql",
    "printf '%s' $(pg_dump) > db/legacy/1.sql",
    "pg_dump | sudo sh -c 'cat > db/legacy/1.sql'",
    'echo "$(pg_dump)" > db/legacy/1.sql',
    "echo a; { pg_dump; echo b > a.md; } > db/legacy/1.sql",
    "{ echo 'select 1' | psql; } > db/legacy/1.sql",
    "for f in db/legacy/*.sql; do echo $f >> $files; done",
    "for f in db/legacy/*.sql; do wc $f; done; ls src | while read f; do sed -i s/a/b/ $f; done",
    "{ echo a; pg_dump; } > db/legacy/1.sql",
    "cd db/legacy && grep -rl a ../new | xargs sed -i s/a/b/",
    "for f in a b; do cat $f; echo; done > db/legacy/1.sql",
    "echo a; (pg_dump) > db/legacy/1.sql",
]


def test_a_ban_on_a_path_stops_what_is_typed_into_it_and_not_what_a_program_generates(by_hand):
    host = by_hand(FROZEN)
    assert [line for line in EDITING + NOT_EDITING if host.before(line)] == EDITING


def test_the_path_starts_where_the_session_stands(by_hand, project):
    (folder := project / "db/legacy").mkdir(parents=True)
    host = by_hand(FROZEN)
    stopped = [bool(host.before(f"echo x > {path}", cwd=str(folder))) for path in ("1.sql", "../2.sql", "$TMP/3.sql")]
    assert stopped == [True, False, False]


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("cat > b.py <<E\nprint(1)\nE", True),
        ("echo 'print(2)' >> a.py", True),
        ("cat > a.py <<E\nprint(1)\nlog(2)\nE", False),
        ("cat > b.py <<E\nlog(1)\nE\ncat > b.md <<E\nprint(1)\nE", False),
        ('cat > b.py <<E\nlog(1)\nE\ngit commit -m "$(cat <<E\nDrop print() from b.py\nE\n)"', False),
        ("cat > b.py <<E\nV = $(python -c 'print(1)')\nE", False),
        ("echo 'print(1)' >> a.py", True),
        ("tee b.py <<< 'print(1)'", True),
        ("sed -i 's/print(/log(/' a.py", False),
    ],
)
def test_a_pattern_is_looked_for_in_the_text_that_the_file_gains(by_hand, project, line, is_stopped):
    (project / "a.py").write_text("print(1)\n")
    assert bool(by_hand(NO_PRINT).before(line)) == is_stopped


@pytest.mark.parametrize(
    ("line", "failed", "is_told"),
    [
        ("sed -i s/a/b/ a.py", False, True),
        ("echo x > a.py; pytest", True, True),
        ("sed -i s/a/b/ a.py && ruff check", False, False),
        ("ruff check && sed -i s/a/b/ a.py", False, True),
        ("ruff check && sed -i s/a/b/ a.py && pytest", False, True),
        ("ruff check; sed -i s/a/b/ a.py && timeout 9 uv run ruff check && pytest", False, False),
        ("sed -i s/a/b/ a.py && ruff check && echo x > b.py && ruff check --help", False, True),
        ("sed -i s/a/b/ $(grep -rl a src)", False, True),
        ("for f in $(git ls-files); do sed -i s/a/b/ $f; done", False, True),
        ("find . -name '*.py' -exec sed -i s/a/b/ {} +", False, True),
        ("grep -rl /api/v1 . | xargs sed -i s/a/b/", False, True),
        ("echo x > a.py; uv run --frozen --extra dev ruff check . 2>/dev/null", False, False),
        ("echo x > a.py; ruff check . || exit 1", False, False),
        ("echo x > a.py; ruff check . || true", False, True),
        ("echo x > a.py; cd ../other && ruff check", False, True),
        ("echo x > a.py; cd /srv/other && ruff check", False, True),
        ("echo x > a.py; ruff check; ./dev.sh &", False, False),
        ("echo x > a.py; ruff check -h", False, True),
        ("echo x > a.py; ruff check . &", False, True),
        ('serve & echo "$!" > server.pid', False, False),
        ('for t in a b; do echo "== $t"; pytest $t; done > out.log', False, False),
        ("echo x > /tmp/a.py", False, False),
        ("echo x > .git/MESSAGE", False, False),
        ("find /tmp -exec sed -i s/a/b/ {} +", False, False),
    ],
)
def test_it_makes_a_check_due(by_hand, line, failed, is_told):
    host = by_hand(LINT)
    host.after(line, failed=failed)
    assert ("ruff check" in host.send("Stop").get("reason", "")) == is_told


def test_check_sees_it_too(cli, project):
    write_guards(FROZEN)
    assert [cli("check", line).status for line in (EDITING[0], NOT_EDITING[0])] == [3, 0]


def test_a_name_that_no_file_can_have_hides_no_ban(by_hand):
    assert by_hand(FROZEN + NO_FORCE).before("echo x > '\ud800\0.txt'; git push --force")


def test_a_pattern_may_start_any_line(by_hand):
    host = by_hand('[guards.a]\nreason = "No."\npaths = ["*.py"]\npattern = "^import pdb"\n')
    assert host.edit("a.py", "import os\nimport pdb") and not host.edit("a.py", "# import pdb")


def test_a_tool_that_is_called_shell_is_no_edit(cli, monkeypatch, capfd, project):
    write_guards('[guards.a]\nreason = "No."\ncommands = ["npm ci"]\nerrors = ["no lock file"]\n')
    cli("install", "opencode", "--yes")
    assert Host(monkeypatch, capfd, project, "opencode").before("npm ci", tool="shell")
