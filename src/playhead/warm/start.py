"""Starts a program warm where it can be, and cold where it cannot.

This process has a keeper for each program that it has started lately. A template is only made for
a second execution, or inside `expecting_more`, so a single replay or fork pays for none.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from playhead.model.errors import PlayheadError
from playhead.sandbox.cold import start_cold
from playhead.sandbox.entry import Entry
from playhead.sandbox.start import Process, StartCold
from playhead.warm.keeper import Keeper
from playhead.warm.template import Recipe, Template
from playhead.workspace import handshake
from playhead.workspace.proxy_variables import restore
from playhead.workspace.terminal import STREAMS

if TYPE_CHECKING:
    from playhead.protocol import Mismatch

VARIABLE = "PLAYHEAD_START"
_CHOICES = ("warm", "cold", "explain")
_MOST_KEEPERS = 4
# A template that fails to fit twice within this time is cut short. Once is usually an edit.
_SOON_SECONDS = 15
# Among one job's executions, for how long a look at the installed files holds. They are thousands.
_UNCHANGED_SECONDS = 1
# The parts of a handshake that the runtime does not read while it installs its hooks.
_OF_ONE_RUN = (
    *("run", "workspace", "streams", "entry", "channel", "sandbox", "is_fork", "request"),
    *("controlled", "observed", "given_input", "trusted", "proxy"),
)
_PYTHON = r"python[\d.]*t?"
# Installers write the second form where the interpreter's path is long.
_SCRIPT = rf"#!(?:(?:/usr/bin/env )?\S*{_PYTHON}\n|/bin/sh\n'''exec' \S*{_PYTHON}['\"]? )".encode()

_lock = threading.Lock()
_keepers: dict[str, Keeper] = {}  # The one that was used last is last.
_missed_at: dict[str, float] = {}
_expecting: list[float] = []  # When each block of `expecting_more` began.


@contextlib.contextmanager
def expecting_more() -> Iterator[None]:
    """Within the block, make a program's template while its first execution runs."""
    _expecting.append(began := time.monotonic())
    try:
        yield
    finally:
        _expecting.remove(began)


@atexit.register
def _kill_templates() -> None:
    for keeper in list(_keepers.values()):
        keeper.kill()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_keepers.clear)  # Their threads are gone.


class WarmStart:
    """Starts one execution. Call it as `start_cold`.

    `target` is the program's function, if the command does not name it. `has_begun` says whether
    the program has come to its first call.
    """

    def __init__(
        self, target: str | None, cancel: threading.Event, has_begun: Callable[[], bool]
    ) -> None:
        self._how = "cold"
        self._target, self._cancel, self._has_begun = target, cancel, has_begun
        self._listener: threading.Thread | None = None

    def __call__(
        self, command: Sequence[str], environ: Mapping[str, str], entry: Entry | None, **given: Any
    ) -> Process:
        message = json.loads(environ[handshake.VARIABLE])
        length = _length_of_python(command)
        if why := _always_cold(message, length):
            self._how = f"cold: {why}"
            return start_cold(command, environ, entry, **given)
        self._environ, own = environ, dict(environ)
        restore(own)  # As the runtime does first. Each run has a proxy of its own.
        self._recipe = Recipe(
            command=command[:length],
            cwd=given["cwd"],
            environ=own,
            handshake=message,
            terminal=_terminal(given),
        )
        self._key = _key_of(self._recipe, self._target)
        self._level = entry.level if entry else None
        while True:
            keeper, is_scout = self._keeper()
            if is_scout:
                return self._scout(keeper, command, entry, given)
            if entry and (process := self._fork(keeper, command[length:], entry, given)):
                return process
            if not keeper.is_over:
                self._how = f"cold: {keeper.limit or 'there is no template'}"
                return start_cold(command, environ, entry, **given)

    def explain(self) -> None:
        """Once the execution has ended: say how it was started, if the user has asked."""
        if os.environ.get(VARIABLE) == "explain":
            if self._listener:
                self._listener.join(0.2)
            os.write(2, f"playhead: the start was {self._how}.\n".encode(errors="replace"))

    def _keeper(self) -> tuple[Keeper, bool]:
        """Return the program's keeper, and whether it is new and has this execution as scout."""
        with _lock:
            keeper = found = _keepers.pop(self._key, None)
            if keeper is None or keeper.is_over:
                keeper = Keeper(self._recipe, self._level, self._has_begun)
            _keepers[self._key] = keeper
            oldest = _keepers.pop(next(iter(_keepers))) if len(_keepers) > _MOST_KEEPERS else None
        if oldest:
            with oldest.changed:
                oldest.end()
        if _expecting:
            with keeper.changed:
                keeper.want()
        return keeper, keeper is not found

    def _scout(
        self, keeper: Keeper, command: Sequence[str], entry: Entry | None, given: dict[str, Any]
    ) -> Process:
        self._how = "cold: it was the first"
        try:
            with self._reports(keeper, None) as reports:
                message = self._recipe.handshake | {"reports": reports}
                environ = handshake.environment(self._environ, message)
                return start_cold(command, environ, entry, pass_fds=[reports], **given)
        except BaseException:
            with keeper.changed:
                keeper.end()
            raise

    def _fork(
        self, keeper: Keeper, arguments: Sequence[str], entry: Entry, given: dict[str, Any]
    ) -> Process | None:
        """Wait for the template, and have it fork. Return None if there is none that fits."""
        with keeper.changed:
            keeper.want()
            while keeper.level in (None, entry.level) and not keeper.is_ready:
                if keeper.is_over or keeper.has_nothing:
                    return None
                if self._cancel.is_set():
                    raise StartCold
                keeper.changed.wait(0.05)
            if keeper.level != entry.level or keeper.template is None:
                return None
            self._how = f"warm in part: {keeper.limit}" if keeper.limit else "warm"
            with self._reports(keeper, keeper.template) as reports:
                fds = [reports, *(given[name] for name in STREAMS)]
                now = time.monotonic()
                since = max(now - _UNCHANGED_SECONDS, max(_expecting, default=now))
                forked = keeper.template.fork(arguments, self._recipe.environ, entry, fds, since)
        try:
            if forked.has_started():
                return forked
        except StartCold:
            self._how = "cold: the forked process could not enter the sandbox"
            raise
        with keeper.changed:
            keeper.end()
        return None

    @contextlib.contextmanager
    def _reports(self, keeper: Keeper, template: Template | None) -> Iterator[int]:
        """Yield the pipe on which the execution reports. The scout comes from no template."""
        ours, theirs = os.pipe()
        listen = partial(self._listen, ours, keeper, template)
        self._listener = threading.Thread(target=listen, daemon=True)
        self._listener.start()
        try:
            yield theirs
        finally:
            os.close(theirs)

    def _listen(self, pipe: int, keeper: Keeper | None, template: Template | None) -> None:
        with open(pipe, "rb") as lines:
            for line in lines:
                try:
                    report = json.loads(line)
                except ValueError:  # Two threads have written at once.
                    continue
                if keeper and "differs" in report:
                    keeper, template = self._differs(keeper, template, report), None
                elif keeper:
                    with keeper.changed:
                        if "unfit" in report:
                            why = f"importing {report['unfit']} {report['does']}"
                            keeper.stop_before(report["unfit"], why)
                        else:
                            keeper.learn(report)
        if keeper and template is None:
            with keeper.changed:
                keeper.scout = None
                keeper.changed.notify_all()

    def _differs(self, keeper: Keeper, template: Template | None, said: Mismatch) -> Keeper | None:
        """Give up a template that does not fit. Return the keeper that this now scouts for."""
        why = f"{said['why']} before {said['differs']} is imported"
        self._how = f"{'cold' if said['starts_again'] else 'warm in part'}: {why}"
        with keeper.changed:
            if keeper.is_over or keeper.template is not template:
                return None
            last, _missed_at[self._key] = _missed_at.get(self._key), time.monotonic()
            if last and time.monotonic() - last < _SOON_SECONDS:
                keeper.stop_before(said["differs"], why)
                return None
            keeper.end()
        if said["starts_again"]:
            keeper, is_scout = self._keeper()
            return keeper if is_scout else None
        return None


def _always_cold(message: Mapping[str, Any], length: int) -> str | None:
    chosen = os.environ.get(VARIABLE) or "warm"
    if chosen not in _CHOICES:
        raise PlayheadError(f"{VARIABLE} is {chosen!r}.", f"Use one of: {', '.join(_CHOICES)}.")
    reasons = {
        f"{VARIABLE} says so": chosen == "cold",
        "only Linux has warm starts": sys.platform != "linux",
        "the command is neither Python nor a Python script": not length,
        "it is a control replay": "skew" in message,
    }
    return next((why for why, holds in reasons.items() if holds), None)


def _length_of_python(command: Sequence[str]) -> int:
    """Return how many of the words name a Python program, before its arguments. 0 if none do."""
    try:
        with open(command[0], "rb") as file:
            start = file.read(1000)
    except OSError:
        return 0
    if re.match(_SCRIPT, start):
        return 1
    if not (start.startswith(b"\x7fELF") and re.fullmatch(_PYTHON, os.path.basename(command[0]))):
        return 0
    at = 1
    while at < len(command):
        if re.fullmatch(r"-[bBOPqsu]*[cm]", word := command[at]):
            return at + 2
        if re.match(r"-[bBOPqsu]*[cm]|[^-]", word):
            return at + 1
        if not re.fullmatch(r"-[bBOPqsu]+|-[WX].*", word):
            return 0
        at += 2 if word in ("-W", "-X") else 1
    return 0


def _terminal(streams: Mapping[str, Any]) -> dict[str, list[int]]:
    terminals = (name for name in STREAMS if os.isatty(streams[name]))
    return {name: list(os.get_terminal_size(streams[name])) for name in terminals}


def _key_of(recipe: Recipe, target: str | None) -> str:
    """Return all that executions must share to share a template. The hash seed is a variable."""
    environ = {n: value for n, value in recipe.environ.items() if not handshake.is_volatile(n)}
    message = {name: value for name, value in recipe.handshake.items() if name not in _OF_ONE_RUN}
    protocol = recipe.handshake.get("request", {}).get("protocol", "request" in recipe.handshake)
    today = time.localtime()[:3]  # A library may have read it on import.
    parts = recipe.command, target, recipe.cwd, environ, message, protocol, recipe.terminal, today
    return json.dumps(parts, sort_keys=True)
