"""Each size limit, at it and past it. The caps only end a runaway. `pytest -s` shows the figures."""

import json
import random
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.folders import eventually, read, write
from tests.support.kapi import Kapi, Refused, field, numbered
from tests.support.simplesync import sha256
from tests.support.wire11 import Client11, pack

MIB = 2**20
FUNCTION_BYTES = 2048 * MIB  # of the rest and worker functions

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def server(machine):
    # The cap counts what threads reserve and never touch, so it is above what the server may use.
    machine.prefix = ["prlimit", f"--data={2 * FUNCTION_BYTES}", "--cpu=120"]
    machine.join(server := machine.serve())
    yield server
    assert peak_bytes(server) < FUNCTION_BYTES


@pytest.fixture
def client(server):
    with Client11(server.url, server.ws_url, server.token) as client:
        yield client


def peak_bytes(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) * 1024


@contextmanager
def measured(server, what):
    def processor_seconds():
        return sum(map(int, Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15])) / 100

    began, used = time.monotonic(), processor_seconds()
    yield
    print(
        f"{what}: {time.monotonic() - began:.1f} s; the server used {processor_seconds() - used:.1f} s "
        f"of a processor and has peaked at {peak_bytes(server) // MIB} MiB"
    )


def reasons(report):
    return {item["path"]: item["reason"] for item in report["not_syncing"]}


def test_a_file(server, client, machine, tmp_path):
    largest = random.Random(0).randbytes(10 * MIB)
    a = write(tmp_path / "a", {"at.pdf": largest, "past.pdf": largest + b"!"})
    with (a / "huge.mp4").open("wb") as sparse:
        sparse.truncate(2**40)
    with measured(server, "10 MiB, one byte more, and 1 TiB"):
        report = machine.sync(a)
    assert reasons(report) == dict.fromkeys(
        ["huge.mp4", "past.pdf"], "it is larger than the limit of 10485760 bytes"
    )
    with measured(server, "one byte more, sent anyway"):
        reply = client.save({"past.pdf": largest + b"!"})
    assert (reply["code"], "limit of 10485760" in reply["message"]) == ("too_large", True)

    machine.sync(write(a, {"at.pdf": largest + b"!"}))  # growing past the limit is no delete
    assert client.files() == {"at.pdf": largest}
    assert (a / "at.pdf").read_bytes() == largest + b"!"


def test_a_path(server, client, machine, tmp_path):
    long, deep = ("é" * 100 + "/") * 5 + "n" * 16 + ".md", "d/" * 63 + "n.md"
    assert len(long.encode()) == 1024
    past = {"x" + long: "it is longer than 1024 bytes", "d/" + deep: "it is more than 64 levels deep"}
    a = write(tmp_path / "a", files := {path: path.encode() for path in (long, deep, *past)})
    assert reasons(machine.sync(a)) == past
    past |= {"d/" * 500_000 + "n.md": "it is longer than 1024 bytes"}
    with measured(server, "paths past the limits"):
        reply = client.save(dict.fromkeys(past, b"x"))
    assert {outcome["path"]: outcome["message"] for outcome in reply["outcomes"]} == past
    machine.sync(tmp_path / "b")
    assert read(tmp_path / "b") == {path: files[path] for path in (long, deep)}
    assert read(a) == files


def test_the_files_of_a_project(server, client):
    with measured(server, "200,000 files"):
        for batch in range(10):
            reply = client.save({f"{batch}/{n}.md": b"%d %d" % (batch, n) for n in range(20_000)})
            assert reply["outcomes"] == []
            client.cursor = reply["changes"]["cursor"]
    client.cursor = "0"
    assert len(client.pull()["files"]) == 200_000

    with measured(server, "one more, and an edit"):
        [refused] = client.save({"more.md": b"more", "0/0.md": b"edited"})["outcomes"]
    assert refused["path"] == "more.md"
    assert refused["message"] == "the project has reached its limit of 200000 files"
    assert client.save({"more.md": b"more", "0/1.md": None})["outcomes"] == []


def test_a_live_push(server, client):
    contents = [random.Random(number).randbytes(8 * MIB) for number in range(32)]
    uploads = [client.upload(pack(content)) for content in contents]
    changes = [client.change(f"{number}.mp4", content) for number, content in enumerate(contents)]
    with measured(server, "256 MiB and its framing"):
        reply = client.push(changes, uploads=uploads)
    assert (reply["code"], "at most 268435456 bytes" in reply["message"]) == ("too_large", True)
    assert client.pull()["files"] == []

    contents[0] = contents[0][:-20_000]
    uploads[0], changes[0] = client.upload(pack(contents[0])), client.change("0.mp4", contents[0])
    with measured(server, "just under 256 MiB"):
        assert client.push(changes, uploads=uploads)["outcomes"] == []
    assert list(map(sha256, client.files().values())) == list(map(sha256, contents))


def upload_strings(kapi, *, chunks, strings, length):
    """A manifest for this many items of one chunk each, whose text hardly compresses."""
    manifest = kapi.prepare({"first.json": numbered({"key": "text"})}, force=True) | {"items": None}
    manifest["chunks"], chance = [], random.Random(0)
    blocks = [field(1, f"tu{n}") + field(3, f"key{n}") for n in range(strings)]
    for number in range(chunks):
        item, text = field(2, f"{number}.json"), chance.randbytes(strings * length // 2).hex()
        body = b"".join(
            field(10, block + item + field(8, text[n * length : (n + 1) * length]))
            for n, block in enumerate(blocks)
        )
        manifest["chunks"].append(kapi.upload(manifest["upload_id"], number, field(1, "blocks") + body))
    return manifest


def test_a_push_of_strings(server):
    """Both limits at once, which takes the most memory."""
    kapi = Kapi(server.project_url, server.token)
    manifest = upload_strings(kapi, chunks=129, strings=7800, length=235)
    with measured(server, "past 256 MiB of strings"), pytest.raises(Refused) as refused:
        kapi.commit(manifest)
    assert (refused.value.status, "268435456 bytes" in json.dumps(refused.value.body)) == (413, True)

    del manifest["chunks"][-1]
    assert 254 * MIB < sum(chunk["byte_size"] for chunk in manifest["chunks"]) <= 256 * MIB
    with measured(server, "256 MiB in 998,400 strings, accepted"):
        push_id = kapi.commit(manifest)["push_id"]
    with measured(server, "and landed"):
        eventually(lambda: time.sleep(1) or kapi.sync("GET", f"status?push_id={push_id}")["completed"], 300)
    assert len(kapi.sync("GET", "blocks?item_name=127.json&offset=7790")) == 10


def test_a_push_of_too_many_short_strings(server):
    kapi = Kapi(server.project_url, server.token)
    manifest = upload_strings(kapi, chunks=21, strings=50_000, length=2)
    for stated in (50_000, 1):
        chunks = [chunk | {"record_count": stated} for chunk in manifest["chunks"]]
        with (
            measured(server, f"1,050,000 strings, {stated} a chunk stated"),
            pytest.raises(Refused) as refused,
        ):
            kapi.commit(manifest | {"chunks": chunks})
        assert (refused.value.status, "1000000" in json.dumps(refused.value.body)) == (413, True)
    assert kapi.page(0)["blocks"] == []
