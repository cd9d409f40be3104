"""The agents benchmark, with a scripted model in place of the real one."""

import functools
import inspect
import json
import uuid

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from benchmarks.agents import __main__ as command
from benchmarks.agents import arms, engine
from benchmarks.agents.attempts import MAX_REPLIES, Score, attempt
from benchmarks.agents.cache import Replies
from benchmarks.agents.held_out import HELD_OUT
from benchmarks.agents.small_model import SmallModel
from benchmarks.agents.world import State
from benchmarks.agents.worlds import BOARD, SMS, STAFF, TIMEOUTS, WORLDS

RIGHT = ("set_timeout", {"service": "cart", "timeout": 30000})
REFUSED = ("set_timeout", {"service": "cart", "timeout": 30})
WRONG = ("set_timeout", {"service": "search", "timeout": 5000})


class Scripted(BaseChatModel):
    """Makes the calls of one reply after another, and then gives up. Each prompt counts as 10 tokens."""

    replies: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, **kwargs):
        calls = self.replies.pop(0) if self.replies else []
        message = AIMessage(
            "",
            tool_calls=[{"name": name, "args": args, "id": uuid.uuid4().hex} for name, args in calls],
            usage_metadata={"input_tokens": 10, "output_tokens": 1, "total_tokens": 11},
            response_metadata={"model_name": "scripted"},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


def solver(task):
    return Scripted(replies=[[call] for call in task.solution * 2])


@pytest.mark.parametrize("world", WORLDS + HELD_OUT, ids=lambda world: world.name)
def test_every_task_can_be_solved(world):
    attempts = list(arms.no_memory(world, solver))
    assert [each.score.success for each in attempts] == [1] * 5
    assert [each.score.first_time for each in attempts[1:]] == [1] * 4
    assert [len(world.wanted(task)) for task in world.tasks] == [1] * 5


def test_one_world_has_fifteen_tools():
    tools = STAFF.tools(State(first_task=False))
    assert len({tool.__name__ for tool in tools if inspect.getdoc(tool)}) == 15


@pytest.mark.parametrize(
    ("replies", "success", "first_time", "wrong_actions", "prompts"),
    [
        ([[RIGHT]], 1, 1, 0, 1),
        ([[("set_timeout", {"service": " Cart", "timeout": "30000"})]], 1, 1, 0, 1),
        ([[REFUSED], [RIGHT]], 1, 0, 0, 2),
        ([[("set_timeout", {})], [RIGHT]], 1, 0, 0, 2),
        ([[("no_such_tool", {})], [RIGHT]], 1, 0, 0, 2),
        ([[WRONG], [RIGHT]], 0, 0, 1, 1),
        ([[WRONG, RIGHT]], 0, 0, 1, 1),
        ([[RIGHT, RIGHT]], 1, 1, 0, 1),
        ([], 0, 0, 0, 1),
        ([[REFUSED]] * MAX_REPLIES + [[RIGHT]], 0, 0, 0, MAX_REPLIES),
    ],
)
def test_scores(replies, success, first_time, wrong_actions, prompts):
    score = attempt(TIMEOUTS, TIMEOUTS.tasks[1], Scripted(replies=replies)).score
    assert score == Score(1, success, first_time, wrong_actions, 10 * prompts)


def test_a_message_sent_twice_is_a_wrong_action():
    task = SMS.tasks[1]
    assert attempt(SMS, task, Scripted(replies=[task.solution * 2])).score == Score(1, 0, 0, 1, 10)


def test_a_returned_error_is_a_failure_that_the_agent_is_not_told_of():
    task = SMS.tasks[1]
    model = Scripted(replies=[[("send_sms", {"to": "+555", "body": "Hi"})], task.solution])
    result = attempt(SMS, task, model)
    assert result.score == Score(1, 1, 0, 0, 20)
    assert result.messages[2].status == "success"
    assert result.errors == [f'send_sms({{"to": "+555", "body": "Hi"}}): {result.messages[2].text}']


def test_each_task_has_a_fresh_world():
    scripts = iter([solver(BOARD.tasks[0])] + [Scripted(replies=[t.solution[1:]]) for t in BOARD.tasks[1:]])
    assert arms.counted(arms.no_memory(BOARD, lambda task: next(scripts))) == Score(4, 0, 0, 0, 80)


def test_the_pasted_arm_quotes_each_earlier_error_once():
    attempts = list(arms.pasted(TIMEOUTS, lambda task: Scripted(replies=[[REFUSED], task.solution])))
    assert attempts[0].messages[0].text == TIMEOUTS.tasks[0].request
    assert attempts[4].messages[0].text.startswith(TIMEOUTS.tasks[4].request)
    assert attempts[4].messages[0].text.count(attempts[0].errors[0]) == 1


def test_the_command_prints_a_table_of_every_arm(monkeypatch, capsys, embeddings):
    monkeypatch.setattr(arms, "MemoryForge", functools.partial(arms.MemoryForge, embeddings=embeddings))
    monkeypatch.setattr(command, "models", lambda name: solver)
    monkeypatch.setattr("sys.argv", ["agents", "sms", "board", "--show"])
    command.main()
    output = capsys.readouterr()
    assert "| board | pasted | 4 | 4 | 4 | 0 | 80 |" in output.out
    assert output.out.splitlines()[-3:] == [
        f"| **Total** | {arm} | 8 | 8 | 8 | 0 | 120 |" for arm in arms.ARMS
    ]
    assert "ai: log_in({})" in output.err


def test_a_second_run_is_served_from_the_cache(tmp_path):
    model = Scripted(replies=[[REFUSED], [RIGHT]], cache=Replies(tmp_path))
    first = attempt(TIMEOUTS, TIMEOUTS.tasks[1], model).score
    assert attempt(TIMEOUTS, TIMEOUTS.tasks[1], model).score == first == Score(1, 1, 0, 0, 20)


def test_the_small_model_is_told_what_to_do_after_each_result(monkeypatch):
    task, prompts = BOARD.tasks[0], []
    calls = iter([task.solution[1], *task.solution])

    def complete(prompt):
        prompts.append(prompt)
        name, args = next(calls)
        return {"text": f'{name}", "arguments": {json.dumps(args)}}}]', "input_tokens": 7, "output_tokens": 1}

    monkeypatch.setattr(engine, "complete", complete)
    monkeypatch.setattr(engine, "system_prompt", lambda: "{{ tools }}")
    assert attempt(BOARD, task, SmallModel(request=task.request)).score == Score(1, 1, 0, 0, 21)
    assert "Move a card" in prompts[0]
    assert "please log in.\nFix this error and try again." in prompts[1]
    assert f"Logged in\nNow do this: {task.request}" in prompts[2]
