"""Where tokens, money and time go."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, table
from playhead.inspector.stats import StatsDocument, StatsRowDocument


def print_stats(document: StatsDocument) -> None:
    """Print tokens, cost and time as a table."""
    screen = Screen()
    screen.print(_lines(screen, document))


def _lines(screen: Screen, document: StatsDocument) -> Iterator[Line]:
    by, rows = document["by"], document["rows"]
    if not rows:
        yield [(f"No call to count by {by} in {units.counted(document['runs'], 'run')}.", "")]
        return
    columns = [_cells(row, by) for row in rows]
    titles = list(columns[0])
    styles = {by: "bold", "errors": "red"}
    body = [[(cells[title], styles.get(title, "")) for title in titles] for cells in columns]
    yield from table(titles, body, screen.width)
    notes = [units.counted(document["runs"], "run")]
    if unpriced := sum(row["unpriced_calls"] for row in rows):
        notes.append(f"{units.counted(unpriced, 'model call')} of unknown cost left out")
    if reused := document["reused_steps"]:
        notes.append(f"{units.counted(reused, 'step')} that forks reused left out")
    if by == "tool":
        notes.append("results are in estimated tokens")
    yield []
    yield from screen.flowed((note, "dim") for note in notes)


def _cells(row: StatsRowDocument, by: str) -> dict[str, str]:
    has_models = row["cost_usd"] is not None or row["unpriced_calls"]
    is_partial = row["cost_usd"] is not None and row["unpriced_calls"]
    size = row["result_tokens"]
    return {
        by: row["name"] or ("(no agent)" if by == "agent" else "(unnamed)"),
        "runs": f"{row['runs']:,}",
        "calls": f"{row['calls']:,}",
        "errors": f"{row['errors']:,}" if row["errors"] else "",
        "in": units.tokens(row["input_tokens"]) if has_models else "",
        "cached": units.tokens(read) if (read := row["cache_read_tokens"]) else "",
        "to cache": units.tokens(written) if (written := row["cache_write_tokens"]) else "",
        "out": units.tokens(row["output_tokens"]) if has_models else "",
        "cost": ("≥" if is_partial else "") + units.money(row["cost_usd"]) if has_models else "",
        "results": "" if size is None else f"~{units.tokens(size)}",
        "time": units.duration(row["duration_ms"]),
        "median": units.duration(row["median_ms"]),
        "p95": units.duration(row["p95_ms"]),
    }
