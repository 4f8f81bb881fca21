"""A run that stops between changing the folder and recording that. The simulation found each of these."""

import pytest

from syncline.client.folder import apply
from tests.support.device import Device
from tests.support.folders import write


@pytest.fixture
def pair(home, tmp_path):
    with Device(home, write(tmp_path / "a", {"d/log.md": b"one\n"})) as a, Device(home, tmp_path / "b") as b:
        a.sync()
        b.sync()
        yield a, b


def stop_before_the_flush(device, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(apply.Applier, "finish", die)
        device.sync()


def test_the_next_run_flushes_what_the_last_one_moved(pair, monkeypatch):
    """Or a power cut could undo the move after it was recorded, which would read as a delete."""
    a, b = pair
    write(a.root, {"d/new.md": b"new\n"})
    a.sync()
    stop_before_the_flush(b, monkeypatch)
    flushed = []
    monkeypatch.setattr(apply, "flush", lambda paths, **_: flushed.extend(paths))
    b.restart()
    assert f"{b.root}/d" in flushed


def test_another_file_of_a_renamed_ones_name_does_not_replace_it(pair, monkeypatch):
    a, b = pair
    (a.root / "d/log.md").rename(a.root / "moved.md")
    a.sync()
    stop_before_the_flush(b, monkeypatch)
    write(b.root, {"d/log.md": b"another note\n"})
    b.restart()
    assert b.sync() == {"moved.md": b"one\n", "d/log.md": b"another note\n"}


def test_an_edit_of_what_had_just_arrived_doubles_no_line(pair, monkeypatch):
    a, b = pair
    write(a.root, {"d/log.md": b"one\ntwo\n"})
    a.sync()
    stop_before_the_flush(b, monkeypatch)
    write(a.root, {"d/log.md": b"one\ntwo\nthree\n"})
    a.sync()
    write(b.root, {"d/log.md": b"one\nmine\ntwo\n"})
    b.restart()
    assert sorted(b.sync().values()) == [b"one\nmine\ntwo\n", b"one\ntwo\nthree\n"]


def test_an_edit_of_the_file_that_took_a_name_leaves_the_one_that_gave_it_up(pair, monkeypatch):
    a, b = pair
    (a.root / "d/log.md").rename(a.root / "moved.md")
    a.sync()
    write(a.root, {"d/log.md": b"another note\n"})
    a.sync()
    stop_before_the_flush(b, monkeypatch)
    write(b.root, {"d/log.md": b"another note\nedited\n"})
    b.restart()
    files = b.sync()
    assert files["moved.md"] == b"one\n"
    assert b"another note\nedited\n" in files.values()


@pytest.mark.parametrize(
    ("meanwhile", "restored", "mine"),
    [
        (b"two\n", b"one\n", b"two\nmine\n"),
        (b"two\n", b"more\n\none\n", b"two\nmine\n"),
        (b"two\n", b"one\n", None),
        (None, b"one\n", b"another note\n"),
    ],
)
def test_text_that_was_restored_survives_a_change_made_without_it(
    pair, monkeypatch, meanwhile, restored, mine
):
    a, b = pair

    def save(device, content):
        write(device.root, {"d/log.md": content}) if content else (device.root / "d/log.md").unlink()

    save(a, meanwhile)
    a.sync()
    stop_before_the_flush(b, monkeypatch)
    save(a, restored)
    a.sync()
    save(b, mine)
    b.restart()
    files = b.sync()
    assert files.pop("d/log.md") == restored
    assert list(files.values()) == [mine] * bool(mine)
