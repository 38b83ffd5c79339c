"""What came of a case or of one line of a batch, as JSON and as JUnit XML."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Literal
from xml.etree import ElementTree

from typing_extensions import TypedDict

from playhead.checks import CheckDocument
from playhead.experiments.documents import TrialsDocument
from playhead.model.errors import PlayheadError

CaseStatus = Literal["passed", "failed", "undecided", "diverged", "blocked", "error"]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class CaseDocument(TypedDict):
    name: str
    file: str
    status: CaseStatus  # `error`: it could not be run.
    live: bool
    report: str | None  # Why it did not pass, and the next step.
    notes: list[str]  # What the result does not cover, such as a tool that is not tested.
    checks: list[CheckDocument]  # Of a single run. Each of several trials has its own.
    run: str | None  # The run that a line of a batch gave, or the trial that was accepted.
    trials: TrialsDocument | None
    accepted: bool
    cost_usd: float | None
    duration_ms: float


class SuiteDocument(TypedDict):
    passed: int
    failed: int  # All that did not pass.
    cases: list[CaseDocument]


def blank_result(name: str, file: str, *, live: bool) -> CaseDocument:
    """Return a result with the status `error`, for the caller to fill in."""
    return {
        "name": name,
        "file": file,
        "status": "error",
        "live": live,
        "report": None,
        "notes": [],
        "checks": [],
        "run": None,
        "trials": None,
        "accepted": False,
        "cost_usd": 0.0,
        "duration_ms": 0.0,
    }


def suite_document(cases: Sequence[CaseDocument]) -> SuiteDocument:
    """Return the results with the counts of those that passed and failed."""
    passed = sum(case["status"] == "passed" for case in cases)
    return {"passed": passed, "failed": len(cases) - passed, "cases": list(cases)}


def unmet(results: Sequence[CheckDocument]) -> str | None:
    """Describe the checks that did not pass. Return None if all did."""
    lines = [
        f"check {result['verdict']}: {result['check']}\n  {result['reason']}"
        for result in results
        if result["verdict"] != "passed"
    ]
    return "\n".join(lines) or None


def write_junit(path: str, cases: Sequence[CaseDocument]) -> None:
    """Write the results to a file as JUnit XML."""
    errors = sum(case["status"] == "error" for case in cases)
    totals = {
        "tests": str(len(cases)),
        "failures": str(suite_document(cases)["failed"] - errors),
        "errors": str(errors),
        "time": f"{sum(case['duration_ms'] for case in cases) / 1000:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="playhead")
    for case in cases:
        about = {"name": _xml(case["name"]), "file": _xml(case["file"]), "classname": "playhead"}
        test = ElementTree.SubElement(
            suite, "testcase", about, time=f"{case['duration_ms'] / 1000:.3f}"
        )
        if case["status"] != "passed":
            report = _xml(case["report"] or case["status"])
            tag = "error" if case["status"] == "error" else "failure"
            about = {"type": case["status"], "message": report.partition("\n")[0]}
            ElementTree.SubElement(test, tag, about).text = report
        if case["notes"]:
            ElementTree.SubElement(test, "system-out").text = _xml("\n".join(case["notes"]))
    ElementTree.indent(root)
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise PlayheadError(f"{path} cannot be written: {error.strerror}.") from None


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
