"""What a request shares with earlier bytes is not stored, sent or searched again."""

import json
import random
import socket

import pytest

from playhead.journal.encoder import Encoder
from playhead.journal.frames import HEADER
from playhead.journal.reader import read_journal
from playhead.journal.wire import Shortener, receive_frame
from playhead.redact.secrets import Secrets

BEGIN = {"t": "begin", "id": "1", "url": "http://127.0.0.1/"}
PAGES = [random.Random(seed).randbytes(1500).hex() for seed in range(12)]


def request(pages, **fields):
    return json.dumps({"messages": pages, **fields, "tools": PAGES[0][::-1]}).encode()


def through_a_channel(requests):
    """What the executor gets, and how many bytes went."""
    sender, receiver, secrets = Shortener(), Shortener(), Secrets()
    ours, theirs = socket.socketpair()
    got, size = [], 0
    with ours, theirs:
        for each in requests:
            ours.sendall(frame := sender.pack(BEGIN, each, secrets))
            record, payload = receiver.restore(*receive_frame(theirs))
            assert record == BEGIN
            got.append(payload)
            size += len(frame)
    return got, size


def through_a_journal(requests):
    frames = [HEADER]
    encoder = Encoder(frames.append, Secrets())
    for each in requests:
        encoder.append(BEGIN, each)
    journal = b"".join(frames)
    return [body.read() for _, body in read_journal(journal).entries], len(journal)


def test_the_channel_carries_only_what_is_new():
    requests = [request(PAGES[:count]) for count in range(1, 13)]
    requests += [requests[-1], requests[3], b"short", requests[4]]

    got, size = through_a_channel(requests)

    assert got == requests
    assert size < 1.4 * len(request(PAGES))


@pytest.mark.parametrize("through", [through_a_channel, through_a_journal])
def test_a_new_key_in_an_old_field_is_kept_out(through):
    requests = [request(PAGES[:2], api_key=f"{n}-rotated-secret-{n}") for n in range(3)]

    assert through(requests)[0] == [request(PAGES[:2], api_key="[REDACTED]")] * 3


def test_a_result_that_the_first_request_quotes_is_stored_once():
    frames = [HEADER]
    encoder = Encoder(frames.append)
    result = "".join(PAGES)
    encoder.append({"t": "end", "id": "0"}, json.dumps(result).encode())
    encoder.append(BEGIN, request([result]))
    journal = b"".join(frames)

    assert len(journal) < 1.3 * len(result)
    assert read_journal(journal).entries[-1][1].read() == request([result])


def test_results_that_end_alike_are_stored_once():
    frames = [HEADER]
    encoder = Encoder(frames.append)
    results = [f"{page} [end]" for page in PAGES]
    for result in results:
        encoder.append({"t": "end", "id": "0"}, json.dumps(result).encode())
        encoder.append(BEGIN, request([result]))
    journal = b"".join(frames)

    assert len(journal) < 1.3 * len("".join(results))
    assert read_journal(journal).entries[-1][1].read() == request(results[-1:])
