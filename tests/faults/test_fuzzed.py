"""What the fuzzers found, each cut down to its cause."""

import json
import struct

import pytest

from playhead.dialects import PromptReader, eventstream, streams
from playhead.dialects.calls import whole_body
from playhead.journal.frames import HEADER, pack_frame
from playhead.journal.recordings import read_recording
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response

BEGIN = {"t": "begin", "id": "a", "kind": "tool", "at": 1}


@pytest.mark.parametrize(
    "frames",
    [
        [("text", b"")],
        [({}, b"")],
        [({"t": "run", "program": {"command": []}}, b"")],
        [({"t": "run", "tags": "text"}, b"")],
        [({"t": "run", "rewrites": [{}]}, b"")],
        [({"t": "draw"}, b"")],
        [({**BEGIN, "id": {}}, b"")],
        [(BEGIN, b"not JSON")],
        [(BEGIN, b"[" * 100_000)],
        [(BEGIN, b""), ({**BEGIN, "id": "b", "at": "noon"}, b"")],
        [(BEGIN, b""), ({"t": "end", "id": "a", "error": 1}, b"")],
    ],
    ids=lambda frames: repr(frames[-1])[:60],
)
def test_a_sound_frame_with_a_senseless_record_is_refused_by_name(frames):
    with pytest.raises(PlayheadError, match="run r1"):
        read_recording("r1", [HEADER + b"".join(pack_frame(*frame) for frame in frames)])


@pytest.mark.parametrize("headers", [b"\x09short", b"\x01\xa9\x07\x00\x00", b"\x01a"])
def test_an_aws_event_with_broken_headers_hides_no_other(headers):
    broken = struct.pack(">III", 16 + len(headers), len(headers), 0) + headers + bytes(4)

    events = streams.read_events(broken + eventstream.write_event("metadata", {"a": 1}))

    assert events[-1] == {"metadata": {"a": 1}}


def test_a_stream_that_nests_too_deep_keeps_the_events_before():
    assert streams.read_events(b'{"a": 1}\n' + b'{"a":' * 100_000) == [{"a": 1}]


def test_a_stream_of_senseless_events_is_an_empty_body():
    event = {"type": "content_block_start", "index": [], "content_block": 1}
    response = Response(body=Body(b"data: " + json.dumps(event).encode() + b"\n\n"))

    assert not whole_body("anthropic_messages", response).get("content")


@pytest.mark.parametrize(
    "item",
    [
        {"role": [], "content": "hi"},
        {"role": "user", "content": "hi", "name": {}},
        {"role": "user", "content": [{"kind": "text", "text": 1}]},
    ],
)
def test_a_neutral_message_with_a_field_of_the_wrong_type_is_kept_as_it_came(item):
    body = Body(json.dumps({"messages": [item]}).encode())

    (message,) = PromptReader().read(Request(url="", body=body, dialect="neutral")).messages

    assert [part.raw for part in message.parts] == [item]
