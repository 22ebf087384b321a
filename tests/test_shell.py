import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.shell import MOST_REMEMBERED, commands


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b 'x y' | c; d || e", ["a 1", "b x y", "c", "d", "e"]),
        (r".venv\Scripts\python.exe src\.a\b.py a\ b \ls", [r".venv\Scripts\python.exe src\.a\b.py a b ls"]),
        ("a=(git push -f) && make", ["", "make"]),
        ("make > out.txt 2>&1 # then deploy", ["make"]),
        ("timeout 9 env A=1 go test", ["timeout 9", "env", "go test"]),
        ("cat <<'X'\nmix test\nX\nls", ["cat", "ls"]),
        ('echo "$(git rev-parse HEAD)"', ["git rev-parse HEAD", "echo $(git rev-parse HEAD)"]),
        ("for f in a b; do wc $f; done", ["wc $f"]),
        ("if test -f a; then make; fi", ["test -f a", "make"]),
        ("bash -lc 'cd a && npm t'", ["cd a", "npm t"]),
        ("T=mix; $T test", ["", "mix test"]),
        ("make \\\n  all", ["make all"]),
        ("bash -euo pipefail -c 'a 1'; sh -ec b; bash run.sh -c c", ["a 1", "b", "bash run.sh -c c"]),
        ('eval "a 1"; eval "$(b)"', ["a 1", "b", "eval $(b)"]),
        ("bash <<'X'\na 1\nX", ["bash", "a 1", "X"]),
        ("ssh box bash <<'X'\na 1\nX", ["ssh box bash"]),
        ("cat <<X\nit's $(a 1) and `b 2`, not c\nX\nls", ["cat", "a 1", "b 2", "ls"]),
        ("cat <<X\n$(a |\n  b) \\$(c) \\`d\\` $((1 + 2))\nX\nls", ["cat", "a", "b", "ls"]),
        ("cat <<X\n```\nnever $(closed\nX\nls", ["cat", "ls"]),
        ("cat <<'X'\n$(a 1) `b 2`\nX\nls", ["cat", "ls"]),
        ("cat <<X\nX ends it.\n  X\nnpm i\nX\nls", ["cat", "ls"]),
        ("cat <<  '---'\nnpm i\n---\nls", ["cat", "ls"]),
        ("cat <<A <<B\na\nA\nb\nB\nls", ["cat", "ls"]),
        ("echo `a 1` \"`b`\" '`c`'", ["a 1", "b", "echo `a 1` `b` `c`"]),
        ("/usr/bin/env -u A timeout -s KILL 9 a", ["/usr/bin/env -u A", "timeout -s KILL 9", "a"]),
        ("time -p a; function f { b 1; }", ["a", "b 1"]),
        ("G='git push'; $G -f; \"$G\"", ["", "git push -f", "git push"]),
        ("find . -exec rm -r {} +", ["find . -exec rm -r {} +", "rm -r {}"]),
        ("echo $'it\\'s; a'", ["echo $'it\\'s; a'"]),
        ("echo 'unclosed", ["echo unclosed"]),
    ],
)
def test_a_line_is_split_into_the_commands_that_it_runs(line, expected):
    assert [" ".join(command.words) for command in commands(line)] == expected


def test_variables_and_folders_reach_as_far_as_the_shell_takes_them():
    found = {one.words[0]: one for one in commands("export A=1; B=2 x; (cd sub; y); cd top && z")}
    assert (found["x"].variables, found["z"].variables) == (("A=1", "B=2"), ("A=1",))
    assert (found["y"].folder, found["z"].folder) == ("sub", "top")


def test_a_command_knows_what_has_set_up_its_shell():
    found = {one.words[0]: one for one in commands("x; . venv/bin/activate && y; PATH=bin; z")}
    assert (found["x"].sourced, found["y"].sourced) == ((), ("source=venv/bin/activate",))
    assert found["z"].variables == ("PATH=bin",)


def test_only_unquoted_words_are_expanded():
    assert commands("grep --include=*.go '*.md' \"a?\" === $?")[0].expanded == ("--include=*.go", "===")


@pytest.mark.parametrize("line", ["make || true", "make 2>/dev/null", "make 2>&1 | grep ok"])
def test_a_command_whose_failure_would_not_show_is_silenced(line):
    assert commands(line)[0].silenced


@given(st.text(alphabet="ab $(){}`'\"\\<>|&;=#\nE*"))
def test_any_line_can_be_read(line):
    assert all(command.words for command in commands(line))


def test_powershell_changes_the_folder_too():
    assert commands("Set-Location web -ErrorAction Stop; npm test")[-1].folder == "web"


def test_what_a_long_line_hands_on_to_each_command_is_bounded():
    line = "".join(f"export V{n}=1; . s{n}; cat <<E\n  a\n  E\n" for n in range(300))
    last = commands(f"{line}make")[-1]
    assert last.words == ("make",) and max(len(last.variables), len(last.sourced)) <= MOST_REMEMBERED + 1
