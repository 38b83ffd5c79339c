"""Print comparisons of runs and of groups of runs, with changes in tokens, cost and time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, StyledText, clip, table, width_of
from playhead.inspector.diff.runs import Figure, has_news
from playhead.inspector.diff.shapes import (
    DiffChangeDocument,
    DiffDocument,
    DiffFiguresDocument,
    DiffPieceDocument,
    DiffRoleDocument,
    DiffRowDocument,
    GroupDiffDocument,
    GroupRowDocument,
    Noise,
)

_LETTERS = "ABC"
_STYLES = ("red", "green", "magenta")
_MOST_CHANGES = 6
MOST_SHOWN = 20  # Rows that differ, so that the first does not scroll far away.
_LINES_OF_A_VALUE = 3
_MOST_RANKED = 3
_COMMIT = 10  # Characters.
_NOISE: dict[Noise, str] = {"id": "id", "time": "time", "volatile": "volatile value"}
_REACH = {
    "used": "It is used by the decision at {}.",
    "read": "A model was sent it, and decided otherwise at {}.",
    "decision": "No earlier difference accounts for this decision.",
    "none": "It reaches no later decision.",
}
_LEAD = 24  # Characters in front of the first change in a text.


def print_diff(document: DiffDocument, *, full: bool = False) -> None:
    """Print two or three runs side by side, opening on their first difference."""
    screen = Screen()
    screen.print(_Page(document, screen, full).lines())


def step_text(role: DiffRoleDocument, summary: str) -> str:
    """Return a step's short description in a comparison."""
    agent = f"[{role['agent']}] " if role["agent"] else ""
    name = "" if role["kind"] in ("model", "http", "process") else f" {role['name']}"
    return f"{agent}{role['kind']}{name}{'' if summary.startswith('(') else ' '}{summary}"


class _Page:
    def __init__(self, document: DiffDocument, screen: Screen, full: bool) -> None:
        self._document, self._screen, self._full = document, screen, full
        self._size = len(str(max(run["step_count"] for run in document["runs"])))
        self._indent = 2 + (self._size + 2) * len(document["runs"])

    def lines(self) -> Iterator[Line]:
        document = self._document
        yield from self._heading()
        yield []
        yield from self._screen.block(self._verdict(), "bold", indent=0)
        yield from self._set_aside()
        if document["first_difference"] is None and not self._full:
            return
        yield from self._ranked()
        letters = (letter.rjust(self._size) for letter in _LETTERS[: len(document["runs"])])
        yield from ([], [("  " + "  ".join(letters), "dim")])
        shown, left = 0, sum(not _is_unremarkable(row) for row in document["rows"])
        for same, group in groupby(document["rows"], key=_is_unremarkable):
            rows = list(group)
            if same and len(rows) > 3 and not self._full:
                folded = f"… {len(rows) - 1:,} steps with nothing new"
                yield [(" " * self._indent + folded, "dim")]
                rows = rows[-1:]
            for row in rows:
                if shown >= MOST_SHOWN and left and not self._full:
                    more = f"… and {units.counted(left, 'more differing step')} (--full)"
                    yield [(" " * self._indent + more, "dim")]
                    return
                shown, left = shown + (not same), left - (not same)
                yield from self._row(row)

    def _heading(self) -> Iterator[Line]:
        commits = self._document["commits"]
        for index, run in enumerate(self._document["runs"]):
            facts = [(f"{_LETTERS[index]}: {run['id']}", f"bold {_STYLES[index]}")]
            facts += [(run["name"], ""), (run["status"], units.STATUS_STYLES[run["status"]])]
            facts.append((units.counted(run["step_count"], "step"), ""))
            if run["input_tokens"] is not None:
                sent, output = units.tokens(run["input_tokens"]), units.tokens(run["output_tokens"])
                cached = units.cache_note(run["cache_read_tokens"], run["cache_write_tokens"])
                facts += [(f"{sent} in{cached}, {output} out", "")]
                facts += [(units.money(run["cost_usd"]), "")]
            facts.append((units.duration(run["duration_ms"]), ""))
            if note := delta_note(self._document["deltas"][index]):
                facts.append((f"({note})", "dim"))
            if made := commits[index]:
                changed = " with uncommitted changes" if made["uncommitted"] else ""
                facts.append((f"commit {made['commit'][:_COMMIT]}{changed}", ""))
            facts.append((" ".join(run["edits"]), "yellow"))
            yield from self._screen.flowed((fact for fact in facts if fact[0]), "  ")
        known = list(dict.fromkeys(made["commit"][:_COMMIT] for made in commits if made))
        if len(known) == 2:
            yield [("To compare the code: ", "dim"), (f"git diff {' '.join(known)}", "cyan")]

    def _set_aside(self) -> Iterator[Line]:
        found = [each for row in self._document["rows"] for each in row["set_aside"]]
        if not found:
            return
        kinds = Counter(kind for kind, *_ in {(e["kind"], e["before"], e["after"]) for e in found})
        counts = (units.counted(kinds[k], noun) for k, noun in _NOISE.items() if kinds[k])
        paths = list(dict.fromkeys(each["path"] for each in found))
        named = ", ".join(clip(path, 40) for path in paths[:3]) + (", …" if paths[3:] else "")
        said = f"Set aside, as no later decision uses them: {', '.join(counts)} ({named})."
        yield from self._screen.block(
            said + " --full shows them." * (not self._full), "dim", indent=0
        )

    def _ranked(self) -> Iterator[Line]:
        rows, ranked = self._document["rows"], self._document["ranked"]
        if ranked:
            yield from ([], [("Likeliest to matter:", "bold")])
        shown = ranked if self._full else ranked[:_MOST_RANKED]
        for number, lead in enumerate(shown, 1):
            row = rows[lead["row"]]
            what = step_text(row, next(filter(None, row["summaries"]), ""))
            if lead["change"] is not None:
                what = _in_short(row["changes"][lead["change"]], self._screen.width // 3)
            whose = f"{_LETTERS[lead['run']]}, " * (len(row["steps"]) > 2)
            spans: Line = [(f"{whose}{_place(row)}: ", "bold"), (" ".join(what.split()), "")]
            for index, line in enumerate(self._screen.wrapped(spans, 4, _LINES_OF_A_VALUE)):
                yield [(f"{'' if index else number:>2}  ", "dim"), *line]
            decision = "" if lead["decision"] is None else _place(rows[lead["decision"]])
            style = "dim" if lead["reach"] == "none" else "yellow"
            yield from self._screen.block(_REACH[lead["reach"]].format(decision), style, indent=4)
        if more := len(ranked) - len(shown):
            yield [(f"    … {more:,} more (--full)", "dim")]

    def _verdict(self) -> str:
        rows = self._document["rows"]
        first, output = (
            self._document["first_difference"],
            self._document["first_output_difference"],
        )
        if first is None:
            return f"No difference in {units.counted(len(rows), 'step')}."
        verdict = f"First difference: {_place(rows[first])}."
        if output is None:
            return f"{verdict} Every answer is the same."
        return verdict + (
            "" if output == first else f" First other answer: {_place(rows[output])}."
        )

    def _row(self, row: DiffRowDocument) -> Iterator[Line]:
        steps = row["steps"]
        present = [run for run, n in enumerate(steps) if n is not None]
        mark, style = (" ", "dim") if row["same"] else ("~", "yellow")
        if None in steps:
            mark, style = "-" if steps[0] else "+", _STYLES[present[0]]
        numbers = "".join(f"{n or '·':>{self._size}}  " for n in steps)
        notes = [(run, delta_note(row["deltas"][run])) for run in present]
        named = len(steps) > 2
        note = "; ".join(f"{_LETTERS[run]} " * named + text for run, text in notes if text)
        note = clip(note, self._screen.width // 3)
        line: Line = [(f"{mark} {numbers}", style)]
        room = self._screen.width - self._indent - (len(note) + 2 if note else 0)
        text = clip(step_text(row, row["summaries"][present[0]] or ""), room)
        line.append((text, "" if mark == "~" else style))
        if note:
            line.append((" " * (self._screen.width - width_of(line) - len(note)) + note, "dim"))
        yield line
        yield from self._changes([change for change in row["changes"] if not change["repeated"]])
        for each in row["set_aside"] if self._full else ():
            said = f"{each['path']}: {each['before']} → {each['after']} ({each['kind']}, set aside)"
            yield from self._screen.block(said, "dim", indent=self._indent + 2)

    def _changes(self, changes: list[DiffChangeDocument]) -> Iterator[Line]:
        by_path: dict[str, list[DiffChangeDocument]] = {}
        for change in changes:
            by_path.setdefault(change["path"], []).append(change)
        margin = " " * (self._indent + 2)
        for index, (path, alike) in enumerate(by_path.items()):
            if index == _MOST_CHANGES and not self._full:
                more = units.counted(len(by_path) - index, "more change")
                yield [(f"{margin}… {more} (--full)", "dim")]
                return
            onward = " (from here on)" if alike[0]["part"] == "settings" else ""
            yield [
                (margin, ""),
                (clip(path, self._screen.width - len(margin + onward)), "bold"),
                (onward, "dim"),
            ]
            if all(change["sentences"] for change in alike):
                for change in alike:
                    yield from self._sentences(change)
                continue
            yield from self._side(alike[0], before=True)
            for change in alike:
                yield from self._side(change, before=False)

    def _sentences(self, change: DiffChangeDocument) -> Iterator[Line]:
        changed = change["sentences"] or []
        shown = changed if self._full else changed[:_MOST_CHANGES]
        for each in shown:
            if each["before"]:
                spans = _marked(each["pieces"], "added", _STYLES[change["against"]])
                yield from self._lettered(change["against"], spans)
            if each["after"]:
                spans = _marked(each["pieces"], "removed", _STYLES[change["run"]])
                yield from self._lettered(change["run"], spans)
        if more := len(changed) - len(shown):
            said = f"… {units.counted(more, 'more sentence')} (--full)"
            yield [(" " * (self._indent + 4) + said, "dim")]

    def _side(self, change: DiffChangeDocument, *, before: bool) -> Iterator[Line]:
        run = change["against"] if before else change["run"]
        spans: Line
        if change["kind"] == ("added" if before else "removed"):
            spans = [("(none)", "dim")]
        elif change["pieces"] and change["before"] and change["after"]:
            spans = _marked(change["pieces"], "added" if before else "removed", _STYLES[run])
        else:
            value: Any = change["before"] if before else change["after"]
            spans = [
                (
                    _written(value, alone=change["kind"] != "changed" or bool(change["pieces"])),
                    _STYLES[run],
                )
            ]
        yield from self._lettered(run, spans)

    def _lettered(self, run: int, spans: Line) -> Iterator[Line]:
        margin = " " * (self._indent + 4)
        most = None if self._full else _LINES_OF_A_VALUE
        for index, line in enumerate(self._screen.wrapped(spans, len(margin) + 2, most)):
            yield [(f"{margin}{' ' if index else _LETTERS[run]} ", _STYLES[run]), *line]


def _in_short(change: DiffChangeDocument, room: int) -> str:
    """Return a change as `path: before → after`. Of a long text, that is the first changed part."""
    if changed := change["sentences"]:
        pieces: list[DiffPieceDocument] | None = changed[0]["pieces"]
        values = [changed[0]["before"] or None, changed[0]["after"] or None]
    else:
        pieces, values = change["pieces"], [change["before"], change["after"]]
    lacks = (change["kind"] == "added", change["kind"] == "removed")
    sides = []
    for value, is_absent, skipped in zip(values, lacks, ("added", "removed"), strict=True):
        if is_absent or (changed and value is None):
            sides.append("(none)")
        elif pieces and value:
            sides.append("".join(text for text, _ in _marked(pieces, skipped, "")))
        else:
            sides.append(units.literal(value))
    return f"{change['path']}: {' → '.join(clip(side, 2 * room) for side in sides)}"


def _written(value: Any, *, alone: bool) -> str:
    """Beside a value of another type, a text keeps its quotes."""
    is_bare = alone and isinstance(value, str) and value
    return value.replace("\n", "↵") if is_bare else units.literal(value)


def _marked(pieces: list[DiffPieceDocument], skipped: str, style: str) -> Line:
    spans = [
        (piece["text"].replace("\n", "↵"), "" if piece["kind"] == "same" else f"bold {style}")
        for piece in pieces
        if piece["kind"] != skipped
    ]
    if pieces[0]["kind"] == "same" and len(spans[0][0]) > 2 * _LEAD:
        spans[0] = ("…" + spans[0][0][-_LEAD:], "")
    return spans


def _is_unremarkable(row: DiffRowDocument) -> bool:
    return not has_news(row)


def _place(row: DiffRowDocument) -> str:
    numbers = {n for n in row["steps"] if n}
    if None not in row["steps"] and len(numbers) == 1:
        return f"step {numbers.pop()}"
    places = [f"step {n} of {_LETTERS[run]}" for run, n in enumerate(row["steps"]) if n]
    return " and ".join(places) + (" only" if None in row["steps"] else "")


# Two groups of runs, step by step.

_RARE = 0.1  # Of both groups' runs.


def print_groups(document: GroupDiffDocument, names: Sequence[str], *, full: bool) -> None:
    """Print two groups of runs, step by step."""
    screen = Screen()
    screen.print(_lines(screen, document, names, full))


def _lines(
    screen: Screen, document: GroupDiffDocument, names: Sequence[str], full: bool
) -> Iterator[Line]:
    shown = [
        title
        for title, (key, _) in _FIGURES.items()
        if "cache" not in title or any(group["mean"][key] for group in document["groups"])
    ]
    totals: list[list[StyledText]] = [
        [(f"{letter}: {clip(name, 40)}", "bold"), (str(group["runs"]), "")]
        + [(text, "") for text in (str(group["errors"]), *_figure_texts(group["mean"], shown))]
        for letter, name, group in zip("AB", names, document["groups"], strict=True)
    ]
    if any(deltas := _delta_texts(document["delta"], shown)):
        totals.append([(text, "") for text in ("B less A", "", "", *deltas)])
    yield from table(("mean of a run", "runs", "errors", *shown), totals, screen.width)
    sizes = [group["runs"] for group in document["groups"]]
    rows = [row for row in document["rows"] if full or not _is_rare(row, sizes)]
    yield []
    titles = ("in A", "in B", "step", *(f"Δ {name}" for name in shown))
    yield from table(titles, [_cells(row, sizes, shown) for row in rows], screen.width, left=(2,))
    yield []
    note = "Δ is B's mean less A's, over the runs that have the step."
    if hidden := len(document["rows"]) - len(rows):
        note += f" --full adds {units.counted(hidden, 'step')} that few runs have."
    yield from screen.block(note, "dim", indent=0)


def _is_rare(row: GroupRowDocument, sizes: list[int]) -> bool:
    return all(g["runs"] < _RARE * size for g, size in zip(row["groups"], sizes, strict=True))


def _cells(row: GroupRowDocument, sizes: list[int], shown: list[str]) -> list[StyledText]:
    counts: list[StyledText] = []
    for group, size in zip(row["groups"], sizes, strict=True):
        failed = f" ({group['errors']} failed)" if group["errors"] else ""
        style = "red" if failed else "" if group["runs"] == size else "yellow"
        counts.append((f"{group['runs']}/{size}{failed}", style))
    step = (step_text(row, row["summary"]), "")
    return [*counts, step, *((text, "") for text in _delta_texts(row["delta"], shown))]


# Changes in tokens, cost and time.

_NOTICED_MS = 50


def _tokens(count: float) -> str:
    return f"{count:.1f}" if 0 < count < 1 else units.tokens(round(count))


_FIGURES: dict[str, tuple[Figure, Callable[[float], str]]] = {
    "in": ("input_tokens", _tokens),
    "cached": ("cache_read_tokens", _tokens),
    "to cache": ("cache_write_tokens", _tokens),
    "out": ("output_tokens", _tokens),
    "cost": ("cost_usd", units.money),
    "time": ("duration_ms", units.duration),
}


def _figure_texts(figures: DiffFiguresDocument, titles: list[str]) -> list[str]:
    """Format these figures. What is unknown is empty."""
    columns = (_FIGURES[title] for title in titles)
    return ["" if (value := figures[key]) is None else write(value) for key, write in columns]


def _delta_texts(delta: DiffFiguresDocument, titles: list[str]) -> list[str]:
    """Format changes in these figures with their signs. No change is `=`."""
    columns = ((delta[key], write) for key, write in map(_FIGURES.__getitem__, titles))
    return [
        "" if value is None else f"{'+' if value > 0 else '-'}{write(abs(value))}" if value else "="
        for value, write in columns
    ]


def delta_note(delta: DiffFiguresDocument | None) -> str:
    """Describe only what changed, as in `+120 in, +$0.0003`."""
    if delta is None:
        return ""
    titles = [title for title, (key, _) in _FIGURES.items() if delta[key]]
    if "time" in titles and abs(delta["duration_ms"] or 0) < _NOTICED_MS:
        titles.remove("time")
    named = zip(_delta_texts(delta, titles), titles, strict=True)
    return ", ".join(
        text if title in ("cost", "time") else f"{text} {title}" for text, title in named
    )
