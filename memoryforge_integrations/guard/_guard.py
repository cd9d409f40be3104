"""`Guard`: the options of the failure loop, and the runs that follow them."""

import inspect
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, get_args

from ..core.errors import InvalidInputError
from ..core.experience.access import DEFAULT_MAX_WAIT
from ..core.experience.calls.call import as_text, stored_name
from ..core.experience.calls.run_secrets import FindSecrets
from ..core.experience.calls.toolbox import Toolbox
from ..core.experience.checking.verdict import DEFAULT_FALSE_ALARMS, HoldSettings
from ..core.experience.failures.classify import IsFailure
from ..core.experience.learning.holdout import checked_holdout
from ..core.experience.model.caller import Caller, task_of, user_key
from ..core.experience.service import Service
from ..core.for_adapters.options import checked_forge
from ..core.forge import MemoryForge, handle_of
from ..core.util.lru import LRU
from ..core.validation import checked_choice, checked_count
from ._options import Mode, Policy
from ._run import ImplicitRun, Run, RunState
from ._scopes import NameSource, aname_in, name_in
from ._tracking import tracked

_REMEMBERED_RUNS = 1024

_unused_ids: LRU[bool] = LRU(_REMEMBERED_RUNS)


def new_run_id() -> str:
    """An id for a run that is about to be opened here, so that the database need not be asked about it."""
    _unused_ids.put(id := uuid.uuid4().hex, True)
    return id


class Guard:
    """Keeps any agent from repeating its tool failures. One guard serves many runs and threads.

    Args:
        mode: What happens to a risky call. "bounce" returns it to the model once, with the lesson, and
            runs it if the model insists. "block" never runs it. "ask" leaves it to a person.
            "observe" only learns and leaves receipts: the model sees nothing.
        namespace: Whose memory to use: text, or a function of a run's context. By default the forge's.
        user: Who is asking, in the same forms. Users of one namespace share rules, and nothing else.
        is_failure: Given a result that is neither an exception nor flagged as an error, whether the call
            failed. Where it returns None, the guard reads the result itself.
        exclude: Tools that are never held, and whose arguments and results are never stored.
        find_secrets: Given a text, the parts of it that are to be redacted as well as the usual secrets.
        false_alarms: The share of good calls that may be held.
        cooldown: How long, in seconds, a first failure holds calls before one goes through as a probe.
        k: How many lessons of similar tasks to show before the plan. At 0, no rule is shown.
        briefing_tokens: About how many tokens to spend on the most frequent rules, after those. It is
            off by default, since a small model runs the programs that such rules name.
        show_values: Show a model the user's earlier calls and errors as well as the rules. It is for an agent
            that serves one person.
        holdout: The share of runs that go as in "observe" mode, so that `experience.stats()` can tell
            whether memory helps. Nothing holds their calls, not even what was taught.
        max_wait: How long, in seconds, one step waits for the database. Then the agent goes on, with a
            warning, and its outcomes are stored later.
        fail_closed: Wait as long as any other call does, and raise if the database is down.
    """

    def __init__(
        self,
        forge: MemoryForge,
        *,
        mode: Mode = "bounce",
        namespace: NameSource = None,
        user: NameSource = None,
        is_failure: IsFailure = None,
        exclude: Iterable[Any] = (),
        find_secrets: FindSecrets = None,
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        cooldown: float | timedelta | None = None,
        k: int = 3,
        briefing_tokens: int = 0,
        show_values: bool = False,
        holdout: float = 0,
        max_wait: float = DEFAULT_MAX_WAIT,
        fail_closed: bool = False,
    ) -> None:
        # A coroutine is truthy, so an async function would make a failure of every call.
        if is_failure is not None and (not callable(is_failure) or inspect.iscoroutinefunction(is_failure)):
            raise InvalidInputError("is_failure must be a plain function, not async, that takes a result.")
        if find_secrets is not None and not callable(find_secrets):
            raise InvalidInputError("find_secrets must be a function of a text, such as a pattern's findall.")
        if isinstance(max_wait, bool) or not isinstance(max_wait, int | float) or not 0 < max_wait <= 3600:
            raise InvalidInputError(f"max_wait must be seconds, above 0 and at most 3600, not {max_wait!r}.")
        checked_choice(mode, get_args(Mode), "mode")
        self._forge, self._namespace, self._user = checked_forge(forge), namespace, user
        self._policy = Policy(
            mode=mode,
            is_failure=is_failure,
            excluded=Toolbox(exclude).names,
            settings=HoldSettings.checked(false_alarms, cooldown),
            k=checked_count(k, "k"),
            briefing_tokens=checked_count(briefing_tokens, "briefing_tokens"),
            show_values=show_values,
            max_wait=None if fail_closed else max_wait,
            fail_closed=fail_closed,
            holdout=checked_holdout(holdout),
        )
        self._find_secrets = find_secrets
        self._implicit = ImplicitRun()
        self._states: LRU[RunState] = LRU(_REMEMBERED_RUNS)

    @property
    def mode(self) -> Mode:
        return self._policy.mode

    @property
    def current_run_id(self) -> str:
        """For calls that come with no turn of the user's: the id of a run that lasts until a call works."""
        return self._implicit.id

    @property
    def names_its_users(self) -> bool:
        """Whether `user` was given. If not, an adapter passes the one that its server has authenticated."""
        return self._user is not None

    def run(
        self,
        task: str,
        *,
        id: str | None = None,
        user: str | None = None,
        tools: Iterable[Any] | None = None,
        earlier: Sequence[str] = (),
        context: Any = None,
        batched: bool = False,
    ) -> Run:
        """Begin a turn of the user's or, given its `id`, go on with one, in this process or another.

        Args:
            task: What the user said.
            user: In place of the guard's.
            tools: The agent's tools: names, specs with a JSON schema, or a framework's own objects.
            earlier: The user's last few messages before it, the oldest first. They tell what "yes" means,
                and let this turn correct a call of the last one.
            context: What a `namespace` or `user` function is given.
            batched: Store receipts, and calls that worked, behind the agent. Call `flush` when the turn ends.
        """
        namespace = name_in("namespace", self._namespace, context)
        user = name_in("user", self._user, context) if user is None else user
        return tracked(self._open(namespace, _caller(task, id, user, earlier), tools, batched=batched))

    async def arun(
        self,
        task: str,
        *,
        id: str | None = None,
        user: str | None = None,
        tools: Iterable[Any] | None = None,
        earlier: Sequence[str] = (),
        context: Any = None,
        batched: bool = False,
    ) -> Run:
        """As `run`, and a `namespace` or `user` function may be async."""
        namespace = await aname_in("namespace", self._namespace, context)
        user = await aname_in("user", self._user, context) if user is None else user
        return tracked(self._open(namespace, _caller(task, id, user, earlier), tools, batched=batched))

    def _open(
        self, namespace: str | None, caller: Caller, tools: Iterable[Any] | None, *, batched: bool
    ) -> Run:
        forge = self._forge if namespace is None else self._forge.scope(namespace)
        service = Service(handle_of(forge), max_wait=self._policy.max_wait)
        if caller.run and _unused_ids.pop(caller.run):
            service.begin_run(caller.run)
        state = self._states.obtain(
            (service.namespace, caller.run, caller.user), lambda: RunState(self._implicit)
        )
        state.tools = state.tools if tools is None else Toolbox(tools)
        return Run(
            self._policy,
            service,
            state,
            replace(
                caller,
                tools=state.tools,
                sees_values=self._policy.show_values,
                find_secrets=self._find_secrets,
            ),
            batched=batched,
        )


def _caller(task: str, id: str | None, user: str | None, earlier: Sequence[str]) -> Caller:
    if user == "":
        raise InvalidInputError("The user's name is empty. Leave it out if there is no user.")
    said = [as_text(each or "") for each in (*([earlier] if isinstance(earlier, str) else earlier), task)]
    return Caller(stored_name(id or new_run_id()), task_of(said), user_key(user), task_of(said[:-1]))
