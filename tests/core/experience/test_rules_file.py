"""Rules as a file: what it holds, what loading it does, and the ways that people edit it."""

import json

import pytest

from memoryforge_integrations import Guard, InvalidInputError
from tests.support.cli import memoryforge

TOOLS = ["refund", "export", "weather", "stop_server", "delete_server", "search", "search_v2", "deploy"]
CLEAN = """\
[[rules]]
tool = "deploy"
rule = "Deploy in the background, café or not."
when = { strategy = "sync" }
fix = { strategy = "async" }

[[rules]]
tool = "refund"
rule = "Give refund its amount in cents."
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "rules.toml").write_text(CLEAN, encoding="utf-8")
    return path


def learn(forge, who="Zofia Kowalczyk", order="A-48213"):
    def run(task, *calls):
        run = Guard(forge).run(task, user=who, tools=TOOLS)
        for call in calls:
            run.record(*call)

    run(
        f"Refund order {order} of {who}",
        ("refund", {"order": order, "amount": 12.5}, "Error: amount must be an integer number of cents"),
        ("refund", {"order": order, "amount": 1250}, "refunded"),
    )
    run(
        f"Export the orders of {who}",
        ("export", {"customer": who, "format": "csv"}, "Error: could not write the file"),
        ("export", {"customer": who, "format": "parquet"}, "written"),
    )
    run(
        "The weather in Szczecin",
        ("weather", {"city": "Szczecin"}, "Error: bad request"),
        ("weather", {"town": "Szczecin"}, "rain"),
    )
    run(
        "Delete the server kowal-7",
        ("delete_server", {"server": "kowal-7"}, "Error: the server must be stopped first"),
        ("stop_server", {"server": "kowal-7"}, "stopped"),
        ("delete_server", {"server": "kowal-7"}, "deleted"),
    )
    run(
        f"Find {who}",
        ("search", {"query": who}, "Error: retired, use search_v2"),
        ("search_v2", {"query": who}, "found"),
    )
    forge.experience.teach("deploy", {"strategy": "sync"}, "Go async.", fix={"strategy": "async"})


def test_learned_rules_hold_no_value_and_work_in_a_fresh_store(forge, file):
    learn(forge)
    assert forge.experience.save_rules(file) == 6
    written = file.read_text()
    assert not [
        each for each in ("Zofia", "Kowal", "48213", "12.5", "1250", "Szczecin", "kowal") if each in written
    ]

    fresh = forge.scope("fresh")
    assert len(fresh.experience.load_rules(file).taught) == 6
    run = Guard(fresh).run("Refund order 7", tools=TOOLS)
    assert "integer number of cents" in run.advice()
    assert "cents" not in run.advice(in_system_prompt=True)
    for tool, wrong, right, told in [
        ("export", {"customer": "Bo", "format": "csv"}, {"customer": "Bo", "format": "json"}, "parquet"),
        ("weather", {"city": "Oslo"}, {"town": "Oslo"}, "town"),
        ("deploy", {"strategy": "sync", "app": "shop"}, {"strategy": "async"}, "Go async."),
    ]:
        assert told in run.check(tool, wrong).message
        assert not run.check(tool, right).hold
    assert not run.check("refund", {"order": "7", "amount": 100}).hold
    assert "search_v2" in run.check("search", {"query": "tea"}).message
    assert "stop_server" in run.check("delete_server", {"server": "a"}).message
    run.record("stop_server", {"server": "b"}, "stopped")
    assert not run.check("delete_server", {"server": "b"}).hold

    lacking = Guard(fresh).run("Search for tea", tools=["search"])
    assert (lacking.advice(), lacking.check("search", {"query": "tea"}).hold) == ("", False)
    fresh.experience.save_rules(file)
    assert file.read_text() == written


def test_the_file_stays_the_same_with_other_traffic_and_after_loading_it(local_forge, file):
    learn(local_forge)
    local_forge.experience.save_rules(file)
    written = file.read_bytes()
    learn(local_forge, "Bo Lindqvist", "B-9")
    assert local_forge.experience.load_rules(file).others == []
    local_forge.experience.save_rules(file)
    assert file.read_bytes() == written


@pytest.mark.parametrize(
    ("args", "advice", "written"),
    [
        ({"order": "A-48213", "amount": 5}, "Ask before a refund.", 2),
        ({"to": "zofia@example.com"}, "Ask before a refund.", 2),
        ({"note": "for Zofia"}, "Ask before a refund.", 2),
        ({"password": "hunter22"}, "Ask before a refund.", 2),
        ({"mode": None}, "Ask before a refund.", 2),
        ({"order": "A-48213"}, "Never refund A-48213.", 1),
    ],
)
def test_a_taught_call_with_a_users_value_stays_out(local_forge, file, caplog, args, advice, written):
    local_forge.experience.teach("refund", args, advice, task="Refund Zofia")
    local_forge.experience.teach("deploy", {}, "No deploys.")
    assert local_forge.experience.save_rules(file) == written
    assert file.read_text().count("when") == 1
    assert not [each for each in ("48213", "ofia", "hunter") if each in file.read_text()]
    assert "A taught rule of lesson-" in caplog.text
    assert local_forge.experience.load_rules(file).taught == []


def test_loading_twice_changes_nothing_and_an_edit_replaces_the_old_rule(forge, file):
    forge.experience.teach("mail", None, "Sign every mail.", hold=False)
    forge.experience.load_rules(file)
    forge.versions.snapshot("once")
    again = forge.experience.load_rules(file)
    assert (again.taught, again.unchanged, again.retired) == ([], 2, [])
    assert forge.experience.lessons() == forge.versions.checkout("once").experience.lessons()

    file.write_text(CLEAN.split("\n\n")[1].replace("cents", "pence"))
    edited = forge.experience.load_rules(file)
    assert (len(edited.taught), len(edited.retired), [each.tool for each in edited.others]) == (
        1,
        2,
        ["mail"],
    )
    run = Guard(forge).run("Refund, deploy and mail")
    assert set(run.advice().split("\n")) == {"Give refund its amount in pence.", "Sign every mail."}
    assert not any(run.check(*call).hold for call in [("deploy", {"strategy": "sync"}), ("mail", {})])


def test_any_text_survives_the_file(local_forge, file):
    texts = ["a \"b\" 'c' \\ # d", 'tab\t"line"\nend\x7f 绿 😀', '"only double"']
    for text in texts:
        local_forge.experience.teach("t", None, text, hold=False)
    local_forge.experience.teach("t", {"a b": {"c": [1, 2.5, True]}}, "No.", drop=["a b"])
    local_forge.experience.save_rules(file)
    loaded = local_forge.scope("fresh").experience.load_rules(file).taught
    assert {each.rule for each in loaded} == {*texts, "No."}
    assert [(each.args, each.drop) for each in loaded if each.args] == [
        ({"a b": {"c": [1, 2.5, True]}}, ["a b"])
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "  \n\t").encode(),
        CLEAN.replace('"refund"', "' refund '").strip().encode(),
        f"# Ours\n{CLEAN}\n{CLEAN}".encode(),
    ],
)
def test_a_file_as_editors_save_it_is_the_clean_file(local_forge, file, saved):
    local_forge.experience.load_rules(file)
    file.write_bytes(saved)
    loaded = local_forge.experience.load_rules(file)
    assert (loaded.taught, loaded.unchanged, loaded.retired) == ([], 2, [])


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.encode("cp1252"), "line 3: it is not UTF-8"),
        (CLEAN.replace('"refund"', "“refund”"), "line 8: .*u201c.* straight quotes"),
        (CLEAN.replace('"refund"', '"refund()"'), "line 8: no tool would match"),
        (CLEAN.replace('"sync"', r'"C:\temp"'), "line 4: a backslash .* single quotes"),
        (CLEAN.replace('"sync"', r'"C:\Users"'), "line 4: .* single quotes"),
        (CLEAN.replace("when", "wehn"), "line 4: a rule has no `wehn`"),
        (CLEAN.replace('{ strategy = "sync" }', '"sync"'), "line 4: `when` must be a table"),
        (CLEAN.replace('when = { strategy = "sync" }\n', ""), "line 1: `fix` and `drop` need `when`"),
        (CLEAN.replace('tool = "refund"\n', ""), "line 7: this rule needs `tool`"),
        (CLEAN.replace('"refund"', '" "'), "line 8: the `tool` is empty"),
        (CLEAN.replace("\n[[rules]]", "\n[[rule]]"), "line 7: `rule` is in no rule"),
        (CLEAN.replace("\n[[rules]]", "\n"), "line 8"),
        (CLEAN + CLEAN.replace("background", "night"), "line 10: this rule and that of line 1"),
        (f"<<<<<<< HEAD\n{CLEAN}", "line 1"),
        ("", "holds no rule"),
    ],
)
def test_a_mistake_names_its_line_and_teaches_nothing(local_forge, file, saved, message):
    file.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    with pytest.raises(InvalidInputError, match=message):
        local_forge.experience.load_rules(file)
    assert local_forge.experience.lessons() == []


def test_the_commands(tmp_path, file):
    def run(*arguments):
        return memoryforge(*arguments, "--url", tmp_path / "m.db")

    assert "left as it is" in run("lessons", "-o", file).stderr
    assert "2 taught, 0 unchanged" in run("teach", file).stdout
    single = ["teach", "--tool", "rm", "--rule", "Never force."]
    taught = json.loads(run(*single, "--when", '{"force": true}', "--drop", "force", "--json").stdout)
    assert (taught["args"], taught["drop"]) == ({"force": True}, ["force"])
    assert taught["id"] in run("teach", file).stdout
    assert not json.loads(run("retire", taught["id"], "--json").stdout)["active"]
    assert "holds no call" in run(*single).stdout
    assert ": 3." in run("lessons", "-o", file).stdout
    for wrong in (["teach"], [*single, file], [*single, "--when", "force"], [*single, "--fix", "{}"]):
        assert run(*wrong).returncode == 2
    assert "There is no lesson" in run("retire", "nothing").stderr


@pytest.mark.parametrize(("written", "value"), [(r"'C:\temp'", "C:\\temp"), (r'"Q:\u000aWhy"', "Q:\nWhy")])
def test_a_backslash_survives_saving_and_loading(local_forge, file, written, value):
    file.write_text(CLEAN.replace('"sync"', written), encoding="utf-8")
    local_forge.experience.load_rules(file)
    local_forge.experience.save_rules(file)
    assert local_forge.experience.load_rules(file).unchanged == 2
    assert Guard(local_forge).run("Deploy").check("deploy", {"strategy": value}).hold


def test_rules_are_not_written_over_a_database(file, tmp_path):
    memoryforge("teach", file, "--url", store := tmp_path / "memory.db")
    assert "is a database" in memoryforge("lessons", "-o", store, "--url", store).stderr
    assert len(json.loads(memoryforge("lessons", "--json", "--url", store).stdout)) == 2


def test_one_rule_is_refused_for_a_tool_that_a_file_could_not_name(tmp_path):
    result = memoryforge("teach", "--tool", "deploy()", "--rule", "Wait.", "--url", tmp_path / "memory.db")
    assert (result.returncode, "no tool would match" in result.stderr) == (2, True)
