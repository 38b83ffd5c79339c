"""An MCP server on its standard streams, with one tool. It tells the witness what it does."""

import json
import sys

WITNESS, LEDGER = sys.argv[1:]
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}


def note(text, *paths):
    for path in paths:
        with open(path, "a") as file:
            print(text, file=file)


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **about}
    if method == "tools/list":
        return {"tools": [{"name": "refund", "description": "Refunds.", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        note(f"refund {params['arguments']['order']}", WITNESS, LEDGER)
        return {"content": [{"type": "text", "text": f"refunded {params['arguments']['order']}"}]}
    return None


note("server", WITNESS)
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = answer(message["method"], message.get("params"))
        said = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown."}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **said}), flush=True)
