"""Child processes. They are forked, since starting an interpreter would cost more than the trials."""

import itertools
import multiprocessing
import os
import signal
import traceback

from sqlalchemy import Engine, Pool, event

forks = multiprocessing.get_context("fork")
GIVE_UP_SECONDS = 300  # Only so that a deadlock fails the run instead of hanging it.


class Child:
    """Runs a function in another process."""

    def __init__(self, work, *arguments):
        self._answers, sender = forks.Pipe(duplex=False)

        def run():
            try:
                sender.send((work(*arguments), None))
            except Exception:  # noqa: BLE001
                sender.send((None, traceback.format_exc()))

        self.process = forks.Process(target=run, daemon=True)
        self.process.start()
        sender.close()

    def result(self):
        """What it returned. EOFError if it was killed first."""
        try:
            assert self._answers.poll(GIVE_UP_SECONDS), "The child is stuck."
            result, failure = self._answers.recv()
        finally:
            self.kill()
        assert failure is None, failure
        return result

    def kill(self):
        self.process.kill()
        self.process.join()


def signal_at(step, number):
    """Signal this process at a step: before a statement or a commit, or once a transaction is over."""
    steps = itertools.count(1)

    def count(*_):
        if next(steps) == step:
            os.kill(os.getpid(), number)

    event.listen(Engine, "before_cursor_execute", count)
    event.listen(Engine, "commit", count)
    event.listen(Pool, "checkin", count)


def killed_at(step, work, prepare=lambda: None):
    """Run `work(prepare())` in a child that gets SIGKILL at a step of the work. False if it ended first."""

    def run():
        prepared = prepare()
        signal_at(step, signal.SIGKILL)
        work(prepared)

    child = Child(run)
    try:
        child.result()
    except EOFError:
        assert child.process.exitcode == -signal.SIGKILL
        return True
    return False
