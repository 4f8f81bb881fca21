"""Members, tokens, signing in, and anonymous projects."""

import json
import re
import stat

import pytest
from websockets.exceptions import ConnectionClosed

from syncline.aws.home import function_core
from syncline.handlers.rest import RestHandler
from syncline.service.accounts import unclaimed
from syncline.service.accounts.team import replace_login
from syncline.wire.accounts import Role
from tests.support.access_walk import ask, upgrade_status
from tests.support.folders import eventually, read, write
from tests.support.functions import PROJECT
from tests.support.kapi import Kapi, Refused, numbered
from tests.support.repository import Repository


@pytest.fixture
def owner(home, machine):
    """Runs a command as the owner. The machine itself is signed in as nobody."""
    machine.url, home.owner = home.project_url, home.issue(Role.OWNER, "owner")

    def run(*arguments, **options):
        done = machine.run(*arguments, "--server", home.url, "--json", SYNCLINE_TOKEN=home.owner, **options)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return run


def api(home, method, path, token=None, **options):
    return ask(method, f"{home.url}/api/v1/{path}", token, **options)


def test_an_invitation_works_once_and_can_be_issued_again(home, machine, owner, tmp_path):
    lost, link = (owner("member", "invite", "french", "--languages", "fr")["link"] for _ in range(2))
    assert "expired or already used" in machine.run("login", lost, status=1).stderr
    assert "as french, translator of team" in machine.run("login", link).stdout
    machine.run("login", link, status=1)

    write(folder := tmp_path / "notes", {"a.md": b"a"})
    assert "can only read" in machine.sync(folder)["not_syncing"][0]["reason"]
    owner("member", "set", "french", "--role", "editor")
    assert machine.sync(folder)["sent"] == 1
    assert [it["user"] for it in owner("member", "list")["members"]] == ["editor", "french", "owner"]
    owner("member", "remove", "french")
    owner("member", "invite", "french")
    assert "revoked" in machine.sync(folder, status=1)
    assert "Another owner" in owner("member", "remove", "owner", status=1)
    assert "Another owner" in owner("member", "set", "owner", "--role", "reader", status=1)


def test_a_new_login_takes_over_from_a_projects_revoked_token(home, machine, owner, tmp_path):
    write(folder := tmp_path / "notes", {"a.md": b"a"})
    code = owner("member", "invite", "ann")["link"][-32:]
    Repository(machine, tmp_path / "repo", {"en.json": {"a": "A"}, "fr.json": {"a": "À"}}).run(
        "init", "--url", home.project_url, "--code", code
    )
    owner("member", "remove", "ann")
    assert "revoked" in machine.sync(folder, status=1)
    machine.run("login", owner("member", "invite", "ann")["link"])
    assert machine.sync(folder)["sent"] == 1


def test_a_second_device_follows_its_members_role_as_the_first_does(home, owner):
    code = owner("member", "invite", "ann", "--languages", "fr")["link"][-32:]
    first = api(home, "POST", "auth/join", json={"code": code}).json()["token"]
    narrow = api(home, "POST", "team/tokens", first, json={"role": "reader"}).json()["token"]
    logins = [approved_by(home, approver) for approver in (first, narrow)]
    owner("member", "set", "ann", "--languages", "fr,de")
    second, still_narrow = (api(home, "GET", "auth/me", login).json() for login in logins)
    assert (second["languages"], still_narrow["role"]) == (["fr", "de"], "reader")


def test_a_translator_edits_only_their_languages(home, owner):
    Kapi(home.project_url, home.token).push({"en.json": numbered({"a": "A"})})
    translator = Kapi(home.project_url, owner("token", "create", "--languages", "fr")["token"])
    translator.translate("en.json", "fr", "a", "À")
    for stream, locale in (("main", "de"), ("main", "fr-CA"), ("new", "fr")):
        translator.stream = stream
        with pytest.raises(Refused, match="only translations into: fr"):
            translator.translate("en.json", locale, "a", "No")


def test_a_token_makes_none_that_can_do_more(home, owner):
    narrow = owner(
        "token", "create", "ci", "--project", home.project_url, "--languages", "fr", "--expires", "1h"
    )
    other = home.core.projects.create("team", "other")
    for wanted in ({"role": "editor"}, {"project": other.id}):
        assert api(home, "POST", "team/tokens", narrow["token"], json=wanted).status_code == 403
    wanted = {"expires_in": 10**6, "languages": ["fr", "de"]}
    made = api(home, "POST", "team/tokens", narrow["token"], json=wanted).json()
    assert (made["project"], made["expires_at"]) == (home.project.id, narrow["expires_at"])
    assert api(home, "GET", "auth/me", made["token"]).json()["languages"] == ["fr"]
    owners = api(home, "GET", "auth/me", home.owner).json()["token_id"]
    assert api(home, "DELETE", f"team/tokens/{owners}", narrow["token"]).status_code == 404
    assert len(api(home, "GET", "team/tokens", narrow["token"]).json()) == 2
    home.clock.ahead = 3601
    assert api(home, "GET", "auth/me", made["token"]).status_code == 401
    assert {it["user"]: it["token"] for it in owner("token", "list")["tokens"]} == {
        "owner": None,
        "editor": None,
    }


def made_by(home, maker, **terms):
    return api(home, "POST", "team/tokens", maker, json=terms).json()["token"]


def approved_by(home, approver):
    device = api(home, "POST", "auth/device/start").json()
    api(home, "POST", "auth/device/approve", approver, json={"user_code": device["user_code"]})
    return api(home, "POST", "auth/device/poll", data=device).json()["access_token"]


def invited_by(home, inviter, user):
    api(home, "PUT", f"team/members/{user}", inviter, json={})
    return {"code": api(home, "POST", f"team/members/{user}/invitation", inviter).json()["code"]}


def id_of(home, token):
    """None if it does not work."""
    return api(home, "GET", "auth/me", token).json().get("token_id")


def test_what_a_token_has_made_ends_with_it(home, owner):
    leaked, sibling = made_by(home, home.owner), made_by(home, home.owner)
    link = made_by(home, leaked)
    made = [approved_by(home, link), made_by(home, link, role="reader"), made_by(home, leaked)]
    code = invited_by(home, link, "ann")
    assert api(home, "DELETE", f"team/tokens/{id_of(home, link)}?made=keep", link).ok
    (listener := home.client11(made[0])).pull(subscribe=True)

    done = owner("token", "revoke", id_of(home, leaked))
    assert sorted(it["kind"] for it in done["revoked"]) == ["invitation", "login", "token", "token", "token"]
    assert [id_of(home, it) for it in made] == [None] * 3
    assert api(home, "POST", "auth/join", json=code).status_code == 401
    assert listener.notice()["code"] == "unauthorized"
    assert id_of(home, sibling)


def test_a_new_token_outlives_the_one_that_it_replaces(home, machine):
    new, stray = made_by(home, home.token, name="successor"), made_by(home, home.token)
    device = approved_by(home, new)
    revoke = ("token", "revoke", id_of(home, home.token), "--server", home.url)
    assert "--made keep" in machine.run(*revoke, status=1, SYNCLINE_TOKEN=home.token).stderr
    assert "successor" in machine.run(*revoke, SYNCLINE_TOKEN=new).stdout.partition("still work")[2]
    assert [bool(id_of(home, it)) for it in (home.token, stray, new, device)] == [False, False, True, True]


def test_a_teammate_is_signed_out_only_on_an_owners_word(home, owner):
    first = home.issue(Role.OWNER, "founder")
    ann = api(home, "POST", "auth/join", json=invited_by(home, first, "ann")).json()["token"]
    id = id_of(home, first)
    assert "by which ann signed in" in owner("token", "revoke", id, status=1)

    api(home, "PUT", "team/members/founder", home.owner, json={"role": "editor"})
    done = api(home, "DELETE", f"team/tokens/{id}?made=revoke", first).json()
    assert ([it["id"] for it in done["left"]], id_of(home, first)) == ([id_of(home, ann)], None)
    owner("token", "revoke", id, "--made", "revoke")
    assert id_of(home, ann) is None


def test_a_member_learns_nothing_of_what_anothers_token_has_made(home, owner):
    made_by(home, home.owner, name="the owner's own")
    laptop, phone = (
        api(home, "POST", "auth/join", json=invited_by(home, home.owner, "ann")).json()["token"] for _ in "12"
    )
    done = api(home, "DELETE", f"team/tokens/{id_of(home, home.owner)}?made=revoke", laptop).json()
    assert ([it["user"] for it in done["left"]], id_of(home, phone)) == (["ann"], None)


def test_a_token_that_is_made_during_a_revocation_does_not_survive(home, monkeypatch):
    table, id, other = home.core.ports.table, id_of(home, home.token), home.issue()
    put = table.put

    def put_after_revoking(row, **condition):
        monkeypatch.setattr(table, "put", put)
        assert api(home, "DELETE", f"team/tokens/{id}", other).ok
        return put(row, **condition)

    monkeypatch.setattr(table, "put", put_after_revoking)
    assert api(home, "POST", "team/tokens", home.token, json={}).status_code == 401
    assert len(api(home, "GET", "team/tokens", other).json()) == 1


@pytest.mark.parametrize("how", ["revoked", "removed", "replaced"])
def test_an_idle_connection_ends_with_its_token(home, owner, how):
    listener, bystander = home.client11(), home.client11(home.issue(user="other"))
    for client in (listener, bystander):
        client.pull(subscribe=True)
    if how == "revoked":
        owner("token", "revoke", api(home, "GET", "auth/me", home.token).json()["token_id"])
    elif how == "removed":
        owner("member", "remove", "editor")
    else:
        assert (
            api(home, "GET", "auth/me", replace_login(home.core, "team", "editor")).json()["role"] == "editor"
        )
    assert listener.notice()["code"] == "unauthorized"
    with pytest.raises(ConnectionClosed):
        listener.notice()
    assert bystander.pull()["type"] == "changes"


def test_the_device_flow_as_kapi_uses_it(home):
    def start():
        return api(home, "POST", "auth/device/start", data={"client_id": "kapi-cli", "scope": ""}).json()

    def poll(device):
        form = {"client_id": "kapi-cli", "device_code": device["device_code"], "grant_type": "device_code"}
        return api(home, "POST", "auth/device/poll", data=form).json()

    def approve(device, **answer):
        code = device["user_code"].lower().replace("-", " ")
        return api(
            home, "POST", "auth/device/approve", home.token, json={"user_code": code, **answer}
        ).status_code

    device, denied, late = start(), start(), start()
    assert poll(device)["error"] == "authorization_pending"
    assert [approve(device), approve(denied, deny=True), approve(denied)] == [200, 200, 404]
    assert poll({"device_code": device["user_code"]})["error"] == "expired_token"
    login = poll(device)
    assert [poll(device)["error"], poll(denied)["error"]] == ["expired_token", "access_denied"]
    assert api(home, "GET", "auth/me", login["access_token"]).json()["id"] == "editor"
    assert api(home, "GET", "auth/me", login["refresh_token"]).status_code == 401
    assert api(home, "POST", "auth/refresh", json={"refresh_token": home.token}).status_code == 401

    home.clock.ahead = login["expires_in"]
    assert (approve(late), upgrade_status(home.ws_url, login["access_token"])) == (404, 401)
    login = api(home, "POST", "auth/refresh", json={"refresh_token": login["refresh_token"]}).json()
    me = api(home, "GET", "auth/me", login["access_token"]).json()
    api(home, "DELETE", f"team/tokens/{me['token_id']}", home.token)
    assert api(home, "GET", "auth/me", login["access_token"]).status_code == 401
    assert (
        api(home, "POST", "auth/refresh", json={"refresh_token": login["refresh_token"]}).status_code == 401
    )


def test_a_login_is_refreshed_and_goes_to_its_own_server_only(home, make_home, machine, owner, tmp_path):
    home.core.access.access_tokens.seconds = 30  # so short that the client refreshes at each use
    waiting = machine.start("login", home.project_url).wait_for("--approve")
    code = re.search(r"--approve (\S+)", waiting.err)[1]
    machine.run("login", home.url, "--approve", code, SYNCLINE_TOKEN=home.owner)
    assert waiting.process.wait(30) == 0
    stored = list((tmp_path / "user/syncline/tokens").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in stored} == {0o600}

    watcher = machine.watch(folder := tmp_path / "notes")
    home.clock.ahead = 60
    write(folder, {"a.md": b"after the first access token"})
    eventually(lambda: home.files() == read(folder))
    watcher.stop()

    machine.url = make_home().project_url
    assert "There is no token" in machine.sync(tmp_path / "other", status=1)
    pinned = {"SYNCLINE_TOKEN": home.owner, "SYNCLINE_SERVER": home.url}
    assert "and not for" in machine.sync(tmp_path / "other", status=1, **pinned)
    machine.run("logout", home.url)
    assert "login" not in [token["kind"] for token in owner("token", "list")["tokens"]]
    assert "There is no token" in machine.run("sync", folder, "--once", status=1).stderr


def test_a_token_rests_in_the_keychain_where_there_is_one(machine, owner, tmp_path):
    (tmp_path / "chain.py").write_text(
        "import pathlib, keyring.backend\n"
        "class Keyring(keyring.backend.KeyringBackend):\n"
        "    priority, file = 1, pathlib.Path(__file__).with_suffix('.txt')\n"
        "    def get_password(self, *_): return self.file.read_text()\n"
        "    def set_password(self, *words): self.file.write_text(words[-1])\n"
    )
    machine.env |= {"PYTHON_KEYRING_BACKEND": "chain.Keyring", "PYTHONPATH": str(tmp_path)}
    machine.run("login", owner("member", "invite", "writer")["link"])
    assert "syl_" in (tmp_path / "chain.txt").read_text()
    assert not any(b"syl_" in data for data in read(tmp_path / "user").values())
    assert machine.sync(tmp_path / "notes")["in_sync"]


def anonymous(home, **options):
    return api(home, "POST", "projects/anonymous", json={"name": "trial"}, **options)


def test_an_anonymous_project_is_claimed(home, machine, owner, tmp_path):
    repo = Repository(machine, tmp_path / "repo", {"en.json": {"a": "A"}, "fr.json": {"a": "À"}})
    url = repo.report("init", "--server", home.url, "--anonymous")["project_url"]
    repo.push()
    machine.run("login", owner("member", "invite", "writer")["link"])
    claimed = repo.report("claim")["project_url"]
    assert claimed == url.replace("/projects/", "/team/")
    assert claimed in repo["kapi.yaml"]
    assert repo.report("status")["languages"]["fr"]["translated"] == 1
    assert claimed in [it["project_url"] for it in owner("project", "list")["projects"]]


def test_an_anonymous_project_is_small_alone_and_expires(home, monkeypatch):
    made, other, kept = (anonymous(home).json() for _ in range(3))
    id, token = made["project_id"], made["claim_token"]
    assert re.fullmatch("clm_[0-9a-f]{64}", token)
    kapi = Kapi(f"{home.url}/projects/{id}", token, flat=True, scheme="ClaimToken")
    kapi.push({"en.json": numbered({"a": "A"}, fr={"a": "À"})})
    for method, path in (
        ("GET", f"projects/{other['project_id']}"),
        ("GET", "projects/tokens"),
        ("POST", "projects/tokens"),
    ):
        assert api(home, method, path, token, json={}).status_code == 403
    assert api(home, "POST", "projects/claim", token, json=other).status_code == 403
    assert upgrade_status(home.ws_url.replace(home.project.id, id), token) == 403
    monkeypatch.setattr(unclaimed, "UPLOAD_BYTES", 1)
    with pytest.raises(Refused, match="syncline claim"):
        kapi.translate("en.json", "fr", "a", "More")
    assert kapi.pull("fr") == {("en.json", "fr"): {"a": "À"}}
    assert [api(home, "POST", "projects/claim", home.token, json=kept).status_code for _ in range(2)] == [
        200,
        404,
    ]

    home.clock.ahead = unclaimed.LIFETIME_SECONDS + 100
    assert api(home, "GET", f"projects/{id}", token).status_code == 401
    assert api(home, "POST", "projects/claim", home.token, json=made).status_code == 404
    anonymous(home)
    eventually(lambda: not list((home.data / "blobs/projects" / id).rglob("*/*")))
    assert api(home, "GET", f"team/{kept['project_id']}", home.token).ok
    monkeypatch.setattr(unclaimed, "PROJECTS_A_DAY", 1)
    assert anonymous(home).status_code == 403


def test_anonymous_projects_are_off_where_others_can_connect(home, make_home, machine):
    for header in (
        {"X-Forwarded-For": "192.0.2.1"},
        {"Host": "sync.example.com"},
        {"Origin": "https://a.test"},
    ):
        assert anonymous(home, headers=header).status_code == 403
    assert anonymous(make_home(url="https://sync.example.com")).status_code == 403
    assert anonymous(make_home(url="https://sync.example.com", anonymous_projects=True)).status_code == 201
    served = machine.serve("--host", "0.0.0.0")
    served.url = f"http://127.0.0.1:{served.url.rpartition(':')[2]}"
    assert anonymous(served).status_code == 403


def test_the_events(functions, monkeypatch):
    monkeypatch.setattr("secrets.choice", lambda _: "B")
    monkeypatch.setattr("secrets.token_hex", lambda size: PROJECT[::-1] if size == 8 else "0" * 2 * size)
    monkeypatch.setattr("secrets.token_urlsafe", lambda _: "login")
    assert functions.replay("rest-accounts-anonymous")["statusCode"] == 403
    monkeypatch.setenv("SYNCLINE_ANONYMOUS_PROJECTS", "true")
    functions.handlers["rest"] = RestHandler(function_core())
    with functions.replaying("accounts") as replay:
        assert replay("rest-accounts-device-start")["user_code"] == "BBBB-BBBB"
        replay("rest-accounts-device-approve")
        assert replay("rest-accounts-device-poll") == replay("rest-accounts-refresh")
        replay("rest-accounts-revoke-token")
        replay("worker-accounts-review-connections")
        assert replay("rest-accounts-create-token")["id"] in [
            it["id"] for it in replay("rest-accounts-tokens")
        ]
        assert replay("rest-accounts-set-member") == replay("rest-accounts-members")[1]
        replay("rest-accounts-invite")
        replay("rest-accounts-remove-member")
        assert replay("rest-accounts-anonymous")["project_id"] == replay("rest-accounts-claim")["project_id"]
