"""The executor's side of the sandbox: answers the runtime's hooks and the kernel by the plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from playhead import dialects
from playhead.model.steps import EXCHANGES, Step
from playhead.replay import attempts, unskippable
from playhead.replay.attempts import EscapeAttempt
from playhead.replay.directives import ABANDON, GO, HALT, Answer
from playhead.replay.policy import is_local
from playhead.replay.refusals import setting_for
from playhead.sandbox.levels import check_launcher, needs_the_sandbox
from playhead.sandbox.network import Address, NetworkGrant, addresses_of, is_look_up
from playhead.sandbox.start import Process, Sandbox
from playhead.workspace import handshake
from playhead.workspace.paths import is_under
from playhead.workspace.settings import Settings

if TYPE_CHECKING:
    from playhead import protocol
    from playhead.executor.controller import Controller
    from playhead.protocol import Handshake

RECORDS = frozenset(
    ("attempt", "statement", "grant", "serves", "opens", "restore", "restored", "earlier")
)
_SKIP: Answer = ({"do": "live", "skip": True}, b"")
_FIELDS = {field.name for field in fields(EscapeAttempt)}


class Guard:
    """Decides what may get out of the sandbox, and stops the run at what may not."""

    def __init__(self, controller: Controller, sandbox: Sandbox, settings: Settings) -> None:
        assert controller.files
        self._controller, self._sandbox, self._files = controller, sandbox, controller.files
        self._is_proxied = bool(controller.plan.tape.providers)
        self._network, self._progress = sandbox.network, controller.progress
        self._effects = settings.effects
        self.port: int | None = None  # Where the program listens, if it has chosen a port.

    def spawn(
        self,
        message: Handshake,
        command: Sequence[str],
        environ: Mapping[str, str],
        **options: Any,
    ) -> Process:
        """Start the program in the sandbox, and tell its runtime which level that has."""
        sandbox = self._sandbox

        def environment() -> dict[str, str]:
            self._progress.kernel_enforces = sandbox.level != "in-process"
            if self._is_proxied and sandbox.level != "sandbox":
                raise needs_the_sandbox(sandbox.level, sandbox.how_to_raise)
            if sandbox.level == "in-process" and not is_under(options["cwd"], sandbox.real):
                check_launcher(command, environ, options["cwd"])
            message["sandbox"] = {
                "level": sandbox.level,
                "directory": sandbox.directory,
                "real": sandbox.real,
                "has_past": self._files.has_past,
                "has_code": bool(self._files.checkout),
                "follows_files": self._files.is_following,
            }
            # SQLite makes its temporary files natively, where no hook redirects them.
            own = {"SQLITE_TMPDIR": sandbox.directory} if sandbox.level != "sandbox" else {}
            return handshake.environment({**environ, **own}, message)

        return sandbox.start(command, environment, self, **options)

    def answer(self, record: protocol.Message) -> Answer:
        """Answer one of the runtime's messages about the sandbox or its files."""
        with self._controller.lock:
            match record["t"]:
                case "attempt":
                    return self._attempt(record)
                case "statement":
                    return self._statement(record)
                case "grant":
                    grant = NetworkGrant(record["thread"], looks_up=record["looks_up"])
                    (self._network.revoke if "revoke" in record else self._network.grant)(grant)
                case "serves":
                    self._network.serves(Address(record["host"], record["port"]))
                    self.port = record["port"] if record.get("is_chosen") else self.port
                case "earlier" if outside := self._controller.outside:
                    return outside.begin(self._files.stage, self._progress.kernel_enforces)
                case "opens":
                    self._files.opened_by(record["path"], record["tool"], record["appends"])
                case "restore":
                    return self._files.restore(record["id"])
                case "restored":
                    self._files.restored(record["id"], record["failed"])
        return GO

    def goes_to_own_server(self, step: Step) -> bool:
        """Return whether the step is an HTTP call to a server that the run itself started."""
        if step.kind != "http":
            return False
        url = urlsplit(step.detail.asked.url)
        return self._network.is_inside(Address(url.hostname or "?", url.port or 0))

    def abandons(self, tool_id: str | None) -> bool:
        """Give up a tool that runs only by inference, if this is one. Its result is reused."""
        tool = self._progress.tree.by_id.get(tool_id or "")
        if tool is None or tool.id not in self._progress.repeating or is_local(tool):
            return False
        recorded = self._progress.matched.get(tool.id)
        if recorded and "memory" in recorded.extra.get("reach", ()):
            self._controller.lose_memory(tool)
        return True

    def _attempt(self, record: protocol.Attempt) -> Answer:
        sent: Mapping[str, Any] = record
        attempt = EscapeAttempt(**{name: sent[name] for name in _FIELDS & sent.keys()})
        attempt = replace(attempt, tool=record.get("step") or attempt.tool)
        if self._controller.verdict:
            return HALT
        is_free = record.get("is_let_out") or self._stays_inside(attempt, record)
        if not is_free and (answer := self._judge(attempt)) is not GO:
            return answer
        if thread := record.get("thread"):
            self._network.grant(NetworkGrant(thread, once=True))
        return GO

    def _stays_inside(self, attempt: EscapeAttempt, record: protocol.Attempt) -> bool:
        if "signal" in record:
            return not self._sandbox.members.is_outside(record["signal"], record["sender"])
        address = Address(attempt.host or "?", attempt.port)
        return attempt.kind == "connect" and (
            self._network.is_inside(address) or is_look_up(address)
        )

    def _judge(self, attempt: EscapeAttempt) -> Answer:
        attempt = self._placed(attempt)
        is_allowed = attempts.is_allowed(self._controller.plan, self._progress, attempt)
        return GO if is_allowed else self._refuse(attempt)

    def _placed(self, attempt: EscapeAttempt) -> EscapeAttempt:
        """Return the attempt, put down to the running or observed calls that it belongs to.

        A process or thread works for the call that started it, for as long as that runs.
        """
        if attempt.is_loose:
            call = self._progress.running_around(attempt.tool)
            attempt = replace(attempt, tool=call, is_loose=call is None)
        return self._with_observed(attempt)

    def _with_observed(self, attempt: EscapeAttempt) -> EscapeAttempt:
        """Return the attempt with the observed tools that the last reply asked for.

        A worker process or native code does not know which call the program is serving.
        """
        reply = self._controller.last_reply
        if attempt.tool or attempt.during or not (attempt.is_loose or attempt.is_in_child):
            return attempt
        if not (reply and reply.kind in EXCHANGES and reply.detail.response):
            return attempt
        observed = {step.name for step in self._controller.plan.tape.steps if not step.controlled}
        asked = dialects.read_reply(reply.detail.asked.dialect or "", reply.detail.response)
        during: list[protocol.ObservedCall] = [
            {
                "name": c.name,
                "arguments": c.arguments,
                "tool_class": self._effects.get(c.name),
                "call_id": c.id,
                "asked_by": reply.id,
            }
            for c in asked.tool_calls
            if c.name in observed
        ]
        return replace(attempt, during=tuple(during))

    def _refuse(self, attempt: EscapeAttempt) -> Answer:
        """Abandon the tool that made the attempt if it runs only by inference, or else halt."""
        controller, progress = self._controller, self._progress
        if self._is_proxied and unskippable.cuts_off(progress, attempt):
            if not unskippable.is_about_itself(attempt.action):
                notice = f"the program was not allowed to {attempt.action}, and went on."
                controller.saved_state.tell(notice)
            return ABANDON
        is_anybodys = attempt.is_loose and not attempt.tool and not progress.reaching
        suspects = list(progress.repeating) if is_anybodys else [attempt.tool]
        if [tool for tool in suspects if self.abandons(tool)]:
            return ABANDON
        if controller.outside and controller.outside.has_responded:
            return HALT  # What a server's shutdown may not do takes nothing from the request.
        refusal = attempts.refusal(controller.plan, progress, attempt, self._sandbox.how_to_raise)
        return controller.stop(refusal, source=attempt.source)

    def _statement(self, record: protocol.Statement) -> Answer:
        """Judge a database's statement that no allowed tool encloses."""
        database, text, tell = record["database"], record["text"], self._controller.saved_state.tell
        if self._controller.verdict:
            return HALT
        if record["kind"] == "read":
            at = f" at {record['source']}" if record["source"] else ""
            advice = setting_for(record["function"], "read", "To get what it saw then")
            message = f"a live read of the database {database}{at} sees today's data: {text}"
            tell(f"{message}\n  {advice}", record["function"] or record["source"])
            return GO
        action = f"write to the database {database}: {text}"
        attempt = EscapeAttempt(
            kind="statement",
            action=action,
            host=database,
            tool=record["tool"],
            during=tuple(record["during"]),
            source=record["source"],
            function=record["function"],
        )
        if attempts.is_allowed(self._controller.plan, self._progress, attempt):
            return GO
        if record["kind"] == "ensure":
            return _SKIP  # The recorded run has seen to it.
        if record.get("outside"):
            message = f"outside the request, a write to the database {database} was left out"
            tell(f"{message}: {text}", record["source"])
            return _SKIP
        return self._judge(attempt)

    # What the supervisor asks, for a system call that no hook has announced.

    def may_connect(self, address: Address, by: str | None) -> bool:
        """Return whether the plan allows a connection to this address."""
        attempt = EscapeAttempt(
            kind="connect", action="", host=address.host, port=address.port, tool=by
        )
        return any(map(self._is_allowed, (attempt, *self._by_name(attempt))))

    def _by_name(self, attempt: EscapeAttempt) -> list[EscapeAttempt]:
        """Return the attempt under each allowed host name that has its address.

        The kernel gives a number, where `--allow net:HOST` may have a name.
        """
        permits = [each.target for each in self._controller.plan.policy.permits]
        hosts = {each.split(":")[1] for each in permits if each.startswith("net:")}
        return [replace(attempt, host=host) for host in hosts if attempt.host in addresses_of(host)]

    def may_act(self, by: str | None) -> bool:
        """Return whether the plan allows a signal, or a write to a pipe or device, just now."""
        return self._is_allowed(EscapeAttempt(kind="act", action="", tool=by))

    def _is_allowed(self, attempt: EscapeAttempt) -> bool:
        with self._controller.lock:
            attempt = self._placed(replace(attempt, is_loose=True))
            is_allowed = attempts.is_allowed(self._controller.plan, self._progress, attempt)
            return is_allowed and not self._controller.verdict

    def refused(self, action: str, why: str, reached: Address | str | None, by: str | None) -> None:
        """Handle a system call that the supervisor refused. A halt kills the program."""
        attempt = EscapeAttempt(kind="act", action=action, why=why, is_loose=True, tool=by)
        if isinstance(reached, Address):
            attempt = replace(attempt, kind="connect", host=reached.host, port=reached.port)
        elif reached:
            attempt = replace(attempt, kind="write", path=reached)
        with self._controller.lock:
            if self._refuse(self._placed(attempt)) is HALT:
                self._sandbox.members.end_all()  # It would take this for an ordinary error.

    def starts(self, thread: int) -> None:
        """Restore the past before a proxied program starts, since it has no runtime to do so."""
        if self._is_proxied and not self._sandbox.members.first:
            with self._controller.lock:
                self._files.catch_up(None, thread)

    def touched(self, path: str, appends: bool, by: Callable[[], str | None]) -> None:
        """Note that a file of the view is about to change, and which call changes it."""
        if self._files.is_following:
            with self._controller.lock:
                call = self._progress.running_around(by()) if self._progress.reaching else None
                self._files.touched(path, appends, call)
