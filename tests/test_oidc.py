"""Tokens from an OIDC issuer: CI jobs, and people."""

import time

import pytest

from syncline.model.errors import SynclineError
from syncline.service.accounts.grants import Grant
from syncline.service.settings import Settings
from syncline.wire.accounts import Role
from tests.support.access_walk import ask, upgrade_status
from tests.support.issuer import Issuer, new_key
from tests.support.repository import Repository


@pytest.fixture
def home(make_trusting_home, issuer):
    home = make_trusting_home()
    home.owner, home.api = home.issue(Role.OWNER, "owner"), f"{home.url}/api/v1/team/{home.project.id}"
    trust = {"repository_id": "4711", "refs": ["refs/heads/*"], "issuer": issuer.url}
    assert ask("PATCH", home.api, home.owner, json={"trusted_repositories": [trust]}).ok
    return home


def test_each_wrong_token_is_refused(home, issuer):
    def status(token):
        reply = ask("GET", home.api, token)
        assert upgrade_status(home.ws_url, token) == (101 if reply.ok else reply.status_code)
        return reply.status_code

    assert status(issuer.sign(home.url)) == 200
    with Issuer() as other:
        forged = {
            "audience": issuer.sign("https://another.test"),
            "no audience": issuer.sign(None),
            "issuer": other.sign(home.url),
            "key": issuer.sign(home.url, key=other.key),
            "no algorithm": issuer.sign(home.url, algorithm="none"),
            "shared secret": issuer.sign(home.url, key="s" * 32, algorithm="HS256"),
            "another algorithm": issuer.sign(home.url, algorithm="RS512"),
            "expired": issuer.sign(home.url, exp=int(time.time()) - 1),
            "no expiry": issuer.sign(home.url, exp=None),
            "early": issuer.sign(home.url, nbf=int(time.time()) + 200),
            "not a JWT": "a.b.c",
        }
        assert {name: status(token) for name, token in forged.items()} == dict.fromkeys(forged, 401)
        assert other.requests == []
    for claims in ({"repository_id": "4712"}, {"repository_id": None}, {"ref": "refs/pull/1/merge"}):
        assert status(issuer.sign(home.url, **claims)) == 403
    assert issuer.requests.count("/keys") <= 2  # they are kept by the hour


def test_a_job_can_do_nothing_that_outlasts_it(home, issuer):
    token, api = issuer.sign(home.url), f"{home.url}/api/v1"
    other = home.core.projects.create("team", "other")
    assert ask("POST", f"{api}/team/tokens", token, json={}).status_code == 403
    assert ask("POST", f"{api}/auth/device/approve", token, json={"user_code": "x"}).status_code == 403
    assert ask("PATCH", home.api, token, json={"trusted_repositories": []}).status_code == 403
    assert ask("GET", f"{api}/team/{other.id}", token).status_code == 403
    listener = home.client11(token)
    listener.pull(subscribe=True)
    ask("PATCH", home.api, home.owner, json={"trusted_repositories": []})
    assert listener.notice()["code"] == "unauthorized"


def test_a_new_key_is_fetched(home, issuer):
    assert ask("GET", home.api, issuer.sign(home.url)).ok
    issuer.key, issuer.key_id = new_key(), "second"
    assert ask("GET", home.api, issuer.sign(home.url)).ok


def test_a_github_job_pushes_with_no_stored_secret(home, issuer, machine, tmp_path):
    repo = Repository(machine.join(home), tmp_path / "repo", {"en.json": {"a": "A"}}).init()
    repo.run("project", "set", "--trust", f"{issuer.url}#4711:refs/heads/main", SYNCLINE_TOKEN=home.owner)
    job = issuer.job_environment | {"SYNCLINE_TOKEN": ""}
    assert repo.push(**job)["status"] == "pushed"
    assert "ci:team/app" in repo.run("history").stdout
    issuer.job = issuer.job | {"ref": "refs/heads/other"}
    assert "repository 4711 on refs/heads/other" in repo.run("push", status=1, **job).stderr


def test_a_member_signs_in_with_a_verified_address(home, issuer):
    member, me = f"{home.url}/api/v1/team/members/reads", f"{home.url}/api/v1/auth/me"
    ask(
        "PUT",
        member,
        home.owner,
        json={"role": "reader", "issuer": issuer.url, "subject": "reads@example.com"},
    )
    person = {"sub": "17", "email": "reads@example.com", "email_verified": True}
    assert ask("GET", me, issuer.sign(home.url, person)).json()["role"] == "reader"
    assert not ask("GET", home.api, issuer.sign(home.url, person)).json()["can_write"]
    assert ask("GET", home.api, issuer.sign(home.url, person, email_verified=False)).status_code == 403
    ask("PUT", member, home.owner, json={"subject": "someone else"})
    assert ask("GET", home.api, issuer.sign(home.url, person)).status_code == 403


def test_a_stranger_who_records_an_identity_does_not_draw_its_work_in(home, issuer, machine):
    home.core.projects.create_workspace("aaa")
    stranger = home.core.access.tokens.enrol(Grant("owner", "aaa", Role.OWNER))
    for workspace, token in (("aaa", stranger), ("team", home.owner)):
        identity = {"issuer": issuer.url, "subject": "17"}
        assert ask("PUT", f"{home.url}/api/v1/{workspace}/members/ann", token, json=identity).ok
    person = issuer.sign(home.url, {"sub": "17"})
    for method, route, body in (
        ("GET", "auth/me", None),
        ("GET", "workspaces", None),
        ("POST", "projects/claim", {"claim_token": "clm_0"}),
        ("POST", "auth/device/approve", {"user_code": "x"}),
    ):
        assert "aaa, team" in ask(method, f"{home.url}/api/v1/{route}", person, json=body).json()["message"]
    assert ask("GET", home.api, person).ok

    create = ("project", "create", "plans", "--server", home.url, "--json")
    assert "SYNCLINE_WORKSPACE" in machine.run(*create, status=1, SYNCLINE_TOKEN=person).stderr
    assert "/team/" in machine.run(*create, SYNCLINE_TOKEN=person, SYNCLINE_WORKSPACE="team").stdout
    assert ask("GET", f"{home.url}/api/v1/aaa/projects", stranger).json()["projects"] == []


@pytest.mark.parametrize("issuers", ["https://issuer.test", "http://issuer.test|audience"])
def test_an_issuer_needs_tls_and_an_audience(issuers):
    with pytest.raises(SynclineError, match="SYNCLINE_OIDC_ISSUERS"):
        Settings.read({"SYNCLINE_OIDC_ISSUERS": issuers})
