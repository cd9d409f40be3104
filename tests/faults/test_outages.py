"""Servers that restart, drop connections or hang, and writers that freeze with their locks held."""

import os
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import Engine, event

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.storage.admin.dump import open_dump
from memoryforge_integrations.core.storage.db import database
from tests.faults.processes import Child
from tests.support.postgres import PostgresServer


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setenv("MEMORYFORGE_TIMEOUT", "1")


def test_writers_ride_out_restarts_and_crashes(postgres_installed, embeddings, size, measured):
    modes, done = ["fast", "immediate"] * size(1, 3), threading.Event()

    def write(forge):
        rounds = 0
        while not done.wait(0.02):
            forge.remember("it happened", kind="episodic")
            forge.reinforce("runbook", True)
            rounds += 1
        return rounds

    with (
        PostgresServer() as server,
        MemoryForge(server.url, embeddings=embeddings) as forge,
        ThreadPoolExecutor(4) as pool,
    ):
        forge.remember("restart it", id="runbook")
        writers = [pool.submit(write, forge) for _ in range(4)]
        try:
            for mode in modes:
                server.stop(mode)
                time.sleep(size(0.5, 2))
                server.start()
                forge.remember("back again", kind="episodic")
                time.sleep(1.5)  # Until every writer's next attempt, so that no call meets two outages.
        finally:
            done.set()
        rounds = sum(writer.result() for writer in writers)
        assert forge.count(kind="episodic") == rounds + len(modes)
        assert forge.get("runbook").confidence == (rounds + 1) / (rounds + 2)
    measured(restarts=len(modes), writes=2 * rounds)


@pytest.mark.parametrize("scheme", ["postgresql", "cockroachdb"])
def test_the_server_drops_idle_connections(postgres, postgres_url, embeddings, scheme):
    def until_dropped():
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            connected = "SELECT 1 FROM pg_stat_activity WHERE datname = %s"
            while admin.execute(connected, [name]).fetchone():
                time.sleep(0.05)

    name = psycopg.conninfo.conninfo_to_dict(postgres_url)["dbname"]
    url = f"{postgres_url}&options=-c%20idle_session_timeout%3D500".replace("postgresql", scheme, 1)
    with MemoryForge(url, embeddings=embeddings) as forge:
        forge.remember("before", kind="episodic")
        until_dropped()
        forge.remember("after", kind="episodic")
        until_dropped()
        assert forge.count() == 2
        until_dropped()
        with open_dump(handle_of(forge).store, None, None) as dump:
            assert dump.size() == 2


def test_a_connection_that_has_gone_silent_is_replaced(relay, embeddings, short_timeout):
    with MemoryForge(relay.url, embeddings=embeddings) as forge:
        forge.remember("before", kind="episodic")
        relay.mute_open_connections()
        forge.remember("after", kind="episodic")
        assert forge.count() == 2


def test_a_server_that_hangs_is_an_error_until_it_answers_again(
    relay, embeddings, monkeypatch, size, measured
):
    if size(True, False):
        monkeypatch.setenv("MEMORYFORGE_TIMEOUT", "1")
        monkeypatch.setattr(database, "_RETRY_SECONDS", 1)
    monkeypatch.setattr(database, "_BACKOFF_SECONDS", size(1, 2))

    def ask(_):
        with pytest.raises(MemoryForgeError, match=r"timeout|no answer"):
            forge.experience.check("deploy", {})

    url = relay.url.replace("connect_timeout=2", f"connect_timeout={size(2, 10)}")
    with MemoryForge(url, embeddings=embeddings) as forge, ThreadPoolExecutor(8) as pool:
        forge.remember("before")
        relay.flowing.clear()
        started = time.monotonic()
        list(pool.map(ask, range(8)))
        measured(threads=8, all_failed_after_s=round(time.monotonic() - started))
        with pytest.raises(MemoryForgeError, match="timeout"):
            MemoryForge(relay.url)

        relay.flowing.set()
        time.sleep(database._BACKOFF_SECONDS)
        forge.remember("after")
        assert forge.count() == 2


def test_a_frozen_writer_loses_its_locks(postgres_url, embeddings, monkeypatch):
    def freeze_before_commit():
        monkeypatch.setenv("MEMORYFORGE_TIMEOUT", "1")
        with MemoryForge(postgres_url, embeddings=embeddings) as frozen:
            event.listen(Engine, "commit", lambda _: os.kill(os.getpid(), signal.SIGSTOP), once=True)
            return frozen.reinforce("runbook", True)

    with MemoryForge(postgres_url, embeddings=embeddings) as forge:
        forge.remember("restart it", id="runbook")
        child = Child(freeze_before_commit)
        os.waitpid(child.process.pid, os.WUNTRACED)
        try:
            assert forge.reinforce("runbook", True) == 2 / 3
        finally:
            os.kill(child.process.pid, signal.SIGCONT)
        assert child.result() == forge.get("runbook").confidence == 3 / 4


def test_a_lock_that_is_never_released_is_an_error_with_a_remedy(url, open_forge, short_timeout, monkeypatch):
    forge = open_forge()
    forge.remember("before")
    monkeypatch.setattr(database, "_RETRY_SECONDS", 0)
    with closing(psycopg.connect(url) if "://" in url else sqlite3.connect(url)) as stuck:
        stuck.execute("UPDATE memoryforge_clocks SET tick = tick")
        with pytest.raises(MemoryForgeError, match="MEMORYFORGE_TIMEOUT"):
            forge.clear()
        assert forge.count() == 1
    assert forge.clear() == 1


@pytest.mark.parametrize("seconds", ["soon", "0", "-1", "nan", "inf"])
def test_a_timeout_that_cannot_be_used_is_named(tmp_path, monkeypatch, seconds):
    monkeypatch.setenv("MEMORYFORGE_TIMEOUT", seconds)
    with pytest.raises(MemoryForgeError, match="MEMORYFORGE_TIMEOUT must be seconds"):
        MemoryForge(tmp_path / "memory.db")
