"""One cache of compiled SQL for all the tests' engines, each of which would compile everything again."""

from sqlalchemy import Engine
from sqlalchemy.util import LRUCache, immutabledict


class _ByKindOfDialect(LRUCache):
    """SQLAlchemy begins each key with the engine's own dialect object."""

    def get(self, key, default=None):
        return super().get((type(key[0]), *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


def share_between_engines():
    # The option is public, but there is no public way to give it to every engine.
    Engine._execution_options = immutabledict(compiled_cache=_ByKindOfDialect(2000))
