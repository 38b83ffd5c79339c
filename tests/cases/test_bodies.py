"""A case writes a request as what it adds to an earlier one, and reads back the same bytes."""

import json

from playhead.cases.bodies import RequestReader, RequestWriter, json_bytes

LONG = {"role": "user", "content": "Where is my parcel, café? " * 9}


def test_requests_that_python_takes_for_equal_are_read_back_exactly():
    items = [{"a": 1}, {"a": True}, {"a": 1.0}, {"a": 1, "b": 2}, {"b": 2, "a": 1}, "\ud800"]
    bodies = [{"messages": [LONG, item], "seed": item} for item in items]
    bodies += [{"messages": [LONG, {"$earlier": [0, 1]}]}, [LONG], {"messages": [LONG]}]
    writer, reader = RequestWriter(), RequestReader()

    written = json.loads(json.dumps([writer.write(n, body) for n, body in enumerate(bodies, 1)]))

    assert [reader.read(n, w) for n, w in enumerate(written, 1)] == list(map(json_bytes, bodies))
    assert ["like_step" in each for each in written] == [False, *[True] * 5, False, False, True]
