"""Replies kept on disk by their prompt, so that a run pays only for the prompts that changed."""

import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from langchain_core.caches import BaseCache
from langchain_core.messages import message_to_dict, messages_from_dict
from langchain_core.outputs import ChatGeneration, Generation

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "memoryforge", "bench-agents")


class Replies(BaseCache):
    """A file for each reply. It serves as LangChain's cache, or by a key of the caller's own."""

    def __init__(self, folder: Path = FOLDER / "replies") -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        path = self._path(key)
        return json.loads(path.read_text()) if path.exists() else None

    def put(self, key: str, value: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{os.getpid()}.partial"
        partial.write_text(json.dumps(value, default=str))
        partial.replace(self._path(key))

    def lookup(self, prompt: str, llm_string: str) -> list[Generation] | None:
        saved = self.get(llm_string + _as_sent(prompt))
        return [ChatGeneration(message=message) for message in messages_from_dict(saved)] if saved else None

    def update(self, prompt: str, llm_string: str, return_val: Sequence[Generation]) -> None:
        saved = [message_to_dict(each.message) for each in return_val if isinstance(each, ChatGeneration)]
        self.put(llm_string + _as_sent(prompt), saved)

    def clear(self, **kwargs: Any) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode()).hexdigest()


def _as_sent(prompt: str) -> str:
    """Drops the messages' metadata, which no model sees and which differs once a reply is cached."""
    messages = json.loads(prompt)
    for message in messages:
        for key in ("usage_metadata", "response_metadata"):
            message["kwargs"].pop(key, None)
    return json.dumps(messages, sort_keys=True)
