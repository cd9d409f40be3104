"""How a program ended. An exit code other than 0 is a mistake, unless it is the program's answer."""

import re
from dataclasses import dataclass

from ..calls.shell import start_and_end, steps_in
from .reading import Reading, failure

_INTERRUPTED = (130, 141)  # By Ctrl-C, or by a reader such as `head` that had enough.

# How agent harnesses write an exit code into the text.
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*"
    r"(?:<returncode>|(?:Error: )?(?:Exit|Return)[ _]?code[:=]? ?|(?:Process|Command) (?:exited|failed) with "
    r"(?:exit )?(?:code|status) )(-?\d{1,10})\b(?:</returncode>|[.:])?\s*"
    r"(?:(?:Wall time|Original token count|Total output lines): .*\n)*(?:Output:|<output>)?",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"(?:^|\n)[\[(]?(?:(?:Exit|Return)[ _]?(?:code|status)[:=]?|(?:The )?(?:Command|Process) "
    r"(?:failed|succeeded|finished|completed|exited) with (?:exit )?(?:code|status)) ?(-?\d+)\.?[\])]?"
    r"(?:\n(?:\[Output was truncated|Signal: |Background PIDs: |Process Group PGID: ).*)*\Z",
    re.IGNORECASE,
)
# All that is left of `check=True` when its exception is turned into text.
_CALLED_PROCESS = re.compile(
    r"(?:Error: )?(?:CalledProcessError\((\d{1,3}), .*\)"
    r"|(?:CalledProcessError: )?Command '.*' returned non-zero exit status (\d{1,3})\.)"
)
_NO_OUTPUT = re.compile(r"</output>\Z|\A\s*(<no output>|\(no output\))", re.IGNORECASE)
_STDERR_MARK = "[stderr] "

_MISUSE = re.compile(
    r"(?im)^\S[^\n]{0,200}?(command not found|: not found$|no such file or directory|permission denied"
    r"|(invalid|illegal|unknown|unrecognized) (option|flag|argument|predicate|choice)|syntax error"
    r"|option requires an argument|missing (operand|argument)|unexpected (EOF|character)|no module named"
    r"|(is|not) a directory|cannot (access|open|stat|execute|create|remove)|can't (open|read|cd)"
    r"|file or directory not found|no rule to make|missing script|unmatched|is not recognized as)|^usage: "
)
_CRASH = re.compile(r"(?i)\W*(error|fatal)\b|.{0,100}timed out")
_TROUBLE = re.compile(
    r"(?i)error\b|\b(fatal|fail(ed|ure)?|traceback|exception|cannot|can't|denied|invalid|illegal|unknown"
    r"|usage|unrecognized|unexpected|missing|no (such|space|rule|module)|not (found|a )|timed out|refused)\b"
    r'|^ *File "'
)
_SPEAKER = re.compile(r"(?:\S*/)?([\w.+\[-]+): ")
_SHELLS = {"bash", "sh", "zsh", "dash"}
_REPORT = re.compile(
    r"(?m)\b\d+ (tests? fail(ed|ing)|failing$|failed(, \d+ (passed|total|skipped)| in [\d.]+s| \| ))"
    r"|\bpassed, [1-9]\d* failed|^FAILED (\((failures|errors)=|\S+::)|^(--- )?FAIL(:| |$)"
    r"|^test result: FAILED|^not ok \d|\bFailures: [1-9]"
    r"|\b\d+ (example|test|run)s?, .{0,40}\b[1-9]\d* failure"
    r"|^AssertionError\b|^Found \d+ errors?\b|\b\d+ problems? \(\d+ error|^Would reformat"
)
_NO_TEST_RAN = re.compile(r"unittest\.loader\._FailedTest|errors? during collection")

_RUNS_OTHERS = re.compile(r"\$\(|`| -exec")
# These exit with 1 to say "no".
_ANSWERS = re.compile(
    r"([efz]?grep|rg|ag|ack|pgrep|diff|cmp|test|\[\[?|which|type|command -v|git( -C \S+)? (grep|diff))( |$)"
)
_CHECKS = re.compile(
    r"(\S*(?<!la)(test|spec|lint)s?(?![a-z])\S*"
    r"|(npm|pnpm|yarn|make|go|cargo|mvn|gradlew?|dotnet|manage\.py) (test|check|lint)\S*"
    r"|tox|nox|jest|mocha|ruff|flake8|mypy|pyright|tsc)( |$)"
)


@dataclass(frozen=True)
class Exit:
    code: int | None  # None if it is only known not to be 0.
    stdout: str  # With the other stream, where a tool merges them.
    stderr: str = ""


def exit_in(text: str) -> Exit | None:
    """The exit code that a harness wrote before or after a program's output."""
    if found := _CALLED_PROCESS.fullmatch(text):
        return Exit(int(found[1] or found[2]), "")
    code = None
    if found := _HEADER.match(text):
        code, text = int(found[1]), text[found.end() :]
    else:
        for _ in range(2):  # There may be two, the shell's and the tool's.
            if found := _FOOTER.search(text, max(len(text) - 200, 0)):
                code, text = int(found[1]) if code is None else code, text[: found.start()].rstrip()
    return None if code is None else split_streams(code, _NO_OUTPUT.sub("", text))


def split_streams(code: int | None, output: str) -> Exit:
    lines = output.strip().split("\n")
    stderr = [line.removeprefix(_STDERR_MARK) for line in lines if line.startswith(_STDERR_MARK)]
    return Exit(
        code, "\n".join(line for line in lines if not line.startswith(_STDERR_MARK)), "\n".join(stderr)
    )


def read_exit(ended: Exit, command: str | None, *, searches: bool) -> Reading:
    output = "\n".join(filter(None, [ended.stderr.strip(), ended.stdout.strip()]))
    if ended.code == 0:
        # A pipe or `|| true` hides the exit code of what failed before it.
        if complaint(ended.stderr or ended.stdout, command):
            return Reading("doubtful", output)
        return Reading("bad_news" if has_a_report(output, command) else "worked", output, stated=True)
    if ended.code in _INTERRUPTED:
        return Reading("doubtful", output)
    if _is_an_answer(ended, output, command, searches):
        return Reading("bad_news", output, stated=True)
    error = _from_the_trouble_on(output)
    return failure(error if ended.code is None else f"{error}\n(exit code {ended.code})".lstrip())


def _from_the_trouble_on(output: str) -> str:
    """The first line decides the lesson, so it must not be a warning or a line of progress."""
    lines = output.split("\n")
    return "\n".join(lines[next((n for n, line in enumerate(lines) if _TROUBLE.search(line[:300])), 0) :])


def read_output(text: str, command: str) -> Reading | None:
    """What the output of a command says, when its exit code is lost. None if it says nothing."""
    steps = steps_in(command)
    if speaker := complaint(text, command):
        first, last = text.partition("\n")[0], steps[-1].partition(" ")[0]
        # Only the last program decides the exit code. A shell names the one that it could not start.
        if speaker in _SHELLS:
            is_fatal = f" {last}: " in first or len(steps) == 1 or " -c: " in first
        else:
            is_fatal = (speaker == last or len(steps) == 1) and not _RUNS_OTHERS.search(command)
        return failure(text) if is_fatal else Reading("doubtful", text)
    if has_a_report(text, command) or (not text and _ANSWERS.match(steps[-1])):
        return Reading("bad_news", text)
    return None


def complaint(output: str, command: str | None) -> str | None:
    """The shell, or the program of the command, that begins the output by saying that it was misused."""
    first = output.lstrip()[:1000].partition("\n")[0]
    if not (speaker := _SPEAKER.match(first)) or not _MISUSE.match(first):
        return None
    is_ours = speaker[1] in _SHELLS or speaker[1].rstrip("0123456789.") in (command or "")
    return speaker[1] if is_ours else None


def _is_an_answer(ended: Exit, output: str, command: str | None, searches: bool) -> bool:
    edges = start_and_end(output)
    if _NO_TEST_RAN.search(edges) or ended.code in (126, 127):
        return False
    if _REPORT.search(edges):
        return True
    if ended.code not in (1, 123, None):  # xargs turns its program's 1 into 123.
        return False
    if command is None:
        return searches and not output
    steps = steps_in(command)
    if not output:
        return any(map(_ANSWERS.match, steps)) or bool(_CHECKS.match(steps[-1]))
    is_a_diff = bool(re.match(r"(git )?diff ", steps[-1]))  # It quotes files, which may say anything.
    if complaint(output, command) or _CRASH.match(output) or (not is_a_diff and _has_trouble(edges)):
        return False
    if ended.code is None and "\n" not in output:  # It may be the tool saying that it ran nothing.
        return is_a_diff or output == "0"
    if _ANSWERS.match(steps[-1]):
        return not ended.stderr and not _SPEAKER.match(output)
    return bool(_CHECKS.match(steps[-1]))


def _has_trouble(output: str) -> bool:
    return bool(_MISUSE.search(output)) or "Traceback (most recent call last)" in output


def has_a_report(output: str, command: str | None) -> bool:
    """Whether tests ran and failed, whatever became of their exit code."""
    return any(map(_CHECKS.match, steps_in(command or ""))) and bool(_REPORT.search(start_and_end(output)))
