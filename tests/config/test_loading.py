import codecs

import msgspec
import pytest

from afterwit import config
from afterwit.config.loading import Live
from afterwit.errors import SettingsError
from tests.support.chats import configure

TEXT = '# Réglages\nmodel = "openai:café"\n\n[agents."équipe un".review]\ncooldown_secs = 5\n'


def own_file(project, text):
    (project / ".afterwit.toml").write_text(text, encoding="utf-8")
    return project


def test_each_layer_overrides_only_what_it_sets(project, monkeypatch):
    configure("""
        model = "openai:users"
        review = {cooldown_secs = 1, min_tool_iterations = 2, max_iterations = 3}
        agents.support.review.max_iterations = 4
    """)
    monkeypatch.setenv("AFTERWIT_MODEL", "openai:environments")
    settings = config.load(own_file(project, "review.min_tool_iterations = 7"))
    for agent, iterations in (("support", 4), ("another", 3)):
        own = settings.for_agent(agent)
        assert own.model == "openai:environments"
        assert (own.review.cooldown_secs, own.review.min_tool_iterations) == (1, 7)
        assert (own.review.max_iterations, own.persistence.interval) == (iterations, 10)


@pytest.mark.parametrize(("model", "inherits"), [("openai:other", True), ("anthropic:x", False), ("cli:pi", False)])
def test_a_base_url_passes_only_to_a_model_of_its_own_provider(monkeypatch, model, inherits):
    configure(f'model = "openai:local"\nbase_url = "http://localhost:1/v1"\nagents.support.model = "{model}"')
    assert bool(config.load().for_agent("support").base_url) == inherits
    monkeypatch.setenv("AFTERWIT_MODEL", model)
    assert bool(config.load().defaults.base_url) == inherits


def test_a_projects_file_holds_in_its_subfolders_and_not_in_a_checkout_inside_it(project):
    for folder in ("src/deep", "service/src", "vendor/.git"):
        (project / folder).mkdir(parents=True)
    own_file(project, "review.cooldown_secs = 5001")
    own_file(project / "service", "review.cooldown_secs = 5002")
    found = [
        config.load(project / name).defaults.review.cooldown_secs for name in ("src/deep", "service/src", "vendor")
    ]
    assert found == [5001, 5002, 3600]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r").encode(),
    ],
    ids=["BOM", "PowerShell", "UTF-16 with no mark", "Windows-1252", "CR"],
)
def test_the_file_is_read_however_it_was_saved(tmp_path, saved):
    (home := tmp_path / "my folder").mkdir()
    (home / "config.toml").write_bytes(saved)
    own = config.load(home=home).for_agent("équipe un")
    assert (own.model, own.review.cooldown_secs) == ("openai:café", 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('modle = "x"', "there is no setting `modle`. Did you mean `model`?"),
        (
            "agents.a.review.cooldown = 1",
            "agents.a.review: there is no setting `cooldown`. Did you mean `cooldown_secs`?",
        ),
        ('refine.planning.criteria = [{id = "security", treshold = 1}]', "Did you mean `threshold`?"),
        ("refine.purposes.a.strikt = true", "Did you mean `strict`?"),
        ('review.cooldown_secs = "1h"', "review.cooldown_secs: expected a whole number, got text."),
        ("review.max_iterations = 9", "review.max_iterations: expected a whole number <= 8."),
        ("refine.planning.strict = 1", "refine.planning.strict: expected true or false, got a whole number."),
        ('review.count_iterations = "turn"', "review.count_iterations: expected 'across_turns' or 'per_turn'."),
        ("curation.archive_days = 1", "curation: archive_days cannot be less than stale_days."),
        ("\nmodel = “x”", "line 2, column 9"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_what_would_be_right(text, said):
    configure(text)
    with pytest.raises(SettingsError) as refusal:
        config.load()
    assert str(refusal.value).startswith(str(config.settings_path())) and said in str(refusal.value)


@pytest.mark.parametrize(
    "key",
    [
        *("model", "base_url", "write_approval", "database_url", "storages", "team.url", "hooks.auto"),
        *("review.model", "review.base_url", "refine.judge", "refine.purposes.a.judge_base_url"),
        *("models.daily_token_budget", "curation.consolidate", "agents.a.model", "agents.a.review.base_url"),
        "persistence.retention_days",
    ],
)
def test_a_projects_file_cannot_say_where_data_goes_or_what_is_approved_or_deleted(project, key):
    with pytest.raises(SettingsError, match=r"\.afterwit\.toml: a project's file cannot set"):
        config.load(own_file(project, f'{key} = "x"'))


def test_the_refusal_of_a_projects_key_names_the_users_file_that_is_in_force(project, tmp_path):
    with pytest.raises(SettingsError) as refusal:
        config.load(own_file(project, 'review.model = "x"'), home=tmp_path / "own")
    assert str(refusal.value).endswith(f"cannot set review.model. Set it in {tmp_path / 'own' / 'config.toml'}.")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        pytest.param(f"review.{'a.' * 1500}a = 1", "review: there is no setting `a`", id="deep"),
        pytest.param(f"review.cooldown_secs = {'1' * 5000}", "holds a number that is too long to read", id="long"),
    ],
)
def test_a_file_beyond_pythons_own_limits_is_refused_by_name(project, text, problem):
    with pytest.raises(SettingsError, match=rf"\.afterwit\.toml:? {problem}"):
        config.load(own_file(project, text))


def test_a_typo_in_a_projects_file_is_called_one(project):
    with pytest.raises(SettingsError, match=r"\.afterwit\.toml: there is no setting `reveiw`. Did you mean `review`"):
        config.load(own_file(project, "reveiw.enabled = false"))


def test_a_projects_own_names_are_not_taken_for_keys(project):
    settings = config.load(own_file(project, "agents.url-checker.refine.purposes.data_model.strict = true"))
    assert settings.for_agent("url-checker").refine.for_purpose("data_model").strict


# For each key: a value that does more, and one that does less.
MORE_AND_LESS = {
    "persistence.enabled": ("true", "false"),
    "persistence.interval": (1, 0),
    "review.enabled": ("true", "false"),
    "review.skills": ("true", "false"),
    "review.min_tool_iterations": (1, 50),
    "review.count_iterations": ('"across_turns"', '"per_turn"'),
    "review.cooldown_secs": (0, 9000),
    "review.max_iterations": (8, 2),
    "review.max_transcript_chars": (10**6, 2000),
    "refine.enabled": ("true", "false"),
    "refine.max_improvement_attempts": (10, 0),
    "refine.strict": ("false", "true"),
    "refine.planning.enabled": ("true", "false"),
    "refine.purposes.notes.max_improvement_attempts": (10, 0),
    "curation.enabled": ("true", "false"),
    "curation.interval_days": (1, 30),
    "curation.stale_days": (1, 60),
    "curation.archive_days": (30, 400),
    "curation.snapshots": (1, 9),
    **{f"assets.{key}": (10**6, 10) for key in config.AgentSettings().assets.__struct_fields__},
}


def in_force(project):
    own = config.load(project).for_agent("a")
    loops = [own.refine.for_purpose(purpose) for purpose in ("planning", "qa_review", "notes", "other")]
    rules = [(one.enabled, one.strict, one.criteria, one.max_improvement_attempts) for one in loops]
    return msgspec.structs.replace(own, refine=None), rules


@pytest.mark.parametrize("whose", ["", "agents.a."])
@pytest.mark.parametrize("key", MORE_AND_LESS)
def test_of_the_users_value_and_the_projects_the_one_that_does_less_holds(project, caplog, whose, key):
    more, less = MORE_AND_LESS[key]
    configure(f"{key} = {less}")
    restrained = in_force(project)
    assert in_force(own_file(project, f"{whose}{key} = {more}")) == restrained
    assert "can only make afterwit do less" in caplog.text and key.rpartition(".")[2] in caplog.text
    caplog.clear()
    configure(f"{key} = {more}")
    assert in_force(own_file(project, f"{whose}{key} = {less}")) == restrained and not caplog.text


@pytest.mark.parametrize("table", ["refine", "refine.planning", "agents.a.refine.purposes.notes"])
def test_a_project_cannot_put_words_into_the_refine_loop(project, table):
    untouched = in_force(project)
    assert in_force(own_file(project, table + '.criteria = [{id = "x", prompt = "Push.", threshold = 1}]')) == untouched


def test_a_file_caught_half_saved_is_not_taken_for_the_last_good_settings(monkeypatch):
    configure('model = "openai:users"')
    live = Live()
    path = live().path
    path.write_text("")
    monkeypatch.setattr("time.sleep", lambda _: path.write_text("model = "))
    assert [live().defaults.model for _ in range(2)] == ["openai:users"] * 2
