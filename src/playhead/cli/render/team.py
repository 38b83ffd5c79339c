"""A team's tokens and its audit log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from playhead.cli.render import units
from playhead.cli.render.lines import Screen
from playhead.cli.render.table import table
from playhead.inspector.times import parse_time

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
    """Nothing is clipped, since the detail is what an auditor came for."""
    screen = Screen()
    for each in entries:
        when = units.moment(parse_time(each["at"], 0))
        said = f"{each['action']} by {each['who']}: {units.pairs(each['detail'])}"
        screen.print(screen.field(when, said, indent=len(when) + 2))
