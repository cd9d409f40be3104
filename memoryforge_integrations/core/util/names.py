import functools
import re

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@functools.lru_cache(maxsize=4096)
def words_of_name(name: str) -> str:
    """The same words for Api-Key, api_key and apiKey."""
    return " ".join(_NAME_WORD.findall(name[-60:])).lower()
