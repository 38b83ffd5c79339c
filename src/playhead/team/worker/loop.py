"""The worker's main loop: sends heartbeats, takes jobs while it has room, and stops cleanly."""

from __future__ import annotations

import signal
import time
from contextlib import suppress
from types import FrameType

from playhead.model.errors import PlayheadError
from playhead.team import protocol
from playhead.team.client.http import Away, Server, ServerError, explained, post
from playhead.team.worker.attempt import JobAttempt, log
from playhead.team.worker.config import Configuration, WorkerProgram
from playhead.team.worker.policy import WorkerPolicy
from playhead.workspace.settings import load_settings

_LAST_WORDS_SECONDS = 10  # After its trials were cut off, for the server to hear of it.
_BEAT_TIMEOUT = 10


class Worker:
    """Takes jobs from a team's server and runs each as a `JobAttempt`."""

    def __init__(self, server: Server, configuration: Configuration) -> None:
        self._server, self._configuration = server, configuration
        self._attempts: list[JobAttempt] = []
        self._id: int | None = None
        self._pause = 1.0
        self._cut_at: float | None = None  # Set once it is to stop.
        self._is_away = self._has_said_stopping = False

    def run(self) -> None:
        """Work until SIGTERM or Ctrl-C. Raise `PlayheadError` if the server refuses the token."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        try:
            while self._goes_on():
                time.sleep(self._turn())
        finally:
            for attempt in self._attempts:
                attempt.abandon()
            for attempt in self._attempts:
                attempt.thread.join(2)
            if self._id is not None:
                with suppress(PlayheadError):
                    self._server.request("DELETE", f"/v1/workers/{self._id}", timeout=5)
        log.info("the worker has stopped.")

    def _stop(self, number: int, frame: FrameType | None) -> None:
        now, is_first = time.monotonic(), self._cut_at is None
        self._cut_at = min(self._cut_at or now, now) + self._configuration.stop_seconds * is_first

    def _goes_on(self) -> bool:
        self._attempts = [attempt for attempt in self._attempts if attempt.thread.is_alive()]
        for attempt in self._attempts:
            attempt.keep_time()
        if self._cut_at is None:
            return True
        if self._attempts and not self._has_said_stopping:
            self._has_said_stopping = True
            seconds = self._configuration.stop_seconds
            log.info(f"stopping. Running trials get {seconds:g} s; signal again to cut them off.")
        late = time.monotonic() - self._cut_at
        for attempt in self._attempts:
            attempt.wind_down()
            if late >= 0:
                attempt.cut("stop")
        return bool(self._attempts) and late < _LAST_WORDS_SECONDS

    def _turn(self) -> float:
        """Send one heartbeat, registering first if needed.

        Return the seconds to wait for the next.
        """
        try:
            took = self._beat(self._id or self._introduce())
        except Away as away:
            if not self._is_away:
                log.warning(f"{away.message} Jobs go on, and it is tried again.")
            self._is_away = True
            return min(away.retry_after or self._pause, 3 * self._pause)
        except ServerError as error:
            if error.status != 404 or self._id is None:
                raise explained(self._server, error) from None
            log.warning("the server took this worker for dead. It starts afresh.")
            self._id = None
            for attempt in self._attempts:
                attempt.abandon()
            return 0
        if self._is_away:
            log.info("the server answers again.")
        self._is_away = False
        return 0 if took else self._pause

    def _introduce(self) -> int:
        name, offers = self._configuration.name, list(map(_offer, self._configuration.programs))
        introduction: protocol.Introduction = {"name": name, "offers": offers}
        welcome: protocol.Welcome = post(self._server, "/v1/workers", introduction, _BEAT_TIMEOUT)
        self._id, self._pause = welcome["worker"], welcome["beat_seconds"]
        log.info(f"the worker {name} takes jobs from {self._server.url}.")
        return self._id

    def _beat(self, worker: int) -> bool:
        """Send a heartbeat and act on the answer. Return whether a job was taken."""
        has_room = self._cut_at is None and len(self._attempts) < self._configuration.jobs
        beat: protocol.Beat = {"leases": [a.lease for a in self._attempts], "has_room": has_room}
        path = f"/v1/workers/{worker}/beats"
        orders: protocol.Orders = post(self._server, path, beat, _BEAT_TIMEOUT)
        for attempt in self._attempts:
            if instruction := orders["held"].get(attempt.lease):
                attempt.follow(instruction)
            else:
                attempt.abandon()
        if assignment := orders["assignment"]:
            spec = assignment["spec"]
            log.info(f"job {assignment['job']} is taken: {spec['kind']} of {spec['run']}.")
            self._attempts.append(JobAttempt(self._server, self._configuration, assignment))
        return assignment is not None


def _offer(program: WorkerProgram) -> protocol.Offer:
    allow = WorkerPolicy(program.allow, load_settings(program.directory)).permits
    return {"name": program.match["name"], "tags": program.match["tags"], "allow": allow}
