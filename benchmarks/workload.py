"""The benchmark's agent: each turn is one model call and one tool call that adds 2 kB.

It prints what it timed. `--client bare` uses httpx with prepared bytes, because the SDK's own cost
would hide anything under a few milliseconds.
"""

import argparse
import json
import os
import resource
import sys
import time
from pydoc_data.topics import topics

PAGE = 2000
WORDS = " ".join(dict.fromkeys("\n".join(topics.values()).splitlines()))
TOOLS = [{"type": "function", "function": {"name": "read_page", "parameters": {"type": "object"}}}]
ENDING = b'],"model":"gpt-4o-mini","tools":%b}' % json.dumps(TOOLS).encode()
page_bytes = PAGE
first_chunks = []


def clock():
    return time.clock_gettime(time.CLOCK_MONOTONIC)  # The one clock that is not replayed.


def _page(number):
    lap, start = divmod(number * PAGE, len(WORDS) - PAGE)
    text = WORDS[start : start + PAGE - 12]
    return f"{' '.join(text.split(' ')[::-1]) if lap % 2 else text} [page {number}]"


def read_page(number):
    pages = max(1, page_bytes // PAGE)
    return "".join([_page(number + index) for index in reversed(range(pages))])[-page_bytes:]


def opening(agent):
    system = {"role": "system", "content": f"You are reader {agent}. Read with care."}
    return [system, {"role": "user", "content": f"Go on from [page {agent * 1000}]"}]


def packed(message):
    return json.dumps(message, ensure_ascii=False).encode()


def request_body(messages, ending=ENDING):
    return b"".join((b'{"messages":[', b",".join(messages), ending))


def call_in(reply, part="message"):
    return reply["choices"][0][part]["tool_calls"][0]


def answered(call):
    page = read_page(**json.loads(call["function"]["arguments"]))
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": page},
    ]


def report(**figures):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Not on stdout, which a replay would have to repeat.
    print(json.dumps({"workload": {**figures, "peak_kb": peak}}), file=sys.stderr)


def sdk_client():
    from openai import OpenAI

    create = OpenAI(api_key="unused", max_retries=0).chat.completions.create

    def ask(messages):
        reply = create(model="gpt-4o-mini", messages=messages, tools=TOOLS)
        return reply.choices[0].message.tool_calls[0].model_dump()

    return ask, lambda message: message


def http_client(kind="Client", **options):
    import httpx

    headers = {"content-type": "application/json", "authorization": "Bearer sk-0123456789abcdef"}
    url = os.environ["OPENAI_BASE_URL"]
    return getattr(httpx, kind)(base_url=url, headers=headers, verify=False, timeout=60, **options)


def bare_client():
    post = http_client().post

    def ask(messages):
        return call_in(post("/chat/completions", content=request_body(messages)).json())

    return ask, packed


def toolless_client():
    """No tool is offered or asked for, so a turn is one step."""
    post = http_client().post

    def ask(messages):
        body = request_body(messages, b'],"model":"gpt-4o-mini"}')
        text = post("/chat/completions", content=body).json()["choices"][0]["message"]["content"]
        return {"id": f"call_{text}", "function": {"arguments": f'{{"number": {text}}}'}}

    return ask, packed


def streaming_client():
    client = http_client()

    def ask(messages):
        body, started = request_body(messages, ENDING[:-1] + b',"stream":true}'), clock()
        with client.stream("POST", "/chat/completions", content=body) as response:
            lines = response.iter_lines()
            events = [next(lines)]
            first_chunks.append(clock() - started)
            events += filter(None, lines)
        return call_in(json.loads(events[-3].removeprefix("data: ")), "delta")

    return ask, packed


CLIENTS = {
    "sdk": sdk_client,
    "bare": bare_client,
    "toolless": toolless_client,
    "stream": streaming_client,
}


def run():
    global page_bytes
    parser = argparse.ArgumentParser()
    parser.add_argument("--client", choices=CLIENTS, default="sdk")
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--keep", type=int, default=0, help="turns of history; 0 for all")
    parser.add_argument("--agents", type=int, default=1, help="conversations that take turns")
    parser.add_argument("--page-bytes", type=int, default=PAGE)
    options = parser.parse_args()
    page_bytes = options.page_bytes
    ask, pack = CLIENTS[options.client]()
    agents = [(list(map(pack, opening(agent))), []) for agent in range(options.agents)]
    first_ended = None
    for turn in range(options.turns):
        start, history = agents[turn % options.agents]
        history += map(pack, answered(ask(start + history)))
        del history[: -2 * options.keep]
        first_ended = first_ended or clock()  # The first turn counts as start-up.
    report(
        first_ended=first_ended,
        per_turn=(clock() - first_ended) / max(1, options.turns - 1),
        first_chunk=sum(first_chunks[1:]) / max(1, options.turns - 1),
    )


if __name__ == "__main__":
    run()
