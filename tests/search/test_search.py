import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.lesson import Trigger
from afterwit.mine.digest import digest
from afterwit.mine.history import History
from afterwit.mine.records import Evidence
from afterwit.reflect.queries import all_read
from afterwit.reflect.request import Request
from afterwit.search.episodes import signals_of
from afterwit.search.mending import fix_shown
from afterwit.search.query import Query
from afterwit.session import timestamp
from tests.mine.scenes import fails, ok, read, session
from tests.support.friction import NPM, stumble
from tests.support.secrets import PLANTED
from tests.support.transcripts import START, says, shell, tool, user, write_session


@pytest.mark.parametrize(
    ("words", "text", "is_found"),
    [
        ("default export", "Never use Default Exports.", True),
        ("verified cookies", "verify the cookie", True),
        ("running", "run it", True),
        ("reply", "two replies", True),
        ("reply", "replace it", False),
        ("copy", "copy it", True),
        ("cafe", "au Café", True),
        ("迁移", "不要修改迁移文件", True),
        ("迁移文件", "文件已迁移", False),
        ("миграции", "не трогай миграцию", True),
        ("harness", "the test harness", True),
        ("useful", "use it", False),
        ("ci", "a circle", False),
        ("port", "an import", False),
        ("&&", "a && b", True),
        ("(", "no bracket", False),
    ],
)
def test_words_are_found_in_their_other_forms(words, text, is_found):
    assert Query(words).is_in(text) == is_found


@pytest.mark.both_databases
def test_a_remark_is_found_after_its_transcript_is_gone_and_holds_no_secret(cli, home, project, store):
    said = f"{'Some other words. ' * 40}金额一律用分。 {PLANTED[0].text}"
    path = write_session(home, "claude", [user(said), says("Yes.")], cwd=project)
    cli("search", "anything")
    path.unlink()
    [result] = cli("search", "金额", "--json").json["results"]
    assert (result["in"], result["sessions"]) == ("said", 1)
    assert "金额一律用分" in result["text"] and len(result["text"]) < 250 and PLANTED[0].secret not in result["text"]


def test_each_variant_has_its_own_outcomes_and_is_not_blamed_for_its_neighbour(cli, home, project):
    steps = [
        shell("go test ./a", "panic: cannot sign", 1),
        shell("SIGN=0 go test ./a"),
        shell("SIGN=0 go test ./b"),
        shell("SIGN=0 go test ./b; cat x", "cat: x: No such file or directory", 1),
        shell('git commit -m "make go test pass"'),
    ]
    write_session(home, "claude", [user("Go."), *steps], cwd=project)
    results = cli("search", "go", "test", "--in", "commands", "--json").json["results"]
    assert sorted((one["text"], one["worked"], one["failed"]) for one in results) == [
        ("SIGN=0 go test ./b", 2, 0),
        ("go test ./a", 0, 1),
    ]


def test_an_error_pasted_with_another_path_comes_with_what_mended_it(cli, home, project):
    stumble(home, project, 2, ("npm test", "error: no script for tests in web/app/package.json", "pnpm test"))
    out = cli("search", "error: no script for tests in api/package.json", "--in", "errors").out
    assert "in 2 of 2 sessions" in out and "mended by: pnpm test" in out


def test_an_error_pasted_with_another_place_is_found_by_its_code(cli, home, project):
    stumble(home, project, 2, ("tsc", "src/a.ts(3,4): error TS2345: wrong type", "pnpm tsc"))
    assert "in 2 of 2 sessions" in cli("search", "src/b.ts(9,9): error TS2345", "--in", "errors").out


def test_it_keeps_to_this_project_and_period_unless_told(cli, home, project, tmp_path):
    write_session(home, "claude", [user("Keep amounts in cents."), says("Yes.")], cwd=tmp_path / "other", start=START)
    assert "Nothing" in cli("search", "cents").out
    assert "Keep amounts" in cli("search", "cents", "--sessions").out
    assert "Nothing" in cli("search", "cents", "--sessions", "--since", "2999-01-01").out
    assert cli("search", " ").status == 2


def test_a_finding_and_a_session_show_their_episodes(cli, home, project):
    for day in range(3):
        steps = [user("Test it."), shell(*NPM[:2], 1), says("The project uses pnpm."), shell(NPM[2]), says("Done.")]
        write_session(home, "claude", steps, cwd=project, id=f"session-{day}", start=START + day * 86_400)
    finding = cli("reflect", "--json").json["findings"][0]["id"]
    episodes = cli("show", finding, "--json").json["episodes"]
    assert [one["session"] for one in episodes] == ["session-2", "session-1", "session-0"]
    assert [episodes[0][name] for name in ("command", "error", "next", "remark")] == [
        *(NPM[0], NPM[1], [NPM[2]], "The project uses pnpm.")
    ]
    assert "Mended by: pnpm test" in cli("show", finding).out
    assert "failures of npm test" in (shown := cli("show", "session-1").out) and "npm test → pnpm test" in shown


def test_where_too_many_lines_match_it_says_from_when_it_counted(cli, home, project, monkeypatch):
    monkeypatch.setattr("afterwit.search.results.MOST_LINES", 2)
    for day in range(3):
        write_session(home, "claude", [user("Go."), shell(f"make a{day}.o")], cwd=project, start=START + day * 86_400)
    answer = cli("search", "make", "--json").json
    assert answer["results"][0]["worked"] == 2 and answer["commands_since"]
    assert "Counted since" in cli("search", "make").out


def test_another_check_that_passed_next_did_not_mend_a_report(cli, home, project):
    stumble(home, project, 2, ("uv run bandit app.py", "error: possible hardcoded password", "uv run mypy app.py"))
    assert "No session shows what mended it" in cli("search", "hardcoded password", "--in", "errors").out


@pytest.mark.parametrize(
    ("failing", "error", "working", "is_a_mend"),
    [
        ("cat lib/a.py", "cat: lib/a.py: No such file or directory", "cat src/a.py", True),
        ("cat lib/a.py", "cat: lib/a.py: No such file or directory", "cat lib/b.py", False),
        ("rg -N cart src", "rg: unrecognized flag -N", "grep -r cart src", True),
        ("rg 'a(' src/a.py", "rg: regex parse error", "nl src/a.py", False),
        ("./shop enabl", 'error: unknown command "enabl"', "rm ./shop", False),
        ("go test -run Cart", "--- FAIL: TestCart (0.01s)", "go test -run Order", False),
        ("go build && go vet", "a.go:1:1: possible misuse of a pointer", "go build", False),
        ("go build && go vet", "error: the cache is busy", "go build && go vet", True),
        ("git merge x", "Automatic merge failed; fix conflicts", "git checkout --theirs a.py", False),
        ("cat a.py; echo ===", "zsh:1: == not found", "cat a.py b.py", False),
        ("rg -N cart; head a.csv", "grep: invalid option -- N", "cat a.csv", False),
        ("go test ./a", "a/a.go:1:1: undefined: cart", "go test ./a ./b", False),
        ("tool run --old", "error: the peer hung up", "A=1 B=2 tool run -x -y", False),
        ("tool up; tool run", "error: nothing is set", "A=1 tool run", True),
    ],
)
def test_only_the_same_job_done_right_mends_an_error(cli, home, project, failing, error, working, is_a_mend):
    stumble(home, project, 1, (failing, error, working))
    [found] = cli("search", "--in", "errors", "--json", "--", error).json["results"]
    assert bool(found["mended"]) == is_a_mend


def test_a_variant_is_shown_by_a_call_that_met_its_error(cli, home, project):
    steps = [shell("make docs/a"), shell("make docs/a"), shell("make docs/b", "error: docs/b is broken", 1)]
    write_session(home, "claude", [user("Go."), *steps], cwd=project)
    [found] = cli("search", "make", "--in", "commands", "--json").json["results"]
    assert (found["text"], found["error"]) == ("make docs/b", "error: docs/b is broken")


def test_a_way_past_an_error_that_turns_a_safeguard_off_is_called_unsafe(cli, home, project):
    stumble(home, project, 2, ("git commit -m x", "error: the hook refused", "git commit -m x --no-verify"))
    assert "--no-verify (which is unsafe)" in cli("search", "hook refused", "--in", "errors").out


@pytest.mark.parametrize(
    ("words", "text", "is_found"),
    [
        ("fold", "the folder", False),
        ("fold", "folded in", True),
        ("duplicate", "test duplication", True),
        ("review", "the reviewer", True),
        ("Datei", "zwei Dateien", True),
        ("check", "a checkpoint", False),
        ("миграции", "не трогай миграцию", True),
    ],
)
def test_a_whole_word_is_not_found_inside_another(words, text, is_found):
    assert Query(words, whole=True).is_in(text) == is_found


def said(cli, *words):
    return [one["text"] for one in cli("search", *words, "--in", "said", "--json").json["results"]]


def test_the_start_of_a_word_is_found_only_where_the_word_is_not(cli, home, project):
    write_session(
        home, "claude", [user("Fold it in."), says("Yes."), user("Check the authentication folder.")], cwd=project
    )
    assert (said(cli, "fold"), said(cli, "auth")) == (["Fold it in."], ["Check the authentication folder."])


def test_words_that_stand_together_come_before_those_that_meet_by_chance(cli, home, project):
    remarks = [
        "Write the tests first.",
        "First rename it and then see how the test goes.",
        "Test it. Then the first page.",
    ]
    for day, remark in enumerate(remarks):
        write_session(home, "claude", [user(remark), says("Yes.")], cwd=project, start=START + day * 86_400)
    assert said(cli, "test", "first") == remarks


def test_a_common_word_comes_with_the_words_said_with_it(cli, home, project, monkeypatch):
    monkeypatch.setattr("afterwit.search.results.MOST_RESULTS", 3)
    monkeypatch.setattr("afterwit.cli.search.LISTED_OF_EACH", 2)
    remarks = ["Are the tests duplicated?", "Drop each duplicated test.", "I see test duplication.", "Test the cart."]
    for day, remark in enumerate(remarks):
        steps = [user(f"{remark} Thanks, Robin."), says("Yes."), user(f"Run the test in web/shop/{day}.")]
        write_session(home, "claude", steps, cwd=project, start=START + day * 86_400)
    words = cli("search", "test", "--json").json["said_with"]
    assert words["duplicated"] == 3 and words.keys().isdisjoint(["test", "tests", "cart", "robin", "shop"])
    assert "duplicated 3" in cli("search", "test", "--in", "said").out


def test_routes_that_are_searched_for_are_variants_of_their_own(cli, home, project):
    steps = [shell("curl api/7/notes", "error: not found", 1), shell("curl api/notes/7"), shell("curl api/notes/8")]
    write_session(home, "claude", [user("Go."), *steps], cwd=project)
    results = cli("search", "curl", "notes", "--in", "commands", "--json").json["results"]
    assert sorted((one["worked"], one["failed"]) for one in results) == [(0, 1), (2, 0)]


def test_an_edit_elsewhere_did_not_mend_a_call_that_checks_no_code(cli, home, project):
    steps = [
        shell("gh pr merge 7", "error: the policy prohibits it", 1),
        tool("Edit", {"file_path": "a.py"}),
        shell("gh pr merge 7"),
    ]
    write_session(home, "claude", [user("Go."), *steps], cwd=project)
    assert "No session shows what mended it" in cli("search", "policy", "--in", "errors").out


def test_the_events_of_an_objection_to_a_call_are_the_remarks_and_not_every_such_call(cli, home, project, store):
    write_session(
        home, "claude", [user("Go."), shell("make all"), user("Do not build all."), says("Yes.")], cwd=project
    )
    history = History.of(all_read(store, Request(project=project)).digests)
    [digest] = history.digests
    evidence = [Evidence(digest.session, "user", "Do not build all.", timestamp(digest.remarks[1].time))]
    assert [one.event for one in signals_of(Trigger(commands=("make",)), evidence, history)] == digest.remarks[1:]


@given(st.from_regex(r"[a-z]{1,4}(ness|ful|ing|ies|ed|ly|ation|s|e|y)?", fullmatch=True), st.booleans())
def test_every_word_finds_itself(word, whole):
    assert Query(word, whole=whole).is_in(f"a {word} b")


def test_an_error_is_shown_with_the_call_that_was_mended(cli, home, project):
    stumble(home, project, 2, ("terraform plan", "error: timed out after 2m", "ls"))
    stumble(home, project, 1, ("make docs", "error: timed out after 5m", "make docs -j4"))
    [found] = cli("search", "timed out", "--in", "errors", "--json").json["results"]
    assert (found["text"][-2:], found["command"], found["mended"]) == ("5m", "make docs", "make docs -j4")


def test_a_field_is_found_whatever_its_value(cli, home, project):
    write_session(home, "claude", [user("Go."), shell("gh api x -f comment='not a fault'")], cwd=project)
    assert [
        len(cli("search", word, "--in", "commands", "--json").json["results"]) for word in ("comment", "fault")
    ] == [1, 0]


def test_a_refused_wait_has_no_mend():
    refused = session(fails("sleep 60", "Blocked: sleep 60 is too long", status="denied"), ok("source env.sh"))
    [episode] = History.of([digest(refused)]).failures
    assert fix_shown(episode, episode.attempt.first_error) == ""


def test_a_failure_that_either_command_may_have_caused_is_not_left_out(cli, home, project):
    steps = [shell("mypy app; bandit app", "Issue: [B105] hardcoded password error", 1), shell("bandit app")]
    write_session(home, "claude", [user("Go."), *steps], cwd=project)
    assert "(worked 1, failed 0 and perhaps 1 more;" in cli("search", "bandit", "--in", "commands").out


def test_a_variant_is_shown_with_its_input(cli, home, project):
    write_session(home, "claude", [user("Go."), shell("tool ask 'Why?' < /dev/null 2>&1 | tail")], cwd=project)
    assert cli("search", "tool ask", "--json").json["results"][0]["text"] == "tool ask 'Why?' < /dev/null"


def test_a_call_that_reads_the_same_is_not_given_as_what_mended_it():
    [episode] = History([digest(session(read("a.py", "The file is too large."), read("a.py")))]).failures
    assert fix_shown(episode, episode.attempt.error) == ""


def test_a_fallback_is_not_counted_as_having_worked(cli, home, project):
    write_session(home, "claude", [user("Go."), shell("test -d lib || tool fetch"), shell("tool fetch")], cwd=project)
    assert cli("search", "tool fetch", "--json").json["results"][0]["worked"] == 1
