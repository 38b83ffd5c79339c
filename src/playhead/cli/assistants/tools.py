"""The MCP server's tools: the arguments that each takes, and the operation that it calls."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import takewhile
from typing import Any

import click
from jsonschema import Draft202012Validator

from playhead.archive.store import Archive
from playhead.cases.file import find_cases, shown
from playhead.cases.options import CaseOptions, Mode
from playhead.cases.results import CaseDocument
from playhead.cases.run import run_cases
from playhead.checks import Checks
from playhead.checks.expressions import Expression
from playhead.cli.assistants.answers import Hiding, pages_of, printed, run_pages
from playhead.cli.assistants.limits import Limits
from playhead.cli.commands.fork import report_fork
from playhead.cli.commands.keep import report_kept
from playhead.cli.render.blame import print_blame
from playhead.cli.render.cases import CasesReport
from playhead.cli.render.diff import MOST_SHOWN, print_diff
from playhead.cli.render.findings import print_findings
from playhead.cli.render.origin import print_origin
from playhead.cli.render.runs import print_runs
from playhead.cli.render.step import print_step
from playhead.cli.render.trials import print_trials
from playhead.cli.trials import concluded
from playhead.executor.launch import RunIO
from playhead.executor.plan import DEFAULTS, FLAGS, ForkSpec
from playhead.experiments.documents import PreviewDocument, TrialDocument
from playhead.experiments.experiment import Experiment
from playhead.experiments.pool import JobIO
from playhead.experiments.preview import preview_job
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.values import as_text
from playhead.service.filters import FILTERS, Query
from playhead.service.operations import ForkResult, Service

_LISTED = 20
_POSITIONAL = {
    "run": "A run's id, the start of one, or `last`.",
    "runs": "Two or three runs, or one fork to compare with its parent.",
    "step": "A step's number, or model#3, tool:NAME or tool:NAME#2.",
    "text": "The value to look for.",
    "cases": "Names of cases. Default: all.",
}
_NAMES_A_FILE = re.compile(r"(?:[^=]*=>?)?@(?!@)[\w./~-]+\.\w{1,5}")


@dataclass(kw_only=True)
class Call:
    """One call of a tool, and the answer as it is built."""

    limits: Limits
    on_progress: Callable[[int, int | None, str], object]
    cancel: threading.Event
    hiding: Hiding = field(default_factory=Hiding)
    remarks: list[str] = field(default_factory=list)
    _verdicts: list[str] = field(default_factory=list)  # Of the trials so far.

    def service(self) -> Service:
        """Open the archive, with whatever has been recorded since the last call."""
        archive = Archive.find(warn=self.remarks.append)
        return Service(archive=archive, is_owner=True, notify=self.remarks.append, ingests=False)

    def hidden(self, *runs: str) -> tuple[Service, list[RunView]]:
        """Return the service, and redacted copies of these runs."""
        service = self.service()
        return service, self.hiding.views(*map(service.view, runs))

    def pages(self, *renders: Callable[[], object]) -> list[str]:
        """Return what the renderers print and the remarks so far, redacted, in pages."""
        return pages_of(self.hiding.text(self._said(renders)))

    def report(self, *renders: Callable[[], object]) -> list[str]:
        """Return `pages` for renderers that are given results which are not redacted."""
        return pages_of(self.hiding.report(self._said(renders)))

    def _said(self, renders: Sequence[Callable[[], object]]) -> str:
        return "\n".join(filter(None, (*map(printed, renders), *dict.fromkeys(self.remarks))))

    @contextmanager
    def paying_for(self, experiment: Experiment) -> Iterator[None]:
        """Count what an experiment spends, however it ends."""
        try:
            yield
        finally:
            self.limits.paid(experiment.spending.paid, max(1, len(self._verdicts)))

    def job_io(self, total: int | None) -> JobIO:
        """Return hooks that report each trial to the client."""
        verdicts = self._verdicts

        def on_trial(trial: TrialDocument) -> None:
            verdicts.append(trial["verdict"])
            counts = (f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
            self.on_progress(len(verdicts), total, ", ".join(counts))

        return JobIO(on_trial=on_trial, notify=self.remarks.append, cancel=self.cancel)


def _require_harmless(checks: Sequence[str]) -> None:
    """Refuse a check that names code or reads a file."""
    if Checks(checks, allow_code=False, answers={}).may_read_files:
        raise PlayheadError("Here a check cannot read a file.", "Ask about calls or the output.")


def _list(call: Call, limit: int = _LISTED, **filters: Any) -> list[str]:
    _require_harmless(filters.get("failing", ()))
    query = Query.parse({each.name: filters.get(each.name) for each in FILTERS})
    runs = call.service().find(query, limit or None, offline=True)
    hidden = list(map(call.hiding.summary, runs))
    return call.pages(lambda: print_runs(hidden) if runs else print("No run matches."))


def _show(call: Call, run: str = "last", step: str | None = None, full: bool = False) -> list[str]:
    _, (view,) = call.hidden(run)
    if step is None:
        return run_pages(view)
    return pages_of(printed(partial(print_step, view, view.step(step), full=full)))


def _why(call: Call, run: str = "last") -> list[str]:
    service, (view,) = call.hidden(run)
    return call.pages(partial(print_findings, view, service.why(view)["findings"], None))


def _origin(call: Call, text: str, run: str = "last") -> list[str]:
    service, (view,) = call.hidden(run)
    return call.pages(partial(print_origin, view, text, service.origin(view, text)))


def _diff(call: Call, runs: Sequence[str] = (), full: bool = False) -> list[str]:
    service = call.service()
    views = call.hiding.views(*service.compared(runs))
    document = service.diff(views, most=None if full else MOST_SHOWN + 1)
    return call.pages(partial(print_diff, document, full=full))


def _to_run(call: Call, service: Service, run: str) -> RunView:
    """Load a run whose program is to be started."""
    view = service.view(run)
    call.limits.require_settings_granted(view.run.program.cwd if view.run.program else ".")
    call.hiding.views(view)  # It learns the values that a report may quote.
    return view


def _experiment(call: Call, run: str, flags: dict[str, Any], **job: Any) -> Experiment:
    """Prepare forks that stay within the server's limits."""
    limits, service = call.limits, call.service()
    edits = {name: flags.pop(name) for name in DEFAULTS if name in flags}
    if any("://" in text for text in (*edits.get("set", ()), edits.get("model", ""))):
        raise PlayheadError("Here a fork cannot name an address.")
    _require_harmless(flags.get("checks", ()))
    view = _to_run(call, service, run)
    # A client knows a value only by its placeholder. It may point at one so, but not insert one.
    real = call.hiding.real
    flags["checks"] = tuple(map(real, flags.get("checks", ())))
    for name in edits.keys() & {"drop", "replace", "restore"}:
        edits[name] = tuple(real(text, text.partition("=>")[0]) for text in edits[name])
    fork = ForkSpec(**edits, allow=limits.allow, rerun=limits.rerun)
    spec = JobSpec(run=view.run.id, fork=fork, judge=limits.judge, **flags, **job)
    max_cost = limits.cost_limit([preview_job(view, spec)], spec.max_cost)
    return service.experiment(replace(spec, max_cost=max_cost), allow_code=False)


def _fork(call: Call, run: str = "last", **flags: Any) -> list[str]:
    is_single = not any(map(flags.get, ("trials", "baseline", "perturb")))
    experiment = _experiment(call, run, flags)
    if not is_single:
        with call.paying_for(experiment):
            result = experiment.trials(call.job_io(experiment.preview["runs"]))
        shown = partial(print_trials, result, experiment.parent.run.id)
        return call.report(shown, partial(concluded, result))
    call.on_progress(0, 1, "running")
    with call.paying_for(experiment):
        tried = experiment.once(RunIO(notify=call.remarks.append, cancel=call.cancel))
    _, (view,) = call.hidden(tried.forked.run_id)
    forked = ForkResult(view, tried.forked, tried.document if experiment.spec.checks else None)
    report = call.report(partial(report_fork, forked, experiment.spec))[0]
    page = run_pages(view, with_reason=not tried.forked.report)[0]
    return [f"{page}\n{report[:1500]}".rstrip()]


def _blame(call: Call, run: str = "last", **flags: Any) -> list[str]:
    experiment = _experiment(call, run, flags, kind="blame")
    with call.paying_for(experiment):
        result = experiment.blame(call.job_io(None))
    compared = [call.service().view(flags["against"])] if "against" in flags else []
    parent, *_ = call.hiding.views(experiment.parent, *compared)
    return call.report(partial(print_blame, result, parent), partial(concluded, result))


def _keep(call: Call, name: str, run: str = "last", **options: Any) -> list[str]:
    service, checks = call.service(), options.pop("checks", ())
    _require_harmless(checks)
    view = _to_run(call, service, run)
    if options.get("accept") or any("judge" in Expression(text).names for text in checks):
        call.limits.cost_limit((), None)  # A case that is replaced may have a judge too.
    call.on_progress(0, 1, "trying the case")
    on_cost = partial(call.limits.paid, runs=0)
    kept = service.keep(view, name, checks, judge=call.limits.judge, on_cost=on_cost, **options)
    return call.report(partial(report_kept, kept, view.run.id))


def _test(
    call: Call,
    cases: Sequence[str] = (),
    live: bool = False,
    live_diverged: bool = False,
    **flags: Any,
) -> list[str]:
    limits, every = call.limits, find_cases()
    for name in set(cases) - {case.name for case in every}:
        known = ", ".join(case.name for case in every[:_LISTED])
        raise PlayheadError(f"There is no case {name!r}.", f"There are: {known}.")
    found = [case for case in every if not cases or case.name in cases]
    for case in found:
        limits.require_granted(shown(case.path), "rerun", case.rerun)
        limits.require_granted(shown(case.path), "allow", case.head.get("allow", ()))
        limits.require_settings_granted(case.directory)
    mode: Mode = "live" if live else "live-diverged" if live_diverged else "offline"
    options = CaseOptions(mode=mode, allow=limits.allow, judge=limits.judge, **flags)
    hooks = JobIO(
        on_trial=lambda trial: limits.paid(trial["cost_usd"], 1),
        notify=call.remarks.append,
        cancel=call.cancel,
    )
    results: list[CaseDocument] = []
    live_cases: list[PreviewDocument] = []

    def limit(previews: list[PreviewDocument]) -> float | None:
        live_cases.extend(previews)
        return limits.cost_limit(previews, options.max_cost)

    running = run_cases(found, options, hooks, limit)
    with suppress(KeyboardInterrupt), closing(running):  # So a live case tells of a cancel.
        for result in takewhile(lambda _: not call.cancel.is_set(), running):
            results.append(result)
            call.on_progress(len(results), len(found), f"{result['name']}: {result['status']}")
    if call.cancel.is_set() and live_cases:  # Trials that were stopped report no cost.
        dearest = max(live_cases, key=lambda preview: preview["cost_usd"] or 0)
        limits.paid(dearest["cost_usd"], dearest["runs"])
    return call.report(lambda: CasesReport(as_json=False, junit=None).of_all(results))


@dataclass(frozen=True)
class Tool:
    """A command as a tool. `takes` is the allow-list: the flags that a client may give."""

    name: str
    run: Callable[..., list[str]]
    takes: str
    reads_only: bool = True
    needs: tuple[str, ...] = ()

    @property
    def command(self) -> click.Command:
        module = import_module(f"playhead.cli.commands.{self.name.replace('list', 'list_')}")
        found: click.Command = module.command
        return found

    @property
    def description(self) -> str:
        """The first sentence of the command's help, and for one that runs a program, the rest."""
        paragraphs = [" ".join(each.split()) for each in (self.command.help or "").split("\n\n")]
        return " ".join(paragraphs[: 1 if self.reads_only else 2])

    @property
    def _parameters(self) -> dict[str, click.Parameter]:
        """The command's parameters that are allowed, by the names of their flags."""
        named = {p.opts[0].lstrip("-").replace("-", "_"): p for p in self.command.params}
        return {name: named[name] for name in self.takes.split()}

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: _property(each) for name, each in self._parameters.items()}
        if self.reads_only:
            properties["page"] = {"type": "integer", "minimum": 1, "description": "Default: 1."}
        return {
            "type": "object",
            "properties": properties,
            "required": list(self.needs),
            "additionalProperties": False,
        }

    def keywords(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return a client's arguments as `run` takes them, or refuse them."""
        schema, parameters = self.schema, self._parameters
        for name in arguments.keys() - schema["properties"].keys():
            raise PlayheadError(
                f"{self.name} does not take `{name}` here.",
                f"It takes: {', '.join(schema['properties'])}. What may really run, and which "
                "program, address or key is used, only the user decides.",
            )
        given = {
            name: _as_typed(parameters[name], value) if name in parameters else value
            for name, value in arguments.items()
            if value is not None
        }
        for error in Draft202012Validator(schema).iter_errors(given):
            place = f"`{error.path[0]}`: " if error.path else ""
            raise PlayheadError(f"{place}{error.message}.")
        given.pop("page", None)
        return {
            parameters[name].name or "": tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
        }


def _is_many(parameter: click.Parameter) -> bool:
    return parameter.multiple or parameter.nargs == -1


def _property(parameter: click.Parameter) -> dict[str, Any]:
    kind: dict[str, Any] = {"type": "string"}
    if isinstance(parameter.type, click.Choice):
        kind["enum"] = list(parameter.type.choices)
    elif isinstance(parameter.type, click.IntRange):
        kind = {"type": "integer", "minimum": parameter.type.min, "maximum": parameter.type.max}
    elif parameter.type in (click.BOOL, click.FLOAT):
        kind = {"type": "boolean" if parameter.type is click.BOOL else "number"}
    said = getattr(parameter, "help", None) or _POSITIONAL[parameter.name or ""]
    said = said.replace(", or file.py:function", "").removesuffix(" Repeatable.")
    form = f" As {parameter.metavar}." if "=" in (parameter.metavar or "") else ""
    whole = {"type": "array", "items": kind} if _is_many(parameter) else kind
    return {**whole, "description": said + form}


def _as_typed(parameter: click.Parameter, value: Any) -> Any:
    """Return a value as text where a person would have typed it, and in a list if it repeats."""
    if _property(parameter).get("items", _property(parameter))["type"] != "string":
        return value
    values = value if _is_many(parameter) and isinstance(value, list) else [value]
    texts = [each if isinstance(each, str) else as_text(each) for each in values]
    if parameter.name in FLAGS and any(map(_NAMES_A_FILE.fullmatch, texts)):
        raise PlayheadError("Here a value cannot name a file.", "Give the text itself.")
    return texts if _is_many(parameter) else texts[0]


_EDITS = "at result error state reply input system describe set drop replace restore model"
_TURNS = "turns say simulate_user goal"
TOOLS = {
    tool.name: tool
    for tool in (
        Tool("list", _list, f"{' '.join(each.name for each in FILTERS)} limit"),
        Tool("show", _show, "run step full"),
        Tool("why", _why, "run"),
        Tool("origin", _origin, "run text", needs=("text",)),
        Tool("diff", _diff, "runs full"),
        Tool(
            "fork",
            _fork,
            f"run {_EDITS} stub {_TURNS} only_step n check baseline perturb max_cost",
            reads_only=False,
        ),
        Tool("blame", _blame, "run check against budget stub max_cost", False, ("check",)),
        Tool("keep", _keep, "run name check pass_rate stub accept", False, ("name",)),
        Tool("test", _test, "cases live live_diverged n pass_rate accept stub max_cost", False),
    )
}
