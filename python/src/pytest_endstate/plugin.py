"""The fixtures, the options and the hooks."""

import os
import shutil
from collections.abc import Generator

import pytest

from ._host import EndstateError
from ._suite import Endstate

SUITE = pytest.StashKey[Endstate]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("endstate_suite", "what `endstate run` takes as a suite, from the root directory", default=".")
    parser.addini("endstate_command", "how to start endstate (default: from node_modules, or the PATH)", type="args")


def pytest_configure(config: pytest.Config) -> None:
    # Its process starts on first use, so a project's other tests pay nothing.
    name = config.getini("endstate_suite")
    suite = Endstate(config.getini("endstate_command") or [_installed(config, name)], name, config.rootpath)
    config.stash[SUITE] = suite
    config.add_cleanup(suite.close)


def _installed(config: pytest.Config, suite: str) -> str:
    """Not npx, which would fetch whatever has that name."""
    start = config.rootpath / suite
    folders = [str(folder / "node_modules" / ".bin") for folder in [start, config.rootpath, *start.parents]]
    return shutil.which("endstate", path=os.pathsep.join([*folders, *os.get_exec_path()])) or "endstate"


@pytest.fixture(scope="session")
def endstate(pytestconfig: pytest.Config) -> Endstate:
    """The suite that endstate_suite names."""
    return pytestconfig.stash[SUITE]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test that takes `endstate_task` is collected once for each of the suite's task ids."""
    __tracebackhide__ = True
    if "endstate_task" not in metafunc.fixturenames:
        return
    ids = metafunc.config.stash[SUITE].task_ids()
    # pytest would skip the test, and the run would pass.
    if not ids:
        raise EndstateError("The suite has no tasks. Add one, or set endstate_suite.")
    metafunc.parametrize("endstate_task", ids)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "call" and report.failed and call.excinfo and call.excinfo.errisinstance(EndstateError):
        # The terminal and JUnit XML count an error only outside the call.
        report.when = "setup"
    return report
