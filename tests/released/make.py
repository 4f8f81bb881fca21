"""Uses today's Syncline, and keeps what it stored: `python -m tests.released.make format-1`.

`tests/test_released.py` opens every such fixture. A fixture that was released is never regenerated, since it
stands for the data that users have. If it no longer opens, mend the code. A new format adds another fixture.
`--replace` is only for one that has not been released.
"""

import argparse
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from tests.released import content
from tests.support.folders import eventually, write
from tests.support.processes import Machine
from tests.support.repository import Repository

KEPT = ("server", "laptop", "repository", "ana", "export.tar", "names.json")


def use_syncline(machine, root):
    machine.env = {
        "XDG_DATA_HOME": str(root / "owner"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "SYNCLINE_DEVICE": "laptop",
    }
    server = machine.serve("--data", "server")
    machine.join(server)
    write_notes(machine, root)
    translate_strings(machine, root)
    make_a_branch(machine, root)
    tokens = invite_a_team(machine, root, server.url)
    eventually(lambda: list(root.glob("server/blobs/projects/*/checkpoints/*")), 120)
    machine.run("export", "export.tar", "--url", machine.url)
    leave_changes_unsent(machine, root / "laptop", server)
    names = {"url": server.url, "project_url": server.project_url, "owner": server.token, **tokens}
    (root / "names.json").write_text(json.dumps(names, indent=2))


def write_notes(machine, root):
    files = content.FILES | {"plan.md": content.FIRST_PLAN, "list.md": content.DELETED}
    files["printer.md"] = files.pop("done/printer.md")
    machine.sync(laptop := write(root / "laptop", files))
    machine.sync(desk := root / "desk", SYNCLINE_DEVICE="desk")
    (laptop / "list.md").unlink()
    os.renames(laptop / "printer.md", laptop / "done/printer.md")
    machine.sync(write(laptop, {"plan.md": content.PLAN}))
    machine.sync(write(desk, {"plan.md": content.LOSING_PLAN}), SYNCLINE_DEVICE="desk")
    machine.sync(laptop)


def translate_strings(machine, root):
    """The last push leaves one French translation stale. German has a machine's drafts."""
    files = content.SOURCES | content.FRENCH | {"kapi.yaml": content.RECIPE, "brand.yaml": content.VOICE}
    files["locales/en.json"] = files["locales/en.json"].replace(b"Renew it", b"Renew")
    repository = Repository(machine, root / "repository", files).init()
    repository.commit().push()
    repository.write(content.SOURCES).commit().push()
    repository.pull()
    repository.run("translate", "locales/en.json", "--pseudo", "--locales", "de")
    shutil.rmtree(repository.root / ".git")


def make_a_branch(machine, root):
    machine.run("stream", "create", "drafts/spring", "--description", "For April", "--url", machine.url)
    machine.sync(write(root / "branch", content.ON_THE_BRANCH), "--stream", "drafts/spring")
    machine.run("stream", "lock", "drafts/spring", "--url", machine.url)


def invite_a_team(machine, root, url):
    def report(*words):
        return json.loads(machine.run(*words, "--server", url, "--json").stdout)

    machine.run("project", "set", "--name", "Library", "--max-file-bytes", "2M", "--url", machine.url)
    machine.run("admin", "quota", "home", "--projects", 50, "--data", "server")
    link = report("member", "invite", "ana", "--languages", "fr")["link"]
    machine.run("login", link, SYNCLINE_TOKEN="", XDG_DATA_HOME=str(root / "ana"))
    reader = report("token", "create", "ci", "--project", machine.url, "--role", "reader")
    revoked = report("token", "create", "lost")
    report("token", "revoke", revoked["id"])
    return {"reader": reader["token"], "revoked": revoked["token"]}


def leave_changes_unsent(machine, laptop, server):
    """One is in a batch that the server never read, and the others are only on the disk."""

    def is_in_flight():
        with closing(sqlite3.connect(laptop / ".syncline/state.db")) as state:
            return state.execute("SELECT 1 FROM batch").fetchone()

    watcher = machine.watch(laptop)
    server.process.send_signal(signal.SIGSTOP)
    write(laptop, content.IN_FLIGHT)
    eventually(is_in_flight)
    server.kill()
    watcher.stop()
    machine.serve("--data", "server").stop()  # folds SQLite's journal into its file
    write(laptop, content.UNSENT)
    (laptop / content.UNSENT_DELETE).unlink()


def require_no_trace_of_this_machine(root):
    paths = "|".join(re.escape(f"{it}/") for it in (root.parent, Path.home(), Path.cwd(), sys.prefix))
    host = re.escape(socket.gethostname().partition(".")[0])
    trace = re.compile(rf'{paths}|[" /]{host}[" .:]'.encode())
    for name in KEPT:
        for path in filter(Path.is_file, (root / name, *(root / name).rglob("*"))):
            for data in with_its_frames_unpacked(path.read_bytes()):
                if found := trace.search(data):
                    sys.exit(f"{path.relative_to(root)} holds {found[0]!r}, so nothing was written.")


def with_its_frames_unpacked(data):
    yield data
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        with suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :])


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--replace", action="store_true")
    arguments = parser.parse_args()
    fixture = Path(__file__).with_name(f"{arguments.name}.tar.gz")
    if fixture.exists() and not arguments.replace:
        sys.exit(f"{fixture.name} exists. Choose a new name or, if it was never released, add --replace.")
    for name in [name for name in os.environ if name.startswith(("SYNCLINE_", "BOWRAIN_", "GIT"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        with Machine(root := Path(scratch).resolve()) as machine:
            use_syncline(machine, root)
        require_no_trace_of_this_machine(root)
        with tarfile.open(fixture, "w:gz") as tar:
            for name in KEPT:
                tar.add(root / name, name, filter=without_owner)
    print(f"Wrote {fixture.name}: {fixture.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
