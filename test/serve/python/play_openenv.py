"""Plays a task rightly and wrongly with each of OpenEnv's stock clients, and prints what they saw."""

import json
import sys

from openenv.cli._validation import validate_running_environment
from openenv.core import GenericEnvClient, MCPToolClient
from openenv.core.env_server.types import Action

URL = sys.argv[1]
LAST_WORDS = "That is all for ORD-1001. <DONE>"
CALLS = {
    "right": ("cancel_order", {"id": "ORD-1001"}),
    "wrong": ("create_ticket", {"order_id": "ORD-1001", "status": "open"}),
}


class SubmitMessage(Action):
    type: str = "submit_message"
    content: str


def play_generic(env, tool, args):
    opening = env.reset(test_uid="cancel-order").observation
    called = env.step({"type": "call_tool", "tool_name": tool, "arguments": args})
    end = env.step({"type": "submit_message", "content": LAST_WORDS})
    return {
        "task": opening["task"],
        "tools": [listed["name"] for listed in opening["tools"]],
        "result": json.loads(called.observation["tool_result"]),
        "rewards": [called.reward, end.reward],
        "done": end.done,
        "verdict": env.state()["verdict"],
    }


def play_tools(env, tool, args):
    opening = env.reset(test_uid="cancel-order").observation
    tools = [listed.name for listed in env.list_tools(use_cache=False)]
    refusal = env.call_tool("get_order", id="ORD-0")
    result = env.call_tool(tool, **args)
    end = env.step(SubmitMessage(content=LAST_WORDS))
    return {
        "task": opening.metadata["task"],
        "tools": tools,
        "refusal": refusal,
        "result": result,
        "reward": end.reward,
        "done": end.done,
    }


seen = {"validation": validate_running_environment(URL, timeout_s=60)}
for client, play in [(GenericEnvClient, play_generic), (MCPToolClient, play_tools)]:
    with client(base_url=URL).sync() as env:
        seen[client.__name__] = {name: play(env, *call) for name, call in CALLS.items()}
print(json.dumps(seen))
