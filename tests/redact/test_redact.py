import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.hosts import HOSTS
from afterwit.hosts.parsing import checkpoints
from afterwit.hosts.parsing.recorder import abridged
from afterwit.redact import MARK, redact, strip_escapes
from afterwit.redact.records import redacted
from afterwit.session import Message
from tests.support.secrets import PLANTED
from tests.support.transcripts import START, says, shell, tool, user, write_session

ESCAPES = "\x1b[31m\x1b]0;title\x07\x1b]8;;https://example.com\x1b\\\x9b2J\u202e\x08\r"


@pytest.mark.parametrize("planted", PLANTED, ids=lambda planted: planted.kind)
def test_a_secret_goes_and_the_words_around_it_stay(planted):
    shown = redact(f"Before it\n{planted.text}\nand after it.")
    assert planted.secret[:8] not in shown and planted.secret[-8:] not in shown
    assert shown.startswith("Before it\n") and shown.endswith("\nand after it.") and MARK in shown
    assert redact(shown) == shown


def test_a_colour_code_inside_a_secret_does_not_hide_it():
    text = PLANTED[2].text
    assert redact(f"{text[:3]}\x1b[1m{text[3:]}") == MARK


@pytest.mark.parametrize("planted", PLANTED, ids=lambda planted: planted.kind)
def test_cutting_a_long_text_leaves_no_half_of_a_secret(planted):
    for shift in range(0, len(planted.text), 7):
        shown = redact(abridged(f"{'a ' * 200}{planted.text}{' b' * 999}", 800 + 2 * shift))
        assert planted.secret[:8] not in shown


@pytest.mark.parametrize(
    "text",
    [
        "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
        "session 64aea123-08f3-4101-b119-ee876f64e277",
        'export API_KEY=$SHOP_KEY; curl -H "Authorization: Bearer ${TOKEN}" https://example.com',
        "--- PASS: TestTokenRefresh (0.02s)",
        "PWD=/home/user/shop",
        "max_tokens=4096, password: str, token = next_token()",
        "Error: the password is required",
        "docker run -p 8080:80 mongo; mkdir -p src/keys",
        "git@example.com:team/shop.git and https://example.com:8080/a@b",
        "pip install sk-learn-extra-tools-for-all",
        "Café ☕ 修复\n\tindented",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@given(st.text(st.sampled_from(ESCAPES + "a;\n")) | st.text())
def test_no_control_character_is_left(text):
    assert not any(
        character < " " or "\x7f" <= character <= "\x9f" for character in redact(text) if character not in "\n\t"
    )


def test_an_escape_goes_with_all_of_its_text():
    assert strip_escapes(f"a{ESCAPES}b") == "ab"


@pytest.mark.parametrize("host", HOSTS)
def test_no_secret_or_escape_is_stored_or_printed(home, project, cli, tmp_path, monkeypatch, host):
    monkeypatch.setattr(checkpoints, "WORTH_BYTES", 1)
    monkeypatch.setattr(checkpoints, "LARGE_BYTES", 1)
    steps = []
    for number, planted in enumerate(PLANTED):
        steps += [
            user(f"No, always use {planted.text} {ESCAPES}"),
            shell(f"deploy{number} --retry {planted.text}", f"Error: {ESCAPES}refused {planted.text}", exit=1),
            shell(f"deploy{number} && {planted.text}", planted.text),
            shell(f"check{number}", planted.text, exit=1),
            tool("mcp__vault__get", {"query": planted.text}, planted.text, failed=True),
            says(planted.text),
        ]
    for day in range(3):
        write_session(home / "sent", host, steps, cwd=project, id=f"day{day}", start=START + day * 86400)
    chosen = ("--from", home / "sent", "--project", project)
    report = cli("reflect", *chosen, "--json")
    results = [report, cli("reflect", *chosen, "--full"), cli("sessions", *chosen[:2]), cli("show", "day0")]
    results += [cli("show", finding["id"]) for finding in report.json["findings"][:5]] + [cli("apply", "--yes")]
    printed = "".join(result.out + result.err for result in results)
    files = [path for folder in (tmp_path / "state", project) for path in folder.rglob("*") if path.is_file()]
    everything = printed + "".join(path.read_bytes().decode(errors="replace") for path in files)
    assert MARK in printed and printed == strip_escapes(printed) and "\\u001b" not in printed
    assert [planted.kind for planted in PLANTED if planted.secret[:10].lower() in everything.lower()] == []


def test_every_text_of_a_record_is_redacted_and_the_original_stays():
    secret = "password=hunter2hunter2"
    record = {secret: [Message("user", f"{secret} \ud83d"), (secret, 3)]}
    clean = "password=[redacted]"
    assert redacted(record) == {clean: [Message("user", f"{clean} "), (clean, 3)]}
    assert secret in record[secret][0].text


@pytest.mark.parametrize(
    ("value", "is_kept"),
    [
        ("Zq81xT4mWc0pLr7vK2aD93bN", False),
        ("0d3282967419a3af2ec4e36670de9356", True),
        ("ShopIntegrationSettings2", True),
    ],
)
def test_a_generated_value_is_removed_from_a_variable_of_any_name(value, is_kept):
    assert (value in redact(f"SHOP_SK={value} make")) == is_kept
