"""What the code under test is given."""

import os
import runpy
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import pytest

from ._host import Host, UsageError

THREAD_SECONDS = 30


@dataclass(frozen=True)
class ToolReply:
    outcome: Literal["ok", "refused", "invalid_arguments", "unknown_tool"]
    result: Any


class Sandbox:
    """A fresh copy of a world."""

    def __init__(self, host: Host, offer: Mapping[str, Any]) -> None:
        self._host = host
        self._offer = offer
        self._is_open = False
        self._changes: list[dict[str, Any]] | None = None
        self.tools: list[dict[str, Any]] = offer["tools"]
        """The world's tools, as `name`, `description` and `inputSchema`."""
        self.env: dict[str, str] = {name: value for name, value in offer["variables"].items() if value is not None}
        """The variables that lead to the database and the stand-ins. They are in `os.environ` while it is open."""

    @property
    def database_url(self) -> str:
        # Given None, a database client would connect to the developer's own database.
        if "databaseUrl" not in self._offer:
            fix = "Give it a `backend` from endstate/postgres or endstate/sqlite, or use `call`."
            raise UsageError(f'World "{self._offer["world"]}" has no database to connect to. {fix}')
        return str(self._offer["databaseUrl"])

    @property
    def changes(self) -> list[dict[str, Any]]:
        """The changeset, once `assert_changes` has passed."""
        if self._changes is None:
            raise UsageError("The changes are not known yet. Read them after the `with` block.")
        return self._changes

    def call(self, tool: str, args: Mapping[str, object] | str | None = None) -> ToolReply:
        """Runs one of `tools`. `args` may be JSON text, as a model wrote it. A refusal is a reply."""
        __tracebackhide__ = True
        if not self._is_open:
            raise UsageError("This sandbox is closed. Use the one of the current block or turn.")
        reply = self._host.request("call", tool=tool, args=args or {})
        return ToolReply(reply["outcome"], reply["result"])

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """Gives this process the variables and the hook that an agent's own process would start with."""
        hook = _load_hook(self._offer["hook"])
        with pytest.MonkeyPatch.context() as patch:
            for name in self._offer["variables"]:
                if name in self.env:
                    patch.setenv(name, self.env[name])
                elif name in os.environ:
                    patch.delenv(name)
            patch.setattr(self, "_is_open", True)
            with hook["start"]():
                earlier = set(threading.enumerate())
                yield
                _wait_for_threads(earlier)


class Turn(Sandbox):
    """What an agent is given each time the customer speaks."""

    def __init__(self, host: Host, offer: Mapping[str, Any]) -> None:
        super().__init__(host, offer)
        self.message: str = offer["message"]
        self.messages: list[dict[str, str]] = offer["messages"]
        self.instructions: str = offer["instructions"]
        self.conversation_id: str = offer["conversationId"]
        self.mcp_url: str = offer["mcpUrl"]
        self.state: Any = offer.get("state")


def _wait_for_threads(earlier: set[threading.Thread]) -> None:
    """What they write is part of the trial. A daemon, or an executor's worker, may never end."""
    deadline = time.monotonic() + THREAD_SECONDS

    def is_job(thread: threading.Thread) -> bool:
        library = str(getattr(getattr(thread, "_target", None), "__module__", "")).startswith("concurrent.")
        return thread not in earlier and not thread.daemon and not library

    while thread := next(filter(is_job, threading.enumerate()), None):
        thread.join(max(0, deadline - time.monotonic()))
        if thread.is_alive():
            raise UsageError(f"{thread.name} still runs after {THREAD_SECONDS} s. End it, or make it a daemon.")


@cache
def _load_hook(path: str) -> dict[str, Any]:
    return runpy.run_path(path)
