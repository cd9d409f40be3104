import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest
from sqlalchemy import make_url

from memoryforge_integrations import MemoryForge
from tests.faults import crowd
from tests.faults.inspecting import facts
from tests.support.missing import skip_without
from tests.support.postgres import PASSWORD, TOOLS, free_port

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


@pytest.fixture
def pooled_url(postgres, postgres_url):
    """PgBouncer in transaction mode, with fewer server connections than there are clients."""
    unpacked = TOOLS / "pgbouncer"
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path=unpacked / "usr" / "sbin")
    if not program:
        skip_without("PgBouncer")
    port, users = free_port(), postgres.write("users", f'"postgres" "{PASSWORD}"'.encode())
    settings = SETTINGS.format(server=postgres.port, port=port, users=users)
    command = [program, "--quiet", postgres.write("pgbouncer.ini", settings.encode())]
    libraries = os.pathsep.join(map(str, unpacked.glob("usr/lib/*")))
    as_user = ["--user=nobody"] if os.geteuid() == 0 else []  # It refuses to run as root.
    with subprocess.Popen([*command, *as_user], env={"LD_LIBRARY_PATH": libraries}) as bouncer:
        try:
            while bouncer.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            assert bouncer.poll() is None, "PgBouncer did not start."
            yield make_url(postgres_url).set(port=port).render_as_string(hide_password=False)
        finally:
            bouncer.kill()


@pytest.mark.parametrize("scheme", ["postgresql", "cockroachdb"])
def test_40_reads_from_each_of_4_clients(pooled_url, embeddings, scheme):
    url, stored = pooled_url.replace("postgresql", scheme, 1), facts("a", 40)

    def read(_):
        with MemoryForge(url, embeddings=embeddings) as client:
            return [client.get(fact["id"]).id for fact in stored]

    with MemoryForge(url, embeddings=embeddings) as forge, ThreadPoolExecutor(4) as pool:
        ids = forge.remember_many(stored)
        assert list(pool.map(read, range(4))) == [ids] * 4


def test_4_clients_set_up_write_search_and_merge(pooled_url, embeddings, size, measured):
    rounds = size(3, 20)

    def agent(worker):
        with MemoryForge(pooled_url, embeddings=embeddings) as client:
            return crowd.work(client, worker, rounds)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(agent, range(4)))
    with MemoryForge(pooled_url, embeddings=embeddings) as forge:
        measured(**crowd.verify(forge, results, rounds))

    with psycopg.connect(pooled_url, autocommit=True) as next_client:
        left_behind = "SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'"
        assert [next_client.execute(left_behind).fetchall() for _ in range(2)] == [[], []]
