"""Read `.playhead` bundles, and check any run that another Playhead wrote.

A run loses what only this machine may decide, such as a model's address and key. docs/formats.md
has a bundle's layout.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import zstandard

from playhead.importers.source import MOST_BYTES, Source, is_too_deep
from playhead.journal.frames import frame_at
from playhead.journal.reader import read_journal
from playhead.journal.recordings import assemble
from playhead.model.edits import Rewrite, SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Body
from playhead.model.runs import Recording, Run
from playhead.model.steps import EXCHANGES, Kind
from playhead.redact.credentials import credential_names
from playhead.validation import MustBe, Schema, validate

MOST_SENT_BYTES = 64 << 30  # All requests of a run, with the history that each one resends.


def adopted(recording: Recording, format: str) -> Recording:
    """Validate a run from elsewhere, mark it as imported, and drop model addresses and keys."""
    try:
        check(replace(recording, steps=()), Recording)
        for at, step in enumerate(recording.steps):
            check(step.kind, Kind, "steps", at, "kind")
            check(step, type(step), "steps", at)
        _check_sense(recording)
    except ValueError as error:
        raise PlayheadError(
            f"Run {str(recording.run.id)[:64]!r} cannot be read: {error}.", "Export it again."
        ) from None
    run = recording.run
    rewrites = tuple(map(_without_address, run.rewrites))
    moved = "Its model's address and key were dropped. A fork needs --base-url or --key-env again."
    environment = dict(run.environment)
    if "credentials" in environment:  # A replay sets variables of these names.
        named = dict.fromkeys(environment["credentials"], "set")
        environment["credentials"] = [n for n in credential_names(named) if n.isidentifier()]
    run = replace(
        run,
        imported=run.imported or format,
        status="interrupted" if run.status == "running" else run.status,
        environment=environment,
        rewrites=rewrites,
        problems=run.problems if rewrites == run.rewrites else (*run.problems, moved),
    )
    return replace(recording, run=run)


def is_run_id(text: str) -> bool:
    """Say whether a text may be a run's id."""
    return bool(re.fullmatch(r"[0-9A-Za-z][\w-]{0,63}", text, re.ASCII)) and text != "last"


def _without_address(rewrite: Rewrite) -> Rewrite:
    if not isinstance(rewrite.edit, SetModel):
        return rewrite
    return replace(rewrite, edit=replace(rewrite.edit, base_url=None, key_env=None))


def _check_sense(recording: Recording) -> None:
    run = recording.run
    if not is_run_id(run.id):
        raise ValueError("its id must be up to 64 letters, digits and dashes")
    check(run.environment.get("credentials", []), list[str], "environment.credentials")
    check(run.extra.get("sandbox", ""), str, "its sandbox's level")
    _check_files(run.extra.get("written", {}), "the files that it wrote")
    if run.program and run.program.entry:
        _check_entry(run.program.entry)
    for id, times in Counter(step.id for step in recording.steps).most_common(1):
        if times > 1:
            raise ValueError(f"{times} steps have the id {id[:64]!r}")
    sent = 0
    for step in recording.steps:
        if "labels" in step.extra:
            check(step.extra["labels"], dict[str, Any], f"the labels of step {step.n}")
        if "changed" in step.extra:
            _check_files(step.extra["changed"], f"the files of step {step.n}")
        if step.kind in EXCHANGES:
            for request in filter(None, (step.detail.asked, step.detail.sent)):
                urlsplit(request.url)
                sent += request.body.size * (1 + len(step.detail.retries))
    if sent > MOST_SENT_BYTES:
        raise ValueError(f"its requests unpack to over {MOST_SENT_BYTES >> 30} GiB")


def _check_files(files: Any, place: str) -> None:
    check(files, dict[str, Any], place)
    check(files.get("changes", []), list[dict[str, str]], place)
    if not all(each.keys() >= {"path", "change"} for each in files.get("changes", ())):
        raise ValueError(f"{place} need a path and a change")


def _check_entry(entry: dict[str, Any]) -> None:
    if entry.get("kind") != "request":
        if not entry.keys() >= {"target", "args", "kwargs"}:
            raise ValueError("program.entry needs a target, args and kwargs")
        return
    check(entry.get("protocol"), str, "program.entry.protocol")
    for name in ("start_up", "request"):
        check(entry.get(name), dict[str, Any], f"program.entry.{name}")
    for name in ("earlier", "borrowed"):
        check(entry.get(name, []), list[str | dict[str, Any]], f"program.entry.{name}")
    for name in ("run", "strand"):
        check(entry["start_up"].get(name), str, f"program.entry.start_up.{name}")


# Reads a `.playhead` bundle. docs/formats.md has its layout.

VERSION = 1
MAGIC = b"playhead bundle "
HEADER = MAGIC + b"%03d\n" % VERSION
SIZE_BYTES = 8
_CONTENT_AT = len(HEADER) + SIZE_BYTES + hashlib.sha256().digest_size
_AGAIN = "Nothing was imported. Copy or download it again, as a binary file."


class Unpacked(NamedTuple):
    journal: bytes
    run: Run  # As that journal has it.
    adopted: Recording


def recognizes(source: Source) -> bool:
    """Say whether the file holds a bundle."""
    return bool(source.data) and MAGIC.startswith(source.data[: len(MAGIC)])


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    return [each.adopted for each in unpack(source.data)]


def unpack(data: bytes) -> list[Unpacked]:
    """Verify a bundle, and return each of its runs with its journal."""
    content = _unpacked(_verified(data))
    try:
        return list(_recordings(content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise PlayheadError(
            f"The bundle's content is not valid: {error}.", "Export it again."
        ) from None


def _verified(data: bytes) -> bytes:
    version = re.match(rb"[0-9]{1,9}", data[len(MAGIC) : len(MAGIC) + 9])
    if version and int(version[0]) > VERSION:
        raise PlayheadError(
            f"This bundle has format version {int(version[0])}; "
            f"this Playhead reads up to {VERSION}.",
            "Upgrade Playhead to read it.",
        )
    size_end = len(HEADER) + SIZE_BYTES
    size = _CONTENT_AT + int.from_bytes(data[len(HEADER) : size_end], "little")
    sound_header = HEADER.startswith(data[: len(HEADER)]) and size <= MOST_BYTES
    if sound_header and len(data) < size:
        of = f" of {size:,}" if len(data) >= size_end else ""
        raise PlayheadError(f"The bundle is cut off after {len(data):,}{of} bytes.", _AGAIN)
    content = data[_CONTENT_AT:]
    if (
        not sound_header
        or hashlib.sha256(data[:size_end] + content).digest() != data[size_end:_CONTENT_AT]
    ):
        raise PlayheadError("The bundle has been altered: its checksum does not match.", _AGAIN)
    return content


def _unpacked(content: bytes) -> bytes:
    try:
        if not 0 <= zstandard.frame_content_size(content) <= MOST_BYTES:
            raise PlayheadError(
                f"The bundle unpacks to over {MOST_BYTES >> 20} MiB.", "Export fewer runs at once."
            )
        return zstandard.decompress(content)
    except zstandard.ZstdError as error:
        raise PlayheadError(f"The bundle cannot be unpacked: {error}.", _AGAIN) from None


def _recordings(content: bytes) -> Iterator[Unpacked]:
    at = 0
    while at < len(content):
        record, journal, at = frame_at(content, at)
        if record["t"] != "journal":
            continue
        contents = read_journal(journal)
        if contents.damage or contents.size < len(journal):
            raise ValueError(contents.damage or "a journal is cut short")
        if any(body.size > MOST_BODY_BYTES for _, body in contents.entries):
            raise ValueError(f"one body unpacks to over {MOST_BODY_BYTES >> 20} MiB")
        recording = assemble(record["run"], contents.entries)
        yield Unpacked(journal, recording.run, adopted(recording, "bundle"))


# Check an imported run against the model's own annotations, and against limits on its size.

MOST_BODY_BYTES = 256 << 20
MOST_DEPTH = 320  # A value 100 deep, as the recorder allows, with its tags.

_TIME = MustBe("a time in seconds since 1970", ge=0, lt=2**35, allow_inf_nan=False)
_WHOLE = MustBe("a whole number of up to 53 bits", gt=-(2**53), lt=2**53)


def check(value: Any, hint: Any, *place: str | int) -> None:
    """Raise ValueError unless the value has the type `hint`. It names the part that does not."""
    validate(value, hint, place, _limited)


def _limited(schema: Schema) -> Schema:
    match schema["type"]:
        case "float":  # Every float in the model is a time.
            return _TIME.applied(schema)
        case "int":
            return _WHOLE.applied(schema)
        case "any":
            return {"type": "function-plain", "function": _calling(_check_depth)}
        case "is-instance" if schema["cls"] is Body:
            return {"type": "function-after", "function": _calling(_check_size), "schema": schema}
    return schema


def _calling(function: Any) -> Schema:
    return {"type": "no-info", "function": function}


def _check_size(body: Body) -> None:
    if body.size > MOST_BODY_BYTES:
        raise ValueError(f"it unpacks to over {MOST_BODY_BYTES >> 20} MiB")


def _check_depth(value: Any) -> None:
    if isinstance(value, (dict, list)) and is_too_deep(value, MOST_DEPTH):
        raise ValueError(f"it is nested over {MOST_DEPTH} deep")
