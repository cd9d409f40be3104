"""SmolLM2-1.7B-Instruct on a CPU: its download, and its completions."""

import functools
import os
from pathlib import Path
from typing import Any, TypedDict
from unittest import mock

from .cache import FOLDER, Replies

REPO = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"
MAX_TOKENS = 96


class Completion(TypedDict):
    text: str
    input_tokens: int
    output_tokens: int


def complete(prompt: str) -> Completion:
    replies, key = Replies(), f"{REVISION} {MAX_TOKENS} {prompt}"
    completion: Completion | None = replies.get(key)
    if completion is None:
        reply = _llama()(prompt, max_tokens=MAX_TOKENS, temperature=0, stop=["</tool_call>"])
        completion = Completion(
            text=reply["choices"][0]["text"],
            input_tokens=reply["usage"]["prompt_tokens"],
            output_tokens=reply["usage"]["completion_tokens"],
        )
        replies.put(key, completion)
    return completion


def chat_prompt(turns: list[tuple[str, str]]) -> str:
    said = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns)
    return f"{said}<|im_start|>assistant\n"


@functools.cache
def system_prompt() -> str:
    """The function-calling prompt of the model's card. Its chat template ignores tools."""
    card = (_download("README.md") / "README.md").read_text(encoding="utf-8")
    return card.split('system_prompt = Template("""')[1].split('"""')[0]


def _download(*patterns: str) -> Path:
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(REPO, revision=REVISION, allow_patterns=list(patterns)))


@functools.cache
def _llama() -> Any:
    from llama_cpp import Llama, llama_cpp

    from .to_gguf import convert

    weights = FOLDER / "smollm2-1.7b-q8.gguf"
    if not weights.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        convert(_download("*.json", "model.safetensors"), weights)
    settings = llama_cpp.llama_model_default_params()
    settings.use_extra_bufts = False  # With them, llama.cpp can crash on a processor that has AMX.
    with mock.patch.object(llama_cpp, "llama_model_default_params", return_value=settings):
        return Llama(str(weights), n_ctx=4096, n_threads=os.cpu_count(), verbose=False)
