"""The secrets that a run has met. Its later calls, errors and comments may hold one unmarked."""

import itertools
from collections.abc import Callable, Iterable
from typing import TypeAlias

from ...redaction import is_unlike_a_word, secrets_in
from ...util.lru import LRU
from .call import MAX_ERROR, MAX_OUTPUT, MAX_TASK, Call, as_text, ends_of, leaves
from .output import fetched_secrets

FindSecrets: TypeAlias = Callable[[str], Iterable[str]] | None

_SECRETS_OF_A_RUN = 200


class RunSecrets:
    """They are kept in this process's memory only."""

    def __init__(self, by_run: LRU[dict[str, None]], namespace: str) -> None:
        """`by_run` is shared with other namespaces, so that dropping one's caches forgets no secret."""
        self._by_run, self._namespace = by_run, namespace

    def note(
        self,
        run: str | None,
        task: str,
        find: FindSecrets,
        call: Call | None = None,
        *,
        output: str = "",
        error: str = "",
    ) -> frozenset[str]:
        """Add those of a step of the run. Returns all that must be removed from what is stored of it."""
        asked = ends_of(task, MAX_TASK)
        returned = [*ends_of(output, MAX_OUTPUT), *ends_of(error, MAX_ERROR)]
        met = {secret for text in asked for secret in secrets_in(text)}
        # A file that sets a password to "test" is no reason to remove that word from the rest of the run.
        met.update(secret for text in returned for secret in secrets_in(text) if is_unlike_a_word(secret))
        if call:
            met |= call.secrets | fetched_secrets(call, output)
        key = self._namespace, run
        known = self._by_run.obtain(key, dict) if run is not None and met else self._by_run.get(key) or {}
        known.update(dict.fromkeys(met))
        for oldest in list(known)[:-_SECRETS_OF_A_RUN]:
            known.pop(oldest, None)
        if find:
            passed = (as_text(each) for leaf in leaves(call.args if call else {}) for each in leaf)
            met.update(secret for text in itertools.chain(asked, returned, passed) for secret in find(text))
        return frozenset(met).union(list(known))
