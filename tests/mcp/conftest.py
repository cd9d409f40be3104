from pathlib import Path

import mcp
import pytest

from tests.support.cli import PROGRAM


@pytest.fixture
def bare(tmp_path):
    """The environment that a desktop client gives."""
    return {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture
def launched(bare):
    """How the SDK's client starts a `memoryforge mcp` command, in a folder that is not ours."""

    def parameters(*arguments, **env):
        return mcp.StdioServerParameters(
            command=str(PROGRAM), args=["mcp", *map(str, arguments)], env=bare | env, cwd="/"
        )

    return parameters
