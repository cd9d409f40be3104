"""Measure recall on questions with known evidence, through the public API and with its defaults.

    python benchmarks/recall.py locomo.jsonl.gz hotpotqa.jsonl.gz [--url URL]

Each file is gzip JSON Lines, and each line is one namespace: a conversation or a pool of passages.

    {"turns": [{"id", "speaker", "text"}], "questions": [{"question", "evidence": [ids], "category"}]}
    {"passages": [{"id", "title", "text"}], "questions": [...]}

The questions of the other files serve as unrelated ones, to show what `min_score` keeps out.
"""

import argparse
import gzip
import json
import re
import tempfile
import uuid
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

from memoryforge_integrations import MemoryForge

WAYS: dict[str, dict[str, Any]] = {
    "text": {"mode": "text"},
    "text, hops=1": {"mode": "text", "hops": 1},
    "vector": {"mode": "vector"},
    "hybrid": {},
    "hybrid, hops=1": {"hops": 1},
    "hybrid, hops=2": {"hops": 2},
}
LEVELS = (0.35, 0.5, 0.6)
UNANSWERABLE = 5  # LoCoMo's category of questions that have no answer.


@dataclass
class Corpus:
    k: int
    texts: dict[str, str]
    links: list[tuple[str, str, str]]
    questions: list[tuple[str, set[str]]]

    def stored_in(self, forge: MemoryForge) -> MemoryForge:
        scope = forge.scope(uuid.uuid4().hex)
        scope.remember_many({"id": id, "text": text} for id, text in self.texts.items())
        for link in self.links:
            scope.relate(*link)
        return scope


def corpus_of(row: dict[str, Any]) -> Corpus:
    """A turn links to the one before it, and a passage to those whose titles it mentions."""
    questions = [
        (each["question"], set(each["evidence"]))
        for each in row["questions"]
        if each["category"] != UNANSWERABLE
    ]
    if "turns" in row:
        texts = {turn["id"]: f"{turn['speaker']}: {turn['text']}" for turn in row["turns"]}
        return Corpus(
            10, texts, [(later, earlier, "follows") for earlier, later in pairwise(texts)], questions
        )
    passages = row["passages"]
    titles = {passage["id"]: re.sub(r"\s*\(.*\)$", "", passage["title"]) for passage in passages}
    links = [
        (passage["id"], id, "mentions")
        for passage in passages
        for id, title in titles.items()
        if id != passage["id"] and len(title) > 3 and title in passage["text"]
    ]
    return Corpus(5, {each["id"]: f"{each['title']}: {each['text']}" for each in passages}, links, questions)


def load(paths: list[Path]) -> dict[str, list[Corpus]]:
    sets = {}
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            sets[path.name.split(".")[0]] = [corpus_of(json.loads(line)) for line in lines]
    return sets


def measure(forge: MemoryForge, corpora: list[Corpus], unrelated: list[str]) -> dict[str, float]:
    results = defaultdict(list)
    for number, corpus in enumerate(corpora):
        scope = corpus.stored_in(forge)
        for question, evidence in corpus.questions:
            found = {way: scope.recall(question, k=corpus.k, **options) for way, options in WAYS.items()}
            for way, matches in found.items():
                recalled = evidence & {match.memory.id for match in matches}
                results[f"recall@{corpus.k}, {way}"].append(len(recalled) / len(evidence))
            for level in LEVELS:
                results[f"own questions that reach {level}"].append(found["hybrid"][0].score >= level)
        for question in unrelated[number :: len(corpora)]:
            (best,) = scope.recall(question, k=1)
            for level in LEVELS:
                results[f"unrelated questions that reach {level}"].append(best.score >= level)
    return {name: 100 * mean(values) for name, values in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--url", help="a scratch database; a temporary SQLite file by default")
    arguments = parser.parse_args()
    sets = load(arguments.files)
    for name, corpora in sets.items():
        others = [corpus for other in sets if other != name for corpus in sets[other]]
        unrelated = [question for corpus in others for question, _ in corpus.questions]
        with tempfile.TemporaryDirectory() as folder, MemoryForge(arguments.url or f"{folder}/m.db") as forge:
            for what, percent in measure(forge, corpora, unrelated).items():
                print(f"{name:10} {what:40} {percent:5.1f}", flush=True)


if __name__ == "__main__":
    main()
