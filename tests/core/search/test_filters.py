import operator
import random
import weakref

import pytest

from memoryforge_integrations import MemoryForge, MemoryForgeError
from memoryforge_integrations.core.forge import handle_of, selection_of
from memoryforge_integrations.core.storage.rows import memories
from tests.support.embedders import TableEmbeddings
from tests.support.matches import MODES, ids

KEYS = ["a", "b", "id", "a.b", "q\"u'o", "ключ", "%s", "0", "", "$ref"]
NUMBERS = [0, 1, 1.0, -2.5, 0.1, 30, 2**60, 2**60 + 1, 2.0**60, 2**70, 1e22, 10**22 + 1, 1e300, 1e-300]
TEXTS = ["", "1", "a", "B", "ab", "a%", "a_b", "a\nb", "a\\b", "(a.*", "é", "É", "z", "😀", "true", "null"]
VALUES = [*NUMBERS, *TEXTS, True, False, None, [], [1], [1.0], [True], {"x": 1, "y": 2}, {"y": 2.0, "x": 1}]
PATTERNS = ["%", "", "_", "a%", "%b", "A_B", "a\\%", "a\\_b", "%\\\\%", "(a.*", "%a%b%", "É", "__", "a\\"]
ORDERINGS = {"$lt": operator.lt, "$lte": operator.le, "$gt": operator.gt, "$gte": operator.ge}


def type_of(value):
    return float if type(value) is int else type(value)


def same(a, b):
    if type_of(a) is not type_of(b):
        return False
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b if not isinstance(a, dict) else a.keys() == b.keys() and all(same(a[k], b[k]) for k in a)


def like(text, pattern):
    if not pattern:
        return not text
    if pattern[0] == "%":
        return any(like(text[n:], pattern[1:]) for n in range(len(text) + 1))
    if pattern[0] == "\\" and pattern[1:]:
        return text[:1] == pattern[1] and like(text[1:], pattern[2:])
    return bool(text) and pattern[0] in ("_", text[0]) and like(text[1:], pattern[1:])


def passes(metadata, key, name, operand):
    if name == "$exists":
        return (key in metadata) == operand
    if name in ("$ne", "$nin"):
        return not passes(metadata, key, "$eq" if name == "$ne" else "$in", operand)
    if name == "$between":
        return passes(metadata, key, "$gte", operand[0]) and passes(metadata, key, "$lte", operand[1])
    if key not in metadata:
        return False
    value = metadata[key]
    if name in ("$eq", "$in"):
        return any(same(value, each) for each in (operand if name == "$in" else [operand]))
    if type_of(value) is not type_of(operand):
        return False
    if name in ORDERINGS:
        return ORDERINGS[name](value, operand)
    return like(value, operand) if name == "$like" else like(value.lower(), operand.lower())


def evaluate(filter, metadata):
    """What a filter means, written without any of the package's code."""

    def clause(key, value):
        if key in ("$and", "$or"):
            return (all if key == "$and" else any)(evaluate(part, metadata) for part in value)
        if key == "$not":
            return not evaluate(value, metadata)
        is_operators = isinstance(value, dict) and all(name.startswith("$") for name in value)
        operators = value if is_operators else {"$eq": value}
        return all(passes(metadata, key, name, operand) for name, operand in operators.items())

    return all(clause(key, value) for key, value in filter.items())


def random_filter(rng, depth=2):
    if depth and rng.random() < 0.4:
        parts = [random_filter(rng, depth - 1) for _ in range(rng.randint(1, 3))]
        return rng.choice([{"$and": parts}, {"$or": parts}, {"$not": parts[0]}, parts[0] | {"$or": parts}])
    ordered = rng.choice([NUMBERS, TEXTS])
    operands = {
        **{name: rng.choice(VALUES) for name in ("$eq", "$ne")},
        **{name: rng.sample(VALUES, rng.choice([0, 1, 2, 3, 4, 14])) for name in ("$in", "$nin")},
        **{name: rng.choice(ordered) for name in ORDERINGS},
        **{name: rng.choice(PATTERNS) for name in ("$like", "$ilike")},
        "$between": sorted(rng.sample(ordered, 2)),
        "$exists": rng.random() < 0.5,
    }
    if rng.random() < 0.1:
        return {rng.choice(KEYS[:-1]): rng.choice(VALUES)}
    return {rng.choice(KEYS): dict(rng.sample(sorted(operands.items()), rng.choice([1, 1, 1, 2])))}


@pytest.mark.parametrize("filters_per_write", [40, pytest.param(100, marks=pytest.mark.long)])
def test_every_database_agrees_with_a_plain_evaluator(forge, filters_per_write):
    rng, rows, partial_matches = random.Random(7), {}, 0
    for turn in range(3 * filters_per_write):
        if turn % filters_per_write == 0:
            rows |= {
                str(n): {key: rng.choice(VALUES) for key in rng.sample(KEYS, rng.randint(0, len(KEYS)))}
                for n in rng.sample(range(120), 100)
            }
            forge.remember_many({"id": id, "text": "row", "metadata": row} for id, row in rows.items())
        filter = random_filter(rng)
        expected = sorted(id for id, row in rows.items() if evaluate(filter, row))
        partial_matches += 0 < len(expected) < len(rows)

        assert forge.count(filter=filter) == len(expected), filter
        assert sorted(ids(forge.recall("row", k=120, mode=MODES[turn % 3], filter=filter))) == expected, (
            filter
        )
        if (turn + 1) % filters_per_write == 0:
            assert forge.forget(filter=filter) == len(expected)
            rows = {id: row for id, row in rows.items() if id not in expected}
    assert partial_matches > 1.5 * filters_per_write


@pytest.fixture
def found(forge):
    """Stores one memory for each value of a key, and gives the values that a filter finds in every mode."""

    def search(key, values, filter):
        forge.clear()
        forge.remember_many(
            {"id": str(n), "text": "row", "metadata": {} if value is ... else {key: value}}
            for n, value in enumerate(values)
        )
        (agreed,) = {frozenset(ids(forge.recall("row", mode=mode, filter=filter))) for mode in MODES}
        return [values[int(id)] for id in sorted(agreed)]

    return search


def test_numbers_compare_as_numbers_and_exactly(found):
    assert found("n", [7, 30, 200, "n/a"], {"n": {"$gt": 25}}) == [30, 200]
    assert found("n", [2**60, 2**60 + 1], {"n": 2**60 + 1}) == [2**60 + 1]


def test_not_equal_keeps_rows_that_lack_the_key(found):
    for filter in ({"env": {"$ne": "prod"}}, {"env": {"$nin": ["prod"]}}, {"$not": {"env": "prod"}}):
        assert found("env", ["prod", "dev", None, ...], filter) == ["dev", None, ...]


def test_an_unknown_operator_is_an_error_that_names_it(found):
    with pytest.raises(MemoryForgeError, match=r"\$atleast"):
        found("size", [1, 5], {"size": {"$atleast": 3}})
    assert found("size", [1, 5], {"size": {"$gte": 3}}) == [5]


def test_or_is_not_and(found):
    either = [{"team": "red"}, {"team": "blue"}]
    assert found("team", ["red", "blue", "green"], {"$or": either}) == ["red", "blue"]
    assert found("team", ["red", "blue", "green"], {"$not": either}) == ["green"]


def test_a_long_list_and_a_pattern_with_many_wildcards_are_answered(found):
    assert found("n", [5, -5], {"n": {"$in": list(range(70_000))}}) == [5]
    assert found("s", ["a" * 300, "a" * 300 + "b"], {"s": {"$like": "%a" * 30 + "%b"}}) == ["a" * 300 + "b"]


def test_a_rare_tag_far_from_the_query_still_gives_k_rows(open_forge):
    rng = random.Random(1)
    # Just enough rows for a server to use its index.
    vectors = {f"row {n}": [-9 if n < 6 else 9, *(rng.gauss(0, 1) for _ in range(3))] for n in range(2100)}
    forge = open_forge(embeddings=TableEmbeddings(vectors | {"query": [1, 0, 0, 0]}))
    forge.remember_many(
        {"text": text, "metadata": {"tag": "rare" if vector[0] < 0 else "usual"}}
        for text, vector in vectors.items()
    )
    for mode in ("vector", "hybrid"):
        matches = forge.recall("query", mode=mode, filter={"tag": "rare"})
        assert [match.memory.metadata["tag"] for match in matches] == ["rare"] * 5


@pytest.mark.parametrize(
    ("filter", "cause"),
    [
        ({"$xor": [{"a": 1}]}, r"unknown operator '\$xor'"),
        ({"a": {"$gt": 1, "lt": 3}}, "unknown operator 'lt'"),
        ({"a": {"$gt": True}}, "a number or text"),
        ({"a": {"$in": "abc"}}, "a list"),
        ({"a": {"$between": [1]}}, r"\[low, high\]"),
        ({"a": {"$exists": "yes"}}, "true or false"),
        ({"a": {"$like": 1}}, "takes text"),
        ({"a": float("nan")}, "not JSON"),
        ({"$and": []}, "one or more"),
        ({"$or": [{}]}, "none of them empty"),
        ({"$or": [{"a": n} for n in range(1001)]}, "limit"),
        ("a = 1", "must be a mapping"),
        ({}, "not empty"),
    ],
)
def test_a_bad_filter_is_explained_and_deletes_nothing(local_forge, filter, cause):
    local_forge.remember("kept", metadata={"a": 1})
    with pytest.raises(MemoryForgeError, match=cause):
        local_forge.forget(filter=filter)
    assert local_forge.count(filter={}) == 1


def test_forget_with_ids_and_a_filter_deletes_what_meets_both(forge):
    forge.remember_many({"id": str(n), "text": "row", "metadata": {"odd": n % 2 == 1}} for n in range(4))
    assert forge.forget([], filter={"odd": True}) == 0
    assert forge.forget(["0", "1"], filter={"odd": True}) == 1
    assert sorted(memory.id for memory in forge.recent()) == ["0", "2", "3"]


def test_a_long_filter_is_not_kept_after_its_query(server_url, embeddings):
    def count(forge):
        selection = selection_of(None, {"user": {"$in": list(range(5000))}})
        return handle_of(forge).branch.read(lambda reader: memories.count(reader, selection)), weakref.ref(
            selection
        )

    with MemoryForge(server_url, embeddings=embeddings) as forge:
        forge.remember("note", metadata={"user": 7})
        found, given = count(forge)

    assert (found, given()) == (1, None)
