"""`afterwit refine`, and what its runs show in `log` and `reflect`."""

import io
import json

import pytest

from afterwit.models import ScriptedModel
from afterwit.rating.api import refine
from tests.rating.answers import PROMPT, plan, rating, task


@pytest.fixture
def command(cli, model_server, project):
    (project / "prompt.md").write_text(PROMPT)
    (project / "plan.md").write_text(
        f"Here it is:\n```json\n{json.dumps(plan('Café'), ensure_ascii=False)}\n```", "utf-16"
    )

    def run(*more):
        files = ["--prompt", "prompt.md", "--output", "plan.md"]
        return cli(
            "refine", "--purpose", "planning", *files, "--model", "openai:m", "--base-url", model_server.url, *more
        )

    return run


def test_running_it_is_the_opt_in_and_the_run_is_in_the_log(command, model_server, cli, project):
    before = (project / "plan.md").read_bytes()
    model_server.script(rating(5), plan("Better"), rating())
    result = command("--json").json
    assert (result["output"], result["decision"], result["self_rated"]) == (plan("Better"), "passed", True)
    assert [attempt["passed"] for attempt in result["attempts"]] == [False, True]
    (run,) = cli("log", "--json").json["runs"]
    assert (run["id"], run["kind"], run["details"]["attempts"]) == (result["run"], "refine", result["attempts"])
    assert (project / "plan.md").read_bytes() == before


def test_without_json_standard_output_is_the_answer_alone(command, model_server):
    model_server.script(rating(security=3))
    done = command("--attempts", "0")
    assert done.json == plan("Café") and "fails on security 3/10" in done.err


def test_strict_exits_with_1_by_flag_or_by_the_projects_settings(command, model_server, project):
    assert command("--json").json["decision"] == "reflection_failed"
    strict = command("--strict")
    assert (strict.status, strict.out) == (1, "")
    (project / ".afterwit.toml").write_text("refine.planning.strict = true")
    done = command("--json")
    assert (done.status, json.loads(done.out)["decision"]) == (1, "reflection_failed")
    assert "The rating is malformed" in done.err


def test_show_sets_the_scores_of_every_attempt_side_by_side(command, model_server, cli):
    model_server.script(rating(security=4), plan("Better"), rating())
    lines = [" ".join(line.split()) for line in cli("show", command("--json").json["run"]).out.splitlines()]
    assert {"needs original improvement 1", "security 8.5 4 fail 9 pass", "Original, security: On security."} < set(
        lines
    )


def test_the_answer_may_come_on_standard_input(command, model_server, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(plan("Piped")).encode())))
    model_server.script(rating())
    assert command("--output", "-").json == plan("Piped")


def test_bad_input_is_refused_with_the_file_and_the_place(command, model_server, project):
    (project / "bad.json").write_text(json.dumps(plan("Goal", task(priority="soon"))))
    done = command("--output", "bad.json")
    assert done.status == 1 and done.err.startswith("bad.json:") and "tasks[0].priority" in done.err
    assert "Cannot read gone.md" in command("--prompt", "gone.md").err
    assert command("--attempts", "11").status == command("--prompt", "-", "--output", "-").status == 2
    assert model_server.requests == []


def rate(request, score, agent="planner"):
    model = ScriptedModel(rating(testability=score))
    refine("planning", request, plan(), model=model, agent=agent, enabled=True, max_improvement_attempts=0)


def weak(cli):
    return [one for one in cli("reflect", "--json").json["findings"] if one["kind"] == "weak_criterion"]


def test_a_criterion_that_keeps_failing_for_an_agent_becomes_a_finding(cli, project):
    rate("The same request", 4)
    rate("Another agent's", 4, agent="other")
    assert weak(cli) == []
    for request in ("The same request", "The same request", "A second"):
        rate(request, 4)
        assert [one["verdict"] for one in weak(cli)] == ["needs_evidence"]
    rate("A third", 4)
    (finding,) = weak(cli)
    assert (finding["title"], finding["sessions"]) == ("The plans of planner keep failing on testability", 3)
    assert "check it for testability" in finding["proposal"]["text"]
    assert finding["evidence"][0]["quote"] == "On testability."
    for number in range(4):
        rate(f"Mended {number}", 9)
    assert weak(cli) == []
