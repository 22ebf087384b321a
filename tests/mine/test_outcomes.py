"""Whether a call failed, with which error, and which of its commands is to blame."""

import pytest

from tests.mine.scenes import fails, lesson, mine, ok, times


def test_a_line_that_also_comes_with_a_good_status_is_not_the_error():
    fine = ok("git checkout main && git pull", "Already on 'main'")
    failed = fails("git checkout main; node audit.js", "Already on 'main'")
    assert any("Already" in one.title for one in mine(times(3, failed)))
    assert not any("Already" in one.title for one in mine([*times(3, failed), *times(1, fine)]))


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
