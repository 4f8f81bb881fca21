"""The four functions on moto, fed with the events in events/."""

import base64
import json
import subprocess
import sys

import pytest

from syncline.embedded.events import stream_event, stream_image
from syncline.store.records import Entry, Origin, Payload
from tests.support.functions import HELLO, PROJECT, ROOT, event
from tests.support.simplesync import root_hash, sha256
from tests.support.wire11 import pack, unpack


def test_every_event_is_handled(functions):
    with functions.replaying(None) as replay:
        routes = sum(map(len, replay("rest-openapi")["paths"].values()))
        assert routes == len(list(ROOT.glob("events/rest-*.json"))) - 2  # the description, and the app
        assert replay("rest-me")["id"] == "owner"
        assert (
            replay("rest-workspaces")[0]["slug"] == replay("rest-create-project")["workspace_slug"] == "team"
        )
        assert replay("rest-set-languages")["target_languages"] == ["fr", "de"]
        assert (
            replay("rest-concepts")["concepts"]
            == replay("rest-assets")["assets"]
            == replay("rest-runs")
            == []
        )
        assert replay("rest-push-init")["new_items"] == ["en.json"]
        assert replay("rest-push-diff")["needed"] == ["tu1"]
        replay("rest-push-chunk")
        assert replay("rest-push-commit")["push_id"] == "1"
        replay("worker-ingest-push")
        assert replay("rest-status")["collections"] == {"ui": "created"}
        replay("rest-translate")
        [block] = replay("rest-pull")["blocks"]
        assert (replay("rest-blocks"), list(block["targets"])) == ([block], ["fr"])
        assert replay("rest-create-collection") == replay("rest-collections")[1]
        versions = [replay("rest-voices")[0], replay("rest-edit-voice"), replay("rest-revert-voice")]
        assert replay("rest-voice-versions") == versions

        assert replay("rest-project")["ws_url"] == f"wss://live.test/v1?project={PROJECT}"
        assert replay("rest-ticket")["expires_in"] == 60
        assert replay("rest-join")["token"].startswith("syl_")
        functions.listen(
            "old", {"type": "sync_request", "client_id": "c", "root_hash": root_hash({}), "files": {}}
        )
        functions.listen("new", {"type": "pull", "cursor": "0", "subscribe": True})
        replay("live-connect")
        functions.core.ports.blobs.put(f"tmp/{PROJECT}/up/{sha256(pack(HELLO))}", pack(HELLO))
        replay("worker-handle-message")
        replay("live-default")
        assert functions.posts[-1] == functions.posts[-2]
        assert (functions.posts[-1]["type"], functions.posts[-1]["version"]) == ("pushed", 1)

        replay("feed-commit")
        assert unpack(base64.b64decode(functions.posts[-2]["pack"])) == [HELLO]
        functions.posts.clear()
        replay("worker-push-to-listeners")
        assert [base64.b64decode(post["content"]) for post in functions.posts] == [HELLO]
        replay("worker-write-checkpoint")
        assert functions.core.ports.table.query(f"checkpoint#{PROJECT}#main")
        replay("live-disconnect")
        assert (
            functions.core.ports.table.query(
                f"connection#{event('live-connect')['requestContext']['connectionId']}", start="s"
            )
            == []
        )


_SLOW = {"babel", "boto3", "google.protobuf", "jwt", "pydantic", "pyromark", "rapidfuzz", "yaml"} | {
    f"syncline.service.{name}" for name in ("archive.rules", "history", "pages.job", "translate")
}


@pytest.mark.parametrize(
    ("name", "needed"), [("live", []), ("feed", []), ("worker", []), ("rest", ["pydantic"])]
)
def test_a_cold_start_loads_nothing_slow_that_few_events_need(name, needed):
    script = f"import gc, sys, {name}_function; assert gc.isenabled(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "functions" / name, text=True)
    assert sorted(_SLOW.intersection(loaded.split())) == needed


def test_a_failed_record_is_reported_alone(functions, capsys):
    [good] = event("worker-write-checkpoint")["Records"]
    batch = {"Records": [good | {"messageId": "bad", "body": "{"}, good]}
    assert functions.handlers["worker"](batch, None) == {"batchItemFailures": [{"itemIdentifier": "bad"}]}
    assert json.loads(capsys.readouterr().out)["Faults"] == [1]


def test_a_connection_that_is_gone_is_posted_to_once(functions):
    functions.listen("gone", {"type": "pull", "cursor": "0", "subscribe": True})
    functions.replay("live-connect")
    functions.replay("live-default")
    functions.gone.add("gone")
    functions.calls.clear()
    functions.replay("feed-commit")
    functions.replay("feed-commit")
    assert functions.calls["PostToConnection"] == 1


def feed_from(functions, version):
    """Hands the feed a commit's record. Getting it is not counted."""
    before = functions.calls.copy()
    row = functions.core.ports.table.get(f"log#{PROJECT}#main", f"{version:012}")
    functions.calls = before
    assert functions.handlers["feed"](stream_event(version, stream_image(row)), None) == {
        "batchItemFailures": []
    }
    return row


@pytest.mark.parametrize("files", [1, 50_000])
def test_a_save_costs_one_put_and_three_table_writes_at_any_size(functions, files):
    stream = functions.core.store.stream(PROJECT, "main")
    functions.replay("live-connect")
    functions.replay("live-default")
    with stream.head() as tree:
        blob = tree.find(sha256(HELLO))
    stream.commit(
        Origin("u", "d", "d"), lambda _: Payload([Entry(f"files/{n}.md", 2, blob) for n in range(files)])
    )
    for listener in ("one", "two"):
        functions.listen(listener, {"type": "pull", "cursor": tree.cursor, "subscribe": True})

    edited = HELLO + b"One more line.\n"
    push = json.loads(event("live-default")["body"]) | {
        "batch": 2,
        "cursor": tree.cursor,
        "changes": [{"path": "hello.md", "base": sha256(HELLO), "base_version": 1, "hash": sha256(edited)}],
        "pack": base64.b64encode(pack(edited)).decode(),
    }
    feed_from(functions, 2)
    functions.calls.clear()
    functions.replay("live-default", body=push)
    row = feed_from(functions, 3)

    assert len(row.data) + len(row.partition) + 64 < 1024  # one write unit
    # The session and the meter's mark. Now and then: token, member and project twice, workspace, project.
    assert functions.calls.pop("GetItem") <= 2 + 8
    assert functions.calls == {
        "PutObject": 1,
        "PutItem": 2,
        "UpdateItem": 1,
        "Query": 2,
        "GetObject": 1,
        "PostToConnection": 3,
    }
