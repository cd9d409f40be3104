"""Lists what programs can rely on. `python -m tests.promises.surface` adds what is new to the record.

Left out are what a framework defines, since which of its hooks an adapter uses may change, and the
async twins, which a test derives from their synchronous methods.
"""

import dataclasses
import enum
import importlib
import inspect
from datetime import timedelta
from pathlib import Path
from typing import Unpack, get_args, get_origin, get_type_hints

import typer

from memoryforge_integrations import MemoryForge, MergeConflictError, Run
from memoryforge_integrations.cli import app
from memoryforge_integrations.transfer.logs import Replay

PACKAGE = "memoryforge_integrations"
MODULES = ["", ".langchain", ".langgraph", ".llamaindex", ".aws", ".aws.lambda_handler", ".transfer.logs"]
RECORD = Path(__file__).with_name("surface.txt")
# Reachable, but not shown by the manual, and so free to change.
NOT_PROMISED = {
    ".Decision.to_json",
    ".Guard.current_run_id",
    ".Guard.names_its_users",
    ".Run.adapt_plan",
    ".Run.advice(already_shown=)",
    ".Run.advice(fits=None)",
    ".Run.followed",
    ".Run.lessons",
    ".Run.record(call_id=None)",
    ".Run.review(reply_id=None)",
    ".Run.summaries",
}


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines())


def current():
    entries = set(of_command("memoryforge", typer.main.get_command(app)))
    given = handed_out()
    for name, value in exported().items():
        entries.add(name)
        if value not in given.values():
            entries.update(of_object(name, value))
    for name, cls in given.items():
        entries.update(of_members(name, cls))
    entries.update(of_what_no_signature_shows())
    return {entry for entry in entries - NOT_PROMISED if entry.partition("(")[0] not in NOT_PROMISED}


def exported():
    modules = {suffix: importlib.import_module(PACKAGE + suffix) for suffix in MODULES}
    return {
        f"{suffix}.{name}": getattr(module, name)
        for suffix, module in modules.items()
        for name in module.__all__
    }


def handed_out():
    """The classes whose objects a program is given, and never builds."""
    with MemoryForge(":memory:", embeddings=False) as forge:
        return {
            "forge.experience": type(forge.experience),
            "forge.versions": type(forge.versions),
            ".Run": Run,
            ".transfer.logs.ReplayedLesson": get_args(get_type_hints(Replay)["lessons"])[0],
        }


def of_what_no_signature_shows():
    from memoryforge_integrations.langchain import MemoryForgeMemory

    if MergeConflictError(["a"]).ids == ["a"]:
        yield ".MergeConflictError.ids"

    class Model:
        def get_num_tokens_from_messages(self, messages):
            return 7

    with MemoryForge(":memory:", embeddings=False) as forge:
        if MemoryForgeMemory(forge, llm=Model()).token_counter([]) == 7:
            yield ".langchain.MemoryForgeMemory(llm=)"


def of_object(name, value):
    if not inspect.isclass(value):
        yield from of_parameters(name, value)
        return
    if issubclass(value, Exception):
        caught_as = [base for base in value.__mro__[1:] if base not in Exception.__mro__]
        yield from (f"{name} is caught as {base.__name__}" for base in caught_as)
    elif not dataclasses.is_dataclass(value):  # Results and errors are read, not built.
        yield from of_parameters(name, value.__init__)
    yield from of_members(name, value)


def of_members(name, cls):
    for member in own_members(cls):
        if field := getattr(cls, "model_fields", {}).get(member):
            yield f"{name}.{member}{'' if field.is_required() else ' = ' + shown(field.default)}"
        elif not is_twin(cls, member):
            yield f"{name}.{member}"
            yield from of_parameters(f"{name}.{member}", getattr(cls, member, None))
    for member in members(cls, ours=True) & members(cls, ours=False):
        # Of an override, only the arguments that we have added to the framework's.
        theirs = {
            parameter.name
            for base in cls.__mro__
            if not is_ours(base)
            for parameter in parameters_of(getattr(base, member, None))
        }
        if not is_twin(cls, member):
            yield from of_parameters(f"{name}.{member}", getattr(cls, member, None), without=theirs)


def own_members(cls):
    return members(cls, ours=True) - members(cls, ours=False)


def members(cls, *, ours):
    """The public names that our classes define, or else those that the frameworks' classes do."""
    bases = [base for base in cls.__mro__ if is_ours(base) == ours]
    names = {name for base in bases for name in [*vars(base), *inspect.get_annotations(base)]}
    return {name for name in names if not name.startswith("_")}


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith(PACKAGE)


def is_twin(cls, member):
    return member.startswith("a") and inspect.isfunction(getattr(cls, member[1:], None))


def parameters_of(function):
    if not inspect.isfunction(getattr(function, "__func__", function)):
        return []
    return [each for each in inspect.signature(function).parameters.values() if each.name != "self"]


def of_parameters(name, function, without=()):
    """Each parameter with all that a caller can rely on: its name, its place and its default."""
    for place, each in enumerate(parameters_of(function) if is_ours(function) else []):
        if get_origin(each.annotation) is Unpack:
            yield from (f"{name}({option}=)" for option in get_args(each.annotation)[0].__annotations__)
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) and each.name not in without:
            at = f"{place}: " if each.kind is each.POSITIONAL_OR_KEYWORD else ""
            default = "" if each.default is each.empty else f"={shown(each.default)}"
            yield f"{name}({at}{each.name}{default})"


def shown(default):
    """A default that is plain data. Any other is recorded only as being there."""
    if isinstance(default, enum.Enum):
        default = default.value
    return repr(default) if isinstance(default, str | int | float | tuple | timedelta | None) else "..."


def of_command(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
        if parameter.default is not None and parameter.default is not False:
            yield f"{name} {parameter.opts[0]} = {shown(parameter.default)}"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {child}", subcommand)


if __name__ == "__main__":
    RECORD.write_text("".join(f"{entry}\n" for entry in sorted(recorded() | current())), encoding="utf-8")
