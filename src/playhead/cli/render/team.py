"""A team's tokens and its audit log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from playhead.cli.render import units
from playhead.cli.render.lines import Screen
from playhead.cli.render.table import table

Row = Mapping[str, Any]


def print_tokens(tokens: Sequence[Row]) -> None:
    rows = [
        [
            (each["id"], "bold"),
            (each["project"], ""),
            (each["role"], ""),
            (units.moment(each["created_at"]), "dim"),
            (units.moment(each["revoked_at"]) if each["revoked_at"] else "", "red"),
            (each["name"], ""),
        ]
        for each in tokens
    ]
    screen, titles = Screen(), ("id", "project", "role", "made", "revoked", "name")
    screen.print(table(titles, rows, screen.width, left=range(len(titles))))


def print_audit(entries: Sequence[Row]) -> None:
    rows = [
        [
            (units.moment(each["at"]), "dim"),
            (each["who"], ""),
            (each["action"], "bold"),
            (units.pairs(each["detail"]), ""),
        ]
        for each in entries
    ]
    screen, titles = Screen(), ("when", "who", "action", "detail")
    screen.print(table(titles, rows, screen.width, left=range(len(titles))))
