import threading
from concurrent.futures import ThreadPoolExecutor

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.storage.db import server
from tests.faults import crowd
from tests.faults.inspecting import assert_file_is_sound
from tests.faults.processes import Child, forks


def crowd_of_processes(url, embeddings, processes, rounds):
    start = forks.Barrier(processes)

    def agent(worker):
        start.wait()
        with MemoryForge(url, embeddings=embeddings) as forge:
            return crowd.work(forge, worker, rounds)

    results = [child.result() for child in [Child(agent, worker) for worker in range(start.parties)]]
    with MemoryForge(url, embeddings=embeddings) as forge:
        return crowd.verify(forge, results, rounds)


def test_many_processes_start_together_on_an_empty_database(url, embeddings, size, measured):
    measured(**crowd_of_processes(url, embeddings, size(4, 8), size(2, 50)))
    assert_file_is_sound(url)


def test_many_processes_under_serializable_isolation(postgres_url, embeddings, size, measured, monkeypatch):
    """As on a CockroachDB with READ COMMITTED switched off. PostgreSQL then raises 40001 for real."""
    monkeypatch.setattr(server, "BEGIN_WRITE", "BEGIN /* as if it had said READ COMMITTED */")
    url = f"{postgres_url}&options=-c%20default_transaction_isolation%3Dserializable"
    measured(**crowd_of_processes(url, embeddings, size(4, 8), size(2, 15)))


def test_16_threads_start_together_on_an_empty_database(open_forge, size, measured):
    forge = open_forge()
    start, rounds = threading.Barrier(16), size(1, 25)

    def agent(worker):
        start.wait()
        return crowd.work(forge, worker, rounds)

    with ThreadPoolExecutor(start.parties) as pool:
        results = list(pool.map(agent, range(start.parties)))
    measured(**crowd.verify(forge, results, rounds))
