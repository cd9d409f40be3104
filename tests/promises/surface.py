"""Lists what programs can rely on. `python -m tests.promises.surface` adds what is new to the record."""

import dataclasses
import importlib
import inspect
from pathlib import Path
from typing import Unpack, get_args, get_origin

import typer
from pydantic import BaseModel

from memoryforge_integrations import MemoryForge, Run
from memoryforge_integrations.cli import app
from memoryforge_integrations.core.experience.api import Experience

PACKAGE = "memoryforge_integrations"
MODULES = ["", ".langchain", ".langgraph", ".llamaindex", ".aws", ".transfer.logs"]
RECORD = Path(__file__).with_name("surface.txt")


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines())


def current():
    entries = set(of_command("memoryforge", typer.main.get_command(app)))
    for suffix in MODULES:
        module = importlib.import_module(PACKAGE + suffix)
        for name in module.__all__:
            entries.update(of_object(f"{suffix}.{name}", getattr(module, name)))
    with MemoryForge(":memory:", embeddings=False) as forge:
        entries.update(of_members("forge.experience", Experience))
        entries.update(of_members("forge.versions", type(forge.versions)))
    return entries


def of_object(name, value):
    yield name
    if not dataclasses.is_dataclass(value) and value is not Run:  # Results are read, not built.
        yield from of_parameters(name, value.__init__ if inspect.isclass(value) else value)
    if inspect.isclass(value):
        yield from of_members(name, value)


def of_members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith(PACKAGE)]
    members = {member for base in ours for member in [*vars(base), *vars(base).get("__annotations__", {})]}
    for member in members - set(dir(BaseModel) if issubclass(cls, BaseModel) else ()):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            yield from of_parameters(f"{name}.{member}", getattr(cls, member, None))


def of_parameters(name, function):
    """Each parameter with all that a caller can rely on: its name, its place, and that it is optional."""
    if not inspect.isfunction(getattr(function, "__func__", function)) or not function.__module__.startswith(
        PACKAGE
    ):
        return
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if get_origin(each.annotation) is Unpack:
            yield from (f"{name}({option}=)" for option in get_args(each.annotation)[0].__annotations__)
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            at = f"{place}: " if each.kind is each.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}({at}{each.name}{'' if each.default is each.empty else '='})"


def of_command(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {child}", subcommand)


if __name__ == "__main__":
    RECORD.write_text("".join(f"{entry}\n" for entry in sorted(recorded() | current())), encoding="utf-8")
