"""Who is let in, the command itself, and the routes on every database."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from memoryforge_integrations import MemoryForge
from tests.support.cli import memoryforge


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
    id = forge.experience.record("mail", {"to": "ana"}, error="no such mailbox").lesson_id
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
        conflict = http.post("/api/branches/merge", params=here | {"name": "trial"})
        unknown = http.get("/api/lessons", params=here | {"branch": "trail"})

    assert (conflict.status_code, unknown.status_code) == (409, 400)
    assert "Both sides changed 'fact'" in conflict.json()["error"]
    assert "Did you mean 'trial'" in unknown.json()["error"]


def test_the_command_prints_an_address_that_works_and_stops_quietly(tmp_path):
    MemoryForge(tmp_path / "m.db").close()
    command = [Path(sys.executable).with_name("memoryforge"), "ui", "--port", "0", "--url", tmp_path / "m.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stdout if line.startswith("http://127.0.0.1:")).strip()
            with client(address) as http:
                assert "<title>MemoryForge" in http.get(address).text
                assert http.get("/").status_code == 401
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == ""


def test_a_busy_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = memoryforge("ui", "--port", taken.getsockname()[1], cwd=tmp_path)

    assert result.returncode == 1
    assert "--port" in result.stderr
    assert list(tmp_path.iterdir()) == []
