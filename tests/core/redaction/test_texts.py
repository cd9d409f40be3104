"""The redactor finds the ordinary forms of a secret, and leaves the text around them."""

import json

import pytest

from memoryforge_integrations.core.redaction import redact, secrets_in
from tests.support import secret_forms as forms

WORD, CHOSEN, RANDOM = "marmalade", "Tr0ub4dor!x", "Zq8vLmT4xw9Kp2Rd7sNb"
CASES = [
    *((form, (WORD, CHOSEN, RANDOM)) for form in forms.ANY_VALUE),
    *((form, (CHOSEN, RANDOM)) for form in forms.UNLIKE_A_WORD),
    *((form, (RANDOM,)) for form in forms.RANDOM),
    *((form, (number,)) for form, number in forms.NUMBERS),
]


@pytest.mark.parametrize(("form", "secrets"), CASES)
def test_a_secret_is_removed_also_from_inside_a_json_string(form, secrets):
    for secret in secrets:
        text = form.replace("§", secret)
        for each in (text, json.dumps({"text": text}, ensure_ascii=False)):
            redacted = redact(each)
            assert not any(secret[start : start + 4] in redacted for start in (0, len(secret) - 4))
            assert redact(redacted) == redacted


@pytest.mark.parametrize("text", forms.HARMLESS)
def test_a_look_alike_is_kept(text):
    assert redact(text) == text
    assert not secrets_in(json.dumps({"text": text}))


@pytest.mark.parametrize(
    "form",
    [
        "curl -u ann:§ https://shop.io",
        "postgresql://app:§@db/shop?sslmode=require",
        '{"user": "ann", "password": "§", "port": 5432}',
        "a=1&client_secret=§&scope=read",
        "Set-Cookie: sid=§; Path=/; Max-Age=3600",
        "Authorization: Bearer § was refused",
    ],
)
def test_nothing_but_the_secret_is_removed(form):
    assert redact(form.replace("§", RANDOM)) == form.replace("§", "[REDACTED]")


def test_a_known_secret_is_removed_in_each_spelling_but_not_from_inside_a_word():
    assert redact("a%26b+c1 YSZiIGMx", frozenset({"a&b c1"})) == "[REDACTED] [REDACTED]"
    assert redact("postgres, postgresql", frozenset({"postgres"})) == "[REDACTED], postgresql"


def test_a_part_of_a_text_has_no_piece_of_a_secret():
    text = f"x password={RANDOM} y"
    parts = {redact(text, end=cut) + redact(text, start=cut) for cut in range(12, 31)}
    assert parts == {"x password=[REDACTED][REDACTED] y"}


@pytest.mark.parametrize("piece", ["a.", "a-", "eyJ-", "\\", "-----BEGIN PRIVATE KEY-----", "token='"])
def test_a_text_that_would_take_minutes_in_quadratic_time_is_read_to_its_end(piece):
    text = piece * (200_000 // len(piece)) + f"\npassword={RANDOM}"
    assert RANDOM not in redact(text)
