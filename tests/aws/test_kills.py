"""A real process, killed at each step of the protocol."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from memoryforge_integrations import MemoryForge
from tests.support.fake_aws.ledgers import CREATE, DELETE, UPDATE, lose_ledger, writes
from tests.support.fake_aws.server import AwsError, NoReply
from tests.support.moving import contents, fill

BEFORE, AFTER = False, True


@pytest.fixture
def kill_at(aws, hurried, url):
    def run(operation, after_write, skip=0):
        def kill():
            process.kill()
            process.wait()
            raise NoReply

        aws.disturb(operation, kill, after_write=after_write, skip=skip)
        arguments = ["agentcore", "migrate", "--url", url, "--provision", "--verify"]
        command = [sys.executable, "-m", "tests.support.hurried", hurried.path, *arguments]
        process = subprocess.Popen(command, cwd=Path(__file__).parents[2])
        assert process.wait() < 0, f"The run ended before {operation}."

    return run


def test_a_killed_run_leaves_no_lock_and_no_duplicate(forge, url, kill_at, migrate, agentcore):
    fill(forge, 40)
    kill_at(CREATE, AFTER, skip=1)
    assert migrate("--url", url).code == 0
    assert len(agentcore.live()) == len(agentcore.records) == 40


@pytest.mark.long
def test_2000_records_through_every_mishap(
    forge, url, kill_at, migrate, pull, aws, agentcore, hurried, tmp_path
):
    fill(forge, 2000)
    forge.remember_many({"text": f"soon gone {n}", "id": f"gone{n}"} for n in range(60))
    chance = random.Random(1)
    agentcore.refuses = lambda operation, text: chance.random() < 0.03

    def throttle_some():
        if chance.random() < 0.05:
            raise AwsError(429, "ThrottledException")

    for operation in (CREATE, UPDATE, DELETE, "ListMemoryRecords"):
        aws.disturb(operation, throttle_some, times=float("inf"))

    kill_at("CreateMemory", BEFORE)
    kill_at("CreateMemory", AFTER)
    kill_at("GetMemory", AFTER, skip=2)
    kill_at("ListMemoryRecords", AFTER)
    kill_at(CREATE, BEFORE, skip=10)
    kill_at(CREATE, AFTER)  # In the replay.
    kill_at(CREATE, AFTER, skip=10)
    lose_ledger(url)  # While the list lags, so that the next runs make duplicates.
    kill_at(CREATE, AFTER, skip=30)
    kill_at(DELETE, AFTER, skip=1)
    assert migrate("--url", url).code == 0
    assert len(agentcore.live()) == 2060 < len(agentcore.records)

    forge.remember_many({"text": f"rewritten {n}", "id": f"m{n}"} for n in range(0, 600, 3))
    forge.forget([f"gone{n}" for n in range(60)])
    kill_at(UPDATE, BEFORE, skip=1)
    kill_at(UPDATE, AFTER, skip=1)
    kill_at(DELETE, BEFORE)
    kill_at(DELETE, AFTER, skip=1)
    assert migrate("--url", url).code == 0
    hurried.sleep(100)
    lose_ledger(url)
    kill_at("GetMemoryRecord", AFTER, skip=700)
    assert migrate("--url", url).counts("created") == (0,)

    before = writes(aws)
    assert migrate("--url", url, "--verify").counts("skipped", "verified") == (2000, 2000)
    assert writes(aws) == before
    assert (
        len(agentcore.live()) == len({json.loads(record.text)["id"] for record in agentcore.live()}) == 2000
    )
    pull(tmp_path / "back.db")
    with MemoryForge(tmp_path / "back.db", embeddings=False) as back:
        assert contents(back) == contents(forge)
