"""However a command is spelt, and whatever it prints, the miner and the hints come to an end."""

from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.mine import hints, miner
from afterwit.mine.digest import digest
from afterwit.mine.history import History
from tests.mine.scenes import fails, ok, times

WORDS = (
    "npm",
    "run",
    "test",
    "uv",
    "''",
    "-p",
    "--a=",
    "--",
    "-",
    "a/b",
    r"a\b",
    "'a b'",
    "A=1",
    "&&",
    "|",
    "cd",
    "[*",
)
ERRORS = ("", "bash: npm: command not found", "error: unknown flag: -p", "error: no 'test'", "a/b: No such file")
lines = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@settings(max_examples=150)
@given(lines, st.sampled_from(ERRORS), lines, lines)
def test_every_finding_has_evidence_and_every_hint_advice(failing, error, step, working):
    digests = [digest(one) for one in times(3, fails(failing, error), ok(step), ok(working))]
    assert all(finding.evidence for finding in miner.find(digests))
    assert all(fix.advice for _, fix in hints.solved(History.of(digests)))
