import pytest

from tests.support.fake_aws.agentcore import AgentCore
from tests.support.fake_aws.bedrock import Bedrock
from tests.support.fake_aws.server import FakeAws
from tests.support.hurried import HurriedTime
from tests.support.moving import WORDS, command


@pytest.fixture
def bedrock():
    return Bedrock()


@pytest.fixture
def agentcore():
    return AgentCore()


@pytest.fixture
def hurried(tmp_path, monkeypatch):
    time = HurriedTime(tmp_path / "skipped-seconds")
    time.install(monkeypatch.setattr)
    return time


@pytest.fixture(autouse=True)
def aws(bedrock, agentcore, hurried, monkeypatch):
    with FakeAws(bedrock, agentcore) as fake:
        monkeypatch.setenv("AWS_ENDPOINT_URL", fake.url)
        yield fake


@pytest.fixture
def migrate(tmp_path):
    """Migrates `local_forge`, unless a later --url names another database."""
    return lambda *options: command(
        "agentcore", "migrate", "--db", tmp_path / "local.db", "--provision", "--json", *options
    )


@pytest.fixture
def pull():
    return lambda url, *options: command(
        "agentcore", "pull", "--url", url, "--embeddings", WORDS, "--json", *options
    )
