import pytest

from tests.support.transcripts import says, user, write_session


def test_a_tilde_that_names_no_user_is_part_of_the_path(cli, project):
    write_session(project / "~old-sessions", "claude", [user("Fix the build"), says("Done.")])
    listed = cli("sessions", "--from", "~old-sessions", "--json").json["sessions"]
    assert [session["goal"] for session in listed] == ["Fix the build"]


@pytest.mark.parametrize("command", [["reflect"], ["impact"], ["impact", "--existing"], ["backtest"]])
def test_sessions_are_not_given_to_a_project_that_is_no_folder(cli, project, tmp_path, command):
    path = write_session(tmp_path / "sent", "claude", [user("Fix the build"), says("Done.")])
    outcome = cli(*command, "--project", "misspelt", "--from", path)
    assert (outcome.status, "misspelt is not a folder" in outcome.err) == (2, True)
