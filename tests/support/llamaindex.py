"""A scripted LlamaIndex model, an embedder and tools."""

import uuid

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.mock import MockFunctionCallingLLM

from tests.support.embedders import WordEmbeddings


class WordEmbedding(BaseEmbedding):
    """`WordEmbeddings`, as the same model in the other framework."""

    model_name: str = "WordEmbeddings"

    def _get_text_embedding(self, text):
        return WordEmbeddings().embed_query(text)

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


def reply_with(calls):
    blocks = [
        ToolCallBlock(tool_call_id=uuid.uuid4().hex, tool_name=each["name"], tool_kwargs=each["args"])
        for each in (calls if isinstance(calls, list) else [calls])
    ]
    return ChatMessage(role="assistant", blocks=blocks) if blocks else ChatMessage("done", role="assistant")


def scripted(*replies):
    """A model that gives its replies in order and then says "done", and the list of its prompts."""
    replies, prompts = list(replies), []

    def respond(messages, **_):
        prompts.append([message.model_copy(deep=True) for message in messages])
        return reply_with(replies.pop(0) if replies else [])

    return MockFunctionCallingLLM(response_generator=respond, is_chat_model=True), prompts


def text_of(prompt, *roles):
    return "\n".join(each.content or "" for each in prompt if not roles or each.role in roles)


class Deployer:
    """Tools that note each call that really ran."""

    def __init__(self):
        self.ran = []

        def deploy(strategy: str) -> str:
            """Deploy a service."""
            self.ran.append(strategy)
            if strategy == "sync":
                raise ValueError("unsupported strategy 'sync'")
            return "deployed"

        async def notify(text: str) -> str:
            """Tell the team."""
            self.ran.append(text)
            return "sent"

        self.tools = [deploy, notify]
