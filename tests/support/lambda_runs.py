"""What the demo's five invocations must show, wherever the handler runs."""

import json

EVENT = {"agent_id": "ops", "task": "Deploy checkout-service v2.4"}
EVENTS = [*[EVENT] * 5, EVENT | {"agent_id": "another"}]


def assert_it_fails_once(replies):
    assert [reply["statusCode"] for reply in replies] == [200] * len(EVENTS)
    first, *later, other = [json.loads(reply["body"]) for reply in replies]
    for fresh in (first, other):
        assert fresh["result"]["status"] == "failure"
        assert fresh["plan"]["steps"][0]["args"]["strategy"] == "synchronous_deployment"
        assert (fresh["recalled_memory_ids"], fresh["plan"]["adapted_from_memory"]) == ([], None)
        assert fresh["written_memory_id"]
    for body in later:
        assert body["recalled_memory_ids"] == [first["written_memory_id"]]
        assert body["plan"]["adapted_from_memory"] == first["written_memory_id"]
        assert (body["result"]["status"], body["written_memory_id"]) == ("success", None)
