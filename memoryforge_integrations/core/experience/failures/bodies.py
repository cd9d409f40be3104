"""What structured data says of its call: a dictionary, a Python object, or either of them as text."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from ...util.words import words_of_name
from ..calls.call import Call, as_text, fields_of
from . import http
from .commands import Exit, split_streams
from .reading import Reading, failure

Body = dict[str, Any]  # By the words of each key, so that `exitCode` and `exit_code` are one.

_LONGEST_LITERAL = 50_000  # Python's parser is slow, and an error is short.
_OBJECT_REPR = re.compile(r"[A-Za-z_][\w.]*\(\w+=.*\)", re.DOTALL)
_PYDANTIC_STR = re.compile(r"[a-z_]+=\S.*", re.DOTALL)

_FLAGS = ("ok", "success", "succeeded", "successful", "is success")
_EXIT_CODES = ("exit code", "exitcode", "returncode", "return code", "exit status")
_EXIT_CODES_BESIDE_STREAMS = ("rc", "code", "status")
_STREAMS = ("stdout", "output", "aggregated output", "result")
_STATUS_CODES = ("status code", "http status", "http status code", "http code", "status")
_PAYLOADS = ("body", "json", "text", "content", "response", "data")
_ERRORS = re.compile(
    r"errors?|err|errmsg|exception|fault|err(or)? (messages?|msg|code|text|description|details?|reason|info)"
)
_FAILED_STATES = ("error", "fail", "failed", "failure", "rejected", "invalid", "denied")
_DESCRIPTIONS = re.compile(
    r"(error|err|exception)\b.*|errors|errmsg|errcode|message|msg|details?|reason|description|title"
    r"|type|code|status( code)?"
    r"|instance|hint|suggestions?|timestamp|path|jsonrpc|extensions|meta(data)?|documentation url|traceback"
    r"|retry.*|(request|trace|correlation) id|response metadata|" + "|".join(_FLAGS)
)
_NO_ERROR = re.compile(r"(?i)\W*+(none|null|nil|ok|no errors?|n/a|false|0+|success)?\W*")
_GOOD_NEWS = re.compile(
    r"(?i)(?!.*\b(not?|cannot|never|already|invalid|must|only|has been deleted)\b)"
    r".*\b(ok|success\w*|done|created|deleted|updated|removed|saved|sent|added|accepted|queued|logged \w+)\b"
)


def fields_in(value: Any) -> Mapping[Any, Any] | None:
    """The fields of a mapping or an object, also from its JSON or its repr."""
    value = fields_of(_parsed(value) if isinstance(value, str) else value)
    if not isinstance(value, Mapping) and hasattr(value, "returncode"):
        return {
            name: getattr(value, name, None) for name in ("returncode", "stdout", "stderr", "args", "cmd")
        }
    return value if isinstance(value, Mapping) else None


def body_in(value: Any) -> Body | None:
    if (fields := fields_in(value)) is None:
        return None
    return {words_of_name(key) or key: item for key, item in fields.items() if isinstance(key, str)}


def exit_of(body: Body) -> Exit | None:
    """How a program ended, unless the body is a record of some other job."""
    inner = body_in(body.get("metadata") or body.get("outcome")) or {}
    keys = _EXIT_CODES + (_EXIT_CODES_BESIDE_STREAMS if body.keys() & {"stdout", "stderr"} else ())
    codes = (_number(each.get(key)) for each in (body, inner) for key in keys)
    code = next((each for each in codes if each is not None and each != HTTPStatus.OK), None)
    if code is None or (_has_an_id(body) and not body.keys() & {*_STREAMS, "stderr"}):
        return None
    stdout = next((body[key] for key in _STREAMS if body.get(key)), "")
    stderr = body.get("stderr") or body.get("error") or ""
    return Exit(code, _decoded(stdout), _decoded(stderr)) if stderr else split_streams(code, _decoded(stdout))


def flag_of(body: Body) -> bool | None:
    """Whether the call worked, if the body says so outright."""
    if body.get("is error") is True:
        return False
    flags = [body.get(key) for key in _FLAGS] + [body.get("status") if "message" in body else None]
    said = (str(flag).lower() for flag in flags if isinstance(flag, bool | str))
    return next((flag == "true" for flag in said if flag in ("true", "false")), None)


def read_body(body: Body, text: str, call: Call) -> Reading | None:
    """None if the body shows no sign of failure."""
    if flag_of(body):
        return Reading("worked", text, stated=True)
    if body.get("timed out") is True and "stdout" in body:
        return failure("The command timed out.")
    asked = set(map(words_of_name, call.args))
    payload = [
        key for key in body if _has_data(body[key]) and not (key in asked or _DESCRIPTIONS.fullmatch(key))
    ]
    state = str(body.get("status") or body.get("state") or body.get("result") or "").lower()
    # A job, a payment or a log entry that failed is data, and the call that fetched it worked.
    is_record = _has_an_id(body) and "jsonrpc" not in body and (len(payload) > 1 or state.startswith("fail"))
    errors = [key for key in body if _ERRORS.fullmatch(key) and _is_an_error(body[key])]

    if status := _http_status(body):
        said = next((body[key] for key in _PAYLOADS if body.get(key)), text)
        found = failure(http.error_text(status, _decoded(said)))
    elif flag_of(body) is False:
        found, is_record = failure(text), is_record and not errors
    elif set(errors) - {"errors"} or (state == "error" and "message" in body) or _is_a_problem_report(body):
        found, is_record = failure(text), is_record or state in ("ok", "success")
    elif errors or state in _FAILED_STATES:
        # Beside data, these are a validator's findings, a partial result or the state of something else.
        found, is_record = failure(text), is_record or bool(payload)
    else:
        return None
    return Reading("doubtful", text) if is_record else found


def inner_result(body: Body) -> Any:
    """What a body only wraps, such as `{"result": ...}` or a response with status 200."""
    if any(type(body.get(key)) is int and 200 <= body[key] < 300 for key in _STATUS_CODES):
        return next((body[key] for key in _PAYLOADS if isinstance(body.get(key), Mapping)), None)
    keys = body.keys() - {"documentation url"}
    return (
        body[keys.pop()] if len(keys) == 1 and keys <= {"result", "output", "message", "response"} else None
    )


def lone_error(value: Any) -> Mapping[Any, Any] | None:
    """The error that a tool which must return a list gives as its only item."""
    if isinstance(value, str) and value.startswith("[{") and value.endswith("}]"):
        value = [value[1:-1]]
    if not isinstance(value, list) or len(value) != 1 or not (body := body_in(value[0])):
        return None
    is_an_error = any(map(_ERRORS.fullmatch, body)) and all(map(_DESCRIPTIONS.fullmatch, body))
    return fields_in(value[0]) if is_an_error else None


def is_empty(value: Any) -> bool:
    """Whether a search's result holds nothing."""
    if (body := body_in(value)) is not None:
        lists = [item for key, item in body.items() if isinstance(item, list) and not _ERRORS.fullmatch(key)]
        return not any(lists) if lists else not body
    return as_text(value).strip() in ("", "[]", "()", "null", "None")


def _http_status(body: Body) -> int | None:
    keys = (*_STATUS_CODES, *(["code"] if body.keys() & {"message", "msg"} else []))
    return next(filter(http.is_error, (_number(body.get(key)) for key in keys)), None)


def _number(value: Any) -> int | None:
    if isinstance(value, str) and re.fullmatch("-?[0-9]{1,3}", value):
        return int(value)
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def _is_a_problem_report(body: Body) -> bool:
    """FastAPI's lone `detail`, or the fields of RFC 9457."""
    if body.keys() == {"detail"}:
        return bool(body["detail"]) and not (
            isinstance(body["detail"], str) and _GOOD_NEWS.match(body["detail"][:1000])
        )
    has_a_kind = bool(re.match(r"https?://|about:blank|urn:|/(problem|error)", str(body.get("type"))))
    return has_a_kind and "title" in body and body.keys() <= {"type", "title", "detail", "instance"}


def _is_an_error(value: Any) -> bool:
    # A number is a count or a measurement.
    if isinstance(value, str):
        return not _NO_ERROR.fullmatch(value)
    if isinstance(value, Mapping):  # Some APIs always send one, with a code of 0.
        return any(item and not _NO_ERROR.fullmatch(as_text(item)) for item in value.values())
    return value is True or isinstance(value, BaseException) or (isinstance(value, list) and bool(value))


def _has_data(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(item is not None for item in value.values())
    return value is not None and not (isinstance(value, str | list) and not value)


def _has_an_id(body: Body) -> bool:
    return any(key.split()[-1:] in (["id"], ["uuid"]) and not _DESCRIPTIONS.fullmatch(key) for key in body)


def _decoded(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else as_text(value)


def _parsed(text: str) -> Any:
    text = text.strip()
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    elif _PYDANTIC_STR.fullmatch(text[:_LONGEST_LITERAL]):
        text = f"Model({re.sub(r' (?=[a-z_]+=)', ', ', text)})"
    elif not _OBJECT_REPR.fullmatch(text):
        return None
    if len(text) > _LONGEST_LITERAL:
        return None
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of unknown escapes.
        node = ast.parse(text, mode="eval").body
        if isinstance(node, ast.Call):
            return {each.arg: _literal(each.value) for each in node.keywords}
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return {key.value: _literal(value) for key, value in pairs if isinstance(key, ast.Constant)}
    return None


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):  # A date, say.
        return ast.unparse(node)
