"""The errors that MemoryForge raises. Each message says what to do next."""

_IDS_SHOWN = 20


class MemoryForgeError(Exception):
    """The root of every error that this package raises."""


def with_batch_item(batch_item: str | int, error: MemoryForgeError) -> MemoryForgeError:
    """Note on the error which item of a batch caused it, by the item's id or its position."""
    vars(error)["batch_item"] = batch_item
    return error


def batch_item_of(error: MemoryForgeError) -> str | int | None:
    return vars(error).get("batch_item")


class InvalidInputError(MemoryForgeError, ValueError):
    """An argument or a file cannot be used. Nothing was written."""


class StorageError(MemoryForgeError):
    """The database refused an operation or could not be reached."""


class SchemaError(StorageError):
    """The tables are missing, or belong to another release."""


class EmbedderError(MemoryForgeError):
    """The embedder failed, or is not the one that the store was written with."""


class ReadOnlyError(InvalidInputError):
    """A snapshot, or a read-only view of a branch, was asked to change."""


class MergeConflictError(MemoryForgeError):
    """Both sides of a merge changed the memories in `ids`, and differently. Nothing was written."""

    def __init__(self, ids: list[str]) -> None:
        super().__init__(ids)
        self.ids = ids

    def __str__(self) -> str:
        rest = f" and {len(self.ids) - _IDS_SHOWN:,} more" if len(self.ids) > _IDS_SHOWN else ""
        return (
            f"Both sides changed {', '.join(map(repr, self.ids[:_IDS_SHOWN]))}{rest}. Nothing was merged. "
            "Make them agree, or choose whose to keep: set on_conflict (--on-conflict) to 'ours' or 'theirs'."
        )


def for_log(error: BaseException) -> str:
    """An error's message, less an embedder's own words, which may repeat the text or a key."""
    if isinstance(error, EmbedderError) and error.__cause__:
        return f"The embedder failed with {type(error.__cause__).__name__}."
    return str(error)
