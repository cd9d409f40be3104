"""Running the `memoryforge` command."""

import functools
import io
import logging
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import typer.main

from memoryforge_integrations.cli import main

PROGRAM = Path(sys.executable).with_name("memoryforge")
_WIDE = {"COLUMNS": "200"}
_built_once = functools.cache(typer.main.get_command)


def memoryforge(*arguments, cwd=None):
    """Runs the command's entry point in this process, which has already imported what it needs."""
    command, out, err = ["memoryforge", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        chdir(cwd or Path.cwd()),
        mock.patch.dict(os.environ, _WIDE),
        mock.patch.multiple(sys, argv=command, path=list(sys.path)),
        mock.patch.object(logging.root, "handlers", []),  # So that a warning goes to stderr.
        mock.patch.object(typer.main, "get_command", _built_once),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ending:
            return subprocess.CompletedProcess(command, ending.code or 0, out.getvalue(), err.getvalue())


def memoryforge_process(*arguments, cwd=None):
    """Runs the installed program, as a user does. Starting it takes a second or more."""
    return subprocess.run(
        [PROGRAM, *map(str, arguments)], cwd=cwd, env=os.environ | _WIDE, capture_output=True, text=True
    )
