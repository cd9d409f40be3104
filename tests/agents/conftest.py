import pytest

from tests.support.agents import World, graph_agent, invoke_async, invoke_sync, middleware_agent


@pytest.fixture(params=[middleware_agent, graph_agent], ids=["middleware", "graph"])
def build(request):
    return request.param


@pytest.fixture(params=[invoke_sync, invoke_async], ids=["sync", "async"])
def invoke(request):
    return request.param


@pytest.fixture
def world():
    return World()


@pytest.fixture
def burnt(local_forge):
    """A memory in which the sync strategy failed, and the async one then worked."""
    context = {"task": "Deploy the cart", "run": "earlier"}
    local_forge.experience.record(
        "deploy", {"strategy": "sync"}, error="unsupported strategy 'sync'", **context
    )
    local_forge.experience.record("deploy", {"strategy": "async"}, output="deployed", **context)
    return local_forge
