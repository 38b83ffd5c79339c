"""Runs for the web debugger's tests."""

from dataclasses import replace

import recordings as made

from playhead.model.steps import Raised

PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGA"
    "hKmMIQAAAABJRU5ErkJggg=="
)
# Its addresses are relative, so a fetch could only ever reach the test's own server.
MARKUP = '<img src="fetched" onerror="window.ran=1"><script>window.ran=1</script>![x](fetched)'

# On the lightest client, since each fork starts it again. Left to itself, it waits only 3
# seconds, and tests hold replies for longer.
DESK = """
import json, os, urllib3

def lookup_order(order_id):
    return {"order_id": order_id, "status": "lost"}

def refund(order_id):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print("refund", order_id, file=ledger)
    return {"refunded": order_id}

tools = [{"type": "function", "function": {"name": name}} for name in ("lookup_order", "refund")]
messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "A-17 is late."}]
while True:
    body = {"model": "gpt-4o", "messages": messages, "tools": tools}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = urllib3.request("POST", url, json=body, timeout=120).json()["choices"][0]["message"]
    if not reply.get("tool_calls"):
        break
    messages.append(reply)
    for call in reply["tool_calls"]:
        result = globals()[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
print(reply["content"])
"""


def team(run_id):
    """Two agents. The second one's tool fails, and takes its agent and the run with it."""
    timeout = Raised(type="builtins:TimeoutError", message="the bank did not answer")
    failed = {"status": "error", "error": timeout}
    chunks = [{"text": "Lost parcels are refunded.", "score": 0.9}, {"text": "We are closed."}]
    return made.recording(
        run_id,
        made.call("research", kind="agent", id="a"),
        made.call("search", {"query": "refunds"}, chunks, kind="retrieval", parent="a"),
        made.model([made.user("Lost parcels are refunded.")], "Refund it.", parent="a"),
        made.call("state", {"plan": "search"}, kind="state", parent="a"),
        made.call("state", {"plan": "pay"}, kind="state", parent="a"),
        made.call("billing", kind="agent", id="b", **failed),
        made.call("pay", {"amount": 5}, parent="b", **failed),
        name="team.py",
        status="error",
        stdout="Paying now\n",
    )


def hostile(run_id):
    """Markup in every place where a run holds text."""
    images = [{"type": "image_url", "image_url": {"url": url}} for url in ("fetched", PIXEL)]
    said = made.user([{"type": "text", "text": MARKUP + "\ud800"}, *images])
    tool = made.call(MARKUP, {MARKUP: MARKUP}, {MARKUP: [MARKUP]})
    return made.recording(
        run_id,
        made.model([said], MARKUP, calls=[("c1", MARKUP, {MARKUP: MARKUP})], name=MARKUP),
        replace(tool, status="error", error=Raised(type=MARKUP, message=MARKUP), intent=MARKUP),
        name=MARKUP,
        session=MARKUP,
        labels={MARKUP: MARKUP},
        stdout=MARKUP,
        reason=MARKUP,
    )


def racing(run_id, status, **fields):
    """Two agents whose steps alternate. One's search times out, and the run still ends well."""
    timeout = Raised(type="builtins:TimeoutError", message="timed out")
    return made.recording(
        run_id,
        made.call("orders", kind="agent", id="a"),
        made.call("policy", kind="agent", id="b"),
        made.model([made.user("Find A-17.")], "Looking.", name="scripted-demo", parent="a"),
        made.model([made.user("Find the rule.")], "Reading.", parent="b"),
        made.call("lookup", {}, {"status": status}, parent="a"),
        made.call("search", parent="b", status="error", error=timeout),
        *([made.call("refund", parent="a")] if status == "lost" else []),
        **fields,
    )
