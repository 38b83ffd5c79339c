"""Draws the outcome of trials: rates with their intervals, and the paths taken."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from playhead.checks import CheckDocument
from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, aligned, clip
from playhead.experiments import documents
from playhead.experiments.results import turn_notes

STYLES = {"passed": "green", "failed": "red", "undecided": "yellow"}
_MOST_PATHS, _MOST_REASONS = 8, 3


def print_checks(results: Sequence[CheckDocument]) -> None:
    """Print each check's verdict."""
    screen = Screen(stderr=True)
    for result in results:
        verdict = result["verdict"]
        screen.print([[(f"check {verdict}", STYLES[verdict]), (f": {result['check']}", "")]])
        screen.print(screen.block(result["reason"], "dim") if result["reason"] else [])


def print_trials(result: documents.TrialsDocument, parent: str) -> None:
    """Print the trials' pass rate, the comparison and the paths taken."""
    screen = Screen()
    screen.print(_lines(screen, result, parent))


def interval(bounds: Sequence[float]) -> str:
    """Format a pass rate's confidence interval."""
    return f"{bounds[0]:.0%} to {bounds[1]:.0%}"


def reasons(
    screen: Screen, trials: Sequence[documents.TrialDocument], verdict: str
) -> Iterator[Line]:
    """Yield the most common reasons among the trials with this verdict."""
    counts = Counter(trial["reason"] for trial in trials if trial["verdict"] == verdict)
    for reason, count in counts.most_common(_MOST_REASONS):
        head = f"{count} {verdict}"
        yield [
            (head, STYLES[verdict]),
            (f": {clip(reason or '', screen.width - len(head) - 2)}", ""),
        ]


def about_turns(screen: Screen, trials: Sequence[documents.TrialDocument]) -> Iterator[Line]:
    """Yield a caution for verdicts that rest on a simulated user, or on a turn that may not fit."""
    for note in turn_notes(trials):
        yield from screen.block(note, "yellow", 0)


def footer(result: documents.TrialsDocument | documents.BlameDocument, more: str = "") -> Line:
    """Return the line with the number of runs, their cost and the command that lists them."""
    cost = result["cost_usd"]
    spent = "cost unknown" if cost is None else f"cost {units.dollars(cost)}"
    runs = units.counted(len(result["trials"]), "run") + more
    return [(f"{runs}, {spent}. To list them: playhead list --label job={result['job']}", "dim")]


def _lines(screen: Screen, result: documents.TrialsDocument, parent: str) -> Iterator[Line]:
    for check in result["checks"]:
        yield from screen.field("check", check, indent=7)
    if not result["trials"]:
        return
    baseline, arms = result["baseline"], result["arms"]
    named: list[tuple[str, documents.TallyDocument]] = [(a["name"] or "fork", a) for a in arms]
    named += [("baseline", baseline)] if baseline else []
    titles = ("", "passed", "failed", "undecided", "pass rate", "95% interval")
    yield []
    yield from aligned([[(t, "dim") for t in titles], *(_row(*each) for each in named)], [0, 5])
    if not any(trial.get("sampled", True) for trial in result["trials"]) and not result["problem"]:
        yield []
        yield [("No trial came to ask a model, so there is no rate.", "yellow")]
    elif baseline:
        yield []
        for arm in arms:
            yield _comparison(arm, is_named=len(arms) > 1)
    for name, tally in named:
        yield []
        yield [("paths" if len(named) == 1 else f"paths of {name}", "bold")]
        yield from _paths(screen, tally["paths"])
    yield []
    own = [trial for trial in result["trials"] if trial["run"] in result["runs"]]
    yield from reasons(screen, own, "failed")
    yield from reasons(screen, result["trials"], "undecided")
    yield from about_turns(screen, result["trials"])
    yield footer(result)
    if good := next((trial["run"] for trial in own if trial["verdict"] == "passed"), None):
        yield [(f"To compare one that passed: playhead diff {parent} {good}", "dim")]


def _row(name: str, tally: documents.TallyDocument) -> Line:
    counts = zip(
        (tally["passed"], tally["failed"], tally["undecided"]), STYLES.values(), strict=True
    )
    rate = tally["rate"]
    return [
        (clip(name, 50), "bold"),
        *((str(count), style if count else "dim") for count, style in counts),
        ("unknown" if rate is None else share(rate, tally.get("bounds")), "bold"),
        ("" if rate is None else interval(tally["interval"]), ""),
    ]


def share(rate: float, bounds: Sequence[float] | None) -> str:
    """Format a rate, or the range that undecided trials leave for it."""
    return interval(bounds) if bounds and bounds[0] != bounds[1] else f"{rate:.0%}"


def _comparison(arm: documents.ArmDocument, *, is_named: bool) -> Line:
    head, found = (f"{clip(arm['name'], 50)}: " if is_named else "", "bold"), arm["comparison"]
    if found is None:
        return [head, ("No comparison: one side has no rate.", "yellow")]
    points, chance = round(100 * found["difference"]), found["p_value"]
    size = f"{abs(points)} points {'above' if points > 0 else 'below'}" if points else "Level with"
    least, most = (round(100 * bound) for bound in found.get("bounds", [found["difference"]] * 2))
    if least != most and least <= 0 <= most:
        said = f"From {-least} points below the baseline to {most} above it"
        return [head, (f"{said}, by how the undecided trials would have ended.", "yellow")]
    if least != most:
        points = min(least, most, key=abs)
        size = f"At least {abs(points)} points {'above' if points > 0 else 'below'}"
    p = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g}"
    if not found["significant"]:
        return [head, (f"{size} the baseline, which could be noise ({p}).", "")]
    style = "green" if points > 0 else "red"
    return [head, (f"{size} the baseline: more than noise ({p}).", style)]


def _paths(screen: Screen, paths: Sequence[documents.PathDocument]) -> Iterator[Line]:
    rows: list[Line] = []
    for path in paths[:_MOST_PATHS]:
        counts = zip((path["passed"], path["failed"], path["undecided"]), STYLES, strict=True)
        verdicts = [(count, verdict) for count, verdict in counts if count]
        style = STYLES[verdicts[0][1]] if len(verdicts) == 1 else ""
        words = ", ".join(f"{count} {verdict}" for count, verdict in verdicts)
        route = clip(_route(path["path"]), max(20, screen.width - 50))
        rows.append([("", ""), (words, style), (route, ""), (path["runs"][0], "dim")])
    yield from aligned(rows, range(4))
    if paths[_MOST_PATHS:]:
        yield [(f"  and {len(paths) - _MOST_PATHS} rarer ones", "dim")]


def _route(names: Sequence[str]) -> str:
    runs = ((name, len(list(alike))) for name, alike in groupby(names))
    return " → ".join(name if n == 1 else f"{name} ({n} times)" for name, n in runs) or "no tool"
