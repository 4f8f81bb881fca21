"""Where the doors meet: live Markdown as items."""

import subprocess
import sys

import pytest

from syncline.model.blocks import digest
from syncline.model.pages import MAX_PAGE_BYTES, translated_into
from syncline.service.jobs import FollowPages
from syncline.service.pages import job, take_in, trigger
from syncline.wire.accounts import Role
from tests.support.folders import eventually
from tests.support.functions import PROJECT
from tests.support.handbook import from_a_save_to_a_french_page
from tests.support.kapi import Refused, numbered
from tests.support.repository import Repository
from tests.support.streams import Streams

ONE, TWO, EDITED = "The first paragraph.", "And a second one, here.", "And a second one, there."
RECIPE = 'content: [{path: "docs/en/**/*.md", target: "docs/{lang}/**/*.md"}]\n'
PAGE = "docs/en/a.md"


def page(*paragraphs):
    return "\n\n".join(paragraphs).encode() + b"\n"


class Team(Streams):
    def __init__(self, home, languages=("fr",)):
        self.home, self.token, self.project_url = home, home.issue(Role.OWNER, "boss"), home.project_url
        super().__init__(home.project_url, self.token)
        self.set(target_languages=list(languages))

    def set(self, **settings):
        self.call("PATCH", self.prefix, json=settings)
        self.home.quiet()

    def save(self, files, stream="main", moved_from=None):
        client = self.home.client11(stream=stream)
        client.pull()
        changes = [client.change(path, data, moved_from) for path, data in files.items()]
        version = client.push(changes, filter(None, files.values()))["version"]
        self.home.quiet()
        return version

    def items(self, stream="main"):
        items = {}
        for row in self.rows(stream):
            items.setdefault(row["item_name"], []).append(row["source_text"])
        return items

    def french(self, stream="main"):
        """A stale one ends in a question mark."""
        return [
            target["runs"][0]["text"]["text"] + "?" * ("__stale" in target["properties"])
            for row in self.rows(stream)
            for target in row.get("targets", {}).get("fr", ())
        ]

    def teach(self, name=PAGE):
        for source, text in ((ONE, "Un"), (TWO, "Deux")):
            self.translate(name, "fr", digest(source), text)

    def preview(self, path, language="fr"):
        return self.call("GET", f"{self.prefix}/pages", params={"path": path, "language": language})

    def head(self):
        return self.home.core.store.stream(self.home.project.id, "main").log.own_head()

    def follow(self, version=0):
        project = self.home.core.projects.get(self.home.project.id)
        job.follow_pages(self.home.core, project, FollowPages(project.id, "main", version))


@pytest.fixture(autouse=True)
def no_late_job(monkeypatch):
    """On a slow machine, the second job after a change of settings would run in the middle of a test."""
    monkeypatch.setattr(trigger, "_SETTINGS_SECONDS", 900)


@pytest.fixture
def team(make_home, chat):
    return Team(make_home(page_delay_seconds=0, **chat.settings))


@pytest.fixture
def checkout(team, machine, tmp_path):
    def make(files=(), recipe=RECIPE):
        recipe += f'server: {{url: "{team.project_url}"}}\n'
        return Repository(machine.join(team), tmp_path / "repo", {"kapi.yaml": recipe, **dict(files)})

    return make


def test_the_example_runs_from_a_save_to_a_french_page(team, chat, machine, tmp_path):
    from_a_save_to_a_french_page(machine.join(team), chat, tmp_path)
    assert "Every hash" in machine.run("project", "verify", cwd=tmp_path / "ci").stdout


def test_translations_follow_edits_renames_deletes_and_restores(team, chat):
    team.save({PAGE: page(ONE, TWO)})
    team.teach()
    team.save({PAGE: page(ONE, EDITED)})
    assert team.french() == ["Un", "Deux?"]
    team.save({"b.md": page(ONE, EDITED, "More.")}, moved_from=PAGE)
    assert (list(team.items()), team.french()) == (["b.md"], ["Un", "Deux?"])
    team.save({"b.md": None})
    assert team.items() == {}
    team.call("POST", f"{team.prefix}/history/restore", json={"paths": ["b.md"]})
    team.home.quiet()
    assert (team.french(), chat.texts) == (["Un", "Deux?"], [])


def test_a_burst_is_handled_once(make_home, chat):
    team = Team(make_home(page_delay_seconds=900, **chat.settings))
    team.save({"a.md": page(ONE, TWO)})
    team.follow()
    team.teach("a.md")
    team.set(auto_translate=True)
    saves = [
        team.save({"b.md": page(ONE, TWO)}, moved_from="a.md"),
        team.save({"c.md": page(ONE, TWO, "Half a")}, moved_from="b.md"),
        team.save({"c.md": page(ONE, TWO, "Half a sentence."), "a.md": page("Another.")}),
    ]
    for version in saves[:-1]:
        team.follow(version)
    assert team.head() == saves[-1]
    for version in saves * 2:
        team.follow(version)
    team.home.quiet()
    assert team.french() == ["fr: Another.", "Un", "Deux", "fr: Half a sentence."]
    assert (sorted(chat.texts), team.head()) == (["Another.", "Half a sentence."], saves[-1] + 2)

    first, _ = (team.save({"d.md": page(text)}) for text in ("No", "No pause."))
    team.follow(first)
    assert "d.md" not in team.items()
    team.home.clock.ahead += job.LONGEST_BURST_SECONDS
    team.follow(first)
    assert team.items()["d.md"] == ["No pause."]


def test_what_is_no_source_is_left_out(team):
    broken = b"---\ntitle: [\n---\nText\n"
    left_out = ["docs/fr/a.md", "a.fr.md", "docs/en/a-fr.md", "a (conflict laptop 2027-01-04).md", "a.txt"]
    files = dict.fromkeys([PAGE, "de/a.md", *left_out], page(ONE))
    team.save(files | {"broken.md": broken, "long.md": b"a" * (MAX_PAGE_BYTES + 1)})
    assert list(team.items()) == ["de/a.md", PAGE]
    for path, reason in (("broken.md", "broken.md:"), ("long.md", "Split it"), ("a.txt", "no Markdown")):
        with pytest.raises(Refused, match=reason):
            team.preview(path)
    team.save({PAGE: broken})
    team.set(target_languages=["fr", "de"])
    assert team.items() == {PAGE: [ONE]}


@pytest.mark.parametrize(
    ("path", "language"),
    [("IT/a.md", "it"), ("a.pt-BR.md", "pt-BR"), ("a_it.md", "it"), ("post-it.md", ""), ("edit.md", "")],
)
def test_a_path_names_a_translation_only_plainly_or_beside_its_source(path, language):
    assert translated_into(path, "en", ["it", "pt-BR"], {"a.md"}.__contains__) == language


def test_the_first_language_takes_in_what_is_there_across_the_time_limit(make_home, monkeypatch):
    home = make_home(page_delay_seconds=0)
    jobs, real = [], job.take_in
    monkeypatch.setattr(job, "take_in", lambda *arguments: jobs.append(1) or real(*arguments))
    monkeypatch.setattr(job, "WORK_SECONDS", -1)
    monkeypatch.setattr(take_in, "_COMMIT_KEYS", 4)
    team = Team(home, languages=())
    version = team.save({"0.md": b"\xff", **{f"{n}.md": page(f"Page {n}") for n in range(1, 6)}})
    assert (jobs, team.head()) == ([], version)
    team.set(target_languages=["fr"])
    assert (len(team.items()), len(jobs), team.head()) == (5, 3, version + 3)


def test_a_lock_holds_until_it_is_lifted(team, monkeypatch):
    with monkeypatch.context() as slow:
        slow.setattr(job, "take_in", lambda *_: True)
        team.save({PAGE: page(ONE)})
        team.streams("POST", "main", "lock")
        team.home.quiet()
    team.follow()
    assert team.items() == {}
    team.streams("POST", "main", "unlock")
    team.home.quiet()
    assert team.items() == {PAGE: [ONE]}


def test_a_merge_brings_translations_and_has_no_conflict_in_pages(team):
    lines = ["A paragraph", "that runs", "over several", "lines of the", "page."]
    team.save({PAGE: page(ONE, TWO, "\n".join(lines))})
    team.create("draft")
    team.save({PAGE: page(ONE, TWO, "\n".join(["One paragraph", *lines[1:]]))})
    team.save({"b.md": page(ONE, TWO, "\n".join([*lines[:-1], "file."]))}, "draft", moved_from=PAGE)
    team.on("draft").teach("b.md")
    assert team.merge("draft")["conflict_count"] == 0
    team.home.quiet()
    assert team.items() == {"b.md": [ONE, TWO, "\n".join(["One paragraph", *lines[1:-1], "file."])]}
    assert team.french() == ["Un", "Deux"]


def test_two_machines_drafts_of_a_page_are_no_conflict(team, chat):
    team.set(auto_translate=True)
    team.create("draft")
    team.save({PAGE: page(ONE)})
    chat.mangle = str.upper
    team.save({PAGE: page(ONE)}, "draft")
    assert team.french("draft") == [f"fr: {ONE}".upper()]
    assert (team.merge("draft")["conflict_count"], team.french()) == (0, [f"fr: {ONE}"])


def test_only_an_owner_turns_it_on_and_the_quota_holds(make_home, chat, machine):
    team = Team(make_home(page_delay_seconds=0, quota_characters=25, **chat.settings))
    editor = Streams(team.project_url, team.home.token)
    editor.call("PATCH", editor.prefix, 403, json={"auto_translate": True})
    editor.call("POST", f"{editor.api}/team/projects", 403, json={"name": "new", "auto_translate": True})
    team.set(auto_translate=True)
    team.save({PAGE: page(ONE)})
    team.save({PAGE: page(ONE, TWO)})
    assert (team.items(), chat.texts) == ({PAGE: [ONE, TWO]}, [ONE])
    machine.join(team).run("export", "out.zip", "--url", team.project_url)
    machine.run("import", "out.zip", "--server", team.home.url)
    ids = [it["id"] for it in team.call("GET", f"{team.api}/team/projects")["projects"]]
    assert sorted(team.call("GET", f"{team.api}/team/{id}")["auto_translate"] for id in ids) == [False, True]


def test_kapi_neither_gets_nor_changes_a_page(team):
    team.save({PAGE: page(ONE, TWO)})
    team.teach()
    team.push({"en.json": numbered({"a": "A"})})
    team.pull("fr")
    assert [row["item_name"] for row in team.blocks] == ["en.json"]
    with pytest.raises(Refused, match="page of the synced folder"):
        team.push({PAGE: numbered({"a": "Other"})})
    assert team.items()[PAGE] == [ONE, TWO]


def test_an_item_belongs_to_the_door_that_made_it(team, checkout):
    team.save({PAGE: page(ONE, TWO), "docs/en/live.md": page("Live.")})
    repo = checkout(
        {PAGE: page(ONE, "From git."), "docs/en/git.md": "Git.\n", "docs/en/stays.md": "Stays.\n"}
    )
    assert f"{PAGE} differs from the synced folder's page" in repo.run("push").stderr
    team.save({"docs/en/git.md": page("Saved.")})
    assert list(team.items().values()) == [[ONE, TWO], ["Git."], ["Live."], ["Stays."]]
    team.teach()
    repo.pull()
    assert repo["docs/fr/a.md"] == "Un\n\nFrom git.\n"
    (repo.root / "docs/en/git.md").unlink()
    assert repo.push()["removed_items"] == ["docs/en/git.md"]
    eventually(lambda: team.items().get("docs/en/git.md") == ["Saved."])


def test_a_pull_keeps_an_edit_to_a_page_that_is_not_here_and_a_push_sends_it(team, checkout):
    team.save({"a.md": page(ONE, TWO)})
    team.teach("a.md")
    repo = checkout(recipe='content: [{path: "*.md"}]\n')
    repo.pull()
    repo.write({"a.fr.md": "Un bis\n\nDeux\n"})
    team.save({"a.md": page("# Title", ONE, TWO)})
    fresh = repo.clone("fresh")
    assert repo.pull() == fresh.pull()
    assert repo["a.fr.md"] == fresh["a.fr.md"] == "# Title\n\nUn bis\n\nDeux\n"
    team.translate("a.md", "fr", digest(ONE), "Un")
    repo.write({"a.fr.md": "# Titre\n\nUn\n\nDeux\n"}).push()
    assert team.french() == ["Titre", "Un", "Deux"]
    team.save({"a.md": None})
    repo.push()
    assert team.items() == {}


def test_a_pull_writes_no_page_that_would_loop_or_leave_the_project(team, checkout, machine, tmp_path):
    team.save({PAGE: page(ONE, TWO)})
    team.teach()
    repo = checkout(recipe='content: [{path: "docs/en/*.md", target: "site-{lang}/*.md"}]\n')
    (repo.root / "site-fr").symlink_to(tmp_path)
    assert "outside the project" in repo.run("pull", status=1).stderr
    (repo.root / "site-fr").unlink()
    machine.sync(repo.root)
    assert "be translated again" in repo.run("pull", status=1).stderr
    checkout().pull()
    machine.sync(repo.root)
    team.home.quiet()
    assert (team.home.files()["docs/fr/a.md"], list(team.items())) == (b"Un\n\nDeux\n", [PAGE])


def test_a_page_in_any_language(team):
    team.save({PAGE: page(f"# {ONE}", "```\ncode\n```", TWO, "Last.")})
    team.teach()
    team.save({PAGE: (source := page(f"# {ONE}", "```\ncode\n```", EDITED, "Last."))})
    shown = team.preview(PAGE)
    assert shown["markdown"] == "# Un\n\n```\ncode\n```\n\nDeux\n\nLast.\n"
    assert [shown[name] for name in ("total", "translated", "stale")] == [3, 2, 1]
    assert team.preview(PAGE, "ja")["markdown"] == source.decode()


def test_no_handler_imports_the_markdown_parser_at_its_start():
    handlers = ", ".join(f"syncline.handlers.{name}" for name in ("feed", "live", "rest", "worker"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {handlers}; exit('pyromark' in sys.modules)"], check=True
    )


def test_every_event_is_handled(functions):
    for name in ("rest-set-languages", "live-connect", "live-default"):
        functions.replay(name)
    with functions.replaying("pages") as replay:
        replay("worker-pages-follow")
        assert replay("rest-pages-preview")["markdown"] == "# Hello\n"
    with functions.core.store.stream(PROJECT, "main").head() as tree:
        assert tree.get("items/hello.md").blob
