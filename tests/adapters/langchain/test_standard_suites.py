"""LangChain's own conformance suites, on every database."""

import pytest
from langchain_tests import integration_tests, unit_tests

from memoryforge_integrations.langchain import MemoryForgeRetriever, MemoryForgeVectorStore, memory_tools

TOOL_ARGUMENTS = {
    "remember": {"text": "The port is 7001"},
    "recall": {"query": "port", "k": 2},
    "why": {"query": "port"},
    "forget": {"id": "port"},
}


class TestVectorStore(integration_tests.VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, open_forge):
        return MemoryForgeVectorStore(open_forge(self.get_embeddings()))


class TestRetriever(integration_tests.RetrieversIntegrationTests):
    retriever_constructor = MemoryForgeRetriever
    retriever_query_example = "port"

    @pytest.fixture(autouse=True)
    def _filled(self, forge):
        forge.remember_many({"text": f"port {number}"} for number in range(5))
        self.forge = forge

    @property
    def retriever_constructor_params(self):
        return {"forge": self.forge}


class EachTool:
    @pytest.fixture(autouse=True, params=TOOL_ARGUMENTS)
    def _chosen(self, request, forge):
        forge.remember("port 80", id="port")
        self.chosen = next(tool for tool in memory_tools(forge) if tool.name == request.param)

    @property
    def tool_constructor(self):
        return self.chosen

    @property
    def tool_invoke_params_example(self):
        return TOOL_ARGUMENTS[self.chosen.name]


class TestToolSchemas(EachTool, unit_tests.ToolsUnitTests):
    pass


class TestToolCalls(EachTool, integration_tests.ToolsIntegrationTests):
    pass
