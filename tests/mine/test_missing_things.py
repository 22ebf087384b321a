"""Programs, flags and scripts that are not there."""

from tests.mine.scenes import (
    fails,
    lesson,
    mine,
    ok,
    read,
    session,
    times,
)


def test_an_environment_that_must_be_entered_first():
    steps = fails("pytest", "bash: pytest: command not found"), ok("source .venv/bin/activate && pytest")
    assert "Put `source .venv/bin/activate &&` before `pytest`" in lesson(times(3, *steps))


def test_a_flag_that_an_alias_rejects_is_not_blamed_on_the_program():
    sessions = times(2, fails("rg a --type py", "grep: unrecognized option `--type'"))
    assert "can turn `rg` into `grep`, which has no `--type`" in lesson(sessions)


def test_reading_the_help_is_not_the_fix_and_a_windows_path_may_be_named():
    run = r".venv\Scripts\python.exe -m shop report"
    steps = fails(f"{run} --days 7", "Error: No such option: --days"), ok(f"{run} --help"), ok(f"{run} --window 7")
    assert f"`{run}` has no `--days`: use `--window" in lesson(times(3, *steps))


def test_a_missing_program_that_is_only_tried_in_place_of_another_has_no_line_of_its_own():
    tries = (fails(f"{name} 5 make", f"zsh: command not found: {name}") for name in ("timeout", "gtimeout"))
    assert lesson(times(3, *tries, ok("make"))).startswith("`timeout` is not installed")


def test_a_missing_program_that_each_session_starts_in_its_own_way_is_still_missing():
    gone, runners = "bash: psql: command not found", ("docker exec shop-db-1", "docker exec shop-db-2", "mise x --")
    sessions = [session(fails("psql -U root", gone), ok(f"{runner} psql -U app")) for runner in runners]
    assert "`mise x -- psql`" in lesson(sessions)


def test_a_flag_that_stood_beside_the_rejected_one_does_not_replace_it():
    gone = 'The "--columns" option does not exist.'
    sessions = times(3, fails("app routes --columns", gone), ok("app routes --path"))
    assert "use `--path`" in lesson(sessions)
    assert "--path" not in lesson([*sessions, session(fails("app routes --columns --path", gone))])


def test_the_stores_stub_is_a_python_that_is_not_there():
    stub = "Python was not found; run without arguments to install from the Microsoft Store"
    assert "`py`" in lesson(times(2, fails("python3 a.py", stub), ok("py a.py")))


def test_a_program_that_ran_by_its_path_is_not_called_uninstalled():
    steps = fails("adb devices", "bash: adb: command not found"), ok("~/AppData/Sdk/adb.exe devices")
    assert "not on PATH" in lesson(times(3, *steps))


def test_what_a_build_makes_is_not_called_missing():
    assert mine(times(6, read("lib/app.js", "File does not exist.")))
    assert not mine(times(6, read("dist/app.js", "File does not exist.")))
