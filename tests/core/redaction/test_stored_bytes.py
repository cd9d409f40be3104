"""No secret reaches the database, by whichever way it comes."""

import hashlib
import json
import re

import pytest

from memoryforge_integrations import Guard
from tests.support import secret_forms as forms
from tests.support.stored_bytes import stored_bytes

SECRET = "Zq8vLmT4xw9Kp2"


def fresh(*place):
    """A secret of its own for each place, so that finding one does not hide another."""
    return f"Zq8v{hashlib.sha256(repr(place).encode()).hexdigest()[:16]}"


def leaked(url, secrets):
    stored = stored_bytes(url).lower()
    assert b"was refused" in stored
    return [secret for secret in secrets if secret.lower().encode() in stored]


def test_no_form_is_stored_from_an_argument_error_output_task_or_comment(forge, url):
    guard, secrets = Guard(forge, user="ann"), []

    def filled(form):
        secrets.append(fresh(len(secrets)))
        return form.replace("§", secrets[-1])

    def all_filled(some):
        return "\n\n".join(map(filled, some))

    every = [*forms.ANY_VALUE, *forms.UNLIKE_A_WORD, *forms.RANDOM]
    for number in range(0, len(every), 3):  # Three fit in a text that is not cut.
        some = every[number : number + 3]
        run = guard.run(all_filled(some))
        run.record(
            f"t{number}", {"input": all_filled(some)}, ValueError(f"It was refused:\n{all_filled(some)}")
        )
        run.record("read", {}, all_filled(some))
        run.finish(False, all_filled(some))
    for form, number in forms.NUMBERS:
        text = form.replace("§", number)
        guard.run(text).record("pay", {"body": text}, ValueError(text))
    for tool, args in forms.CALLS:
        args = json.loads(filled(json.dumps(args, ensure_ascii=False)))
        guard.run("Go").record(tool, args, ValueError(f"{secrets[-1]} was refused"))
        assert guard.run("Go").check(tool, args).hold
    assert leaked(url, secrets) == []
    stored = stored_bytes(url).decode(errors="replace")
    assert not [number for _, number in forms.NUMBERS if re.search(rf'[ "]{number}[ \\"]', stored)]


@pytest.mark.parametrize(
    ("tool", "args", "output", "secret"),
    [
        ("get_secret", {"name": "prod/db"}, "§", "correct horse battery"),
        ("get_secret", {"name": "prod/db"}, '{"name": "prod/db", "value": "§"}', SECRET),
        ("get_env", {"name": "DB_PASSWORD"}, "§", "hunter22"),
        ("bash", {"command": "gh auth token"}, "§\n", SECRET),
        ("bash", {"command": "cat .env"}, "DEBUG=1\nMAILER=§", SECRET),
        ("http", {"url": "/login"}, "200 OK\nSet-Cookie: sid=§; HttpOnly", SECRET),
    ],
)
def test_what_a_call_fetched_is_not_stored_when_it_is_used_later(forge, url, tool, args, output, secret):
    run = Guard(forge).run("Connect")
    run.record(tool, args, output.replace("§", secret))
    run.record("connect", {"with": secret}, ValueError(f"{secret} was refused"))
    assert run.check("connect", {"with": secret}).hold
    run.finish(False, f"{secret} is the old one")
    assert leaked(url, [secret]) == []


def test_a_secret_of_the_task_or_of_an_excluded_tool_is_not_stored_from_a_call(forge, url):
    run = Guard(forge, exclude=["get_secret"]).run("My password is marmalade. Sign in.")
    run.record("get_secret", {}, SECRET)
    run.record("press", {"field": 3, "entry": f"marmalade {SECRET}"}, ValueError("It was refused"))
    assert leaked(url, ["marmalade", SECRET]) == []


def test_a_secret_at_a_cut_is_not_stored_in_part(forge, url):
    key = "\n".join(fresh(line) * 3 for line in range(60))
    error = f"It was refused\n-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----"
    forge.experience.record("t", {"text": f"{'x ' * 990}password={SECRET}"}, error=error)
    assert leaked(url, ["Zq8v"]) == []


def test_a_result_keeps_its_words_and_loses_its_values(local_forge):
    def kept(output):
        return local_forge.experience.record("lookup", {}, output=output).output

    assert kept("3 orders in report2026.csv since 2026-01-05T10:00, for 1250.75") == (
        "3 orders in report2026.csv since 2026-01-05T10:00, for 1250.75"
    )
    values = f"ann@example.com, 415-555-0134, {SECRET} or Summer2026!"
    assert re.sub(r"\[value#\w{3}\]", "_", kept(values)) == "_, _, _ or _"
    assert kept("name | password\nann | marmalade") == "[REDACTED]"


def test_a_users_own_secrets_are_removed_and_calls_are_still_told_apart(forge, url):
    guard = Guard(forge, find_secrets=re.compile(r"EMP-\d+").findall)
    run = guard.run("Promote EMP-4471")
    run.record("promote", {"who": "EMP-4471"}, ValueError("EMP-4471 was refused"))
    assert run.check("promote", {"who": "EMP-4471"}).hold
    assert not guard.run("Promote EMP-9000").check("promote", {"who": "EMP-9000"}).hold
    assert leaked(url, ["EMP-"]) == []
    forge.experience.teach("fire", {"who": "EMP-1000"}, "Ask first.")
    assert [run.check("fire", {"who": who}).hold for who in ("EMP-1000", "EMP-1001")] == [True, False]


def test_settings_under_a_secrets_name_are_kept(local_forge):
    args = {"max_token": 90000, "auth": "oauth2", "pwd": "/srv/app", "credentials": "same-origin"}
    assert local_forge.experience.record("fetch", args, error="refused").args == args
