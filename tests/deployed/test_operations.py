import json
import re
from datetime import UTC, datetime

import pytest
import requests
import yaml

from tests.deployed.emulator import ROOT, client, deploy, new_workspace, outputs, running_emulator
from tests.support.folders import eventually, read, write
from tests.support.kapi import Kapi, numbered
from tests.support.wire11 import Client11

pytestmark = pytest.mark.timeout(900)


def origins(emulator, bucket):
    [rule] = client(emulator, "s3").get_bucket_cors(Bucket=bucket)["CORSRules"]
    return rule.pop("AllowedOrigins"), rule


def test_a_new_stack_serves_the_data_of_a_deleted_one(machine, tmp_path):
    files = {"plan.md": b"Monday\n"}
    with running_emulator(tmp_path) as emulator:
        deploy(emulator, tmp_path)
        old, server = outputs(emulator), new_workspace(emulator, machine, "team")
        assert requests.post(f"{server.url}/api/v1/projects/anonymous", json={"name": "x"}).status_code == 403
        machine.join(server).sync(write(tmp_path / "a", files))
        Kapi(server.project_url, server.token).push({"en.json": numbered({"a": "A"}, de={"a": "Ä"})})
        _, rule = origins(emulator, old["Bucket"])

        cloudformation = client(emulator, "cloudformation")
        cloudformation.delete_stack(StackName="syncline")
        cloudformation.get_waiter("stack_delete_complete").wait(
            StackName="syncline", WaiterConfig={"Delay": 1}
        )
        assert not requests.get(f"{server.url}/api/v1/openapi.json").ok
        adopted = {f"Existing{name}": old[name] for name in ("Table", "TableStream", "Bucket")}
        deploy(emulator, tmp_path, "second", **adopted)
        assert client(emulator, "dynamodb").list_tables()["TableNames"] == [old["Table"]]

        server.project_url = server.project_url.replace(server.url, outputs(emulator, "second")["Url"])
        machine.join(server).watch(tmp_path / "b")
        eventually(lambda: read(tmp_path / "b") == files, 60)
        assert Kapi(server.project_url, server.token).pull("de")["en.json", "de"] == {"a": "Ä"}
        machine.sync(write(tmp_path / "a", {"later.md": b"Through the new feed\n"}))
        eventually(lambda: "later.md" in read(tmp_path / "b"), 60)

        certificate = "arn:aws:acm:us-east-1:000000000000:certificate/0"
        domain = {"DomainName": "sync.example.com", "CertificateArn": certificate}
        deploy(emulator, tmp_path, "second", **adopted, **domain)
        done = json.loads(machine.run("admin", "adopt", "--stack", "second", "--json", **emulator).stdout)
        assert (done["table"], done["bucket"]) == (old["Table"], old["Bucket"])
        assert outputs(emulator, "second")["Url"] == done["url"] == "https://sync.example.com"
        assert outputs(emulator, "second")["DomainTarget"]
        assert origins(emulator, old["Bucket"]) == (["https://sync.example.com"], rule)


def test_the_data_is_private_and_recoverable(stack):
    bucket = outputs(stack)["Bucket"]
    blocks = client(stack, "s3").get_public_access_block(Bucket=bucket)["PublicAccessBlockConfiguration"]
    assert list(blocks.values()) == [True] * 4
    assert origins(stack, bucket)[0] == [stack["AWS_ENDPOINT_URL"]]
    # The emulator applies neither of these.
    resources = yaml.safe_load((ROOT / ".aws-sam/build/template.yaml").read_text())["Resources"]
    assert resources["Table"]["Properties"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    [rule] = resources["BucketPolicy"]["Properties"]["PolicyDocument"]["Statement"]
    assert (rule["Effect"], rule["Condition"]) == ("Deny", {"Bool": {"aws:SecureTransport": "false"}})


def test_the_printed_login_works_and_can_be_replaced(stack, machine, tmp_path):
    def sign_in(*task):
        printed = machine.run("admin", *task, "--stack", "syncline", **stack).stdout
        machine.run("login", re.search(r"login '(.+)'", printed)[1])
        return printed

    machine.url = sign_in("create-workspace", "first").split()[-1]
    machine.sync(write(tmp_path / "a", {"a.md": b"One\n"}))
    sign_in("replace-login", "first")
    machine.sync(tmp_path / "b")
    assert read(tmp_path / "b") == {"a.md": b"One\n"}
    assert "first" in machine.run("admin", "workspaces", "--stack", "syncline", **stack).stdout
    assert "Check the stack" in machine.run("admin", "replay", "--stack", "none", status=1, **stack).stderr


def test_dead_letters_are_replayed(deployed, stack, machine):
    made, sqs = outputs(stack), client(stack, "sqs")
    project = deployed.project_url.rpartition("/")[2]
    with (
        Client11(deployed.url, deployed.ws_url, deployed.token) as writer,
        Client11(deployed.url, deployed.ws_url, deployed.token) as listener,
    ):
        listener.socket.send(json.dumps({"type": "pull", "cursor": "0", "subscribe": True}))
        listener.notice()
        writer.save({"a.md": b"One\n"})
        told = listener.notice()
        # The emulator never gives up on a reported failure, so these are as Lambda would write them.
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        batch = {"approximateArrivalOfFirstRecord": now, "approximateArrivalOfLastRecord": now}
        sqs.send_message(QueueUrl=made["DeadCommits"], MessageBody=json.dumps({"DDBStreamBatchInfo": batch}))
        job = {"type": "write_checkpoint", "project": project, "stream": "main"}
        sqs.send_message(QueueUrl=made["DeadJobs"], MessageBody=json.dumps(job))

        for letters in (1, 0):
            done = machine.run("admin", "replay", "--stack", "syncline", "--json", **stack)
            assert json.loads(done.stdout) == {"worker": letters, "stream": letters}
        assert listener.notice() == told
    query = {
        "KeyConditionExpression": "pk = :pk",
        "ExpressionAttributeValues": {":pk": {"S": f"checkpoint#{project}#main"}},
    }
    eventually(lambda: client(stack, "dynamodb").query(TableName=made["Table"], **query)["Items"], 60)
