import pytest

from tests.support.agents import graph_agent, invoke_async, invoke_sync, middleware_agent


@pytest.fixture(params=[middleware_agent, graph_agent], ids=["middleware", "graph"])
def build(request):
    return request.param


@pytest.fixture(params=[invoke_sync, invoke_async], ids=["sync", "async"])
def invoke(request):
    return request.param
