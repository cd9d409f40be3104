"""Turning spans into runs: one for each trace, and one for each subagent that a tool starts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...core.util.digests import digest
from .runs import FinishedCall, LeftOut, LoggedCall, LoggedResult, LoggedRun
from .spans import ModelUse, Span, ToolUse


class Traces:
    """Collects the spans of one file, which come in any order and perhaps twice."""

    def __init__(self, left_out: Counter[LeftOut]) -> None:
        self._left_out = left_out
        self._spans: dict[tuple[str, str], Span] = {}

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            id = span.id or digest(len(self._spans))
            self._spans[span.trace, id] = span if span.id else replace(span, id=id)

    def runs(self) -> Iterator[LoggedRun]:
        runs: dict[str, _Run] = {}
        askers: dict[str, _Run] = {}
        for span in sorted(self._spans.values(), key=lambda span: span.start):
            ancestors = self._ancestors(span)
            outer = next((each for each in ancestors if isinstance(each.use, ToolUse)), None)
            if _repeats(span.use, next((each.use for each in ancestors if each.use), None)):
                continue
            root = [span, *ancestors][-1]
            name = digest(span.trace or root.parent or root.id, outer.id if outer else "")
            run = runs.setdefault(name, _Run(name))
            # A run goes on in a new trace after a pause, or if each request to the model is a trace.
            if not run.reply and (asker := next(filter(None, map(askers.get, _answered_in(span))), None)):
                run = runs[name] = asker
            run.add(span)
            if isinstance(span.use, ModelUse):
                askers.update((call.id, run) for call in span.use.calls if call.has_a_unique_id())
        for run in (run for name, run in runs.items() if run.name == name):
            self._left_out.update(run.left_out + Counter(map(_lack_of, run.waiting)))
            if run.steps:
                yield LoggedRun(run.name, "", run.task, run.steps)

    def _ancestors(self, span: Span) -> list[Span]:
        """The nearest first."""
        found: dict[str, Span] = {span.id: span}
        while (parent := self._spans.get((span.trace, span.parent))) and parent.id not in found:
            found[parent.id] = span = parent
        return list(found.values())[1:]


@dataclass(frozen=True)
class _Asked:
    id: str
    reply: int
    call: LoggedCall


@dataclass
class _Run:
    """A tool's span tells of a call. What it lacks, or a call that has none, comes from the model's spans."""

    name: str
    task: str = ""
    steps: list[FinishedCall] = field(default_factory=list)
    waiting: list[_Asked] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    reply: int = 0
    has_a_model: bool = False
    busy_until: float = 0

    def add(self, span: Span) -> None:
        self.task = self.task or span.task
        if isinstance(span.use, ModelUse):
            self._add_model(span, span.use)
        elif span.use:
            self._add_tool(span, span.use)

    def _add_model(self, span: Span, use: ModelUse) -> None:
        for answer in use.answers:
            self._finish(answer)
        self.reply, self.has_a_model = self.reply + 1, True
        self.waiting += [_Asked(f"{span.id} {n}", self.reply, call) for n, call in enumerate(use.calls)]

    def _finish(self, answer: LoggedResult) -> None:
        if asked := next((each for each in self.waiting if answer.answers(each.call)), None):
            self.waiting.remove(asked)
            call = asked.call
            self.steps.append(FinishedCall(asked.id, call.tool, call.args, answer.result, asked.reply))

    def _add_tool(self, span: Span, use: ToolUse) -> None:
        if not self.has_a_model and span.start >= self.busy_until:
            self.reply += 1
        self.busy_until = max(self.busy_until, span.end)
        asked = self._asked_for(use)
        if asked and use.result is None:
            return
        # OpenInference records a lone argument without its name.
        args = asked.call.args if asked and not isinstance(use.args, dict) else use.args
        if asked:
            self.waiting.remove(asked)
        if args is None or not use.tool:
            self.left_out[LeftOut.NO_ARGUMENTS] += 1
        elif use.result is None:
            self.left_out[LeftOut.NO_RESULT] += 1
        else:
            reply = asked.reply if asked else self.reply
            self.steps.append(FinishedCall(span.id, use.tool, args, use.result, reply))

    def _asked_for(self, use: ToolUse) -> _Asked | None:
        def likeness(asked: _Asked) -> tuple[bool, bool, int]:
            args = asked.call.args
            is_alike = use.args == args or (isinstance(args, dict) and [use.args] == list(args.values()))
            return asked.call.id == use.call_id, is_alike, asked.reply

        return max((each for each in self.waiting if each.call.tool == use.tool), key=likeness, default=None)


def _lack_of(asked: _Asked) -> LeftOut:
    return LeftOut.NO_ARGUMENTS if asked.call.args is None else LeftOut.NO_RESULT


def _answered_in(span: Span) -> list[str]:
    if isinstance(span.use, ModelUse):
        return [answer.call_id for answer in span.use.answers]
    return [span.use.call_id] if span.use else []


def _repeats(inner: ToolUse | ModelUse | None, outer: ToolUse | ModelUse | None) -> bool:
    """A framework and a provider, or an MCP client and its server, each write a span for one thing."""
    if not (inner and outer) or type(inner) is not type(outer):
        return False
    ours, theirs = _calls_of(inner), _calls_of(outer)
    return 0 < len(ours) == len(theirs) and all(
        one.tool == other.tool and one.args in (None, other.args)
        for one, other in zip(ours, theirs, strict=True)
    )


def _calls_of(use: ToolUse | ModelUse) -> Sequence[ToolUse | LoggedCall]:
    return [use] if isinstance(use, ToolUse) else use.calls
