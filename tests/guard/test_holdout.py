"""`holdout=`: which runs go without advice and holds."""

import pytest

from memoryforge_integrations import Guard, InvalidInputError

CALL = ("deploy", {"strategy": "sync"})


def test_a_held_out_run_is_told_nothing_and_still_teaches(local_forge):
    local_forge.experience.teach(*CALL, "Deploy in the background.", fix={"strategy": "async"})
    plan = {"steps": [{"tool": CALL[0], "args": CALL[1]}]}
    guarded, held_out = (Guard(local_forge, holdout=share, mode="block").run("Deploy") for share in (0, 1))

    assert guarded.advice()
    assert guarded.check(*CALL).hold
    assert guarded.adapt_plan(plan)["adapted_from_memory"]
    assert (held_out.advice(), held_out.summaries(), held_out.check(*CALL).hold) == ("", [], False)
    assert held_out.adapt_plan(plan)["steps"] == plan["steps"]
    assert [each.action for each in local_forge.experience.receipts(held_out.id)] == ["observed"]
    assert held_out.record("pay", {"amount": 1.5}, ValueError("amount must be an integer")).lesson_id


def test_a_run_keeps_its_group_in_another_process_with_another_share(open_forge):
    ids = [f"run-{number}" for number in range(40)]

    def groups(share):
        guard = Guard(open_forge(), holdout=share)
        return [guard.run("Deploy", id=id).held_out for id in ids]

    first = groups(0.25)
    assert 4 <= sum(first) <= 16
    assert groups(0.9) == first


@pytest.mark.parametrize("share", [-0.1, 10, "0.1", True, float("nan")])
def test_a_holdout_is_a_share(local_forge, share):
    with pytest.raises(InvalidInputError, match="holdout is a share"):
        Guard(local_forge, holdout=share)
