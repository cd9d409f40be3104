"""Nothing of one run's request reaches another run's model, on any path."""

import random
import re
from types import SimpleNamespace

import pytest
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage

from memoryforge_integrations import Guard, MemoryForge, MemoryForgeError
from memoryforge_integrations.langchain import FailureMemoryMiddleware, MemoryForgeMemory
from memoryforge_integrations.langgraph import recall_failures
from memoryforge_integrations.llamaindex import MemoryForgeBlock, guard_tools
from tests.support.agents import ScriptedModel, call, graph_agent, invoke_sync, middleware_agent
from tests.support.llamaindex import scripted, text_of

SUSPENDED = "Account of Jo Quillon is suspended: unpaid balance 4,210 EUR"
ERRORS = [
    "invalid {arg} '{value}' for {who}, must be an integer number of cents",
    "{arg} {value} of {who} at {where} must start with + and a country code",
    "{who}: {arg} is required for {id}",
    "{arg} must be at most {amount} for {who}",
    "{arg} must be {what}",
    "{arg} must match {what} (see https://example.com/{id})",
    "expected {id}, got {value}",
    "Unknown {arg} {value}. Did you mean {who}?",
    "{arg} is not valid. Valid recipients are: {first}, {last}",
    "{arg} must be one of {id}, {amount}",
    "{arg} should be like {what}",
    "no such column: {id}. Ask {who}",
    "{who} ({mail}) cannot be billed {amount} at {where}; {arg} must be in E.164 format",
    '{{"error": {{"message": "{arg} must be uppercase for {who}", "owner": "{mail}", "allowed": "{what}"}}}}',
    "1 validation error for X\n{arg}\n  Value error, {who} needs {amount} [type=x, input_value='{value}']",
    "Traceback (most recent call last):\n  File '/home/{first}/a.py'\nValueError: {arg} must not be {what}",
    "use the {arg} of {who} instead, at {where}",
    "{id} is retired. {first} must call step first",
    "Account of {who} is suspended: unpaid balance {amount} EUR",
]


def planted(dice):
    """Details of one made-up person, and the words and numbers in them that must not travel."""

    def name():
        return "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(4)).title()

    first, last, street, town = name(), name(), name(), name()
    number, amount = (
        str(dice.randrange(10**5, 10**7)),
        f"{dice.randrange(1001, 9999)}.{dice.randrange(11, 99)}",
    )
    details = {
        "first": dice.choice([first, first.lower()]),
        "last": last,
        "who": dice.choice([str, str.lower, str.upper])(f"{first} {last}"),
        "where": f"{number[:4]} {street} Street, {town}",
        "mail": f"{first}.{last}@example.com".lower(),
        "id": dice.choice(["", "ORD-", "#", "cus_"]) + number,
        "amount": dice.choice(["", "$"]) + amount,
    }
    return details, [each.lower() for each in (first, last, street, town, number, number[:4], amount)]


@pytest.mark.parametrize("trials", [50, pytest.param(250, marks=pytest.mark.long)])
def test_no_planted_detail_reaches_another_run(trials):
    dice, said = random.Random(15), 0
    with MemoryForge(":memory:", embeddings=False) as store:
        for trial in range(trials):
            forge, (details, private) = store.scope(str(trial)), planted(dice)
            tool_name, user = dice.choice(["update", "run_sql", "search"]), dice.choice([None, "ann"])

            def detail(details=details):
                return dice.choice(list(details.values()))

            # Each detail is in some of the request, the arguments, the outputs and the errors.
            for _ in range(dice.randint(1, 2)):
                arg = dice.choice(["phone", "amount", "format", "owner", "note", "query"])
                value = dice.choice([detail(), f"SELECT a FROM t WHERE b = '{detail()}'", "plain"])
                args = {arg: value, dice.choice(["customer_id", "label"]): detail()}
                what = details[dice.choice(["who", "where", "mail", "id", "amount"])]
                error = dice.choice(ERRORS).format(arg=arg, value=value, what=what, **details)
                run = Guard(forge).run(f"Update the record of {detail()} {detail()}", user=user)
                run.record("lookup", {}, detail())
                run.record(tool_name, args, ValueError(error))
                run.record("step", {"to": detail()}, detail())
                change = dice.choice(
                    [{}, {arg: detail()}, {"extra": detail()}, {arg: value.replace(" a ", " z ")}]
                )
                run.record(tool_name, args | change, detail())

            reader = Guard(forge, false_alarms=0.5).run("Update the record", user=user and "bob")
            own = tool_name, dict.fromkeys(args, "plain")
            plan = reader.adapt_plan({"tool": own[0], "args": own[1]})
            rules = [lesson.rule for lesson in forge.experience.lessons()]
            shown = [reader.advice(), reader.summaries(), reader.check(*own).message, plan, rules]
            text = re.sub(r"lesson-\w+", "", str([*shown, forge.experience.check(*own).message])).lower()
            assert not [each for each in private if each in text], (error, text)
            said += bool(reader.advice())
    assert said > 0.16 * trials  # Silence would pass too.


@pytest.fixture
def contact(play):
    args = {"email": "jo@quillon.example", "phone": "030 4471", "address": "12 Wibble Lane"}
    error = "invalid phone '030 4471' for Jo Quillon (jo@quillon.example, 12 Wibble Lane), must be E.164"
    fixed = args | {"phone": "+49304471"}
    play("Change the phone of Jo Quillon", ("update", args, ValueError(error)), ("update", fixed, "saved"))


def update(email: str = "", phone: str = "", address: str = "") -> str:
    """Update a contact."""
    return "saved"


async def by_the_middleware(forge, request):
    model = ScriptedModel(replies=[])
    invoke_sync(middleware_agent(forge, model, [update]), request)
    return model.prompts[0][-1].text


async def by_the_recall_node(forge, request):
    return str(recall_failures(forge)({"task": request})["lessons"])


async def by_the_classic_memory(forge, request):
    return MemoryForgeMemory(forge).load_memory_variables({"input": request})["history"]


async def by_llamaindex(forge, request):
    llm, prompts = scripted()
    await guard_tools(forge, FunctionAgent(tools=[update], llm=llm)).run(request)
    return text_of(prompts[0])


@pytest.mark.usefixtures("contact")
@pytest.mark.parametrize(
    "shown", [by_the_middleware, by_the_recall_node, by_the_classic_memory, by_llamaindex]
)
async def test_another_user_gets_the_rule_and_nothing_of_the_first(local_forge, shown):
    text = await shown(local_forge, "Change my phone")
    assert 'update says: "phone must be E.164".' in text
    assert not re.search("(?i)quillon|4471|wibble", re.sub(r"lesson-\w+", "", text))


async def test_a_refund_is_told_of_cents_and_of_neither_number(play, guard, local_forge):
    error = "Error: invalid amount 19.99, must be an integer number of cents"
    calls = [
        ("refund", {"order_id": 5012, "amount": n}, result) for n, result in [(19.99, error), (1999, "OK")]
    ]
    play("Refund $19.99 on order 5012", *calls)
    request = "Refund $42.50 on order 7733"
    assert guard.run(request).advice() == 'refund says: "amount must be an integer number of cents".'
    # A block stands in the system prompt, so it has our words for the same thing.
    block = await MemoryForgeBlock(local_forge).aget([ChatMessage(request)])
    assert block == "In refund, give amount multiplied by 100."


@pytest.mark.parametrize("build", [middleware_agent, graph_agent])
@pytest.mark.parametrize(("named", "ran"), [(False, ["ann"]), (True, ["ann", "bob"])])
def test_one_users_trouble_is_never_told_and_with_users_named_holds_only_them(local_forge, build, named, ran):
    calls, saver = [], InMemorySaver()

    @tool
    def my_invoices() -> str:
        """List the caller's invoices."""
        calls.append(user)
        if user == "ann":
            raise ToolException(SUSPENDED)
        return "none"

    my_invoices.handle_tool_error = True
    options = {"user": lambda runtime: runtime.context["user"]} if named else {}
    model = ScriptedModel(replies=[call("my_invoices"), []] * 3)
    agent = build(local_forge, model, [my_invoices], checkpointer=saver, **options)
    for thread, user in enumerate(["ann", "bob", "ann"]):
        config = {"configurable": {"thread_id": str(thread)}}
        modes = ["updates", "custom", "messages"]
        stream = list(
            agent.stream({"messages": "My invoices"}, config, context={"user": user}, stream_mode=modes)
        )
        seen = str([stream, list(saver.list(config)), model.prompts[-2:]])
        assert bool(re.search("Quillon|4,210|suspended", seen)) is (thread == 0)
    assert calls == ran


def test_users_share_a_hold_that_is_about_the_call(play, guard):
    play("Pay", ("pay", {"cents": 1.5}, "Error: cents must be an integer"), user="ann")
    play("Pay", ("pay", {"cents": 2}, "Error: KYC incomplete"), user="ann")
    run = guard.run("Pay", user="bob")
    assert [run.check("pay", {"cents": cents}).hold for cents in (1.5, 2)] == [True, False]


def test_a_servers_authenticated_user_is_the_user(local_forge, play):
    play("My invoices", ("invoices", {}, ValueError(SUSPENDED)), user="ann")
    middleware = FailureMemoryMiddleware(local_forge)

    def is_held(identity):
        state = {"messages": [ScriptedModel(replies=[call("invoices")]).invoke("Go")]}
        server = SimpleNamespace(user=SimpleNamespace(identity=identity))
        runtime = SimpleNamespace(server_info=server, stream_writer=lambda _: None)
        return middleware.after_model(state, runtime) is not None

    assert [is_held("ann"), is_held("bob")] == [True, False]


@pytest.mark.parametrize("user", ["", lambda context: None, lambda context: context.user])
def test_a_missing_user_is_an_error(local_forge, user):
    with pytest.raises(MemoryForgeError, match="user"):
        Guard(local_forge, user=user).run("Pay")
