"""A mass delete is held until the user answers."""

import shutil

import pytest

from tests.support.device import Device
from tests.support.folders import eventually, read, write

NOTES = {f"notes/{number:02}.md": b"%d\n" % number for number in range(30)} | {"keep.md": b"keep\n"}


@pytest.fixture
def device(home, tmp_path):
    with Device(home, write(tmp_path / "a", NOTES)) as device:
        device.sync()
        yield device


def delete(root, numbers):
    for number in numbers:
        (root / f"notes/{number:02}.md").unlink()


@pytest.mark.parametrize("answer", ["--confirm-deletes", "--undo-deletes"])
def test_a_watcher_holds_asks_and_goes_on(home, machine, tmp_path, answer):
    root = write(tmp_path / "a", NOTES)
    watcher = machine.join(home).watch(root)
    shutil.rmtree(root / "notes")
    watcher.wait_for(answer)
    write(root, {"keep.md": b"edited\n"})
    watcher.wait_for("Sent keep.md")
    assert home.files() == NOTES | {"keep.md": b"edited\n"}
    status = machine.status(root)
    assert (len(status["held"]), status["in_sync"], status["to_send"]) == (30, False, [])
    machine.run("sync", root, answer)
    assert read(root) == home.files() == (NOTES if "undo" in answer else {}) | {"keep.md": b"edited\n"}
    assert machine.status(root)["in_sync"]


def test_an_answer_given_while_the_watcher_is_offline_is_taken_on_its_return(home, machine, tmp_path):
    watcher = machine.join(home).watch(root := write(tmp_path / "a", NOTES))
    (root / "notes").rename(tmp_path / "outside")
    watcher.wait_for("--confirm-deletes")
    home.close()
    watcher.wait_for("Offline")
    answer = machine.start("sync", root, "--confirm-deletes")
    eventually(lambda: any(root.glob(".syncline/errands/*.json")))
    home.start()
    assert answer.process.wait(30) == 0
    assert home.files() == {"keep.md": b"keep\n"}


def test_a_single_run_holds_and_restore_undoes_it(home, machine, tmp_path):
    machine.join(home).sync(root := write(tmp_path / "a", NOTES))
    delete(root, range(16))
    assert len(machine.sync(root, status=1)["held"]) == 16
    assert home.files() == NOTES
    machine.run("restore", root, "--at", 1)
    assert read(root) == NOTES


def test_half_or_a_renamed_folder_is_not_held(home, device):
    (device.root / "notes").rename(device.root / "moved")
    assert device.sync() == home.files()
    (device.root / "moved").rename(device.root / "notes")
    device.sync()
    delete(device.root, range(15))
    assert device.sync() == home.files()


def test_deletes_that_keep_arriving_are_held_as_one(home, device):
    for number in range(30):
        delete(device.root, [number])
        device.time += 0.3
        device.engine.look([f"notes/{number:02}.md"])
        device.engine.settle(device.connection)
    device.sync()
    assert home.files() == NOTES


def test_a_slow_delete_is_held_across_restarts_and_undone_whole(home, machine, device):
    for start in range(0, 30, 5):
        delete(device.root, range(start, start + 5))
        device.sync()
        device.restart()
    assert len(home.files()) == 16
    write(device.root, {f"new/{number}.md": b"new %d" % number for number in range(40)})
    device.sync()
    assert len(home.files()) == 56
    device.close()
    machine.join(home).run("sync", device.root, "--undo-deletes")
    assert read(device.root) == home.files()
    assert NOTES.items() <= home.files().items()


def test_files_that_come_and_go_are_no_mass_delete(home, device):
    for round in range(5):
        write(device.root, {f"inbox/{round}-{number}.md": b"%d %d" % (round, number) for number in range(8)})
        device.sync()
        shutil.rmtree(device.root / "inbox")
        assert device.sync() == home.files() == NOTES
