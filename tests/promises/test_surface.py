"""A program written against a release keeps working in every later one."""

import inspect

from tests.promises import surface

# They neither read nor write, so there is nothing to await.
WITHOUT_A_TWIN = {
    ".Decision.refused",
    ".Decision.to_json",
    ".Explanation.to_svg",
    ".MemoryForge.scope",
    ".MemoryForge.trace_sql",
    ".Run.followed",
}


def test_no_public_name_argument_default_or_flag_changes():
    assert sorted(surface.recorded() - surface.current()) == []


def test_every_addition_is_recorded():
    new = sorted(surface.current() - surface.recorded())
    assert not new, f"These will be kept for good. If so meant, run `python -m tests.promises.surface`: {new}"


def test_every_method_that_reads_or_writes_has_an_async_twin_with_its_arguments():
    classes = surface.handed_out()
    classes |= {name: value for name, value in surface.exported().items() if value not in classes.values()}
    lacking = set()
    for name, cls in classes.items():
        for member in surface.own_members(cls) if inspect.isclass(cls) else ():
            method, twin = getattr(cls, member, None), getattr(cls, f"a{member}", None)
            if not inspect.isfunction(method) or surface.is_twin(cls, member):
                continue
            if inspect.iscoroutinefunction(twin):
                assert surface.parameters_of(twin) == surface.parameters_of(method), f"{name}.{member}"
            else:
                lacking.add(f"{name}.{member}")
    assert lacking <= WITHOUT_A_TWIN
