"""The guard under load: many threads, a whole turn, a new process, many users, many lessons, many runs."""

import itertools
import json
import random
import sys
import threading
import time
import tracemalloc
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from memoryforge_integrations import Guard, MemoryForge
from memoryforge_integrations.core.storage.db.timeouts import TimeoutConnection
from memoryforge_integrations.demo.stand_in import StandInModel
from memoryforge_integrations.langchain import FailureMemoryMiddleware
from tests.support.embedders import WordEmbeddings

from . import servers
from .guard import error_of, random_call
from .measuring import Settings, costs, faster, in_new_process, in_turns, report, resident_megabytes, timed

_DELAY_SECONDS = 0.02
_ERROR = "replicas must be an integer"
_CALLS_IN_A_TURN = 4


def run(settings: Settings) -> None:
    with servers.postgres() as url, _opened(url) as forge:
        _fill(forge, 300)
        _threads(forge)
        _round_trips(forge)
    _a_turn(settings.folder / "turn")
    _a_new_process(settings.folder / "cold", settings.rows(2000))
    _users(settings.folder / "users", settings.rows(2000))
    _lessons(settings.folder, settings.rows(1000))
    _runs(settings.folder / "runs", settings.rows(100_000))


def _opened(url: str | Path) -> MemoryForge:
    return MemoryForge(url, embeddings=WordEmbeddings(64))


def _fill(forge: MemoryForge, outcomes: int, *, failing: float = 0.1, tool: str | None = None) -> None:
    rng, guard = random.Random(0), Guard(forge, max_wait=60)
    for number in range(outcomes):
        name, args = random_call(rng, failing)
        error, run = error_of((name, args)), guard.run(f"Ship release {number}", batched=True)
        run.record(tool or name, args, f"Error: {error}" if error else "done")
    run.flush()


def _with_each_round_trip(before: Callable[[], object]) -> Any:
    def wait(connection: Any, exchange: Any, *arguments: Any, **options: Any) -> Any:
        # The pool's rollback of an idle connection sends nothing.
        if exchange.__name__ != "_rollback_gen" or connection.info.transaction_status:
            before()
        return original(connection, exchange, *arguments, **options)

    original = TimeoutConnection.wait
    return mock.patch.object(TimeoutConnection, "wait", wait)


def _threads(forge: MemoryForge) -> None:
    def work(seed: int) -> None:
        rng = random.Random(seed)
        for _ in range(20):
            forge.experience.check(*(call := random_call(rng)))
            forge.experience.record(*call, error=error_of(call), output="done")

    def each_pair(threads: int) -> float:
        with ThreadPoolExecutor(threads) as pool:
            return timed(lambda: list(pool.map(work, range(threads)))) / (20 * threads)

    each_pair(16)
    with _with_each_round_trip(lambda: time.sleep(_DELAY_SECONDS)):
        faster("check and record, 20 ms away: 16 threads against 1", each_pair(16), each_pair(1), 8)


def _round_trips(forge: MemoryForge) -> None:
    threads = list[threading.Thread]()
    run = Guard(forge).run("Ship it", batched=True)
    args = {"service": "service-1", "region": "eu-west-1", "replicas": 3}
    for _ in range(3):
        run.flush()
        threads.clear()
        with _with_each_round_trip(lambda: threads.append(threading.current_thread())):
            run.check("deploy", args)
            run.record("deploy", args, "done")
    waited = sum(each.name != "memoryforge-writes" for each in threads)
    report("round trips that an agent waits for in a call that works", "", waited, at_most=1)


class _FourCalls(StandInModel):
    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        done = sum(isinstance(each, ToolMessage) for each in messages)
        args = self.args | {"service": f"service-{random.randrange(200)}"}
        calls = [{"name": self.tool, "args": args, "id": uuid.uuid4().hex}] * (done < _CALLS_IN_A_TURN)
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def _a_turn(path: Path) -> None:
    @tool
    def deploy(service: str, region: str, replicas: int) -> str:
        """Deploy a service."""
        return "done"

    model = _FourCalls(tool="deploy", args={"region": "eu-west-1", "replicas": 3})
    with _opened(path) as forge:
        _fill(forge, 1000)
        guarded = create_agent(model, [deploy], middleware=[FailureMemoryMiddleware(forge)])
        agents, spent = (guarded, create_agent(model, [deploy])), [0.0, 0.0]
        for number, side in itertools.product(range(21), range(2)):
            start = time.process_time()  # Of all threads, so the writes behind the agent count.
            for each in range(10):
                agents[side].invoke({"messages": f"Deploy release {number}.{each}"})
            spent[side] += (time.process_time() - start) * 5 * bool(number)
    costs("processor time of a turn with four calls, against a bare one", spent[0], spent[1], 1.6)


def _a_new_process(path: Path, outcomes: int) -> None:
    with _opened(path) as forge:
        _fill(forge, outcomes, failing=0.5, tool="deploy")
        _fill(forge, 20, tool="other")
    cold, warm = in_new_process("load", "first_check", path)
    costs(f"first check of a tool with {outcomes:,} outcomes, against a warm one", cold, warm, 50)
    costs("  of a call that has worked before", *in_new_process("load", "first_repeat", path), None)
    report("  MB for that tool", "", in_new_process("load", "one_tool", path), at_most=3)


def first_check(forge: MemoryForge, **changes: Any) -> tuple[float, float]:
    rng, changes = random.Random(1), changes or {"replicas": 4}
    forge.experience.check("other", {})  # The connection and the lessons are for all tools.
    times = [timed(forge.experience.check, "deploy", random_call(rng, 0)[1] | changes) for _ in range(101)]
    return times[0], sorted(times[1:])[50]


def first_repeat(forge: MemoryForge) -> tuple[float, float]:
    return first_check(forge, replicas=3)


def one_tool(forge: MemoryForge) -> float:
    forge.experience.check("other", {})
    tracemalloc.start()
    first_check(forge)
    return tracemalloc.get_traced_memory()[0] / 1e6


def _users(path: Path, users: int) -> None:
    with _opened(path) as forge:
        for user in range(users):
            _fill(forge.scope(str(user)), 100, tool="deploy")
    grown = in_new_process("load", "every_user", path)
    report(f"MB for {users:,} users of 100 outcomes each", "", grown, at_most=256)


def every_user(forge: MemoryForge) -> float:
    before, rng = resident_megabytes(), random.Random(1)
    for name in forge.namespaces():
        forge.scope(name).experience.check("deploy", random_call(rng)[1])
    return resident_megabytes() - before


def _lessons(folder: Path, lessons: int) -> None:
    rng, words = random.Random(0), ["".join(each) for each in itertools.product("bdklmt", "aeiou", repeat=2)]
    with _opened(folder / "many") as many, _opened(folder / "few") as few:
        for forge, count in ((many, lessons), (few, lessons // 10)):
            for number in range(count):
                error, task = (" ".join(rng.sample(words, 5)) for _ in range(2))
                forge.experience.record(f"tool{number % 20}", {"id": number}, error=error, task=task)
        turns = {"many": many.experience.advise, "few": few.experience.advise}
        times = in_turns(turns, [" ".join(rng.sample(words, 5)) for _ in range(200)])
    costs(f"advise with {lessons:,} lessons, against {lessons // 10:,}", times["many"], times["few"], 3)


def _runs(path: Path, runs: int) -> None:
    rng, sizes = random.Random(0), []
    for count in (runs // 10, runs - runs // 10):
        with _opened(path) as forge:
            guard = Guard(forge, max_wait=60)
            forge.experience.record("deploy", {"replicas": "3"}, error=_ERROR, task="Deploy the cart")
            for _ in range(count):
                run = guard.run("Deploy the cart", batched=True)
                assert run.advice()
                run.record("deploy", random_call(rng, 0)[1], "done", call_id=uuid.uuid4().hex)
                run.flush()
        sizes.append(path.stat().st_size / 1e6)
    costs(f"the file after {runs:,} advised runs, against {runs // 10:,}", sizes[1], sizes[0], 1.5, "MB")


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](_opened(sys.argv[2]))))
