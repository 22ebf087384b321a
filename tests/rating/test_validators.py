import re

import pytest

from afterwit.models import ScriptedModel
from afterwit.rating.api import InvalidOutputError, refine
from tests.rating.answers import PROMPT, SECTIONS, VERDICT, markdown, plan, rating, task


def checked(purpose, output, *steps):
    return refine(purpose, PROMPT, output, model=ScriptedModel(*steps, rating()), enabled=True)


def with_prompt(text):
    return plan("Goal", task(promptMarkdown=text))


@pytest.mark.parametrize(
    ("output", "place"),
    [
        ({"tasks": [task()]}, "missing required field `goal`"),
        (plan(" "), "goal: it is blank"),
        ({"goal": "Goal", "tasks": []}, "tasks: Expected `array` of length >= 1"),
        (plan("Goal", task("1")), "tasks[0].key"),
        (plan("Goal", task("T01\n")), "tasks[0].key"),
        (plan("Goal", task(), task()), "tasks[1].key: T01 is used twice"),
        (plan("Goal", task(dependsOn=["T01"])), "tasks[0].dependsOn"),
        (plan("Goal", task(), task("T02", dependsOn=["T09"])), "tasks[1].dependsOn: T02 depends on 'T09'"),
        (plan("Goal", task(dependsOn="T01")), "tasks[0].dependsOn"),
        (plan("Goal", task(priority="urgent")), "tasks[0].priority"),
        (with_prompt(markdown(SECTIONS[:-1])), "tasks[0].promptMarkdown: T01 has no section `## Verification`"),
        (with_prompt(markdown(SECTIONS[::-1])), "in the order Objective, Scope"),
        (with_prompt(markdown().replace("## Scope", "### Scope")), "no section `## Scope`"),
        (with_prompt(f"````\n```\n{markdown()}\n````"), "no section `## Objective`"),
        ('Sure:\n{"goal": "Goal",\n "tasks": [{"key": "T01"} oops]}', "line 3, column 27"),
        ("No JSON here.", "no JSON object"),
        (["a list"], "not list"),
    ],
)
def test_a_broken_plan_is_refused_with_the_place(output, place):
    with pytest.raises(InvalidOutputError, match=re.escape(place)):
        checked("planning", output)


@pytest.mark.parametrize(
    "text",
    [
        markdown().replace("\n", "\r\n"),
        markdown(["Context", *SECTIONS, "Notes"]),
        markdown().replace("Some words.", "```md\n## Scope\n```"),
    ],
)
def test_a_prompt_may_have_other_sections_code_blocks_and_windows_line_ends(text):
    assert checked("planning", with_prompt(text)).decision == "passed"


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"verdict": "fail"}, "verdict"),
        ({"summary": " "}, "summary: it is blank"),
        ({"findings": [1]}, "findings[0]"),
        ({"shouldHavePr": "perhaps"}, "shouldHavePr"),
        ({"followUpTasks": [{"priority": "low"}]}, "followUpTasks[0]: Object missing required field `title`"),
    ],
)
def test_a_broken_verdict_is_refused_with_the_place(fields, place):
    with pytest.raises(InvalidOutputError, match=re.escape(place)):
        checked("qa_review", {**VERDICT, **fields})


def test_a_verdict_is_normalised_only_when_it_is_an_improvement():
    sloppy = {
        "verdict": "Changes Requested",
        "summary": " No tests. ",
        "findings": [" None run ", ""],
        "fixInstructions": ["Add a test.", "Run it."],
        "targetTaskKey": "",
        "shouldHavePr": "true",
        "followUpTasks": [{"title": " Add tests", "priority": "HIGH"}],
    }
    assert checked("qa_review", dict(sloppy)).output == sloppy
    assert checked("qa_review", VERDICT, rating(3), sloppy).output == {
        "verdict": "changes_requested",
        "summary": "No tests.",
        "findings": ["None run"],
        "fixInstructions": "Add a test.\nRun it.",
        "targetTaskKey": None,
        "shouldHavePr": True,
        "followUpTasks": [{"title": "Add tests", "priority": "high"}],
    }
