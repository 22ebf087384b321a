import codecs
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.errors import ConflictError, RefusedError
from afterwit.gate import edits
from afterwit.gate.formats import text
from afterwit.gate.steps import AddItem, Append, RemoveItem, RemoveKey, Replace, SetKey
from afterwit.hosts import jsonc
from tests.support.secrets import PLANTED

SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


def done(text, *steps, name="AGENTS.md"):
    return edits.perform(name, text.encode(), steps).decode()


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("name", "before", "step", "after"),
    [
        ("a.md", "# Café\n\n- one\n", Append("- déjà"), "# Café\n\n- one\n- déjà\n"),
        ("a.md", "# Café\n- one\n- two\n", Replace("- one\n- two", "- é\n- 2"), "# Café\n- é\n- 2\n"),
        ("a.json", '{\n  "é": 1 // why\n}\n', SetKey(("b",), 2), '{\n  "é": 1, // why\n  "b": 2\n}\n'),
        ("a.toml", "# Café\na = 1 # why\n", SetKey(("b",), 2), "# Café\na = 1 # why\nb = 2\n"),
    ],
)
def test_an_edit_is_saved_as_the_file_was(saved, name, before, step, after):
    assert edits.perform(name, saved(before), [step]) == saved(after)
    assert edits.perform(name, saved(after), [step]) == saved(after)


def test_mixed_line_ends_and_broken_bytes_stay():
    before = b"a\r\nb \xc3\xa9 \xff\nc\r\n- d\r\n"
    assert edits.perform("a.md", before, [Append("- e")]) == before + b"- e\r\n"


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(RefusedError, match="Save it as UTF-8"):
        edits.perform("a.md", b"caf\xe9\n", [Append("→")])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "## Lessons\n\n- new\n"),
        ("Intro", "Intro\n\n## Lessons\n\n- new\n"),
        ("## Lessons\n\n- old\n\n## Next\n", "## Lessons\n\n- old\n- new\n\n## Next\n"),
        ("```\n## Lessons\n```\n", "```\n## Lessons\n```\n\n## Lessons\n\n- new\n"),
        ("- new and more\n", "- new and more\n\n## Lessons\n\n- new\n"),
    ],
)
def test_lines_go_at_the_end_of_their_section(before, after):
    assert done(before, Append("- new", "## Lessons")) == after


def test_nothing_is_appended_into_a_code_block_left_open():
    with pytest.raises(RefusedError, match="line 2 is never closed"):
        done("Run:\n```sh\nmake\n", Append("- new"))


def test_a_replacement_needs_exactly_one_place():
    assert done("- a\n- ab\n", Replace("- a", "")) == "- ab\n"
    with pytest.raises(ConflictError, match="2 times"):
        done("x y\nx z\n", Replace("x", "w"))
    with pytest.raises(ConflictError, match="not there"):
        done("x\n", Replace("y", "w"))


def test_nothing_is_appended_into_a_comment():
    hidden = "<!--\n## Lessons\n-->\n"
    assert done(hidden, Append("- a", "## Lessons")) == f"{hidden}\n## Lessons\n\n- a\n"
    with pytest.raises(RefusedError, match="comment at line 2 is never closed"):
        done("# Top\n<!-- draft\n", Append("- a", "## Lessons"))


def test_a_line_put_above_another_is_not_mistaken_for_the_end_of_a_longer_one():
    assert done("11\nEND\n", Replace("END", "1\nEND"), Replace("END", "1\nEND")) == "11\n1\nEND\n"


def test_a_line_is_lengthened_even_if_the_longer_form_stands_elsewhere():
    assert done("- tea\n- tea, no milk, ever\n", Replace("- tea", "- tea, no milk")) == (
        "- tea, no milk\n- tea, no milk, ever\n"
    )


@pytest.mark.parametrize(
    "before",
    [
        '{"allow": ["a"]}',
        '{"allow": []}',
        '{\n\t"allow": [\n\t\t"a", // first ]\n\t\t"b" /* , */\n\t],\n}\n',
        '// top\n{\n  "url": "http://x//y",\n  "allow": [\n    "a",\n  ]\n}',
        '{"allow": [ // none yet\n]}',
    ],
)
def test_adding_to_jsonc_and_removing_again_gives_the_same_text(before):
    added = done(before, AddItem(("allow",), "new"), SetKey(("env",), {"a": [1]}), name="a.json")
    assert jsonc.loads(added)["allow"][-1] == "new"
    assert jsonc.loads(added)["env"] == {"a": [1]}
    assert done(added, RemoveKey(("env",)), RemoveItem(("allow",), "new"), name="a.json") == before


values = st.recursive(
    st.none() | st.integers() | st.text('a/*"\\,]}é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("ab", max_size=2), values, min_size=1), values, st.sampled_from([None, 1, "\t"]), st.data()
)
def test_any_json_keeps_its_other_values_and_its_comments(document, value, indent, data):
    text = json.dumps(document, indent=indent).replace("\n", " // note\n")
    key = data.draw(st.sampled_from(sorted(document)))
    edited = done(text, AddItem(("x", "y"), value), RemoveKey((key,)), name="a.jsonc")
    assert jsonc.loads(edited) == {**{k: v for k, v in document.items() if k != key}, "x": {"y": [value]}}
    assert edited.count("// note") >= text.count("// note") - json.dumps(document[key], indent=indent).count("\n")


def test_toml_keeps_its_comments_and_order():
    before = '# mine\nmodel = "a" # why\n\n[mcp.other]\nargs = [\n  "x", # first\n]\n'
    after = done(before, SetKey(("mcp", "ours"), {"command": "c"}), SetKey(("top",), 1), name="a.toml")
    assert tomllib.loads(after) == {"model": "a", "top": 1, "mcp": {"other": {"args": ["x"]}, "ours": {"command": "c"}}}
    assert [line for line in after.split("\n") if line and line in before] == list(filter(None, before.split("\n")))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"a": 1\n"b": 2}', "a comma or } at line 3"),
        ("a.json", "[" * 5000, "less nesting"),
        ("a.json", "[]", "an object"),
        ("a.json", '{"a": "text"}', "not a table"),
        ("a.json", '{"a": {"b": 1}}', "a.b is not a list"),
        ("a.toml", "a = ", "not valid TOML"),
    ],
)
def test_a_settings_file_that_cannot_take_the_edit_is_refused_by_name(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(RefusedError, match=message) as refusal:
        edits.plan(tmp_path / name, AddItem(("a", "b"), 1))
    assert str(tmp_path / name) in str(refusal.value)


@pytest.mark.parametrize("planted", PLANTED, ids=lambda planted: planted.kind)
def test_no_diff_shows_a_secret_that_is_added_removed_changed_or_near(planted):
    text = f"{planted.text}\n".encode()
    changed = text.replace(planted.secret.encode(), planted.secret[:-1].encode() + b"3")
    for before, after in ((None, text), (text, None), (text, text + b"more\n"), (text, changed)):
        shown = edits.diff("a.md", before, after)
        assert shown.count("\n") > 2
        assert planted.secret[:8] not in shown


@pytest.mark.parametrize(
    "raw",
    ["# Правила\n".encode("cp1251"), "# 项目规则：提交前运行测试\n".encode("gbk"), "# 開発ルール\n".encode("euc-jp")],
)
def test_a_file_in_another_code_page_takes_only_what_every_code_page_shares(raw):
    assert text.rewritten(raw, lambda old: old + "- A rule.\n") == raw + b"- A rule.\n"
    with pytest.raises(RefusedError, match="local code page"):
        text.rewritten(raw, lambda old: old + "- “A rule”.\n")
