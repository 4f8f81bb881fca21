"""The ministack emulator, and SAM. `.ci/run` installs the tools and builds the template."""

import json
import os
import signal
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import boto3

from tests.support.folders import eventually
from tests.support.home import free_port

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"


@contextmanager
def running_emulator(folder):
    """Yields the variables that point an AWS client at it."""
    port = free_port()
    endpoint = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
    settings = {
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "AUTH": "true",  # enforces the functions' IAM policies
        "LAMBDA_EXECUTOR": "local",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "TMPDIR": str(folder),
    }

    def is_up():
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/_ministack/health")

    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [TOOLS / "emulator/bin/ministack"],
            env={**os.environ, **endpoint, **settings},
            cwd=folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        eventually(is_up, 60)
        yield endpoint
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # with the functions' processes
        process.wait()


def client(emulator, service):
    return boto3.client(service, endpoint_url=emulator["AWS_ENDPOINT_URL"])


def deploy(emulator, folder, name="syncline", **parameters):
    # Or SAM would ask the internet whether it has a newer version.
    (folder / "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time()}))
    parameters["EmulatorHost"] = emulator["AWS_ENDPOINT_URL"].removeprefix("http://")
    overrides = [f"{key}={value}" for key, value in parameters.items()]
    subprocess.run(
        [
            TOOLS / "sam/bin/sam",
            "deploy",
            "--no-confirm-changeset",
            "--stack-name",
            name,
            "--parameter-overrides",
            *overrides,
        ],
        env={**os.environ, **emulator, "SAM_CLI_POLL_DELAY": "0.5", "__SAM_CLI_APP_DIR": str(folder)},
        cwd=ROOT,
        check=True,
    )


def outputs(emulator, name="syncline"):
    [stack] = client(emulator, "cloudformation").describe_stacks(StackName=name)["Stacks"]
    return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}


def new_workspace(emulator, machine, name):
    created = machine.run("admin", "create-workspace", name, "--stack", "syncline", "--json", **emulator)
    server = SimpleNamespace(**json.loads(created.stdout))
    api = server.project_url.replace(server.url, f"{server.url}/api/v1")
    with urllib.request.urlopen(
        urllib.request.Request(api, headers={"Authorization": f"Bearer {server.token}"})
    ) as reply:
        server.ws_url = json.load(reply)["ws_url"]
    return server
