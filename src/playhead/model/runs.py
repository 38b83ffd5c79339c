"""A run, and everything that was recorded of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from playhead.model.edits import Rewrite
from playhead.model.steps import Step

if TYPE_CHECKING:
    from playhead.protocol import RunExtra
else:
    RunExtra = dict[str, Any]

RunStatus = Literal["running", "ok", "error", "interrupted", "diverged", "blocked"]
# What one run is in each host other than a web server, by the `protocol` of its entry.
UNITS = {"streamlit": "rerun", "gradio": "event", "celery": "task", "ipython": "cell"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Program:
    """How to start the user's code again."""

    command: tuple[str, ...]
    cwd: str
    # Where the run is one call inside a program, that call: `{"kind": "function", "target":
    # "module:function", "args": [...], "kwargs": {...}}`, with tagged values. Where it is one
    # request, rerun, event, task or cell of the host that `command` starts, the kind is "request".
    entry: dict[str, Any] | None = None

    @classmethod
    def from_json(cls, named: dict[str, Any]) -> Program:
        return cls(command=tuple(named["command"]), cwd=named["cwd"], entry=named.get("entry"))

    @property
    def target(self) -> str | None:
        """The `module:function` to import, if that is how it starts."""
        return (self.entry or {}).get("target")

    @property
    def start_up(self) -> str | None:
        """For a request to a server, the run of that server's own process, which a replay needs."""
        match self.entry:
            case {"kind": "request", "start_up": {"run": str(run_id)}}:
                return run_id
        return None

    @property
    def builds_on(self) -> list[str]:
        """The runs that left something in the host's memory, which a replay needs too."""
        named = (each for n in ("earlier", "borrowed") for each in (self.entry or {}).get(n, ()))
        return [each for each in named if isinstance(each, str)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """The facts about one run as a whole, without its steps."""

    id: str
    name: str = ""
    status: RunStatus = "running"
    started_at: float | None = None  # Seconds since the epoch.
    ended_at: float | None = None
    exit_code: int | None = None  # Negative for a signal. None if the run is not a whole process.
    parent_run: str | None = None
    parent_step: int | None = None  # The number, in the parent, of the step that was forked.
    session: str | None = None
    user: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)  # Those that the program attached.
    result: Any = None  # What a recorded function returned, as tagged JSON.
    reason: str | None = None  # Why it failed, diverged or was blocked.
    problems: tuple[str, ...] = ()  # What is missing from the recording. Empty if it is whole.
    program: Program | None = None
    imported: str | None = None  # The format it came in. Its program is then never started.
    # `interpreter`, `python`, `packages`, `git_commit`, `git_changes`, and `credentials`: the
    # names, never the values, of the variables that held keys.
    environment: dict[str, Any] = field(default_factory=dict)
    edits: tuple[str, ...] = ()  # What a fork changed, as the flags that would do it again.
    rewrites: tuple[Rewrite, ...] = ()
    extra: RunExtra = field(default_factory=RunExtra)  # Plain JSON that one feature keeps.

    @property
    def is_trusted(self) -> bool:
        """Whether the modules and addresses that it names all come from this machine's own runs."""
        return not (self.imported or self.extra.get("from_import"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Draw:
    """One reading of the clock, a uuid or a random value."""

    scope: str | None  # The enclosing tool step.
    site: str  # Strand, function and source of entropy.
    at: float
    value: Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Printed:
    """One write to stdout."""

    scope: str | None  # The enclosing tool step.
    data: bytes
    strand: str = ""

    def place(self) -> dict[str, Any]:
        """Return the fields that say where it was written, as they are stored."""
        return {"scope": self.scope, **({"strand": self.strand} if self.strand else {})}

    @classmethod
    def at(cls, place: Mapping[str, Any], data: bytes) -> Printed:
        return cls(scope=place.get("scope"), strand=str(place.get("strand", "")), data=data)


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    """A run with its steps, its clock and random values, and its output."""

    run: Run
    steps: tuple[Step, ...] = ()  # In order of `n`.
    draws: tuple[Draw, ...] = ()
    printed: tuple[Printed, ...] = ()

    @property
    def stdout(self) -> str:
        return b"".join(p.data for p in self.printed).decode(errors="replace")
