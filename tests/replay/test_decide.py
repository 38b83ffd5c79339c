"""What answers each call, as a table: the recording, the program's calls, the flags, the result."""

import pytest

from playhead.replay.plan import CalledWith, Raises, Returns
from replay.tapes import http, model, play, tool, word

ASK, AGAIN = model("ask"), model("again")
LOOK, PAY = tool("look", "read", id=1), tool("pay", "write", amount=5)
OTHER_PAY, NOTE = tool("pay", "write", amount=9), tool("note", text="a")
RUN = [ASK, LOOK, PAY, AGAIN]
CUT_OFF = tool("pay", "write", amount=5, fields={"status": "incomplete"})
POST = http("POST", "/orders")

TABLE = {
    "a replay reuses every step": (RUN, RUN, {}, "reused reused reused reused"),
    "in any order": (RUN, [ASK, PAY, LOOK], {}, "reused reused reused"),
    "but each only once": (RUN, [ASK, PAY, PAY], {}, "reused reused diverged"),
    "another request diverges": (RUN, [model("other")], {}, "diverged"),
    "other arguments diverge": (RUN, [ASK, OTHER_PAY], {"allow": ["all"]}, "reused diverged"),
    "a replay ends where the recording did": ([CUT_OFF], [PAY], {}, "ended"),
    "a fork asks the model again": (RUN, RUN, {"at": 1}, "live reused reused live"),
    "its past has to match": (RUN, [model("other")], {"at": 3}, "diverged"),
    "with no step, it goes live at a change": (RUN, [ASK, model("new")], {"at": 0}, "reused live"),
    "a result": (RUN, RUN, {"at": 2, "edit": Returns("1")}, "reused edited reused live"),
    "an error": (RUN, RUN[:2], {"at": 2, "edit": Raises("no")}, "reused edited"),
    "other arguments run": (RUN, RUN[:3], {"at": 3, "edit": CalledWith({})}, "reused reused live"),
    "a new write": (RUN, [ASK, OTHER_PAY], {"at": 1}, "live blocked"),
    "a new call of unknown class": (RUN, [ASK, NOTE], {"at": 1}, "live blocked"),
    "a new read": (RUN, [ASK, tool("look", "read", id=2)], {"at": 1}, "live live"),
    "allowed": (RUN, [ASK, OTHER_PAY], {"at": 1, "allow": ["pay"]}, "live live"),
    "unless the condition fails": (
        *(RUN, [ASK, OTHER_PAY]),
        *({"at": 1, "allow": ["pay if amount < 6"]}, "live blocked"),
    ),
    "an allowed write is not repeated": (
        RUN,
        [ASK, PAY],
        {"at": 1, "allow": ["pay"]},
        "live reused",
    ),
    "unless it is rerun": (RUN, [ASK, PAY], {"at": 1, "rerun": ["pay"]}, "live live"),
    "a stub": (RUN, [ASK, OTHER_PAY], {"at": 1, "stub": ["pay=1"]}, "live stubbed"),
    "after a write that was skipped": ([ASK, PAY, NOTE], [ASK, NOTE], {"at": 1}, "live stale"),
    "a stale read runs": ([ASK, PAY, LOOK], [ASK, LOOK], {"at": 1}, "live live"),
    "a write that was cut off": ([ASK, CUT_OFF], [ASK, PAY], {"at": 1}, "live blocked"),
    "a recorded POST": ([ASK, POST], [ASK, POST], {"at": 1}, "live reused"),
    "a new POST": ([ASK], [ASK, POST], {"at": 1}, "live blocked"),
    "to an allowed host": ([ASK], [ASK, POST], {"at": 1, "allow": ["http:shop"]}, "live live"),
}


@pytest.mark.parametrize("name", TABLE)
def test_what_answers_each_call(name):
    recorded, calls, flags, expected = TABLE[name]
    assert " ".join(map(word, play(recorded, calls, **flags))) == expected
