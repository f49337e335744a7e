import os
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest


def started(project):
    return [int(line) for line in (project.path / "pids").read_text().split()]


def is_running(pid):
    try:
        os.kill(pid, 0)
        # Nothing may reap an orphan in a container.
        return not (Path("/proc").is_dir() and ") Z " in Path(f"/proc/{pid}/stat").read_text())
    except (ProcessLookupError, FileNotFoundError):
        return False


def test_tasks_are_tests_of_one_process_and_errors_are_counted_apart(project):
    project.makepyfile(
        """
        def test_task(endstate, endstate_task):
            endstate.assert_passes(endstate_task, agent=lambda turn: turn.call("cancel", {"id": 1}).outcome)

        def test_broken(endstate):
            endstate.assert_passes("cancel-first", agent=lambda turn: turn.call("broken").outcome)
        """
    )
    result = project.runpytest_subprocess("-v", "--junitxml=junit.xml")
    result.assert_outcomes(passed=1, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*cancel-first] PASSED*", "*cancel-second] FAILED*", "*test_broken ERROR*"])
    cases = ElementTree.parse(project.path / "junit.xml").iter("testcase")
    assert [[child.tag for child in case] for case in cases] == [[], ["failure"], ["error"]]
    assert [is_running(pid) for pid in started(project)] == [False]


def test_other_tests_start_no_process(project):
    project.makepyfile("def test_sum(): assert 1 + 1 == 2")
    project.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (project.path / "pids").exists()


def test_a_killed_pytest_leaves_no_process_and_no_database(project):
    project.makepyfile(
        """
        import os, pathlib

        def agent(turn):
            pathlib.Path("database").write_text(turn.database_url)
            os.kill(os.getpid(), 9)

        def test_killed(endstate):
            endstate.assert_passes("cancel-first", agent=agent, k=1000)
        """
    )
    assert project.runpytest_subprocess().ret == -9
    [pid] = started(project)
    deadline = time.monotonic() + 60
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(pid)
    assert not Path((project.path / "database").read_text()).exists()


@pytest.mark.parametrize(
    ("option", "words"),
    [("endstate_command=./missing", "*Cannot start ./missing*"), ("endstate_suite=nowhere", "*EndstateError*nowhere*")],
)
def test_a_suite_that_cannot_start_is_an_error(project, option, words):
    project.makepyfile("def test_task(endstate_task): pass")
    result = project.runpytest_subprocess("-o", option)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([words])
