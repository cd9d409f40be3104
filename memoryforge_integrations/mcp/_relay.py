"""Running a stdio server as a child, and relaying lines between it and our own client."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from ..core.errors import InvalidInputError
from ._session import Session

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]
# The official clients kill us two seconds after their signal, which would leave the server running.
_SECONDS_TO_STOP = 1.5
_SECONDS_TO_DRAIN = 0.5


class Relay:
    """Starts the server, and takes over this process's standard input and output."""

    def __init__(self, command: Sequence[str]) -> None:
        self._server = _start(command)
        self._to_server = cast(IO[bytes], self._server.stdin)
        self._from_server = cast(IO[bytes], self._server.stdout)
        self._from_client, self._to_client = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # What a library prints must not reach the client.
        self._writing = threading.Lock()
        self._is_relaying = self._client_left = self._was_signalled = False
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, self._pass_on)

    def run(self, session: Session) -> int:
        """Relay until the server ends, and return its exit status."""
        responses = threading.Thread(target=self._relay_from_server, args=[session], daemon=True)
        responses.start()
        threading.Thread(target=self._relay_from_client, args=[session], daemon=True).start()
        status = self._server.wait()
        # The pipe stays open if a process that the server started has inherited it.
        responses.join(_SECONDS_TO_DRAIN)
        while self._is_relaying and not self._was_signalled:
            responses.join(_SECONDS_TO_DRAIN)
        if not (self._client_left or self._was_signalled):
            session.server_died()
        return status if status >= 0 else 128 - status

    def _relay_from_client(self, session: Session) -> None:
        with suppress(OSError), self._to_server:
            for line in self._from_client:
                if answer := session.answer_to(line):
                    self._write(answer)
                else:
                    self._to_server.write(line)
                    self._to_server.flush()
            self._client_left = True

    def _relay_from_server(self, session: Session) -> None:
        # If the client no longer reads, the server finds its output closed, as it would without us.
        with suppress(OSError), self._from_server:
            for line in self._from_server:
                self._is_relaying = True
                try:
                    self._write(session.from_server(line))
                finally:
                    self._is_relaying = False

    def _write(self, line: bytes) -> None:
        with self._writing:
            self._to_client.write(line)
            self._to_client.flush()

    def _pass_on(self, number: int, _: object) -> None:
        self._was_signalled = True
        self._server.send_signal(number if os.name == "posix" else signal.SIGTERM)
        killer = threading.Timer(_SECONDS_TO_STOP, self._server.kill)
        killer.daemon = True
        killer.start()


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    # Windows finds npx.cmd only by its full name.
    program = (shutil.which(command[0]) if os.name == "nt" else None) or command[0]
    try:
        return subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InvalidInputError(
            f"The server {command[0]} could not be started: {error.strerror}. Give its full path, and each "
            "argument apart. A desktop client has another PATH and working folder than your terminal."
        ) from None
