"""Taking a shell command line apart."""

import functools
import re

_EDGE = 4000  # Reports and complaints stand at the start or the end of an output.
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?\n\1\b", re.DOTALL)
_QUOTED = re.compile(r"'[^']*'|\"(?:[^\"\\]|\\.)*\"|\\.", re.DOTALL)
_SHELL_CALL = re.compile(r"\s*(?:\S*/)?(?:ba|z)?sh -l?c ['\"]?(.*?)['\"]?\s*", re.DOTALL)
_LAUNCHER = re.compile(
    r"^(?:\w+=\S*|sudo|env|time|nice|xargs(?: -\S+)*|timeout \S+|npx|(?:uv|poetry|pdm|npm|pnpm|yarn) run"
    r"|\S*python[\d.]*(?: -m)?|bundle exec)\s+(?=[^-])"
)
_PRINTS = re.compile(
    r"(cat|zcat|tail|head|less|more|nl|sed|awk|[efz]?grep|rg|echo|printf|true|journalctl|dmesg|jq"
    r"|git (show|log|diff|grep)|(docker|kubectl|docker compose) logs)( |$)"
)


@functools.lru_cache(maxsize=64)
def steps_in(command: str) -> tuple[str, ...]:
    """Each simple command of a command line, from its program's own name on. Never empty."""
    command = start_and_end(command)
    inner = _SHELL_CALL.fullmatch(command)
    bare = _QUOTED.sub("_", _HERE_DOCUMENT.sub(r"\2", inner[1] if inner else command))
    steps = []
    for step in filter(None, (each.strip(" ()") for each in re.split(r"&&|\|\|?|[;\n]", bare))):
        while launcher := _LAUNCHER.match(step):
            step = step[launcher.end() :]
        program, space, rest = step.partition(" ")
        steps.append(program.rpartition("/")[2] + space + rest)
    return tuple(steps) or ("",)


def prints_content(command: str) -> bool:
    """Whether the output may be a file's or a log's, or that of a step whose failure was passed over."""
    return bool(_PRINTS.match(steps_in(command)[-1]))


def start_and_end(text: str) -> str:
    """A long text less its middle, so that matching it takes a bounded time."""
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
