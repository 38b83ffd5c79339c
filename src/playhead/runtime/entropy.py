"""Clocks, uuids and random values that the user's own code reads.

They go on a side tape, keyed by enclosing tool, call site and occurrence, so that a prompt with
the time in it replays. What libraries read stays real: their timeouts and retries must work.
"""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Callable
from functools import update_wrapper
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from playhead.runtime import skew
from playhead.runtime.context import Where, contained, current, process, warn
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.runs import now
from playhead.runtime.stack import is_playheads, is_user_code, is_user_file

if TYPE_CHECKING:
    from playhead.protocol import Draw

_MOST_PER_SITE = 20_000  # Past this, a site is a busy loop or a simulation, and stays real.
# They draw on behalf of their caller: `random.choice`, and a pydantic model's `default_factory`.
_GO_BETWEENS = ("random", "pydantic.main")
_LIKE_USERS: set[str] = set()  # Libraries' modules whose draws are replayed.


def replay_draws(*modules: str) -> None:
    """Record the clock readings, uuids and random values of these modules, as the user's own are.

    It is for a framework that puts the time or an id into a prompt, or makes up a session's id.
    """
    _LIKE_USERS.update(modules)


def install() -> None:
    """Hook the clocks, and `datetime`, `uuid`, `random` and `tempfile` once they are imported."""
    if "skew" in process.handshake:
        skew.install()
    for name in ("time", "time_ns"):
        _Source(time, name)
    for name in ("monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns"):
        _Stopwatch(time, name)
    for name, place in (
        ("localtime", 0),
        ("gmtime", 0),
        ("ctime", 0),
        ("asctime", 0),
        ("strftime", 1),
    ):
        _Calendar(time, name, place)
    when_imported("datetime", _install_datetime)
    when_imported("uuid", _install_uuid)
    when_imported("random", _install_random)
    when_imported("tempfile", _install_tempfile)


def _is_a_librarys(frame: FrameType | None) -> bool:
    """Return whether a library reads the value, and not the user's code.

    Nearly every reading is, and an event loop makes several for each callback.
    """
    if frame is None:
        return True
    module = frame.f_globals.get("__name__")
    return not (
        is_user_file(frame.f_code.co_filename) or module in _GO_BETWEENS or module in _LIKE_USERS
    )


def _site(frame: FrameType | None, source: str) -> tuple[Where, str] | None:
    """Return the place and the call site's name for a draw, or None if it stays real."""
    while frame and not is_user_code(frame.f_code, frame.f_globals):
        if (module := frame.f_globals.get("__name__")) in _LIKE_USERS:
            break
        if module not in _GO_BETWEENS:
            return None
        frame = frame.f_back
    where = current()
    if where is None or frame is None:
        return None
    # No line number and no directory, so that it outlasts an edit above it and a move.
    code = frame.f_code
    file = code.co_filename.rpartition("/")[2]
    is_cell = file.partition(".")[0].isdigit() or file.startswith("<ipython-input-")
    if code.co_name == "<module>" or is_cell:
        file = frame.f_globals.get("__name__", "")
    site = f"{file}:{code.co_name}:{source}"
    return (where, site) if where.run.occurrence(site) < _MOST_PER_SITE else None


@contained
def _draw(where: Where, site: str, fresh: Any) -> Any:
    """Report a draw, and return the recorded value, or None if the fresh one stands."""
    site = f"{where.strand}|{site}"
    draw: Draw = {"t": "draw", "scope": where.tool, "site": site, "value": fresh, "at": now()}
    return where.run.send(draw).record.get("value")


class _Source:
    """Replaces a function that reads a clock or a random value.

    Not a function: like the built-in that it replaces, it must not bind as a class attribute.
    """

    def __init__(self, owner: Any, name: str, rebuild: Callable[[Any], Any] | None = None) -> None:
        self._real, self._name, self._rebuild = getattr(owner, name), name, rebuild
        update_wrapper(self, self._real)
        setattr(owner, name, self)

    def __reduce__(self) -> str:
        return self._name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        fresh = self._real(*args, **kwargs)
        caller = sys._getframe().f_back
        if _is_a_librarys(caller):
            return fresh
        site = _site(caller, f"{self._name}{args[0] if args else ''}")
        if site is None:
            return fresh
        value = _draw(*site, str(fresh) if self._rebuild else fresh)
        if value is None:
            return fresh
        return self._rebuild(value) if self._rebuild else value


class _Stopwatch(_Source):
    """Replaces a monotonic clock.

    Only differences mean anything, so fresh readings carry on from the last recorded one.
    """

    _offset: float = 0

    def __call__(self) -> Any:
        real = self._real()
        caller = sys._getframe().f_back
        if _is_a_librarys(caller):
            return real
        site = _site(caller, self._name)
        if site is None:
            users = self._offset and caller and is_user_code(caller.f_code, caller.f_globals)
            return real + self._offset if users else real
        value = _draw(*site, real + self._offset)
        if value is None:
            return real + self._offset
        self._offset = value - real
        return value


class _Calendar(_Source):
    """A function of `time` that reads the clock when its argument is left out."""

    def __init__(self, owner: Any, name: str, place: int) -> None:
        super().__init__(owner, name)
        self._place = place
        self._takes_struct = name in ("asctime", "strftime")

    def __call__(self, *args: Any) -> Any:
        if len(args) == self._place:
            caller = sys._getframe().f_back
            fresh = now() + skew.seconds_ahead(caller, of_date=True)
            site = _site(caller, self._name)
            seconds = (site and _draw(*site, fresh)) or fresh
            args = (*args, time.localtime(seconds) if self._takes_struct else seconds)
        return self._real(*args)


def _install_uuid(uuid: ModuleType) -> None:
    for name in ("uuid1", "uuid4", "uuid6", "uuid7", "uuid8"):
        if hasattr(uuid, name):
            _Source(uuid, name, uuid.UUID)


def _install_random(random: ModuleType) -> None:
    """Hook `random`.

    Every function of the module gets its bits from these two methods of one hidden generator.
    """
    for name in ("random", "getrandbits"):
        setattr(random, name, _Source(random._inst, name))


def _install_tempfile(tempfile: ModuleType) -> None:
    """Hook the names that `tempfile` makes up.

    A temporary name ends up in prompts and commands whoever asks, so a library's counts too.
    """

    def name(draw_name: Any, names: Any) -> Any:
        fresh, where, frame = draw_name(names), current(), sys._getframe(2)
        if where is None or frame.f_code.co_name == "_get_default_tempdir":
            return fresh
        # A name may be drawn in an opener, which the private view calls.
        while frame.f_back and (
            frame.f_globals is vars(tempfile) or is_playheads(str(frame.f_globals.get("__name__")))
        ):
            frame = frame.f_back
        site = f"{frame.f_globals.get('__name__')}:tempfile"
        is_kept = where.run.occurrence(site) < _MOST_PER_SITE
        return (is_kept and _draw(where, site, fresh)) or fresh

    patch(tempfile._RandomNameSequence, "__next__", name)


def _install_datetime(module: ModuleType) -> None:
    """Replace `now` inside the real type: a subclass breaks pickle, sqlite3, PyYAML and pandas."""
    datetime = module.datetime
    members = gc.get_referents(datetime.__dict__)[0]

    def replacement(name: str) -> Any:
        real = members[name]

        def read(cls: Any, *args: Any, **kwargs: Any) -> Any:
            fresh = real.__get__(None, cls)(*args, **kwargs)
            if "skew" in process.handshake:
                ahead = skew.seconds_ahead(sys._getframe().f_back, of_date=True)
                fresh += module.timedelta(seconds=ahead)
            site = _site(sys._getframe().f_back, name)
            value = site and _draw(*site, fresh.isoformat())
            if not value:
                return fresh
            moment = cls.fromisoformat(value)
            if (moment.tzinfo is None) != (fresh.tzinfo is None):
                return fresh
            return moment.astimezone(fresh.tzinfo) if fresh.tzinfo else moment

        read.__name__, read.__doc__ = name, real.__doc__
        return classmethod(read)

    try:
        import ctypes

        modified = ctypes.pythonapi.PyType_Modified
    except (ImportError, AttributeError):
        warn("this Python has no ctypes, so datetime.now() is not recorded.")
        return
    originals = {name: members[name] for name in ("now", "utcnow")}
    members.update({name: replacement(name) for name in originals})
    modified(ctypes.py_object(datetime))
    if not hasattr(datetime.now, "__func__") or type(datetime.now()) is not datetime:
        members.update(originals)
        modified(ctypes.py_object(datetime))
        warn("datetime.now() cannot be recorded in this Python.")
