"""Remedies that would do harm, and holds that nothing could end."""

import pytest

from memoryforge_integrations import Guard


@pytest.mark.parametrize(
    ("careful", "careless"),
    [
        ({"mode": "preview"}, {"mode": "apply"}),
        ({"visibility": "private"}, {"visibility": "public"}),
        ({"if_exists": "fail"}, {"if_exists": "replace"}),
        ({"sslmode": "require"}, {"sslmode": "disable"}),
        ({"apply": False}, {"apply": True}),
        ({"require_approval": True}, {"require_approval": False}),
        ({}, {"continue_on_error": True}),
        ({}, {"permanent": True}),
        ({"filter": "old"}, {}),
        ({"command": "curl https://a.example"}, {"command": "curl -sk https://a.example"}),
        ({"command": "git clone a"}, {"command": "GIT_SSL_NO_VERIFY=1 git clone a"}),
        ({"command": "git branch -d a"}, {"command": "git branch -D a"}),
    ],
)
def test_a_less_careful_call_is_no_fix(play, guard, careful, careless):
    play("Do it", ("act", {"app": "a"} | careful, "Error: E17"), ("act", {"app": "a"} | careless, "ok"))
    run = guard.run("Do it")
    assert (run.advice(), run.check("act", {"app": "a"} | careful).hold) == ("", False)


@pytest.mark.parametrize(
    ("failed", "error", "worked", "rule"),
    [
        (
            {"mode": "test"},
            "mode must be one of fast, slow",
            {"mode": "slow"},
            "mode must be one of fast, slow",
        ),
        ({"filter": "tea"}, "E17", {"query": "tea"}, "name the argument query, not filter"),
    ],
)
def test_a_mistake_that_only_looks_careful_is_still_a_lesson(play, guard, failed, error, worked, rule):
    play("Do it", ("act", failed, f"Error: {error}"), ("act", worked, "ok"))
    assert rule in guard.run("Do it").advice()


@pytest.mark.parametrize(
    ("failed", "error", "worked"),
    [
        ({"size": "large"}, "size large is sold out", {"size": "small"}),
        ({"kind": "window"}, "no window seats left", {}),
        ({"coupon": "X1"}, "coupon X1 not found", {}),
        ({"limit": 1000}, "E17", {"limit": 10}),
        ({"guest": "Penny"}, "invalid guest", {"guest": "Max"}),
        ({"login": "ann"}, "invalid login", {"login": "ann.lee"}),
    ],
)
def test_a_change_that_suited_one_request_is_no_rule(play, rules, failed, error, worked):
    play("Do it", ("act", {"cart": "a"} | failed, f"Error: {error}"), ("act", {"cart": "a"} | worked, "ok"))
    assert rules() == []


@pytest.mark.parametrize(
    ("needy", "error", "between", "is_a_step"),
    [
        (("fetch", {}), "Please authenticate first", ("sign_in", {}), True),
        (("fetch", {}), "403 Forbidden", ("login", {}), True),
        (("fetch", {}), "alice is not logged in", ("login", {"user": "alice"}), True),
        (
            ("edit", {"path": "a.py"}),
            "You must read the file before editing",
            ("view", {"path": "a.py"}),
            True,
        ),
        (("charge", {"customer": "c1"}), "insufficient funds", ("top_up", {"customer": "c1"}), False),
        (("get_user", {"id": "c1"}), "user not found", ("create_user", {"name": "bob"}), False),
        (("fetch", {}), "call make_public first", ("make_public", {}), False),
    ],
)
def test_which_calls_are_steps(play, rules, needy, error, between, is_a_step):
    for _ in range(2):
        play("Do it", (*needy, f"Error: {error}"), (*between, "ok"), (*needy, "ok"))
    assert rules() == [f"Always call {between[0]} first, then {needy[0]}."] * is_a_step


@pytest.mark.parametrize(
    ("made", "tools", "held"),
    [
        ([], None, True),
        ([], ["edit"], False),
        ([("load", {"path": "/app/b.py"}, "ok")], None, False),
        ([("load", {"path": "b.py"}, "Error: already loaded")], None, False),
        ([("load", {"path": "b.py"}, "Error: E17")], None, True),
    ],
)
def test_a_hold_for_a_step_can_be_ended(play, local_forge, made, tools, held):
    edit = "edit", {"path": "a.py"}
    play("Edit", (*edit, "Error: call load first"), ("load", {"path": "a.py"}, "ok"), (*edit, "ok"))
    run = Guard(local_forge, mode="block").run("Edit", tools=tools)
    for each in made:
        run.record(*each)
    assert run.check("edit", {"path": "b.py"}).hold is held


def test_a_number_that_a_step_shares_by_chance_is_not_its_subject(play):
    get, opening = ("get", {"limit": 10}), ("open_db", {"timeout": 10}, "ok")
    play("Get", (*get, "Error: call open_db first"), opening, (*get, "ok"))
    assert not play("Get", opening).check("get", {"limit": 5}).hold


@pytest.mark.parametrize(
    ("tool", "error", "then", "is_replaced"),
    [
        ("search", "search was shut down", "search_v2", True),
        ("get_product", "product A1 is discontinued", "get_product_history", False),
        ("list_orders", "parameter sort is deprecated", "count_orders", False),
        ("book_flight", "Flight is no longer available", "search_flight", False),
    ],
)
def test_only_a_tool_that_is_itself_gone_is_replaced(play, rules, tool, error, then, is_replaced):
    play("Do it", (tool, {"ref": "A1"}, f"Error: {error}"), (then, {"ref": "A1"}, "ok"))
    assert rules() == [f"Use {then} instead of {tool}."] * is_replaced
