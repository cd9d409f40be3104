"""The many ways in which tools and validators state a requirement, each put as "must be ..."."""

import re

_UNIT = (
    r"(?:whole )?(?:(?:milli|micro|nano|centi|kilo|mega|giga)?(?:second|gram|met(?:er|re)|byte|lit(?:er|re))s"
    r"|minutes|hours|days|cents|pence|percent|basis points|minor units|miles|feet|inches|pounds|pixels"
    r"|degrees|radians|celsius|fahrenheit|kelvin|utc|ms|[kmg]b|k[gm]|[cm]m)"
)
_TYPE = r"(?:integer|int|number|float|boolean|bool|string|str|array|list|object|dict)"
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_BOUND = r"(?: allowed| permitted)?(?: value)?(?: is|:)? (-?\d+(?:\.\d+)?(?: [a-z]+)?)$"
_NAME = r"""['"`]?(\w+)['"`]?"""
_FORMS = {
    rf"\b(?:(?:is|are)(?: (?:measured|given|specified|expressed|counted))? in|takes(?: a value in)?) "
    rf"({_UNIT})\b(?:,? (?:and|so|but) .*)?": r"must be in \1",
    rf"\b(?:is|are) ((?:an? )?{_TYPE}s? in {_UNIT})\b": r"must be \1",
    r"\b(?:is|are) (?:written|formatted|given)(?: as| in)? (?=[YMD]{2})": "must be in the format ",
    r"\b(?:starts? at 1|(?:is|are) (?:1|one)-(?:based|indexed))$": "must be at least 1",
    r" \(\d+ > (\d+[ \w]*)\)": r", must be at most \1",
    r"(?:must be (?:with)?in the|(?:\b[\d.]{1,20} )?(?:is )?out of) range:? "
    rf"[\[(]?{_NUMBER}(?:-|, | to ){_NUMBER}[\])]?": r"must be between \1 and \2",
    r"^.* too long\b.*\((?:limit|max|maximum)(?: is|:)? (\d+)(?: characters)?\)$": (
        r"must be at most \1 characters"
    ),
    rf"^.* is greater than the maximum of {_NUMBER}$": r"must be at most \1",
    rf"^.* \d+ exceeds(?: the)? (?:limit|maximum) of {_NUMBER}$": r"must be at most \1",
    rf"^(?:the )?max(?:imum)?{_BOUND}": r"must be at most \1",
    rf"^(?:the )?min(?:imum)?{_BOUND}": r"must be at least \1",
    rf"^.* is less than the minimum of {_NUMBER}$": r"must be at least \1",
    rf"(?:^|(?<=: ))(?:^.* is not (?:of type|an?) |^.* valid types: <class |invalid |expected )'?({_TYPE})'?"
    r"(?:>|: \S+|, received .*)?$": r"must be of type \1",
    r"^'[^']*' does not match (?='\^)": "must match the pattern ",
    r"^time data .* does not match format": "must be in the format",
    r"^.* failed to satisfy constraint: member must": "must",
    rf"^{_NAME} is a required property$": r"\1 is required",
    rf"^.*missing (?:1 )?required (?:[\w-]+ )?(?:param|parameter|argument|field)(?: in input)?:? {_NAME}$": (
        r"\1 is required"
    ),
    rf"^additional properties are not allowed \({_NAME} was unexpected\)$": r"\1 is not permitted",
}
_COMPILED = [(re.compile(form, re.IGNORECASE), statement) for form, statement in _FORMS.items()]


def restated(sentence: str) -> str:
    for form, statement in _COMPILED:
        sentence = form.sub(statement, sentence)
    return sentence
