from harness import Raw

PROGRAM = """
from chat import client, request

with client.stream("POST", **request([], stream=True)) as response:
    first = iter(response.stream)
    print(next(first), b"".join(response.stream))
"""


def test_a_second_reader_of_a_replayed_stream_gets_only_the_rest(playhead, provider):
    playhead.add()
    playhead.write("drains.py", PROGRAM)
    provider.script(Raw([b"data: [DONE]\n\n"], headers={"content-type": "text/event-stream"}))
    recorded = playhead.record("drains.py")

    assert recorded.stdout.count("DONE") == 1
    assert playhead.replay().stdout == recorded.stdout
