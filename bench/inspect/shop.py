"""The trials of endstate.config.mjs, for Inspect AI. It prints how many passed and what they cost."""

import json
import resource
import sys
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import generate, solver, system_message, use_tools
from inspect_ai.tool import ToolDef, ToolError, ToolParams
from inspect_ai.util import store

job = json.loads(Path(sys.argv[1]).read_text())


def find(table, **where):
    rows = [row for row in store().get(table) if where.items() <= row.items()]
    if not rows:
        raise ToolError("Nothing was found.")
    return rows


def add(rows, table, fields):
    rows.append({"id": f"{table[0].upper()}{len(rows) + 1}", **fields})
    return rows[-1]


def create(table, **fields):
    return add(store().get(table), table, fields)


def update(table, id, **fields):
    [row] = find(table, id=id)
    row.update(fields)
    return row


def delete(table, id):
    store().get(table).remove(*find(table, id=id))


EDITORS = {"get": find, "search": find, "create": create, "update": update, "delete": delete}
TOOLS = {
    "find_customer": partial(find, "customers"),
    "list_orders": partial(find, "orders"),
    "track_order": partial(find, "shipments"),
    "list_refunds": partial(find, "refunds"),
    "set_status": lambda order_id, status: update("orders", order_id, status=status),
    "refund_order": partial(create, "refunds"),
    "open_ticket": partial(create, "tickets"),
    **{f"{verb}_{table}": partial(run, table) for verb, run in EDITORS.items() for table in job["seed"]},
}


def tool_of(name, description, parameters):
    async def run(**kwargs: Any) -> str:
        return json.dumps(TOOLS[name](**kwargs), separators=(",", ":"))

    return ToolDef(run, name, description, ToolParams.model_validate(parameters)).as_tool()


@solver
def fresh_tables():
    async def solve(state, generate):
        for table, rows in job["seed"].items():
            state.store.set(table, deepcopy(rows))
        return state

    return solve


@scorer(metrics=[accuracy()])
def end_state():
    async def score(state, target):
        wanted = deepcopy(job["seed"])
        for effect in state.metadata["expect"]:
            if "insert" in effect:
                add(wanted[effect["insert"]], effect["insert"], effect["with"])
            else:
                next(row for row in wanted[effect["update"]] if row["id"] == effect["key"]).update(effect["with"])
        is_right = all(state.store.get(table) == rows for table, rows in wanted.items())
        return Score(value=CORRECT if is_right else INCORRECT)

    return score


task = Task(
    dataset=[Sample(one["user"]["says"], id=one["id"], metadata={"expect": one["expect"]}) for one in job["tasks"]],
    solver=[fresh_tables(), system_message(job["policy"]), use_tools([tool_of(**one) for one in job["tools"]]), generate()],
    scorer=end_state(),
)
# Nobody watches this run, so all that serves a live view is off.
[log] = eval(
    task,
    model="openai-api/mock/mock",
    model_base_url=job["url"],
    model_args={"api_key": "none", "strict_tools": False},
    epochs=job["k"],
    max_connections=job["concurrency"],
    max_samples=job["concurrency"],
    display="none",
    score_display=False,
    log_realtime=False,
    ctl_server=False,
)
if log.status != "success":
    sys.exit(log.error.traceback if log.error else log.status)

usage = resource.getrusage(resource.RUSAGE_SELF)
result = {
    "graded": log.results.completed_samples,
    "passAt1": log.results.scores[0].metrics["accuracy"].value,
    "cpuSeconds": usage.ru_utime + usage.ru_stime,
    "megabytes": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    "version": log.eval.packages["inspect_ai"],
}
print(json.dumps(result))
