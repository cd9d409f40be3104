"""The one way to call a chat model, which may be LangChain's or LlamaIndex's."""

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


def ask(model: Any, prompt: str, kept: str) -> str:
    """The text of the model's reply. `kept` tells the reader of an error what was not lost."""
    try:
        reply = model.invoke(prompt) if hasattr(model, "invoke") else model.complete(prompt)
    except Exception as error:
        raise ModelError(f"The model failed, and {kept}: {error}") from error
    return without_reasoning(str(getattr(reply, "text", reply)))


def without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply).strip()
