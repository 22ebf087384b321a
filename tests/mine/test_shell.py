import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.mine.commands import shell


@pytest.mark.parametrize(
    ("line", "heads"),
    [
        ("cd web && CI=1 npm run test:unit -- -t 'a b' 2>&1 | tail -5", ["cd", "npm run test:unit", "tail"]),
        ("timeout 60 env A=b python -m pytest tests/a.py", ["python -m pytest"]),
        ("bash -lc 'git -C api status; gh pr view 12'", ["git status", "gh pr view"]),
        ("git commit -m \"$(cat <<'E'\nrm -rf x\nE\n)\"", ["git commit"]),
        ("for f in *.py; do ruff check $f; done", ["ruff check"]),
        (r"'C:\Tools\cargo.exe' build", ["cargo build"]),
        ("", []),
    ],
)
def test_a_line_is_split_into_what_it_runs(line, heads):
    assert [command.head for command in shell.commands(line)] == heads


WORDS = st.lists(st.sampled_from(["a", "-x", "b/c.py", "'d | e'", '"f; \\" g"', "--h='i j'", "*.md", "2"]), max_size=3)
COMMANDS = st.builds(
    lambda program, words, redirect: " ".join([program, *words]) + redirect,
    st.sampled_from(["git", "./run.sh", "A=1 make"]),
    WORDS,
    st.sampled_from(["", " 2>&1", " > out.txt", " 2>/dev/null"]),
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(COMMANDS, st.lists(st.tuples(st.sampled_from([" && ", " || ", " | ", "; "]), COMMANDS), max_size=2))
def test_the_quick_reading_agrees_with_the_parser(first, rest):
    line = first + "".join(joint + command for joint, command in rest)
    assert shell._split(line) == shell._parsed(line)
