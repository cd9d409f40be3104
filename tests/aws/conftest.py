import pytest

from tests.support.fake_aws.agentcore import AgentCore
from tests.support.fake_aws.bedrock import Bedrock
from tests.support.fake_aws.server import FakeAws
from tests.support.hurried import HurriedTime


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
