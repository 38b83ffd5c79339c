"""The run that the samples hold. It uses every record and field of version 1.

A sample is written once, when its format is released, and is never written again:

    PYTHONPATH=tests python tests/formats/sample.py journal-v2.journal archive-0005.db
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from recordings import (
    START,
    assistant,
    call,
    chat_request,
    json_response,
    leave_journal,
    model,
    recording,
    step,
    user,
)

from playhead.archive.store import Archive
from playhead.importers.spans import TraceSpan
from playhead.model.edits import Rewrite, SetSystem
from playhead.model.http import Body, Request, Response
from playhead.model.runs import Draw, Program
from playhead.model.steps import Attempt, Exchange, Invocation, Raised
from playhead.server.otlp import receive
from playhead.workspace.location import Workspace

RUN_ID = "5a3b1e000001"
TRACE_ID = "7c" * 16
POLICY = " ".join(f"Rule {n}: refund within {n + 4} days." for n in range(12))


def sample():
    opening = [{"role": "system", "content": POLICY}, user("Where is order 1042? 请退款")]
    calls = [("c1", "lookup_order", {"order_id": 1042})]
    later = [
        *opening,
        assistant(None, calls),
        {"role": "tool", "tool_call_id": "c1", "content": "lost"},
    ]
    edited = chat_request([{"role": "system", "content": POLICY + " Be brief."}, *later[1:]])

    first = model(opening, None, calls=calls, parent="s1", origin="recorded", source="agent.py:48")
    limited = json_response({"error": {"message": "Slow down."}}, status=429)
    retries = (
        Attempt(response=limited, ended_at=START + 2.1),
        Attempt(error=Raised(type="httpx:ReadTimeout", message="timed out"), ended_at=START + 2.2),
    )
    lookup = Invocation(
        asked={"order_id": 1042},
        sent={"order_id": 1043},
        value={
            "due": {"$": "date", "value": "2026-03-01"},
            "lock": {"$": "lossy", "value": "<lock>"},
        },
        form="awaitable",
        call_id="c1",
        asked_by="s2",
        tool_class="read",
        function="agent:lookup_order",
    )
    download = Exchange(
        asked=Request(method="GET", url="http://shop.test/label", body=Body(), content_type=""),
        response=Response(body=Body(b"\x00\xff\x10"), chunks=(1, 2), partial=True),
        first_chunk_at=START + 5.1,
    )
    hits = [{"text": "Rule 1: refund within 5 days.", "score": 0.91}, {"text": "We ship Mondays."}]
    made = recording(
        RUN_ID,
        call("support", kind="agent", intent="answer the customer"),
        replace(first, detail=replace(first.detail, retries=retries)),
        step("tool", "lookup_order", lookup, parent="s1", origin="edited", strand="1.2"),
        call("search", {"query": "refunds"}, hits, kind="retrieval", parent="s3", stale=True),
        step("http", "GET shop.test", download, parent="s3", extra={"note": 1}),
        call("state", {"plan": ["refund"]}, kind="state", parent="s1"),
        model(later, "Sorry, it is lost.", sent=edited, parent="s1"),
        call("input", {"prompt": "> "}, "refund it", kind="input", origin="stubbed"),
        call("notify", status="error", error=Raised(type="builtins:OSError", message="no route")),
        call("audit", {}, "noted", controlled=False),
        call("refund", {"order_id": 1042}, status="blocked"),
        call("work", kind="span", status="incomplete"),
        status="blocked",
        exit_code=4,
        parent_run="7f3a9c01b2d4",
        parent_step=3,
        session="s1",
        user="u1",
        tags={"env": "test"},
        labels={"stars": 2},
        result={"$": "tuple", "value": [1, 2]},
        reason="refund was not allowed.",
        problems=("A child process was not recorded.",),
        program=Program(command=("python", "agent.py"), cwd="/srv/shop"),
        environment={"python": "3.11.7"},
        edits=("""--args '{"order_id": 1043}'""",),
        rewrites=(Rewrite(edit=SetSystem(POLICY + " Be brief."), since="s3"),),
        stdout="Sorry, it is lost.\n",
    )
    return replace(made, draws=(Draw(scope="s3", site="main:time.time", at=START, value=1.5),))


def received_spans():
    """An older trace, root first. An archive's sample has all but the root."""
    root = TraceSpan(
        trace_id=TRACE_ID, id="a" * 16, name="job", started_at=1.7e9, ended_at=1.7e9 + 2
    )
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weigh"}
    return [root, replace(root, id="b" * 16, parent=root.id, attributes=tool)]


if __name__ == "__main__":
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(directory)
        shutil.copyfile(leave_journal(workspace, sample()), here / sys.argv[1])
        archive = Archive.open(workspace)
        archive.label(RUN_ID, None, {"verdict": "wrong"})
        archive.label(RUN_ID, "s3", {"cause": True})
        receive(archive, received_spans()[1:])
        shutil.copyfile(Path(directory, "archive.db"), here / sys.argv[2])
