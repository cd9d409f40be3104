"""The errors that MemoryForge raises. Each message says what to do next."""


class MemoryForgeError(Exception):
    """The root of every error that this package raises."""


class InvalidInputError(MemoryForgeError, ValueError):
    """An argument or a file cannot be used. Nothing was written."""


class StorageError(MemoryForgeError):
    """The database refused an operation or could not be reached."""


class SchemaError(StorageError):
    """The tables are missing, or belong to another release."""


class EmbedderError(MemoryForgeError):
    """The embedder failed, or is not the one that the store was written with."""
