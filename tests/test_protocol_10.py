"""SimpleSync 1.0, through a client that knows only the protocol's text."""

import json
import random
import time
import uuid

import pytest
from websockets.exceptions import ConnectionClosed

from syncline.embedded.events import websocket_event
from syncline.handlers.live import LiveHandler
from syncline.model.listing import Held
from syncline.store.documents import Documents
from syncline.wire.accounts import Role
from tests.support.folders import eventually
from tests.support.simplesync import Client10, root_hash, sha256

NOTE = b"one\n\ntwo\n\nthree\n"


@pytest.fixture
def home(make_home):
    return make_home(gateway_limits=False, sync_requests_per_minute=1000)


@pytest.fixture
def pair(home):
    """Two clients that both hold the note, and have said so."""
    a, b = home.client10(files={"note.md": NOTE}), home.client10()
    a.sync()
    home.quiet()  # or a late broadcast could bring the note a second time
    b.sync()
    b.sync()
    return a, b


def error_of(message):
    return message["type"], message["code"], message["retryable"]


def test_upload_download_and_broadcast(home):
    a, b = home.client10(files={"é/note.md": NOTE}), home.client10()
    response = a.announce(message_id="m1")
    assert response | {"timestamp": ""} == {
        "type": "sync_response",
        "message_id": "m1",
        "server_root_hash": sha256(b""),
        "missing_from_client": [],
        "missing_from_server": [sha256(NOTE)],
        "conflicts": [],
        "timestamp": "",
    }
    assert a.upload(NOTE, message_id="m2") == {"type": "ack", "message_id": "m2", "status": "ok"}
    home.quiet()
    assert b.sync()["server_root_hash"] == root_hash({"é/note.md": sha256(NOTE)})
    assert b.files == a.files

    a.files["é/note.md"] = b"edited\n"
    a.sync()
    push = b.receive("content_push")
    assert (push["path"], push["hash"], uuid.UUID(push["message_id"]).version) == (
        "é/note.md",
        sha256(b"edited\n"),
        4,
    )
    a.sync()
    assert a.unread == []


def test_a_clash_is_announced_and_keeps_both_versions(home, pair):
    a, b = pair
    a.files["note.md"], b.files["note.md"] = ours, theirs = (
        NOTE.replace(b"two", b"2"),
        NOTE.replace(b"two", b"II"),
    )
    a.sync()
    b.receive("content_push")  # b has an edit of its own, and does not take it
    response = b.announce()
    assert (response["conflicts"], response["missing_from_server"]) == (["note.md"], [sha256(theirs)])
    assert response["missing_from_client"] == []
    conflict = b.receive("conflict")
    assert (conflict["path"], conflict["server_hash"], conflict["client_hash"]) == (
        "note.md",
        sha256(ours),
        sha256(theirs),
    )
    assert conflict["client_modified_at"] == "2024-01-15T14:30:00Z"

    b.upload(theirs)
    copy = b.accept_push()
    assert b.accept_push() == "note.md"
    assert a.receive("conflict")["client_hash"] == sha256(theirs)
    assert a.accept_push() == copy
    assert a.files == b.files == home.files() == {"note.md": ours, copy: theirs}


def test_edits_apart_are_merged_and_pushed_to_both(home, pair):
    a, b = pair
    b.files["note.md"] = theirs = NOTE.replace(b"three", b"3")
    b.announce()
    a.files["note.md"] = NOTE.replace(b"one", b"1")
    a.sync()
    b.send("content_request", hash=sha256(a.files["note.md"]))
    assert error_of(b.receive("error", "content_push")) == ("error", "not_found", True)
    b.upload(theirs)
    a.accept_push()
    b.accept_push()
    assert a.files == b.files == {"note.md": b"1\n\ntwo\n\n3\n"}


def test_content_goes_to_every_path_that_holds_it(home):
    home.client10(files={"a.md": NOTE, "b.md": NOTE}).sync()
    other = home.client10()
    other.send("content_request", hash=sha256(NOTE))
    assert {other.accept_push(), other.accept_push()} == {"a.md", "b.md"}


def test_a_rename_needs_no_upload_and_an_edit_follows_it(home, pair):
    a, b = pair
    a.files = {"new.md": NOTE}
    response = a.announce()
    assert (response["missing_from_server"], response["server_root_hash"]) == (
        [],
        root_hash({"new.md": sha256(NOTE)}),
    )
    b.files["note.md"] = b"edited\n"
    b.sync()
    assert home.files() == {"new.md": b"edited\n"}


def test_a_delete_stays_deleted_unless_someone_edited(home, pair):
    a, b = pair
    a.files = {"other.md": b"other"}
    a.sync()
    assert b.sync()["missing_from_server"] == []
    assert home.files() == {"other.md": b"other"}
    b.files["note.md"] = b"still wanted\n"
    b.sync()
    assert home.files()["note.md"] == b"still wanted\n"


def test_a_delete_loses_to_an_edit_on_the_server(home, pair):
    a, b = pair
    a.files["note.md"] = b"edited\n"
    a.sync()
    b.files = {"other.md": b"other"}
    assert b.announce()["missing_from_client"] == [sha256(b"edited\n")]
    assert "note.md" in home.files()


@pytest.mark.parametrize(("kept", "left"), [(0, 20), (9, 20), (10, 10)])
def test_a_gutted_listing_is_not_believed(home, kept, left):
    client = home.client10(files={f"{n}.md": b"%d" % n for n in range(20)})
    client.sync()
    client.files = dict(list(client.files.items())[:kept])
    assert len(client.announce()["missing_from_client"]) == left - kept
    assert len(home.files()) == left


def test_a_listing_that_an_ack_overtook_takes_nothing_back(home, pair):
    a, b = pair
    before = dict(b.files)
    a.files |= {"note.md": b"newer\n", "added.md": b"added\n"}
    a.sync()
    b.accept_push()
    b.accept_push()
    time.sleep(0.2)  # an ack has no answer to wait for
    newer, b.files = b.files, before
    assert set(b.announce()["missing_from_client"]) == {sha256(b"newer\n"), sha256(b"added\n")}
    assert home.files() == newer

    # Once it has announced the newer state, the same listing is an undo and a delete.
    b.files = newer
    b.announce()
    b.files = before
    b.sync()
    assert home.files() == before


def test_an_edit_of_an_unacknowledged_push_does_not_replace_a_restored_file(home, pair):
    a, b = pair
    original = a.files["note.md"]
    a.files["note.md"] = b"newer\n"
    a.sync()
    b.receive("content_push")
    a.files["note.md"] = original
    a.sync()
    b.files["note.md"] = b"newer\nand edited\n"
    b.sync()
    assert home.files()["note.md"] == original
    assert b"newer\nand edited\n" in home.files().values()


def test_a_file_that_takes_the_name_of_one_that_both_renamed_does_not_replace_it(home, pair):
    a, b = pair
    note = a.files["note.md"]
    b.announce()
    b.socket.close()
    with Client10(home.ws_url, home.token, b.client_id, b.files) as b:
        a.announce()
        for client in (a, b):
            client.files["old.md"] = client.files.pop("note.md")
        a.sync()
        b.files["note.md"] = b"a new note\n"
        b.sync()
    assert (home.files()["old.md"], home.files()["note.md"]) == (note, b"a new note\n")


def test_a_copy_moved_onto_its_equal_just_before_that_is_replaced_survives(home, pair):
    a, b = pair
    note = b.files["copy.md"] = b.files["note.md"]
    b.sync()
    a.files["note.md"] = b"rewritten\n"
    a.sync()
    del b.files["copy.md"]
    b.announce()
    assert (home.files()["copy.md"], home.files()["note.md"]) == (note, b"rewritten\n")


def test_a_listing_that_is_handled_late_changes_nothing(home, pair):
    a, _ = pair
    earlier = int(time.time() * 1000) - 5
    a.files |= {"note.md": b"newer\n", "added.md": b"added\n"}
    a.sync()
    [connection] = [row.key for row in home.core.ports.table.query(f"listeners#{home.project.id}#main")][:1]
    files = {"note.md": sha256(NOTE)}
    late = {"type": "sync_request", "client_id": a.client_id, "root_hash": root_hash(files), "files": files}
    LiveHandler(home.core)(websocket_event("MESSAGE", connection, earlier, body=json.dumps(late)), None)
    assert a.announce()["missing_from_server"] == []
    assert home.files() == a.files


def test_the_base_survives_a_restart_and_belongs_to_one_user(home, pair):
    a, _ = pair
    home.close()
    home.start()
    stranger = home.client10(home.issue(user="other"), client_id=a.client_id, files={"note.md": b"other\n"})
    assert stranger.announce()["conflicts"] == ["note.md"]
    again = home.client10(client_id=a.client_id, files={"note.md": b"edited\n"})
    assert again.sync()["conflicts"] == []
    assert home.files() == {"note.md": b"edited\n"}


def test_a_decomposed_name_is_the_same_note(home):
    mac, other = home.client10(files={"cafe\u0301.md": NOTE}), home.client11()
    mac.sync()
    assert other.files() == {"café.md": NOTE}
    other.save({"café.md": b"edited\n"})
    assert mac.accept_push() == "cafe\u0301.md"


def test_a_bulk_commit_reaches_a_listener(home):
    listener, files = home.client10(), {f"{n}.md": b"%d" % n for n in range(150)}
    listener.sync()
    home.client11().save(files)
    eventually(lambda: listener.accept_push() and listener.files == files)


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "null", '{"type":"nonsense"}', '{"type":"sync_request"}',
     '{"type":"content_request","hash":1}',
     '{"type":"content_upload","hash":"x","content":"!!"}', '{"type":"ack","x":' + "[" * 100_000],
    ids=lambda text: text[:40],
)  # fmt: skip
def test_a_malformed_message_is_refused_and_the_connection_stays(home, text):
    client = home.client10()
    client.socket.send(text)
    assert error_of(client.receive("error")) == ("error", "bad_request", False)
    assert client.announce()["type"] == "sync_response"


def test_bad_content_changes_nothing(make_home):
    home = make_home(gateway_limits=False, max_file_bytes=100)
    client = home.client10(files={"a.md": NOTE, "big.md": bytes(101)})
    assert error_of(client.upload(NOTE)) == ("error", "not_found", True)
    assert error_of(client.announce(root_hash=sha256(b"x"))) == ("error", "hash_mismatch", True)
    client.announce()
    mismatch = client.upload(b"other", hash=sha256(NOTE), message_id="m")
    assert (*error_of(mismatch), mismatch["message_id"]) == ("error", "hash_mismatch", True, "m")
    assert error_of(client.upload(bytes(101))) == ("error", "too_large", False)
    assert error_of(client.upload(b"never announced")) == ("error", "not_found", True)
    client.send("content_request", hash=sha256(b"unknown"))
    assert error_of(client.receive("error")) == ("error", "not_found", True)
    assert home.files() == {}


def test_a_file_at_the_default_limit_travels_inline(home):
    content = random.Random(1).randbytes(10 * 2**20)
    client, other = home.client10(files={"a.png": content}), home.client10()
    client.sync()
    other.sync()
    assert other.files == client.files
    assert error_of(client.upload(content + b"x")) == ("error", "too_large", False)


@pytest.mark.parametrize("path", ["../up.md", "/etc/a.md", "a\\b.md", ".git/a.md", "run.sh"])
def test_a_forbidden_path_is_named_and_the_rest_syncs(home, path):
    client = home.client10(files={path: b"bad", "good.md": NOTE})
    assert client.announce()["missing_from_server"] == [sha256(NOTE)]
    error = client.receive("error")
    assert error_of(error) == ("error", "forbidden", False)
    assert path in error["message"]
    client.upload(NOTE)
    assert home.files() == {"good.md": NOTE}


def test_a_reader_reads_and_changes_nothing(home, pair):
    reader = home.client10(home.issue(Role.READER))
    reader.sync()
    reader.sync()
    assert reader.files == {"note.md": NOTE}
    assert error_of(reader.upload(b"new")) == ("error", "forbidden", False)
    reader.files = {"renamed.md": NOTE}
    reader.announce()
    assert error_of(reader.receive("error")) == ("error", "forbidden", False)
    assert home.files() == {"note.md": NOTE}


def test_the_eleventh_sync_request_of_a_minute_waits(make_home):
    home = make_home()
    client = home.client10()
    assert [client.announce()["type"] for _ in range(10)] == ["sync_response"] * 10
    error = home.client10(client_id=client.client_id).announce()
    assert error_of(error) == ("error", "rate_limited", True)
    assert home.client10().announce()["type"] == "sync_response"
    home.clock.ahead = error["retry_after"]
    assert client.announce()["type"] == "sync_response"


def test_a_fault_of_the_server_is_retryable_and_reveals_nothing(home, monkeypatch):
    def fail(*_):
        raise OSError("secret detail")

    client = home.client10(files={"a.md": NOTE})
    client.announce()
    with monkeypatch.context() as patch:
        patch.setattr(home.core.ports.blobs, "put", fail)
        error = client.upload(NOTE)
    assert error_of(error) == ("error", "server_error", True)
    assert "secret" not in error["message"]
    assert client.upload(NOTE)["status"] == client.upload(NOTE)["status"] == "ok"
    assert home.files() == {"a.md": NOTE}


def test_behind_api_gateway_only_small_messages_pass(make_home):
    home = make_home()
    home.client11().save({"big.md": bytes(30_000)})
    client = home.client10()
    client.send("content_request", hash=sha256(bytes(30_000)))
    assert error_of(client.receive("error")) == ("error", "too_large", False)
    client.socket.send(" " * 32768)
    assert client.receive("error")["code"] == "bad_request"
    for frame, code in ((" " * 32769, 1009), (b"binary", 1003)):
        socket = home.client10().socket
        socket.send(frame)
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(20)
        assert closed.value.rcvd.code == code


def test_an_edit_of_a_push_that_came_late_undoes_no_newer_one(home, pair):
    a, b = pair
    pushes = []

    def base_of(client):
        """An ack has no answer to wait for."""
        writer = sha256(f"editor/{client.client_id}".encode())[:32]
        [held] = Documents(home.core.ports.table, f"held#{home.project.id}#main#{writer}", Held).all()
        return held.base

    for content in (NOTE + b"older\n", NOTE + b"older\nnewer\n"):
        a.files["note.md"] = content
        a.sync()
        pushes.append(b.receive("content_push"))
    for push in reversed(pushes):
        b.unread.append(push)
        b.accept_push()
        eventually(lambda push=push: base_of(b) == push["hash"])
    b.files["note.md"] = b"first\n" + b.files["note.md"]
    b.sync()
    assert home.files() == {"note.md": b"first\n" + NOTE + b"older\nnewer\n"}
