import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*_agent.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_agent_errs_is_corrected_and_has_the_lesson_in_a_new_conversation(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    before, receipt, after = capsys.readouterr().out.partition("Learned: Give prices in euros\n")
    assert "20 dollars" in before and receipt
    assert "18 euros" in after and "dollars" not in after
