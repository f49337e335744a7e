"""One turn of an agent: the request comes on standard input, and the reply goes to standard output."""

import json
import os
import sys
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

MODEL = os.environ.get("MODEL", "gpt-5")
BASE_URL = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")


def post(url, body, headers):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urlopen(request) as response:
        return response.read().decode()


def call_tool(mcp_url, name, arguments):
    """The MCP URL needs no handshake. Its answer is JSON, alone or as the data of an event."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    answer = post(mcp_url, call, {"Accept": "application/json, text/event-stream"})
    return json.loads(answer[answer.index("{") :])["result"]["content"][0]["text"]


def ask_model(messages, tools):
    body = {"model": MODEL, "messages": messages, "tools": tools}
    key = os.environ["OPENAI_API_KEY"]
    return json.loads(post(f"{BASE_URL}/chat/completions", body, {"Authorization": f"Bearer {key}"}))


def take_turn(turn):
    tools = [
        {"type": "function", "function": {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]}}
        for t in turn["tools"]
    ]
    messages = turn.get("state") or [{"role": "system", "content": turn["instructions"]}]
    messages.append({"role": "user", "content": turn["message"]})
    usage = []
    while True:
        try:
            completion = ask_model(messages, tools)
        except URLError as error:
            if isinstance(error, HTTPError) and error.code == 400:
                raise
            return {"outage": f"the model: {error}", "usage": usage}
        usage.append({"model": MODEL, **completion["usage"]})
        message = completion["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return {"text": message["content"], "state": messages, "usage": usage}
        for call in message["tool_calls"]:
            result = call_tool(turn["mcpUrl"], call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


print(json.dumps(take_turn(json.load(sys.stdin))))
