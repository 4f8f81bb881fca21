"""`syncline push`, `pull` and `status`. Tests named L… are cases that lost work in other tools."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from syncline.client.recipe import chunking, files
from syncline.client.recipe.documents import Document
from syncline.client.recipe.offer import Offer
from syncline.client.recipe.pull import pull
from syncline.client.recipe.push import push
from syncline.client.recipe.session import Session
from syncline.service.blocks import assemble
from syncline.service.blocks.door import BlockDoor
from syncline.wire.accounts import Role
from tests.support.kapi import Kapi, numbered
from tests.support.processes import after
from tests.support.repository import Repository

EN = {"save": "Save", "quit": "Quit", "help": "Help"}
FR = {"save": "Enregistrer", "quit": "Quitter", "help": "Aide"}


@pytest.fixture
def make(home, machine, tmp_path):
    def make(files):
        repository = Repository(machine.join(home), tmp_path / "repo", files).init()
        repository.push()
        return repository

    return make


@pytest.fixture
def repo(make):
    return make({"en.json": EN, "fr.json": FR})


@pytest.fixture
def server(home):
    return Kapi(home.project_url, home.token)


def on_server(server, item="en.json"):
    server.cursors.clear()
    return server.pull("fr").get((item, "fr"))


def test_a_pull_clears_up_after_one_that_was_killed(repo):
    (repo.root / "fr.json").unlink()
    (repo.root / ".partial-notes").write_text("the user's own")
    staged_then_killed = (
        "import os; from syncline.client.recipe import files; files._swap = lambda *_: os._exit(9)"
    )
    repo.machine.prefix = after(staged_then_killed)
    repo.machine.run("pull", cwd=repo.root, status=9)
    assert len(list(repo.root.glob(".partial-*"))) == 2
    repo.machine.prefix = []
    repo.pull()
    assert [path.name for path in repo.root.glob(".partial-*")] == [".partial-notes"]
    assert (repo.root / "fr.json").exists()


def test_only_what_changed_is_sent_and_a_dry_run_sends_nothing(repo, server):
    assert repo.push()["status"] == "unchanged"
    repo.write(
        {"en.json": {"new": "New", "save": "Save all", "quit": "Quit"}, "fr.json": FR | {"quit": "Fermer"}}
    )
    expected = {
        "name": "en.json",
        "added": ["new"],
        "changed": ["save"],
        "removed": ["help"],
        "translations": {"fr": ["quit"]},
    }
    assert repo.push("--dry-run")["items"] == [expected]
    assert "  ~ save\n" in repo.run("push", "--dry-run").stdout
    assert (on_server(server), repo.report("status")["to_push"]) == (FR, ["en.json"])
    assert repo.push()["items"] == [expected]
    assert on_server(server) == {"save": "Enregistrer", "quit": "Fermer"}


def test_a_dry_pull_shows_the_lines_and_writes_nothing(repo, server):
    server.translate("en.json", "fr", "quit", "Fermer")
    assert '-  "quit": "Quitter",\n+  "quit": "Fermer",\n' in repo.run("pull", "--dry-run").stdout
    assert (repo.json("fr.json"), repo.report("status")["to_pull"]) == (FR, ["fr.json"])


def test_both_clients_share_a_project(repo, server):
    server.push({"en.json": numbered(EN, fr={"quit": "Fermer"})})
    assert repo.push()["items"] == []
    repo.pull()
    assert repo.json("fr.json") == on_server(server) == FR | {"quit": "Fermer"}


def test_the_cache_changes_no_result(repo, server):
    repo.pull()
    server.translate("en.json", "fr", "quit", "Fermer")
    repo.pull()
    for damage in (lambda: (repo.root / "fr.json").unlink(), lambda: repo.write({"fr.json": FR})):
        damage()
        repo.pull()
        assert repo.json("fr.json") == FR | {"quit": "Fermer"}
    [cache] = repo.root.glob(".kapi/cache/syncline/*.json")
    cache.write_text("{broken")
    assert repo.pull()["files"] == []


def test_a_pull_keeps_an_edit_that_was_not_pushed(repo, server):
    server.translate("en.json", "fr", "quit", "Fermer")
    server.translate("en.json", "fr", "help", "Assistance")
    repo.write({"fr.json": FR | {"quit": "Mine"}})
    [file] = repo.pull()["files"]
    assert (file["kept"], repo.json("fr.json")) == (["quit"], FR | {"quit": "Mine", "help": "Assistance"})


def test_a_revert_in_the_repository_is_an_edit(repo, server):
    for text in ("Fermer", "Quitter"):
        repo.write({"fr.json": FR | {"quit": text}}).push()
        assert on_server(server)["quit"] == text


def test_languages_come_from_the_flag_the_recipe_or_the_server(home, repo, server):
    for language in ("de", "ja"):
        server.translate("en.json", language, "save", language)
    repo.pull()
    repo.pull("--locales", "de")
    assert [path.name for path in sorted(repo.root.glob("??.json"))] == ["de.json", "en.json", "fr.json"]
    server.call("PATCH", server.prefix, json={"target_languages": ["ja"]})
    repo.write({"kapi.yaml": repo["kapi.yaml"].replace('["fr"]', "[]")})
    repo.pull(SYNCLINE_TOKEN=home.issue(Role.READER))
    assert repo.json("ja.json") == {"save": "ja"}
    assert list(repo.report("status", SYNCLINE_TOKEN=home.issue(Role.READER))["languages"]) == ["ja"]


def test_a_file_is_removed_only_if_the_recipe_covers_it_and_a_rename_keeps_translations(make, server):
    server.push({"elsewhere.json": numbered(EN)})
    repo = make({"en/a.json": EN, "en/b.json": {"b": "B"}, "fr/a.json": FR})
    (repo.root / "en/a.json").rename(repo.root / "en/renamed.json")
    assert repo.push()["removed_items"] == ["en/a.json"]
    repo.pull()
    assert repo.json("fr/renamed.json") == on_server(server, "en/renamed.json") == FR
    assert {block["item_name"] for block in server.blocks} == {
        "elsewhere.json",
        "en/b.json",
        "en/renamed.json",
    }


def test_a_branch_has_a_stream_of_its_own(repo, server):
    repo.commit().git("checkout", "-b", "feat/login")
    assert repo.write({"fr.json": FR | {"quit": "Branch"}}).push()["stream"] == "feat/login"
    assert on_server(server) == FR
    server.stream = "feat/login"
    assert on_server(server)["quit"] == "Branch"
    ci = {"GITHUB_ACTIONS": "true", "GITHUB_HEAD_REF": "pr", "GITHUB_REF_NAME": "refs/heads/master"}
    assert repo.pull("--dry-run", **ci)["stream"] == "main"
    assert repo.pull("--dry-run", GITHUB_EVENT_NAME="pull_request", **ci)["stream"] == "pr"
    assert repo.pull("--dry-run", BOWRAIN_STREAM="env", **ci)["stream"] == "env"
    assert repo.pull("--dry-run", "--stream", "flag", BOWRAIN_STREAM="env")["stream"] == "flag"


def test_a_broken_file_is_named_and_nothing_is_pushed_or_written(repo, server):
    server.translate("en.json", "de", "save", "Speichern")
    repo.write({"en.json": EN | {"new": "New"}, "fr.json": '{\n  "save": "x",\n  oops\n}'})
    before = repo.files()
    for command in ("push", "pull"):
        assert "fr.json:3: " in repo.run(command, "--locales", "de,fr", status=1).stderr
    assert "en.json:1: " in repo.write({"en.json": ""}).run("push", status=1).stderr
    assert repo.files() == before | {"en.json": b""}
    assert (on_server(server), len(server.blocks)) == (FR, 3)


def test_L1_a_pull_changes_only_the_entry_that_changed(make, server):
    french = (
        "# Relu le 2026-01-02\r\nfr:\r\n  quit: 'Quitter'  # court\r\n\r\n"
        "  save: >-\r\n    Enregistrer\r\n    tout\r\n"
    )
    repo = make({"en.yml": "en:\n  save: Save all\n  quit: Quit\n", "fr.yml": french})
    assert (repo.pull()["files"], repo["fr.yml"]) == ([], french)
    server.translate("en.yml", "fr", "en.quit", "S'en aller")
    repo.pull()
    assert repo["fr.yml"] == french.replace("'Quitter'", "'S''en aller'")


def test_L2_each_language_keeps_its_own_plural_forms(make, server):
    forms = {"en": ["one", "other"], "ca": ["one", "many", "other"], "ja": ["other"]}
    trees = {code: {code: {"files": {form: f"{code} {form}" for form in forms[code]}}} for code in forms}
    repo = make({f"{code}.yml": yaml.dump(tree, sort_keys=False) for code, tree in trees.items()})
    server.translate("en.yml", "ca", "en.files.many", "edited")
    trees["ca"]["ca"]["files"]["many"] = "edited"
    fresh = repo.clone("fresh")
    for code in ("ca", "ja"):
        (fresh.root / f"{code}.yml").unlink()
    for checkout in (repo, fresh):
        checkout.pull()
        assert all(
            checkout[f"{code}.yml"] == yaml.dump(tree, sort_keys=False) for code, tree in trees.items()
        )
    assert {(c["translated"], c["total"]) for c in repo.report("status")["languages"].values()} == {(1, 1)}


def test_L4_missing_keys_stay_missing_and_a_blank_stays_blank(make):
    german = {f"k{n}": f"de {n}" for n in range(6)} | {"k6": ""}
    repo = make({"en.json": {f"k{n}": f"en {n}" for n in range(10)}, "de.json": german})
    (repo.root / "de.json").unlink()
    repo.pull()
    assert (repo.json("de.json"), repo.push()["status"]) == (german, "unchanged")
    assert "70%  7 of 10" in repo.run("status").stdout


def test_L5_a_fresh_clone_gets_an_earlier_change(repo, server):
    server.translate("en.json", "fr", "quit", "Fermer")
    (ci := repo.clone("ci")).pull()
    assert ci.json("fr.json") == FR | {"quit": "Fermer"}


@pytest.mark.parametrize("order", [("push", "pull"), ("pull", "push")])
def test_L6_fixes_on_both_sides_survive(repo, server, order):
    repo.write({"fr.json": FR | {"save": "Sauver", "help": "Mine"}}).commit()
    server.translate("en.json", "fr", "quit", "Fermer")
    server.translate("en.json", "fr", "help", "Theirs")
    ci = repo.clone("ci")
    reports = {command: ci.report(command) for command in order}
    assert reports["push"]["conflicts"] == [{"item": "en.json", "locale": "fr", "key": "help"}]
    assert repo.clone("again").push()["conflicts"] == []
    assert ci.pull()["files"][0]["conflicts"] == {"help": ["Mine"]}
    assert ci.json("fr.json") == on_server(server) == {"save": "Sauver", "quit": "Fermer", "help": "Theirs"}


def test_L6_a_pulled_value_counts_as_shown_once_it_is_committed(repo, server):
    repo.commit().push()
    server.translate("en.json", "fr", "quit", "Fermer")
    for job in ("first", "second"):  # each pulls, pushes and commits nothing
        (ci := repo.clone(job)).pull()
        ci.push()
        assert on_server(server)["quit"] == ci.json("fr.json")["quit"] == "Fermer"
    repo.pull()
    repo.push()
    repo.commit().push()
    assert repo.write({"fr.json": FR}).commit().push()["conflicts"] == []
    assert on_server(server) == FR


def test_an_edit_on_top_of_a_pulled_and_pushed_value_is_no_conflict(repo, server):
    server.translate("en.json", "fr", "quit", "Fermer")
    repo.commit().pull()
    repo.push()
    assert repo.write({"fr.json": FR | {"quit": "Fermer tout"}}).push()["conflicts"] == []
    assert on_server(server)["quit"] == "Fermer tout"


def test_L8_an_older_job_does_not_undo_a_newer_one(repo, server):
    older = repo.write({"fr.json": FR | {"save": "Older"}}).commit(1000).clone("older")
    repo.write({"fr.json": FR}).commit(2000)
    assert repo.push()["items"] == []  # nothing differs, but the commit is recorded
    assert older.push()["status"] == "skipped"
    older.git("commit", "--amend", "-m", "rewritten", time=1500)
    assert "--force" in older.run("push", status=1).stderr
    assert on_server(server) == FR
    older.push("--force")
    assert on_server(server)["save"] == "Older"


def test_L8_jobs_at_once_all_succeed_and_no_pull_sees_half_a_push(make, server):
    def files(text):
        return {f"{code}/{n}.json": {"key": f"{code} {text}"} for n in range(20) for code in ("en", "fr")}

    repo = make(files("0"))
    jobs = [repo.write(files(str(n))).commit(n * 1000).clone(f"job{n}") for n in range(1, 5)]

    def pull():
        server.cursors.clear()
        return {texts["key"] for texts in server.pull("fr", limit=3).values()}

    with ThreadPoolExecutor(4) as pool:
        pushes = [pool.submit(job.push) for job in reversed(jobs)]
        while not all(push.done() for push in pushes):
            assert len(pull()) == 1
    assert {push.result()["status"] for push in pushes} <= {"pushed", "skipped"}
    assert pull() == {"fr 4"}


def test_L8_a_push_that_was_overtaken_starts_again(repo, server, monkeypatch):
    real = BlockDoor.commit

    def overtaken(*arguments):
        monkeypatch.setattr(BlockDoor, "commit", real)
        server.push({"en.json": numbered({"other": "Other"})})
        return real(*arguments)

    monkeypatch.setattr(BlockDoor, "commit", overtaken)
    assert repo.write({"en.json": EN | {"new": "New"}}).push()["items"][0]["removed"] == ["other"]
    assert (on_server(server), len(server.blocks)) == (FR, 4)


def test_L9_a_changed_source_goes_stale_and_a_renamed_key_keeps_its_translation(repo, server):
    repo.write({"en.json": {"save": "Save all", "exit": "Quit", "help": "Help"}}).push()
    assert on_server(server) == {"save": "Enregistrer", "exit": "Quitter", "help": "Aide"}
    earlier = [block["targets"]["fr"][0]["properties"].get("__earlier_source") for block in server.blocks]
    assert (earlier, repo.report("status")["languages"]["fr"]["stale"]) == (["Save", None, None], 1)
    repo.pull()
    assert repo.json("fr.json") == FR | {"exit": "Quitter"}
    repo.write({"fr.json": repo.json("fr.json") | {"save": "Tout enregistrer"}}).push()
    assert repo.report("status")["languages"]["fr"]["stale"] == 0


def test_L9_in_gettext_a_reworded_source_keeps_its_translation_as_fuzzy(make):
    repo = make(
        {
            "app.pot": 'msgid "Save the file"\nmsgstr ""\n',
            "fr.po": 'msgid "Save the file"\nmsgstr "Enregistrer"\n',
        }
    )
    repo.write(
        {"app.pot": 'msgid "Save this file"\nmsgstr ""\n', "fr.po": 'msgid "Save this file"\nmsgstr ""\n'}
    ).push()
    repo.pull()
    assert repo["fr.po"] == '#, fuzzy\nmsgid "Save this file"\nmsgstr "Enregistrer"\n'
    repo.push()
    repo.write({"fr.po": repo["fr.po"].removeprefix("#, fuzzy\n")}).push()
    assert repo.report("status")["languages"]["fr"] == {
        "total": 1,
        "translated": 1,
        "stale": 0,
        "drafts": 0,
        "conflicts": 0,
    }


def test_L10_a_failed_pull_names_what_is_missing_and_the_next_delivers_it(home, make, server, monkeypatch):
    codes = ["de", "es", "fr", "it", "ja"]
    repo = make({f"{code}/app.json": {"save": "Save" if code == "en" else "old"} for code in ["en", *codes]})
    for code in codes:
        server.translate("en/app.json", code, "save", "new")
    (repo.root / "fr/app.json").unlink()
    (repo.root / "fr").rmdir()
    real = BlockDoor.pull

    def fail_once(*_):
        monkeypatch.setattr(BlockDoor, "pull", real)
        raise TimeoutError

    monkeypatch.setattr(BlockDoor, "pull", fail_once)
    (repo.root / "fr").write_text("a file where the folder should be")
    failed = repo.run("pull", status=1)
    assert ("Trying again" in failed.stderr, "fr/app.json was not written" in failed.stderr) == (True, True)
    assert not list(repo.root.glob(".kapi/cache/syncline/*.json"))
    (repo.root / "fr").unlink()
    assert [file["path"] for file in repo.pull()["files"]] == ["fr/app.json"]
    assert [repo.json(f"{code}/app.json") for code in codes] == [{"save": "new"}] * 5
    assert "Nothing new" in repo.run("pull").stdout
    home.close()
    assert "No translation was pulled" in repo.run("pull", status=1).stderr


def page(title, *paragraphs, code="run()"):
    return (
        f"---\ntitle: {title}\nslug: x\n---\n\n"
        + "\n\n".join([*paragraphs[:-1], f"```js\n{code}\n```", paragraphs[-1]])
        + "\n"
    )


ENGLISH = [
    "Boats leave early.",
    "Tickets cost little.",
    "Dogs may come.",
    "Food is sold.",
    "Wifi works.",
    "Ask us.",
]
FRENCH = [
    "Les bateaux partent tôt.",
    "Les billets coûtent peu.",
    "Chiens admis.",
    "On y mange.",
    "Le wifi marche.",
    "Demandez.",
]


def rearranged(new, paragraphs):
    return [new, paragraphs[0], paragraphs[3], paragraphs[2], paragraphs[1], *paragraphs[4:]]


@pytest.mark.parametrize("made_by", ["a translator", "a pull"])
def test_L11_translations_follow_their_paragraphs(make, made_by):
    code = "run() // lancer" if made_by == "a translator" else "run()"
    repo = make({"en/a.md": page("Ferry", *ENGLISH), "fr/a.md": page("Bac", *FRENCH, code=code)})
    if made_by == "a pull":
        (repo.root / "fr/a.md").unlink()
        repo.pull()
    repo.write({"en/a.md": page("Ferry", *rearranged("Welcome aboard.", ENGLISH))})
    assert repo.clone("pusher").push()["items"][0]["translations"] == {}
    (ci := repo.clone("puller")).pull()
    assert ci["fr/a.md"] == page("Bac", *rearranged("Welcome aboard.", FRENCH), code=code)
    assert (ci.push()["items"], ci.pull()["files"]) == ([], [])
    assert "7 of 8" in ci.run("status").stdout


def test_L11_an_edit_to_a_page_of_the_old_order_lands_on_its_own_paragraph(make, server):
    repo = make({"en/a.md": page("Ferry", *ENGLISH), "fr/a.md": page("Bac", *FRENCH)})
    repo.write({"en/a.md": page("Ferry", *rearranged("Welcome aboard.", ENGLISH))}).push()
    edited = [text.replace("peu", "très peu").replace("Le wifi marche", "Internet à bord") for text in FRENCH]
    repo.write({"fr/a.md": page("Bac", *edited)}).push()
    assert on_server(server, "en/a.md") == dict(zip(["Ferry", *ENGLISH], ["Bac", *edited], strict=True))


def test_a_page_follows_removals_rewordings_and_list_changes(make):
    repo = make({
        "en/a.md": "# Trip\n\nBoats leave early.\n\nOld news.\n\n- One\n- Two\n\n```\nv1\n```\n",
        "fr/a.md": "# Voyage\n\nDépart tôt.\n\nVieux.\n\n* Un\n* Deux\n\n```\nv1\n```\n",
    })  # fmt: skip
    repo.write(
        {"en/a.md": "## Trip\n\nBoats leave very early.\n\n- Two\n- New\n- One\n\n```\nv2\n```\n"}
    ).push()
    repo.pull()
    assert repo["fr/a.md"] == "## Voyage\n\nDépart tôt.\n\n- Deux\n- New\n- Un\n\n```\nv2\n```\n"
    assert repo.report("status")["languages"]["fr"]["stale"] == 1


def test_a_section_of_another_structure_is_reported_and_left_alone(make, server):
    french = "# Un\n\nPremier.\n\n# Deux\n\nTout en un.\n\n# Trois\n\nDernier.\n"
    repo = make(
        {"en/a.md": "# One\n\nFirst.\n\n# Two\n\nA part.\n\nB part.\n\n# Three\n\nLast.\n", "fr/a.md": french}
    )
    assert repo.push()["unmatched"] == {"fr/a.md": 2}
    assert on_server(server, "en/a.md") == {
        "One": "Un",
        "First.": "Premier.",
        "Three": "Trois",
        "Last.": "Dernier.",
    }
    keys = {block["source_text"]: block["key"] for block in server.blocks}
    server.translate("en/a.md", "fr", keys["A part."], "Une partie.")
    server.translate("en/a.md", "fr", keys["Last."], "Fin.")
    assert repo.pull()["files"][0]["unplaced"] == [keys["A part."]]
    assert repo["fr/a.md"] == french.replace("Dernier", "Fin")


def test_a_list_entrys_translation_follows_its_text(make, server):
    def colours(*names):
        return {"colours": [{"name": name} for name in names]}

    repo = make({"en.json": colours("Red", "Green"), "fr.json": colours("Rouge", "Vert")})
    repo.write({"en.json": colours("Blue", "Red", "Green")}).push()
    repo.pull()
    assert repo.json("fr.json") == colours("Blue", "Rouge", "Vert")
    french = repo.report("status")["languages"]["fr"]
    assert (french["total"], french["translated"], french["stale"]) == (3, 2, 0)

    # A clone that has not pulled still has "Rouge" first, and must not make that the new entry's.
    repo.clone("behind").write({"fr.json": colours("Rouge", "Vert", "Vert")}).push()
    assert on_server(server) == {"colours[1].name": "Rouge", "colours[2].name": "Vert"}

    # Nor is "Blue", which only fills a hole, a translation of what takes its place.
    repo.write({"en.json": colours("Pink", "Blue", "Red", "Green")}).push()
    server.translate("en.json", "fr", "colours[1].name", "Bleu")
    assert repo.pull()["files"][0]["kept"] == []
    assert repo.json("fr.json") == colours("Pink", "Bleu", "Rouge", "Vert")
    repo.write({"fr.json": colours("Rose", "Bleu", "Rouge", "Vert")}).push()
    assert list(on_server(server).values()) == ["Rose", "Bleu", "Rouge", "Vert"]


def test_an_untranslated_paragraph_never_becomes_a_translation(make):
    repo = make(
        {"en/a.md": "# Boats\n\nBoats leave early.\n", "fr/a.md": "# Bateaux\n\nBoats leave early.\n"}
    )
    repo.write({"en/a.md": "# Boats\n\nBoats leave late.\n"}).push()
    assert repo.report("status")["languages"]["fr"]["translated"] == 1
    repo.pull()
    assert repo["fr/a.md"] == "# Bateaux\n\nBoats leave late.\n"


def test_a_list_entry_inserted_on_a_branch_is_untranslated_after_the_merge(make, server):
    repo = make({"en.json": {"days": ["Mon", "Tue"]}, "fr.json": {"days": ["lun", "mar"]}})
    repo.write({"en.json": {"days": ["Sun", "Mon", "Tue"]}}).push("--stream", "week")
    repo.run("stream", "merge", "week")
    assert on_server(server) == {"days[1]": "lun", "days[2]": "mar"}
    assert "Wrote fr.json: 3 translations" in repo.run("pull").stdout
    assert repo.json("fr.json") == {"days": ["Sun", "lun", "mar"]}


@pytest.fixture
def session(repo, home, monkeypatch):
    """Makes a command's session in this process."""
    monkeypatch.setenv("SYNCLINE_TOKEN", home.token)
    return lambda: Session(repo.root, None, None, print)


def test_too_much_for_one_push_goes_in_parts(repo, server, session, monkeypatch, capsys):
    for module in (chunking, assemble):
        monkeypatch.setattr(module, "MAX_PUSH_STRINGS", 4)
    english, french = ({f"key{n}": f"{word} {n}" for n in range(4)} for word in ("Text", "Texte"))
    repo.write({"en.json": EN | english, "fr.json": FR | french})
    assert push(session(), dry_run=False, force=False, with_voices=True).status == "pushed"
    assert "part 2 of 2" in capsys.readouterr().out
    assert (on_server(server), repo.push()["status"]) == (FR | french, "unchanged")


def test_an_edit_that_keeps_a_files_size_and_time_is_seen(repo, server, session, monkeypatch):
    def pulled():
        return [(file.written, file.kept) for file in pull(session(), dry_run=False, afresh=False)[0].files]

    monkeypatch.setattr(files.Stamp, "is_racy", False)
    assert pulled() == []
    with monkeypatch.context() as unread:
        unread.setattr(Document, "read", lambda _: pytest.fail("It was read again."))
        assert pulled() == []
    before = (repo.root / "fr.json").stat()
    repo.write({"fr.json": FR | {"help": "Oups"}})
    os.utime(repo.root / "fr.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pulled() == [([], ["help"])]
    assert "Pushed to main: 0 strings, 1 translation." in repo.run("push").stdout
    assert pulled() == []
    server.translate("en.json", "fr", "quit", "Fermer")
    assert pulled() == [(["quit"], [])]


def test_a_push_parses_only_what_changed_and_misses_nothing(repo, server, session, make_home):
    repo.write({"fr.json": FR | {"stray": "Perdu"}}).push()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Document, "parse", lambda *_: pytest.fail("It was parsed again."))
        assert Offer(session(), [], None, force=False).unmatched == {"fr.json": 1}
    assert repo.push()["unmatched"] == {"fr.json": 1}
    assert "fr.json:1" in repo.write({"fr.json": "{"}).run("push", status=1).stderr
    assert repo.write({"fr.json": FR | {"quit": "Fermer"}}).push()["items"][0]["translations"] == {
        "fr": ["quit"]
    }
    repo.machine.join(other := make_home())
    repo.init().push()
    assert on_server(Kapi(other.project_url, other.token)) == FR | {"quit": "Fermer"}
