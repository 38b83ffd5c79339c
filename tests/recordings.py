"""Builds recordings and journals directly, for tests of what reads them."""

import json
from dataclasses import replace
from pathlib import Path

from playhead.journal.recordings import write_recording
from playhead.model.http import Body, Request, Response
from playhead.model.runs import Printed, Recording, Run
from playhead.model.steps import Exchange, Invocation, new_step

START = 1_780_000_000.0


def body(value):
    return Body(json.dumps(value).encode())


def user(text):
    return {"role": "user", "content": text}


def chat_request(messages, model="gpt-4o", **fields):
    sent = body({"messages": messages, "model": model, **fields})
    return Request(url="http://127.0.0.1/v1/chat/completions", body=sent, dialect="openai_chat")


def assistant(text=None, calls=()):
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for id_, name, a in calls
        ]
    return message


def json_response(value, **fields):
    return Response(headers=(("content-type", "application/json"),), body=body(value), **fields)


def model(messages, text="Done.", *, calls=(), name="gpt-4o", usage=(100, 10), sent=None, **fields):
    finish = "tool_calls" if calls else "stop"
    choice = {"index": 0, "message": assistant(text, calls), "finish_reason": finish}
    answer = {"id": "c", "object": "chat.completion", "model": name, "choices": [choice]}
    if usage:
        answer["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    detail = Exchange(asked=chat_request(messages, name), sent=sent, response=json_response(answer))
    return step("model", "", detail, **fields)


def call(name, arguments=None, value=None, *, kind="tool", **fields):
    return step(kind, name, Invocation(asked=arguments or {}, value=value), **fields)


def step(kind, name, detail, *, id="", status="ok", **fields):
    return new_step(id=id, kind=kind, name=name, detail=detail, status=status, **fields)


def recording(run_id, *steps, at=START, stdout="", **fields):
    """Steps follow each other a second apart, and each takes a quarter of one."""
    timed = tuple(
        replace(
            each,
            n=n,
            id=each.id or f"s{n}",
            started_at=at + n,
            ended_at=None if each.status == "incomplete" else at + n + 0.25,
        )
        for n, each in enumerate(steps, 1)
    )
    fields = {"name": "agent.py", "status": "ok", "ended_at": at + len(steps) + 1, **fields}
    printed = (Printed(scope=None, data=stdout.encode()),) if stdout else ()
    return Recording(run=Run(id=run_id, started_at=at, **fields), steps=timed, printed=printed)


def refund(run_id="7f3a9c01b2d4", **fields):
    """A question, a tool call and an answer."""
    opening = [{"role": "system", "content": "You are a support agent."}, user("Where is 1042?")]
    calls = [("c1", "lookup_order", {"order_id": 1042})]
    result = {"role": "tool", "tool_call_id": "c1", "content": '{"status": "lost"}'}
    return recording(
        run_id,
        model(opening, None, calls=calls),
        call("lookup_order", {"order_id": 1042}, {"status": "lost"}),
        model([*opening, assistant(None, calls), result], "Sorry, it went missing."),
        **fields,
    )


def reading(run_id, pages, **fields):
    """An agent that reads one page a turn and resends them all."""
    messages, steps = [user("Read the manual.")], []
    for number, page in enumerate(pages):
        calls = [(f"c{number}", "read_page", {"page": number})]
        steps += [model(messages, None, calls=calls), call("read_page", {"page": number}, page)]
        messages.append(assistant(None, calls))
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": page})
    return recording(run_id, *steps, **fields)


def leave_journal(workspace, made, *, writer="w1", change=bytes):
    """Leaves the journal in the workspace as a process that has ended would."""
    workspace.create()
    path = Path(workspace.journals, f"{made.run.id}.{writer}.journal")
    path.write_bytes(change(write_recording(made)))
    return path
