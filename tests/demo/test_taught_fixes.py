from memoryforge_integrations.demo.deployment import ADVICE, FIX, HABIT


def test_a_call_that_follows_a_taught_fix_is_not_held_for_resembling_the_failure(local_forge):
    xp = local_forge.experience
    xp.record("deploy", HABIT, error="The deployment of checkout-service timed out.", run="1")
    xp.teach("deploy", HABIT, ADVICE, fix=FIX)

    assert xp.check("deploy", HABIT, run="2").hold
    assert not xp.check("deploy", HABIT | FIX, run="2").hold
