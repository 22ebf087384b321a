"""Transcripts as editors, Windows and crashes leave them."""

import codecs
import gzip
import json

import pytest

from afterwit.hosts.parsing import decoding, recorder
from tests.hosts.transcripts.outline import SAMPLES, outline, read_one
from tests.support.transcripts import read_lines, says, shell, user, write_lines, write_session

LINE_HOSTS = ["claude", "codex", "gemini", "pi"]
STEPS = [user("Répare le panier."), shell("make", "No rule", exit=2), says("Done.")]
READ = ["user: Répare le panier.", "shell `make` failed 2: No rule", "assistant: Done."]
VARIANTS = {
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "UTF-16, big end first": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "one line": lambda text: text.replace("\n", "").encode(),
    "zeros after a power cut": lambda text: text.encode() + b"\0" * 99,
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("host", SAMPLES)
def test_a_variant_reads_as_the_clean_file(home, host, variant):
    text, name = SAMPLES[host].read_text().replace("cart", "café"), SAMPLES[host].name
    (clean := home / name).write_bytes(text.encode())
    (folder := home / "Mes séances (1)").mkdir()
    (folder / name).write_bytes(VARIANTS[variant](text))
    read, expected = read_one(folder), read_one(clean)
    for call in (*read.calls(), *expected.calls()):
        call.tokens = 0  # estimated from the bytes, whose number depends on the encoding
    assert read == expected


@pytest.mark.parametrize("host", SAMPLES)
def test_the_format_is_told_by_content_in_a_hidden_file_of_any_name(home, host):
    (home / ".saved.txt").write_bytes(SAMPLES[host].read_bytes())
    assert outline(read_one(home)) == outline(read_one(SAMPLES[host]))


@pytest.mark.parametrize("at", [0, 2, 99])
@pytest.mark.parametrize("line", [b'{"type": "user", "mess', b"Killed", b'{"type": 5}', b"[]", b"[" * 9999])
@pytest.mark.parametrize("host", LINE_HOSTS)
def test_a_bad_line_costs_only_itself(home, host, line, at):
    path = write_session(home, host, STEPS)
    lines = path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([*lines[:at], line, *lines[at:]]))
    session = read_one(path)
    assert (outline(session), session.damaged, session.cwd) == (READ, 1, "/home/user/shop")


def test_a_record_that_follows_half_of_another_on_its_line_is_read(home):
    path = write_session(home, "claude", STEPS)
    *first, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(first) + last[:60] + last)
    assert outline(read_one(path)) == READ


def test_half_an_emoji_and_nan_cost_nothing(home):
    path = write_session(home, "claude", [user("Cut \ud83d here")])
    write_lines(path, [record | {"cost": float("nan")} for record in read_lines(path)])
    assert outline(read_one(path)) == ["user: Cut ? here"]


def test_a_codex_session_with_a_damaged_header_keeps_its_id_and_folder(home):
    path = write_session(home, "codex", STEPS)
    header, *rest = read_lines(path)
    name, header["payload"]["git"] = header["payload"]["id"], 5
    session = read_one(write_lines(path, [header, *rest]))
    assert (session.id, session.cwd, outline(session)) == (name, "/home/user/shop", READ)


@pytest.mark.parametrize(("host", "field"), [("atif", "final_metrics"), ("gemini", "kind"), ("chat", "usage")])
def test_a_field_of_the_wrong_type_does_not_cost_a_whole_document(home, host, field):
    document = json.loads(SAMPLES[host].read_bytes())
    document = {"messages": document} if host == "chat" else document
    (path := home / "run.json").write_text(json.dumps(document | {field: 5}))
    assert outline(read_one(path)) == outline(read_one(SAMPLES[host]))


@pytest.mark.parametrize("host", ["claude", "atif"])
def test_a_very_long_line_keeps_the_ends_of_its_text_and_its_neighbours(home, host, monkeypatch):
    monkeypatch.setattr(decoding, "LONG_LINE_BYTES", 100_000)
    output = "First line\n" + 'é "quoted" \\ text\n' * 60_000 + "Last line"
    session = read_one(write_session(home, host, [STEPS[0], shell("make", output, exit=2), STEPS[2]]))
    before, call, after = outline(session)
    assert (before, after, session.damaged) == (READ[0], READ[2], 0)
    assert "First line" in call[:50] and "Last line" in call[-50:] and len(call) < recorder.TEXT_CHARS + 99


def test_a_record_past_the_limit_is_left_out_and_a_document_past_it_is_refused(home, cli, monkeypatch):
    monkeypatch.setattr(decoding, "LONG_LINE_BYTES", 10_000)
    monkeypatch.setattr(decoding, "MAX_RECORD_BYTES", 1 << 20)
    numbers = list(range(400_000))
    path = write_session(home, "claude", STEPS)
    first, *rest = read_lines(path)
    write_lines(path, [first, {"numbers": numbers}, *rest])
    write_lines(home / "long.json", [{"schema_version": "ATIF-v1.6", "steps": numbers}])
    result = cli("sessions", "--from", path, "--from", home / "long.json", "--json")
    assert [each["tool_calls"] for each in result.json["sessions"]] == [1]
    assert "more than 1 MB" in result.json["skipped"][0]["reason"]
    assert "Left out 1 unreadable record in 1 session" in result.err


def test_calls_and_tokens_past_the_limit_of_events_are_still_counted(home, cli, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_EVENTS", 5)
    write_session(home, "claude", [user("Go."), *[shell("ls")] * 20])
    (session,) = cli("sessions", "--json").json["sessions"]
    assert (session["tool_calls"], session["tokens"]["output"]) == (20, 800)


def test_a_record_of_countless_tiny_values_is_left_out_and_commas_in_text_are_not_values(home, monkeypatch):
    monkeypatch.setattr(decoding, "LONG_LINE_BYTES", 1000)
    monkeypatch.setattr(decoding, "MAX_VALUES", 500)
    records = [{"a": [{}] * 1000}, {"a": ",[{" * 1000}]
    write_lines(path := home / "odd.jsonl", records)
    lines = decoding.Lines(path, dict, block=100)
    assert (list(lines), lines.damaged) == (records[1:], 1)


@pytest.mark.parametrize("host", ["claude", "codex", "pi", "gemini", "copilot"])
@pytest.mark.parametrize("keeps_original", [False, True])
def test_a_session_that_was_compressed_in_its_place_is_found_once(home, cli, host, keeps_original):
    path = write_session(home, host, [user("Fix it."), shell("make")])
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    if not keeps_original:
        path.unlink()
    found = cli("sessions", "--json").json
    assert ([(one["tool_calls"], one["tokens"]["output"]) for one in found["sessions"]], found["skipped"]) == (
        [(1, 40)],
        [],
    )
