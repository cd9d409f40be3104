"""The proxy as a process: its pipes, its child and its signals."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.cli.mcp import _namespace_for
from tests.support.cli import PROGRAM, memoryforge

CALL = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "parse"}}\n'


@pytest.fixture
def start(bare, tmp_path):
    with ExitStack() as running:

        def started(*command, url=tmp_path / "memory.db"):
            proxy = subprocess.Popen(
                [PROGRAM, "mcp", "guard", "--url", url, *command],
                env=bare,
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            running.enter_context(proxy)
            running.callback(proxy.kill)
            return proxy

        yield started


def send(proxy, line):
    proxy.stdin.write(line)
    proxy.stdin.flush()


def test_every_byte_passes_though_the_database_cannot_be_opened(start, tmp_path):
    (damaged := tmp_path / "damaged.db").write_text("This is no database, and never was.")
    long_call = {"id": 2, "method": "tools/call", "params": {"name": "save", "arguments": {"a": "é" * 10**7}}}
    lines = [
        b"Server starting...\r\n",
        b"\n",
        b"\xff\xfe not UTF-8\n",
        CALL,
        json.dumps(long_call, ensure_ascii=False).encode() + b"\n",
        b"[" * 10**5 + b"\n",
        b"[" + CALL.strip() + b"]\n",
        b"no end of line",
    ]

    proxy = start("cat", "-u", url=damaged)  # PowerShell drops the `--`.
    out, err = proxy.communicate(b"".join(lines), timeout=60)

    assert (proxy.returncode, out == b"".join(lines)) == (0, True)
    assert err.count(b"goes on without its failure memory") == 1


def test_a_server_that_dies_ends_the_proxy_and_the_call_is_remembered(start, tmp_path):
    # What it leaves running keeps the pipe open.
    proxy = start("--", "sh", "-c", "read call; sleep 60 2>&- & echo $!; echo dying >&2; exit 3")
    send(proxy, CALL)
    left_running = int(proxy.stdout.readline())
    try:
        assert proxy.wait(30) == 3
    finally:
        os.kill(left_running, signal.SIGKILL)

    assert b"dying\n" in proxy.stderr.read()
    with MemoryForge(tmp_path / "memory.db") as forge:
        assert forge.experience.check("parse", {}).hold


@pytest.mark.parametrize(
    ("handler", "status"),
    [("lambda *_: sys.exit(7)", 7), ("signal.SIG_IGN", 128 + signal.SIGKILL)],
    ids=["heeded", "ignored"],
)
def test_a_signal_ends_the_server_and_blames_no_call(start, tmp_path, handler, status):
    script = f"signal.signal(signal.SIGTERM, {handler}); input(); print(os.getpid()); time.sleep(60)"
    proxy = start("--", sys.executable, "-Suc", f"import os, signal, sys, time; {script}")
    send(proxy, CALL)
    server = int(proxy.stdout.readline())

    proxy.terminate()

    assert proxy.wait(30) == status
    with suppress(ProcessLookupError):
        os.kill(server, signal.SIGKILL)
        pytest.fail("The server was left running.")
    with MemoryForge(tmp_path / "memory.db") as forge:
        assert forge.experience.lessons() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "npx -y some-server"], "npx -y some-server could not be started: No such file"),
        (["--false-alarms", "7", "--", "cat"], "false_alarms is a share"),
    ],
)
def test_a_mistake_in_the_command_is_named(arguments, message):
    ended = memoryforge("mcp", "guard", *arguments)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert message in ended.stderr


def test_one_command_in_two_folders_is_two_servers(tmp_path, monkeypatch):
    found = []
    for name in ("shop", "bank"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "server.py").touch()
        monkeypatch.chdir(tmp_path / name)
        found.append(
            (_namespace_for(["python", "server.py"]), _namespace_for(["npx", "db", "--key=hunter2"]))
        )

    assert found[0][0] != found[1][0]
    assert found[0][1] == found[1][1]
    assert "hunter2" not in found[0][1]
