"""The words that errors and settings are made of, and that tell nothing about a person.

A name cannot be told by its look, least of all in lower case. So a word crosses to another run because it
is known here, and not because it fails to look like a name. Words that are also common names are left out,
except for a few that errors cannot do without.
"""

import re

_WORDS = """
a about above after again against all already also an and another any are around as at be because been before
being below between both but by can cannot could did do does each either else enough every except fewer first
for from further has have here if in inside instead into is it its just least less more most much must need
neither no none nor not nothing now of off on once one only or other out outside over own per please same
should so some such than that the their them then there these they this those through to too two three four
five six ten under unless until up upon use via was were what when where whether which while with within
without would yet zero can't don't doesn't isn't aren't wasn't didn't won't e.g i.e

absent absolute accept accepted add allow allowed ambiguous appear apply available bad begin blank broken call
change check choose combine compatible complete conflict consist constraint contain convert correct create
declare default define deprecated differ different discontinued distinct duplicate empty enclose encode end
enter equal error escape exact exactly exceed exclusive exist expect explicit extra fail failure find fit
follow found future give given greater higher ignore illegal include inclusive incorrect install invalid large
larger last later earlier leading leave left legacy limit list longer lower malformed mandatory many match max
maximum min minimum mismatch miss missing multiple mutually name negative new next non obsolete occur old omit
open optional overlap parse pass past permit permitted positive possible precede prefix present previous
provide quote range read receive recognize recognise reject relative remove repeat replace require required
resolve restart retire retry return round run satisfy select separate set shorter single skip small smaller
specify split start suffix supply support surround take trailing try unable unexpected unique unknown
unrecognized unrecognised unsupported valid validate validation verbatim whole wrap write written wrong

alphanumeric argument array ascii attribute base batch binary bit body bool boolean brace bracket byte capital
case char character choice clause code colon column comma command content count dash date datetime decimal
delimiter depth description dict dictionary digit directory dot element encoding endpoint entry enum
expression extension false field file filter flag float folder form format fraction function group hash header
hex hexadecimal hyphen id identifier index input int integer item join key keyword kind label length letter
level line literal lowercase map mapping member message method mode model module null number numeric object
occurrence offset operation operator option order output parameter param parenthesis path pattern payload
period place point position positional precision property query quotation ratio record regex regular request
resource response result row scheme schema second semicolon sign size slash slug sort space statement status
step str string structure symbol syntax table tag text timestamp timezone title tool true tuple type
underscore unit uppercase value variable version whitespace word zone camel snake kebab upper plus minus

minute hour day week weekday weekend month quarter year time millisecond microsecond nanosecond epoch unix
duration interval cent penny pence dollar euro pound yen minor major currency percent percentage basis gram
kilogram milligram ounce tonne metre meter kilometre kilometer centimetre centimeter millimetre millimeter
inch foot feet mile litre liter millilitre milliliter gallon degree radian celsius fahrenheit kelvin pixel
kilobyte megabyte gigabyte metric imperial ms kg km cm mm ml kb mb gb latitude longitude international local

api aws csv css gzip html http https iana iata iban icao ip iso jpeg jpg json jsonl markdown mime parquet pdf
png rfc rgb sku sql ssh svg tar tcp tsv txt uri url utc uuid xls xlsx xml yaml yml zip

account action address amount app application async asynchronous background branch business cache category
channel city class client colour color comment config configuration connection country customer data database
deploy deployment destination disk document domain email environment event export high host image import job
language link load locale location lock login low medium network normal note page phone plain platform port
priority process program project quantity queue reason reference region release report role scope search
server service session shell source state storage strategy stream subject sync synchronous target task team
template test ticket timeout topic total update upload urgent user view window asc desc ascending descending
draft public private internal external production prod staging dev standard express daily weekly monthly
closed pending active down busy full large slow temporary temporarily unavailable refuse refused reset log
authenticate authentication unauthorized unauthorised rate timed get post put patch delete replacement
formatted omitted payment ensure perform make sure multiply divide highest lowest semver newline wildcard
sensitive progress done mistake
"""
_KNOWN = frozenset(_WORDS.split())
_ALSO_NAMES = re.compile(
    r"(?i)max|min|page|penny|pence|miles|day|weeks|post|fields?|case|small|large|low|lower"
    r"|keys?|branch|close|foot|pound|major|minor|read|reading|bracket|colon|dash|dot|kelvin|yen"
)
_PIECES = re.compile(r"[_\-/]")
# A stemmer would let names in: it makes one word of "Doe" and "does".
_ENDINGS = [(ending, "") for ending in ("", "s", "es", "d", "ed", "ing")]
_ENDINGS += [("ies", "y"), ("ied", "y"), ("ing", "e")]


def is_common(word: str) -> bool:
    """Whether a word, or each part of one such as `start_date`, is in the vocabulary."""
    pieces = [piece for piece in _PIECES.split(word.lower()) if piece]
    return bool(pieces) and all(map(_is_known, pieces))


def may_be_a_name(word: str) -> bool:
    """Whether a word of the vocabulary is also what some people are called."""
    return bool(_ALSO_NAMES.fullmatch(word))


def _is_known(word: str) -> bool:
    bases = (word.removesuffix(ending) + base for ending, base in _ENDINGS if word.endswith(ending))
    return any(base in _KNOWN and (base == word or len(base) > 2) for base in bases)
