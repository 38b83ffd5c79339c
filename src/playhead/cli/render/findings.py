"""Findings, and failing runs in groups."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, clip
from playhead.inspector.failures import FailuresDocument
from playhead.inspector.findings import FindingDocument
from playhead.inspector.findings.finding import has_program
from playhead.inspector.view import RunView

_TESTED = {"untested": "yellow", "confirmed": "bold red", "refuted": "dim"}
_EXAMPLES = 3
_BASES = {"rule": "", "label": "your label", "status": "no finding"}


def print_findings(view: RunView, findings: list[FindingDocument], model: str | None) -> None:
    """Print what went wrong in a run."""
    screen = Screen()
    screen.print(_findings(screen, view, findings) if findings else _none(screen, view, model))


def _findings(screen: Screen, view: RunView, findings: list[FindingDocument]) -> Iterator[Line]:
    order = ", earliest first" if findings[1:] else ""
    yield [(view.run.id, "bold"), (f"  {units.counted(len(findings), 'finding')}{order}", "")]
    for each in findings:
        test = each["test"]
        title = [
            (f"Step {each['step']}", "bold"),
            (view.ref(view.steps[each["step"] - 1]), "dim"),
            (each["category"], "yellow" if each["hypothesis"] else "red"),
            *([(f"[hypothesis, {test['status']}]", _TESTED[test["status"]])] if test else []),
        ]
        yield []
        yield from screen.flowed(title, "  ")
        yield from screen.block(each["evidence"])
        yield from screen.field("  fix", f"{each['layer']}: {each['advice']}", indent=8)
        if test:
            yield from screen.field("  forks", test["reason"], indent=8)
        yield [("  test  ", "dim"), (each["fork"], "cyan")]
        if blanks := each["fill_in"]:
            yield [(f"        Put your own in place of {' and '.join(blanks)}.", "dim")]


def _none(screen: Screen, view: RunView, model: str | None) -> Iterator[Line]:
    run = view.run
    yield [(run.id, "bold"), (f"  no findings in {units.counted(len(view.steps), 'step')}", "")]
    if reason := run.reason or (run.exit_code and f"It exited with code {run.exit_code}."):
        yield from screen.field(run.status, reason, indent=13)
    yield from screen.block("If its answer was wrong all the same:", "dim", indent=0)
    if not model:
        yield [("  have a model read it  ", "dim"), (f"playhead why {run.id} --model NAME", "cyan")]
    if has_program(view):
        yield [
            ("  find it by trials     ", "dim"),
            (f"playhead blame {run.id} --check EXPR", "cyan"),
        ]
    yield [("  trace a wrong value   ", "dim"), (f"playhead origin {run.id} TEXT", "cyan")]


def print_failures(document: FailuresDocument, *, full: bool) -> None:
    """Print failing runs, grouped by what went wrong."""
    screen = Screen()
    screen.print(_failures(screen, document, full))


def _failures(screen: Screen, document: FailuresDocument, full: bool) -> Iterator[Line]:
    share = f"{document['failing']:,} of {units.counted(document['runs'], 'run')}"
    yield [(share, "bold"), (" had a finding, a label on a step or a bad ending.", "")]
    for group in document["groups"]:
        title = [
            (group["category"], "bold cyan" if group["source"] == "label" else "bold red"),
            (units.counted(group["count"], "run"), "bold"),
            (_BASES[group["source"]] or f"the earliest finding in {group['first_in']:,}", "dim"),
        ]
        yield []
        yield from screen.flowed(title, "  ")
        shown = group["runs"] if full else group["runs"][:_EXAMPLES]
        for run in shown:
            place = f"  {run['run']}  {'step ' + str(run['step']) if run['step'] else '':<9} "
            fork = f"[fork of {run['parent'][:6]}] " if run["parent"] else ""
            yield [(place, ""), (clip(fork + run["evidence"], screen.width - len(place)), "dim")]
        if more := group["count"] - len(shown):
            yield [(f"  … {more:,} more (--full lists them)", "dim")]
