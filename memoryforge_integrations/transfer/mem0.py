"""The memories that mem0 exports. Each owner's go into a namespace of their own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, time, timedelta
from typing import Any

from ..core.errors import InvalidInputError
from ..core.storage.admin.dump_rows import DumpRecord
from ..core.validation import checked_metadata, checked_namespace
from . import facts
from .dates import DateReader
from .json_lines import InputValue

USER = "{user}"  # In `--namespace`, it stands for each owner.

_OWNERS = {"user_id": "", "run_id": "run:", "agent_id": "agent:"}  # The first that a record has counts.
_DERIVED = ("hash", "score")


def is_an_export(items: Callable[[], Iterable[InputValue]], columns: Sequence[str]) -> bool:
    """Whether the texts are under `memory`, and any has an owner or an expiry."""
    for fields in (facts.by_name(item.value) for item in items()):
        if facts.text_column_of(fields, columns) != "memory":
            return False
        if fields.keys() & {*_OWNERS, "expiration_date"}:
            return True
    return False


def notes_on_mixing(items: Iterable[InputValue], namespace: str) -> list[str]:
    """For a file that is no export, and so goes into one namespace, whoever its facts belong to."""
    users = set()
    for fields in (facts.by_name(item.value) for item in items):
        user = fields.get("user_id", facts.by_name(fields.get("metadata")).get("user_id"))
        if user not in (None, ""):
            users.add(str(user))
        if len(users) > 1:
            return [
                f"The facts name several users, and all who use {namespace!r} see them all. Users are kept "
                "apart if the text is under `memory`, beside `user_id`."
            ]
    return []


class Export:
    def __init__(self, items: Callable[[], Iterable[InputValue]], namespace: str | None) -> None:
        base = namespace or "default"
        self._pattern = base if USER in base else f"{base}/{USER}"
        self._shared = "default" if USER in base else base
        self._facts: defaultdict[str, list[InputValue]] = defaultdict(list)
        dates = DateReader(lambda: (value for item in items() for value in _dates(facts.by_name(item.value))))
        for item in items():
            try:
                fields = facts.by_name(item.value)
                self._facts[self._namespace(fields)].append(replace(item, value=_fact(fields, dates)))
            except InvalidInputError as error:
                raise item.error(str(error).rstrip(".")) from None

    def records(self) -> Iterator[DumpRecord]:
        for namespace, items in self._facts.items():
            yield from facts.records(items.copy, namespace)

    def notes(self) -> list[str]:
        notes = []
        if owned := next((name for name in self._facts if name != self._shared), None):
            notes.append(f"Each user has a namespace of their own, such as forge.scope({owned!r}).")
        if shared := self._facts.get(self._shared):
            notes.append(
                f"Memories that name no user, seen by all who use {self._shared!r}: {len(shared):,}."
            )
        return notes

    def _namespace(self, fields: dict[str, Any]) -> str:
        key = next((key for key in _OWNERS if fields.get(key) not in (None, "")), None)
        if key is None:
            return self._shared
        if type(fields[key]) not in (str, int):
            raise InvalidInputError(f"`{key}` must be text, not {fields[key]!r:.40}.")
        name = self._pattern.replace(USER, f"{_OWNERS[key]}{fields[key]}")
        return checked_namespace(name)


def _dates(fields: dict[str, Any]) -> list[Any]:
    return [fields.get(key) for key in ("created_at", "updated_at", "expiration_date")]


def _fact(fields: dict[str, Any], dates: DateReader) -> dict[str, Any]:
    rest = {
        key: value for key, value in fields.items() if value not in (None, "", []) and key not in _DERIVED
    }
    if "memory" not in rest:
        raise InvalidInputError("It has no `memory`.")
    fact = {"text": rest.pop("memory"), "id": rest.pop("id", None)}
    if "updated_at" in rest:
        rest["updated_at"] = dates.read(rest["updated_at"], "updated_at").astimezone(UTC).isoformat()
    if created := rest.pop("created_at", rest.get("updated_at")):
        fact["created_at"] = dates.read(created, "created_at")
    if last_day := rest.pop("expiration_date", None):
        end = dates.read(last_day, "expiration_date")
        # mem0 shows a memory all through that day, in UTC. Its last possible day means never.
        if end.year < 9999:
            fact["expires_at"] = end + timedelta(days=end.time() == time())
    own = checked_metadata(facts.unquoted("metadata", rest.pop("metadata", None)))
    return fact | {"metadata": rest | own}
