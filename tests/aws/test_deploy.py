import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cfnlint.decode import cfn_yaml

from deploy import build
from memoryforge_integrations.demo import deployment
from tests.support.fake_aws.bedrock import CHAT, TITAN
from tests.support.lambda_runs import EVENTS, assert_it_fails_once

ROOT = Path(__file__).parents[2]
TEMPLATE = cfn_yaml.load(str(ROOT / "deploy" / "template.yaml"))
FUNCTION = TEMPLATE["Resources"]["Agent"]["Properties"]

RUNTIME = """
import importlib.machinery, json, sys
assert sys.version_info[:2] == (3, 12)
sys.path.insert(0, sys.argv[1])
compile_source = importlib.machinery.SourceFileLoader.source_to_code
def unless_bundled(loader, source, path):
    if path.startswith(sys.argv[1]):
        sys.exit(f"{path} has no usable bytecode.")
    return compile_source(loader, source, path)
importlib.machinery.SourceFileLoader.source_to_code = unless_bundled
module, _, name = sys.argv[2].rpartition(".")
handler = getattr(importlib.import_module(module), name)
print(json.dumps([handler(event, None) for event in json.load(sys.stdin)]))
"""


def test_the_role_may_only_log_and_call_its_models():
    (policy,) = TEMPLATE["Resources"]["Role"]["Properties"]["Policies"]
    statements = [s["Fn::If"][1] if "Fn::If" in s else s for s in policy["PolicyDocument"]["Statement"]]
    actions = {action for statement in statements for action in statement["Action"]}
    subscribing = {"aws-marketplace:Subscribe", "aws-marketplace:ViewSubscriptions"}
    assert actions == {"logs:CreateLogStream", "logs:PutLogEvents", "bedrock:InvokeModel", *subscribing}
    (condition,) = [each["Condition"] for each in statements if subscribing & set(each["Action"])]
    assert condition == {"StringEquals": {"aws:CalledViaLast": "bedrock.amazonaws.com"}}
    assert all("*" not in str(each["Resource"]) or "Condition" in each for each in statements)


def test_the_url_is_hidden():
    assert TEMPLATE["Parameters"]["DatabaseUrl"]["NoEcho"] is True


def test_by_default_no_concurrency_is_reserved_since_a_new_account_has_none_to_spare():
    # To reserve 0 would stop the function, so the property must be left out.
    condition, *choices = FUNCTION["ReservedConcurrentExecutions"]["Fn::If"]
    asked = {"Ref": "ReservedConcurrency"}
    assert choices == [asked, {"Ref": "AWS::NoValue"}]
    default = str(TEMPLATE["Parameters"]["ReservedConcurrency"]["Default"])
    assert TEMPLATE["Conditions"][condition] == {"Fn::Not": [{"Fn::Equals": [asked, default]}]}


def test_the_bundle_is_built_for_the_functions_python():
    assert FUNCTION["Runtime"] == f"python{build.PYTHON}"


def test_the_example_settings_are_those_of_the_template():
    lines = (ROOT / ".env.example").read_text().splitlines()
    names = {line.partition("=")[0] for line in lines if line and not line.startswith("#")}
    assert names == {*FUNCTION["Environment"]["Variables"], "AWS_REGION"}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    subprocess.run([sys.executable, ROOT / "deploy" / "build.py", "--output", folder], check=True)
    for path in folder.rglob("*"):  # SAM's zip dates every file 1980.
        os.utime(path, (315532800, 315532800))
    return folder


@pytest.fixture(scope="module")
def python312():
    return build.tool("python")


@pytest.mark.long
def test_the_bundle_leaves_room_and_its_stripped_libraries_work(bundle, python312):
    assert sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file()) < 230 * 10**6
    program = (
        "import numkong, numpy, zstandard; ones = numpy.ones(8, 'int8');"
        "print(int(numkong.dot(ones, ones)), zstandard.decompress(zstandard.compress(b'a')))"
    )
    assert subprocess.check_output([python312, "-ESB", "-c", program], cwd=bundle, text=True) == "8 b'a'\n"


@pytest.mark.long
@pytest.mark.parametrize("chat_model", ["", CHAT])
def test_the_five_runs_from_the_bundle(bundle, python312, server_url, bedrock, chat_model):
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
