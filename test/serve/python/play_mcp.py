"""Plays a task rightly and wrongly with the stock `mcp` client, of version 1 or 2, and prints what it saw."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.request import Request, urlopen

import mcp
from mcp.client.streamable_http import streamable_http_client


def post(path, body):
    with urlopen(Request(sys.argv[1] + path, json.dumps(body).encode())) as response:
        return json.load(response)


@asynccontextmanager
async def connect(url):
    if version("mcp").startswith("1."):
        async with streamable_http_client(url) as (read, write, _), mcp.ClientSession(read, write) as client:
            await client.initialize()
            yield client
    else:
        async with mcp.Client(url) as client:
            yield client


async def play(tool, args):
    session = post("/sessions", {"task": "cancel-order"})
    async with connect(session["mcpUrl"]) as client:
        tools = [listed.name for listed in (await client.list_tools()).tools]
        results = [await client.call_tool("get_order", {"id": "ORD-0"}), await client.call_tool(tool, args)]
    refusal, result = (one.model_dump(by_alias=True, mode="json") for one in results)
    verdict = post(f"/sessions/{session['id']}/reply", {"text": "That is all for ORD-1001.", "done": True})
    return {"tools": tools, "refusal": refusal, "result": json.loads(result["content"][0]["text"]), "verdict": verdict}


right = asyncio.run(play("cancel_order", {"id": "ORD-1001"}))
wrong = asyncio.run(play("create_ticket", {"order_id": "ORD-1001", "status": "open"}))
print(json.dumps({"right": right, "wrong": wrong}))
