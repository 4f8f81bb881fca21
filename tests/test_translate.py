"""Translation jobs."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from botocore.stub import Stubber

from syncline.aws.translate import AmazonTranslate
from syncline.model.errors import SynclineError
from syncline.service.jobs import Translate
from syncline.service.settings import Settings
from syncline.service.translate import job as job_module
from syncline.service.translate import steps
from syncline.service.translate.chat import Chat
from syncline.service.translate.job import run_job
from syncline.service.usage.report import report
from syncline.wire.accounts import Role
from tests.support.folders import eventually
from tests.support.kapi import Refused, numbered
from tests.support.repository import Repository
from tests.support.streams import Streams


@pytest.fixture
def home(make_home, chat):
    return make_home(**chat.settings)


class Client(Streams):
    def __init__(self, home, strings, **targets):
        super().__init__(home.project_url, home.token)
        self.push({"en.json": numbered(strings, **targets)})

    def start(self, locale="fr", **more):
        return self.sync(
            "POST", "translate", 202, json={"item_name": "en.json", "target_locale": locale, **more}
        )

    def wait(self, job):
        def ended():
            progress = self.sync("GET", "translate", params={"job_id": job["job_id"]})
            return progress["status"] in ("completed", "failed") and progress

        return eventually(ended)

    def run(self, locale="fr", **more):
        return self.wait(self.start(locale, **more))


def counts(progress):
    return [progress[name] for name in ("status", "from_memory", "translated", "failed", "kept")]


def billed(home):
    home.quiet()
    return report(home.core, "team").months[0].characters


def test_only_what_is_missing_or_stale_is_translated(home, chat, machine, tmp_path):
    en = {"save": "Save", "again": "Save", "hi": "Hi {name}", "hello": "Hi {name}", "quit": "Quit", "n": "42"}
    repo = Repository(
        machine.join(home), tmp_path / "repo", {"en.json": en, "fr.json": {"save": "Garder"}}
    ).init()
    repo.push()
    estimate = repo.report("translate", "--dry-run")
    assert (chat.texts, estimate["characters"], estimate["cost_usd"]) == ([], 10, 0.00015)
    done = repo.report("translate")
    assert counts(done)[1:] == counts(estimate)[1:] == [2, 3, 0, 0]
    assert (sorted(chat.texts), done["characters"], billed(home)) == (["Hi {0}", "Quit"], 10, 10)
    repo.pull()
    assert repo.json("fr.json") == {
        "save": "Garder",
        "again": "Garder",
        "quit": "fr: Quit",
        "n": "42",
        **dict.fromkeys(["hi", "hello"], "fr: Hi {name}"),
    }
    repo.push()
    assert repo.run("translate").stdout == "Nothing to translate.\n"

    repo.write({"en.json": en | {"save": "Save all", "quit": "Quit now"}}).push()
    assert "1 stale translations are people's work" in repo.run("translate", "en.json").stdout
    repo.pull()
    assert (repo.json("fr.json")["save"], repo.json("fr.json")["quit"]) == ("Garder", "fr: Quit now")
    [quit] = [row for row in Streams(home.project_url, home.token).rows("main") if row["key"] == "quit"]
    assert quit["targets"]["fr"][0]["properties"] == {
        "__status": "draft",
        "__origin_kind": "machine",
        "__origin_engine": "small",
    }
    assert "Every hash" in repo.run("project", "verify", SYNCLINE_TOKEN=home.issue(Role.OWNER)).stdout


def test_the_provider_gets_the_voice_the_key_and_the_neighbours(home, chat, machine, tmp_path):
    recipe = f"""
content: [{{name: ui, items: [{{path: en.json, target: "{{locale}}.json"}}]}}]
defaults: {{target_languages: [de], brand_voice: voice.yaml}}
server: {{url: "{home.project_url}"}}"""
    files = {
        "kapi.yaml": recipe,
        "voice.yaml": "name: House\ndescription: Plain",
        "en.json": {"a": "A", "b": "B %s", "c": "C"},
    }
    repo = Repository(machine.join(home), tmp_path / "repo", files)
    repo.push()
    repo.run("translate")
    [task] = chat.answered
    assert (task["source_language"], task["voice"]["description"]) == ("en", "Plain")
    assert task["strings"][1] == {
        "id": "1",
        "text": "B {0}",
        "key": "b",
        "markers": ["%s"],
        "before": "A",
        "after": "C",
    }


def test_plurals_follow_the_target_language(home, chat):
    files = "{n, plural, =0 {No files} one {# file} other {# files}} in {folder}"
    client = Client(home, {"days.one": "One day", "days.other": "%{count} days", "files": files})
    assert counts(client.run("ja"))[0] == counts(client.run("pl"))[0] == "completed"
    assert client.translations("main", "ja") == {
        "days.other": "ja: %{count} days",
        "files": "{n, plural, =0 {ja: No files in {folder}} other {ja: {n, number} files in {folder}}}",
    }
    [polish] = [
        it for it in client.sync("GET", "pull?changes_since=0&locales=pl")["changes"] if "locale" in it
    ]
    assert set(polish["translations"]["by_key"]) == {
        "files",
        *(f"days.{form}" for form in ("one", "few", "many", "other")),
    }
    assert all(
        f" {form} {{" in polish["translations"]["by_key"]["files"]["text"] for form in ("one", "few", "many")
    )
    assert "few, as for 2, 3, 4, 22" in json.dumps(chat.answered)


def test_a_page_keeps_its_structure(home, chat, machine, tmp_path):
    page = "# Title {#top}\n\nSee [the **guide**](a.md) and `x {y}`.\n\n```\ncode\n```\n\n- <kbd>Item</kbd>\n"
    repo = Repository(
        machine.join(home), tmp_path / "repo", {"en/a.md": page, "fr/b.md": "x", "en/b.md": "y"}
    ).init()
    repo.push()
    repo.run("translate", "en/a.md")
    repo.pull()
    assert repo["fr/a.md"] == page.replace("# T", "# fr: T").replace("See", "fr: See").replace(
        "- <", "- fr: <"
    )
    assert "See {0}the **guide**{1} and {2}." in chat.texts


def test_throttling_cut_off_json_and_mangled_placeholders(home, chat):
    client = Client(home, {"a": "A", "b": "Move {count} to {folder}", "c": "<b>C</b> l'{x}", "d": "D"})
    chat.script, chat.mangle = [429, 503, "cut", 429], lambda text: text.replace("to {1}", "to {dossier}")
    progress = client.run()
    assert counts(progress) == ["completed", 0, 3, 1, 0]
    assert progress["failures"] == [
        {
            "item": "en.json",
            "locale": "fr",
            "key": "b",
            "reason": "The provider lost, repeated or made up {folder}.",
        }
    ]
    assert client.translations("main") == {"a": "fr: A", "c": "fr: <b>C</b> l’{x}", "d": "fr: D"}
    chat.script = ["cut"]
    assert "cut off" in client.run()["failures"][0]["reason"]


def test_an_outage_is_waited_out_and_a_wrong_key_is_not(home, chat, monkeypatch):
    monkeypatch.setattr(job_module, "OUTAGE_SECONDS", (1,))
    client = Client(home, {"a": "A"})
    chat.script = [401]
    assert "status 401" in client.run()["reason"]
    chat.script = [429] * 8
    assert (client.run()["status"], billed(home)) == ("failed", 0)
    chat.script = [429] * 5
    assert counts(client.run()) == ["completed", 0, 1, 0, 0]


def test_a_long_job_goes_on_and_nothing_is_paid_twice(home, chat, monkeypatch):
    """Each run does one round, every message comes three times at once, and two commits fail."""
    monkeypatch.setattr(job_module, "WORK_SECONDS", 0)
    monkeypatch.setattr(steps, "STEP_STRINGS", 5)
    client = Client(home, strings := {f"k{n}": f"Text {n}" for n in range(23)})
    home.quiet()
    table, failures = home.core.ports.table, ["before", "after"]
    put = table.put

    def failing(row, **condition):
        fault = failures.pop() if failures and row.partition.startswith("log#") else None
        written = fault != "before" and put(row, **condition)
        if fault:
            raise OSError
        return written

    monkeypatch.setattr(home.core.ports.queue, "send", lambda *_, **__: None)
    monkeypatch.setattr(table, "put", failing)
    jobs = [client.start(request_id="1"), client.start(request_id="1"), client.start(request_id="2")]
    with ThreadPoolExecutor(3) as pool:
        for _ in range(25):
            for run in [
                pool.submit(run_job, home.core, home.project, Translate(home.project.id, it["job_id"]))
                for it in jobs
            ]:
                assert isinstance(run.exception(), OSError | None)
    assert [client.wait(job)["status"] for job in jobs] == ["completed"] * 3
    assert client.translations("main") == {key: f"fr: {text}" for key, text in strings.items()}
    assert billed(home) == len("".join(chat.texts))
    assert sorted(chat.texts) == sorted(strings.values())


def test_a_worker_that_dies_in_a_round_pays_for_no_answer_again(home, chat, monkeypatch):
    client = Client(home, strings := {f"k{n}": f"Text {n}" for n in range(100)})
    translate = Chat.translate

    def dying(provider, batch):
        if any(question.key == "k99" for question in batch.questions):
            raise SystemExit
        return translate(provider, batch)

    monkeypatch.setattr(home.core.ports.queue, "send", lambda *_, **__: None)
    job = Translate(home.project.id, (started := client.start())["job_id"])
    with monkeypatch.context() as patch:
        patch.setattr(Chat, "translate", dying)
        with pytest.raises(SystemExit):
            run_job(home.core, home.project, job)
    assert len(chat.texts) == 80
    run_job(home.core, home.project, job)
    assert counts(client.wait(started)) == ["completed", 0, 100, 0, 0]
    assert sorted(chat.texts) == sorted(strings.values())
    assert billed(home) == len("".join(chat.texts))


def test_an_answer_that_a_power_cut_has_damaged_is_asked_for_again(home, chat, monkeypatch):
    client = Client(home, {"a": "A"})
    monkeypatch.setattr(home.core.ports.queue, "send", lambda *_, **__: None)
    job = Translate(home.project.id, (started := client.start())["job_id"])
    with monkeypatch.context() as patch:
        patch.setattr(job_module.Branch, "write", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            run_job(home.core, home.project, job)
    for file in (files := list(home.data.rglob("translated/*"))):
        file.write_bytes(bytes(file.stat().st_size))  # the local server does not flush these
    assert len(files) == 2
    run_job(home.core, home.project, job)
    assert client.wait(started)["status"] == "completed"
    assert client.translations("main") == {"a": "fr: A"}


def test_a_large_item_is_rewritten_no_more_often_than_a_small_one(home, chat, monkeypatch):
    monkeypatch.setattr(steps, "STEP_STRINGS", 4)
    monkeypatch.setattr(steps, "_BLOCKS_A_STEP", 10)
    client = Client(home, strings := {f"k{n}": f"Text {n}" for n in range(100)})
    client.run()
    assert client.translations("main") == {key: f"fr: {text}" for key, text in strings.items()}
    assert billed(home) == len("".join(chat.texts)) == len("".join(strings.values()))
    assert report(home.core, "team").months[0].commits == 2 + 3  # the push's, and 25 steps by elevens


def test_a_person_who_gets_there_first_is_not_replaced(home, chat):
    client = Client(home, {"a": "A", "b": "B"})
    chat.script = [lambda: client.translate("en.json", "fr", "a", "Le mien")]
    client.run()
    assert client.translations("main") == {"a": "Le mien", "b": "fr: B"}


def test_without_a_provider_memory_and_pseudo_still_work(make_home):
    client = Client(make_home(), {"a": "Save {n}", "b": "Save {n}", "c": "Close"}, fr={"a": "Garder {n}"})
    with pytest.raises(Refused, match="SYNCLINE_TRANSLATE_PROVIDER"):
        client.start("de")
    assert counts(progress := client.run()) == ["failed", 1, 0, 0, 0]
    assert "SYNCLINE_TRANSLATE_PROVIDER" in progress["reason"]
    assert client.run(pseudo=True)["characters"] == 0
    assert client.translations("main") == {"a": "Garder {n}", "b": "Garder {n}", "c": "«Çlösé·»"}
    assert client.start(dry_run=True)["translated"] == 1


def test_refusals(make_home, chat):
    client = Client(make_home(**chat.settings, quota_characters=3), {"a": "Four"})
    for request, status in (
        ({"item_name": "en.json"}, 400),
        ({"locales": []}, 400),
        ({"item_name": "no.json", "target_locale": "fr"}, 404),
        ({"locales": ["fr"]}, 403),
    ):
        assert client.sync("POST", "translate", status, json=request)["message"]
    assert chat.texts == []
    with pytest.raises(SynclineError, match="SYNCLINE_CHAT_URL"):
        Settings.read({"SYNCLINE_TRANSLATE_PROVIDER": "chat"})


def test_amazon_translates_calls_fit_botocores_model(make_home):
    home, amazon = make_home(), boto3.client("translate")
    home.core.provider = AmazonTranslate(lambda: amazon)
    client = Client(home, {"a": "Hi {name}", "long": "é" * 5001})
    languages = {"SourceLanguageCode": "en", "TargetLanguageCode": "zh-TW"}
    with Stubber(amazon) as stub:
        stub.add_client_error("translate_text", "TooManyRequestsException", http_status_code=429)
        reply = {"TranslatedText": '<span translate="no">{0}</span>你好', **languages}
        stub.add_response(
            "translate_text", reply, {"Text": 'Hi <span translate="no">{0}</span>', **languages}
        )
        progress = client.run("zh_Hant")
        stub.add_client_error("translate_text", "UnsupportedLanguagePairException")
        stub.add_client_error("translate_text", "AccessDeniedException")
        assert "Unsupported" in client.run("tlh")["failures"][0]["reason"]
        assert "AccessDenied" in client.run("de")["reason"]
    assert client.translations("main", "zh_Hant") == {"a": "{name}你好"}
    assert (progress["characters"], "10000 bytes" in progress["failures"][0]["reason"]) == (34, True)


def test_the_events(functions):
    for name in ("rest-push-chunk", "rest-push-commit"):
        functions.replay(name)
    with functions.replaying("jobs") as replay:
        assert replay("rest-jobs-translate")["status"] == "queued"
        replay("worker-jobs-translate")
        assert counts(replay("rest-jobs-progress")) == ["completed", 0, 1, 0, 0]
