"""`syncline serve`, and two folders through it."""

import json
import os
import shlex
import socket
import stat
from urllib.parse import urlsplit

import pytest
import requests

from syncline.model.errors import SynclineError
from syncline.service.settings import Settings
from tests.support.folders import eventually, read, write
from tests.support.scenario import made_up_notes, two_folders


def test_two_folders_stay_identical_through_a_killed_server(machine, tmp_path):
    server = machine.serve()

    def restart():
        server.process.kill()
        server.process.wait()
        assert machine.serve().out == server.out

    two_folders(machine.join(server), write(tmp_path / "a", made_up_notes(400)), tmp_path / "b", restart)


def test_what_a_killed_server_left_half_written_is_swept(home):
    blobs = home.core.ports.blobs
    with pytest.MonkeyPatch.context() as killed:
        killed.setattr(os, "replace", lambda *_: None)
        blobs.put("projects/p/packs/cut-short", b"half")
    [left] = blobs.path("").rglob(".partial-*")
    blobs.sweep()
    assert left.exists()  # for all that it knows, this one is still being written
    os.utime(left, (0, 0))
    blobs.sweep()
    assert not left.exists()


def test_the_printed_command_joins_one_more_folder(machine, tmp_path):
    notes = write(tmp_path / "my notes", {"welcome.md": b"hello\n"})
    its_own = {"XDG_DATA_HOME": str(tmp_path / "server"), "HOME": str(tmp_path / "server")}
    server = machine.start("serve", notes, "--port", 0, **its_own).wait_for("Watching")
    [command] = [shlex.split(line)[1:] for line in server.out.splitlines() if "--code" in line]
    joined = machine.start(*command).wait_for("Watching")
    second = tmp_path / "my notes-2"
    assert read(second) == {"welcome.md": b"hello\n"}
    write(second, {"reply.md": b"hi\n"})
    eventually(lambda: read(notes) == read(second))
    joined.stop()

    machine.run("sync", second, "--once")
    machine.run(*command, "--once")
    [stored] = (tmp_path / "user").rglob("tokens/*")
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    elsewhere = {"XDG_DATA_HOME": str(tmp_path / "other"), "HOME": str(tmp_path / "other")}
    assert "already used" in machine.run(*command, status=1, **elsewhere).stderr
    assert server.stop() == 0


def test_each_folder_gets_a_project_of_its_own_and_keeps_it(machine, tmp_path):
    def serve(name):
        server = machine.serve(tmp_path / name).wait_for("Watching")
        server.stop()
        assert set(json.loads(server.out)) == {"url", "ws_url", "project_url", "token"}
        return server.out

    write(tmp_path / "private", {"diary.md": b"secret"})
    first, second = serve("private"), serve("shared")
    assert first != second
    assert read(tmp_path / "shared") == {}
    (tmp_path / "private").rename(tmp_path / "moved")
    assert serve("moved") == first


def test_a_server_that_cannot_start_says_why(machine, tmp_path):
    port = machine.serve().url.rpartition(":")[2]
    assert "Another server" in machine.run("serve", "--port", 0, status=1).stderr
    assert "--port" in machine.run("serve", "--data", tmp_path / "other", "--port", port, status=1).stderr
    assert "SYNCLINE_MAX_FILE_BYTES" in machine.run("serve", status=1, SYNCLINE_MAX_FILE_BYTES="ten").stderr
    assert "65535" in machine.run("serve", "--port", 70000, status=2).stderr


def test_the_servers_own_machine_is_signed_in(machine, tmp_path):
    machine.serve(folder := tmp_path / "notes").wait_for("Watching")
    assert machine.run("member", "list", cwd=folder).stdout == "owner  owner\n"


def test_the_server_outlives_its_own_watchers_token(machine, tmp_path):
    server = machine.serve(folder := tmp_path / "notes").wait_for("Watching")
    api, owner = f"{server.url}/api/v1", {"Authorization": f"Bearer {server.token}"}
    own = requests.get(f"{api}/auth/me", headers=owner).json()["token_id"]
    assert requests.delete(f"{api}/home/tokens/{own}", headers=owner).ok
    write(folder, {"late.md": b"kept\n"})
    server.wait_for("no longer syncs")
    assert requests.get(f"{api}/auth/me", headers=owner).status_code == 401
    assert server.stop() == 0
    machine.join(machine.serve(folder).wait_for("Watching")).sync(tmp_path / "other")
    assert read(tmp_path / "other") == {"late.md": b"kept\n"}


def test_a_client_that_dies_in_the_handshake_is_no_fault(machine):
    server = machine.serve()
    url = urlsplit(server.ws_url)
    handshake = (
        f"GET {url.path}?{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\nUpgrade: websocket\r\n"
        f"Connection: Upgrade\r\nSec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n"
        f"Authorization: Bearer {server.token}\r\n\r\n"
    )
    for _ in range(20):
        with socket.create_connection((url.hostname, url.port)) as client:
            client.sendall(handshake.encode())
    machine.join(server).sync(machine.folder / "a")
    assert "ERROR" not in server.err


@pytest.mark.parametrize(
    ("name", "value"),
    [("MAX_FILES", "0"), ("QUOTA_COMMITS", "many"), ("CHAT_URL", "host"), ("ANONYMOUS_PROJECTS", "maybe")],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(SynclineError, match=f"SYNCLINE_{name}: "):
        Settings.read({f"SYNCLINE_{name}": value})


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        *(("anonymous_projects", text, True) for text in ("True", "YES", "on", "1", "true ")),
        *(("anonymous_projects", text, False) for text in ("FALSE", "no", "Off", "0")),
        *(("anonymous_projects", text, None) for text in ("", " ")),
        ("gateway_limits", "yes", True),
        ("max_files", " 500\r", 500),
        ("chat_key", "secret\n", "secret"),
        ("chat_model", "no", "no"),
    ],
)
def test_a_setting_is_read_as_people_write_it(name, text, value):
    assert getattr(Settings.read({f"SYNCLINE_{name.upper()}": text}), name) == value
