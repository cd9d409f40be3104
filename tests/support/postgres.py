"""A throwaway PostgreSQL server on loopback, from the programs that `make test` installs."""

import os
import resource
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

TOOLS = (Path(__file__).parents[2] / ".tools").resolve()
PASSWORD = "correct-horse-battery"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    def __init__(self, *settings, initdb=()):
        self.folder = Path(
            tempfile.mkdtemp(prefix="memoryforge-postgres-", dir=os.environ.get("PYTEST_DEBUG_TEMPROOT"))
        )
        self.port = free_port()
        self.url = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", *settings]
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)
        password_file = self.write("password", PASSWORD.encode())
        self._run(
            *("initdb", "--pgdata=data", "--username=postgres", f"--pwfile={password_file}"),
            "--set=scram_iterations=1",  # The suite logs in thousands of times.
            *("--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync", *initdb),
        )

    def write(self, name, content):
        """A private file that the server can read."""
        path = self.folder / name
        path.write_bytes(content)
        path.chmod(0o600)
        if self._user:
            shutil.chown(path, self._user)
        return path

    def start(self, max_file_bytes=None):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

        options = " ".join(f"-c {setting}" for setting in [f"port={self.port}", *self.settings])
        arguments = "start", "--pgdata=data", "--wait", "--log=log", f"--options={options}"
        self._run("pg_ctl", *arguments, preexec_fn=limit if max_file_bytes else None)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: the next start has to recover."""
        self._run("pg_ctl", "stop", "--pgdata=data", "--wait", f"--mode={mode}")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments, **options):
        command = [TOOLS / "bin" / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, user=self._user, capture_output=True, text=True, **options
        )
        if done.returncode:
            log = self.folder / "log"
            raise RuntimeError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")
