"""The filters by which runs are found.

A new one is a row of `FILTERS`, and a condition in the archive's `RunFilter`. The command line, the
Python API and the HTTP routes follow from the row, and the page does not compile without it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from playhead.archive.summary import RunFilter
from playhead.inspector.listing import parse_time
from playhead.model.errors import PlayheadError
from playhead.model.runs import RunStatus
from playhead.model.values import parse_pair, parse_value

Read = Callable[[str], str]  # On the command line, it turns `@file` into that file's text.


@dataclass(frozen=True, slots=True)
class Filter:
    """One condition on runs. `name` is its flag, and its parameter in a URL."""

    name: str
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    repeats: bool = False
    pair: Callable[[str, Read], tuple[str, Any]] | None = None  # Parses one `K[=V]`.

    @property
    def keyword(self) -> str:
        """Its name in Python, where pairs are a dict and so have a plural name."""
        return f"{self.name}s" if self.pair else self.name


def _label(text: str, read: Read) -> tuple[str, Any]:
    if "=" not in text:
        return text.strip(), None
    key, value = parse_pair(text, "The label", "KEY=VALUE, as in verdict=wrong")
    return key, parse_value(read(value))


def _tag(text: str, read: Read) -> tuple[str, str | None]:
    key, equals, value = text.partition("=")
    return key, value if equals else None


FILTERS = (
    Filter("session", "Runs of this session."),
    Filter("user", "Runs of this user."),
    Filter("tool", "Runs that called this tool or retriever.", "NAME"),
    Filter("model", "Runs that called this model.", "NAME"),
    Filter("status", "Runs in this state.", choices=get_args(RunStatus)),
    Filter("label", "Runs with this label. Repeatable.", "K[=V]", repeats=True, pair=_label),
    Filter("tag", "Runs with this tag. Repeatable.", "K[=V]", repeats=True, pair=_tag),
    Filter("since", "Runs started since an age (2h, 7d) or a date.", "WHEN"),
    Filter("until", "Runs started before an age or a time, or up to a date's end.", "WHEN"),
    Filter("text", 'Runs with all these words and "phrases", in their text, id or user.'),
    Filter("parent", "The forks of this run.", "RUN"),
    Filter("failing", "Runs that fail this check.", "EXPR", repeats=True),
)


@dataclass(frozen=True, slots=True)
class Query:
    """The filters that were given. `Service.find` applies those that the archive cannot."""

    wanted: RunFilter
    parent: str | None = None
    failing: tuple[str, ...] = ()
    judge: str | None = None  # The model that answers `judge()` in those checks.

    @classmethod
    def of(cls, values: Mapping[str, Any], judge: str | None = None) -> Query:
        """Return the query for parsed values, by each filter's keyword."""
        given = {name: value for name, value in values.items() if value is not None}
        if "since" in given:
            given["since"] = parse_time(given["since"], time.time())
        if "until" in given:
            given["before"] = parse_time(given.pop("until"), time.time(), is_end=True)
        parent, failing = given.pop("parent", None), given.pop("failing", ())
        return cls(RunFilter(**given), parent, failing, judge)

    @classmethod
    def parse(cls, texts: Mapping[str, Any], judge: str | None = None, read: Read = str) -> Query:
        """Return the query for what was typed, by each filter's name."""
        values = {}
        for each in FILTERS:
            value = texts[each.name]
            if each.repeats:
                value = tuple(each.pair(text, read) if each.pair else text for text in value or ())
            values[each.keyword] = value
        return cls.of(values, judge)

    @classmethod
    def for_one(cls, name: str, text: str) -> Query:
        """Return the query for a single filter, as a group of `diff` names it."""
        chosen = next((each for each in FILTERS if each.name == name), None)
        if chosen is None:
            known = ", ".join(each.name for each in FILTERS)
            raise PlayheadError(f"A group cannot be chosen by {name!r}.", f"Use one of: {known}.")
        unset = dict.fromkeys(each.name for each in FILTERS)
        return cls.parse({**unset, name: [text] if chosen.repeats else text})
