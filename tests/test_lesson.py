import pytest

from afterwit.attempt import Attempt, Respeller
from afterwit.lesson import Replay, Trigger, replay

TEST = Trigger(commands=("mix test",), lacks=("MIX_ENV=*",), errors=("MIX_ENV must be …",))


@pytest.mark.parametrize(
    ("trigger", "line", "matches"),
    [
        (TEST, "git pull && mix test a | tail", True),
        (TEST, "export MIX_ENV=ci; mix test", False),
        (TEST, 'git commit -m "mix test"', False),
        (Trigger(commands=("git push",), has=("--force",)), "git -C api push --force=yes", True),
        (Trigger(commands=("git push",)), "git commit -m push", False),
        (Trigger(commands=("grep",), has=("-P",)), "grep -oP a", True),
        (Trigger(commands=("tool",)), "bin/tool", False),
        (Trigger(commands=("go",), folders=(".",)), "cd $PROJECT/src && go build", False),
        (Trigger(commands=("go",), folders=(".",)), "cd src && cd .. && go build", True),
    ],
)
def test_a_trigger_understands_the_shell(trigger, line, matches):
    assert trigger.matches(Attempt("shell", line)) is matches


def test_replay_counts_only_its_own_error_and_only_successes_that_show():
    attempts = [
        Attempt("shell", "mix test", "failed", "** (Mix) MIX_ENV must be ci"),
        Attempt("shell", "mix test | tail", "worked", "MIX_ENV must be ci"),
        Attempt("shell", "mix test", "failed", "1 failure"),
        Attempt("shell", "mix test || true", "worked"),
        Attempt("shell", "mix test", "worked"),
        Attempt("shell", "mix format", "worked"),
    ]
    assert replay(TEST, attempts) == Replay(matched=5, failed=2, worked=1)


@pytest.mark.parametrize("path", ["D:\\shop\\src\\a.go", "d:/shop/src/a.go", "/d/shop/src/a.go"])
def test_a_path_reads_the_same_however_its_machine_spelt_it(path):
    assert Respeller(["D:\\shop"]).path(path) == "src/a.go"


def test_a_home_folder_loses_its_owners_name():
    assert Respeller(["/home/ada/shop"]).portable("cp /home/ada/shop/a /home/ada/shop2") == "cp $PROJECT/a ~/shop2"


def test_a_short_root_is_respelt_only_where_it_starts_a_path():
    respeller = Respeller(["/app"])
    assert respeller.path("/app/src/app/b.py") == "src/app/b.py"
    assert respeller.portable("cc -I/app/a src/app http://app/b") == "cc -I$PROJECT/a src/app http://app/b"
    assert respeller.path("$PROJECT_DIR/a") == "$PROJECT_DIR/a"
