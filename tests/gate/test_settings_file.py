import codecs

import pytest

from afterwit import config
from afterwit.errors import ConflictError, SettingsError
from afterwit.gate import settings_file
from afterwit.gate.formats import toml

FILE = """# Café notes
model = 'openai:small'  # cheap

[agents.support]
# Only for support
write_approval = false  # for now
"""


@pytest.fixture
def settings():
    settings = config.load()
    settings.home.mkdir()
    settings.path.write_text(FILE, encoding="utf-8")
    return settings


def test_a_change_touches_nothing_but_its_value(settings):
    settings_file.save(settings, {("agents", "support", "write_approval"): True, ("model",): "openai:small"})
    assert settings.path.read_text(encoding="utf-8") == FILE.replace("false", "true")


def test_new_keys_land_in_their_own_tables(settings):
    settings_file.save(settings, {("storages",): ["a"], ("agents", "ops.eu", "storages"): ["b"]})
    saved = config.load()
    assert (saved.defaults.storages, saved.agents["ops.eu"].storages) == (("a",), ("b",))
    assert saved.agents["support"].storages == ("a",)


def test_none_removes_a_key_and_makes_no_table(settings):
    settings_file.save(settings, {("model",): None, ("agents", "absent", "model"): None})
    assert settings_file.read(settings)[0] == {"agents": {"support": {"write_approval": False}}}


@pytest.mark.parametrize(
    "text",
    [
        "agents = {a = {model = 'x:y'}}\n",
        "agents.a.model = 'x:y'\n",
        "[agents.a]\nmodel = 'x:y'\n[review]\n[agents.c]\n",
        "[agents.a]\nmodel = 'x:y'",
    ],
)
def test_every_way_of_writing_a_table_can_be_added_to(settings, text):
    settings.path.write_text(text)
    settings_file.save(settings, {("agents", "a", "write_approval"): True, ("agents", "b", "storages"): ["s"]})
    agents = config.load().agents
    assert (agents["a"].model, agents["a"].write_approval, agents["b"].storages) == ("x:y", True, ("s",))


@pytest.mark.parametrize(("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_the_encoding_and_line_ends_are_kept(settings, mark, codec):
    text = FILE.replace("\n", "\r\n")
    settings.path.write_bytes(mark + text.encode(codec))
    settings_file.save(settings, {("agents", "support", "write_approval"): True})
    assert settings.path.read_bytes() == mark + text.replace("false", "true").encode(codec)


@pytest.mark.parametrize(
    ("key", "value"), [(("write_approval",), "yes"), (("nothing",), 1), (("model", "x"), 1), (("model",), "\ud800")]
)
def test_a_bad_value_is_refused_before_anything_is_written(settings, key, value):
    with pytest.raises(SettingsError, match=r"config\.toml"):
        settings_file.save(settings, {key: value})
    assert settings.path.read_text(encoding="utf-8") == FILE


def test_a_change_made_against_an_older_file_is_a_conflict(settings):
    _, opened = settings_file.read(settings)
    current = settings_file.save(settings, {("model",): "openai:large"}, base_hash=opened)
    with pytest.raises(ConflictError):
        settings_file.save(settings, {("model",): "openai:other"}, base_hash=opened)
    assert (config.load().defaults.model, settings_file.read(settings)[1]) == ("openai:large", current)


def test_the_first_change_creates_the_file():
    settings_file.save(config.load(), {("write_approval",): True})
    assert config.load().defaults.write_approval


def test_comments_inside_a_list_survive_a_change_to_one_item(settings):
    text = """storages = [
    "a",  # the first
    "b",
]

[[refine.criteria]]
id = "security"  # audited
threshold = 0.85  # was 0.8

[[refine.criteria]]
# Hard to rate
id = "testability"
threshold = 0.8
"""
    settings.path.write_text(text)
    criteria = [{"id": "security", "threshold": 0.9}, {"id": "testability", "threshold": 0.8}]
    settings_file.save(settings, {("refine", "criteria"): criteria, ("storages",): ["a", "c"]})
    assert settings.path.read_text() == text.replace("0.85", "0.9").replace('"b"', '"c"')
    criteria = [criteria[1], {"id": "correctness", "threshold": 1}]
    settings_file.save(settings, {("refine", "criteria"): criteria})
    assert settings_file.read(settings)[0]["refine"]["criteria"] == criteria
    assert "# Hard to rate" in settings.path.read_text()


SECURITY, TESTABILITY, TONE = (
    {"id": "security", "threshold": 0.9},
    {"id": "testability", "threshold": 0.8},
    {"id": "tone", "prompt": 'Kind, "plain".', "threshold": 1},
)
SPELLINGS = [
    "",
    "refine.enabled = true\n",
    "[agents.support]\nrefine.enabled = true\n# Mine\n[review]\n",
    "agents.support.refine.enabled = true\nrefine = {enabled = false}\n",
    "[agents]\nsupport = {refine = {criteria = [{id = 'security', threshold = 0.5}]}}\n",
    "[agents.support.refine.planning]\nstrict = true\n[agents.'a=b']\nwrite_approval = true\n",
    "[refine]\ncriteria = [\n  {id = 'security', threshold = 0.5},  # Mine\n]\n",
    "[[refine.criteria]]\nid = 'tone'\nprompt = '''\n[review]\n# no comment\n'''\nthreshold = 0.5\n# Mine\n[review]",
]


@pytest.mark.parametrize("text", SPELLINGS)
@pytest.mark.parametrize("level", [(), ("agents", "support")])
def test_a_setting_means_what_was_asked_however_the_file_is_spelt(settings, text, level):
    settings.path.write_text(text)
    other = "" if level else "another"
    before = config.load().for_agent(other)
    for criteria in ([SECURITY], [SECURITY, TESTABILITY], [TESTABILITY, TONE], [TONE, TESTABILITY]):
        settings_file.save(settings, {(*level, "refine", "criteria"): criteria, (*level, "refine", "strict"): True})
        refine = config.load().for_agent(level[1] if level else "").refine
        assert ([one.id for one in refine.criteria], refine.strict) == ([one["id"] for one in criteria], True)
    settings_file.save(settings, {(*level, "refine", name): None for name in ("criteria", "strict")})
    assert "testability" not in settings.path.read_text()
    assert not level or config.load().for_agent(other) == before
    assert ("# Mine\n[review]" in settings.path.read_text()) == ("# Mine\n[review]" in text)


def test_taking_out_a_table_leaves_the_comments_of_the_next(settings):
    first, last = (f'[[refine.criteria]]\nid = "{name}"\nthreshold = 0.9\n' for name in ("security", "testability"))
    following = "\n# How often to review\n[review]\n"
    settings.path.write_text(f"{first}\n{last}{following}")
    settings_file.save(settings, {("refine", "criteria"): [SECURITY]})
    assert settings.path.read_text() == first + following
    settings_file.save(settings, {("refine", "criteria"): [SECURITY, TESTABILITY | {"threshold": 0.9}]})
    assert settings.path.read_text() == f"{first}\n{last}{following}"


def test_a_comment_stays_once_above_its_table_when_the_parent_gets_a_header(settings):
    own = "# Mine\n[refine.planning]\nstrict = true\n"
    settings.path.write_text(f"[review]\n{own}")
    settings_file.save(settings, {("refine", "strict"): True})
    assert settings.path.read_text() == f"[review]\n[refine]\nstrict = true\n\n{own}"


def test_text_that_reads_back_otherwise_is_not_written(settings, monkeypatch):
    monkeypatch.setattr(toml, "edited", lambda text, *_: f"write_approval = true\n{text}")
    with pytest.raises(SettingsError, match="Nothing was saved"):
        settings_file.save(settings, {("agents", "support", "write_approval"): True})
    assert settings.path.read_text(encoding="utf-8") == FILE


@pytest.mark.parametrize("following", ["", "[review]\n", "\n[review]  # its own\n"])
@pytest.mark.parametrize("end", ["\n", ""])
def test_no_comment_outside_a_table_goes_with_it(settings, following, end):
    text = f"model = 'a:b'\n# Above\n[[refine.criteria]]\nid = 'security'\nthreshold = 1\n# Below\n{following}"
    settings.path.write_text(text.rstrip() + end)
    settings_file.save(settings, {("refine", "criteria"): None})
    assert settings.path.read_text().rstrip() == f"model = 'a:b'\n# Above\n# Below\n{following}".rstrip()
