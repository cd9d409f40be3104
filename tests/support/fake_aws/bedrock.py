"""Bedrock's Titan v2 embeddings and Converse, with the documented rules on their input."""

import re
import uuid

import numpy as np

from tests.support.embedders import WordEmbeddings
from tests.support.fake_aws.server import AwsError, require, route

TITAN = "amazon.titan-embed-text-v2:0"
CHAT = "anthropic.claude-sonnet-4-5-20250929-v1:0"


class Bedrock:
    def __init__(self):
        self.embedded = []
        self.conversations = []
        self.habit = {}  # The arguments that the chat model uses unless its prompt gives a fix.
        self.words = "Done."

    @route("InvokeModel", "POST", r"/model/([^/]+)/invoke")
    def invoke(self, body, model):
        if model != TITAN:
            raise AwsError(404, "ResourceNotFoundException")
        text, size = body["inputText"], body.get("dimensions", 1024)
        tokens = len(re.findall(r"[a-zA-Z]{1,4}|\S", text))
        require(size in (1024, 512, 256), "dimensions")
        require(text.strip(), "Malformed input request: expected minLength: 1")
        require(len(text) <= 50_000, "Malformed input request: expected maxLength: 50000")
        require(tokens <= 8192, "Too many input tokens. Max input tokens: 8192")
        self.embedded.append(text)
        vector = np.array(WordEmbeddings(size).embed_query(text))
        return {"embedding": (vector / np.linalg.norm(vector)).tolist(), "inputTextTokenCount": tokens}

    @route("Converse", "POST", r"/model/([^/]+)/converse")
    def converse(self, body, model):
        _check_turns(body["messages"])
        if not re.search(r"anthropic\.claude|amazon\.nova", model):
            blocks = (block for message in body["messages"] for block in message["content"])
            require(all("status" not in each.get("toolResult", ()) for each in blocks), "toolResult.status")
        self.conversations.append(body)
        last = body["messages"][-1]["content"]
        results = [block["toolResult"]["content"][0]["text"] for block in last if "toolResult" in block]
        if "toolConfig" in body and (not results or "was not run" in results[0]):
            prompt = "\n".join([*results, *(block.get("text", "") for block in last)])
            arguments = self.habit | dict(re.findall(r'Call \w+ with (\w+)="([^"]*)"', prompt))
            name = body["toolConfig"]["tools"][0]["toolSpec"]["name"]
            block = {"toolUse": {"toolUseId": uuid.uuid4().hex, "name": name, "input": arguments}}
        else:
            block = {"text": results[0] if results else self.words}
        return {
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": "tool_use" if "toolUse" in block else "end_turn",
            "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
            "metrics": {"latencyMs": 1},
        }


def _check_turns(messages):
    asked = set()
    for place, message in enumerate(messages):
        blocks = message["content"]
        require(message["role"] == ("user", "assistant")[place % 2], "Turns must alternate, the user first.")
        require(blocks and all(block.get("text", ".").strip() for block in blocks), "A text block is blank.")
        answered = {block["toolResult"]["toolUseId"] for block in blocks if "toolResult" in block}
        require(answered == asked, "Each toolUse needs its toolResult in the next turn.")
        require(not (answered and any("text" in block for block in blocks)), "Text beside a toolResult.")
        asked = {block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block}
