"""Fit the ranking weights of `core/search`, and report each set with that set left out of the fit.

    python benchmarks/fit_ranking.py locomo.jsonl.gz hotpotqa.jsonl.gz

The files are those of `recall.py`. The features come from the package's own search, with the default
embedder. The weights maximise the softmax likelihood of each question's evidence, with links and
without, and every set counts alike. Copy them into `scoring.py` and `link_boost.py`. The fit and its
report leave out the ceiling that `link_boost.boosts` puts on one link.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from recall import Corpus, load

from memoryforge_integrations import MemoryForge
from memoryforge_integrations.core.filters import Selection
from memoryforge_integrations.core.forge import handle_of
from memoryforge_integrations.core.records import USER_KINDS
from memoryforge_integrations.core.search import link_boost, pipeline, scoring
from memoryforge_integrations.core.search.finder import Finder

Floats = NDArray[np.float64]

FOLDS = 5
STEPS = 300
OWN = len(scoring.WEIGHTS)
SAMENESS = scoring.Features._fields.index("sameness")


@dataclass
class Question:
    data_set: str
    k: int
    features: Floats  # A row for each candidate.
    shortlisted: int  # The candidates after these were reached only by a link.
    link_features: Floats  # A row for each link that may boost a candidate.
    boosted: NDArray[np.intp]  # The candidate that each of those rows boosts.
    credit: Floats  # Each candidate's share of the question's evidence.

    def relevance(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The candidates' relevance without links and with them, and each link's share in its boost."""
        gains = np.exp(self.link_features @ weights[OWN:])
        totals = 1 + np.bincount(self.boosted, gains, len(self.features))
        own = self.features @ weights[:OWN]
        return own, own + np.log(totals), gains / totals[self.boosted]

    def gradient(self, weights: Floats) -> Floats:
        own, linked, shares = self.relevance(weights)
        error = self._error(linked)
        return np.concatenate(
            [(error + self._error(own)) @ self.features, (error[self.boosted] * shares) @ self.link_features]
        )

    def recalls(self, weights: Floats) -> list[float]:
        own, linked, _ = self.relevance(weights)
        return [self.credit[np.argsort(-each)[: self.k]].sum() for each in (own[: self.shortlisted], linked)]

    def _error(self, relevance: Floats) -> Floats:
        odds = np.exp(relevance - relevance.max())
        return odds / odds.sum() * self.credit.sum() - self.credit


def observed(data_set: str, k: int, evidence: set[str], search: pipeline.Search) -> Question:
    shortlisted = len(search.candidates)
    pairs = list(link_boost.linked_pairs(search, {}))
    positions = {id: position for position, id in enumerate(search.candidates)}
    return Question(
        data_set,
        k,
        np.array([candidate.features for candidate in search.candidates.values()], dtype=float),
        shortlisted,
        np.array([features for _, _, features in pairs], dtype=float).reshape(-1, len(link_boost.WEIGHTS)),
        np.array([positions[id] for _, id, _ in pairs], dtype=np.intp),
        np.array([(id in evidence) / len(evidence) for id in positions]),
    )


def questions_of(data_set: str, corpus: Corpus) -> Iterator[Question]:
    with tempfile.TemporaryDirectory() as folder, MemoryForge(f"{folder}/m.db") as forge:
        finder = Finder(handle_of(corpus.stored_in(forge)), Selection(USER_KINDS))
        for text, evidence in corpus.questions:
            observe = partial(observed, data_set, corpus.k, evidence)
            yield finder.search(text, "hybrid", corpus.k, observe)


def fitted(questions: list[Question]) -> Floats:
    """By Adam, from zero. `sameness` is held: near copies are too rare in the data to set it."""
    sizes = Counter(question.data_set for question in questions)
    importance = np.array([1 / sizes[question.data_set] for question in questions])
    weights, mean, square = np.zeros((3, OWN + len(link_boost.WEIGHTS)))
    for step in range(STEPS):
        gradient = importance @ [question.gradient(weights) for question in questions]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= 0.2 * (1 - step / STEPS) * mean / (np.sqrt(square) + 1e-9)
        weights[SAMENESS] = scoring.WEIGHTS.sameness
    return weights


def report(title: str, results: list[tuple[Question, Floats]]) -> None:
    for name in dict.fromkeys(question.data_set for question, _ in results):
        recalls = [question.recalls(weights) for question, weights in results if question.data_set == name]
        plain, linked = 100 * np.mean(recalls, axis=0)
        print(f"{title:20} {name:10} hybrid {plain:.1f}, with one hop {linked:.1f}", flush=True)


def held_out(questions: list[Question], groups: list[int]) -> list[tuple[Question, Floats]]:
    """Each question with the weights fitted to the groups that it is not in."""
    grouped = list(zip(questions, groups, strict=True))
    weights = {out: fitted([each for each, group in grouped if group != out]) for out in set(groups)}
    return [(question, weights[group]) for question, group in grouped]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    sets = load(parser.parse_args().files)
    questions, set_numbers, folds = [], [], []
    for set_number, (name, corpora) in enumerate(sets.items()):
        for corpus_number, corpus in enumerate(corpora):
            for number, question in enumerate(questions_of(name, corpus)):
                questions.append(question)
                set_numbers.append(set_number)
                # Where there are enough namespaces, a fold is of whole ones, which its fit never saw.
                folds.append((corpus_number if len(corpora) >= FOLDS else number) % FOLDS)
    weights = fitted(questions)
    print(scoring.Features(*weights[:OWN].round(1).tolist()))
    print(link_boost.LinkFeatures(*weights[OWN:].round(1).tolist()))
    report("Fitted to all", [(question, weights) for question in questions])
    report("Cross-validated", held_out(questions, folds))
    if len(sets) > 1:
        report("Set left out", held_out(questions, set_numbers))


if __name__ == "__main__":
    main()
