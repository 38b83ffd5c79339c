"""One attempt at one job: fetches its run, starts a runner, and relays the runner's news."""

from __future__ import annotations

import logging
import math
import shutil
import tempfile
import threading
import time
from contextlib import closing, suppress
from typing import Literal
from urllib.parse import quote

from playhead.archive.store import Archive, RunFilter
from playhead.exporters.files import labelled
from playhead.model.errors import PlayheadError
from playhead.redact.pushes import Redaction
from playhead.team import protocol
from playhead.team.client.http import GivenUp, Server, ServerError, persist, post
from playhead.team.client.ledger import redaction_key
from playhead.team.client.pull import pull
from playhead.team.client.push import push
from playhead.team.worker import runner
from playhead.team.worker.config import Configuration
from playhead.team.worker.runner import RunnerProcess
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

log = logging.getLogger("playhead.team.worker")
_GRACE_SECONDS = 8  # For a runner to stop its trials, which get 4.
# Why its trials are cut off: a person said so, its time is up, or the worker is stopping.
Cut = Literal["cancel", "time", "stop"]


class JobAttempt:
    """Executes one assigned job in a thread of its own, which starts at once.

    The worker's thread calls the public methods.
    """

    def __init__(
        self, server: Server, configuration: Configuration, assignment: protocol.Assignment
    ) -> None:
        self.job, self.lease = assignment["job"], assignment["lease"]
        self._server, self._configuration, self._assignment = server, configuration, assignment
        self._runner: RunnerProcess | None = None
        self._cut: Cut | None = None
        self._cut_at = self._ends_at = math.inf
        self._winding_down = self._may_write = self._is_asking = self._is_ending = False
        self._answered = 0
        self._abandoned = threading.Event()
        self._pushed: set[str] = set()
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def follow(self, instruction: protocol.Instruction) -> None:
        """Act on the server's instruction: cancel the job, or pass a new answer to the runner."""
        answer = instruction["answer"]
        if instruction["cancel"]:
            self.cut("cancel")
        elif answer and answer["question"] > self._answered:
            self._answered, self._is_asking = answer["question"], False
            self._say(answer)

    def keep_time(self) -> None:
        """Stop the job when its time is up, and kill a runner that has not stopped when told to."""
        if time.monotonic() > self._ends_at:
            self.cut("time")
        if self._runner and time.monotonic() > self._cut_at + _GRACE_SECONDS:
            self._runner.kill()

    def wind_down(self) -> None:
        """Let the running trials end but start no more. Stop at once if one waits for a person."""
        if not self._winding_down:
            self._winding_down = True
            self._say(runner.WIND_DOWN)
        if self._is_asking:
            self.cut("stop")

    def cut(self, why: Cut) -> None:
        """Tell the runner to stop its trials now. Only the first reason counts."""
        if self._cut is None:
            self._cut, self._cut_at = why, time.monotonic()
            self._say(runner.CANCEL)

    def abandon(self) -> None:
        """Kill the runner and stop reporting, because the job is no longer this worker's."""
        if not (self._abandoned.is_set() or self._is_ending):
            log.warning(f"job {self.job} is no longer this worker's, so its trials are stopped.")
        self._abandoned.set()
        if self._runner:
            self._runner.kill()

    def _say(self, message: object) -> None:
        if self._runner:
            self._runner.say(message)

    def _work(self) -> None:
        try:
            ending = self._in_a_workspace()
        except GivenUp:
            return
        except PlayheadError as error:
            ending = _ending("failed", error.message, error.hint)
        except Exception as error:  # Such as a full disk. Another worker may do better.
            log.exception(f"job {self.job} failed in the worker.")
            ending = _ending("lost", f"failed with {type(error).__name__}")
        self._is_ending = True
        with suppress(GivenUp, ServerError):  # Unheard, it counts as lost at the next beat.
            self._report({"ending": ending})
            log.info(f"job {self.job} {_told(ending)}")

    def _in_a_workspace(self) -> protocol.JobEnding:
        home = self._configuration.workspace
        path = tempfile.mkdtemp(prefix=f"{quote(self.job, safe='')}-", dir=home)
        try:
            self._archive = Archive.open(Workspace(path))
            return self._executed(path)
        finally:
            if self._may_write and not self._pushed_the_rest():
                log.warning(
                    f"what job {self.job} did last is in: PLAYHEAD_DIR={path} playhead list"
                )
            else:
                shutil.rmtree(path, ignore_errors=True)

    def _executed(self, path: str) -> protocol.JobEnding:
        run = self._assignment["spec"]["run"]
        runs = [run, *filter(None, [self._assignment["spec"].get("against")])]
        persist(lambda: pull(self._server, self._archive, runs), self._abandoned)
        parent = self._archive.load(run).run
        program = self._configuration.program_for(parent)
        key = redaction_key(Workspace(self._configuration.workspace))
        self._redaction = Redaction(load_settings(program.directory), key)
        self._family = parent.session or parent.id
        job_input = runner.JobInput(
            assignment=self._assignment,
            configuration=self._configuration,
            program=program,
            workspace=path,
        )
        self._ends_at = time.monotonic() + 60 * self._configuration.limits.minutes
        with closing(RunnerProcess(job_input)) as process:
            self._runner = process
            if self._abandoned.is_set():
                raise GivenUp
            if self._cut or self._winding_down:  # It came before there was anyone to tell.
                process.say(runner.CANCEL if self._cut else runner.WIND_DOWN)
            while (news := process.news()) and "ending" not in news:
                # The time that the server takes, or is away, is not the job's.
                left, self._ends_at = self._ends_at - time.monotonic(), math.inf
                self._pass_on(news)
                self._ends_at = time.monotonic() + left
                process.say(runner.HEARD)
        return self._meaning(news["ending"] if news else None)

    def _pass_on(self, news: protocol.News) -> None:
        if "trial" in news:
            self._report({})  # If the job is another's by now, so is this trial.
            self._push(news["trial"])
        self._is_asking |= "asking" in news
        self._report(news)
        self._may_write |= "may_write" in news

    def _meaning(self, ending: protocol.JobEnding | None) -> protocol.JobEnding:
        """Return the ending to report. A runner knows that it was stopped, but not why."""
        if self._abandoned.is_set():
            raise GivenUp
        if ending and ending["stopped"] != "cancelled":
            return ending
        if self._cut == "cancel":
            return {"how": "ended", "stopped": "cancelled", "error": None}
        if self._cut == "time":
            minutes = self._configuration.limits.minutes
            return _ending(
                "failed",
                f"The job was stopped at this worker's limit of {minutes:g} minutes.",
                "Its finished trials are kept. The limit is `minutes` in the worker's [limits].",
            )
        if self._cut == "stop":
            return _ending("lost", "was stopped") if self._may_write else _ending("returned")
        return _ending("returned") if ending else _ending("lost", "lost the job's process")

    def _push(self, run: str) -> None:
        self._archive.ingest()
        copies = self._redaction.of(self._family, [labelled(self._archive, run)])
        persist(lambda: push(self._server, copies), self._abandoned)
        self._pushed.add(run)

    def _pushed_the_rest(self) -> bool:
        """Push the trials that are not yet pushed, and return whether that succeeded.

        A trial that was cut off may have written, so people have to be able to see it.
        """
        try:
            self._archive.ingest()
            forks = RunFilter(parent_run=self._assignment["spec"]["run"], limit=None)
            for run in {each.id for each in self._archive.runs(forks)} - self._pushed:
                self._push(run)
        except (GivenUp, PlayheadError):
            return False
        return True

    def _report(self, news: protocol.News) -> None:
        path, report = f"/v1/jobs/{quote(self.job, safe='')}/reports", {**news, "lease": self.lease}
        try:
            persist(lambda: post(self._server, path, report), self._abandoned)
        except ServerError as error:
            if error.status not in (404, 409):
                raise
            self.abandon()
            raise GivenUp from None


def _ending(
    how: Literal["failed", "returned", "lost"], message: str = "", hint: str | None = None
) -> protocol.JobEnding:
    return {
        "how": how,
        "stopped": None,
        "error": {"message": message, "hint": hint} if message else None,
    }


def _told(ending: protocol.JobEnding) -> str:
    if error := ending["error"]:
        subject = "was given up: the worker" if ending["how"] == "lost" else "failed:"
        return f"{subject} {error['message'].rstrip('.')}."
    if ending["how"] == "returned":
        return "is back in the queue."
    return "was cancelled." if ending["stopped"] == "cancelled" else "is done."
