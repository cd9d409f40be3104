"""Runs the Python blocks of the README and of every page in docs/.

A page's blocks run in order, in one namespace and an empty folder, and may use `await`. They may
assume the reader's own chat `model` and `tools`. A block that needs an account or a server follows a
line such as `<!-- needs: an AWS account -->`; of such a block only the imports from this package run.
"""

import ast
import asyncio
import inspect
import re
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import pytest

from memoryforge_integrations import MemoryForge
from tests.support.agents import ScriptedModel, World

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"^(?P<needs> *<!-- needs: [^\n]+ -->\s*?\n)?(?P<indent> *)```py(?:thon)?\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if "```py" in page.read_text("utf-8")
]


def run(page, namespace):
    """Returns how many blocks there were."""
    text = page.read_text("utf-8")
    blocks = list(BLOCK.finditer(text))
    for block in blocks:
        # Padded, so that a traceback shows the page's own lines.
        tree = ast.parse(
            "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"]), page
        )
        if block["needs"]:
            tree.body = [node for node in tree.body if getattr(node, "module", "").startswith("memoryforge_")]
        code = compile(tree, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(result := eval(code, namespace)):
            asyncio.run(result)
    return len(blocks)


# The manual shows how to use LangChain's deprecated chains with MemoryForge.
@pytest.mark.filterwarnings("ignore:.*(ConversationChain|RunnableWithMessageHistory).*:DeprecationWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("example")  # A real module, since type hints are looked up through it.
    monkeypatch.setitem(sys.modules, module.__name__, module)
    vars(module).update(model=ScriptedModel(replies=[]), tools=World().tools)
    try:
        assert run(page, vars(module)) == page.read_text("utf-8").count("```py")
    finally:
        for value in vars(module).values():
            if isinstance(value, MemoryForge):
                value.close()


def test_a_marked_block_is_not_run_but_its_imports_are_checked(tmp_path):
    page, marked = tmp_path / "page.md", "<!-- needs: a server -->\n```python\n{}\n```\n\n"
    page.write_text(marked.format("1 / 0") + "```python\nran = True\n```\n\n" + marked.format("1 / 0"))
    namespace = {}
    assert (run(page, namespace), namespace["ran"]) == (3, True)
    page.write_text(marked.format("from memoryforge_integrations import Nothing"))
    with pytest.raises(ImportError):
        run(page, {})
