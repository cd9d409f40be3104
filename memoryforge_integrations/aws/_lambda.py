"""Serving an agent from AWS Lambda: the event, the reply, and what lasts between invocations."""

import base64
import functools
import json
import logging
import math
import os
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..core.errors import InvalidInputError, MemoryForgeError, StorageError
from ..core.forge import MemoryForge
from ..core.redaction import is_secret_name, redact, redact_within, secrets_in
from ..core.storage.db import urls
from ..core.validation import MAX_NAMESPACE_BYTES, checked_text
from ._agent_run import RunReport, Tool, run_agent
from ._clients import client_for, time_limit
from ._titan import TitanEmbeddings

logger = logging.getLogger("memoryforge")

Handler = Callable[[Any, Any], dict[str, Any]]
Agent = Callable[[MemoryForge, str], RunReport]

_SECONDS_TO_REPLY = 1
_TAKES_STATUS = re.compile(r"anthropic\.claude|amazon\.nova")
_SHORTEST_SECRET = 8  # A setting such as AUTH=true is no secret, and must not blank out words.


def make_handler(
    tools: Sequence[Tool], *, model: BaseChatModel | None = None, instructions: str | None = None
) -> Handler:
    """A Lambda handler that runs an agent with these tools and with failure memory.

    Args:
        tools: LangChain tools, or functions with a docstring.
        model: The model that plans. By default Bedrock Converse with `$CHAT_MODEL_ID`.
        instructions: The system prompt.
    """

    def agent(forge: MemoryForge, task: str) -> RunReport:
        if (planner := model or configured_model()) is None:
            raise InvalidInputError("No model plans for these tools. Set CHAT_MODEL_ID, or pass model=.")
        return run_agent(forge, planner, tools, instructions, task)

    return serve(agent)


def serve(agent: Agent) -> Handler:
    def handler(event: Any, context: Any = None) -> dict[str, Any]:
        try:
            agent_id, task = _request(event)
        except InvalidInputError as error:
            return _reply(400, {"error": str(error)})
        try:
            with time_limit(_seconds_left(context) - _SECONDS_TO_REPLY):
                forge = _forge(_setting("DATABASE_URL"), _setting("EMBEDDING_MODEL_ID"))
                report = agent(forge.scope(agent_id), task)
        except Exception as error:  # noqa: BLE001  Lambda would put the stack trace in the reply.
            return _failure(error, getattr(context, "aws_request_id", None))
        return _reply(200, {"agent_id": agent_id, "task": task} | _body(report))

    return handler


def configured_model() -> BaseChatModel | None:
    model_id = _setting("CHAT_MODEL_ID")
    return _converse(model_id) if model_id else None


@functools.cache
def _converse(model_id: str) -> BaseChatModel:
    from langchain_aws import ChatBedrockConverse

    client = client_for("bedrock-runtime", None)
    if not _TAKES_STATUS.search(model_id):
        client.meta.events.register("provide-client-params.bedrock-runtime.Converse", _drop_status)
    return ChatBedrockConverse(model=model_id, client=client)


def _drop_status(params: dict[str, Any], **_: Any) -> None:
    """langchain-aws gives every tool result a status, which AWS supports only for Claude and Nova."""
    for message in params["messages"]:
        for block in message["content"]:
            block.get("toolResult", {}).pop("status", None)


@functools.cache
def _forge(url: str, embedding_model_id: str) -> MemoryForge:
    """Opened once for each container, so that invocations share its connection and caches."""
    if not url:
        raise InvalidInputError("DATABASE_URL is not set.")
    return MemoryForge(url, embeddings=TitanEmbeddings(embedding_model_id) if embedding_model_id else False)


def _seconds_left(context: Any) -> float:
    milliseconds = getattr(context, "get_remaining_time_in_millis", None)
    return milliseconds() / 1000 if milliseconds else math.inf


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _request(event: Any) -> tuple[str, str]:
    if isinstance(event, Mapping) and "task" not in event and isinstance(body := event.get("body"), str):
        try:  # From API Gateway or a function URL.
            event = json.loads(base64.b64decode(body) if event.get("isBase64Encoded") else body)
        except (ValueError, RecursionError):
            raise InvalidInputError("The request's body is not JSON.") from None
    if not isinstance(event, Mapping) or event.get("task") is None:
        raise InvalidInputError('The event needs a task, as in {"agent_id": "ops", "task": "Deploy ..."}.')
    agent_id = event.get("agent_id", _setting("MEMORYFORGE_AGENT_ID") or None)
    if "agent_id" not in event and agent_id is None:
        raise InvalidInputError("The event has no agent_id, and MEMORYFORGE_AGENT_ID is not set.")
    agent_id = checked_text(agent_id, "agent_id", max_bytes=MAX_NAMESPACE_BYTES)
    return agent_id, checked_text(event["task"], "task")


def _body(report: RunReport) -> dict[str, Any]:
    steps = [
        {
            "tool": step.outcome.tool,
            "args": step.outcome.args,
            "adapted_from_memory": step.adapted_from_memory,
            "status": "failure" if step.outcome.failed else "success",
            "output": step.output,
        }
        for step in report.steps
    ]
    adapted = (step.adapted_from_memory for step in report.steps)
    written = (step.outcome.lesson_id for step in reversed(report.steps))
    return {
        "plan": {"steps": steps, "adapted_from_memory": next(filter(None, adapted), None)},
        "result": {"status": steps[-1]["status"] if steps else "no_action", "answer": report.answer},
        "recalled_memory_ids": report.recalled,
        "written_memory_id": next(filter(None, written), None),
    }


def _failure(error: Exception, request_id: str | None) -> dict[str, Any]:
    logger.error("The run failed.\n%s", redact("".join(traceback.format_exception(error)), _secrets()))
    if isinstance(error, StorageError):
        status, reason = 503, "The memory database cannot be used."
    elif isinstance(error, InvalidInputError):
        status, reason = 500, "The function's settings are wrong."
    else:
        status, reason = 500, "The agent failed."
    return _reply(status, {"error": f"{reason} See the function's log.", "request_id": request_id})


def _reply(status: int, body: dict[str, Any]) -> dict[str, Any]:
    text = json.dumps(redact_within(body, _secrets()))
    return {"statusCode": status, "headers": {"Content-Type": "application/json"}, "body": text}


def _secrets() -> frozenset[str]:
    found = {
        value for name, value in os.environ.items() if is_secret_name(name) and len(value) >= _SHORTEST_SECRET
    }
    url = _setting("DATABASE_URL")
    try:
        found.add(urls.resolve(url).password or "")
    except MemoryForgeError:
        found.add(url)
    return frozenset(found | secrets_in(url))
