"""One conversation of the benchmark, from an empty namespace to the prompt of its question."""

import functools
import random
from pathlib import Path
from typing import Any, NamedTuple

from langchain.agents import create_agent
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import FakeListChatModel
from langchain_core.vectorstores import InMemoryVectorStore

from memoryforge_integrations import Memory, MemoryForge
from memoryforge_integrations.core.embeddings import embedder_for
from memoryforge_integrations.core.facts.turns import Speaker, Turn
from memoryforge_integrations.core.for_adapters.conversation import MIN_SCORE, ConversationMemory
from memoryforge_integrations.langchain import LongTermMemoryMiddleware

K = 5
_REPLIES = ("Thanks for telling me.", "Understood.", "Good to know. Is there anything else?", "Noted.")


class Conversation(NamedTuple):
    kind: str
    first: str
    later: str
    question: str
    word: str  # Of the statement that holds in the end.


class Remembered(Embeddings):
    """The default embedder, asked once for each text."""

    def __init__(self) -> None:
        embedder = embedder_for(None)
        self._embed = functools.cache(lambda text: embedder.query(text).tolist())

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(self._embed, texts))

    def embed_query(self, text: str) -> list[float]:
        return self._embed(text)


def read(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if line.strip() and not line.startswith("#")]


def run(
    forge: MemoryForge, embeddings: Embeddings, conversation: Conversation, seed: int, model: Any
) -> tuple[dict[str, bool], list[str]]:
    """Whether each measure was met, and the facts that the model drew."""
    chance = random.Random(seed)
    others = [Turn(*fields) for fields in read(Path(__file__).with_name("other_turns.txt"))]
    turns = [(f"other-{number}", turn) for number, turn in enumerate(chance.sample(others, len(others)))]
    for thread, place in zip(("first", "later"), sorted(chance.sample(range(len(turns)), 2)), strict=True):
        turns.insert(place, (thread, Turn(getattr(conversation, thread), chance.choice(_REPLIES))))

    # What the middleware calls after a turn, without the cost of running an agent for each.
    memory = ConversationMemory(k=K, min_score=MIN_SCORE, fail_closed=True, model=None)
    for thread, turn in turns:
        if model and thread in ("first", "later"):
            forge.learn_facts([("user", turn.request), ("assistant", turn.answer)], model)
        else:
            memory.keep(forge, Speaker(True, thread), [turn], fresh=True)

    def holds_it(text: str) -> bool:
        return conversation.word.lower() in text.lower()

    current = conversation.first if conversation.kind == "seems" else conversation.later
    plain = InMemoryVectorStore.from_texts([turn.text for _, turn in turns], embeddings)
    shown = _recalled(forge, conversation.question)
    passed = {
        "In the prompt": any(current in m.text or (m.kind == "semantic" and holds_it(m.text)) for m in shown),
        "Plain vector store": any(
            current in each.page_content for each in plain.similarity_search(conversation.question, K)
        ),
    }
    if not model:
        return passed, []
    held = forge.recent(kind="semantic")
    ended = [version for each in held for version in forge.history(each.id) if version.valid_until]
    passed |= {
        "Drawn as a fact": any(holds_it(each.text) for each in held),
        "Old fact ended": bool(ended) and conversation.kind != "seems",
        "True fact ended": bool(ended) and conversation.kind == "seems",
    }
    return passed, [*(f"ended: {each.text}" for each in ended), *(each.text for each in reversed(held))]


def _recalled(forge: MemoryForge, question: str) -> list[Memory]:
    middleware = LongTermMemoryMiddleware(forge, k=K, store_turns=False, fail_closed=True)
    agent = create_agent(FakeListChatModel(responses=["done"]), middleware=[middleware])
    events = agent.stream({"messages": question}, stream_mode="custom")
    return [forge.get(id) for event in events for id in event["memoryforge"]["recalled"]]
