"""`memory_tools`: tools with which a model keeps its own notes."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.runtime import get_runtime

from ..core.errors import InvalidInputError
from ..core.for_adapters.memory_tools import tools_on
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge
from ..guard import NameSource
from ._owner import memory_of


def memory_tools(forge: MemoryForge, *, namespace: NameSource = None) -> list[BaseTool]:
    """The tools `remember`, `recall`, `why` and `forget`, over facts, events and procedures.

    The model cannot choose the namespace, nor read, write or delete a lesson.

    Args:
        namespace: Whose memory to use: text, or a function of the runtime. By default the forge's.
    """
    checked_forge(forge)

    def run(work: Callable[[MemoryForge], str]) -> str:
        memory = memory_of(forge, namespace, _runtime())  # A missing user is not the model's to correct.
        try:
            return work(memory)
        except InvalidInputError as error:
            raise ToolException(str(error)) from error

    return [StructuredTool.from_function(function, handle_tool_error=True) for function in tools_on(run)]


def _runtime() -> Any:
    try:
        return get_runtime()
    except (RuntimeError, KeyError):  # The tool was called outside a graph.
        return None
