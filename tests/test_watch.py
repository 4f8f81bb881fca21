"""The watcher, as a process."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from tests.support.folders import eventually, read, write
from tests.support.processes import after

NOTES = {"a.md": b"a\n", "work/b.md": b"b\n"}


@pytest.fixture
def a(home, machine, tmp_path):
    machine.join(home)
    return write(tmp_path / "a", NOTES)


PORTABLE = """
from syncline.client.folder import events
from syncline.client.folder.events.portable import Portable
events._source = Portable
"""


@pytest.fixture(params=["", PORTABLE], ids=["native", "portable"])
def either_source(request, machine):
    machine.prefix = after(request.param)


def test_a_second_watcher_says_so_and_exits(machine, a):
    first = machine.watch(a)
    assert "already syncing" in machine.run("sync", a, status=1).stderr
    assert "already syncing" in machine.sync(a, status=1)
    assert machine.status(a)["watching"]
    first.process.kill()
    first.process.wait()
    assert not machine.status(a)["watching"]
    machine.sync(a)


def test_it_starts_and_works_offline(home, machine, a):
    machine.sync(a)
    home.close()
    watcher = machine.start("sync", a).wait_for("Offline")
    write(a, {"new.md": b"new\n"})
    assert "Cannot reach" in eventually(lambda: machine.status(a)["offline"])
    home.start()
    eventually(lambda: "new.md" in home.files())
    assert watcher.err.count("Offline") == 1
    eventually(lambda: machine.status(a)["in_sync"])


def test_nobody_notices_the_gateways_cut(make_home, machine, tmp_path):
    machine.join(make_home(connection_seconds=2))
    a, b = write(tmp_path / "a", NOTES), tmp_path / "b"
    watchers = machine.watch(a), machine.watch(b)
    for number in range(100):
        with (a / "a.md").open("ab") as file:
            file.write(b"%d\n" % number)
        time.sleep(0.05)
    eventually(lambda: read(a) == read(b))
    assert read(b) == NOTES | {"a.md": b"a\n" + b"".join(b"%d\n" % number for number in range(100))}
    assert not any("Offline" in watcher.err for watcher in watchers)


def test_a_revoked_token_ends_it(home, machine, a):
    watcher = machine.watch(a)
    home.revoke(home.token)
    home.clock.ahead = 60
    write(a, {"new.md": b"new\n"})
    assert watcher.process.wait(30) == 1
    assert "revoked" in watcher.err


def test_lines_appended_on_both_sides_at_once_all_survive(machine, a, tmp_path):
    b = tmp_path / "b"
    machine.watch(a), machine.watch(b)
    for number in range(300):
        with ((a, b)[number % 2] / "a.md").open("ab") as file:
            file.write(b"line-%d\n" % number)
        time.sleep(0.004)
    lines = {b"line-%d" % number for number in range(300)}
    eventually(lambda: read(a) == read(b) and lines <= set(b"".join(read(a).values()).split()))
    kept = read(a)["a.md"].split()
    assert len(kept) == len(set(kept))


@pytest.mark.parametrize("is_running", [True, False])
def test_F1_it_pauses_while_the_drive_is_away(home, machine, a, tmp_path, is_running):
    write(a, notes := NOTES | {f"{number}.md": b"%d" % number for number in range(200)})
    watcher = machine.watch(a)
    if not is_running:
        watcher.stop()
    a.rename(tmp_path / "drive")
    a.mkdir()
    (watcher if is_running else machine.start("sync", a)).wait_for("is missing")
    home.client11().save({"new.md": b"new\n"})
    time.sleep(1.5)
    assert os.listdir(a) == []
    a.rmdir()
    (tmp_path / "drive").rename(a)
    eventually(lambda: read(a) == notes | {"new.md": b"new\n"})
    assert home.files() == read(a)


@pytest.mark.parametrize("way", ["backup", "truncate"])
def test_F6_a_slow_save_is_one_edit(home, machine, a, way):
    listener = home.client11()
    for draft in range(4):
        listener.pull()
        listener.save({"a.md": b"draft %d\n" % draft})
    listener.pull()
    listener.save({"a.md": NOTES["a.md"]})
    machine.watch(a)
    listener.pull(subscribe=True)
    write(a, {".a.md.swp": b"swap"})
    if way == "backup":
        (a / "a.md").rename(a / "a.md~")
    else:
        write(a, {"a.md": b""})
    time.sleep(0.3)
    write(a, {"a.md": b"saved\n"})
    (a / "a.md~").unlink(missing_ok=True)
    (a / ".a.md.swp").unlink()
    while (notice := listener.notice())["since"] != listener.cursor:
        pass
    assert [(file["path"], file["size"]) for file in notice["files"]] == [("a.md", 6)]
    history = json.loads(machine.run("history", a / "a.md", "--json").stdout)["revisions"]
    assert [revision["changes"][0]["action"] for revision in history] == ["modified"] * 5 + ["added"]


def test_an_emptied_file_arrives_empty(home, machine, a):
    machine.watch(a)
    write(a, {"a.md": b""})
    eventually(lambda: home.files()["a.md"] == b"")


@pytest.mark.usefixtures("either_source")
def test_a_folder_moved_in_is_watched_too(home, machine, a, tmp_path):
    machine.watch(a)
    write(tmp_path / "outside", {"deep/x.md": b"x"}).rename(a / "inside")
    eventually(lambda: home.files().get("inside/deep/x.md") == b"x")
    time.sleep(1.5)  # past the second look that a new folder gets
    (a / "inside").rename(a / "renamed")
    eventually(lambda: home.files().get("renamed/deep/x.md") == b"x")
    time.sleep(1.5)
    write(a, {"renamed/deep/x.md": b"edited"})
    eventually(lambda: home.files() == NOTES | {"renamed/deep/x.md": b"edited"})


def test_new_ignore_rules_hold_at_once(home, machine, a):
    machine.watch(a)
    write(a, {".synclineignore": b"private*\n", "private.md": b"private", "public.md": b"public"})
    eventually(lambda: "public.md" in home.files())
    assert "private.md" not in home.files()
    (a / ".synclineignore").unlink()
    eventually(lambda: "private.md" in home.files())


def test_saving_the_ignore_rules_reveals_nothing(home, machine, a):
    machine.watch(write(a, {".synclineignore": b"private/\n", "private/diary.md": b"private"}))
    time.sleep(1)
    (a / ".synclineignore").rename(a / ".synclineignore~")
    time.sleep(0.2)
    write(a, {".synclineignore": b"private/\n# same\n"})
    time.sleep(1.5)
    write(a, {"public.md": b"public"})
    eventually(lambda: "public.md" in home.files())
    assert "private/diary.md" not in home.files()


@pytest.mark.usefixtures("either_source")
def test_links_and_odd_names_do_not_end_the_watching(home, machine, a):
    notes = {f"d{n}/n.md": b"old" for n in range(6)}
    write(a, notes)
    for n in range(6):
        (a / f"link{n}").symlink_to(a / f"d{n}")
    watcher = machine.watch(a)
    for content in (b"new", b"newer"):
        write(a, dict.fromkeys(notes, content))
        eventually(lambda content=content: home.files() == NOTES | dict.fromkeys(notes, content))
        write(a, {os.fsdecode(b"caf\xe9.zip"): b"x"})
    assert "degraded" not in watcher.err


def test_F10_changes_made_while_events_overflow_arrive(home, machine, a):
    watcher = machine.watch(a)
    watcher.process.send_signal(signal.SIGSTOP)
    write(a, {f"{number}.md": b"%d" % number for number in range(9000)})
    (a / "work/b.md").unlink()
    write(a, {"made/meanwhile/x.md": b"x"})
    watcher.process.send_signal(signal.SIGCONT)
    eventually(lambda: (status := machine.status(a))["in_sync"] and status["files"] == 9002, 60)
    assert home.files() == read(a)
    assert not re.search("Offline|Paused", watcher.err)
    assert re.search("dropped events.*max_queued_events", machine.status(a)["degraded"])
    write(a, {"made/meanwhile/x.md": b"edited"})
    eventually(lambda: home.files()["made/meanwhile/x.md"] == b"edited")


def test_a_folder_moved_out_is_let_go_and_its_name_can_be_used_again(home, machine, a, tmp_path):
    watcher = machine.watch(a)

    def watches():
        descriptors = Path(f"/proc/{watcher.process.pid}/fdinfo").iterdir()
        return sum(file.read_text().count("inotify wd:") for file in descriptors)

    before = watches()
    (a / "work").rename(tmp_path / "outside")
    write(a, {"work/c.md": b"c"})
    eventually(lambda: home.files() == {"a.md": b"a\n", "work/c.md": b"c"})
    write(a, {"work/c.md": b"edited", ".git/objects/x": b"x"})
    eventually(lambda: home.files()["work/c.md"] == b"edited")
    assert watches() == before == 3  # the folder, work/ and the errands


OUT_OF_WATCHES = """
import errno, inotify_simple

def refuse(*_):
    raise OSError(errno.ENOSPC, "No space left on device")

inotify_simple.INotify.add_watch = refuse
"""


def test_F10_a_folder_that_cannot_be_watched_is_rescanned(home, machine, a):
    old = {f"old/{number}.md": b"old %d" % number for number in range(20)}
    machine.prefix = after(OUT_OF_WATCHES)
    machine.watch(write(a, old)).wait_for("degraded")
    write(a, new := {f"new/{number}.md": b"%d" % number for number in range(5000)})
    for path in old:
        (a / path).unlink()
    eventually(lambda: (status := machine.status(a))["in_sync"] and status["files"] == 5002, 90)
    assert home.files() == NOTES | new
    assert re.search("watch limit is reached.*max_user_watches", machine.status(a)["degraded"])
