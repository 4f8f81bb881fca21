import os
from functools import partial

import pytest
from hypothesis import settings

from tests.support.aws import FAKE_AWS, mocked_stack
from tests.support.chat import ChatServer
from tests.support.home import Home, free_port
from tests.support.issuer import Issuer
from tests.support.processes import Machine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")

for name in [
    name
    for name in os.environ
    if name.startswith(("AWS_", "SYNCLINE_", "BOWRAIN_", "GIT_", "GITHUB_", "GITLAB_"))
]:
    del os.environ[name]
os.environ.update(FAKE_AWS, PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring", NO_PROXY="127.0.0.1")


@pytest.fixture(autouse=True)
def own_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))


@pytest.fixture
def make_home(tmp_path):
    """Embedded servers in this process. API Gateway's limits are on unless a test turns them off."""
    homes = []

    def make(**settings):
        homes.append(Home(tmp_path / f"server-{len(homes)}", **{"gateway_limits": True} | settings))
        return homes[-1]

    yield make
    for home in homes:
        home.close()


@pytest.fixture
def home(make_home):
    return make_home()


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture
def make_trusting_home(make_home, issuer):
    """Its URL is the audience of the issuer's tokens, so its port is chosen before it starts."""
    port = free_port()
    return partial(make_home, port=port, url=f"http://127.0.0.1:{port}", oidc_issuers=issuer.url)


@pytest.fixture
def machine(tmp_path):
    """Runs the `syncline` command."""
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture
def functions(monkeypatch):
    """The four functions on moto."""
    from tests.support.functions import Stack

    with mocked_stack() as settings:
        for name in ("table", "bucket", "queue_url", "ws_url"):
            monkeypatch.setenv(f"SYNCLINE_{name.upper()}", getattr(settings, name))
        monkeypatch.setenv("POWERTOOLS_METRICS_NAMESPACE", "Syncline")
        yield Stack(monkeypatch)
