"""The agent that `everything` times: it pages through generated orders, in several scripts.

    python everything_agent.py SEED TURNS BYTES [FIRST_BYTES]

It has a plain httpx client, so that an SDK's own cost hides nothing.
"""

import json
import os
import random
import sys
import time

import httpx

SEED, TURNS, BYTES = map(int, sys.argv[1:4])
FIRST_BYTES = int(sys.argv[4]) if sys.argv[4:] else BYTES
KEPT = 400  # Messages of the history.
WORDS = "parcel refund late damaged courier depot invoice customs gift Zürich café 配送 заказ"
TOOLS = [{"type": "function", "function": {"name": "read_page", "parameters": {"type": "object"}}}]


def read_page(number):
    """One page of the order log. Each ends with its number, which tells the provider the next."""
    size, rng = BYTES if number else FIRST_BYTES, random.Random(SEED * 10**6 + number)
    notes = [" ".join(rng.choices(WORDS.split(), k=9)) for _ in range(min(1000, size // 88 + 1))]
    first = rng.randrange(10**6)
    lines = (f"ORD-{first + n} {n % 977}.50 EUR {notes[n % 1000]}" for n in range(size // 88 + 1))
    return "\n".join((*lines, f"[page {number}]"))


def main():
    client = httpx.Client(base_url=os.environ["OPENAI_BASE_URL"], verify=False, timeout=60)
    system = {"role": "system", "content": "You look after orders. Read every page."}
    opening = [json.dumps(each).encode() for each in (system, {"role": "user", "content": "Go"})]
    ending = b'],"model":"gpt-4o-mini","tools":%b}' % json.dumps(TOOLS).encode()
    history = []
    for _ in range(TURNS):
        body = b"".join((b'{"messages":[', b",".join(opening + history[-KEPT:]), ending))
        reply = client.post("/chat/completions", content=body).json()["choices"][0]["message"]
        (call,) = reply["tool_calls"]
        page = read_page(**json.loads(call["function"]["arguments"]))
        told = {"role": "tool", "tool_call_id": call["id"], "content": page}
        history += (json.dumps(each, ensure_ascii=False).encode() for each in (reply, told))
    print(f"Read {TURNS} pages.")
    if "TIME_PARSING" in os.environ:
        started = time.perf_counter()
        for message in history:
            json.loads(message)
        print(json.dumps({"workload": {"parse": time.perf_counter() - started}}), file=sys.stderr)


main()
