"""The assertions."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._host import Host, UsageError, to_json
from ._sandbox import Sandbox, Turn

Reply = str | Mapping[str, object]
Agent = Callable[[Turn], Reply | Awaitable[Reply]]
Records = Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class Trial:
    """A trial that passed, for further assertions."""

    changes: list[dict[str, Any]]
    reply: str


class _Block:
    """Not @contextmanager, whose frames would be shown as the place of each failure."""

    def __init__(self, host: Host, expected: Mapping[str, object]) -> None:
        self._host = host
        self._expected = expected
        self._open = ExitStack()

    def __enter__(self) -> Sandbox:
        __tracebackhide__ = True
        self._sandbox = Sandbox(self._host, self._host.request("assertChanges", expected=self._expected)["sandbox"])
        self._open.enter_context(self._sandbox._opened())
        return self._sandbox

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        __tracebackhide__ = True
        try:
            self._open.close()
        except UsageError:
            with suppress(Exception):
                self._host.request("end")
            raise
        if error is None:
            self._sandbox._changes = self._host.request("end")
            return
        # What broke on our side is the likely cause of an exception, and so takes its place.
        with suppress(AssertionError if isinstance(error, Exception) else Exception):
            self._host.request("end")


class Endstate:
    """A suite. A wrong result raises AssertionError, and all else that goes wrong raises EndstateError."""

    def __init__(self, command: Sequence[str], suite: str, folder: Path) -> None:
        self._command = [*command, "test-host", "--", suite]
        self._folder = folder
        self._host: Host | None = None
        # One for all turns, since an async client is bound to the loop that first used it.
        self._loop: asyncio.AbstractEventLoop | None = None

    def task_ids(self) -> list[str]:
        __tracebackhide__ = True
        return list(self._running().request("taskIds"))

    def assert_changes(
        self,
        *,
        expect: Records,
        given: Mapping[str, Records] | None = None,
        allow: Records | None = None,
        world: str | None = None,
    ) -> AbstractContextManager[Sandbox]:
        """Gives a fresh sandbox, and fails unless the block changes what is expected and nothing else."""
        optional = {"given": given, "allow": allow, "world": world}
        expected = {"expect": expect, **{name: value for name, value in optional.items() if value is not None}}
        return _Block(self._running(), expected)

    def assert_passes(
        self,
        task: str | Mapping[str, object],
        *,
        agent: Agent | str,
        k: int = 1,
        user: str | None = None,
        judge: str | None = None,
        base_url: str | None = None,
    ) -> list[Trial]:
        """Runs a task k times, and fails unless every trial passes. `agent` is a function, or what --agent takes."""
        __tracebackhide__ = True
        if not (isinstance(agent, str) or callable(agent)):
            raise UsageError('assert_passes was given no agent. Pass a function, or a name such as "app".')
        host = self._running()
        name = agent if isinstance(agent, str) else None
        step = host.request("assertPasses", task=task, agent=name, k=k, user=user, judge=judge, baseUrl=base_url)
        while callable(agent) and "sandbox" in step:
            try:
                ending = self._take_turn(agent, Turn(host, step["sandbox"]))
            except BaseException:
                # Such as Ctrl-C or pytest.skip. The trials that are left must not be offered to the next test.
                host.close()
                raise
            step = host.request("end", **ending)
        return [Trial(trial["changes"], trial["reply"]) for trial in step["trials"]]

    def close(self) -> None:
        """Removes the suite's databases and ends its process."""
        if self._host:
            self._host.close()
        if self._loop:
            self._loop.close()
            self._loop = None

    def _running(self) -> Host:
        if self._host is None or self._host.is_closed:
            self._host = Host(self._command, self._folder)
        return self._host

    def _take_turn(self, agent: Agent, turn: Turn) -> dict[str, object]:
        __tracebackhide__ = True
        with turn._opened():
            try:
                reply = agent(turn)
                if inspect.isawaitable(reply):
                    reply = self._wait_for(reply)
                # A reply that JSON cannot carry is the agent's mistake.
                to_json(reply)
            except UsageError:
                raise
            except Exception as error:
                traceback.print_exc()
                return {"raised": _describe(error)}
        return {"reply": reply}

    def _wait_for(self, reply: Awaitable[Reply]) -> Reply:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            self._loop = self._loop or asyncio.new_event_loop()
            return self._loop.run_until_complete(reply)
        raise UsageError("assert_passes runs an async agent on its own loop. Call it from a test that is not async.")


def _describe(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    errors = [error, *([error.__cause__] if error.__cause__ else [])]
    words = ", from ".join(f"{type(one).__name__}: {one}" for one in errors)
    return f"{words} ({frame.filename}:{frame.lineno})"
