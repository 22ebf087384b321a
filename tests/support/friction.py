"""Sessions in which one command fails and another works."""

import itertools

from tests.support.transcripts import START, says, shell, user, write_session

NPM = ("npm test", 'npm error Missing script: "test"', "pnpm test")
DEPLOY = ("make deploy", "make: *** No rule to make target 'deploy'.  Stop.", "make deploy-staging")
_numbers = itertools.count()


def stumble(home, project, sessions, friction=NPM, host="claude"):
    """Each session is an hour later than the last one written. Returns their ids."""
    failing, error, working = friction
    ids = []
    for number in itertools.islice(_numbers, sessions):
        steps = [user(f"Look at ticket {number}"), shell(failing, error, 1), shell(working, "ok"), says("Done.")]
        ids.append(f"{number:08}-0000-4000-8000-000000000000")
        write_session(home, host, steps, cwd=project, id=ids[-1], start=START + number * 3600)
    return ids


def recommended(report):
    return [finding for finding in report["findings"] if finding["verdict"] == "recommend"]
