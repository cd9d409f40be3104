"""A log as people save it gives the clean file's episodes, or an error that names the line."""

import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryforge_integrations import MemoryForgeError
from memoryforge_integrations.transfer import json_lines, text_files
from memoryforge_integrations.transfer.logs.log_file import open_log

EPISODES = [
    {"task": "Café\u2028menu", "steps": [{"tool": "read", "args": {"n": n}, "ok": n > 0, "output": "naïve"}]}
    for n in range(3)
]
LINES = [json.dumps(episode, ensure_ascii=False) for episode in EPISODES]
CLEAN = "\n".join(LINES) + "\n"


@pytest.fixture
def read(tmp_path):
    def episodes(content):
        path = tmp_path / "log"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(open_log(path))

    return episodes


SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.strip(),
    "capitals": re.sub(r'"(task|steps|tool|args|ok|output)":', lambda key: key[0].title(), CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian, in gzip": gzip.compress(f"\ufeff{CLEAN}".encode("utf-16-be")),
    "joined with boms": "".join("\ufeff" + json.dumps(episode, indent=2) for episode in EPISODES),
    "lines, then indented": f"{LINES[0]}\n{json.dumps(EPISODES[1:], indent=2)}",
    "array": json.dumps(EPISODES),
    "indented array": "\n" + json.dumps(EPISODES, indent=2),
    "indented objects": "\n".join(json.dumps(episode, indent=2) for episode in EPISODES),
    "wrapped": json.dumps({"episodes": EPISODES}, indent=1),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_gives_the_same_episodes(read, form):
    clean = read(CLEAN)
    assert [(each.task, each.steps[0].result.is_error) for each in clean] == [
        ("Café\u2028menu", n == 0) for n in range(3)
    ]
    assert read(SAVED[form]) == clean


BAD = {
    "cut short": (f"{LINES[0]}\n\n{LINES[1][:-2]}\n{LINES[2]}", "line 3: it is not valid JSON"),
    "first cut short": (f"{LINES[0][:-1]}\n{LINES[1]}", "begins on line 1"),
    "prose": (f"{LINES[0]}\nsee above", "line 2: it is not valid JSON at column 1"),
    "latin-1": (LINES[0].encode() + b'\n{"task": "caf\xe9"}', "line 2: it is not UTF-8"),
    "half of utf-16": (CLEAN.encode("utf-16")[:-1], "incomplete UTF-16"),
    "missing comma": (f"[\n{LINES[0]},\n{LINES[1]}\n{LINES[2]}\n]", "line 4: it is not valid JSON"),
    "unclosed array": (f"[\n{LINES[0]}", "line 2: it is not valid JSON"),
    "no ok": (f'[\n{LINES[0]},\n{{"steps": [{{"tool": "a"}}]}}\n]', 'line 3: step 1 needs "ok"'),
    "ok as text": ('{"steps": [{"tool": "a", "ok": "false"}]}', 'line 1: step 1 needs "ok"'),
    "no tool": ('{"steps": [{"ok": true}]}', 'line 1: step 1 needs "tool"'),
    "another format": (
        f'{LINES[0]}\n{{"level": "info"}}',
        "line 2: this is in no known format.*Gemini.*Langfuse",
    ),
    "other steps": ('{"steps": [{"step_id": 1, "source": "user"}]}', "line 1: this is in no known format"),
    "unknown role": ('{"messages": [{"role": "narrator"}]}', "line 1: .* is no message"),
    "wrapped": (json.dumps({"episodes": [EPISODES[0], {"steps": 1}]}, indent=1), "line 1: episode 2: "),
    "deep": ("[" * 100_000, "line 1: a value is nested too deeply"),
    "empty": ("", "holds no tool call"),
    "half a gzip": (gzip.compress(CLEAN.encode())[:-12], "incomplete gzip"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_refused_with_its_cause(read, fault):
    content, message = BAD[fault]
    with pytest.raises(MemoryForgeError, match=message):
        read(content)


@pytest.mark.parametrize("content", [" " * 5000, '"' + "a" * 5000, "[\n" + "1,\n" * 5000])
def test_gzip_is_no_way_around_the_limit(read, monkeypatch, content):
    monkeypatch.setattr(text_files, "MAX_CHARACTERS", 1000)
    with pytest.raises(MemoryForgeError, match="line 1: it runs past 1,000 characters"):
        read(gzip.compress(content.encode()))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(MemoryForgeError, match="No such file"):
        open_log(tmp_path / "absent")
    with pytest.raises(MemoryForgeError, match="is not a file"):
        open_log(tmp_path)


VOCABULARY = """steps messages episodes role type data kwargs id tool ok args content tool_calls function name
arguments tool_call_id user assistant ai constructor function_call additional_kwargs env status parts
blocks store input contents tool_use tool_result toolUse functionResponse response message uuid run_type llm
inputs outputs error observations trace_id start_time resourceSpans
scopeSpans spans attributes context span_id"""
WORDS = st.sampled_from(VOCABULARY.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=15,
)
MESSAGES = st.builds(
    lambda role, rest: rest | {"role": role},
    st.sampled_from(["assistant", "tool", "user"]),
    st.dictionaries(WORDS, VALUES, max_size=4),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(VALUES | MESSAGES, max_size=3), st.sampled_from([None, 1]), st.integers(0, 2))
def test_any_json_is_read_or_refused_in_our_words(tmp_path_factory, values, indent, cut):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    text = json.dumps(values, indent=indent)
    path.write_text(text[: len(text) - cut])
    if not cut:
        assert [item.value for item in json_lines.read_values(path)] == values
    try:
        log = open_log(path)
    except MemoryForgeError as error:
        refusal = str(error)
    else:
        refusal = None
        assert len(list(log)) == log.episodes
    assert refusal is None or refusal.startswith(str(path))


def test_a_named_episode_that_gains_a_step_stays_the_same_run(read):
    episode = EPISODES[0] | {"episode": "a"}
    grown = episode | {"steps": episode["steps"] + EPISODES[1]["steps"]}
    assert read(json.dumps(episode))[0].run == read(json.dumps(grown))[0].run
