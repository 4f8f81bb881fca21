"""The GitHub Action, from action.yml, with a local issuer and a bare repository for GitHub."""

import re
import shutil

import pytest
import yaml

from syncline.wire.accounts import Role
from tests.support.access_walk import ask
from tests.support.chat import ChatServer
from tests.support.folders import eventually, write
from tests.support.repository import Repository
from tests.support.runner import ACTION, ROOT, Runner, git
from tests.support.streams import Streams

BRANCH = "feat/it's-$(new)"


@pytest.fixture
def server(make_trusting_home, issuer):
    with ChatServer() as chat:
        home = make_trusting_home(**chat.settings)
        trust = {"trusted_repositories": [{"repository_id": "4711", "issuer": issuer.url}]}
        owner = home.issue(Role.OWNER, "owner")
        assert ask("PATCH", f"{home.url}/api/v1/team/{home.project.id}", owner, json=trust).ok
        server = Streams(home.project_url, home.token)
        server.project_url, server.token = home.project_url, owner
        yield server


@pytest.fixture
def repo(machine, tmp_path, server):
    """The example, in the folder `app`."""
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "repo/app")
    repo = Repository(machine, tmp_path / "repo")
    repo.write({"app/kapi.yaml": f"{repo['app/kapi.yaml']}server:\n  url: {server.project_url}\n"}).commit(1)
    repo.origin = tmp_path / "origin.git"
    repo.git("clone", "--bare", ".", repo.origin)
    repo.git("remote", "add", "origin", repo.origin)
    return repo


@pytest.fixture
def runner(machine, repo, issuer):
    return Runner(machine, repo.origin, issuer.job_environment)


def change(repo, branch, path, strings):
    repo.git("switch", "-C", branch)
    repo.write({path: repo.json(path) | strings}).commit(2).git("push", "origin", branch)


def test_a_pull_request_is_translated_committed_once_and_merged(repo, runner, server):
    runner.run("main", directory="app", pull="false", check="false")
    change(repo, BRANCH, "app/locales/en.json", {"due": "Due on {date}"})
    inputs = {"directory": "app", "translate": "true", "commit": "true", "min_coverage": "100"}
    job = runner.run(BRANCH, runner.pull_request(BRANCH), **inputs)
    assert git(job.root, "rev-parse", "--is-shallow-repository") == "true"
    assert "13 of 13" in job.summary
    assert git(repo.origin, "show", "--name-only", "--format=%s", BRANCH).split() == [
        *("Update", "translations"),
        *("app/docs/fr/borrowing.md", "app/docs/fr/renewing.md", "app/locales/fr.json"),
    ]
    assert "due" not in server.strings("main")

    # With a personal token, that commit begins another run.
    committed = git(repo.origin, "rev-parse", BRANCH)
    server.on(BRANCH).translate("locales/en.json", "fr", "due", "À rendre le {date}")
    assert "own commit" in runner.run(BRANCH, directory="app", commit="true").summary
    assert git(repo.origin, "rev-parse", BRANCH) == committed

    repo.git("branch", "release")
    repo.git("push", "origin", "release")
    for elsewhere in ({"base": "release"}, {"head_repository": 9}):
        runner.run(BRANCH, runner.pull_request(BRANCH, merged=True, **elsewhere), directory="app")
        assert "due" not in server.strings("main")

    repo.git("switch", "main")
    repo.git("pull", "--squash", "origin", BRANCH)
    repo.commit().git("push", "origin", "main")
    runner.run(BRANCH, runner.pull_request(BRANCH, merged=True), directory="app")
    assert runner.run("main", directory="app").json("app/locales/fr.json")["due"] == "À rendre le {date}"


def test_a_forks_pull_request_is_only_checked(repo, runner, server):
    change(repo, BRANCH, "app/locales/fr.json", {"greeting": "Bon retour, {name} </pre>"})
    runner.environment = {}
    request = runner.pull_request(BRANCH, head_repository=9)
    job = runner.run(BRANCH, request, status=1, directory="app", translate="true", commit="true")
    assert "\n::error file=app/locales/fr.json,line=3::" in job.log
    assert "no tag &lt;pre&gt;" in job.summary
    assert re.findall("### (.*)", job.summary) == ["Only checking", "Check"]
    assert [stream["name"] for stream in server.streams("GET")] == ["main"]
    assert "id-token: write" in runner.run("main", status=1, directory="app").log
    assert "true or false" in runner.run("main", status=1, directory="app", commit="yes").log


def test_nothing_is_committed_if_it_is_broken_or_the_branch_has_moved(repo, runner, server):
    runner.run("main", directory="app", pull="false", check="false")
    inputs, before = {"directory": "app", "commit": "true", "push": "false"}, git(repo.root, "rev-parse", "@")
    server.translate("locales/en.json", "fr", "greeting", "Bonjour, {nom}")
    assert "greeting (fr): The placeholder {name}" in runner.run("main", status=1, **inputs).summary
    assert git(repo.origin, "rev-parse", "main") == before

    server.translate("locales/en.json", "fr", "greeting", "Bonjour, {name}")
    job = runner.run(
        "main", meanwhile=lambda: change(repo, "main", "app/locales/en.json", {"a": "A"}), **inputs
    )
    assert "main has moved on" in job.summary
    assert git(repo.origin, "rev-parse", "main") == git(repo.root, "rev-parse", "@")


def test_a_broken_page_fails_the_job_though_its_source_is_only_on_the_server(machine, repo, runner, server):
    machine.join(server).run("project", "set", "--target-languages", "fr", cwd=repo.root / "app")
    machine.sync(write(machine.folder / "writer", {"docs/en/live.md": b"Hello {{ name }}\n"}))
    eventually(lambda: server.rows("main"), 60)
    server.translate("docs/en/live.md", "fr", server.rows("main")[0]["key"], "Bonjour {{ nom }}")
    job = runner.run("main", status=1, directory="app", commit="true")
    assert "\n::error file=app/docs/fr/live.md," in job.log
    assert "Nothing was committed" in job.summary


def test_the_docs_name_every_input_and_no_other():
    page = (ROOT / "docs/ci.md").read_text()
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \| (?:`|the)", page)) == ACTION["inputs"].keys()
    workflow = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    assert workflow["jobs"]["syncline"]["steps"][-1]["with"].keys() <= ACTION["inputs"].keys()
