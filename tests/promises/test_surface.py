"""A program written against a release keeps working in every later one."""

from tests.promises import surface


def test_no_public_name_argument_or_flag_disappears():
    assert sorted(surface.recorded() - surface.current()) == []


def test_every_addition_is_recorded():
    new = sorted(surface.current() - surface.recorded())
    assert not new, f"These will be kept for good. If so meant, run `python -m tests.promises.surface`: {new}"
