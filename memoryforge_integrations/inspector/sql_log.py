"""The statements behind the latest requests, for "Show SQL"."""

from collections import deque
from itertools import count
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import MemoryForge

REQUESTS_KEPT = 30

_STATEMENTS_KEPT = 100
_MAX_SQL = 4000


class SqlLog:
    """Puts each request that sent SQL at the front of `log`."""

    def __init__(self, app: ASGIApp, forge: MemoryForge, log: deque[dict[str, Any]]) -> None:
        self._app, self._forge, self._log = app, forge, log
        self._numbers = count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def after_noting(message: Message) -> None:
            # Before the answer leaves, so that the page finds it when it asks next.
            if message["type"] == "http.response.start" and statements:
                kept = [
                    {"sql": each.sql[:_MAX_SQL] + "…" * (len(each.sql) > _MAX_SQL), "seconds": each.seconds}
                    for each in statements[:_STATEMENTS_KEPT]
                ]
                self._log.appendleft(
                    {
                        "number": next(self._numbers),
                        "request": f"{scope['method']} {scope['path']}",
                        "count": len(statements),
                        "seconds": sum(each.seconds for each in statements),
                        "statements": kept,
                    }
                )
            await send(message)

        with self._forge.trace_sql() as statements:
            await self._app(scope, receive, after_noting)
