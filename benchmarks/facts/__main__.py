"""How often the current fact reaches the prompt, after a fact has changed, been withdrawn or only seemed to.

    python -m benchmarks.facts [FILE]                       with no model, beside a plain vector store
    make bench-facts ARGS="--model local --sample 20"       with facts drawn by SmolLM2-1.7B-Instruct
    make bench-facts ARGS="--model PROVIDER:NAME --show"    or by a model that init_chat_model knows

Each conversation's two statements are placed at random among 100 other turns, each in a thread of its own.
The question is then put to an agent with LongTermMemoryMiddleware and its defaults. The plain store is
LangChain's InMemoryVectorStore, with the same embedder, turns and k. A model reads the two statements only.
"""

import argparse
import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.runnables import RunnableLambda

from memoryforge_integrations import MemoryForge

from ..agents import engine
from ..agents.cache import Replies
from .trial import Conversation, Remembered, read, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_name("conversations.txt"))
    parser.add_argument("--model", help="`local`, or a name for init_chat_model")
    parser.add_argument("--sample", type=int, help="only so many conversations, from each kind in turn")
    parser.add_argument("--show", action="store_true", help="print each miss, and all facts that were drawn")
    arguments = parser.parse_args()
    kinds = defaultdict[str, list[Conversation]](list)
    for fields in read(arguments.file):
        kinds[fields[0]].append(Conversation(*fields))
    chosen = list(filter(None, itertools.chain(*itertools.zip_longest(*kinds.values()))))[: arguments.sample]

    model, counts = _model(arguments.model), defaultdict[str, Counter[str]](Counter)
    with tempfile.TemporaryDirectory() as folder:
        embeddings = Remembered()
        with MemoryForge(Path(folder, "memory.db"), embeddings=embeddings) as forge:
            for seed, conversation in enumerate(chosen):
                passed, facts = run(forge.scope(str(seed)), embeddings, conversation, seed, model)
                counts[conversation.kind].update({"Conversations": 1} | passed)
                if arguments.show and (model or not passed["In the prompt"]):
                    print(conversation, passed, *facts, sep="\n    ", flush=True)
    rows = {**counts, "All": sum(counts.values(), Counter[str]())}
    columns = list(next(iter(counts.values())))
    print("| Fact |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for kind, row in rows.items():
        print(f"| {kind} |", " | ".join(str(int(row[column])) for column in columns), "|")


def _model(name: str | None) -> Any:
    if name != "local":
        return name and init_chat_model(name, cache=Replies())
    return RunnableLambda(lambda turns: engine.complete(engine.chat_prompt(turns))["text"])


if __name__ == "__main__":
    main()
