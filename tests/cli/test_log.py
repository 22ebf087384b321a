import pytest


@pytest.mark.parametrize(("last", "listed", "has_older"), [("1", 1, True), ("2", 2, False), ("all", 2, False)])
def test_older_entries_are_mentioned_only_if_there_are_some(cli, last, listed, has_older):
    cli("reflect")
    cli("reflect")
    printed = cli("log", "--last", last).out
    assert (printed.count(" reflect "), "older" in printed) == (listed, has_older)
    assert len(cli("log", "--last", last, "--json").json["runs"]) == listed
