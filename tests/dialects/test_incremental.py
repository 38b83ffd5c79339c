import json
import random
from dataclasses import replace

import pytest
from dialects.samples import request

from playhead.dialects import PromptReader, anthropic_messages, read_prompt
from playhead.journal.delta import Differ
from playhead.model.http import Body


def turn(number, who=""):
    return {"role": ("user", "assistant")[number % 2], "content": f"{who}é{number} ]}}" + "x" * 80}


def growing(n):
    return {"system": "S", "messages": [turn(i) for i in range(n)], "model": "m" * 80}


def sliding(n):
    return {"system": "S", "messages": [turn(0), *(turn(i) for i in range(max(1, n - 9), n))]}


def sliding_widely(n):
    return {"messages": [turn(i) for i in (0, *range(3 * n, 3 * n + 70))], "system": "S"}


def interleaved(n):
    return {"messages": [turn(i, "abc"[n % 3]) for i in range(n // 3 + 1)], "system": "S"}


def with_a_clock(n):
    return {**growing(n), "system": f"It is {n // 3}."}


def opening_with_a_clock(n):
    system = [{"role": "system", "content": f"It is {n // 3}."}] if n % 7 else []
    return {"messages": [*system, *growing(n)["messages"]], "model": "m" * 80}


def with_a_decoy(n):
    return {"metadata": {"messages": [turn(-n)]}, **growing(n)}


def as_stored(bodies, **style):
    """Requests whose bodies are deltas, as the journal makes them."""
    differ, stored = Differ(), []
    for key, body in enumerate(bodies):
        data = json.dumps(body, ensure_ascii=False, **style).encode()
        pieces, base = differ.split(data)
        differ.remember(key, data, pieces, base)
        stored.append(
            Body(*(data[slice(*p)] if len(p) == 2 else (stored[p[0]], *p[1:]) for p in pieces))
        )
    return [replace(request("anthropic_messages", b""), body=body) for body in stored]


@pytest.mark.parametrize(
    "shape",
    [
        growing,
        sliding,
        sliding_widely,
        interleaved,
        with_a_clock,
        opening_with_a_clock,
        with_a_decoy,
    ],
)
@pytest.mark.parametrize("deltas", [True, False])
def test_each_message_is_read_once_and_stays_the_same_object(shape, deltas, monkeypatch):
    bodies = [shape(n) for n in range(1, 60)]
    requests = as_stored(bodies) if deltas else [request("anthropic_messages", b) for b in bodies]
    expected = list(map(read_prompt, requests))
    read, read_item = [], anthropic_messages.read_item
    monkeypatch.setattr(anthropic_messages, "read_item", lambda i: read.append(i) or read_item(i))

    prompts = list(map(PromptReader().read, requests))

    assert prompts == expected
    assert len(read) == len({item["content"] for item in read})
    messages = [message for prompt in prompts for message in prompt.messages]
    assert len(set(map(id, messages))) == len(set(messages))


@pytest.mark.parametrize("style", [{}, {"indent": 1}])
def test_a_history_that_is_edited_at_random_reads_as_it_does_alone(style):
    chance, items, bodies = random.Random(1), [], []
    for n in range(150):
        at = chance.randint(0, len(items)) if chance.random() < 0.3 else len(items)
        items[at : at + chance.choice([0, 1, 1, 9])] = [turn(n % 40)] * chance.choice([0, 1, 1, 2])
        system = [{"role": "system", "content": f"It is {n // 4}."}] * (n // 10 % 3)
        bodies.append({"messages": system + items, "model": "m" * 80, "max_tokens": n // 7})
    requests = as_stored(bodies, **style)
    assert list(map(PromptReader().read, requests)) == list(map(read_prompt, requests))
