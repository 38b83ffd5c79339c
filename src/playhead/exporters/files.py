"""Puts an export on the disk, whole or not at all, and encrypted if that is asked for."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

from playhead.archive.labels import on_their_steps
from playhead.archive.store import Archive, RunFilter
from playhead.importers.encrypted import age
from playhead.journal.files import new_id
from playhead.model.errors import NoSuchRun, PlayheadError
from playhead.model.runs import Recording
from playhead.model.values import tagged

Encrypt = Callable[[bytes], bytes]

_PAGE_BYTES = 4 << 20  # In an HTML file, the page comes before the runs.
_EXPORT = re.compile(
    rb'playhead bundle |\{"type":"playhead\.run"'
    rb'|\{"resourceSpans":\[.{0,2000}"playhead\.run\.id"'
    rb'|(?is:<!doctype html>.*<script [^>]{0,80}id="playhead-data")'
)


def to_passphrase(passphrase: str) -> Encrypt:
    """Return a function that encrypts with a passphrase, in the age format."""
    encrypt = age().passphrase.encrypt
    return lambda data: encrypt(data, passphrase)


def to_recipients(texts: Sequence[str]) -> Encrypt:
    """Return a function that encrypts to public keys. Each text is like an age recipients file."""
    lines = (line.strip() for text in texts for line in text.splitlines())
    keys = [line for line in lines if line and not line.startswith("#")]
    recipients = list(map(_recipient, keys or [""]))
    return lambda data: age().encrypt(data, recipients)


def _recipient(key: str) -> Any:
    try:
        return (age().ssh if key.startswith("ssh-") else age().x25519).Recipient.from_str(key)
    except age().RecipientError:
        # Not quoted, since it may be a private key that was given by mistake.
        raise PlayheadError(
            "A recipient is not a public key.",
            "Give one that starts with age1, ssh-ed25519 or ssh-rsa, or @FILE to read them.",
        ) from None


def save(path: str, pieces: Iterable[bytes], encrypt: Encrypt | None = None) -> int:
    """Write an export to a path, or to stdout for `-`, and return its size in bytes.

    Only an earlier export is replaced, and only once the new content is complete.
    """
    if encrypt:
        pieces = [encrypt(b"".join(pieces))]
    if path == "-":
        return _write(sys.stdout.buffer, pieces)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe or device is not replaced.
            with open(path, "wb") as file:
                return _write(file, pieces)
        if os.path.exists(path) and not _is_replaceable(path):
            raise PlayheadError(
                f"{path} exists, and is not an export. Nothing was written.",
                "Name another file with -o, or delete that one first.",
            )
        return _replace(os.path.realpath(path), pieces)
    except OSError as error:
        raise PlayheadError(
            f"{path} cannot be written: {error.strerror}.", "Name another file with -o."
        ) from None


def _is_replaceable(path: str) -> bool:
    """Return whether a file is empty, or an export in any format."""
    with open(path, "rb") as file:
        start = file.read(_PAGE_BYTES)
    if start.startswith(b"age-encryption.org/"):  # Only its name can tell what it holds.
        return (
            re.search(r"(?i)\.(?:playhead|jsonl|ndjson|otlp|otlp\.json|html?)(?:\.age)?$", path)
            is not None
        )
    return not start or _EXPORT.match(start) is not None


def _replace(path: str, pieces: Iterable[bytes]) -> int:
    unfinished = os.path.join(os.path.dirname(path), f".playhead-{new_id()}.part")
    try:
        with open(unfinished, "xb") as file:
            size = _write(file, pieces)
        os.replace(unfinished, path)
        return size
    finally:
        with suppress(OSError):
            os.unlink(unfinished)


def _write(file: BinaryIO, pieces: Iterable[bytes]) -> int:
    size = sum(map(file.write, pieces))
    file.flush()
    return size


# The runs to export, each with the labels that the archive keeps beside it.


def select(archive: Archive, refs: Sequence[str], *, forks: bool = False) -> list[Recording]:
    """Load the runs that `select_ids` names, with their labels."""
    return [labelled(archive, run_id) for run_id in select_ids(archive, refs, forks=forks)]


def select_ids(archive: Archive, refs: Sequence[str], *, forks: bool = False) -> list[str]:
    """Return the ids of the runs that the refs name, and with `forks`, of all their descendants.

    A fork that is added comes after its parent.
    """
    ids = list(dict.fromkeys(run_id for ref in refs for run_id in _named(archive, ref)))
    for run_id in ids if forks else ():
        found = archive.runs(RunFilter(parent_run=run_id, limit=None))
        ids += [run.id for run in reversed(found) if run.id not in ids]
    return ids


def labelled(archive: Archive, run_id: str) -> Recording:
    """Load a run with the labels that the archive keeps for it.

    A step's labels go in its `extra`, where `Archive.add` looks for them.
    """
    stored = archive.stored(run_id)
    recording = on_their_steps(stored.recording, stored.step_labels)
    labels = {name: tagged(value) for name, value in stored.summary.labels.items()}
    return replace(recording, run=replace(recording.run, labels=labels))


def _named(archive: Archive, ref: str) -> list[str]:
    if not ref.startswith("session:"):
        return [archive.resolve(ref)]
    session = ref.removeprefix("session:")
    if found := archive.runs(RunFilter(session=session, limit=None))[::-1]:
        ids = {run.id for run in found}  # A fork of one turn shares its session, and is no turn.
        return [run.id for run in found if run.parent_run not in ids]
    raise NoSuchRun(f"No run has the session {session!r}.", "`playhead list` shows the runs.")
