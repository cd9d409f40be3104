"""Give a real model's agent tasks whose tools have hidden quirks, with and without failure memory.

    make bench-agents                                     the nine open worlds, in every arm
    make bench-agents ARGS="sms --arms memory --show"     one world, with its conversations
    make bench-agents ARGS="--all --model PROVIDER:NAME"  another model, with the held-out worlds too

Arms
    none      no memory
    pasted    the earlier tasks' failed calls, errors and complaints follow the request
    memory    FailureMemoryMiddleware with its defaults, from an empty store for each world

Each world has five tasks, each in a fresh conversation. The first is not counted.
    Success           exactly the wanted actions took effect
    Right first time  and no call failed or was held
    Wrong actions     actions that took effect and were not wanted

The default model, SmolLM2-1.7B-Instruct, runs on the CPU and is a 3.4 GB download at first use.
Every model's replies are kept in memoryforge/bench-agents under your cache folder.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator

from langchain.chat_models import init_chat_model

from . import table
from .arms import ARMS, ModelFor, counted
from .attempts import Attempt, Score
from .cache import Replies
from .held_out import HELD_OUT
from .small_model import SmallModel
from .worlds import WORLDS


def main() -> None:
    worlds = {world.name: world for world in WORLDS + HELD_OUT}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=f"any of {', '.join(worlds)}")
    parser.add_argument("--arms", default=",".join(ARMS), help="default: %(default)s")
    parser.add_argument("--model", help="a name for init_chat_model; install its provider's package")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--held-out", action="store_true", help="the four worlds set apart from tuning")
    group.add_argument("--all", action="store_true", help="the open and the held-out worlds")
    parser.add_argument("--show", action="store_true", help="print each conversation to standard error")
    arguments = parser.parse_args()
    totals = dict.fromkeys(arguments.arms.split(","), Score())
    if unknown := set(arguments.worlds) - set(worlds):
        parser.error(f"there is no world {min(unknown)!r}")
    if unknown := set(totals) - set(ARMS):
        parser.error(f"there is no arm {min(unknown)!r}")
    if arguments.worlds and (arguments.held_out or arguments.all):
        parser.error("name worlds, or give --held-out or --all, but not both")
    default = WORLDS + HELD_OUT if arguments.all else HELD_OUT if arguments.held_out else WORLDS
    chosen = [worlds[name] for name in arguments.worlds] or default

    model_for = models(arguments.model)
    print(table.HEADER, flush=True)
    for world in chosen:
        for arm in totals:
            attempts = ARMS[arm](world, model_for)
            score = counted(shown(attempts, f"{world.name}, {arm}") if arguments.show else attempts)
            totals[arm] += score
            print(table.row(world.name, arm, score), flush=True)
    if len(chosen) > 1:
        for arm, score in totals.items():
            print(table.row("**Total**", arm, score))


def models(name: str | None) -> ModelFor:
    if name is None:
        return lambda task: SmallModel(request=task.request)
    model = init_chat_model(name, cache=Replies())
    return lambda task: model


def shown(attempts: Iterable[Attempt], title: str) -> Iterator[Attempt]:
    for number, each in enumerate(attempts, 1):
        print(f"\n# {title}, task {number}: {each.score}", file=sys.stderr)
        for message in each.messages:
            calls = [f"{call['name']}({call['args']})" for call in getattr(message, "tool_calls", [])]
            print(f"{message.type}:", "; ".join(calls) or message.text, file=sys.stderr)
        yield each


if __name__ == "__main__":
    main()
