import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cfnlint.decode import cfn_yaml

from memoryforge_integrations.demo import deployment
from tests.support.fake_aws.bedrock import CHAT, TITAN
from tests.support.lambda_runs import EVENTS, assert_it_fails_once

ROOT = Path(__file__).parents[2]
TEMPLATE = cfn_yaml.load(str(ROOT / "deploy" / "template.yaml"))
FUNCTION = TEMPLATE["Resources"]["Agent"]["Properties"]

RUNTIME = """
import importlib, json, sys
assert sys.version_info[:2] == (3, 12)
sys.path.insert(0, sys.argv[1])
module, _, name = sys.argv[2].rpartition(".")
handler = getattr(importlib.import_module(module), name)
print(json.dumps([handler(event, None) for event in json.load(sys.stdin)]))
"""


def test_the_role_may_only_log_and_call_its_models():
    (policy,) = TEMPLATE["Resources"]["Role"]["Properties"]["Policies"]
    statements = [s["Fn::If"][1] if "Fn::If" in s else s for s in policy["PolicyDocument"]["Statement"]]
    actions = {action for statement in statements for action in statement["Action"]}
    assert actions == {"logs:CreateLogStream", "logs:PutLogEvents", "bedrock:InvokeModel"}
    assert all("*" not in str(each["Resource"]) or "Condition" in each for each in statements)


def test_the_url_is_hidden_and_concurrency_is_reserved():
    assert TEMPLATE["Parameters"]["DatabaseUrl"]["NoEcho"] is True
    assert FUNCTION["ReservedConcurrentExecutions"] == {"Ref": "ReservedConcurrency"}


def test_the_example_settings_are_those_of_the_template():
    lines = (ROOT / ".env.example").read_text().splitlines()
    names = {line.partition("=")[0] for line in lines if line and not line.startswith("#")}
    assert names == {*FUNCTION["Environment"]["Variables"], "AWS_REGION"}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    subprocess.run([sys.executable, ROOT / "deploy" / "build.py", "--output", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def python312(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("python") / "3.12"
    subprocess.run([sys.executable, ROOT / "scripts" / "conda_forge.py", prefix, "python=3.12"], check=True)
    return prefix / "bin" / "python"


@pytest.mark.long
@pytest.mark.parametrize("chat_model", ["", CHAT])
def test_the_five_runs_from_the_bundle(bundle, python312, server_url, bedrock, chat_model):
    assert sum(path.stat().st_size for path in bundle.rglob("*")) < 250 * 10**6
    bedrock.habit = deployment.HABIT
    settings = {"DATABASE_URL": server_url, "EMBEDDING_MODEL_ID": TITAN, "CHAT_MODEL_ID": chat_model}

    def container(events):
        command = [python312, "-ISB", "-c", RUNTIME, bundle, TEMPLATE["Parameters"]["Handler"]["Default"]]
        output = subprocess.check_output(
            command, input=json.dumps(events), env=os.environ | settings, text=True
        )
        return json.loads(output)

    assert_it_fails_once(container(EVENTS[:1]) + container(EVENTS[1:]))
    assert bedrock.embedded
    assert bool(bedrock.conversations) == bool(chat_model)
