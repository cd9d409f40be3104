"""What the README quotes is what the product says, and what the manual measured."""

import re
from pathlib import Path

from langchain_core.tools import tool

from tests.support.agents import ScriptedModel, call, results

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


@tool
def refund(order_id: int, amount: float) -> str:
    """Refund an order."""
    return f"Error: invalid amount {amount}, must be an integer number of cents"


def block(language):
    return re.search(rf"(?ms)^```{language}\n(.*?)^```$", README)[1]


def figures(page, row):
    cells = re.search(rf"(?m)^\| \**{row}\** \|(.+)$", page)[1]
    return re.findall(r"\d[\d,]*", cells)


def test_a_model_is_told_what_the_readme_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = block("diff").splitlines()
    before = "\n".join(line[1:] for line in lines if not line.startswith("+"))
    after = "\n".join(line[1:] for line in lines)
    mistake = call("refund", order_id=5012, amount=19.99)
    model = ScriptedModel(replies=[[], mistake, [], [], mistake])
    example = {"model": model, "tools": [refund]}
    exec(block("python"), example)

    def ask(request):
        return results(example["agent"].invoke({"messages": request}))

    with example["forge"]:
        ask(before)
        assert [message.text for message in model.prompts[-1]] == [before]
        assert f"`{ask('Refund $19.99 on order 5012')[0].text}`" in README
        ask(before)
        assert [message.text for message in model.prompts[-1]] == [after]
        assert ask("Refund $19.99 on order 5012")[0].text.startswith("This call was not run")


def test_the_real_models_figures_are_the_manuals():
    manual = (ROOT / "docs/rules.md").read_text("utf-8")
    totals, tokens = figures(manual, "All 52 tasks"), figures(manual, "Prompt tokens")
    for row, (success, first_time, wrong), spent in zip(
        ["No memory", "MemoryForge"], [totals[:3], totals[3:]], tokens, strict=True
    ):
        assert figures(README, row) == [first_time, success, wrong, spent]
    assert f"{totals[4]} of 52 tasks right first time, against {totals[1]} without" in README
