"""The process that executes one job, in the program's directory and environment.

It has no token. It leads a process group, in which the trials are, and kills that group as soon
as the worker that started it is gone.
"""

from __future__ import annotations

import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from playhead.archive.store import Archive
from playhead.executor.choices import Choice
from playhead.executor.plan import ForkSpec
from playhead.experiments.documents import Stopped
from playhead.experiments.jobs import AnswerDocument, choice_of, question_about
from playhead.experiments.pool import JobIO
from playhead.experiments.spec import JobSpec, arms_of
from playhead.hosts.earlier import recordings_around
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.http import Response
from playhead.model.steps import EXCHANGES, TOOLS, Step
from playhead.redact.runs import for_export
from playhead.redact.values import redact_value
from playhead.replay.plan import Refuse
from playhead.replay.policy import SANDBOX
from playhead.service.operations import Service
from playhead.service.rights import require_portable
from playhead.team.protocol import Assignment, JobEnding, News
from playhead.team.worker.config import Configuration, Limits, WorkerProgram
from playhead.team.worker.policy import WorkerPolicy
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings, load_settings

# What the worker says, beside an answer. It says HEARD when the server has committed some news.
HEARD, CANCEL, WIND_DOWN = "heard", "cancel", "wind down"


@dataclass(frozen=True, slots=True, kw_only=True)
class JobInput:
    assignment: Assignment
    configuration: Configuration
    program: WorkerProgram
    workspace: str  # It holds the run.


class _Runner:
    def __init__(self, pipe: Connection, job_input: JobInput) -> None:
        self._pipe, self._job_input = pipe, job_input
        self._cancel, self._wind_down = threading.Event(), threading.Event()
        self._heard, self._one_at_a_time = threading.Semaphore(0), threading.Lock()
        self._answers: queue.SimpleQueue[AnswerDocument | None] = queue.SimpleQueue()
        self._questions, self._may_write = job_input.assignment["questions"], False
        self._redactor = for_export(Settings())

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        ending: JobEnding = {"how": "ended", "stopped": None, "error": None}
        try:
            ending["stopped"] = self._execute()
        except PlayheadError as error:
            hint = error.hint and self._redactor.text(error.hint)
            ending["how"] = "failed"
            ending["error"] = {"message": self._redactor.text(error.message), "hint": hint}
        self._tell({"ending": ending})

    def _execute(self) -> Stopped | None:
        job_input, assignment = self._job_input, self._job_input.assignment
        try:
            os.chdir(job_input.program.directory)
        except OSError as error:
            raise PlayheadError(f"The program's directory is gone: {error.strerror}.") from None
        settings = load_settings()
        self._redactor = for_export(settings)
        archive = Archive.open(Workspace(job_input.workspace))
        spec = JobSpec.from_json(assignment["spec"])
        # The worker owns this machine, and `fit` holds the job to the worker's configuration.
        service = Service(archive=archive, is_owner=True, ingests=False)
        view = service.view(spec.run)
        fitted = fit(view, spec, job_input.configuration, job_input.program, settings, self._note)
        for recording in recordings_around(view.run, archive.unlisted):
            refuse_redirects(RunView(recording), settings)
        if fitted.may_write:
            self._announce_writes()
        hooks = JobIO(
            on_trial=lambda trial: self._tell({"trial": trial["run"]}),
            notify=self._note,
            ask=lambda call, refusal: self._ask(fitted.worker_policy, call, refusal),
            cancel=self._cancel,
            wind_down=self._wind_down,
            kept=assignment["kept"],
        )
        experiment = service.experiment(fitted.spec, job=assignment["job"], allow_code=False)
        return experiment.run(hooks)["stopped"]

    def _announce_writes(self) -> None:
        self._tell({"may_write": True})
        self._may_write = True

    def _note(self, message: str) -> None:
        self._tell({"note": self._redactor.text(message)})

    def _ask(self, worker_policy: WorkerPolicy, call: Step, refusal: Refuse) -> Choice:
        self._questions += 1
        question, may_run = (
            question_about(call, refusal, self._questions),
            worker_policy.lets_run(call),
        )
        arguments = redact_value(self._redactor, question["arguments"])
        question.update({"call": self._redactor.text(question["call"]), "arguments": arguments})
        question["source"] = question["source"] and self._redactor.text(question["source"])
        question["offers_sandbox"] &= worker_policy.covers(SANDBOX)
        self._tell({"asking": {"question": question, "may_run": may_run}})
        while not self._cancel.is_set():
            if (answer := self._answers.get()) and answer["question"] == self._questions:
                choice = choice_of(answer)
                if choice.action == "sandbox" and not question["offers_sandbox"]:
                    break
                if choice.action != "run":
                    return choice
                if not may_run:
                    break
                self._announce_writes()
                # Under a condition, each call has to be looked at.
                always = choice.remember and worker_policy.covers(question["target"])
                return replace(choice, remember=always)
        return Choice("stop")

    def _tell(self, news: News) -> None:
        """Returns when the server has it. If the job has been lost, it never does."""
        with self._one_at_a_time:
            self._pipe.send(news)
            self._heard.acquire()

    def _listen(self) -> None:
        try:
            while True:
                self._obey(self._pipe.recv())
        except (EOFError, OSError):
            if not self._may_write:  # Else a person will want to see what it did.
                shutil.rmtree(self._job_input.workspace, ignore_errors=True)
        finally:
            os.killpg(0, signal.SIGKILL)

    def _obey(self, said: Any) -> None:
        if said == HEARD:
            self._heard.release()
        elif said == WIND_DOWN:
            self._wind_down.set()
        elif said == CANCEL:
            self._cancel.set()
            self._answers.put(None)
        else:
            self._answers.put(said)


def main() -> None:
    pipe = Connection(int(sys.argv[1]))
    os.set_inheritable(pipe.fileno(), False)
    # A service manager signals every process at once. It is the worker that decides.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        job_input = pipe.recv()
    except EOFError:
        return
    _Runner(pipe, job_input).run()


# The worker's end of a runner.

_START = "from playhead.team.worker.runner import main; main()"


class RunnerProcess:
    def __init__(self, job_input: JobInput) -> None:
        self._pipe, theirs = Pipe()
        self._sending, self._reaping = threading.Lock(), threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                # Isolated, since a PYTHONPATH in its environment is meant for the program.
                [sys.executable, "-E", "-c", _path() + _START, str(theirs.fileno())],
                cwd=job_input.workspace,
                env={**job_input.program.environment(), "PLAYHEAD_DIR": job_input.workspace},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.say(job_input)

    def say(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(message)

    def news(self) -> News | None:
        """None once it has died."""
        try:
            news: News = self._pipe.recv()
        except (EOFError, OSError):
            return None
        return news

    def kill(self) -> None:
        """With every trial. Any thread may."""
        with self._reaping, suppress(ProcessLookupError, PermissionError):
            if self._process.returncode is None:  # Until it is reaped, the id is no other's.
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with self._reaping:
            self._process.wait()
        with self._sending:
            self._pipe.close()


def _path() -> str:
    return f"import sys; sys.path[:] = {[os.path.abspath(each) for each in sys.path]!r}; "


# Makes a job from elsewhere into one for this machine, or refuses it.

Notify = Callable[[str], object]


@dataclass(frozen=True, slots=True)
class Fitted:
    spec: JobSpec
    worker_policy: WorkerPolicy
    may_write: bool


def fit(
    view: RunView,
    spec: JobSpec,
    configuration: Configuration,
    program: WorkerProgram,
    settings: Settings,
    notify: Notify,
) -> Fitted:
    require_portable(spec)
    if view.run.is_trusted:
        raise PlayheadError(f"Run {view.run.id} is not marked as one from another machine.")
    refuse_redirects(view, settings)
    if view.run.program and not (program.command or spec.fork.only_step):
        raise PlayheadError(
            f"The worker {configuration.name} has no command for the run {view.run.name!r}.",
            "It can send one model call again: --only-step",
        )
    if spec.fork.simulate_user in configuration.models and "simulated_user" not in settings.values:
        raise PlayheadError(
            "[models] in the worker's configuration does not address a simulated user.",
            f"Give {spec.fork.simulate_user}'s address under [simulated_user] in playhead.toml.",
        )
    command = () if spec.fork.only_step else program.command
    spec = replace(spec, fork=replace(spec.fork, program=command))
    forks = list(arms_of(view, spec).values()) if spec.kind == "fork" else [spec.fork]
    worker_policy = WorkerPolicy(program.allow, settings)
    worker_policy.require_settings()
    for fork in forks:
        worker_policy.require(view, fork)
    spec = replace(spec, fork=_addressed(spec.fork, forks, configuration))
    spec = _bounded(spec, len(forks), configuration.limits, notify)
    return Fitted(spec, worker_policy, any(worker_policy.may_write(view, fork) for fork in forks))


def _addressed(fork: ForkSpec, arms: list[ForkSpec], configuration: Configuration) -> ForkSpec:
    first, *others = [configuration.models.get(arm.model, {}) for arm in arms if arm.model] or [{}]
    if any(each != first for each in others):
        raise PlayheadError(
            "These models are at different addresses, so one job cannot sweep them.",
            "Submit a job for each.",
        )
    return replace(
        fork,
        base_url=first.get("base_url"),
        key_env=first.get("key_env"),
        dialect=first.get("dialect", fork.dialect),
    )


def _bounded(spec: JobSpec, arms: int, limits: Limits, notify: Notify) -> JobSpec:
    if spec.kind == "fork" and arms * spec.trials > limits.trials:
        raise PlayheadError(
            f"That is {arms * spec.trials:,} trials, and this worker's limit is {limits.trials:,}.",
            "Lower -n, or raise `trials` under [limits] in the worker's configuration.",
        )
    if spec.kind == "blame" and spec.budget > limits.trials:
        notify(f"--budget is lowered to {limits.trials}, which is this worker's limit.")
        spec = replace(spec, budget=limits.trials)
    if limits.cost_usd and (spec.max_cost is None or spec.max_cost > limits.cost_usd):
        notify(f"This worker's limit holds, as --max-cost {limits.cost_usd:g} would.")
        spec = replace(spec, max_cost=limits.cost_usd)
    return replace(spec, parallel=min(spec.parallel, limits.parallel))


def refuse_redirects(view: RunView, settings: Settings) -> None:
    """A client follows a recorded redirect, and takes along a key in a header such as x-api-key."""
    for step in view.steps:
        if step.kind not in EXCHANGES:
            continue
        responses = [step.detail.response, *(each.response for each in step.detail.retries)]
        if any(map(_leads_away, responses)) and not _is_never_served(view, step, settings):
            raise PlayheadError(
                f"Step {step.n} of {view.run.id} was answered with a redirect to another address, "
                "where the program could take this worker's keys. Nothing was run.",
                "Pull the run, and fork it on your own machine.",
            )


def _is_never_served(view: RunView, step: Step, settings: Settings) -> bool:
    """Say whether this is an HTTP call that is skipped with its tool's body, or live with it."""
    tool = next((outer for outer in view.ancestors(step) if outer.kind in TOOLS), None)
    if step.kind != "http" or tool is None or not tool.controlled:
        return False
    inner = [each for each in view.steps if view.tree.is_inside(each, tool)]
    declared = settings.effects.get(tool.name)
    reach = [word for each in (tool, *inner) for word in each.extra.get("reach", ())]
    # As `replay/inference.py` has it: the body runs again, and the tape answers its steps.
    is_repeated = declared is None and "memory" in reach and "net" not in reach
    is_entered = tool.extra.get("entered") or any(s.kind in ("model", "agent") for s in inner)
    return not (is_repeated or is_entered or declared == "local")


def _leads_away(response: Response | None) -> bool:
    """A call matches whatever host it was recorded with, so only a path is known to stay."""
    if response is None or not 300 <= response.status < 400:
        return False
    places = [value for name, value in response.headers if name.lower() == "location"]
    return not all(re.match(r"/(\w|$)", place) for place in places)
