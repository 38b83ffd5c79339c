import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playhead.journal.encoder import Encoder
from playhead.journal.frames import HEADER
from playhead.journal.reader import read_journal
from playhead.model.http import BodyReader

PER_CALL = 500  # A frame's record and a message's punctuation, with room to spare.


def journal_of(requests):
    frames = [HEADER]
    encoder = Encoder(frames.append)
    for n, request in enumerate(requests):
        encoder.append({"t": "begin", "id": str(n), "url": "http://127.0.0.1/"}, request)
    return b"".join(frames)


def assert_rebuilt(journal, requests):
    bodies = [body for _, body in read_journal(journal).entries]
    reader = BodyReader()
    assert [reader.read(body) for body in bodies] == requests
    assert [body.read() for body in reversed(bodies)] == requests[::-1]


def conversations(seed, *, agents, window, turns=60, sizes=(200, 1500)):
    """The requests of agents that share a system prompt, and how many bytes of text are new."""
    rng = random.Random(seed)
    system = {"role": "system", "content": rng.randbytes(600).hex()}
    tools = [{"name": "search", "description": rng.randbytes(300).hex()}]
    histories = [[] for _ in range(agents)]
    requests, unique = [], 2000
    for _ in range(turns):
        history = rng.choice(histories)
        text = rng.randbytes(rng.randint(*sizes)).hex()
        history.append({"role": rng.choice(["user", "assistant"]), "content": text})
        unique += len(text)
        messages = [system, *history[-window:]]
        requests.append(json.dumps({"messages": messages, "tools": tools}).encode())
    return requests, unique


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param({"agents": 1, "window": 1000}, id="growing"),
        pytest.param({"agents": 5, "window": 1000}, id="interleaved"),
        pytest.param({"agents": 1, "window": 10}, id="sliding"),
        pytest.param({"agents": 3, "window": 8}, id="interleaved and sliding"),
        pytest.param({"agents": 4, "window": 1000, "sizes": (2, 30)}, id="short messages"),
        pytest.param({"agents": 1, "window": 30, "sizes": (20, 60)}, id="short and sliding"),
    ],
)
def test_a_history_is_rebuilt_exactly_and_costs_only_what_is_new(shape):
    for seed in range(10):
        requests, unique = conversations(seed, **shape)

        journal = journal_of(requests)

        assert_rebuilt(journal, requests)
        assert len(journal) < 1.1 * unique + PER_CALL * len(requests), seed


EDITS = st.tuples(st.integers(0, 20), st.floats(0, 1), st.integers(0, 4000), st.integers(0, 4000))


@settings(max_examples=60)
@given(st.lists(EDITS, max_size=15), st.sampled_from([b"a", b"ab", bytes(range(256))]))
def test_any_edit_of_any_earlier_request_is_rebuilt_exactly(edits, alphabet):
    rng = random.Random(0)
    requests = [bytes(rng.choices(alphabet, k=9000))]
    for base, place, removed, added in edits:
        old = requests[base % len(requests)]
        at = int(place * len(old))
        requests.append(old[:at] + bytes(rng.choices(alphabet, k=added)) + old[at + removed :])

    assert_rebuilt(journal_of(requests), requests)


def test_a_chain_of_copies_deeper_than_pythons_stack_is_read():
    text = random.Random(0).randbytes(4000).hex().encode()
    requests = [text[: 300 + 5 * n] for n in range(1500)]

    assert read_journal(journal_of(requests)).entries[-1][1].read() == requests[-1]


def test_a_forks_edited_requests_in_another_layout_cost_their_new_bytes_once_more():
    requests, unique = conversations(5, agents=1, window=30, turns=120, sizes=(100, 150))
    edited = [json.dumps(json.loads(each), separators=(",", ":")).encode() for each in requests]
    frames = [HEADER]
    encoder = Encoder(frames.append)

    for n, pair in enumerate(zip(requests, edited, strict=True)):
        for kind, request in zip(("begin", "sent"), pair, strict=True):
            encoder.append({"t": kind, "id": str(n), "url": "http://127.0.0.1/"}, request)

    journal = b"".join(frames)
    assert_rebuilt(journal, [each for pair in zip(requests, edited, strict=True) for each in pair])
    assert len(journal) < 2 * (unique + PER_CALL * len(requests))
