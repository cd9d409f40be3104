"""The keyword index of a mirror, against plain sets."""

import itertools
import random
import string

import pytest

from memoryforge_integrations.core.storage.index import postings
from memoryforge_integrations.core.storage.index.postings import PostingLists


@pytest.mark.parametrize("most_pending", [0, 300, 1_000_000])
def test_each_term_finds_the_texts_that_hold_it_whenever_they_were_indexed(monkeypatch, most_pending):
    monkeypatch.setattr(postings, "_TEXTS_HASHED_AT_ONCE", 7)
    rng, lists, texts = random.Random(0), PostingLists(most_pending), []
    # Each begins like the next longer one, or differs from its neighbour in the last letter alone.
    terms = [string.ascii_lowercase[:length] + last for length in range(24) for last in "9z"]
    terms += [string.ascii_lowercase[:length] for length in range(1, 25)]

    for _ in range(60):
        added = [" ".join(rng.choices(terms[1:], k=rng.randrange(12))) for _ in range(rng.randrange(20))]
        assert lists.add(added).tolist() == [len(texts) + offset for offset, _ in enumerate(added, 1)]
        texts += added
        for term in terms if rng.random() < 0.3 else ():
            holders = [number for number, text in enumerate(texts, 1) if term in text.split()]
            assert lists.holding(term).tolist() == holders


def test_more_short_texts_than_can_be_indexed_together_keep_their_numbers():
    lists = PostingLists(most_pending=0)
    lists.add(["a"] * 65_535 + ["b", "b a"] + [""] * 65_536 + ["b"])

    assert lists.holding("b").tolist() == [65_536, 65_537, 131_074]
    assert lists.holding("a").tolist() == [*range(1, 65_536), 65_537]


@pytest.mark.parametrize("shape", ["{}{}{}", "prefix7{}prefix7{}prefix7{}", "prefix{}{}{}"])
def test_terms_that_are_nearly_alike_are_told_apart(shape):
    letters = string.ascii_lowercase + string.digits
    terms = [shape.format(*three) for three in itertools.product(letters, repeat=3)]
    lists = PostingLists(most_pending=0)
    lists.add(terms)

    assert lists.holding(terms[-1]).tolist() == [len(terms)]
    assert lists.vocabulary == len(terms)
