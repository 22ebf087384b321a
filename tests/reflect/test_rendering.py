import pytest
from msgspec.structs import replace

from afterwit.mine.records import Correction, Draft, Evidence
from afterwit.reflect.placement import Placer
from afterwit.reflect.report import Repo, Report, rendering, reported
from afterwit.reflect.report.outline import of_report
from afterwit.reflect.report.rendering import WIDTH, markdown
from tests.support.findings import finding_with, write

TWO_SCREENS = 2 * 40


@pytest.fixture
def report_of(project):
    def build(findings, repos=1):
        placer = Placer({"shop": project}, {"claude"})
        shown = [reported(finding, placer.propose(finding) if finding.draft else None, {}) for finding in findings]
        counts = [Repo(f"/work/repo-{number}", 5) for number in range(repos)]
        return Report(run="r_1", analyzed=50, found=50, repos=counts, findings=shown)

    return build


def text(report, full=False):
    return "\n".join(row for _, row in rendering.rows(of_report(report, full=full)))


def test_a_long_report_fits_two_screens_and_the_full_one_leaves_out_nothing(report_of):
    findings = [
        finding_with(Draft("rule", f"Rule {n}.") if verdict == "recommend" else None, verdict=verdict)
        for verdict in ("recommend", "needs_evidence", "skip")
        for n in range(30)
    ]
    findings = [replace(finding, id=f"f_{n:010}", reason=f"Reason {n}.") for n, finding in enumerate(findings)]
    report = report_of(findings, repos=40)
    rows = text(report).split("\n")
    assert len(rows) <= TWO_SCREENS and max(map(len, rows)) <= WIDTH
    assert {"Recommended changes", "Leads", "Skipped"} <= set(rows)
    for full in (text(report, full=True), markdown(report, full=True)):
        assert all(finding.id in full for finding in findings)


def test_a_change_to_an_existing_line_shows_both_lines_and_why(report_of, project):
    write(project, {"CLAUDE.md": "- Use pnpm.\n"})
    path = str(project / "CLAUDE.md")
    draft = Draft("rule", "Always use pnpm.", corrections=[Correction(path, "- Use pnpm.", "- Always use pnpm.")])
    report = report_of([finding_with(draft, covered_by=path, reason="It was ignored.")])
    assert "    It was ignored.\n    Rule in CLAUDE.md:\n    - Use pnpm.\n    + Always use pnpm.\n" in text(report)


def test_markup_from_a_transcript_stays_text_in_markdown(report_of):
    markup = "<img src=x> ![a](http://b) `c"
    evidence = [Evidence("s1", "tool", f"\n# {markup}", "2026-06-10T15:08:45Z")]
    out = markdown(report_of([finding_with(Draft("rule", "Mind it."), title=markup, evidence=evidence)]))
    assert r"\<img src=x\> !\[a\](http://b) \`c" in out
    assert f"    - `` # {markup} ``\n" in out
