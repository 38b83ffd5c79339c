"""What each fuzzer does with its bytes. Only a PlayheadError may come of it.

Checksums would stop every change, so a journal or stream may be given as JSON, and is framed here.
"""

import atexit
import contextlib
import json
import pkgutil
import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from zlib import crc32

import zstandard

from playhead import dialects
from playhead.archive.index import run_texts
from playhead.archive.store import Archive
from playhead.cases.batch import read_batch
from playhead.cases.file import load_case
from playhead.dialects import calls, eventstream, streams
from playhead.exporters.bundle import sealed
from playhead.importers import otlp, read_file
from playhead.inspector import documents
from playhead.inspector.view import RunView
from playhead.journal.frames import HEADER, pack_frame
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.errors import PlayheadError as PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.workspace.location import Workspace

for module in pkgutil.iter_modules(dialects.__path__):  # Only what is imported now is covered.
    if not module.ispkg:
        import_module(f"playhead.dialects.{module.name}")

SCRATCH = Path(tempfile.mkdtemp(prefix="playhead-fuzz-"))
atexit.register(shutil.rmtree, SCRATCH)
DIALECTS = (
    *("openai_chat", "openai_responses", "openai_completions", "embeddings", "anthropic_messages"),
    *("vertex_anthropic", "bedrock_invoke_anthropic", "bedrock_converse", "gemini", "ollama"),
    "neutral",
)


def _framed(data, frame):
    """The frames of a JSON list of pairs, or None."""
    with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError, KeyError):
        return b"".join(frame(*pair) for pair in json.loads(data))


def _journal(data):
    frames = _framed(data, lambda record, text: pack_frame(record, text.encode("latin-1")))
    return data if frames is None else HEADER + frames


def _saved(data):
    (path := SCRATCH / "input.json").write_bytes(data)
    return str(path)


def _use(recording, data):
    """As `import` and `show` do. Storing is slow, so only some inputs get that far."""
    view = RunView(read_recording(recording.run.id, [write_recording(recording)]))
    list(run_texts(view))
    json.dumps(documents.full_run_document(view))
    for step in view.steps:
        json.dumps(documents.step_document(view, step))
    if crc32(data) % 16 == 0:
        archive = Archive.open(Workspace(str(SCRATCH / "workspace")))
        archive.add(recording)
        archive.summary(recording.run.id)
        archive.delete(recording.run.id)


def journal(data):
    read_recording("r", [_journal(data)])


def bundle(data):
    if not data.startswith(b"playhead bundle"):
        data = sealed(zstandard.compress(pack_frame({"t": "journal", "run": "r"}, _journal(data))))
    trace(data)


def trace(data):
    for recording in read_file(_saved(data)):
        _use(recording, data)


def received(data):
    kind = "application/json" if data.startswith(b"{") else "application/x-protobuf"
    traces = {}
    for span in otlp.spans_from_request(data, kind, "gzip" * data.startswith(b"\x1f\x8b")):
        traces.setdefault(span.trace_id, []).append(span)
    for spans in traces.values():
        _use(otlp.recording_from_spans(spans), data)


def _read_stream(body):
    streams.read_events(body)
    for name in DIALECTS:
        calls.whole_body(name, Response(body=Body(body)))
        reply = dialects.read_reply(name, Response(body=Body(body)))
        dialects.read_reply("neutral", dialects.neutral_response(reply))
        assert isinstance(reply.text, str)
    dialects.read_reply("neutral", Response(status=500, body=Body(body)))


def events(data):
    _read_stream(_framed(data, lambda _, event: streams.data_event(event)) or data)


def aws_events(data):
    with contextlib.suppress(Exception):
        data = b"".join(eventstream.write_event(*pair) for pair in json.loads(data))
    _read_stream(data)


def prompts(data):
    for name in DIALECTS:
        request = Request(url="http://127.0.0.1/model/m/converse", body=Body(data), dialect=name)
        prompt = dialects.read_prompt(request)
        json.dumps(documents.prompt_document(prompt))
        dialects.neutral_request(prompt)
        dialects.PromptReader().read(request)
    dialects.recognize("POST", "http://127.0.0.1/v1/messages", data)


def case(data):
    load_case(_saved(data))


def batch(data):
    read_batch(_saved(data))


def warm_up():
    """On a busy machine, what the first input has to import would be taken for a hang."""
    said = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    (recording,) = read_file(_saved(json.dumps({"model": "gpt-4o", "messages": said}).encode()))
    _use(recording, b"")


def named(name):
    """Each importer's target is `trace`, with that importer's seeds."""
    special = (journal, bundle, received, events, aws_events, prompts, case, batch)
    return next((each for each in special if each.__name__ == name), trace)
