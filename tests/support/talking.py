"""One turn through each adapter of long-term memory. Each returns what the model was shown."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from llama_index.core.llms import ChatMessage

from memoryforge_integrations.langchain import LongTermMemoryMiddleware, MemoryForgeMemory
from memoryforge_integrations.llamaindex import MemoryForgeBlock


class Heard(FakeListChatModel):
    prompt: str = ""

    def _call(self, messages, *args, **kwargs):
        self.prompt = "\n".join(message.text for message in messages)
        return self.responses[0]


def middleware(forge, session, request, answer="Noted", context=None, **options):
    heard = Heard(responses=[answer])
    agent = create_agent(heard, middleware=[LongTermMemoryMiddleware(forge, **options)])
    agent.invoke({"messages": request}, {"configurable": {"thread_id": session}}, context=context)
    return heard.prompt


def classic(forge, session, request, answer="Noted", **options):
    memory = MemoryForgeMemory(forge, session_id=session, k=0, **options)
    shown = memory.load_memory_variables({"input": request})["history"]
    memory.save_context({"input": request}, {"output": answer})
    return shown


def block(forge, session, request, answer="Noted", **options):
    async def turn():
        memory, asked = MemoryForgeBlock(forge, **options), ChatMessage(request)
        shown = await memory.aget([asked], session_id=session)
        await memory.aput([asked, ChatMessage(answer, role="assistant")], session_id=session)
        return shown

    return asyncio.run(turn())


each_adapter = pytest.mark.parametrize("talk", [middleware, classic, block])
