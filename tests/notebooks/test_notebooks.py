"""Runs each notebook in an empty folder. `make notebooks` also saves the outputs."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from memoryforge_integrations import MemoryForge

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))

# What each notebook's prose promises, in the order of its outputs.
PROMISES = {
    "1_fail_once": [
        "invalid date",
        "3 orders since 05 January",
        "give since as YYYY-MM-DD",
        "learned",
        r"(?<!')\nModel: [^\n]*2026-03-17'}\nResult: 3 orders since 17 March",
        "advised",
        "05/01/2026'}\nResult: This call was not run[^{]*YYYY-MM-DD",
        "3 orders since 05 January",
    ],
    "2_langgraph": [
        "timed out",
        "'adapted_from_memory': 'lesson-",
        "is live",
        "is live",
        r"advised[^\n]*is live",
        "held",
        "async_job",
    ],
    "3_langchain": ["id=.refund-time", "refund-limit", r"ana: \[[^\n]*peanuts", r"ben: \[\]", "Miso"],
    "4_llamaindex": [
        "Sign-in",
        "hybrid +login",
        "text +nothing",
        "hybrid +slow",
        "<svg",
        "two runs: 1",
        "advised",
        "held",
        "upload says: [^\n]*at most 5",
    ],
    "5_branches": [
        "removed",
        "main: [^\n]*timed out",
        "trial: [^\n]*is live",
        "is live",
        "timed out",
        "frozen",
    ],
    "6_replay_and_production": [
        "<Figure",
        r"holds [1-9]\d* of",
        "fix=None",
        "hold [^\n]*cost",
        "allow [^\n]*price",
    ],
    "7_facts_that_change": [
        r"Now: \['Ana lives in Berlin'\]",
        "2023-05-01 to 2025-09-01: Ana lives in Paris\n2025-09-01 to now: Ana lives in Berlin",
        r"2022: \[\]",
        r"2024: \['Ana lives in Paris'\]",
        r"2026: \['Ana lives in Berlin'\]",
        "the later holds[^\n]*\n[^\n]*Berlin[^\n]*\n[^\n]*bakery[^\n]*\n[^\n]*library",
        r"Where does Ana live and work\?\s*Before: [^\n]*4821",
        "After: +'User: I go to the gym on Mondays",
        "with the code: 0",
        r"Namespaces: \['ben'\]",
        r"2024: \[\]",
        "Ben's memories: 1",
    ],
}


def outputs_of(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def check(name, notebook):
    shown = "\n".join(
        output.get("text") or "\n".join(text for kind, text in output.data.items() if kind != "image/png")
        for output in outputs_of(notebook)
    )
    place = 0
    for promise in PROMISES[name]:
        found = re.compile(promise).search(shown, place)
        assert found, f"{promise!r} is not in:\n{shown[place:]}"
        place = found.end()
    return shown


@pytest.fixture(scope="module")
def downloaded_embedder():
    """Or the download's progress bars would be among the outputs of whichever notebook is first."""
    with MemoryForge(":memory:") as forge:
        forge.remember("Any text")


@pytest.fixture(scope="module")
def shared_kernel(tmp_path_factory, downloaded_embedder):
    """Importing the frameworks takes longer than most notebooks do, so they take turns in one kernel."""
    kernel = AsyncKernelManager()
    run_sync(kernel.start_kernel)(
        env=os.environ | {"IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))},
        extra_arguments=["--IPKernelApp.exec_lines=import gc; gc.set_threshold(50_000)"],
    )
    yield kernel
    run_sync(kernel.shutdown_kernel)(now=True)


def execute(notebook, kernel=None, **options):
    client = NotebookClient(
        notebook,
        kernel,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
        startup_timeout=300,
    )
    try:
        client.execute(**options)
    finally:
        if client.kc:
            client.kc.stop_channels()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_it_promises(path, shared_kernel, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:  # The replayed log, which would take as long as the other notebooks together.
        cell.source = cell.source.replace("episode()) for _ in range(400)", "episode()) for _ in range(100)")
    notebook.cells.insert(0, new_code_cell(f"__import__('os').chdir({str(tmp_path)!r})\n%reset -f -s"))

    execute(notebook, shared_kernel)

    check(path.stem, notebook)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.long
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_in_a_kernel_of_its_own(
    path, tmp_path, tmp_path_factory, monkeypatch, downloaded_embedder
):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
    notebook = nbformat.read(path, as_version=4)

    execute(notebook, cwd=str(tmp_path))

    if os.environ.get("SAVE_NOTEBOOKS"):
        nbformat.write(notebook, path)
    check(path.stem, notebook)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", PROMISES)
def test_the_saved_outputs_are_of_one_clean_run(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)

    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert not [output for output in outputs_of(notebook) if output.get("name") == "stderr"]
    assert not re.search(
        r"/(tmp|home|root|work|Users)/|site-packages|https?://(?!www\.w3\.org/)|Warning",
        check(name, notebook),
    )
