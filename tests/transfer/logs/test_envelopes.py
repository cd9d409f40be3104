"""Calls that are logged beside a request, or in an unknown form, are not lost in silence."""

import json

import pytest

from memoryforge_integrations.transfer.logs.log_file import open_log
from tests.support.logs import told


def turn(city):
    call = {"id": f"call_of_weather_in_{city}", "function": {"name": "weather", "arguments": {"city": city}}}
    return [
        {"role": "user", "content": f"Weather in {city}?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "Error: unknown city"},
    ]


OSLO, ROME = turn("Oslo"), turn("Rome")
ASKED = [*OSLO, ROME[0]]


@pytest.fixture
def log(tmp_path):
    def log(record):
        (path := tmp_path / "log.json").write_text(json.dumps(record))
        return open_log(path)

    return log


@pytest.mark.parametrize(
    "record",
    [
        {"input": {"messages": ASKED}, "output": {"messages": OSLO + ROME}},
        {"input": {"messages": ASKED}, "output": {"messages": [m | {"n": 1} for m in OSLO + ROME]}},
        {"request": {"messages": ASKED}, "response": {"messages": ROME[1:]}},
        {"messages": ASKED, "output": ROME[1:]},
        {"messages": OSLO + ROME, "output": [{"role": "assistant", "content": "I do not know."}]},
        {"messages": OSLO + ROME, "response": {"messages": ["Sorry."]}},
    ],
)
def test_an_agents_output_is_read_once(log, record):
    clean = told(log(OSLO + ROME))
    assert [task for task, _ in clean] == ["Weather in Oslo?", "Weather in Rome?"]
    assert told(found := log(record)) == clean
    assert found.left_out == {}


def test_a_block_that_is_named_after_its_tool_is_counted(log):
    part = {"type": "tool-weather", "toolCallId": "1", "input": {"city": "Rome"}, "output": "Sunny"}
    assert log([*OSLO, {"role": "assistant", "parts": [part]}]).left_out == {"not_read": 1}
