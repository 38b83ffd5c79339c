"""Apply a set of checks to a run or a trial, and find the stored runs that fail them."""

from __future__ import annotations

import ast
import copy
import difflib
import inspect
import os
import re
import runpy
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from playhead.archive.summary import RunFilter, RunSummary
from playhead.checks.expressions import Expression
from playhead.checks.facts import FUNCTIONS, VALUES, Cut, Facts, after_changed_reply, cut_short
from playhead.checks.judge import Judge, require_judge
from playhead.checks.verdicts import CheckDocument, Unknown, Verdict, overall
from playhead.inspector.user_turns import first_after_changed_reply, is_taken_to_fit
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, Step
from playhead.workspace.file_states import FileState
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.archive.store import Archive


# A check that is the user's own function: `file.py:function`. It runs in Playhead's process.

FORM = re.compile(r"(?P<path>[^'\"\n]+\.py):(?P<name>\w*)")
_HINT = "Write it as `def check(run): return 'sorry' in run.output`, and name it file.py:check."
_ONE_AT_A_TIME = threading.RLock()  # Trials end in parallel, which a user's function need not bear.


class Function:
    def __init__(self, text: str, directory: str) -> None:
        self.text = text.strip()
        self.names: set[str] = set()
        self.tools: list[str] = []
        shown, _, name = self.text.rpartition(":")
        self._path = os.path.abspath(os.path.join(directory, shown))
        self._function = _load(self._path, shown, name)
        self._only_asserts = _only_asserts(self._path, name)

    def failure(self, facts: Facts) -> str | None:
        try:
            with _ONE_AT_A_TIME:
                answer = self._function(facts)
                if inspect.iscoroutine(answer):
                    import asyncio  # It is slow to import, and few checks need it.

                    answer = asyncio.run(answer)
        except AssertionError as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return f"{os.path.basename(frame.filename)}:{frame.lineno}: {str(error) or frame.line}"
        if answer or (answer is None and self._only_asserts):
            return None
        return f"it returned {answer!r}"


def _load(path: str, shown: str, name: str) -> Callable[[Facts], Any]:
    if not os.path.isfile(path):
        raise PlayheadError(f"The check names {shown}, but there is no file {path}.", _HINT)
    try:
        with _ONE_AT_A_TIME:
            if os.path.dirname(path) not in sys.path:
                sys.path.append(os.path.dirname(path))  # For the modules beside it.
            function = runpy.run_path(path, run_name="playhead_check").get(name)
    except SyntaxError as error:
        raise PlayheadError(f"{error.filename}:{error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        raise PlayheadError(
            f"{shown}:{lines[-1] if lines else 1}: loading the check raised {error!r}.",
            "It is loaded into Playhead's own Python, and can import what is installed there.",
        ) from None
    if not callable(function):
        raise PlayheadError(f"{shown} has no function {name!r}.", _HINT)
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise PlayheadError(f"{shown}: {name} must take one argument, the run.", _HINT) from None
    return function  # type: ignore[no-any-return]


def _only_asserts(path: str, name: str) -> bool:
    """None is a pass from a function that asserts, and a failure from `return re.search(...)`."""
    with open(path, "rb") as file:
        module = ast.parse(file.read())
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            inside = list(ast.walk(node))
            returns = any(isinstance(each, ast.Return) and each.value for each in inside)
            return not returns and any(isinstance(each, ast.Assert | ast.Raise) for each in inside)
    return False


# Apply a set of checks to a run or a trial, and find the stored runs that fail them.

ENDS_WELL = "status == 'ok'"
_Check = Expression | Function


@dataclass(frozen=True, slots=True)
class Checked:
    results: list[CheckDocument]
    answers: dict[str, bool] = field(default_factory=dict)  # The judge's, by question.
    cost_usd: float = 0.0  # The judge's.
    cut: Cut | None = None  # Of a trial.
    rests_on_turn: int | None = None  # A recorded user's turn that followed a changed reply.

    @property
    def verdict(self) -> Verdict:
        return overall(result["verdict"] for result in self.results)

    @property
    def reason(self) -> str | None:
        return next((r["reason"] for r in self.results if r["verdict"] == self.verdict), None)


class Checks:
    """Raises PlayheadError, with the position, for a check that is not valid.

    Without `allow_code`, `file.py:function` is refused, and so is a file outside the program's
    directory: for checks that came from elsewhere.
    With `answers`, the judge gives those and asks no model.
    """

    def __init__(
        self,
        texts: Sequence[str],
        *,
        judge: str | None = None,
        directory: str = ".",
        allow_code: bool = True,
        answers: Mapping[str, bool] | None = None,
    ) -> None:
        self._checks = [_parse(text, directory, allow_code) for text in texts]
        self._judge, self._answers, self._settings = judge, answers, load_settings(directory)
        if self._mentions("judge") and answers is None:
            require_judge(judge, self._settings)

    @property
    def texts(self) -> list[str]:
        return [check.text for check in self._checks]

    @property
    def may_read_files(self) -> bool:
        return self._mentions("file") or any(isinstance(c, Function) for c in self._checks)

    @property
    def tools_alone(self) -> set[str]:
        """The tools that the checks count calls of. It is empty if they ask anything else."""
        others = {*VALUES, *FUNCTIONS} - {"called", "count"}
        if self._mentions(*others) or not all(check.tools for check in self._checks):
            return set()
        return {tool for check in self._checks for tool in check.tools}

    def and_ending_well(self) -> Checks:
        """Add a check that the program does not crash, unless one already tests its ending."""
        if not self._mentions("status", "exit_code"):
            self._checks.append(Expression(ENDS_WELL))
        return self

    def of_run(self, view: RunView, workspace: Workspace | None = None) -> Checked:
        """Check a run as it stands, however it ended. Its files are read from `workspace`."""
        return self._apply(view, None, workspace)

    def of_trial(
        self,
        view: RunView,
        workspace: Workspace | None = None,
        *,
        stopped: str | None = None,
        late_writes: Sequence[Step] = (),
    ) -> Checked:
        """Check a trial. What follows a stop, a lost call or a stale result counts as unknown."""
        cut = Cut(stopped, 0) if stopped else cut_short(view, late_writes)
        checked = replace(self._apply(view, cut, workspace), cut=cut)
        turn = first_after_changed_reply(view)
        if turn is None or checked.verdict == "undecided":
            return checked
        doubt = after_changed_reply(turn)
        before = self._apply(view, doubt, workspace)
        if before.verdict == checked.verdict:
            return checked
        if checked.verdict == "passed" or is_taken_to_fit(view, turn):
            return replace(checked, rests_on_turn=turn.n)
        # The turn may be all that is wrong: it answers what the agent no longer says.
        pairs = zip(checked.results, before.results, strict=True)
        results = [early if late["verdict"] == "failed" else late for late, early in pairs]
        return replace(checked, results=results, cut=doubt, rests_on_turn=turn.n)

    def is_settled(self, view: RunView, steps: int) -> bool:
        """Return whether a run's first steps settle the verdict. No judge is asked."""
        has_answered = all(step.n <= steps for step in view.model_steps)
        cut = Cut("the run goes on", steps, frozenset(["output"] if has_answered else []))
        return self._apply(view, cut, None).verdict != "undecided"

    def so_far(self, view: RunView, known: Sequence[str], workspace: Workspace) -> Verdict:
        """Return the verdict on a run that goes on, of which these facts are final."""
        cut = Cut("the run goes on", len(view.steps), frozenset(known))
        return self._apply(view, cut, workspace).verdict

    def would_pass(
        self, view: RunView, workspace: Workspace, changed: Mapping[str, FileState] | None = None
    ) -> bool:
        """Return whether a run is known to pass without asking a judge.

        With `changed`, its files are those on the disk with these changes.
        """
        unjudged = copy.copy(self)
        unjudged._answers = self._answers or {}
        return unjudged._apply(view, None, workspace, changed).verdict == "passed"

    def cautions(self, view: RunView) -> Iterator[str]:
        """Warn of names that the run does not know, since `not called('refnud')` always holds."""
        known = {step.name for step in view.steps if step.kind in CALLS}
        unknown = [tool for check in self._checks for tool in check.tools if tool not in known]
        if unknown:
            known.update(tool.name for _, prompt in view.prompts() for tool in prompt.tools)
        for name in dict.fromkeys(tool for tool in unknown if tool not in known):
            like = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, known, 1))
            yield f"a check names {name}, but this run is offered no such tool.{like}"

    def _mentions(self, *names: str) -> bool:
        return any(check.names.intersection(names) for check in self._checks)

    def _apply(
        self,
        view: RunView,
        cut: Cut | None,
        workspace: Workspace | None,
        changed: Mapping[str, FileState] | None = None,
    ) -> Checked:
        judge = Judge(view, self._judge, self._settings, self._answers)
        facts = Facts(view, cut, judge, workspace or Workspace.find(), changed)
        results = [_decide(check, facts, cut) for check in self._checks]
        return Checked(results, judge.answers, judge.cost_usd)


def _parse(text: str, directory: str, allow_code: bool) -> _Check:
    if not FORM.fullmatch(text.strip()):
        expression = Expression(text)
        if not allow_code and expression.may_leave_directory:
            raise PlayheadError(
                f"The check {text} may read a file outside the program's directory.",
                "Here, give file() a relative path in quotes, as in file('stats.py').",
            )
        return expression
    if not allow_code:
        raise PlayheadError(f"The check {text} names code, which is not run here.")
    return Function(text, directory)


def _decide(check: _Check, facts: Facts, cut: Cut | None) -> CheckDocument:
    try:
        failure = check.failure(facts)
    except Unknown as unknown:
        return _result(check, "undecided", str(unknown))
    except (Exception, SystemExit) as error:
        if cut:
            return _result(check, "undecided", cut.reason)
        # As `result['total']` after a crash. To call that undecided would flatter the rate.
        failure = f"it raised {type(error).__name__}: {error}"
    return _result(check, "failed" if failure else "passed", failure)


def _result(check: _Check, verdict: Verdict, reason: str | None) -> CheckDocument:
    return {"check": check.text, "verdict": verdict, "reason": reason}


# Applies checks to the runs in an archive.


def failing_runs(
    archive: Archive, wanted: RunFilter, checks: Checks, notify: Callable[[str], object]
) -> list[RunSummary]:
    """Return the runs that fail the checks, newest first. The filter's limit counts only these."""
    found: list[RunSummary] = []
    undecided: Counter[str | None] = Counter()
    for summary in archive.runs(replace(wanted, limit=None)):
        if len(found) == wanted.limit:
            break
        if summary.status == "running":
            continue
        checked = checks.of_run(RunView.load(archive, summary.id), archive.workspace)
        if checked.verdict == "failed":
            found.append(summary)
        elif checked.verdict == "undecided":
            undecided[checked.reason] += 1
    for reason, count in undecided.most_common(3):
        notify(f"the check is undecided for {count:,} of the runs, which are left out: {reason}")
    return found
