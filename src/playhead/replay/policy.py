"""The rules for what a replay or fork may really do, from `--allow`, `--rerun` and `--stub`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from playhead.model.http import Request
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain

Condition = Callable[[Mapping[str, Any]], bool]
_SAFE_METHODS = ("GET", "HEAD")
SANDBOX = "sandbox"  # The permit that lets any call run, for as long as it stays inside.
# What an SDK asks of a provider beside its model calls, and what changes nothing there.
_PROVIDER_READS = re.compile(
    r"POST .*(?:/messages/count_tokens|/responses/input_tokens|:countTokens|/count-tokens)"
    r"|POST .*(?::computeTokens|/count-tokens:rawPredict|/api/show|/v1/moderations)"
    r"|POST (?:/guardrail/[^/]+/version/[^/]+/apply|/guardrail-checks/invoke)"
    r"|GET .*/(?:v1\w*/models(?:/.*)?|responses/resp_\w+(?:/input_items)?|api/tags)"
)


@dataclass(frozen=True, slots=True)
class Permit:
    """One `--allow`: a target, and perhaps a condition on the arguments."""

    target: str  # A tool's or program's name, `KIND:WHAT` as in `http:HOST`, `sandbox` or `all`.
    condition: Condition | None = None  # Over the tool's arguments.


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """The calls that the user has allowed, asked to run again, or stubbed."""

    permits: tuple[Permit, ...] = ()
    rerun: frozenset[str] = frozenset()
    stubs: Mapping[str, str] = field(default_factory=dict)  # By target, as the user typed them.

    def allows(self, *targets: str, arguments: Any = None) -> bool:
        """Return whether a permit covers one of the targets. With no targets, only `all` does."""
        named = arguments if isinstance(arguments, dict) else {}
        return any(
            permit.target in ("all", *targets) and (not permit.condition or permit.condition(named))
            for permit in self.permits
        )

    def may_run(self, call: Step) -> bool:
        """Return whether the call may really run, with the network."""
        if call.kind not in EXCHANGES:
            return (
                not (writes(call) or is_local(call))
                or call.name in self.rerun
                or self.allows(*targets(call), arguments=plain(call.detail.arguments))
            )
        return call.kind == "model" or only_asks_provider(call) or self.allows(*targets(call))

    def may_run_inside(self, call: Step) -> bool:
        """Return whether a tool or process may run as long as it stays in the sandbox."""
        return call.kind not in EXCHANGES and (
            is_local(call) or self.allows(SANDBOX, arguments=plain(call.detail.arguments))
        )

    @property
    def real_paths(self) -> list[str]:
        """The resolved paths that `--allow files:PATH` opens to real changes."""
        named = (p.target[len("files:") :] for p in self.permits if p.target.startswith("files:"))
        return [os.path.realpath(os.path.expanduser(path)) for path in named]

    @property
    def opens_network(self) -> bool:
        """Whether anything is allowed that could leave a connection open."""
        closed = (SANDBOX, "files", "get", "http")
        return bool(self.rerun) or any(p.target.split(":")[0] not in closed for p in self.permits)

    def stub_for(self, call: Step) -> str | None:
        """Return the text of the stub that answers this call, or None."""
        return next((self.stubs[name] for name in targets(call) if name in self.stubs), None)


def writes(step: Step) -> bool:
    """Return whether a step may change the outside world. A tool of unknown class may."""
    if step.kind in EXCHANGES:
        is_safe = step.detail.asked.method in _SAFE_METHODS or only_asks_provider(step)
        return step.kind == "http" and not is_safe
    return step.kind in ("tool", "process") and step.detail.tool_class in ("write", "unknown")


def only_asks_provider(step: Step) -> bool:
    """Return whether an HTTP call asks a provider something, such as a count of tokens."""
    asked = step.detail.asked
    assert isinstance(asked, Request)
    return _PROVIDER_READS.fullmatch(f"{asked.method} {urlsplit(asked.url).path}") is not None


def is_local(step: Step) -> bool:
    """Return whether a step is a tool declared to change only the program's memory."""
    return step.kind not in EXCHANGES and step.detail.tool_class == "local"


def targets(call: Step) -> tuple[str, ...]:
    """Return the names by which `--allow` and `--stub` can refer to a call, the usual one first."""
    if call.kind not in EXCHANGES:
        return (f"tool:{SANDBOX}" if call.name == SANDBOX else call.name,)
    address = urlsplit(call.detail.asked.url)
    kinds = ["get"] * (call.detail.asked.method in _SAFE_METHODS) + ["http", "net"]
    return tuple(f"{kind}:{host}" for kind in kinds for host in (address.hostname, address.netloc))
