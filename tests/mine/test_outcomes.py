"""Whether a call failed, with which error, and which of its commands is to blame."""

import pytest

from afterwit.mine.digest import digest
from tests.mine.scenes import fails, lesson, mine, ok, session, times


def test_a_line_that_also_comes_with_a_good_status_is_not_the_error():
    fine = ok("git checkout main && git pull", "Already on 'main'")
    failed = fails("git checkout main; node audit.js", "Already on 'main'")
    assert any("Already" in one.title for one in mine([*times(3, failed), *times(1, fine)]))
    assert not any("Already" in one.title for one in mine([*times(3, failed), *times(2, fine)]))


def test_a_refusal_is_laid_to_the_command_that_it_quotes():
    blocked = fails("sleep 60; gh pr checks 7", "Blocked: sleep 60 followed by: gh pr checks 7", status="denied")
    assert [one.title.partition(":")[0] for one in mine(times(3, blocked))] == ["`sleep` is blocked"]


@pytest.mark.parametrize(
    "printed",
    [
        "grep: \nLine |\n   2 |  grep -c a b\n     |  ~~~~\n"
        "     | The term 'grep' is not recognized as a name of a cmdlet.",
        "grep : 无法将“grep”项识别为 cmdlet\n+ grep -c a b\n+ ~~~~\n"
        "    + CategoryInfo : ObjectNotFound: (grep:String) [], CommandNotFoundException",
    ],
)
def test_powershell_lacks_a_program_whatever_the_status_and_language(printed):
    missing = ok("grep -c a b; Get-ChildItem | Select-Object Name", printed)
    assert lesson(times(3, missing)).startswith("`grep` is not installed")
    assert not mine(times(3, ok("Get-Content log.txt; Get-ChildItem", printed)))


@pytest.mark.parametrize(
    ("line", "printed", "outcome"),
    [
        ("ctest | tail", "100% tests passed, 0 tests failed out of 21", "worked"),
        ("ctest | tail", "50% tests passed, 10 tests failed out of 20", "failed"),
        ("make validate | tail", "make: *** Keine Regel, um „validate“ zu erstellen.  Schluss.", "failed"),
        ("git add . && git commit | tail", "lib/late_fees_error.rb", "worked"),
        ("make docs | tail", "*** Build complete ***", "worked"),
        ("tsc | tail", "(Bash completed with no output)", "worked"),
    ],
)
def test_a_hidden_status_is_read_from_the_output(line, printed, outcome):
    [attempt] = digest(session(ok(line, printed))).attempts
    assert (attempt.outcome, bool(attempt.error)) == (outcome, outcome == "failed")


def test_gradles_error_is_the_line_below_its_headings():
    printed = "* What went wrong:\nExecution failed for task ':compileJava'.\n> error: invalid source release: 21"
    [attempt] = digest(session(fails("./gradlew test", printed))).attempts
    assert attempt.first_error == "> error: invalid source release: 21"


def test_powershells_error_is_known_by_its_id():
    printed = 'Лексема "&&" не является допустимым разделителем.\n    + FullyQualifiedErrorId : InvalidEndOfLine'
    assert "has no `&&`" in lesson(times(3, fails("php a.php && php b.php", printed)))
