"""Who is let in, the command itself, and the routes on every database."""

import json
import signal
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from memoryforge_integrations import MemoryForge
from tests.support.cli import PROGRAM, memoryforge


def client(address):
    url = httpx.URL(address)
    return httpx.Client(
        base_url=f"http://127.0.0.1:{url.port}",
        headers={"Authorization": f"Bearer {url.params['token']}"},
        timeout=60,
        trust_env=False,
    )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": b"Bearer \xe9"}, 401),
        ({"Host": "example.test"}, 403),
        ({"Host": "localhost.example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_with_the_token_can_act(serve, local_forge, headers, status):
    local_forge.remember("a fact", id="fact")
    with client(serve(local_forge)) as http:
        response = http.delete("/api/memories?namespace=default&id=fact", headers=headers)

    assert response.status_code == status
    assert (local_forge.get("fact") is None) == (status == 200)
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_the_routes_work_on_every_database(serve, forge):
    id = forge.experience.record("mail", {"to": "ana"}, error="no such mailbox", run="1").lesson_id
    forge.remember("ours", id="fact", metadata={"team": "red"})
    forge.versions.fork("trial").remember("theirs", id="fact")
    forge.remember("ours again", id="fact", metadata={"team": "red"})
    here = {"namespace": "default"}

    with client(serve(forge)) as http:
        assert http.get("/api/lessons/one", params=here | {"id": id}).json()["evidence"][0][1] == "failed"
        assert (
            len(http.get("/api/memories", params=here | {"filter": '{"team": "red"}'}).json()["items"]) == 1
        )
        assert "memoryforge_memories" in http.get("/api/sql").json()[0]["statements"][-1]["sql"]
        assert http.get("/api/overview", params=here).json()["unfixed"][0]["lesson_id"] == id
        assert http.get("/api/runs", params=here).json()["items"][0]["failures"] == 1
        preview = http.get("/api/branches/merge", params=here | {"name": "trial", "on_conflict": "theirs"})
        assert preview.json()["items"][0]["there"]["text"] == "theirs"
        conflict = http.post("/api/branches/merge", params=here | {"name": "trial"})
        unknown = http.get("/api/lessons", params=here | {"branch": "trail"})

    assert (conflict.status_code, unknown.status_code) == (409, 400)
    assert "Both sides changed 'fact'" in conflict.json()["error"]
    assert "Did you mean 'trial'" in unknown.json()["error"]


@contextmanager
def command_on(path):
    """Yields the address that `memoryforge ui` prints, and its process."""
    command = [PROGRAM, "ui", "--port", "0", "--url", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield (
                next(line for line in process.stdout if line.startswith("http://127.0.0.1:")).strip(),
                process,
            )
        finally:
            process.send_signal(signal.SIGINT)


def test_the_command_prints_an_address_that_works_and_stops_quietly(tmp_path):
    MemoryForge(tmp_path / "m.db").close()
    with command_on(tmp_path / "m.db") as (address, process):
        with client(address) as http:
            assert "<title>MemoryForge" in http.get(address).text
            assert http.get("/").status_code == 401
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == ""


def test_only_adding_a_memory_chooses_an_embedder_for_the_store(tmp_path):
    def embedder_check():
        checks = json.loads(memoryforge("doctor", "--url", tmp_path / "m.db", "--json").stdout)["checks"]
        return next(each["status"] for each in checks if each["check"] == "embedder")

    with MemoryForge(tmp_path / "m.db") as agents:
        agents.experience.record("deploy", {}, error="frozen")
    with command_on(tmp_path / "m.db") as (address, _), client(address) as http:
        http.headers["Authorization"], http.timeout = f"Bearer {address.rpartition('=')[2]}", 120
        assert http.get("/api/memories/why?namespace=default&query=deploy+frozen").json()["nodes"]
        assert embedder_check() == "skipped"
        assert http.post("/api/memories?namespace=default", json={"text": "tea"}).status_code == 200
        assert embedder_check() == "ok"


def test_a_busy_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = memoryforge("ui", "--port", taken.getsockname()[1], cwd=tmp_path)

    assert result.returncode == 1
    assert "--port" in result.stderr
    assert list(tmp_path.iterdir()) == []
