import pytest

from memoryforge_integrations import MemoryForgeError
from tests.support.embedders import TableEmbeddings
from tests.support.matches import MODES, ids, remember_all

TEXTS = {
    "quota": "disk quota",
    "code": "Upload failed with ERR_CONN_RESET",
    "similar code": "reset the conn pool after an err",
    "path": "Edit /etc/nginx/nginx.conf, then reload",
    "windows": r"Logs are in C:\Users\ana\app.log",
    "address": "The primary is 10.0.1.7:26257",
    "similar address": "The replica is 10.1.0.7:26257",
    "ticket": "See PROJ-4821",
    "camel": "getUserById raised HTTPError",
    "number": "It answered 1e5 and 0x1F",
    "c++": "The parser is C++",
    "c#": "The client is C#",
    "chinese": "数据库连接超时了",
    "japanese": "東京タワーへ行きました",
    "korean": "서울에서 회의가 있습니다",
    "thai": "ฐานข้อมูลล่มเมื่อวาน",
    "hindi": "कल किताब पढ़ी",
    "similar hindi": "कुत्ता बाहर",
    "russian": "Сервер перезапущен",
    "arabic": "الخادِم متوقف",
    "accents": "Das Café in der Straße",
    "irregular": "We bought two servers",
    "stop words": "to be or not to be",
    "long word": "z" * 5000,
}
QUERIES = {
    "quota": ["disk,quota", "disk & (quota!", '"quota', "quota:* <-> !!", "'; DROP TABLE x; -- quota's"],
    "code": ["ERR_CONN_RESET", "err_conn_reset"],
    "path": ["/etc/nginx/nginx.conf", "nginx.conf", "nginx"],
    "windows": ["app.log"],
    "address": ["10.0.1.7"],
    "similar address": ["10.1.0.7"],
    "ticket": ["proj-4821", "4821"],
    "camel": ["getuserbyid", "user by id", "http error"],
    "number": ["1e5", "0x1f"],
    "c++": ["c++"],
    "c#": ["c#"],
    "chinese": ["连接", "超时", "库"],
    "japanese": ["タワー", "ﾀﾜｰ", "東京"],
    "korean": ["서울"],
    "thai": ["ข้อมูล"],
    "hindi": ["किताब"],
    "russian": ["сервер"],
    "arabic": ["الخادم"],
    "accents": ["cafe", "STRASSE"],
    "irregular": ["did we buy a server?"],
    "stop words": ["to be"],
    "long word": ["z" * 5000],
}


def test_keywords_find_identifiers_paths_and_any_script_whatever_the_punctuation(forge):
    remember_all(forge, TEXTS)
    found = {query: ids(forge.recall(query, mode="text", k=1)) for each in QUERIES.values() for query in each}
    assert found == {query: [id] for id, each in QUERIES.items() for query in each}


def test_a_query_with_no_words_has_no_keyword_hit_and_no_error(forge):
    forge.remember("disk quota")
    assert forge.recall("?!", mode="text") == []
    assert len(forge.recall("?!")) == 1


def test_a_rare_word_counts_for_more_than_a_common_one_however_often_repeated(forge):
    remember_all(forge, {f"common {n}": f"deploy deploy deploy number{n}" for n in range(80)})
    forge.remember("the canary was noisy all night", id="rare")
    assert ids(forge.recall("deploy canary", mode="text", k=1)) == ["rare"]


def test_repeats_and_brevity_decide_among_texts_with_the_same_words(forge):
    remember_all(forge, {"long": "kafka " + "filler " * 40, "once": "kafka a b", "twice": "kafka kafka b"})
    assert ids(forge.recall("kafka", mode="text")) == ["twice", "once", "long"]


def test_a_memory_whose_label_the_query_names_comes_before_one_that_only_mentions_it(forge):
    remember_all(forge, {"about": "Ben: Ana likes tea", "by": "Ana: Ben likes tea"})
    assert ids(forge.recall("What tea does Ana like?", mode="text")) == ["by", "about"]


def test_a_keyword_hit_far_from_the_querys_vector_is_found(open_forge):
    near = {f"filler {n}": [1, 1 + n / 1000] for n in range(300)}
    forge = open_forge(embeddings=TableEmbeddings(near | {"code E4711": [-1, 0], "E4711": [1, 0]}))
    remember_all(forge, {text: text for text in [*near, "code E4711"]})

    assert "code E4711" not in ids(forge.recall("E4711", mode="vector", k=200))
    assert ids(forge.recall("E4711", k=2)) == ["code E4711", "filler 0"]


def test_a_text_with_more_words_than_a_server_can_index_is_stored(forge):
    id = forge.remember(" ".join(f"w{n:023}" for n in range(60_000)))
    assert ids(forge.recall(f"w{7:023}", mode="text")) == [id]
    assert ids(forge.recall(forge.get(id).text, mode="text")) == [id]


def test_keywords_follow_another_processs_changes(forge, open_forge):
    other = open_forge()
    other.remember("green tea", id="drink")
    assert ids(forge.recall("tea", mode="text")) == ["drink"]
    other.remember("black coffee", id="drink")
    assert (forge.recall("tea", mode="text"), ids(forge.recall("coffee", mode="text"))) == ([], ["drink"])
    other.forget("drink")
    assert forge.recall("coffee", mode="text") == []


@pytest.mark.parametrize("mode", MODES)
def test_a_nul_is_refused_alike_by_every_database(forge, mode):
    for call in (
        lambda: forge.remember("bad\x00frame"),
        lambda: forge.remember("x", metadata={"a": "bad\x00frame"}),
        lambda: forge.recall("bad\x00frame", mode=mode),
        lambda: forge.recall("x", mode=mode, filter={"a": "bad\x00frame"}),
    ):
        with pytest.raises(MemoryForgeError, match="NUL"):
            call()


def test_acronyms_contractions_and_the_end_of_a_long_query(forge):
    texts = ["The HR budget is 1M", "The IT budget is 4M", "deploy won't start", "error E1234 raised"]
    forge.remember_many({"text": text} for text in texts)
    long_query = " ".join(f"word{number}" for number in range(200)) + " E1234"
    found = [forge.recall(query, mode="text", k=1) for query in ("IT budget", "win", long_query)]
    assert [[match.memory.text for match in each] for each in found] == [[texts[1]], [], [texts[3]]]
