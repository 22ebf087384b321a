"""Plans, verdicts and ratings for the refine tests."""

from afterwit.config.refine import DEFAULT_CRITERIA

SECTIONS = ["Objective", "Scope", "Implementation Requirements", "Constraints", "Verification"]
PROMPT = "Plan a CSV export for the orders page."
VERDICT = {"verdict": "pass", "summary": "The export works."}


def markdown(sections=SECTIONS):
    return "\n".join(f"## {section}\nSome words." for section in sections)


def task(key="T01", **fields):
    whole = {"title": "Export", "description": "Write it.", "promptMarkdown": markdown(), "priority": "high"}
    return {"key": key, **whole, "dependsOn": [], **fields}


def plan(goal="Export orders", *tasks):
    return {"goal": goal, "tasks": list(tasks) or [task("T01"), task("T02", dependsOn=["T01"])]}


def rating(score=9, **scores):
    return {
        one.id: {"rationale": f"On {one.id}.", "score": scores.get(one.id, score), "improvement": f"Mend {one.id}."}
        for one in DEFAULT_CRITERIA
    }
