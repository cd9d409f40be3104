"""Cutting text into the terms that keyword search matches. They are stored, so their form is the format's.

Terms are made here and not by a database, so that all three find the same memories. Each is plain
ASCII that starts with a letter, which every full-text parser leaves whole.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from py_rust_stemmers import SnowballStemmer  # type: ignore[import-untyped]

from .util import memos

# Together these keep a memory's terms under the megabyte that a TSVECTOR holds.
_MAX_DISTINCT_TERMS = 30_000
_MAX_TERM_LENGTH = 24
_MAX_QUERY_TERMS = 128
_CACHED_WORDS = 100_000
_MAX_CACHED_LENGTH = 32

# Written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han. Hangul glues its particles on.
_UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# `\w` leaves out vowel signs, which would cut the words of Indic scripts apart.
_VOWEL_SIGNS = "\u0900-\u0963\u0981-\u0df3"
_WORD = rf"(?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+"
_PIECE = re.compile(rf"[{_UNSPACED}]+|{_WORD}(?:[-_./\\:@]+{_WORD})*[+#]*")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_JOINERS = re.compile(r"[-_./\\:@+#]+")
_SEGMENT_JOINERS = re.compile(r"[/\\:@]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Accents, and the optional vowel points of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]")
_CLITICS = re.compile(r"(?<=\w)['\u2019](?:s|t|d|m|ll|re|ve)\b")
_WONT = re.compile(r"\b[Ww]on['\u2019]t\b")  # It would be read as the past of "win".
_ACRONYM = re.compile(r"\b(?!AND\b|OR\b)[A-Z]{2,}\b")  # IT, US and WHO are no stop words.
_PLAIN = re.compile(rf"[a-z][a-z0-9]{{0,{_MAX_TERM_LENGTH - 1}}}")

_STOP_WORDS = """a about after all also an and any are as at be been before being both but by can could did do
does for from had has have he her hers him his how i if in into is it its me my of on or our she should so
some than that the their them then there these they this those to us was we were what when where which while
who whom whose why will with would you your"""

# A question says "did we buy" where its answer says "bought", and no stemmer joins the two.
_IRREGULAR_WORDS = """
become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven
eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet
forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown
hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led lose/lost make/made man/men
mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent shoot/shot
show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen
swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown understand/understood
wake/woke wear/wore/worn win/won woman/women write/wrote/written"""
_BASE_FORMS = {form: word.split("/")[0] for word in _IRREGULAR_WORDS.split() for form in word.split("/")}

_stemmer = SnowballStemmer("english")


class _TermsByWord(dict[str, str]):
    """The terms of what stands between spaces, joined by spaces. Looking up a known word runs no Python."""

    def __missing__(self, word: str) -> str:
        terms = " ".join(_plain(form) for piece in _PIECE.findall(word) for form in _forms(piece))
        if len(word) <= _MAX_CACHED_LENGTH:
            if len(self) >= _CACHED_WORDS:
                self.clear()
            self[word] = terms
        return terms


_terms_by_word = _TermsByWord()
memos.dictionaries.append(_terms_by_word)


def terms_of(text: str) -> list[str]:
    """The text's terms in order, repeats included."""
    return _joined_terms(text).split()


def stored_terms(text: str) -> str:
    """The terms as a row keeps them, joined by spaces."""
    joined = _joined_terms(text)
    if joined.count(" ") < _MAX_DISTINCT_TERMS:
        return joined
    terms = joined.split()
    kept = set(list(dict.fromkeys(terms))[:_MAX_DISTINCT_TERMS])
    return " ".join(term for term in terms if term in kept)


def query_terms(query: str) -> list[str]:
    """The distinct terms to search for. Stop words count only in a query that has nothing else."""
    distinct = list(dict.fromkeys(terms_of(query)))
    acronyms = () if query.isupper() else terms_of(" ".join(_ACRONYM.findall(query)))
    terms = [term for term in distinct if term not in _STOP_TERMS or term in acronyms] or distinct
    # Of a long query both ends are kept, as a pasted traceback has its error last.
    half = _MAX_QUERY_TERMS // 2
    return terms if len(terms) <= _MAX_QUERY_TERMS else terms[:half] + terms[-half:]


def content_terms(text: str) -> list[str]:
    return [term for term in terms_of(text) if term not in _STOP_TERMS]


def has_content(text: str) -> bool:
    """Whether the text has a word other than stop words."""
    return not _STOP_TERMS.issuperset(terms_of(text))


def _joined_terms(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    if "'" in text or "\u2019" in text:
        text = _CLITICS.sub("", _WONT.sub("will not", text))
    return " ".join(filter(None, map(_terms_by_word.__getitem__, text.split())))


def _forms(piece: str) -> Iterator[str]:
    """`src/getUser.py` is itself, `getuser.py`, `src`, `getuser`, `get`, `user` and `py`."""
    if piece.isascii() and piece.isalnum() and piece[1:].islower():
        yield stem(piece)
        return
    if _UNSPACED_RUN.match(piece):
        yield from piece
        yield from map("".join, pairwise(piece))
        return
    for compound in dict.fromkeys([piece, *_SEGMENT_JOINERS.split(piece)]):
        if _JOINERS.search(compound):
            yield compound.casefold()
    for word in filter(None, _JOINERS.split(piece)):
        yield stem(word)
        if len(humps := _CAMEL_HUMP.split(word)) > 1:
            yield from map(stem, humps)


def stem(word: str) -> str:
    word = word.casefold()
    return word if len(word) > _MAX_TERM_LENGTH else str(_stemmer.stem_word(_BASE_FORMS.get(word, word)))


def _plain(form: str) -> str:
    return form if _PLAIN.fullmatch(form) else "h" + hashlib.blake2b(form.encode(), digest_size=6).hexdigest()


_STOP_TERMS = frozenset(terms_of(_STOP_WORDS))
