"""A case's output: what its program prints, returns and writes, in a form for any machine."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any
from urllib.parse import quote, quote_plus

from playhead.model.runs import Printed, Recording
from playhead.redact.credentials import REDACTED
from playhead.replay.printed import lines_of
from playhead.replay.tape import Tape
from playhead.replay.wrapped import is_drawn, with_whole
from playhead.workspace.location import project_root

_SHORTEST_KNOWN = 4  # A shorter value would be anywhere by chance.
_RESET = "\x1b[0m"  # Stands for the colours that are left out: the output was for a terminal.


def portable_output(recording: Recording, cwd: str, known: Mapping[str, str] = {}) -> Recording:
    """Return the recording with the output and result that a replay repeats, on any machine.

    `known` has the placeholders whose values may be in it.
    """
    scopes = {None, *Tape(recording).entered}
    writes = [each for each in recording.printed if each.scope in scopes]
    printed = [
        Printed(scope=None, strand=line.strand, data=line.text.encode())
        for line in with_whole(project_root(cwd), lines_of(writes))
    ]
    if any(b"\x1b[" in each.data for each in writes) and not is_drawn(printed):
        printed.insert(0, Printed(scope=None, data=_RESET.encode()))
    marks = {
        tempfile.gettempdir(): "[TEMP]",
        os.path.expanduser("~"): "[HOME]",
        project_root(cwd): "[PROJECT]",
    }
    marks.pop("/", None)
    hidden = {
        spelling: placeholder
        for placeholder, value in known.items()
        for spelling in (value, json.dumps(value)[1:-1], quote(value, safe=""), quote_plus(value))
        if len(value) >= _SHORTEST_KNOWN
    }
    return _replaced(replace(recording, printed=tuple(printed)), {**hidden, **marks})


def local_output(recording: Recording, cwd: str) -> Recording:
    """Undo `portable_output`'s marks for this machine."""
    # A path below /tmp may have been spelled out in the code, so any directory will do there.
    here = {"[PROJECT]": project_root(cwd), "[HOME]": os.path.expanduser("~"), "[TEMP]": REDACTED}
    return _replaced(recording, here)


def write_printed(printed: Sequence[Printed]) -> list[dict[str, Any]]:
    """Return output as a case holds it: each stretch of one strand, line by line."""
    return [
        {
            **({"strand": strand} if strand else {}),
            "lines": b"".join(each.data for each in writes).decode(errors="replace").split("\n"),
        }
        for strand, writes in groupby(printed, lambda each: each.strand)
    ]


def read_printed(written: Sequence[Mapping[str, Any]]) -> tuple[Printed, ...]:
    """Rebuild the output that `write_printed` wrote."""
    return tuple(
        Printed.at(each, "\n".join(each["lines"]).encode(errors="replace")) for each in written
    )


def write_files(files: Sequence[Mapping[str, str]]) -> list[dict[str, Any]]:
    """Return the files that a program wrote as a case holds them: each text line by line."""
    return [
        {"path": file["path"], "lines": file["text"].split("\n")} if "text" in file else dict(file)
        for file in files
    ]


def read_files(written: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """Rebuild the files that `write_files` wrote."""
    return [
        {"path": file["path"], "text": "\n".join(file["lines"])} if "lines" in file else dict(file)
        for file in written
    ]


def _replaced(recording: Recording, table: Mapping[str, str]) -> Recording:
    longest_first = map(re.escape, sorted(table, key=len, reverse=True))
    pattern = re.compile(rf"(?<![\w.-])(?:{'|'.join(longest_first)})(?![\w-])")

    def within(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(within, value))
        return pattern.sub(lambda found: table[found[0]], value) if type(value) is str else value

    printed = tuple(
        replace(each, data=within(each.data.decode()).encode(errors="replace"))
        for each in recording.printed
    )
    extra = recording.run.extra.copy()
    if "files_written" in extra:
        extra["files_written"] = within(extra["files_written"])
    run = replace(recording.run, result=within(recording.run.result), extra=extra)
    return replace(recording, run=run, printed=printed)
