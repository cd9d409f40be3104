"""Asking a person about held calls, in the format of LangChain's `HumanInTheLoopMiddleware`."""

from typing import Annotated, Any, Literal

from langchain_core.messages import ToolCall
from langgraph.types import interrupt
from pydantic import BaseModel, Field, StrictBool, create_model

from ...guard import Decision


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


def ask(
    calls: list[ToolCall], decisions: list[Decision]
) -> tuple[dict[int, str], dict[str | None, ToolCall]]:
    """Pause the graph. Returns the refusals by position, and the rewritten calls by id."""
    asked = [position for position, decision in enumerate(decisions) if decision.question]
    request = {
        "action_requests": [
            {
                "name": calls[position]["name"],
                "args": calls[position]["args"],
                "description": decisions[position].question,
            }
            for position in asked
        ],
        "review_configs": [
            {"action_name": calls[position]["name"], "allowed_decisions": ["approve", "edit", "reject"]}
            for position in asked
        ],
    }
    resumed = interrupt(request, response_schema=_answer_schema(len(asked)))
    if isinstance(resumed, bool):
        answers = [Approve(type="approve") if resumed else Reject(type="reject")] * len(asked)
    else:
        answers = resumed.decisions
    refusals: dict[int, str] = {}
    edited: dict[str | None, ToolCall] = {}
    for position, answer in zip(asked, answers, strict=True):
        if isinstance(answer, Reject):
            refusals[position] = decisions[position].refused(answer.message)
        elif isinstance(answer, Edit):
            action, id = answer.edited_action, calls[position]["id"]
            edited[id] = ToolCall(name=action.name, args=action.args, id=id, type="tool_call")
    return refusals, edited


def _answer_schema(count: int) -> Any:
    """LangGraph checks an answer against this before it saves it, so a wrong one can be given again."""
    decisions = Annotated[list[Approve | Edit | Reject], Field(min_length=count, max_length=count)]
    return create_model("Decisions", decisions=(decisions, ...)) | StrictBool
