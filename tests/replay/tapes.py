"""Builds small recordings by hand, and plays calls against them with `decide` alone."""

import itertools
import json
from dataclasses import replace

from playhead.executor.plan import parse_policy
from playhead.model.http import Body, Request, Response
from playhead.model.runs import Recording, Run
from playhead.model.steps import Exchange, Invocation, new_step
from playhead.replay.decide import decide
from playhead.replay.plan import Call, Live, Plan, Refuse, Reuse
from playhead.replay.progress import Progress
from playhead.replay.tape import Tape

_ids = itertools.count()


def _step(kind, name, detail, **fields):
    return new_step(
        id=f"s{next(_ids)}", kind=kind, name=name, detail=detail, **{"status": "ok"} | fields
    )


def model(text, **fields):
    body = json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": text}]})
    reply = {"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}
    url = "http://provider/v1/chat/completions"
    detail = Exchange(
        asked=Request(url=url, body=Body(body.encode()), dialect="openai_chat"),
        response=Response(body=Body(json.dumps(reply).encode())),
    )
    return _step("model", "", detail, **fields)


def http(method, path, **fields):
    asked = Request(method=method, url=f"http://shop{path}", body=Body())
    return _step(
        "http",
        f"{method} shop{path}",
        Exchange(asked=asked, response=Response(body=Body())),
        **fields,
    )


def tool(name, effect="unknown", /, *, fields=None, call_id=None, **arguments):
    detail = Invocation(asked=arguments, value="done", tool_class=effect, call_id=call_id)
    return _step("tool", name, detail, **fields or {})


def play(recorded, calls, *, at=None, edit=None, allow=(), rerun=(), stub=(), **plan_fields):
    """The decision for each call. `at` is the fork step's number, or 0 for a fork with none."""
    steps = tuple(
        replace(step, n=n, started_at=n, ended_at=n + 0.5) for n, step in enumerate(recorded, 1)
    )
    plan = Plan(
        tape=Tape(Recording(run=Run(id="r"), steps=steps)),
        is_fork=at is not None,
        anchor=steps[at - 1] if at else None,
        edit=edit,
        policy=parse_policy(allow, rerun, stub),
        **plan_fields,
    )
    progress, decisions = Progress(), []
    for step in calls:
        call = Call(step=replace(step, id=f"now-{next(_ids)}", status="incomplete"))
        progress.tree.by_id[call.step.id] = call.step
        decisions.append(decide(plan, progress, call))
        progress.advance(plan, call, decisions[-1])
    return decisions


def word(decision):
    """A decision in one word, for a table."""
    if isinstance(decision, Reuse):
        return "stale" if decision.stale else "reused"
    if isinstance(decision, Live):
        return "entered" if decision.entered else "live"
    return decision.verdict if isinstance(decision, Refuse) else decision.origin
