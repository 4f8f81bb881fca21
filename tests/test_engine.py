"""The folder engine against a real server, with faults and saves placed between its steps."""

import errno
import itertools
import os
import random
import shutil
import signal
import threading
import time
import unicodedata
from contextlib import ExitStack, suppress

import pytest

from syncline.client import connection as connection_module
from syncline.client.folder import apply, receive
from syncline.client.folder.session import backoff
from syncline.client.folder.status import folder_status
from syncline.client.http import Offline
from syncline.model.changes import FileState
from syncline.system import files
from syncline.wire import live
from tests.support.device import Device, blind_to_case
from tests.support.folders import read, write
from tests.support.simplesync import sha256
from tests.support.wire11 import pack

NOTE = b"one\n\ntwo\n"


@pytest.fixture
def devices(home, tmp_path):
    with ExitStack() as stack:
        yield (stack.enter_context(Device(home, tmp_path / str(number))) for number in itertools.count())


@pytest.fixture
def pair(devices):
    a, b = next(devices), next(devices)
    write(a.root, {"log.md": NOTE, "private/x.md": b"x"})
    a.sync()
    b.sync()
    return a, b


def once_before(monkeypatch, owner, name, action):
    real = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, real)
        action()
        return real(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def lose_the_reply(device):
    real = device.connection.push

    def push(*batch):
        real(*batch)
        raise Offline("lost")

    device.connection.push = push


def test_a_lost_reply_is_no_conflict_with_oneself(pair):
    a, b = pair
    write(b.root, {"log.md": b"1\n\ntwo\n"})
    b.sync()
    write(a.root, {"log.md": b"one\n\ndraft\n"})
    lose_the_reply(a)
    with pytest.raises(Offline):
        a.sync()
    write(a.root, {"log.md": b"one\n\nfinal\n"})
    a.restart()
    assert a.sync() == b.sync() == {"log.md": b"1\n\nfinal\n", "private/x.md": b"x"}


@pytest.mark.parametrize("mishap", ["reply lost", "never sent", "never sent, and its content lost"])
def test_a_large_batch_outlives_a_restart(home, pair, mishap):
    a, b = pair
    chance = random.Random(1)
    write(a.root, added := {f"{number}.png": chance.randbytes(2**19) for number in range(3)})

    def hang_up(*_):
        raise Offline

    if mishap == "reply lost":
        lose_the_reply(a)
    else:
        a.connection.push = hang_up
    with pytest.raises(Offline):
        a.sync()
    outbox = a.root / ".syncline/outbox"
    assert os.listdir(outbox)
    if "content" in mishap:
        shutil.rmtree(outbox)
    a.restart()
    assert a.sync() == b.sync() == added | {"log.md": NOTE, "private/x.md": b"x"}
    assert not outbox.exists()


def test_a_flush_that_fails_early_in_a_large_download_places_nothing(home, devices, monkeypatch):
    a, b = next(devices), next(devices)
    write(a.root, notes := {f"{number}.md": b"%d" % number for number in range(1100)})
    a.sync()

    def fail():
        raise OSError(errno.EIO, "Input/output error")

    once_before(monkeypatch, receive, "flush", fail)
    with pytest.raises(OSError, match="Input/output"):
        b.sync()
    assert read(b.root) == {}
    assert b.sync() == notes


@pytest.mark.parametrize("has_heard", [True, False])
def test_a_file_that_takes_the_name_of_one_that_both_renamed_does_not_replace_it(pair, has_heard):
    a, b = pair
    for device in pair:
        (device.root / "log.md").rename(device.root / "old.md")
    b.sync()
    if has_heard:
        a.engine.pull(a.connection)
    write(a.root, {"log.md": b"a new log\n"})
    a.engine.look([""])
    a.engine.settle(a.connection)
    assert a.sync() == b.sync() == {"old.md": NOTE, "log.md": b"a new log\n", "private/x.md": b"x"}


@pytest.mark.parametrize("in_its_place", [None, b"another note\n"])
def test_a_conflict_copy_that_is_moved_over_a_note_edited_again_survives(pair, in_its_place):
    a, b = pair
    write(a.root, {"log.md": b"mine\n"})
    write(b.root, {"log.md": b"theirs\n"})
    b.sync()
    [copy] = a.sync().keys() - {"log.md", "private/x.md"}
    write(b.root, {"log.md": b"other\n"})
    b.sync()
    (a.root / copy).rename(a.root / "log.md")
    write(a.root, {copy: in_its_place} if in_its_place else {})
    assert {b"mine\n", b"other\n"} <= set(a.sync().values())


@pytest.mark.parametrize("in_its_place", [None, b"another note\n"])
def test_a_note_that_is_moved_back_over_its_former_name_survives(home, pair, in_its_place):
    a, b = pair
    write(b.root, {"log.md": NOTE + b"more\n"})
    b.sync()
    (b.root / "log.md").rename(b.root / "new.md")
    b.sync()
    (a.root / "log.md").unlink()  # and while that delete waits, the renamed note arrives
    a.engine.look([""])
    a.engine.pull(a.connection)
    a.engine.settle(a.connection)
    (a.root / "new.md").rename(a.root / "log.md")
    write(a.root, {"new.md": in_its_place} if in_its_place else {})
    assert a.sync()["log.md"] == NOTE + b"more\n"


def test_of_two_equal_files_the_one_that_was_moved_keeps_its_words(pair):
    a, b = pair
    write(a.root, {"copy.md": NOTE})
    a.sync()
    write(b.root, {"log.md": b"rewritten\n"})
    b.sync()
    (a.root / "log.md").unlink()
    (a.root / "copy.md").rename(a.root / "private/log.md")
    assert a.sync() == {"log.md": b"rewritten\n", "private/log.md": NOTE, "private/x.md": b"x"}


def test_renaming_ones_own_side_of_a_conflict_leaves_the_other_side_its_name(pair, monkeypatch):
    a, b = pair
    write(b.root, {"log.md": b"theirs\n"})
    b.sync()
    write(a.root, {"log.md": b"mine\n"})
    once_before(monkeypatch, receive.Round, "run", lambda: (a.root / "log.md").rename(a.root / "mine.md"))
    files = a.sync()
    assert (files["log.md"], files["mine.md"]) == (b"theirs\n", b"mine\n")


@pytest.mark.parametrize("has_heard", [True, False])
def test_of_two_equal_files_one_stays_when_two_devices_each_delete_another(pair, has_heard):
    a, b = pair
    write(a.root, {"copy.md": NOTE})
    assert a.sync() == b.sync()
    (a.root / "log.md").unlink()
    (b.root / "copy.md").unlink()
    if not has_heard:
        a.engine.look([""])
        a.engine.settle(a.connection)
        a.time += 1
    b.sync()
    if not has_heard:
        a.engine.look()
        a.engine.settle(a.connection)
    assert a.sync() == b.sync() == {"copy.md": NOTE, "private/x.md": b"x"}


def test_a_copy_moved_onto_its_equal_just_before_that_is_replaced_survives(pair):
    a, b = pair
    write(a.root, {"copy.md": NOTE})
    assert a.sync() == b.sync()
    write(b.root, {"log.md": b"rewritten\n"})
    b.sync()
    (a.root / "copy.md").rename(a.root / "log.md")
    assert sorted(a.sync().values()) == [NOTE, b"rewritten\n", b"x"]


def test_a_move_over_another_file_is_one_commit(home, pair):
    a, _ = pair
    (a.root / "log.md").rename(a.root / "private/x.md")
    a.engine.look([""])
    assert a.engine.settle(a.connection)
    assert home.files() == {"private/x.md": NOTE}


@pytest.mark.parametrize("mine", ["new/deep/a.md", "new/other.md", "new"])
def test_a_new_folder_that_is_made_here_too_during_its_download_keeps_both(pair, monkeypatch, mine):
    a, b = pair
    write(b.root, theirs := {"new/deep/a.md": b"a\n", "new/b.md": b"b\n"})
    b.sync()
    once_before(monkeypatch, receive, "flush", lambda: write(a.root, {mine: b"mine\n"}))
    files = a.sync()
    assert b"mine\n" in files.values()
    assert files[mine] == b"mine\n" if mine == "new" else theirs.items() <= files.items()
    assert list((a.root / ".syncline/scratch").glob("*/*")) == []


def test_a_gap_in_the_notices_is_fetched(home, pair):
    a, b = pair
    notices = []
    for name in "xyz":
        since = a.engine.replica.state.link.cursor
        write(a.root, {f"{name}.md": name.encode()})
        a.sync()
        file = FileState(f"{name}.md", sha256(name.encode()), len(notices) + 2)
        notices.append(live.Changes(since, a.engine.replica.state.link.cursor, [file]))
    for notice in (notices[2], notices[0], notices[2]):
        b.engine.hear(b.connection, [notice])
        b.engine.settle(b.connection)
        assert read(b.root) == read(a.root)


@pytest.mark.parametrize(
    "path", ["../escape.md", "/tmp/escape.md", ".git/hooks/x.md", ".syncline/x.md", "run.sh"]
)
def test_a_path_from_the_server_is_checked(pair, tmp_path, path):
    a, _ = pair
    before = read(tmp_path)
    cursor = a.engine.replica.state.link.cursor
    notice = live.Changes(cursor, cursor, [FileState(path, sha256(b"evil"), 9)], pack(b"evil"))
    a.engine.hear(a.connection, [notice])
    a.engine.settle(a.connection)
    assert read(tmp_path).keys() == before.keys()
    assert a.engine.tally.received == 0
    assert "the server offers it" in a.problems()[path]


def test_content_with_the_wrong_hash_is_not_written(pair):
    a, _ = pair
    cursor = a.engine.replica.state.link.cursor
    a.engine.hear(
        a.connection, [live.Changes(cursor, cursor, [FileState("log.md", sha256(b"x1"), 9)], pack(b"x2"))]
    )
    a.engine.settle(a.connection)
    assert read(a.root)["log.md"] == NOTE
    assert a.problems() == {"log.md": "the server did not deliver it"}


@pytest.mark.parametrize("code", [errno.EIO, errno.EACCES])
def test_F2_a_folder_that_cannot_be_listed_is_not_deleted(home, pair, monkeypatch, code):
    a, b = pair

    def scandir(path, real=os.scandir):
        if str(path) == str(a.root / "private"):
            raise OSError(code, os.strerror(code))
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    write(a.root, {"log.md": b"edited\n"})
    a.sync()
    assert home.files() == b.sync() == {"log.md": b"edited\n", "private/x.md": b"x"}
    assert a.problems() == {"private": f"it cannot be listed: {os.strerror(code)}"}
    assert not folder_status(a.root).in_sync


def test_F3_a_delete_reaches_a_device_that_returns_after_a_year(home, pair):
    a, b = pair
    write(b.root, {"offline.md": b"written offline\n"})
    (a.root / "log.md").unlink()
    a.sync()
    write(a.root, {"later.md": b"later\n"})
    a.sync()
    home.core.store.stream(home.project.id, "main").write_checkpoint()
    home.close()
    home.clock.ahead = 366 * 24 * 3600
    home.start()  # from the checkpoint, so it never reads the commit of the delete
    a.restart()
    b.restart()
    expected = {"offline.md": b"written offline\n", "later.md": b"later\n", "private/x.md": b"x"}
    assert b.sync() == a.sync() == home.files() == expected


@pytest.mark.parametrize("remote", [b"1\n\ntwo\n", None])
def test_F5_a_save_during_the_download_is_not_overwritten(pair, monkeypatch, remote):
    a, b = pair
    write(b.root, {"log.md": remote}) if remote else (b.root / "log.md").unlink()
    b.sync()
    once_before(
        monkeypatch,
        apply.Applier,
        "place" if remote else "remove",
        lambda: write(a.root, {"log.md": b"one\n\n2\n"}),
    )
    assert a.sync()["log.md"] == (b"1\n\n2\n" if remote else b"one\n\n2\n")


@pytest.mark.parametrize("has_exchange", [True, False])
@pytest.mark.parametrize("when", ["after the check", "through an older handle"])
def test_F5_a_save_during_the_swap_is_kept(pair, monkeypatch, when, has_exchange):
    a, b = pair
    write(b.root, {"log.md": b"remote\n"})
    b.sync()
    if not has_exchange:
        monkeypatch.setattr(files, "_libc", None)
    with (a.root / "log.md").open("ab", buffering=0) as handle:
        step = (apply, "swap_in") if when == "after the check" else (apply.Applier, "finish")
        once_before(monkeypatch, *step, lambda: handle.write(b"late\n"))
        a.sync()
    assert sorted(b.sync().values()) == [NOTE + b"late\n", b"remote\n", b"x"]


def test_F7_names_that_differ_in_case_never_overwrite_each_other(home, pair):
    a, b = pair
    blind_to_case(b)
    (a.root / "log.md").rename(a.root / "Log.md")
    write(a.root, {"Todo.md": b"1", "todo.md": b"2", "Private/y.md": b"y"})
    expected = a.sync()
    assert b.sync() == {"Log.md": NOTE, "Todo.md": b"1", "private/x.md": b"x"}
    assert b.problems() == {
        "todo.md": "it cannot be written: this disk cannot tell it from Todo.md",
        "Private/y.md": "it cannot be written: this disk cannot tell it from private",
    }
    b.sync()
    assert home.files() == expected

    (a.root / "Todo.md").unlink()
    expected = a.sync()
    b.time += 2
    assert b.sync()["todo.md"] == b"2"
    assert home.files() == expected


@pytest.mark.parametrize("litter", [{}, {"private/.DS_Store": b"Finder's"}])
def test_F7_a_folder_can_change_its_case(home, pair, litter):
    a, b = pair
    blind_to_case(b)
    write(b.root, litter)
    (a.root / "private").rename(a.root / "Private")
    assert a.sync() == b.sync() == home.files() == {"log.md": NOTE, "Private/x.md": b"x"}


def test_F8_a_disk_that_decomposes_names_holds_the_same_note(home, pair):
    a, b = pair
    write(a.root, {"café.md": b"one\n"})
    a.sync()
    b.sync()
    (b.root / "café.md").rename(listed := b.root / unicodedata.normalize("NFD", "café.md"))
    b.sync()
    assert b.engine.tally.sent == 0
    listed.write_bytes(b"two\n")
    b.restart()
    b.sync()
    b.sync()
    assert (b.engine.tally.sent, len(read(b.root))) == (1, 3)
    assert a.sync() == home.files() == {"café.md": b"two\n", "log.md": NOTE, "private/x.md": b"x"}


def test_F9_wrong_clocks_decide_nothing(pair, monkeypatch):
    a, b = pair
    real, in_2050 = time.time, 2_524_608_000
    for number, (device, error) in enumerate([(a, 86_400), (b, -3600)] * 2):
        monkeypatch.setattr(time, "time", lambda error=error: real() + error)
        monkeypatch.setattr(time, "time_ns", lambda: int(time.time() * 10**9))
        device.sync()
        write(device.root, edits := {"log.md": b"edit %d\n" % number, "private/x.md": b"%d" % number})
        os.utime(device.root / "log.md", (time.time(),) * 2)
        os.utime(device.root / "private/x.md", (in_2050,) * 2)
        assert device.sync() == edits
    assert a.sync() == edits


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(("old", "new"), [("trip.md", "trip.md/day1.md"), ("trip.md/day1.md", "trip.md")])
def test_F11_a_file_and_a_folder_change_places(home, devices, old, new, is_edited):
    a, b = next(devices), next(devices)
    write(a.root, {old: b"old\n"})
    a.sync()
    b.sync()
    (shutil.rmtree if "/" in old else os.unlink)(a.root / "trip.md")
    write(a.root, {new: b"new\n", "other.md": b"other\n"})
    a.sync()
    write(b.root, {old: b"edited\n"} if is_edited else {})
    files = b.sync()
    assert files == a.sync() == home.files()
    assert a.problems() == b.problems() == {}
    assert len(folder_status(b.root).conflicts) == is_edited
    assert sorted(files.values()) == [b"edited\n"] * is_edited + [b"new\n", b"other\n"]
    assert is_edited or files[new] == b"new\n"


def test_F13_a_full_disk_leaves_whole_files_and_the_job_resumes(home, pair, monkeypatch):
    a, b = pair
    write(b.root, {"log.md": b"new\n", "private/x.md": b"new too\n"})
    expected = b.sync()

    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    once_before(monkeypatch, apply.Applier, "stage", fail)
    assert a.sync() == {"log.md": NOTE, "private/x.md": b"new too\n"}
    assert a.problems() == {"log.md": "it cannot be written: No space left on device"}
    a.time += 2
    assert a.sync() == home.files() == expected
    assert a.problems() == {}


def test_F13_a_stop_in_mid_download_is_no_edit(home, pair, monkeypatch):
    a, b = pair
    write(b.root, {"log.md": NOTE + b"Monday\n", "private/x.md": b"new\n"})
    b.sync()

    def stop():
        raise KeyboardInterrupt

    once_before(monkeypatch, apply.Applier, "finish", stop)
    with pytest.raises(KeyboardInterrupt):
        a.sync()
    write(b.root, {"log.md": NOTE + b"Friday\n"})
    (b.root / "private/x.md").unlink()
    b.sync()
    a.restart()
    assert a.sync() == home.files() == {"log.md": NOTE + b"Friday\n"}


def test_F13_content_is_flushed_before_it_is_in_place_and_before_the_state_says_so(pair, monkeypatch):
    a, b = pair
    write(b.root, {"log.md": b"new\n"})
    b.sync()
    state, seen = a.engine.replica.state, []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append((read(a.root)["log.md"], state.of("log.md").base)))
    a.sync()
    assert seen == [(NOTE, sha256(NOTE)), (b"new\n", sha256(NOTE))]


ITEMS = [b"- item %d\r\n" % number for number in range(1, 11)]
LIST = b"---\r\ntags:  [a,b]   # kept\r\n---\r\n" + b"".join(ITEMS)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("reworded", [9, 2])
def test_F16_a_removal_and_a_rewording_merge_unless_they_meet(pair, reworded, order):
    a, b = pair
    write(a.root, {"log.md": LIST})
    a.sync()
    b.sync()
    removal, rewording = (ITEMS[1], b""), (ITEMS[reworded - 1], b"- something else\r\n")
    write(a.root, {"log.md": LIST.replace(*removal)})
    write(b.root, {"log.md": LIST.replace(*rewording)})
    first, second = pair[::order]
    first.sync()
    files = second.sync()
    assert first.sync() == files
    kept = [files[path] for path in ("log.md", *folder_status(a.root).conflicts)]
    if reworded == 9:
        assert kept == [LIST.replace(*removal).replace(*rewording)]
    else:
        assert kept == [LIST.replace(*removal), LIST.replace(*rewording)][::order]


def test_a_file_that_windows_holds_open_is_replaced_once_it_is_closed(pair, monkeypatch):
    a, b = pair
    write(b.root, {"log.md": b"new\n", "other.md": b"other\n"})
    expected = b.sync()

    def refuse():
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(files, "_libc", None)
    once_before(monkeypatch, os, "replace", refuse)
    assert a.sync() == expected | {"log.md": NOTE}
    assert a.problems() == {"log.md": "it cannot be written: Access is denied"}
    assert (a.root / "log.md").stat().st_nlink == 1
    a.time += 2
    assert a.sync() == expected


def test_F18_a_name_that_this_disk_refuses_is_no_delete(home, pair):
    a, b = pair
    b.engine.replica.disk.has_windows_names = True
    illegal = ["Q1: what next?.md", "con.md", "dot./a.md"]
    expected = write(a.root, dict.fromkeys([*illegal, "ok.md"], b"x")) and a.sync()
    b.sync()
    assert b.sync().keys() == expected.keys() - set(illegal)
    assert b.problems() == dict.fromkeys(illegal, "it cannot be written: Windows does not allow this name")
    assert home.files() == expected


def test_reconnecting_backs_off_to_a_minute_with_jitter():
    for failures, ceiling in enumerate([1, 2, 4, 8, 16, 32, 60, 60]):
        delays = {backoff(failures) for _ in range(20)}
        assert len(delays) > 1
        assert all(0.75 * ceiling <= delay <= ceiling for delay in delays)
    assert backoff(10**6) <= 60


def test_a_server_that_stops_answering_pings_is_given_up(machine, monkeypatch):
    monkeypatch.setattr(connection_module, "PING_SECONDS", 0.1)
    monkeypatch.setattr(connection_module, "SILENCE_SECONDS", 1.1)
    server, ended = machine.serve(), threading.Event()
    with connection_module.open_connection(server.url, server.ws_url, server.token, lambda _: ended.set()):
        assert not ended.wait(2)
        server.process.send_signal(signal.SIGSTOP)
        try:
            assert ended.wait(20)
        finally:
            server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_random_histories_converge_and_lose_no_word(home, devices, seed):
    """Every line is a new word. Only a word that some user removed may be missing at the end."""
    chance, team = random.Random(seed), [next(devices) for _ in range(3)]
    names = ["a.md", "b.md", "c.md", "d/a.md", "d/b.md", "e/a.md", "a.md/x.md"]
    written, removed = set(), set()
    for number in range(80):
        device, word = chance.choice(team), b"w%d" % number
        held = read(device.root)
        name, other = chance.choice(sorted(held) or names), chance.choice(names)
        is_free = not (device.root / other).exists() and other.partition("/")[0] not in held
        action = chance.choice(
            ["add", "add", "replace", "create", "rename", "delete", "sync", "sync", "sync", "crash"]
        )
        if action in ("add", "replace") and name in held:
            lines = held[name].split()
            at = chance.randint(0, len(lines))
            span = slice(at, at + (action == "replace"))
            removed.update(lines[span])
            lines[span] = [word]
            written.add(word)
            write(device.root, {name: b"\n".join(lines) + b"\n"})
        elif action == "create" and is_free:
            written.add(word)
            write(device.root, {other: word + b"\n"})
        elif action == "rename" and name in held and is_free:
            os.renames(device.root / name, device.root / other)
        elif action == "delete" and name in held:
            doomed = name.partition("/")[0]
            removed.update(*(held[path].split() for path in held if path.partition("/")[0] == doomed))
            (shutil.rmtree if "/" in name else os.unlink)(device.root / doomed)
        elif action == "sync":
            device.sync()
        elif action == "crash":
            lose_the_reply(device)
            with suppress(Offline):
                device.sync()
            device.restart()

    for device in team * 2:
        device.sync()
    final, cursor = home.files(), team[0].engine.replica.state.link.cursor
    assert [device.sync() for device in team] == [final] * 3
    assert team[2].engine.replica.state.link.cursor == cursor
    assert written - removed <= set(b"".join(final.values()).split())
    assert all(len(set(content.split())) == len(content.split()) for content in final.values())
