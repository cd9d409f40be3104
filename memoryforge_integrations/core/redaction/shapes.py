"""Secrets that are known by their own form, or by their place in a URL, a command or a statement.

Each pattern begins with fixed text and reads a bounded stretch, or reads each character once.
"""

import functools
import re
from collections.abc import Iterator

from .named import BREAK, QUOTE, Span, to_its_end, value_at
from .names import Secrecy, is_secret_name, mentions_secrets
from .values import fits, is_random, is_stand_in, is_unlike_a_word

# Up to a later word of the same command, also over lines that end in a backslash.
_IN_COMMAND = r"""(?>'[^']{0,400}+'|"[^"]{0,400}+"|\\\r?\n|&(?!&)|[^|;&\n]){0,400}?\s"""
_USER = rf"(?:{QUOTE})?[^\s:'\"]{{0,100}}:"
# By a word that the text must hold: what comes just before a secret.
_LEADS = {
    word: re.compile(f"{lead}+" if lead.endswith(" ") else lead)
    for words, lead in {
        "curl": rf"curl\b{_IN_COMMAND}(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user)[ =]?{_USER}",
        "--auth http": rf"(?:--auth|\bhttps? {_IN_COMMAND}?-a)[ =]{_USER}",
        "mysql mariadb": rf"(?<!name )(?:mysql|mariadb)(?:dump|admin)?\b{_IN_COMMAND}-p(?=\S)",
        "redis-cli valkey-cli": rf"(?:redis|valkey)-cli\b{_IN_COMMAND}(?:-a|AUTH|auth) ",
        "sshpass": r"sshpass -p ?",
        "login": rf"(?:docker|podman|az|oc|cf|registry) login{_IN_COMMAND}-p ",
        "mongo": rf"(?<![^\s'\"])mongo(?:sh|dump|restore)?(?= ){_IN_COMMAND}-p (?!\d+:\d)",
        "sqlcmd mosquitto_ zip": rf"(?:sqlcmd|mosquitto_[ps]ub|zip)\b{_IN_COMMAND}-P ",
        "ldap": rf"ldap(?:search|add|modify|delete|whoami)\b{_IN_COMMAND}-w ",
        "htpasswd": r"htpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,100} ",
        "smbclient": rf"smbclient\b{_IN_COMMAND}-U [^\s%]{{1,100}}%",
        "sqlplus jdbc:oracle": r"(?:sqlplus (?:-\w )?|jdbc:oracle:thin:)\w{1,60}/",
        "openssl": rf"openssl\b{_IN_COMMAND}(?:-pass(?:in|out)? pass:|-k )",
        "vault": r"vault login (?![-\w]{1,30}=|-)",
        "identified": rf"IDENTIFIED BY (?!PASSWORD)|(?i:identified (?:with \w{{1,40}} )?by) (?={QUOTE})",
        "securestring": rf"ConvertTo-SecureString (?:-String )?|SecureString(?= ){_IN_COMMAND}--value ",
        "secret": rf"gh secret set{_IN_COMMAND}(?:-b|--body)[ =]",
        ".login(": rf"\.login\([^,()\n]{{1,100}}, ?(?={QUOTE})",
        "crypt(": rf"\bcrypt\((?={QUOTE})",
    }.items()
    for word in words.split()
}
# The same for whole forms, of which group 1 is the secret.
_FORMS = {
    word: re.compile(form)
    for words, form in {
        "private": r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z))",
        "-----end": r"\A([\w+/=\s]*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY-----)",  # A key whose start was cut.
        "eyj": r"(?<![\w-])(eyJ[\w-]{10,}+\.[\w.-]{10,})",
        "bearer": r"(?i)\bbearer +((?=[a-z._~+/-]{0,40}[\d=]|[\w.~+/-]{24})[\w.~+/-]{8,}=*)",
        "hooks.": r"hooks\.(?:slack|zapier)\.com/\w{1,12}/([\w/]{12,})",
        "webhooks/": r"discord(?:app)?\.com/api/webhooks/\d{1,30}/([\w-]{20,})",
        ":aa": r"(?<!\d)(\d{8,10}:AA[\w-]{30,})",  # Telegram's.
        "$2 $argon2": r"(\$(?:2[aby]\$\d\d|argon2\w{1,2})\$[\w./$=,+]{20,})",
        "@tcp(": r"(?<![^\s'\"=])\w{1,60}:(\S{1,200}?)@tcp\(",
        "--password-stdin sudo --with-token": (
            r"(?:echo|printf) (?:-n )?['\"]?([^\s'\"|]{1,300})['\"]? ?\| ?"
            r"(?:sudo -S|[^|\n]{0,200}--(?:password-stdin|with-token))"
        ),
        ":5432:": r"(?<![^\s'\"])[\w.*-]{1,100}:5432:[\w*]{1,60}:[\w*]{1,60}:([^\s'\"]{1,200})",
        "chpasswd": r"echo ['\"]?\w{1,60}:([^\s'\"|]{1,200})['\"]? ?\| ?(?:sudo )?chpasswd",
    }.items()
    for word in words.split()
}
# In a sentence, group 1 is a secret only if it is no ordinary word.
_WORD = r"['\"`]?([^\s'\"`]{5,100}[^\s'\"`.,;)])"
_SAID = {
    word: re.compile(form, re.IGNORECASE)
    for words, form in {
        "log sign cred": (
            r"\b(?:(?:log|sign)(?:ged|ed)?[ -]?(?:in|on)(?:to)?|credentials|creds)\b[^\n]{0,60}?"
            rf"(?:\bas \S{{1,60}} (?:with|using) "
            rf"|\b(?:as|with|are|is|using):? [\w.@-]{{1,60}}(?: ?/ ?|:)(?!/)){_WORD}"
        ),
        "pass token key": (
            rf"(?<!\S){_WORD}['\"`]? (?:as|is|for) (?:the|my|your) (?:\w+ )?(?:password|token|api key)\b"
        ),
    }.items()
    for word in words.split()
}
_USER_IN_URL = re.compile(
    r"://([^\s/:@'\"]{0,300}+)(?::(?!\d{1,5}[/?])([^\s'\"]{1,300}?))?@(?=[\w.\[\]:%,-]{1,300}+(?![@!$^*]))"
)
_INSERT = re.compile(r"(?i)\(([\w\s,\"`]{1,600})\)\s{0,20}values\s{0,20}(?=\()")
_SQL_VALUE = re.compile(r"[\s,(]{0,40}('(?:[^']|''){0,2000}+'|(?:[^,()']|\([^()]{0,200}\)){1,200}+)\)?")
# SQLAlchemy's and pydantic's errors give a value apart from its name.
_BOUND = re.compile(r"\[SQL: ([^\]]{1,2000}+)\]\s{1,4}\[parameters: ([^\]]{1,2000}+)")
_TEXT_IN_QUOTES = re.compile(r"'([^'\s\\]{1,300}+)'")
_INVALID_FIELD = re.compile(r"(?<!\w)(\w{1,60}+)\s{3,6}[^\[\n]{1,200}+\[type=\w{1,60}, input_value=")
_MANIFEST = re.compile(rf"\b(?:stringData|data):((?:[\n{BREAK}]+ +[\w.-]+: [^\n{BREAK}]+)+)")
_MANIFEST_VALUE = re.compile(rf": ['\"]?([^\n'\"{BREAK}]+)")
_CARD = re.compile(
    r"(?<![\w.-])(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d\d([ -]?)\d{4}\1\d{4}\1\d{4}"
    r"|3[47]\d\d([ -]?)\d{6}\2\d{5})(?![\w-]|\.\d)"
)
_FOUR_DIGITS = re.compile(r"\d\d\d\d[ -]?\d\d\d\d")
_LONG_WORD = re.compile(r"[A-Za-z0-9_.-]{20,}")
_ONLY_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[_.-]|\d{1,4}+(?![A-Za-z\d]))++")
# Most vendors' keys are a short prefix and a long random part. In hexadecimal that may as well be an id.
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:[a-z][a-z0-9]{1,7}[_.-](?:[a-z0-9]{2,6}[_-])?(?=\w{0,30}[A-Z])(?=\w{0,30}[a-z])[A-Za-z0-9]{30}"
    r"|(?:sk|rk|key|secret|token|pat|hf|shp[a-z]{2}|do[opr])[_-](?:[a-z0-9]{2,6}[_-]){0,2}[A-Za-z0-9]{24}|dapi[0-9a-f]{32})"
)
_LONGEST_KEY = 200


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    for lead in {lead for word, lead in _LEADS.items() if word in lowered}:
        position = 0
        while found := lead.search(text, position):
            span, is_quoted = value_at(text, found.end())
            span = span if is_quoted else to_its_end(text, span)
            position = span[1]
            if not is_stand_in(text[slice(*span)]):
                yield span
    for form in {form for word, form in _FORMS.items() if word in lowered}:
        yield from (found.span(1) for found in form.finditer(text) if not is_stand_in(found[1]))
    for form in {form for word, form in _SAID.items() if word in lowered}:
        yield from (found.span(1) for found in form.finditer(text) if is_unlike_a_word(found[1]))
    if "@" in text:
        yield from _in_urls(text)
    if "values" in lowered:
        yield from _in_inserts(text)
    if "[parameters: " in text or "input_value=" in text:
        yield from _in_errors(text)
    if "kind: secret" in lowered:
        for block in _MANIFEST.finditer(text):
            yield from (found.span(1) for found in _MANIFEST_VALUE.finditer(text, *block.span(1)))
    if _FOUR_DIGITS.search(text):
        yield from (found.span() for found in _CARD.finditer(text) if _passes_luhn(found[0]))
    yield from _vendors_keys(text)


def _in_urls(text: str) -> Iterator[Span]:
    for found in _USER_IN_URL.finditer(text):
        if found[2] and found[2] != "x-oauth-basic" and not is_stand_in(found[2]):
            yield found.span(2)
        if is_random(found[1]) or (
            not found[2]
            and text.endswith(("http", "https"), 0, found.start())
            and fits(found[1], Secrecy.LIKELY)
        ):
            yield found.span(1)


def _in_inserts(text: str) -> Iterator[Span]:
    position = 0
    while found := _INSERT.search(text, position):
        columns, position = [is_secret_name(name.strip()) for name in found[1].split(",")], found.end()
        number = 0
        while any(columns) and (value := _SQL_VALUE.match(text, position)):
            if columns[number % len(columns)] and value[1][0] == "'" and not is_stand_in(value[1][1:-1]):
                yield value.start(1) + 1, value.end(1) - 1
            number, position = number + 1, value.end()
            if not text.startswith(",", position):
                break


def _in_errors(text: str) -> Iterator[Span]:
    for found in _BOUND.finditer(text):
        values = _TEXT_IN_QUOTES.finditer(text, *found.span(2)) if mentions_secrets(found[1]) else ()
        yield from (each.span(1) for each in values if is_unlike_a_word(each[1]))
    yield from (
        value_at(text, each.end())[0] for each in _INVALID_FIELD.finditer(text) if is_secret_name(each[1])
    )


def _vendors_keys(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        if not _ONLY_WORDS.fullmatch(word[0]):
            # Only its start is searched, which keeps the time linear whatever the rules are.
            start = word[0][:_LONGEST_KEY]
            found = _maintained_rules().search(start) or _PREFIXED.search(start)
            if found and not _ONLY_WORDS.fullmatch(found[0]):
                yield word.start() + found.start(), word.start() + len(word[0].rstrip("."))


@functools.cache
def _maintained_rules() -> re.Pattern[str]:
    """LangSmith's rules for vendors' keys. The others, which have groups, take quadratic time."""
    # Imported at first use, as it takes about as long as the rest of the package.
    from langsmith.anonymizer import DEFAULT_SECRET_RULES

    patterns = (rule["pattern"] for rule in DEFAULT_SECRET_RULES)
    return re.compile(f"(?<![A-Za-z])(?:{'|'.join(each.pattern for each in patterns if not each.groups)})")


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
