"""A session that grew is read from where the last reading stopped."""

import pytest

from afterwit.hosts import VERSION, discovery, reading
from afterwit.hosts.parsing import checkpoints
from afterwit.hosts.projects import place_of
from tests.hosts.transcripts.outline import SAMPLES, outline, read_one
from tests.support.transcripts import shell, user, write_session


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "WORTH_BYTES", 1)
    kept = checkpoints.Checkpoints(str(tmp_path / "kept"), VERSION, growing=True)

    def resumed(path):
        (source,) = discovery.under([path]).sources
        return reading.read(source, place_of(source.cwd, source.root, source.remote), kept)

    return resumed


@pytest.mark.parametrize("host", ["claude", "codex", "pi"])
def test_a_session_read_piece_by_piece_is_the_same_as_one_read_whole(home, read, host):
    whole, path = SAMPLES[host].read_bytes(), home / SAMPLES[host].name
    line_ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for end in line_ends[4:]:
        for cut in (end - 9, end, end + 1):
            path.write_bytes(whole[:cut])
            session = read(path)
    assert session == read_one(path)


def test_the_old_bytes_are_not_read_again(home, read):
    steps = [user("Go."), *[shell("ls", "a" * 500)] * 20, shell("make"), *[shell("ls", "a" * 500)] * 20]
    read(write_session(home, "claude", steps, id="s"))
    path = write_session(home, "claude", [*steps, user("Thanks.")], id="s")
    path.write_bytes(path.read_bytes().replace(b"make", b"MAKE"))
    assert {"shell `make` ok:", "user: Thanks."} <= set(outline(read(path)))


def test_a_file_that_was_replaced_is_read_from_its_start(home, read):
    read(write_session(home, "claude", [user("Old.")], id="s"))
    assert outline(read(write_session(home, "claude", [user("New."), user("More.")], id="s")))[0] == "user: New."


def test_a_damaged_checkpoint_is_passed_over(home, read, tmp_path):
    read(write_session(home, "claude", [user("One.")], id="s"))
    (kept,) = (tmp_path / "kept").iterdir()
    kept.write_bytes(kept.read_bytes()[:40])
    assert len(read(write_session(home, "claude", [user("One."), user("Two.")], id="s")).events) == 2
