"""A call's traits: the features by which its tool's failures and successes are counted.

They come in families: the names and types of its arguments (form), each value (value), a value with its
letters and digits blurred (shape), words (word), pairs of tokens (pair), terms such as a table, path or
flag (term), a term with the token before it (slot), and punctuation (mark).
"""

import functools
import re
import sys
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...util.lru import LRU
from ..calls.call import as_text, leaves
from ..failures.signature import QUOTED

ANY_CALL = "call"  # Counted as if it were a trait of every call.
BITSET_WORDS = 32
WORD = re.compile(r"\w+")

_FAMILIES = ("form", "shape", "value", "word", "pair", "term", "slot", "mark")
_MAX_TOKENS = 300
_SHORT_TEXT = 64
_MAX_ECHOED_TERMS = 6  # An error that repeats more of the call than this singles nothing out.
_TOKEN = re.compile(r"\w+|[^\w\s]")
# A term is a word, path, flag or dotted name, taken whole.
_TERM = re.compile(r"[\w~/*#@$-][\w./*@:~-]*[\w/*]|\w")
_TERM_OR_MARK = re.compile(rf"({_TERM.pattern})|([^\w\s])")
_MARKS = re.compile(r"[^\w\s]{1,3}")


class TermPosition(NamedTuple):
    """Where a term first stands in a call."""

    before: str
    after: str
    literal: bool  # In quotes, or a number: data, rather than a name that has to exist.


@dataclass(frozen=True, slots=True)
class Traits:
    """Each trait is a text that starts with its family's name."""

    families: dict[str, frozenset[str]]
    everything: frozenset[str]
    places: dict[str, TermPosition]
    bitset: NDArray[np.uint64]  # One bit for each trait, to compare a call with thousands at once.


_latest: LRU[Traits] = LRU(64)  # A call is read when it is checked, and again when it is counted.


def trait(*parts: str) -> str:
    return sys.intern("\x1f".join(parts))


def traits_of(args: dict[str, Any]) -> Traits:
    return _latest.obtain(repr(args), lambda: _traits_of(args))


def _traits_of(args: dict[str, Any]) -> Traits:
    found: dict[str, set[str]] = {family: set() for family in _FAMILIES}
    places: dict[str, TermPosition] = {}
    found["form"].add(trait("form", "", *sorted(args)))
    for name, value in args.items():
        found["form"].add(trait("form", name, type(value).__name__))
        if isinstance(value, list):
            found["form"].add(trait("form", name, str(min(len(value), 5))))
    budget = _MAX_TOKENS
    for path, value in leaves(args):
        found["shape"].add(trait("shape", path, shape_of(value)))
        found["value"].add(trait("value", path, repr(value)))
        if budget <= 0:
            continue
        text = as_text(value).lower()
        read = _short_text_traits if len(text) <= _SHORT_TEXT else _text_traits
        wording = read(path, text, min(budget, len(text)))
        for family, members in wording.families.items():
            found[family].update(members)
        for term, place in wording.terms:
            places.setdefault(term, place)
        budget -= wording.tokens
    everything = frozenset().union(*found.values())
    families = {family: frozenset(members) for family, members in found.items()}
    return Traits(families, everything, places, _bitset(everything))


class _TextTraits(NamedTuple):
    families: dict[str, list[str]]
    terms: list[tuple[str, TermPosition]]
    tokens: int


def _text_traits(path: str, text: str, limit: int) -> _TextTraits:
    """What one value's text adds to a call's traits, as far as `limit` tokens."""
    tokens, terms = _TOKEN.findall(text)[:limit], _terms(path, text, limit)
    families = {
        "pair": [trait("pair", *pair) for pair in zip(["^", *tokens], [*tokens, "$"], strict=True)],
        "word": [trait("word", word) for word in WORD.findall(text)[:limit]],
        "term": [trait("term", term) for term, _ in terms],
        "slot": [trait("slot", place.before, term) for term, place in terms],
        "mark": [trait("mark", path, mark) for mark in _marks(text)],
    }
    return _TextTraits(families, terms, len(tokens))


# Most arguments take the same few values.
_short_text_traits = functools.lru_cache(maxsize=512)(_text_traits)


def shape_of(value: Any) -> str:
    """A value with its letters and digits blurred: "2024-05-19" and "1999-12-31" have one shape."""
    if isinstance(value, str):
        blurred = re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", value[:200]))
        return re.sub(r"(a )+a", "a a", blurred)[:24]
    if isinstance(value, int | float) and not isinstance(value, bool):
        size = "negative" if value < 0 else "zero" if value == 0 else len(str(int(value)))
        return f"{type(value).__name__} {size}"
    return as_text(value)


def named_terms(error: str, args: dict[str, Any], traits: Traits) -> frozenset[str]:
    """The call's terms that the error quotes or, if it quotes none, the few that it repeats."""
    error = error.lower()
    values = {as_text(value).lower() for _, value in leaves(args)}
    named: set[str] = set()
    for found in QUOTED.finditer(error):
        quoted = found[found.lastindex or 0]
        terms = _TERM.findall(quoted)
        if quoted in traits.places or (quoted in values and len(terms) <= _MAX_ECHOED_TERMS):
            named.update(terms)
        elif len(terms) == 1:
            named.add(re.split(r"[./]", terms[0])[-1])  # The error may give a name in full.
    if named := named & traits.places.keys():
        return frozenset(named)
    echoed = traits.places.keys() & _TERM.findall(error)
    return frozenset(echoed if len(echoed) <= _MAX_ECHOED_TERMS else ())


def named_arguments(error: str, traits: Traits) -> frozenset[str]:
    """The traits of those arguments whose names the error mentions."""
    words = set(WORD.findall(error.lower()))
    return frozenset(
        member
        for family in ("form", "shape", "value")
        for member in traits.families[family]
        if re.split(r"[.\[]", member.split("\x1f")[1])[0].lower() in words
    )


def _terms(path: str, text: str, limit: int) -> list[tuple[str, TermPosition]]:
    pieces = _TERM_OR_MARK.findall(text)[:limit]
    around = [f"^{path}", *(term or mark for term, mark in pieces), "$"]
    terms, open_quote = [], ""
    for index, (term, mark) in enumerate(pieces):
        if term:
            terms.append(
                (term, TermPosition(around[index], around[index + 2], bool(open_quote) or term.isdigit()))
            )
        elif mark in "'\"":
            open_quote = "" if open_quote == mark else open_quote or mark
    return terms


def _marks(text: str) -> set[str]:
    runs = _MARKS.findall(text)[:_MAX_TOKENS]
    marks = {*runs, *"".join(runs), f"length {len(text).bit_length()}"}
    marks.update(f"open {pair}" for pair in ("()", "[]", "{}") if text.count(pair[0]) != text.count(pair[1]))
    marks.update(f"open {quote}" for quote in "'\"`" if text.count(quote) % 2)
    return marks


def bit_of(member: str) -> int:
    return zlib.crc32(member.encode()) % (BITSET_WORDS * 64)


def _bitset(members: frozenset[str]) -> NDArray[np.uint64]:
    bits = np.zeros(BITSET_WORDS * 64, dtype=bool)
    bits[np.fromiter(map(zlib.crc32, map(str.encode, members)), np.uint32) % len(bits)] = True
    return np.packbits(bits, bitorder="little").view(np.uint64)
