"""Packs JSON documents so that what they repeat is stored once. web/src/api/packed.ts reads it."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from playhead.journal.delta import Differ

VERSION = 1
_WORTH_SHARING = 256  # Characters.

dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Copy = tuple[int, int, int]  # An earlier text, a start and a length.
Piece = str | Copy


class Pack:
    """Its texts are ASCII, so that a position means the same in Python and in the page."""

    def __init__(self) -> None:
        self._texts: list[list[Piece]] = []
        self._documents: dict[str, int] = {}
        self._known: dict[bytes, int] = {}
        self._differs: defaultdict[tuple[str, str], Differ] = defaultdict(Differ)

    def add(
        self,
        path: str,
        document: Any,
        series: str = "",
        packed: Mapping[str, list[Piece]] | None = None,
    ) -> None:
        """Each field is stored as its difference from that field in the earlier of its series.

        `packed` has more fields, whose JSON is in pieces already.
        """
        pieces: list[Piece] = [] if isinstance(document, dict) else [dump(document)]
        if not pieces:
            texts = {
                k: dump(v) for k, v in document.items() if v and not isinstance(v, int | float)
            }
            long = {name: text for name, text in texts.items() if len(text) >= _WORTH_SHARING}
            literal = dump({k: v for k, v in document.items() if k not in long})[:-1]
            apart: dict[str, list[Piece]]
            apart = {name: [self.shared(text, (series, name))] for name, text in long.items()}
            for name, given in {**apart, **(packed or {})}.items():
                pieces += [f"{literal}{'' if literal == '{' else ','}{dump(name)}:", *given]
                literal = ""
            pieces.append(literal + "}")
        self._documents[path] = self.joined(pieces)[0]

    def joined(self, pieces: list[Piece]) -> Copy:
        self._texts.append(pieces)
        size = sum(len(piece) if isinstance(piece, str) else piece[2] for piece in pieces)
        return len(self._texts) - 1, 0, size

    def repeat(self, path: str, other_path: str) -> None:
        self._documents[other_path] = self._documents[path]

    def sealed(self) -> str:
        """As base64, in which no recorded text can be taken for markup."""
        whole = {"version": VERSION, "documents": self._documents, "texts": self._texts}
        return base64.b64encode(gzip.compress(dump(whole).encode(), 6, mtime=0)).decode()

    def shared(self, text: str, lane: tuple[str, str]) -> Copy:
        """Stores a text as its difference from the earlier ones of its lane."""
        data, new = text.encode(), len(self._texts)
        index = self._known.setdefault(hashlib.sha256(data).digest(), new)
        differ = self._differs[lane]
        pieces, continued = differ.split(data)
        differ.remember(index, data, pieces, continued)
        if index == new:
            self._texts.append([text[p[0] : p[1]] if len(p) == 2 else p for p in pieces])
        return index, 0, len(text)
