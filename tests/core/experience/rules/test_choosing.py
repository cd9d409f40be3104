"""Which rules a run is shown."""

from typing import Literal

from langchain_core.tools import tool


def test_a_request_for_another_tool_is_told_nothing(play, guard):
    play(
        "Record a leave for Noor", ("record_leave", {"kind": "x"}, "Error: kind must be one of sick, annual")
    )
    tools = ["record_leave", "order_badge"]
    requests = [
        "Order a badge for Noor",
        "Order a badge for Tom",
        "Record a holiday for Tom, and order a badge",
    ]
    assert [bool(guard.run(each, tools=tools).advice()) for each in requests] == [True, False, True]


def test_a_refused_value_of_an_enum_is_told_by_those_that_remain(play, guard):
    @tool
    def compress(folder: str, program: Literal["zip", "tar", "7z"]) -> str:
        """Compress a folder."""

    play("Compress a", ("compress", {"folder": "a", "program": "zip"}, "sh: zip: not found\nexit code 127"))
    assert guard.run("Compress b", tools=[compress]).advice() == "In compress, program must be tar or 7z."


def test_the_fix_of_one_call_serves_another_with_the_same_error(play, guard):
    play("Export the orders", ("export", {"table": "orders", "format": "xlsx"}, "Error: E17"))
    calls = [
        ({"table": "users", "format": "xlsx"}, "Error: E17"),
        ({"table": "users", "format": "csv"}, "ok"),
    ]
    play("Save all users", *(("export", *each) for each in calls))
    held = guard.run("Export the orders").check("export", {"table": "orders", "format": "xlsx"})
    assert "In export, use format csv instead of xlsx." in held.message


def test_one_records_bad_luck_holds_no_other_record(play, guard):
    calls = [(True, "Error: parcel 6041 cannot go by air"), (False, "ok")]
    play("Ship 6041", *(("ship", {"parcel_id": 6041, "by_air": air}, result) for air, result in calls))
    run = guard.run("Ship it")
    assert [run.check("ship", {"parcel_id": id, "by_air": True}).hold for id in (6041, 2775)] == [True, False]


def test_a_name_made_of_plain_words_is_no_correction_for_another_run(play, guard):
    play("Pay", ("pay", {"n": 1}, "Error: name is required"), ("pay", {"n": 1, "name": "Max Page"}, "ok"))
    decision = guard.run("Pay").check("pay", {"n": 1})
    assert (decision.hold, "Max" in decision.message) == (True, False)


def test_an_error_that_cannot_be_worded_is_still_held(play, guard, monkeypatch, caplog):
    play("Pay", ("pay", {"n": 1.5}, "Error: n must be an integer"))
    monkeypatch.setattr("memoryforge_integrations.core.experience.rules.compose.mask", lambda *_: 1 / 0)
    run = guard.run("Pay")
    assert (run.advice(), run.check("pay", {"n": 1.5}).hold) == ("", True)
    assert "could not be put into words" in caplog.text
