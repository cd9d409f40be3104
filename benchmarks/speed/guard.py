"""The guard: against a similarity search, as outcomes pile up, and inside an agent."""

import functools
import random
from typing import Any

from langchain.agents import create_agent
from langchain_core.tools import tool

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.demo.stand_in import StandInModel
from memoryforge_integrations.langchain import FailureMemoryMiddleware, MemoryForgeVectorStore

from . import stores
from .measuring import Settings, costs, faster, in_turns, report

Call = tuple[str, dict[str, Any]]

_CALLS = 300
_TOOLS = ("deploy", "restart", "scale", "inspect", "migrate")


def run(settings: Settings) -> None:
    rng = random.Random(0)
    few, many = (MemoryForge(settings.folder / name) for name in ("few", "many"))
    sizes = settings.rows(1000), settings.rows(100_000)
    history = [random_call(rng) for _ in range(sizes[1])]
    for forge, size in zip((few, many), sizes, strict=True):
        for call in history[:size]:
            _record(forge, call)
    _against_chroma(few, history[: sizes[0]], settings, [random_call(rng) for _ in range(_CALLS)])
    for name, work in (("check", _check), ("record", _record)):
        turns = {"many": functools.partial(work, many), "few": functools.partial(work, few)}
        times = in_turns(turns, [random_call(rng) for _ in range(_CALLS)])
        costs(f"{name} after {sizes[1]:,} outcomes, against {sizes[0]:,}", *times.values(), 1.5)
    _in_an_agent(few)


def random_call(rng: random.Random, failing: float = 0.1) -> Call:
    """The share `failing` of them name a region that does not exist."""
    region = rng.choice(["mars-1", "moon-2"] if rng.random() < failing else ["eu-west-1", "us-east-2"])
    return rng.choice(_TOOLS), {"service": f"service-{rng.randrange(200)}", "region": region, "replicas": 3}


def error_of(call: Call) -> str | None:
    return f"unknown region '{call[1]['region']}'" if call[1]["region"].startswith("m") else None


def _record(forge: MemoryForge, call: Call) -> None:
    forge.experience.record(*call, error=error_of(call), output="done")


def _check(forge: MemoryForge, call: Call) -> None:
    forge.experience.check(*call)


def _against_chroma(forge: MemoryForge, history: list[Call], settings: Settings, calls: list[Call]) -> None:
    minilm = MemoryForgeVectorStore(forge).embeddings
    assert minilm
    chroma = stores.chroma(settings.folder / "chroma", minilm)
    chroma.add_texts([str(call) for call in history if error_of(call)] or ["none"])
    turns = {
        "ours": functools.partial(_check, forge),
        "chroma": lambda call: chroma.similarity_search(str(call), 3),
    }
    faster("check, against embedding the call and querying Chroma", *in_turns(turns, calls).values(), 10)


def _in_an_agent(forge: MemoryForge) -> None:
    @tool
    def deploy(service: str, region: str, replicas: int) -> str:
        """Deploy a service."""
        return "done"

    model = StandInModel(tool="deploy", args={"service": "service-1", "region": "eu-west-1", "replicas": 3})
    agents = {
        "with": create_agent(model, [deploy], middleware=[FailureMemoryMiddleware(forge)]),
        "without": create_agent(model, [deploy]),
    }
    requests = [{"messages": [("user", f"Deploy release {number}")]} for number in range(100)]
    guarded, bare = in_turns({name: agent.invoke for name, agent in agents.items()}, requests).values()
    report("ms that the middleware adds to a turn with one tool call", f"to {bare:.2f} ms", guarded - bare)
