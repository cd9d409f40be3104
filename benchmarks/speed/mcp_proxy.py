"""What `memoryforge mcp guard` adds to a call. The client and the server do next to nothing."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil

from memoryforge_integrations import MemoryForge

from .measuring import Settings, report, timed

_CALLS = 300
_PAUSE_SECONDS = 0.05  # A model takes longer than this between two calls.
_SERVER = """
import json, sys
for line in sys.stdin:
    result = {"content": [{"type": "text", "text": "done"}], "tools": [{"name": "deploy"}]}
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}), flush=True)
"""


def run(settings: Settings) -> None:
    rng, url = random.Random(0), settings.folder / "memory.db"

    def arguments(region: str) -> dict[str, object]:
        return {"service": f"service-{rng.randrange(10**6)}", "region": region, "replicas": 3}

    with MemoryForge(url) as forge:
        for number in range(settings.rows(1000)):
            region, error = ("eu-west-1", None) if number % 10 else ("mars-1", "unknown region 'mars-1'")
            forge.experience.record("deploy", arguments(region), error=error, output="done")
    server = [sys.executable, "-c", _SERVER]
    guarded = [str(Path(sys.executable).with_name("memoryforge")), "mcp", "guard", "--url", str(url), "--"]
    with _start(guarded + server) as proxy, _start(server) as bare:
        process = psutil.Process(proxy.pid)
        start = timed(_request, proxy, "tools/list", {})
        report("s until the MCP proxy has listed the tools", f"{_cpu(process):.2f} s of CPU", start / 1000)
        for how, pause in (("after a pause", _PAUSE_SECONDS), ("in a stream", 0)):
            times: dict[subprocess.Popen[bytes], list[float]] = {proxy: [], bare: []}
            cpu = _cpu(process)
            for _ in range(_CALLS):
                call = {"name": "deploy", "arguments": arguments("eu-west-1")}
                for each, taken in times.items():
                    taken.append(timed(_request, each, "tools/call", call))
                time.sleep(pause)
            detail = f"to {median(times[bare]):.2f} ms; {(_cpu(process) - cpu) * 1000 / _CALLS:.2f} ms of CPU"
            report(f"ms that it adds to a call {how}", detail, median(times[proxy]) - median(times[bare]))


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _request(server: subprocess.Popen[bytes], method: str, params: dict[str, object]) -> None:
    assert server.stdin
    assert server.stdout
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    assert json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "done"


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
