"""Tools as people write them, around a real process and a real HTTP service."""

import socket
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager
from typing import Annotated, Literal

import httpx
import requests
import uvicorn
from fastapi import FastAPI, Header, HTTPException

_open_errors = ExitStack()  # urllib's errors hold their sockets, from which the guard reads the body.


@contextmanager
def shop_service():
    """Yields the address of a FastAPI service on the loopback interface."""
    app = FastAPI()

    @app.get("/ship")
    def ship(speed: Literal["slow", "fast"], x_role: Annotated[str, Header()]):
        if x_role != "clerk":
            raise HTTPException(401, "Not authenticated")
        return {"shipped": True, "error": None}

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listening:  # Requests queue here until it has started.
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            _open_errors.close()
            server.should_exit = True
            thread.join()


def _with_httpx(url, headers):
    return httpx.get(url, headers=headers, trust_env=False, verify=False)  # Loading certificates is slow.


def _with_requests(url, headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, headers=headers)


def _with_urllib(url, headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers)) as response:
            return response.read().decode()
    except urllib.error.HTTPError as error:
        _open_errors.enter_context(error)
        raise


def _checked(response):
    response.raise_for_status()
    return response.json()


HTTP_STYLES = {
    "json": lambda *request: _with_httpx(*request).json(),
    "text": lambda *request: _with_requests(*request).text,
    "response": _with_httpx,
    "httpx raises": lambda *request: _checked(_with_httpx(*request)),
    "requests raises": lambda *request: _checked(_with_requests(*request)),
    "urllib raises": _with_urllib,
}


def http_tool(address, style):
    def ship(speed: str, role: str = "clerk"):
        """Ship the order."""
        return HTTP_STYLES[style](f"{address}/ship?speed={speed}", {"x-role": role})

    return ship


def _checked_process(done):
    done.check_returncode()  # What `check=True` does.
    return done.stdout


PROCESS_STYLES = {
    "process": lambda done: done,
    "check": _checked_process,
    "text": lambda done: f"{done.stdout}{done.stderr}\nExit code: {done.returncode}",
    "output alone": lambda done: done.stdout + done.stderr,
}


def shell_tool(folder, style="process"):
    def shell(command: str):
        """Run a command."""
        env = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
        return PROCESS_STYLES[style](done)

    return shell
