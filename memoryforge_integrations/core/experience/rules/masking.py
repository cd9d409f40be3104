"""An error's wording, less its values and anything in it that gives orders.

An error is cut into phrases. One that states a requirement is kept if all of its point can be shown, with
the short complaint before it. A word is shown only if it is known to be harmless: see `audience.py`.
"""

import re
from dataclasses import dataclass

from ...terms import stem
from ...util.words import words_of_name
from . import safeguards
from .audience import WordFilter, is_bare_name, words_in
from .error_message import message_in
from .forms import time_pattern
from .requirements import restated
from .vocabulary import is_common, may_be_a_name

_MAX_LENGTH = 240
_MAX_OPTIONS = 20
_OPTIONS_MARK = "\N{OBJECT REPLACEMENT CHARACTER}"

_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?;])\s+|\n| - | \N{EM DASH} ")
_PHRASE_END = re.compile(r"([,:]) +| *\((?=\w)|(?<=[\w'\"])\)(?: +|$)")
_TOKEN = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`|\u2018[^\u2019]*\u2019|\u201c[^\u201d]*\u201d)|\S+"""
)
_QUOTES = "'\"`\u2018\u2019\u201c\u201d"
_ITEM = rf"""(?:[{_QUOTES}]\w+(?: \w+){{1,2}}[{_QUOTES}]|[{_QUOTES}]?[\w.+/-]*\w[{_QUOTES}]?)"""
_OPTIONS = re.compile(
    r"(?i)(?:\b(?P<sure>one of(?: the following)?(?: \w+(?=:))?|choose from"
    r"|(?:values?|options|choices)(?: are| set)?)"
    r"|\b(?:are|be|either|expected|use|only|allowed|valid|supported|supports|accepted|accepts|available)"
    r"(?:(?: these)? \w+(?=:))?|\b(?:columns|fields|tables|formats|types|units))"
    rf":? *[\[({{]?(?P<items>{_ITEM}(?:(?:,? (?:or|and) |, ?| ?\| ?){_ITEM})+)[\])}}]?(?= *(?:[.,;(]|$))"
)
_EXAMPLE = re.compile(
    rf"(?i),? \(?(?:e\.g\.,?|for example,?|such as|(?:looks? )?like|example:) [{_QUOTES}]?"
    rf"(?P<value>[^{_QUOTES})]*)[{_QUOTES}]?\)?"
)
_WHAT_WAS_GIVEN = re.compile(
    r"(?i)[,;]? \(?(?:but )?(?:got|received|you (?:gave|sent|passed))\b.*|, (?:not|but|was) .*"
)

_REQUIREMENT = re.compile(
    r"(?i)\b(must|should|ha(?:s|ve) to|needs?|expect(?:s|ed)|requires?|only|accepts?|at (?:most|least)|up to"
    r"|(?:max|min)(?:imum)?|exceed(?:s|ed)?|limit(?:ed)? (?:is|to|of)|(?:more|less|longer|greater) than"
    r"|can(?:not|'t)(?= be (?:empty|blank|null|negative|zero|more|less|longer|greater|in the|used|combined))"
    r"|can(?:not|'t)(?= contain)|not match|not allowed (?:when|with)|one of|(?:missing|required)(?= \S)"
    r"|unexpected(?= (?:keyword|argument|parameter|field|property)))\b"
    r"|^(?:please )?(use|pass|provide|specify|supply|include|omit|give|enter|write|ensure|make sure)\b"
    r"|(?=\ufffc)"
)
_IS_REQUIRED = re.compile(r"(?i)\b(is|are|field) (required|missing|mandatory)\b|\bnot permitted$")
_COMPLAINT = re.compile(
    r"(?i)\b(invalid|unsupported|unknown|unrecogni[sz]ed|malformed|bad|wrong|incorrect|missing|no such"
    r"|multiple (occurrences|matches)"
    r"|too \w+|not (a )?(valid|supported|allowed|recogni[sz]ed)|out of range|deprecated|retired|timed out)\b"
)
_COMPLAINT_THEN_RULE = re.compile(
    r"(?i)(?:(?:invalid|unsupported|unknown|bad|wrong)(?: \w+){0,3}|\w+(?: is (?:invalid|not valid))?)"
    r"[,.:] (?:(?:it|input|value|string) )?"
)
_FORM_WORDS = re.compile(
    r"(?i)\b(format|digits?|characters?|letters?|\w+case|integer|whole|number of|list|array|string|boolean"
    r"|decimal|fraction|between|start with|end with|prefix|pattern|iso|utc|uuid|json|absolute|relative|spaces"
    r"|seconds|minutes|milliseconds|cents|YYYY|at (most|least)|positive|empty|parameter|argument|field"
    r"|is required|iana|semver|clause|statements|timestamp|of type)\b"
)
# The values of these are somebody's, however plain they look.
_PRIVATE_THINGS = re.compile(
    r"(?i)\b(user|account|customer|client|recipient|e-?mail|owner|assignee|contact|payee|employee|manager"
    r"|patient|guest|person|people|name|address|city|street|file|folder|path|card|iban|order|invoice|id|b?cc"
    r"|login|author|reviewer|approver|sender|company|team|project|workspace|tenant|host|server|repo|branch"
    r"|channel|to|from)s?\b"
)
_PEOPLE = re.compile(
    r"(?i)\b(user|customer|client|recipient|owner|assignee|contact|payee|payer|employee|manager|patient|guest"
    r"|person|people|author|reviewer|approver|sender|member|attendee|participant|holder|passenger|student"
    r"|doctor|driver|beneficiary|invitee|friend|colleague|organi[sz]er|who)s?\b"
)
_HAS_NO_SUBJECT = re.compile(
    r"(?i)(?:(?:invalid|bad|wrong)(?: request| input| value)?\. )?(?:it |values? )?(?=must |should )"
)
_IS_CUT_SHORT = re.compile(r"(?i)\b(one of|be|have|with|than|least|most|between|the|must|should)$")
_NAMES_OF_A_SCHEMA = re.compile(r"(?i)\b(column|field|table|argument|parameter|key)s\b")
_SETTINGS = re.compile(r"(?i)\b(column|field|table|format|type|status|unit|code|method|mode|kind|role)e?s?\b")
_MONEY = re.compile(r"(?i)[$€£¥]|\b(amount|price|total|balance|cost|fee|budget|salary|credit|refund|usd|eur)")
_TIME_PART = r"(?:[YMDHhmsSTZf]{1,4}|yyyy|dd|%[a-zA-Z])"
# Patterns and the names of standards.
_STANDARD = re.compile(
    rf"(?!.{{41}})(?:{_TIME_PART}(?:[-/.: +]*+{_TIME_PART}(?![a-z]))++"
    r"|(?i:E\.?164|(?:ISO|RFC|UTF|SHA|BCP)[- ]?\d{1,4}(?:-\d)?|base(?:32|64)|IPv[46]|alpha-?[23]|md5|v\d"
    r"|int(?:32|64)|(?:\d|two|three|12|24)-(?:letter|digit|character|hour)|https?://)"
    r"|#?RRGGBB|[^\w\s<>]{1,2}|(?:[A-Z]{1,4}[-_#]|[#+])?(?:[XN#]{2,}+[- ]?)+"
    r"|(?=.*(?:\\d|\[[0aA]-[9zZ]))(?!.*[^\W\dA-Z_]{3})[^\s<>]+)"
)
_PREFIX = re.compile(r"[#@+]?[A-Za-z]{1,5}[-_:#/]|[a-z]{6,7}/|[#@+][A-Z]|\.[a-z]{2,7}")
_BEFORE_A_LIMIT = re.compile(
    r"most|least|than|between|and|from|to|by|(max|min)(imum)?|exceeds?|exactly|of|is|be|[<>]=?"
)
_STANDARD_BODIES = {"iso", "rfc", "bcp"}
_BEFORE_A_NEW_WORD = {"be", "in", "a", "an", "use", "expected", "as", "whole", "valid"}
_ENDS_A_GAP = re.compile(r"is|are|was|has|does|not|must|should|can.*|needs?|requires?|exceeds?|only|at")
_LEADS_TO_A_VALUE = {
    "for",
    "of",
    "at",
    "on",
    "by",
    "from",
    "to",
    "in",
    "with",
    "the",
    "and",
    "named",
    "value",
}


@dataclass(frozen=True)
class MaskedError:
    """What may be quoted of an error.

    Attributes:
        requirement: Whether it says what a call must be like, and not just that one was wrong.
        is_about_the_tool: Whether its words alone show that, as when it names an argument and a form.
        lists_values: Whether it is our own sentence, which lists the values of an argument.
    """

    text: str = ""
    requirement: bool = False
    is_about_the_tool: bool = False
    lists_values: bool = False


def mask(error: str, word_filter: WordFilter) -> MaskedError:
    message = message_in(error).replace(_OPTIONS_MARK, "")
    blamed = _blamed(message, word_filter)
    is_of_people = bool(_PEOPLE.search(words_of_name(blamed))) and not _SETTINGS.search(words_of_name(blamed))
    kept: list[_Sentence] = []
    for text in filter(None, _SENTENCE_END.split(message)):
        if safeguards.gives_orders(text, word_filter.tool, word_filter.audience.tools):
            continue
        sentence = _Sentence(text, word_filter, is_of_people, bool(_MONEY.search(message)))
        if sentence.text and sum(len(each.text) for each in (*kept, sentence)) <= _MAX_LENGTH:
            kept.append(sentence)
    rules = [sentence for sentence in kept if sentence.requirement]
    text = ". ".join(dict.fromkeys(sentence.text for sentence in kept))
    if rules and (bare := _HAS_NO_SUBJECT.match(text)):
        subject = blamed or (next(iter(word_filter.args)) if len(word_filter.args) == 1 else "")
        is_its_own = rules[0].is_general or message.startswith(f"{subject} ")
        if subject.lower() not in word_filter.names or not is_its_own:
            return MaskedError()  # The reader could not tell which argument is meant.
        text = f"{subject} {text[bare.end()].lower()}{text[bare.end() + 1 :]}"
    argument = _quoted_argument(message, word_filter) or _argument_in(text, word_filter)
    listing = next((sentence for sentence in rules if sentence.options), None)
    if listing and not _NAMES_OF_A_SCHEMA.search(listing.text) and blamed:
        return MaskedError(
            f"{blamed} must be one of {', '.join(listing.options)}", True, True, lists_values=True
        )
    is_clear = any(
        _FORM_WORDS.search(each.text) or each.options or (argument and each.is_general) for each in rules
    )
    return MaskedError(_as_a_statement(text, argument) if rules else text, bool(rules), is_clear)


def _blamed(message: str, word_filter: WordFilter) -> str:
    """The one argument that the error names, or whose value it repeats."""
    words = set(re.findall(r"\w+", message.lower())) - _LEADS_TO_A_VALUE
    named = [name for name in word_filter.args if name.lower() in words]
    echoed = [
        name
        for name, value in word_filter.args.items()
        if (own := words_in("", {name: value})) and own <= words
    ]
    blamed = next(
        (each for each in (named, [n for n in named if n in echoed], echoed) if len(each) == 1), [""]
    )[0]
    return blamed if blamed.lower() in word_filter.names else ""


def _quoted_argument(message: str, word_filter: WordFilter) -> str:
    """In quotes, even a word such as 'to' is an argument's name."""
    quoted = re.findall(rf"[{_QUOTES}](\w+)[{_QUOTES}]", message)
    return next((name for name in quoted if name.lower() in word_filter.names), "")


def _argument_in(text: str, word_filter: WordFilter) -> str:
    """The argument that the text names first, in full or by a word of its name."""
    for word in map(str, re.findall(r"\w+", text)):
        if word.lower() in word_filter.names and word.lower() not in _LEADS_TO_A_VALUE:
            return word if word in word_filter.args else word.lower()
    stems = set(map(stem, words_in(text) - _LEADS_TO_A_VALUE - {"id"}))
    return next(
        (name for name in sorted(word_filter.names) if stems & set(map(stem, words_of_name(name).split()))),
        "",
    )


def _as_a_statement(text: str, argument: str) -> str:
    """Puts "invalid size, expected X" as "size must be X", which a small model follows more often."""
    if not (found := _COMPLAINT_THEN_RULE.match(text)) or not argument:
        return text
    rule = text[found.end() :].removeprefix(f"{argument} ")
    rule = re.sub(r"(?i)^(expected|use) (the )?format", "must be in the format", rule)
    rule = re.sub(r"(?i)^(expected|(please )?(use|give|enter|write)(?!.*instead))\b", "must be", rule)
    return f"{argument} {rule[0].lower()}{rule[1:]}" if re.match(r"(?i)must|should", rule) else text


class _Sentence:
    def __init__(self, text: str, word_filter: WordFilter, is_of_people: bool, is_of_money: bool) -> None:
        """If the error is about a person or about money, its values are somebody's."""
        self._is_of_money = is_of_money
        self._word_filter, self._source, self._is_of_people = word_filter, text, is_of_people
        self.options: list[str] = []
        self.requirement = False
        self.is_general = True  # No value was the subject of its requirement, as in "Order 7 must ...".
        text = _EXAMPLE.sub(_as_a_pattern, restated(text.rstrip(".!?; ")))
        pieces = _PHRASE_END.split(_WHAT_WAS_GIVEN.sub("", _OPTIONS.sub(self._set_options_aside, text, 1)))
        said = ""
        for before, phrase in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            if shown := self._phrase(_TOKEN.findall(phrase), is_first=not said, after_a_colon=before == ":"):
                said += f"{before or ','} {shown}" if said else shown
        if _IS_CUT_SHORT.search(said):
            said, self.requirement = "", False
        is_whole = self.requirement or _COMPLAINT.search(said)
        self.text = said.replace(_OPTIONS_MARK, ", ".join(self.options)) if is_whole else ""
        self.options = self.options if _OPTIONS_MARK in said else []

    def _set_options_aside(self, found: re.Match[str]) -> str:
        items = [item.strip(_QUOTES) for item in re.split(r",? (?:or|and) |, ?| ?\| ?", found["items"])]
        # "The columns of customers are" lists columns, and "Valid recipients are" lists people.
        lead = _TOKEN.sub(lambda token: words_of_name(token[0]), found.string[: found.start("items")])
        is_private = _PRIVATE_THINGS.search(re.sub(" (to|from) ", " ", lead)) and not _SETTINGS.search(lead)
        if (
            is_private
            or self._is_of_people
            or len(items) > _MAX_OPTIONS
            or not all(self._is_an_option(i, bool(found["sure"])) for i in items)
        ):
            return found[0]
        self.options = items
        return found.string[found.start() : found.start("items")].rstrip("[({: ") + " " + _OPTIONS_MARK

    def _is_an_option(self, item: str, is_surely_a_list: bool) -> bool:
        if item.isdigit():
            return len(item) <= 3 and not self._is_of_money
        if self._word_filter.is_named_after_somebody(item):
            return False
        if " " in item:
            return all(is_common(word) and not may_be_a_name(word) for word in item.split())
        if item.istitle() and not is_common(item):  # It looks like a name.
            return is_surely_a_list and is_bare_name(item) and self._word_filter.is_a_tools_word(item)
        return is_bare_name(item) or bool(_STANDARD.fullmatch(item))

    def _phrase(self, tokens: list[str], *, is_first: bool, after_a_colon: bool) -> str:
        """What may be shown of it, or ""."""
        phrase = " ".join(tokens)
        if required := _IS_REQUIRED.search(phrase):  # The reason for the requirement is left out.
            is_conditional = re.match(r" (when|if|unless)\b", phrase[required.end() :])
            phrase = phrase if is_conditional else phrase[: required.end()]
            tokens = [token.strip(_QUOTES) for token in _TOKEN.findall(phrase)]
        found = _REQUIREMENT.search(phrase)
        # The place of the first token that says what is wanted. After a requirement, the rest explains it.
        start = (
            len(_TOKEN.findall(phrase[: found.end()])) if found else 0 if self.requirement else len(tokens)
        )
        shown = [
            self._token(tokens, place, place >= start, is_first or after_a_colon)
            for place in range(len(tokens))
        ]
        head, tail = shown[:start], _before_any_aside(shown[start:])
        text = " ".join([*_without_gaps(head), *(tail or ())])
        if tail is None or (found and not tail and not _IS_REQUIRED.search(text)):
            return ""
        if found or _IS_REQUIRED.search(text):
            if "valid" in tail[-2:-1] and not _FORM_WORDS.search(
                tail[-1]
            ):  # "Give a valid path" says nothing.
                return ""
            if not tail and None in head[-3:]:  # What is required cannot be shown.
                return ""
            self.requirement, self.is_general = True, self.is_general and None not in head
            return text
        is_a_label = len(tokens) == 1 and None not in head
        return text if self.requirement or is_a_label or _COMPLAINT.search(text) else ""

    def _token(self, tokens: list[str], place: int, is_wanted: bool, may_open: bool) -> str | None:
        """The token without its quotes, or None if it may not be shown."""
        word_filter, token = self._word_filter, tokens[place]
        word, before = token.strip(_QUOTES + ".,;()"), tokens[place - 1].lower() if place else ""
        if token == _OPTIONS_MARK or word.lower() in word_filter.names:
            return word
        if is_wanted and word and not word_filter.was_passed(word) and _STANDARD.fullmatch(word):
            return word
        if before in _STANDARD_BODIES and re.fullmatch(r"\d{1,4}(-\d)?", word):
            return word
        after = tokens[place + 1].strip(".,;") if place + 1 < len(tokens) else ""
        if re.fullmatch(r"-?\d{1,12}(\.\d{1,12})?", word):
            # A value that must be exactly one number is an id, and no limit.
            is_a_bound = _BEFORE_A_LIMIT.fullmatch(before) and (after or before != "be")
            return word if is_wanted and is_a_bound and self._is_a_limit(word, after) else None
        if is_wanted and before in ("with", "prefix", "extension", "or") and _PREFIX.fullmatch(word):
            return (
                None
                if word[1:].islower() and not word_filter.is_a_tools_word(word.strip("#@+-_:/."))
                else word
            )
        if may_be_a_name(word) and not word_filter.is_public(word):
            is_in_a_name = (
                word.istitle() or before in ("for", "by") or may_be_a_name(before) or may_be_a_name(after)
            )
            is_theirs = word_filter.came_from_the_request(word) or word_filter.was_passed(word)
            if before != "in" and (is_in_a_name or (is_theirs and not is_wanted)):
                return None
        if not is_bare_name(word.replace("'", "")) or "." in word:
            return None
        is_a_value = word != token.rstrip(".,;") and not is_wanted  # Quoted: what the call had.
        if is_a_value or not (word.islower() or word.isupper() or is_wanted or (place == 0 and may_open)):
            # Even a plain word is a name or an address when it has a capital: "Green Street".
            return word if word.lower() in word_filter.audience.words and not is_a_value else None
        if word_filter.is_public(word) or (is_common(word) and not self._is_a_whole_value(word, is_wanted)):
            return word if not word.istitle() or is_wanted or not _is_before_a_name(tokens, place) else None
        is_new = is_wanted and before in _BEFORE_A_NEW_WORD and (word.islower() or word.isupper())
        is_new = is_new and not any(map(str.isdigit, word)) and not self._is_of_people
        if before in ("be", "been") and word.islower() and word.endswith("ed") and len(word) > 6:
            return word  # A verb.
        is_private = word_filter.came_from_the_request(word) or word_filter.was_passed(word)
        return word if is_new and not is_private and not _PRIVATE_THINGS.search(self._subject) else None

    @property
    def _subject(self) -> str:
        found = _REQUIREMENT.search(self._source)
        return _TOKEN.sub(
            lambda token: words_of_name(token[0]), self._source[: found.start() if found else 0]
        )

    def _is_a_whole_value(self, word: str, is_wanted: bool) -> bool:
        return not is_wanted and word.lower() in (
            str(value).lower() for value in self._word_filter.args.values()
        )

    def _is_a_limit(self, word: str, unit: str) -> bool:
        """A tool's limits are round numbers. Any other is more likely the size of somebody's data."""
        number = abs(float(word))
        if number in (0, 1) or (number < 100 and unit in ("decimal", "decimals", "digits", "characters")):
            return True
        if self._word_filter.came_from_the_request(word) and not unit:
            return False
        digits = word.replace(".", "").strip("-0")
        is_round = len(digits) <= 2 or int(number).bit_count() == 1 or int(number + 1).bit_count() == 1
        return (is_round or number == 365) and not self._is_of_money


def _as_a_pattern(example: re.Match[str]) -> str:
    pattern = time_pattern(example["value"].strip(" ."))
    pattern = pattern or "".join(re.findall(r"^(?:#RRGGBB|YYYY[-/.YMD]+)$", example["value"]))
    prefix = re.fullmatch(r"([A-Z]{1,4}[-_]|#[A-Z]?)\d+", example["value"].strip(" ."))
    return f", {pattern}" if pattern else f", must start with {prefix[1]}" if prefix else ""


def _is_before_a_name(tokens: list[str], place: int) -> bool:
    return any(
        each.istitle() and each.isalpha() and not is_common(each) for each in tokens[place + 1 : place + 2]
    )


def _before_any_aside(tail: list[str | None]) -> list[str] | None:
    """The requirement up to an aside such as "for Ann". None if a hidden word is part of its point."""
    shown = [token for token in tail if token is not None]
    if len(shown) == len(tail):
        return shown
    first = tail.index(None)
    asides = [place for place in range(1, first) if tail[place] in ("for", "on", "at", "when", "to")]
    asides = [place for place in asides if tail[place + 1] not in ("most", "least")]
    is_cut_short = not asides or shown[asides[-1] - 1].lower() in ("be", "up", "equal", "set", "limited")
    # A limit "for Ann" is hers.
    is_theirs = bool(asides) and tail[asides[-1]] == "for" and shown[asides[-1] - 1].isdigit()
    return None if is_cut_short or is_theirs else shown[: asides[-1]]


def _without_gaps(head: list[str | None]) -> list[str]:
    """The tokens that are shown, less those around a hidden one, which may be more of its name or address."""
    kept: list[str] = []
    is_in_a_gap = False
    for token in head:
        while token is None and kept and kept[-1].lower() in _LEADS_TO_A_VALUE:
            kept.pop()
        is_in_a_gap = token is None or (is_in_a_gap and not _ENDS_A_GAP.fullmatch(token))
        if token and not is_in_a_gap:
            kept.append(token)
    return kept
