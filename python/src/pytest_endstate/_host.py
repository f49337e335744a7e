"""The endstate process, and the line of JSON that goes each way for a request."""

import json
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

RECORD_SEPARATOR = "\x1e"
CLOSING_SECONDS = 30


class EndstateError(Exception):
    """There is no verdict: the suite, a tool or a service is broken. It says nothing about the code under test."""


class UsageError(EndstateError):
    """The plugin was used wrongly. Raised inside an agent, it is still not the agent's crash."""


def to_json(value: object) -> str:
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: object) -> object:
    """As a task file would hold it. A JavaScript number would lose the last digits of a 64-bit id."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID) or (isinstance(value, int) and abs(value) >= 2**53):
        return str(value)
    # The replies and usage of model clients are pydantic models.
    return _plain(value.model_dump()) if hasattr(value, "model_dump") else value


class Host:
    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._lock = threading.Lock()
        self.is_closed = False
        try:
            # In a session of its own, Ctrl-C does not reach it. It cleans up and ends when its input does.
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            fix = "Install endstate with npm in this project, or set endstate_command."
            raise EndstateError(f"Cannot start {command[0]}: {error.strerror}. {fix}") from None

    def request(self, method: str, **fields: object) -> Any:
        __tracebackhide__ = True
        given = {name: value for name, value in fields.items() if value is not None}
        line = to_json({"method": method, **given})
        with self._lock:
            try:
                answer = self._exchange(line)
            except BaseException:
                # After a timeout or Ctrl-C, this request's answer would be taken for the next one's.
                self.close()
                raise
        if "failure" in answer:
            raise AssertionError(answer["failure"])
        if "error" in answer:
            raise EndstateError(answer["error"])
        return answer["result"]

    def close(self) -> None:
        self.is_closed = True
        if self._process.stdout and self._process.stdout.closed:
            return
        try:
            self._process.communicate(timeout=CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _exchange(self, line: str) -> Any:
        __tracebackhide__ = True
        stdin, stdout = self._process.stdin, self._process.stdout
        if stdin and stdout and not self.is_closed:
            with suppress(BrokenPipeError):
                print(line, file=stdin, flush=True)
            for printed in stdout:
                log, is_answer, answer = printed.rpartition(RECORD_SEPARATOR)
                sys.stderr.write(log if is_answer else printed)
                if is_answer:
                    return json.loads(answer)
        self.close()
        raise EndstateError(f"endstate ended with code {self._process.returncode}. Its standard error says why.")
