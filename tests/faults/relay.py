"""A relay in front of the tests' PostgreSQL, which spoils commits or falls silent."""

import select
import socket
import struct
import threading
import time
from contextlib import suppress

from sqlalchemy import make_url


def _message(kind, body):
    return kind + struct.pack("!i", len(body) + 4) + body


_COMMIT, _ROLLBACK, _READY = _message(b"Q", b"COMMIT\0"), _message(b"Q", b"ROLLBACK\0"), _message(b"Z", b"I")

# Whether the commit lands, and the SQLSTATE that the client gets. With None its connection is cut.
FAULTS = {
    "40001": (False, "40001"),
    "40003, not committed": (False, "40003"),
    "40003, committed": (True, "40003"),
    "cut before the commit": (False, None),
    "cut after the commit": (True, None),
    "cut, and the commit arrives late": ("late", None),
}


class Relay:
    def __init__(self, url):
        self._target = make_url(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        address = self._target.set(port=self._listener.getsockname()[1])
        address = address.update_query_dict({"sslmode": "disable", "connect_timeout": "2"})
        self.url = address.render_as_string(hide_password=False)
        self.faults = []  # The next commits take one each.
        self.meanwhile = lambda: None  # Runs after a spoiled commit, before the client hears of it.
        self.flowing = threading.Event()
        self.flowing.set()
        self._clients = []
        self._muted = set()

    def mute_open_connections(self):
        """As a firewall does that has forgotten them."""
        self._muted.update(self._clients)

    def __enter__(self):
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        for end in (self._listener, *self._clients):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.append(client)
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            waiting = select.poll()
            waiting.register(client, select.POLLIN)
            waiting.register(server, select.POLLIN)
            while True:
                source, target = (
                    (client, server) if waiting.poll()[0][0] == client.fileno() else (server, client)
                )
                if not (data := source.recv(65536)):
                    return
                self.flowing.wait()
                if data == _COMMIT and self.faults:
                    self._spoil(client, server, *FAULTS[self.faults.pop(0)])
                elif client not in self._muted:
                    target.sendall(data)

    def _spoil(self, client, server, lands, state):
        if lands == "late":
            client.shutdown(socket.SHUT_RDWR)
            time.sleep(0.1)
        server.sendall(_COMMIT if lands else _ROLLBACK)
        answer = b""
        while not answer.endswith(_READY):
            answer += server.recv(65536) or _READY
        self.meanwhile()
        if state is None:
            raise ConnectionAbortedError
        client.sendall(_message(b"E", f"SERROR\0C{state}\0Minjected {state}\0\0".encode()) + _READY)
