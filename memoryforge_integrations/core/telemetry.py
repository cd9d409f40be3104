"""OpenTelemetry spans and counters. With no provider set, they cost two look-ups and load nothing."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from .redaction import LOOKAHEAD, redact

P = ParamSpec("P")
T = TypeVar("T")

Attributes = Mapping[str, Any]

_SCOPE = "memoryforge"
_CAPTURE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_MAX_TEXT = 4000


def traced(name: str, describe: Callable[..., Attributes]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a span of each call. `describe` is given its result and then its arguments, and may `count`."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def observed(*args: P.args, **kwargs: P.kwargs) -> T:
            if (provider := _provider("opentelemetry.trace", "get_tracer_provider")) is None:
                result = function(*args, **kwargs)
                if _provider("opentelemetry.metrics", "get_meter_provider"):
                    describe(result, *args, **kwargs)
                return result
            # An exception's message may quote the user, so only its type is kept.
            quiet = {"record_exception": False, "set_status_on_exception": False}
            with _tracer(provider).start_as_current_span(name, **quiet) as span:
                try:
                    result = function(*args, **kwargs)
                except Exception as error:
                    from opentelemetry.trace import StatusCode

                    span.set_attribute("error.type", type(error).__name__)
                    span.set_status(StatusCode.ERROR)
                    raise
                described = describe(result, *args, **kwargs)
                span.set_attributes({key: value for key, value in described.items() if value is not None})
                return result

        return observed

    return decorate


def count(name: str, attributes: Attributes, amount: int = 1) -> None:
    if provider := _provider("opentelemetry.metrics", "get_meter_provider"):
        _counter(provider, name).add(amount, attributes)


def if_captured(text: str) -> str | None:
    """None, unless the switch that OpenTelemetry's GenAI instrumentations share is on."""
    is_on = os.environ.get(_CAPTURE_TEXT, "").lower() in ("true", "span_only", "span_and_event")
    return redact(text[: _MAX_TEXT + LOOKAHEAD])[:_MAX_TEXT] if is_on and text else None


def memory_span(operation: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a search or a write, by its GenAI name. A list or a number that it returns counts its records."""

    def describe(result: object, *args: object, **_: object) -> Attributes:
        count("memoryforge.memory.operations", {"gen_ai.operation.name": operation})
        queries = (each for each in args if isinstance(each, str) and operation == "search_memory")
        records = len(result) if isinstance(result, list) else result if isinstance(result, int) else None
        return {
            "gen_ai.operation.name": operation,
            "gen_ai.memory.record.count": records,
            "gen_ai.memory.query.text": if_captured(next(queries, "")),
        }

    return traced(operation, describe)


def _provider(api: str, getter: str) -> Any:
    """The application's, or None. Nobody has set one if the API is not loaded, and its own do nothing."""
    if (get := getattr(sys.modules.get(api), getter, None)) is None:
        return None
    provider = get()
    return None if type(provider).__module__.startswith(api) else provider


@functools.lru_cache(maxsize=1)
def _tracer(provider: Any) -> Any:
    return provider.get_tracer(_SCOPE)


@functools.lru_cache(maxsize=32)
def _counter(provider: Any, name: str) -> Any:
    return provider.get_meter(_SCOPE).create_counter(name)
