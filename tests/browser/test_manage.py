"""Signing in, and managing a workspace, in the browser."""

import pytest
from playwright.sync_api import expect

from syncline.client.http import call
from syncline.model.errors import Refusal
from syncline.wire.accounts import Role
from tests.support.access_walk import ask
from tests.support.browser import axe
from tests.support.views import HOSTILE, assert_inert, button, looks_right, visit


@pytest.fixture
def owner(sign_in):
    return sign_in(Role.OWNER)


def me(home, token):
    return call("GET", f"{home.url}/api/v1/auth/me", token, None, dict)


def paste(page, secret):
    page.get_by_label("Link or token").fill(secret)
    page.keyboard.press("Enter")


def expect_signed_in(page):
    expect(page.get_by_role("combobox", name="Project")).to_be_visible()


def test_a_link_leaves_the_address_at_once_and_works_once(home, profiles, join_link):
    link, page, held = join_link(), profiles.new_page(service_workers="block"), []
    page.route("**/auth/join", lambda route: held.append(route), times=1)
    with page.expect_request("**/auth/join"):
        page.goto(link)
    expect(page.get_by_role("status", name="Signing in")).to_be_visible()
    assert "join" not in page.url
    held[0].abort()
    button(page, "Try the link again").click()
    expect_signed_in(page)

    tab = page.context.new_page()
    tab.goto(link)
    expect_signed_in(tab)
    stranger = profiles.new_page()
    stranger.goto(link)
    expect(stranger.get_by_role("alert")).to_contain_text("already used")
    looks_right(stranger)

    tokens = len(home.core.access.tokens.all("team"))
    visit(tab, "manage/account")
    with tab.expect_response(lambda it: it.request.method == "DELETE"):
        button(tab.get_by_role("main"), "Sign out").click()
    expect(page.get_by_label("Link or token")).to_be_visible()
    assert len(home.core.access.tokens.all("team")) == tokens - 1


def test_someone_elses_link_replaces_a_sign_in_only_when_asked(page, join_link):
    for answer, name in (("Stay as I am", "editor"), ("Switch", "ana")):
        page.goto(join_link(user="ana"))
        button(page, answer).click()
        expect(page.get_by_role("banner")).to_contain_text(name)


def test_a_pasted_token_signs_in_and_outlasts_signing_out(home, profiles):
    page, addresses = profiles.new_page(), []
    page.on("request", lambda it: addresses.append(it.url))
    page.goto(f"{home.url}/app/#/manage/account")
    paste(page, "syl_wrong")
    expect(page.get_by_role("alert")).to_contain_text("wrong, expired or revoked")
    paste(page, home.token)
    expect(page.get_by_text("Role: editor")).to_be_visible()
    looks_right(page)
    button(page.get_by_role("main"), "Sign out").click()
    expect(page.get_by_label("Link or token")).to_be_visible()
    assert me(home, home.token)["name"] == "editor"
    assert not any(home.token in address for address in (*addresses, page.url))


def test_a_member_is_invited_changed_and_removed(owner, profiles):
    visit(owner, "manage/members")
    button(owner, "Invite someone").click()
    owner.get_by_role("textbox", name="Name").fill("editor")
    button(owner, "Make a link").click()
    expect(owner.get_by_role("alert")).to_contain_text("is a member already")
    owner.get_by_role("textbox", name="Name").fill("ana@example.com")
    owner.get_by_role("combobox", name="Role").select_option("translator")
    owner.get_by_role("textbox", name="Languages").fill("fr, de")
    axe(owner)
    owner.keyboard.press("Enter")
    ana = profiles.follow(owner.get_by_label("Invitation link").input_value())
    button(owner, "Done").click()
    visit(ana, "manage/members")
    expect(ana.get_by_role("listitem", name="ana@")).to_contain_text("translator into fr, de")
    expect(ana.get_by_role("main").get_by_role("button")).to_have_count(0)
    looks_right(owner)

    listed = owner.get_by_role("listitem", name="ana@")
    button(listed, "Change role").click()
    owner.get_by_role("combobox", name="Role").select_option("reader")
    button(owner, "Save").click()
    expect(listed).to_contain_text("reader")
    button(listed, "Remove").click()
    button(owner.get_by_role("dialog"), "Remove").click()
    expect(listed).to_have_count(0)
    ana.reload()
    expect(ana.get_by_label("Link or token")).to_be_visible()


def test_a_token_is_made_and_revoked(home, owner):
    visit(owner, "manage/tokens")
    button(owner, "New token").click()
    owner.get_by_role("textbox", name="Name").fill(HOSTILE)
    owner.get_by_role("combobox", name="Role").select_option("reader")
    button(owner, "Create").click()
    token = owner.get_by_role("textbox", name="Token").input_value()
    axe(owner)
    button(owner, "Done").click()
    assert (me(home, token)["role"], me(home, token)["project"]) == ("reader", home.project.id)
    listed = owner.get_by_role("listitem", name=HOSTILE)
    expect(listed).to_contain_text("ends")
    assert_inert(owner)
    looks_right(owner)
    made = ask("POST", f"{home.url}/api/v1/team/tokens", token, json={"name": "stray"}).json()["token"]
    owner.reload()
    button(listed, "Revoke").click()
    owner.get_by_role("combobox", name="It has made stray").select_option("revoke")
    button(owner.get_by_role("dialog"), "Revoke").click()
    expect(listed).to_have_count(0)
    for secret in (token, made):
        with pytest.raises(Refusal):
            me(home, secret)


@pytest.mark.parametrize(("answer", "status"), [("Approve", 0), ("Deny", 1)])
def test_a_devices_code_waits_for_a_click(home, profiles, machine, answer, status):
    login = machine.start("login", home.url, SYNCLINE_DEVICE="laptop").wait_for("#/device/")
    page = profiles.new_page()
    page.goto(next(word for word in (login.out + login.err).split() if "#/device/" in word))
    paste(page, home.token)
    expect(page.get_by_text("signs the device in as you")).to_be_visible()
    page.get_by_role("textbox").press("Enter")
    looks_right(page)
    assert login.process.poll() is None
    button(page, answer).click()
    expect(page.get_by_role("status")).to_contain_text("laptop")
    assert login.process.wait(30) == status


def test_projects_are_claimed_created_and_switched(home, owner):
    made = call("POST", f"{home.url}/api/v1/projects/anonymous", None, {"name": "stray"}, dict)
    expect_signed_in(owner)
    owner.goto(f"{home.url}/app/#/claim/{made['claim_token']}")
    expect(button(owner, "Claim")).to_be_visible()
    assert made["claim_token"] not in owner.url
    axe(owner)
    button(owner, "Claim").click()
    owner.get_by_role("link", name="Open the project").click()
    project = owner.get_by_role("combobox", name="Project")
    expect(project).to_have_value(made["project_id"])

    visit(owner, "manage")
    button(owner, "New project").click()
    owner.get_by_role("textbox", name="Name").fill("Handbook")
    owner.get_by_role("textbox", name="Target languages").fill("fr")
    button(owner, "Create").click()
    expect(project.locator(":checked")).to_have_text("Handbook")
    visit(owner, "manage")
    button(owner, "Settings").click()
    owner.get_by_role("textbox", name="Target languages").fill("fr ja")
    button(owner, "Save").click()
    expect(owner.get_by_text("into fr, ja")).to_be_visible()
    looks_right(owner)
    owner.get_by_role("link", name="notes").click()
    expect(project).to_have_value(home.project.id)


def test_usage_is_a_chart_and_a_table(home, page):
    client = home.client11()
    for number in range(3):
        client.save({f"{number}.md": b"text"})
    visit(page, "manage/usage")
    chart = page.get_by_role("img", name="Commits by month")
    expect(chart.locator("rect")).to_have_count(12)
    expect(chart.locator("rect").last).to_have_attribute("height", "150")  # 3, on a scale up to 4
    table = page.get_by_role("table", name="Usage by month")
    expect(table.get_by_role("cell").first).to_have_text("3")
    looks_right(page)
    page.get_by_role("button", name="Cost").press("Enter")
    expect(page.get_by_role("img", name="Cost (estimate) by month")).to_be_visible()
