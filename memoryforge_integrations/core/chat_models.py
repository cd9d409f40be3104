"""The one way to call a chat model, which may be LangChain's or LlamaIndex's."""

import importlib
import re
from typing import Any

from .errors import InvalidInputError, MemoryForgeError

# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_REASONING = re.compile(r"(?s)\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)|\A((?!<think>).)*?</think>")


class ModelError(MemoryForgeError):
    """The model could not be reached, or refused the request."""


def checked_model(model: Any) -> Any:
    if not (hasattr(model, "invoke") or hasattr(model, "complete")):
        raise InvalidInputError(
            f"model must be a LangChain chat model or a LlamaIndex LLM, not {type(model).__name__}."
        )
    return model


def ask(model: Any, prompt: str | list[tuple[str, str]], kept: str) -> str:
    """The text of the model's reply.

    Args:
        prompt: A text, or the roles and texts of a conversation.
        kept: Tells the reader of an error what was not lost.
    """
    try:
        reply = model.invoke(prompt) if hasattr(model, "invoke") else _ask_llamaindex(model, prompt)
    except Exception as error:
        raise ModelError(f"The model failed, and {kept}: {error}") from error
    return without_reasoning(str(getattr(reply, "text", reply)))


def _ask_llamaindex(model: Any, prompt: str | list[tuple[str, str]]) -> Any:
    if isinstance(prompt, str):
        return model.complete(prompt)
    message = importlib.import_module("llama_index.core.llms").ChatMessage  # It is loaded, as the model is.
    return model.chat([message(text, role=role) for role, text in prompt]).message.content or ""


def without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply).strip()
