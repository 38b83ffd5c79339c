"""The state of one local job, which its threads change and any number of readers wait on."""

from __future__ import annotations

import copy
import threading
from typing import Any

from playhead.executor.choices import Choice
from playhead.executor.experiments.experiment import Experiment
from playhead.executor.experiments.shapes import PreviewDocument, TrialDocument
from playhead.executor.experiments.spec import JobSpec
from playhead.executor.experiments.tally import total_cost
from playhead.executor.jobs.interface import ENDED, JobDocument, QuestionDocument
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, Invocation, Step
from playhead.model.values import command_line, plain
from playhead.replay.decisions import Refuse
from playhead.replay.refusals import describe


def queued(job: str, spec: JobSpec, preview: PreviewDocument) -> JobDocument:
    return {
        "id": job,
        "version": 1,
        "status": "queued",
        "spec": spec.to_json(),
        "command": preview["command"],
        "progress": {
            "done": 0,
            "total": preview["runs"],
            "cost_usd": 0.0,
            "estimate_usd": preview["cost_usd"],
        },
        "trials": [],
        "notes": [],
        "question": None,
        "result": None,
        "error": None,
    }


def question_about(call: Step, refusal: Refuse, number: int) -> QuestionDocument:
    detail = call.detail
    return {
        "id": number,
        "call": command_line(detail.asked) if call.kind == "process" else describe(call),
        "target": refusal.target or call.name,
        "arguments": plain(detail.arguments) if isinstance(detail, Invocation) else None,
        "source": call.source,
        "offers_sandbox": call.kind in CALLS,
    }


def require_offered(choice: Choice, question: QuestionDocument) -> None:
    if choice.action == "sandbox" and not question.get("offers_sandbox"):
        raise PlayheadError(
            f"{question['call']} cannot be run in the sandbox here.",
            "Only a tool or a process can, and on a worker only if `allow` in its configuration "
            "has sandbox. Give another answer.",
        )


class JobState:
    def __init__(self, experiment: Experiment) -> None:
        self.cancelled = threading.Event()
        self._changed = threading.Condition()
        self._choice: Choice | None = None
        self._questions = 0
        self._document = queued(experiment.bench.job, experiment.spec, experiment.preview)

    @property
    def has_ended(self) -> bool:
        return self._document["status"] in ENDED

    def read(self, after: int = 0, timeout: float = 0) -> JobDocument:
        with self._changed:
            self._changed.wait_for(
                lambda: self._document["version"] > after or self.has_ended, timeout
            )
            return copy.deepcopy(self._document)

    def change(self, **fields: Any) -> None:
        with self._changed:
            self._document.update(fields)  # type: ignore[typeddict-item]
            self._document["version"] += 1
            self._changed.notify_all()

    def start(self) -> bool:
        """False if it was cancelled while it stood in the queue."""
        with self._changed:
            if not self.has_ended:
                self.change(status="running")
            return not self.has_ended

    def cancel(self) -> None:
        with self._changed:
            self.cancelled.set()
            if self._document["status"] == "queued":
                self.change(status="cancelled")
            self._changed.notify_all()

    def add_note(self, message: str) -> None:
        with self._changed:
            self.change(notes=[*self._document["notes"], message])

    def add_trial(self, trial: TrialDocument) -> None:
        with self._changed:
            trials = [*self._document["trials"], trial]
            so_far = {"done": len(trials), "cost_usd": total_cost(trials)}
            self.change(trials=trials, progress={**self._document["progress"], **so_far})

    def ask(self, call: Step, refusal: Refuse) -> Choice:
        with self._changed:
            self._choice, self._questions = None, self._questions + 1
            question = question_about(call, refusal, self._questions)
            if not self.has_ended:
                self.change(status="waiting", question=question)
            self._changed.wait_for(
                lambda: self._choice or self.cancelled.is_set() or self.has_ended
            )
            return self._choice or Choice("stop")

    def answer(self, choice: Choice, question: int | None) -> None:
        with self._changed:
            if not self._document["question"] or question not in (None, self._questions):
                raise PlayheadError("The job is not waiting for an answer to that question.")
            require_offered(choice, self._document["question"])
            self._choice = choice
            self.change(status="running", question=None)
