"""Where each fuzzer starts: the samples and generators of the tests, and no outside data."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

from dialects import samples
from google.protobuf.json_format import ParseDict
from importers import logs, sessions, test_spans, test_vendors
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from traces import FILES, MESSAGES, TOOL, otlp

from playhead.dialects import streams, write_reply
from playhead.journal.frames import HEADER, PREFIX_SIZE, content_size, unpack_frame
from playhead.model.messages import Reply, Text, ToolCall, Usage

FORMATS = Path(__file__).parents[1] / "tests" / "formats"
PARTS = (Text("One moment."), ToolCall("c", "lookup", {"id": 1}))
REPLY = Reply(parts=PARTS, usage=Usage(input_tokens=9, output_tokens=2))
CONVENTIONS = ("current", "message_events", "content_events", "openinference", "openllmetry")


def dumped(*values):
    return [json.dumps(value).encode() for value in values]


def stored(pattern):
    return [path.read_bytes() for path in sorted(FORMATS.glob(pattern))]


def files(*names):
    return dumped(*(document for name, document in FILES.items() if name.startswith(names)))


def as_list(lines):
    return dumped([json.loads(line) for line in lines.splitlines()])


def frames(journal):
    at = len(HEADER)
    while at < len(journal):
        prefix, start = journal[at : at + PREFIX_SIZE], at + PREFIX_SIZE
        at = start + content_size(prefix)
        record, payload = unpack_frame(prefix, journal[start:at])
        yield record, payload.decode("latin-1")


def streamed(dialect):
    request = samples.conversation(dialect, stream=True)
    url = request.url.replace("converse", "converse-stream")
    url = url.replace("invoke", "invoke-with-response-stream")
    url = url.replace("generateContent", "streamGenerateContent?alt=sse")
    return write_reply(replace(request, url=url), REPLY).body.read()


JOURNALS = [*stored("*.journal"), *dumped(*(list(frames(j)) for j in stored("*.journal")))]
SPANS = [otlp(*map(getattr(test_spans, name), (2, 4))) for name in CONVENTIONS]
PROTOBUF = ParseDict(test_spans.as_base64(test_spans.TREE), TracesData()).SerializeToString()
AWS = [streamed(name) for name in samples.BODIES if name.startswith("bedrock")]
OTHERS = [streamed(name) for name in samples.BODIES if not name.startswith("bedrock")]
AWS_PAIRS = [[pair for e in streams.read_events(body) for pair in e.items()] for body in AWS]
OTHER_PAIRS = [list(enumerate(streams.read_events(body))) for body in OTHERS]

SEEDS = {
    "journal": JOURNALS,
    "events": [*OTHERS, *dumped(*OTHER_PAIRS)],
    "aws_events": [*AWS, *dumped(*AWS_PAIRS)],
    "prompts": dumped(*samples.BODIES.values()),
    "bundle": [*JOURNALS, *stored("*.playhead")],
    "jsonl": [each for lines in stored("run-*.jsonl") for each in (lines, *as_list(lines))],
    "otlp": [*files("otlp", "tempo"), *dumped(*SPANS, test_spans.TREE), *stored("*.otlp.json")],
    "received": [PROTOBUF, gzip.compress(PROTOBUF, mtime=0), *dumped(*SPANS)],
    "spans": [*files("jaeger", "spans"), *dumped(test_vendors.MLFLOW_TRACE)],
    "langfuse": files("langfuse"),
    "langsmith": files("langsmith"),
    "har": files("har"),
    "atif": dumped(logs.ATIF),
    "swe_agent": dumped(logs.SWE_AGENT, sessions.MINI, sessions.MINI_FIRST_VERSION),
    "sessions": [
        *dumped(logs.CODEX, *sessions.claude_code(), *sessions.gemini_cli(), sessions.INSPECT),
        sessions.zipped(sessions.EVAL_FILES),
    ],
    "chat": dumped(
        MESSAGES,
        [{"reward": 1.0, "traj": MESSAGES}],
        {"messages": MESSAGES, "tools": [TOOL], "system": "Be brief.", "model": "gpt-4o"},
        *samples.BODIES.values(),
    ),
    "case": stored("case-*.json"),
    "batch": dumped({"input": "Hi", "args": [1], "name": "a", "checks": ["'Hi' in output"]}),
}
