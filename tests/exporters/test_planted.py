"""Plants secrets in every place that a run holds text, and looks for them in every export."""

import json
import re
import string
from base64 import b64decode, b64encode
from dataclasses import fields, is_dataclass, replace
from itertools import count, cycle
from urllib.parse import quote, unquote

import pytest
from exporters.pages import documents_in
from formats.sample import sample
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from playhead import dialects
from playhead.cli.commands import export as exporting
from playhead.dialects import streams
from playhead.importers import lines, otlp, playhead_runs
from playhead.importers.source import Source
from playhead.journal.encoder import Encoder
from playhead.journal.frames import HEADER
from playhead.journal.recordings import read_recording, run_record, write_recording
from playhead.journal.steps import step_entries
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Reasoning, Reply, Text, ToolCall
from playhead.model.runs import Draw, Printed, Program
from playhead.model.steps import Attempt, Exchange, Invocation, Raised, new_step
from playhead.redact.runs import redact
from playhead.redact.secrets import Secrets
from playhead.workspace.settings import Settings

RULES = {"patterns": [r"EMP-\d{8}"], "fields": ["nickname"]}
READERS = {"bundle": playhead_runs.read, "jsonl": lines.read, "otlp": otlp.read}
STREAMING = {
    "openai_chat": "/v1/chat/completions",
    "openai_responses": "/v1/responses",
    "anthropic_messages": "/v1/messages",
    "gemini": "/v1beta/models/m:streamGenerateContent?alt=sse",
    "ollama": "/api/chat",
    "bedrock_converse": "/model/m/converse-stream",
    "bedrock_invoke_anthropic": "/model/anthropic.m/invoke-with-response-stream",
}
# These name or link things, and only Playhead writes them. Any other text is planted in.
NOT_TEXT = {"id", "parent", "asked_by", "scope", "since", "parent_run", "imported", "method"}
NOT_TEXT |= {"kind", "status", "origin", "form", "tool_class", "dialect"}


def letters(alphabet, size):
    return st.text(alphabet, min_size=size, max_size=size)


def with_check_digit(digits):
    total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(reversed(digits)))
    return digits + str(-total % 10)


# Each is a secret, and the part of it that must be found nowhere.
SECRETS = st.tuples(
    letters(string.ascii_lowercase, 6).map(lambda s: (f"zq{s}+x@example.com", f"zq{s}")),
    letters(string.ascii_letters, 20).map(lambda s: (f"sk-7Q{s}", f"7Q{s[:8]}")),
    letters(string.digits, 4).map(lambda s: (f"+44 20 7946 {s}", f"7946 {s}")),
    letters(string.digits, 9).map(lambda s: (with_check_digit(f"453987{s}"), f"453987{s}")),
    letters(string.ascii_lowercase, 5).map(lambda s: (f"/home/xj{s}", f"xj{s}")),
    letters(string.digits, 4).map(lambda s: (f"EMP-9731{s}", f"-9731{s}")),
    letters("abcé字'\\ ", 4).map(lambda s: (f"Wqv{s}z", "Wqv")),
)
GAPS = st.lists(
    st.sampled_from([" ", "\n", '"', "'", ", ", "\t(", "→", "=", "<", "\\n"]), min_size=1
)


def planted(value, text):
    """The value, with the text in each of its strings, whatever fields it may gain."""
    if isinstance(value, str):
        return f"{value} {text} {quote(text)}"
    if isinstance(value, Request):
        url = f"{value.url}/{quote(text)}?q={quote(text)}"
        return replace(value, url=url, body=planted(value.body, text))
    if isinstance(value, Body):
        nested = json.dumps({"role": json.dumps({text: [text]}, ensure_ascii=False)})
        return Body(json.dumps({"messages": [{"role": "user", "content": text}, nested]}).encode())
    if isinstance(value, bytes):
        return value + text.encode()
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.name not in NOT_TEXT)
        return replace(value, **{name: planted(getattr(value, name), text) for name in names})
    if isinstance(value, dict):
        return {**value, text: text}
    if isinstance(value, tuple | list):
        return type(value)(planted(item, text) for item in value)
    return value


def run_with(text, nickname, size, monkeypatch):
    def pieces(whole):
        return [whole[at : at + size] for at in range(0, len(whole), size)]

    monkeypatch.setattr(streams, "_WORDS", re.compile(f"(?s).{{1,{size}}}"))
    monkeypatch.setattr(streams, "_MOST_PIECES", 10_000)
    reply = Reply(parts=(Reasoning(text), Text(text), ToolCall("c1", "note", {"text": text})))
    details = []
    for dialect, path in STREAMING.items():
        asked = Request(url=f"http://m.test{path}", body=Body(b'{"stream":true}'), dialect=dialect)
        response = dialects.write_reply(asked, reply)
        details.append(
            Exchange(asked=asked, response=response, retries=(Attempt(response=response),))
        )
    for content_type, data in [
        ("application/x-www-form-urlencoded", f"a=1&b={quote(text)}".encode()),
        ("application/octet-stream", b"\xff\0" + text.encode()),
        ("text/event-stream", b"".join(streams.data_event({"token": p}) for p in pieces(text))),
    ]:
        request = Request(
            url="http://x.test",
            body=Body(data if "event" not in content_type else b""),
            content_type=content_type,
        )
        response = Response(headers=(("content-type", content_type), ("x", text)), body=Body(data))
        details.append(Exchange(asked=request, response=response))
    value = {
        "file": {"$": "bytes", "value": b64encode(text.encode()).decode()},
        "pairs": {"$": "dict", "value": [[{"$": "tuple", "value": [text]}, text]]},
        "lock": {"$": "lossy", "type": "a:B", "value": text, "str": text},
    }
    error = {"$": "exception", "type": "a:B", "value": text, "args": [text], "fields": value}
    raised = Raised(type="a:B", message=text, value=error)
    named = Invocation(asked={"nickname": nickname})
    made = planted(sample(), text)
    steps = [
        new_step(id="named", kind="tool", name="t", detail=named, status="ok"),
        *made.steps,
        *(
            new_step(
                id=f"x{n}",
                kind="model" if d.asked.dialect else "http",
                name="",
                detail=d,
                status="ok",
            )
            for n, d in zip(count(), details)
        ),
        new_step(
            id="v",
            kind="tool",
            name="t",
            detail=Invocation(value=value),
            status="error",
            error=raised,
        ),
    ]
    entry = {"kind": "function", "target": "a:b", "args": [text], "kwargs": value}
    program = Program(command=("python", text), cwd=text, entry=entry)
    return replace(
        made,
        run=replace(made.run, program=program, result=value),
        steps=tuple(steps),
        draws=(*made.draws, Draw(scope=None, site="s", at=1.0, value=text)),
        printed=(
            *made.printed,
            *(Printed(scope=None, data=p.encode()) for p in ["\n", *pieces(text)]),
        ),
    )


def all_text(recording):
    """Whatever a reader could get out of it: streams joined, and each encoding undone."""
    found = [recording.stdout]
    todo = [recording]
    while todo:
        value = todo.pop()
        if isinstance(value, Exchange):
            for response in filter(None, [value.response, *(r.response for r in value.retries)]):
                events = streams.read_events(response.body.read())
                todo += [events, "".join(str(event.get("token", "")) for event in events)]
                todo.append(dialects.read_reply(value.asked.dialect or "neutral", response))
        if isinstance(value, Body):
            todo.append(value.read())
        elif isinstance(value, bytes):
            todo.append(value.decode(errors="replace"))
        elif is_dataclass(value):
            todo += [getattr(value, field.name) for field in fields(value)]
        elif isinstance(value, dict):
            todo += [*value, *value.values()]
            todo += [b64decode(value["value"])] if value.get("$") == "bytes" else []
        elif isinstance(value, tuple | list):
            todo += value
        else:
            found += [str(value), unquote(str(value))]
    return "\n".join(found)


def recorded_with_redaction(made):
    frames = [HEADER]
    encoder = Encoder(frames.append, Secrets({"redact": {**RULES, "at_recording": True}}))
    for step in made.steps:
        for record, body in step_entries(step):
            encoder.append(record, body.read())
    encoder.append(run_record(made.run))
    for printed in made.printed:
        encoder.append({"t": "out"}, printed.data)
    encoder.flush()
    return read_recording(made.run.id, [b"".join(frames)])


@settings(max_examples=6, phases=[Phase.generate])
@given(secrets=SECRETS, gaps=GAPS, size=st.integers(3, 12))
def test_no_planted_secret_is_in_any_export(secrets, gaps, size):
    text = "".join(secret + gap for (secret, _), gap in zip(secrets, cycle(gaps)))
    with pytest.MonkeyPatch.context() as monkeypatch:
        made = run_with(text, secrets[-1][0], size, monkeypatch)
    made = read_recording(made.run.id, [write_recording(made)])

    def leaks(everything):
        return [part for _, part in secrets if part in everything]

    done = redact(made, Settings({"redact": RULES}))

    assert len(leaks(all_text(made))) == len(done.replaced) == 7
    assert set(done.replaced.values()) == {1}
    for format in exporting.FORMATS:
        data = b"".join(exporting.write(format, [done.recording]))
        # Three letters turn up in base64 by chance. What the page's holds is searched below.
        assert leaks(re.sub(r">H4sI[\w+/=]*<", "", data.decode(errors="replace"))) == []
        if format == "html":
            shown = json.dumps(documents_in(data.decode()), ensure_ascii=False)
            assert "[REDACTED-email-" in shown
            assert leaks(shown + unquote(shown)) == []
        if format in READERS:
            (back,) = READERS[format](Source(data, "run"))
            assert len(back.steps) == len(made.steps)
            assert leaks(all_text(back)) == []
    assert leaks(all_text(recorded_with_redaction(made))) == []
    # Each stream still reads, and says what the same text says anywhere else.
    streamed = (s.detail for s in done.recording.steps if s.id[0] == "x" and s.kind == "model")
    replies = [dialects.read_reply(each.asked.dialect, each.response) for each in streamed]
    said = {text for r in replies for text in (r.text, r.tool_calls[0].arguments["text"])}
    assert (len(replies), said) == (len(STREAMING), {done.recording.run.program.cwd})
