import pytest

from memoryforge_integrations.core.search import text_features
from tests.support.embedders import WordEmbeddings
from tests.support.matches import ids, remember_all


class ListeningEmbeddings(WordEmbeddings):
    def embed_query(self, text):
        self.heard = text
        return super().embed_query(text)


def test_a_name_that_is_everywhere_does_not_drown_the_topic(open_forge):
    forge = open_forge(embeddings=None)
    remember_all(forge, {f"chat {n}": f"Thanks, Marianne! See you at {n}" for n in range(60)})
    forge.remember("Marianne planted tomatoes, leeks and beans behind the shed last spring", id="garden")
    forge.remember("Marianne's sister says hello to Marianne", id="sister")
    assert ids(forge.recall("Which vegetables does Marianne grow?", k=1)) == ["garden"]


@pytest.mark.parametrize(
    ("query", "mode", "embedded"),
    [
        ("What did Ana's dog do to Ben?", "hybrid", "What did dog do to Ben?"),
        ("What did Ana's dog do to Ben?", "vector", "What did Ana's dog do to Ben?"),
        ("Who is Ana?", "hybrid", "Who is Ana?"),
        ("Open the Ana.txt note", "hybrid", "Open the Ana.txt note"),
    ],
)
def test_only_a_common_name_beside_a_topic_is_kept_from_the_embedder(open_forge, query, mode, embedded):
    embeddings = ListeningEmbeddings()
    forge = open_forge(embeddings=embeddings)
    remember_all(forge, {str(n): f"Ana wrote note {n}" for n in range(25)} | {"ben": "Ben called"})
    forge.recall(query, mode=mode)
    assert embeddings.heard == embedded


def test_an_answer_comes_before_a_question_in_the_same_words(local_forge):
    remember_all(local_forge, {"asks": "Is the cache warm?", "says": "The cache is warm."})
    assert ids(local_forge.recall("cache warm?", mode="text")) == ["says", "asks"]
    assert ids(local_forge.recall("Is the cache warm, or not?"))[0] == "says"


def test_a_question_about_time_prefers_a_match_that_names_one(local_forge):
    texts = {"b": "We rotated keys on Monday", "a": "We rotated keys by hand", "c": "Lunch on Monday"}
    remember_all(local_forge, texts)
    assert ids(local_forge.recall("How did we rotate keys?", mode="text")) == ["a", "b"]
    assert ids(local_forge.recall("When did we rotate keys?", mode="text")) == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("Done.", 0),
        ("Why?", 1),
        ("Yes, fine. And you?", 9 / 19),
        ("GET https://example.com/a?b=1", 0),
        ("好。为什么\N{FULLWIDTH QUESTION MARK}", 4 / 6),
    ],
)
def test_the_share_of_a_text_that_asks(text, share):
    assert text_features.question_share(text) == pytest.approx(share)
