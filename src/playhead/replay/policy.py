"""What a replay or fork may really do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from playhead.model.steps import Exchange, Invocation, Step
from playhead.model.values import plain

Condition = Callable[[Mapping[str, Any]], bool]
_SAFE_METHODS = ("GET", "HEAD")


@dataclass(frozen=True, slots=True)
class Permit:
    target: str  # A tool's name, `http:HOST`, `net:HOST`, `db:NAME` or `all`.
    condition: Condition | None = None  # Over the tool's arguments.


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    permits: tuple[Permit, ...] = ()
    rerun: frozenset[str] = frozenset()
    stubs: Mapping[str, str] = field(default_factory=dict)  # By target, as the user typed them.

    def allows(self, *targets: str, arguments: Any = None) -> bool:
        named = arguments if isinstance(arguments, dict) else {}
        return any(
            permit.target in ("all", *targets) and (not permit.condition or permit.condition(named))
            for permit in self.permits
        )

    def may_run(self, call: Step) -> bool:
        if isinstance(call.detail, Invocation):
            return (
                not writes(call)
                or call.name in self.rerun
                or self.allows(call.name, arguments=plain(call.detail.arguments))
            )
        return not writes(call) or self.allows(*targets(call))

    def stub_for(self, call: Step) -> str | None:
        return next((self.stubs[name] for name in targets(call) if name in self.stubs), None)


def writes(step: Step) -> bool:
    """Whether it may change the world. A tool of unknown class is taken to."""
    if isinstance(step.detail, Exchange):
        return step.kind == "http" and step.detail.asked.method not in _SAFE_METHODS
    return step.kind == "tool" and step.detail.tool_class in ("write", "unknown")


def is_local(step: Step) -> bool:
    """Whether it is a tool that changes only the program's own memory."""
    return isinstance(step.detail, Invocation) and step.detail.tool_class == "local"


def targets(call: Step) -> tuple[str, ...]:
    """The names by which `--allow` and `--stub` can mean this call. The first is the usual one."""
    if isinstance(call.detail, Invocation):
        return (call.name,)
    address = urlsplit(call.detail.asked.url)
    return tuple(
        f"{kind}:{host}" for kind in ("http", "net") for host in (address.hostname, address.netloc)
    )
