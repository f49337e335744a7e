import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.request import Request, urlopen

import pytest

from pytest_endstate import EndstateError, ToolReply


def cancelled(key):
    return {"update": "orders", "key": key, "with": {"status": "cancelled"}}


def refund(amount):
    return {"request": "payments", "with": {"method": "POST", "path": "/v1/refunds", "body": {"amount": amount}}}


def run_sql(url, statement):
    with closing(sqlite3.connect(url)) as connection, connection:
        connection.execute(statement)


def post(url, body):
    """With a client that heeds no proxy."""
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
        connection.request("POST", "/v1/refunds", json.dumps(body), {"content-type": "application/json"})
        return connection.getresponse().status


def cancels(turn):
    turn.call("cancel", {"id": int(turn.message[-2])})
    return "It is cancelled."


def test_the_expected_change_passes_and_is_given_back(shop):
    with shop.assert_changes(given={"orders": [{"id": 3}]}, expect=[cancelled(3)]) as sandbox:
        run_sql(sandbox.database_url, "update orders set status = 'cancelled' where id = 3")
    assert [(change["op"], change["table"]) for change in sandbox.changes] == [("update", "orders")]


def test_any_other_change_fails_and_is_named(shop):
    with pytest.raises(AssertionError, match="orders 2 was changed"):
        with shop.assert_changes(expect=[cancelled(1)]) as sandbox:
            run_sql(sandbox.database_url, "update orders set status = 'cancelled'")


def test_a_write_by_a_thread_that_outlasts_the_block_counts(shop):
    with pytest.raises(AssertionError, match="orders 2 was"):
        with shop.assert_changes(expect=[]) as sandbox:
            threading.Timer(1, run_sql, [sandbox.database_url, "delete from orders where id = 2"]).start()


def test_a_64_bit_id_is_not_taken_for_its_neighbour(shop):
    big = 2**53 + 1
    with pytest.raises(AssertionError, match=f"orders {big - 1} was changed"):
        with shop.assert_changes(given={"orders": [{"id": big - 1}, {"id": big}]}, expect=[cancelled(big)]) as sandbox:
            run_sql(sandbox.database_url, f"update orders set status = 'cancelled' where id = {big - 1}")


def test_tools_run_until_the_block_ends(shop):
    with shop.assert_changes(expect=[cancelled(1)]) as sandbox:
        assert [tool["name"] for tool in sandbox.tools] == ["cancel", "broken"]
        assert sandbox.call("cancel", '{"id": 9}').outcome == "refused"
        assert sandbox.call("cancel", {"id": 1}) == ToolReply("ok", {"id": 1, "status": "cancelled"})
    with shop.assert_changes(expect=[]), pytest.raises(EndstateError, match="closed"):
        sandbox.call("cancel", {"id": 2})


def test_the_environment_leads_to_the_sandbox_and_is_put_back(shop, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "the developer's own")
    before = dict(os.environ)
    with shop.assert_changes(expect=[cancelled(1), refund(40)]) as sandbox:
        assert os.environ["PAYMENTS_URL"] == sandbox.env["PAYMENTS_URL"]
        run_sql(os.environ["DATABASE_URL"], "update orders set status = 'cancelled' where id = 1")
        post(os.environ["PAYMENTS_URL"], {"amount": 40})
    assert dict(os.environ) == before
    with shop.assert_changes(expect=[refund(41)]):
        post(sandbox.env["PAYMENTS_URL"], {"amount": 41})


def test_requests_are_caught_in_this_process_and_its_children_and_only_in_the_block(shop, real_payments):
    url, reached = real_payments
    child = f"from urllib.request import urlopen; urlopen('{url}/v1/refunds', b'amount=2')"
    with shop.assert_changes(expect=[refund(1), refund(2)]):
        assert post(url, {"amount": 1}) == 200
        subprocess.run([sys.executable, "-c", child], check=True)
    with pytest.raises(AssertionError, match="/v1/refunds"), shop.assert_changes(expect=[]):
        post(url, {"amount": 1})
    assert reached == []
    assert post(url, {}) == 204


def test_a_refused_request_is_no_pass(shop):
    with pytest.raises(EndstateError, match="undeclared.example"), shop.assert_changes(expect=[]) as sandbox:
        with closing(HTTPConnection(sandbox.env["HTTP_PROXY"].removeprefix("http://"))) as proxy:
            proxy.request("POST", "http://undeclared.example/pay", "{}")
            assert proxy.getresponse().status == 403


def test_the_blocks_own_exception_is_raised_and_the_next_sandbox_is_fresh(shop):
    with pytest.raises(KeyError), shop.assert_changes(expect=[]) as sandbox:
        sandbox.call("cancel", {"id": 1})
        raise KeyError
    with shop.assert_changes(expect=[cancelled(1)]) as sandbox:
        sandbox.call("cancel", {"id": 1})


def test_a_broken_tool_is_an_error_even_if_the_block_swallows_it(shop):
    with pytest.raises(EndstateError, match="a bug in the tool"), shop.assert_changes(expect=[cancelled(1)]) as sandbox:
        with pytest.raises(EndstateError):
            sandbox.call("broken")


def test_mistakes_are_errors_with_their_fix(shop):
    with pytest.raises(EndstateError, match='Did you mean "orders"'), shop.assert_changes(expect=[{"insert": "order"}]):
        pass
    with pytest.raises(EndstateError, match="cancel-first"):
        shop.assert_passes("cancel-frist", agent=cancels)
    with pytest.raises(EndstateError, match="k: 0"):
        shop.assert_passes("cancel-first", agent=cancels, k=0)
    with pytest.raises(EndstateError, match="no agent"):
        shop.assert_passes("cancel-first", agent=None)
    with shop.assert_changes(expect=[]), pytest.raises(EndstateError, match="one at a time"):
        shop.assert_passes("cancel-first", agent=cancels)


def test_a_function_takes_k_trials(shop):
    trials = shop.assert_passes("cancel-second", agent=cancels, k=3)
    assert [(trial.reply, len(trial.changes)) for trial in trials] == [("It is cancelled.", 1)] * 3


def test_one_wrong_trial_fails_the_test(shop):
    orders = iter([1, 2, 1])
    with pytest.raises(AssertionError, match=r"(?s)passed 2 of 3 trials.*Trial 2 failed.*orders 2 was changed"):
        shop.assert_passes("cancel-first", agent=lambda turn: turn.call("cancel", {"id": next(orders)}).outcome, k=3)


def test_an_async_agent_has_one_loop_and_can_use_mcp(shop):
    loops = set()

    async def agent(turn):
        loops.add(asyncio.get_running_loop())
        params = {"name": "cancel", "arguments": {"id": 1}}
        call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
        headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        with urlopen(Request(turn.mcp_url, call, headers)) as response:
            response.read()
        return {"text": "Done.", "done": True}

    shop.assert_passes("cancel-first", agent=agent, k=2)
    assert len(loops) == 1


def test_an_agent_can_be_named(shop):
    task = {"id": "inline", "user": {"says": "Cancel."}, "solution": [{"tool": "cancel", "args": {"id": 1}}]}
    assert len(shop.assert_passes(task, agent="scripted:solver", k=2)) == 2


@pytest.mark.parametrize(
    ("raised", "reported", "words"),
    [(KeyError("price"), AssertionError, "crashed: KeyError"), (ConnectionResetError(), EndstateError, "no answer")],
)
def test_a_crash_is_a_failure_and_an_outage_an_error(shop, raised, reported, words):
    def agent(turn):
        raise raised

    with pytest.raises(reported, match=words):
        shop.assert_passes("cancel-first", agent=agent)


def test_a_function_that_is_out_of_time_does_not_reach_the_next_trial(shop):
    task = {"id": "slow", "user": {"says": "Cancel order 1."}, "expect": [cancelled(1)], "limits": {"seconds": 1}}

    def agent(turn):
        while turn.call("cancel", {"id": 9}):
            time.sleep(0.1)

    with pytest.raises(AssertionError, match="passed 0 of 2"):
        shop.assert_passes(task, agent=agent, k=2)
    shop.assert_passes("cancel-first", agent=cancels)


def test_an_interrupted_run_leaves_nothing_for_the_next_test(shop):
    def agent(turn):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shop.assert_passes("cancel-first", agent=agent, k=5)
    assert len(shop.assert_passes("cancel-second", agent=cancels)) == 1
