"""What a release stored opens, whole, in this one. `tests/released/make.py` made the fixtures.

If a change fails here, it would lock users out of their data: make it read the old form too.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.released import content
from tests.support.folders import read
from tests.support.repository import Repository

FIXTURES = ["format-1"]


@pytest.fixture(params=FIXTURES)
def kept(request, tmp_path):
    """Unpacks a fixture, and gives the URLs and tokens that its users had."""
    shutil.unpack_archive(Path(__file__).with_name("released") / f"{request.param}.tar.gz", tmp_path)
    return json.loads((tmp_path / "names.json").read_text())


def report(machine, *words, **options):
    return json.loads(machine.run(*words, "--json", **options).stdout)


def files_in(folder):
    """Without the conflict copy, which must be there."""
    files = read(folder)
    [copy] = (path for path in files if path.startswith("plan (conflict desk "))
    assert files.pop(copy) == content.LOSING_PLAN
    return files


def require_the_branch_and_translations(machine, root):
    streams = {it["name"]: it for it in report(machine, "stream", "list", "--url", machine.url)["streams"]}
    assert (streams["drafts/spring"]["description"], streams["drafts/spring"]["locked"]) == (
        "For April",
        True,
    )
    machine.sync(root / "branch", "--stream", "drafts/spring")
    assert files_in(root / "branch") == content.FILES | content.ON_THE_BRANCH

    repository = Repository(machine, root / "repository").init()
    for path in content.FRENCH:
        (repository.root / path).unlink()
    repository.pull()
    assert {path: repository.files()[path] for path in content.FRENCH} == content.FRENCH
    french, german = map(repository.report("status", "--locales", "fr,de")["languages"].get, ("fr", "de"))
    assert (german["translated"], german["drafts"]) == (3, 3)
    assert (french["total"], french["translated"], french["stale"]) == (5, 4, 1)


def test_a_server_and_its_clients_carry_on(kept, machine, tmp_path):
    server = machine.serve("--data", "server")
    assert server.token == kept["owner"]
    assert server.project_url.removeprefix(server.url) == kept["project_url"].removeprefix(kept["url"])
    machine.join(server)
    assert report(machine, "project", "verify", "--url", machine.url)["faults"] == []
    require_the_branch_and_translations(machine, tmp_path)

    # The port may be taken by now, and a stored login is named after its URL.
    old, new = (hashlib.sha256(url.encode()).hexdigest() for url in (kept["url"], server.url))
    (tmp_path / "ana/syncline/tokens" / old).rename(tmp_path / "ana/syncline/tokens" / new)
    as_ana = {"SYNCLINE_TOKEN": "", "XDG_DATA_HOME": str(tmp_path / "ana")}
    members = report(machine, "member", "list", "--server", server.url, **as_ana)["members"]
    assert [(it["user"], it["role"], it["languages"]) for it in members] == [
        ("ana", "translator", ["fr"]),
        ("owner", "owner", []),
    ]
    usage = report(machine, "usage", "--server", server.url, **as_ana)
    assert (usage["projects"], usage["quotas"]["projects"]) == (1, 50)
    assert "token" in machine.sync(tmp_path / "thief", status=1, SYNCLINE_TOKEN=kept["revoked"])

    assert machine.sync(tmp_path / "laptop")["conflicts"] == 0
    machine.sync(tmp_path / "fresh", SYNCLINE_TOKEN=kept["reader"])
    expected = content.FILES | content.IN_FLIGHT | content.UNSENT
    del expected[content.UNSENT_DELETE]
    assert files_in(tmp_path / "fresh") == files_in(tmp_path / "laptop") == expected

    machine.run("restore", "fresh/plan.md", "--at", 1)
    assert read(tmp_path / "fresh")["plan.md"] == content.FIRST_PLAN


def test_an_archive_imports(kept, machine, tmp_path):
    machine.join(server := machine.serve("--data", "another-server"))
    machine.url = report(machine, "import", "export.tar", "--server", server.url)["project_url"]
    project = report(machine, "project", "show", "--url", machine.url)
    assert (project["name"], project["max_file_bytes"]) == ("Library", 2 * 2**20)
    require_the_branch_and_translations(machine, tmp_path)

    machine.run("restore", "list.md", "--url", machine.url)
    machine.sync(tmp_path / "fresh")
    assert files_in(tmp_path / "fresh") == content.FILES | {"list.md": content.DELETED}
    revisions = report(machine, "history", "done/printer.md", "--url", machine.url)["revisions"]
    saves = [it["changes"][0]["path"] for it in revisions if it["device"] == "laptop"]
    assert saves == ["done/printer.md", "printer.md"]
