"""Asking a person about held calls, in the format of LangChain's `HumanInTheLoopMiddleware`."""

from typing import Annotated, Any, Literal

from langchain_core.messages import ToolCall
from langgraph.types import interrupt
from pydantic import BaseModel, Field, StrictBool, create_model

from ..core.experience.wording import NOT_RUN

_REJECTED = f"{NOT_RUN} a person refused it."


class Approve(BaseModel):
    type: Literal["approve"]


class Reject(BaseModel):
    type: Literal["reject"]
    message: str = ""


class Action(BaseModel):
    name: str
    args: dict[str, Any]


class Edit(BaseModel):
    type: Literal["edit"]
    edited_action: Action


def ask(calls: list[ToolCall], holds: dict[int, str]) -> tuple[dict[int, str], dict[str | None, ToolCall]]:
    """Pause the graph. Returns the holds that stand, and the calls that the person rewrote, by their ids."""
    request = {
        "action_requests": [
            {"name": calls[place]["name"], "args": calls[place]["args"], "description": reason}
            for place, reason in holds.items()
        ],
        "review_configs": [
            {"action_name": calls[place]["name"], "allowed_decisions": ["approve", "edit", "reject"]}
            for place in holds
        ],
    }
    answer = interrupt(request, response_schema=_answer_schema(len(holds)))
    if isinstance(answer, bool):
        decisions = [Approve(type="approve") if answer else Reject(type="reject")] * len(holds)
    else:
        decisions = answer.decisions
    standing: dict[int, str] = {}
    edited: dict[str | None, ToolCall] = {}
    for place, decision in zip(holds, decisions, strict=True):
        if isinstance(decision, Reject):
            reason = holds[place].rpartition("\n")[0]
            standing[place] = f"{_REJECTED} {decision.message}".rstrip() + f"\n{reason}"
        elif isinstance(decision, Edit):
            action, id = decision.edited_action, calls[place]["id"]
            edited[id] = ToolCall(name=action.name, args=action.args, id=id, type="tool_call")
    return standing, edited


def _answer_schema(count: int) -> Any:
    """LangGraph checks an answer against this before it saves it, so a wrong one can be given again."""
    decisions = Annotated[list[Approve | Edit | Reject], Field(min_length=count, max_length=count)]
    return create_model("Decisions", decisions=(decisions, ...)) | StrictBool
