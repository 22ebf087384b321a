import pytest

from afterwit.gate import edits, gate
from afterwit.gate.changes import Proposal
from afterwit.gate.steps import Append

RULE = "提交之前必须运行单元测试。"


@pytest.mark.parametrize(
    ("line", "standing"), [("提交前请先运行全部单元测试。", "reworded"), ("价格以分为单位。", "removed")]
)
def test_a_lesson_in_a_script_without_spaces_is_known_when_reworded(work, store, line, standing):
    edit = edits.plan(work.rules, Append(f"- {RULE}"))
    gate.apply(store, Proposal(form="rule", title="Tests", text=RULE, edits=(edit,)))
    work.rules.write_text(work.rules.read_text("utf-8").replace(RULE, line), "utf-8")
    assert work.lesson()["standing"] == standing


@pytest.mark.parametrize(
    ("line", "standing"),
    [
        ("Never use `pnpm install` in CI, which fails there.", "removed"),
        ("Never deploy on a Friday, which fails here.", "removed"),
        ("Tests go through `pnpm run test`.", "reworded"),
        ("Only `pnpm` works here.", "reworded"),
    ],
)
def test_a_line_about_something_else_is_no_rewording(applied, line, standing):
    applied.rules.write_text(f"# Shop\n\n- {line}\n")
    assert applied.lesson()["standing"] == standing
