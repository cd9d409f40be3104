"""A loopback stand-in for AWS's REST-JSON services, which real boto3 clients talk to."""

import json
import re
import threading
from collections import Counter
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class AwsError(Exception):
    def __init__(self, status, code, message=""):
        self.status, self.code, self.message = status, code, message or code


class NoReply(Exception):
    """The connection drops."""


def require(condition, message):
    if not condition:
        raise AwsError(400, "ValidationException", message)


def route(operation, method, path):
    def mark(function):
        function.route = operation, method, re.compile(path)
        return function

    return mark


@dataclass
class _Fault:
    operation: str
    effect: object
    after_write: bool
    skip: int
    times: float


class FakeAws:
    def __init__(self, *services):
        self.calls = Counter()
        self._faults = []
        self._lock = threading.Lock()
        self._routes = [
            (*getattr(type(service), name).route, getattr(service, name))
            for service in services
            for name in dir(type(service))
            if hasattr(getattr(type(service), name), "route")
        ]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self._server.handle_error = lambda *_: None  # Killed clients reset their connections.
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def disturb(self, operation, effect, *, after_write=False, skip=0, times=1):
        """Raise `effect`, or call it, in the next `times` calls of an operation after `skip` others."""
        self._faults.append(_Fault(operation, effect, after_write, skip, times))

    def calm(self):
        self._faults.clear()

    def answer(self, method, path, body):
        for operation, expected, pattern, function in self._routes:
            if method == expected and (found := pattern.fullmatch(path)):
                with self._lock:
                    self.calls[operation] += 1
                self._strike(operation, after_write=False)
                reply = function(body, *map(unquote, found.groups()))
                self._strike(operation, after_write=True)
                return reply
        raise AwsError(404, "UnknownOperationException", f"{method} {path}")

    def _strike(self, operation, after_write):
        for fault in list(self._faults):
            with self._lock:
                if (fault.operation, fault.after_write) != (operation, after_write) or not fault.times:
                    continue
                fault.skip -= 1
                if fault.skip >= 0:
                    continue
                fault.times -= 1
            if isinstance(fault.effect, Exception):
                raise fault.effect
            fault.effect()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, headers = 200, {"Content-Type": "application/json"}
        try:
            reply = self.server.fake.answer(self.command, urlsplit(self.path).path, body)
        except NoReply:
            self.close_connection = True
            return
        except AwsError as error:
            status, reply, headers["x-amzn-ErrorType"] = error.status, {"message": error.message}, error.code
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass
