"""The workspace's store of files' contents: what was there before a run, and what its steps left.

`contents/ID` is one content, compressed, and named by its SHA-256. `contents/runs/RUN` has a line
of JSON for each content that the run holds and each file that it changed. Deleting the last run
that holds a content deletes the content.

A content is compressed with zlib, and keeps its name if a credential in it is replaced later. The
lines are `holds` for a content that the run needs, `earlier` for a file before the run changed it,
and `unchanged`, which takes such a line back. Of several for one path, the earliest `at` counts.

A file is `{"path", "kind", "content", "mode"}`, and may have `modified`, in nanoseconds. The kind
is `file`, `link`, `directory`, `absent`, `appended`, or `unkept`, whose content says why. A list of
a step's changes is a content too: a JSON array of those.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from playhead.workspace.file_states import FileState
from playhead.workspace.location import Workspace, locked, upwards

if TYPE_CHECKING:
    from playhead.redact.secrets import Secrets

Change = tuple[str, FileState]  # A path, and what is there now.

_REDACTED = FileState("unkept", b"it is not text, and holds values that are redacted")
_GONE = FileState("unkept", b"its content is no longer in the workspace")


def overlaid(earlier: Iterable[Change], later: Sequence[Change]) -> list[Change]:
    """Return two lists of changes as one, in which the later has the last word on its files."""
    named = {path for path, _ in later}
    return [*(change for change in earlier if change[0] not in named), *later]


class Contents:
    """Reads and writes the workspace's store of contents.

    With `secrets`, what it stores is cleaned as a journal's records are.

    If it is `held`, nothing is written before `save`.
    """

    def __init__(
        self, workspace: Workspace, secrets: Secrets | None = None, *, held: bool = False
    ) -> None:
        self._workspace, self._secrets = workspace, secrets
        self._held: list[tuple[str, dict[str, Any], bytes | None]] | None = [] if held else None
        self._home = os.path.join(workspace.path, "contents")
        self._cleaned: dict[str, int] = {}  # For a content, how many credentials were then known.
        self._runs = os.path.join(self._home, "runs")

    def save(self) -> None:
        """Write what was held back, and write at once from now on."""
        held, self._held = self._held, None
        for each in held or ():
            self._log(*each)

    def keep_earlier(self, run_id: str, path: str, state: FileState, at: float) -> None:
        """Keep what was there before the run changed it. The earliest of several counts."""
        self._log(run_id, {"earlier": self._entry(run_id, path, state), "at": at})

    def note_unchanged(self, run_id: str, path: str, at: float) -> None:
        """Take back what was kept at that time: the run opened the file, and left it alone."""
        self._log(run_id, {"unchanged": path, "at": at})

    def earlier(self, run_id: str) -> list[Change]:
        """Return each file that the run changed, as it was before."""
        lines = list(self._lines(run_id))
        void = {(line["unchanged"], line["at"]) for line in lines if "unchanged" in line}
        kept = [x for x in lines if "earlier" in x and (x["earlier"]["path"], x["at"]) not in void]
        kept.sort(key=lambda line: -line["at"])
        first = {line["earlier"]["path"]: line["earlier"] for line in kept}
        # Whatever was found later in a directory that the run made, it was not there before.
        made = {path for path, entry in first.items() if entry["kind"] == "absent"}
        return [
            self._change(entry)
            for path, entry in sorted(first.items())
            if entry["kind"] == "absent" or made.isdisjoint(upwards(os.path.dirname(path)))
        ]

    def clean_again(self) -> None:
        """Take out the credentials that have become known since a content was stored."""
        assert self._secrets
        for content_id, known in self._cleaned.items():
            data = self._get(content_id) if known < self._secrets.count else None
            if data and (cleaned := self._secrets.clean_file(data)) != data:
                os.unlink(path := os.path.join(self._home, content_id))
                if b"\0" not in cleaned:
                    _append(path, zlib.compress(cleaned, 1))
        self._cleaned.clear()

    def keep_changes(self, run_id: str, changes: Iterable[Change]) -> str:
        """Keep a list of changes. Returns its id."""
        entries = [self._entry(run_id, path, state) for path, state in changes]
        return self._put(run_id, json.dumps(entries).encode())

    def changes(self, list_id: str) -> list[Change] | None:
        """Return a list of changes, or None if it is not in this workspace."""
        data = self._get(list_id)
        return None if data is None else [self._change(entry) for entry in json.loads(data)]

    def forget(self, run_ids: Iterable[str]) -> None:
        """Delete the contents that only these runs held."""
        gone = [each for each in run_ids if os.path.exists(self._log_of(each))]
        if not gone:
            return
        with locked(self._home):
            unheld = self._held_by(gone) - self._held_by(set(os.listdir(self._runs)) - set(gone))
            for path in (*(os.path.join(self._home, i) for i in unheld), *map(self._log_of, gone)):
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(path)

    def _held_by(self, run_ids: Iterable[str]) -> set[str]:
        return {line["holds"] for each in run_ids for line in self._lines(each) if "holds" in line}

    def cleaned(self, path: str, state: FileState) -> FileState:
        """Return a state as it may be stored."""
        if not (self._secrets and state.data and state.kind != "link"):
            return state
        data = self._secrets.clean_file(state.data, path)
        return _REDACTED if b"\0" in data and data != state.data else state._replace(data=data)

    def _entry(self, run_id: str, path: str, state: FileState) -> dict[str, Any]:
        state = self.cleaned(path, state)
        content = self._put(run_id, state.data) if state.data else None
        if content and self._secrets:
            self._cleaned.setdefault(content, self._secrets.count)
        entry = {"path": path, "kind": state.kind, "content": content, "mode": state.mode}
        return {**entry, "modified": state.modified} if state.modified else entry

    def _change(self, entry: dict[str, Any]) -> Change:
        data = self._get(entry["content"]) if entry["content"] else b""
        state = FileState(entry["kind"], data or b"", entry["mode"], entry.get("modified", 0))
        return entry["path"], _GONE if data is None else state

    def _put(self, run_id: str, data: bytes) -> str:
        content_id = hashlib.sha256(data).hexdigest()
        self._log(run_id, {"holds": content_id}, data)
        return content_id

    def _get(self, content_id: str) -> bytes | None:
        path = os.path.join(self._home, os.path.basename(content_id))
        with contextlib.suppress(OSError, ValueError, zlib.error), open(path, "rb") as file:
            return zlib.decompress(file.read())
        return None

    def _log_of(self, run_id: str) -> str:
        return os.path.join(self._runs, os.path.basename(run_id))

    def _log(self, run_id: str, line: dict[str, Any], content: bytes | None = None) -> None:
        if self._held is not None:
            self._held.append((run_id, line, content))
            return
        if not os.path.isdir(self._runs):
            self._workspace.create()
            os.makedirs(self._runs, mode=0o700, exist_ok=True)
        with locked(self._home, shared=True):
            _append(self._log_of(run_id), json.dumps(line).encode() + b"\n")
            if content and not os.path.exists(path := os.path.join(self._home, line["holds"])):
                _append(unfinished := f"{path}.{os.urandom(4).hex()}", zlib.compress(content, 1))
                os.rename(unfinished, path)

    def _lines(self, run_id: str) -> Iterator[dict[str, Any]]:
        # A last line that is cut short was never finished.
        with contextlib.suppress(OSError, ValueError), open(self._log_of(run_id), "rb") as file:
            yield from map(json.loads, file)


def _append(path: str, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        file.write(data)
