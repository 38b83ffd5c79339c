"""A process as a step: its command and input, then its output, status and changed files.

A process that the program keeps open, such as a shell or a server, cannot be answered from a
recording. It is no step if that shows at its start, and else a step with `kept_open`.

A process that timed out and was ended by a signal times out again in a replay, which takes as long.
Output that looks like a token is held back until the run ends, so a `kill -9` loses it.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
import sys
import time
from _thread import allocate_lock
from typing import TYPE_CHECKING, Any, cast

from playhead.journal.frames import dump_json
from playhead.redact.credentials import REDACTED, credential_names, is_credential
from playhead.redact.secrets import lacks_a_value
from playhead.redact.variables import note_opened
from playhead.runtime import reach
from playhead.runtime.context import contained, inside, unrecorded
from playhead.runtime.processes import FIRST_ENVIRON
from playhead.runtime.processes.launch import Launch
from playhead.runtime.processes.output import MOST_BYTES
from playhead.runtime.processes.tail import Tail
from playhead.runtime.runs import now
from playhead.runtime.stack import START
from playhead.runtime.step import Effect
from playhead.runtime.values.encode import encode, encode_arguments
from playhead.workspace.agent_state import KNOWN
from playhead.workspace.handshake import VARIABLE

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, End, StepExtra

HERE = "$PWD"  # Stands for the program's directory, so that a kept case matches in another clone.
_OF_THIS_MACHINE = (VARIABLE, "PATH", "PYTHONPATH", "HOME", "PWD", "VIRTUAL_ENV", "TMPDIR")
_TOKEN_FIELD = r'(?i)"\w*(?:token|secret|password|key)\w*"\s*:\s*"([^"\\]{8,})"'
_MOST_TRIES = 50
_HANDLED = "HUP INT QUIT USR1 USR2 TERM"
_LONGEST_SIGN_IN = 16_384


class ProcessStep:
    """Follows one process from its start to its end.

    Call `begin` or `keep_open`, which start the process, and `end` when it has ended.
    """

    def __init__(self, launch: Launch, *, is_waited_for: bool) -> None:
        self._launch, self._is_waited_for = launch, is_waited_for
        self.original, self._where = launch.original, launch.original.where
        self.timed_out = self._was_signalled = self._was_seen_running = self._is_watched = False
        self._unstarted, self._unended = allocate_lock(), allocate_lock()
        self._effect: Effect | None = None
        self._steps_before = self._steps_so_far()

    @property
    def was_used(self) -> bool:
        """Whether the program has made steps since it asked for the process."""
        return self._steps_so_far() != self._steps_before

    def keep_open(self) -> None:
        """Start it as no step, unless it has started."""
        if self._unstarted.acquire(blocking=False):
            self._watch(self._where.tool)
            reach.open_processes.add(self)
            try:
                self._launch.start()
            except BaseException:
                self.end(None)
                raise

    def begin_late(self, given: str | bytes) -> None:
        """Make it a step after all: it is running, and the program hands it all of its input."""
        reach.open_processes.discard(self)
        if effect := self._begin(given):
            reach.begun(self._where, effect.id, is_late=True)
            self._launch.keep_output()

    def begin(self, given: str | bytes | None) -> None:
        """Start it as a step, or give the recorded outcome, unless it has started."""
        if not self._unstarted.acquire(blocking=False):
            return
        effect = self._begin(_input_file(self._launch) if given is None else given)
        if effect is None:
            self._launch.start()
            return
        effect.answer.wait()
        if effect.given:
            self._give(effect)
            return
        if changed := effect.given_value():
            self._edit(changed)
        reach.begun(self._where, effect.id)
        self._watch(effect.id)
        self._where.run.unfinished[effect.id] = self._end_at_exit
        reach.open_processes.add(self)
        try:
            with self._unended:  # `Popen` reaps a child that fails to start.
                self._launch.start(step=effect.id, is_waited_for=self._is_waited_for)
        except BaseException as error:
            self._where.run.unfinished.pop(effect.id, None)
            reach.open_processes.discard(self)
            for output in self._launch.outputs.values():
                if isinstance(output, Tail):
                    output.close()
            if self.original.is_fault(error):
                reach.ended(self._where.run, effect.id)
            else:
                effect.end_with_error(error)
            self._unwatch()
            raise

    @contained
    def _begin(self, given: str | bytes | None) -> Effect:
        launch, secrets = self._launch, self._where.run.secrets
        words = ["python" if w == sys.executable else _portable(w) for w in launch.words]
        secrets.learn_command(launch.command.split())
        with unrecorded():
            for word in re.findall(r"[\w./-]+", launch.command) if "env" in launch.command else ():
                note_opened(os.path.join(launch.directory, word))  # As in `cat ../.env`.
        asked: dict[str, Any] = {"command": words[0] if launch.call["shell"] else words}
        if launch.directory != START.rstrip("/"):
            asked["cwd"] = _portable(launch.directory).removeprefix(f"{HERE}/")
        if given:
            asked["input"] = _as_text(given)
        if variables := _own_variables(launch.env, " ".join(words)):
            secrets.learn_variables(variables)
            asked["env"] = variables
        marks: StepExtra = {
            "overlaps": not self._is_waited_for,  # The program goes on while it runs.
            "given_input": not self._is_waited_for and launch.call["p2cwrite"] != -1,
            "on_import": _is_importing(),
        }
        extra = cast("StepExtra", {name: True for name, holds in marks.items() if holds})
        fields: BeginFields = {
            "kind": "process",
            "name": launch.name,
            "tool_class": "unknown",
            "extra": extra,
        }
        if (run := self._where.run).controlled and run.asked:
            fields["during"] = run.asked.uncontrolled()
        payload = dump_json(encode_arguments(asked, secrets))
        if run.controlled and lacks_a_value(payload):
            fields["keyless"] = True
        self._effect = Effect(self._where, fields, payload)
        return self._effect

    def _edit(self, changed: dict[str, Any]) -> None:
        assert self._effect
        if changed.keys() - {"command"}:
            self._effect.fail("Of a process, --args can change only the command.", misuse=True)
        command, here = changed["command"], START.rstrip("/")
        is_line = isinstance(command, str)
        words = [str(word).replace(HERE, here) for word in ([command] if is_line else command)]
        words[0] = sys.executable if words[0] == "python" else words[0]
        self._launch.call |= {"args": words, "shell": is_line, "executable": None}

    def _give(self, effect: Effect) -> None:
        error, value = effect.given_error(), effect.given_value() or {}
        effect.restore_files()
        effect.end_as_given()
        effect.answer.wait()
        if error:
            self.original.fail(error)
        status = int(value.get("exit_code") or 0)
        ending = f"exit {status}" if status >= 0 else f"kill -{-status} $$"
        if effect.decision.record.get("hangs"):  # Until the program's own time-out ends it.
            handling = f"trap 'kill -9 $!; {ending}' {_HANDLED}; sleep 86400 >&- 2>&- & wait"
            ending = handling if status >= 0 else "exec sleep 86400"
        output = {name: _as_bytes(value.get(name) or b"") for name in ("stdout", "stderr")}
        self._launch.play_back(ending, output)

    @contained
    def end_if_over(self) -> None:
        """End the step if the process has exited, which the program may notice late or never."""
        outputs = self._launch.outputs.values()
        # A process closes its output just before it exits, and the program may have read to there.
        is_closing = not self._was_seen_running and any(output.is_over for output in outputs)
        for left in reversed(range(_MOST_TRIES if is_closing else 1)):
            if (status := self._status()) is not None:
                self.end(status)
                return
            if left:
                time.sleep(0.001)
        self._was_seen_running |= is_closing

    def _status(self) -> int | None:
        """Return the status of a process that has exited, and leave it for the program to reap."""
        with contextlib.suppress(ChildProcessError):
            if (pid := self.original.pid) and hasattr(os, "waitid"):
                found = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                return found and found.si_status * (1 if found.si_code == os.CLD_EXITED else -1)
        return None

    def signalled(self) -> None:
        """Note that the program signals the process.

        That may handle the signal, and then exit as if by itself.
        """
        self._was_signalled |= self._status() is None

    def _end_at_exit(self) -> None:
        self.end_if_over()
        self.end(None)

    @contained
    def end(self, status: int | None) -> None:
        """End the step with the process's status, output and changed files.

        With no status, the program ends first.
        """
        if not self._unended.acquire(blocking=False):
            return
        effect, run, outputs = self._effect, self._where.run, self._launch.outputs
        left_children = [each for each in outputs.values() if each.finish(self.original.pid)]
        reach.open_processes.discard(self)
        if effect is None or effect.ended:
            self._unwatch()
            return
        run.unfinished.pop(effect.id, None)
        was_ended = status is not None and (status < 0 or self._was_signalled)
        output = {name: each.kept for name, each in outputs.items()}
        extra: StepExtra = reach.ended(run, effect.id, self._launch.files) or {}
        extra.pop("reach", None)
        stayed = not self._is_waited_for and (
            status is None or (was_ended and not self.timed_out) or self.was_used
        )
        if stayed or (left_children and not self.timed_out) or None in output.values():
            extra["kept_open"] = True
        elif self.timed_out and was_ended:
            extra["timed_out"] = True
        if left_children:
            reach.left_open()
        else:
            self._unwatch()
        value = {"exit_code": status} | {
            n: _as_text(bytes(d)) for n, d in output.items() if d is not None
        }
        self._end_with(effect, value, extra)

    def _end_with(self, effect: Effect, value: dict[str, Any], extra: StepExtra) -> None:
        """Send the step's `end`.

        Output that may be a credential is held back, until the run's end shows whether it is.
        """
        run, at = self._where.run, now()
        tokens = _tokens_in(value.get("stdout"), self._launch.words)
        hidden = value.copy()
        for token in tokens:
            hidden["stdout"] = hidden["stdout"].replace(token, REDACTED)

        def settle() -> None:
            del run.unfinished[effect.id]
            run.learn_secrets()
            is_sign_in = any(map(run.secrets.knows, tokens))
            record: End = {"t": "end", "id": effect.id, "at": at, "late": True, "failed": failed}
            stored = dump_json(encode(hidden if is_sign_in else value, run.secrets))
            run.send({**record, "extra": {"sign_in": True} if is_sign_in else {}}, stored)

        failed = bool(value["exit_code"]) and "kept_open" not in extra
        stored = dump_json(encode(hidden, run.secrets))
        effect.end({"extra": extra, "at": at, "failed": failed}, stored)
        effect.answer.wait()
        if tokens:
            run.unfinished[effect.id] = settle

    def _watch(self, owner: str | None) -> None:
        directory, command = self._launch.directory, self._launch.command
        if agents := re.findall(KNOWN, command):
            self._where.run.note(environment={"agents": agents})
        with inside(self._where):
            self._is_watched = bool(reach.watch(self._where, directory, command, owner, agents))

    def _unwatch(self) -> None:
        if self._is_watched:
            self._is_watched = False
            reach.unwatch()

    def _steps_so_far(self) -> int:
        return self._where.run.counts.get((Effect, self._where.strand), 0)


def _portable(text: str) -> str:
    here = START.rstrip("/")
    return re.sub(rf"(?<![\w./-]){re.escape(here)}(?![\w.-])", HERE, text) if here else text


def _as_text(data: str | bytes) -> str | bytes:
    try:
        return data if isinstance(data, str) else bytes(data).decode()
    except UnicodeDecodeError:
        return bytes(data)  # type: ignore[arg-type]


def _as_bytes(data: object) -> bytes:
    return data if isinstance(data, bytes) else str(data).encode(errors="surrogateescape")


def _input_file(launch: Launch) -> bytes | None:
    """Read what a process is given as a file, without moving on in that."""
    fd = launch.call["p2cread"]
    if fd <= 2 or not stat.S_ISREG(os.fstat(fd).st_mode):
        return None
    with contextlib.suppress(OSError):  # It may be open for writing only.
        return os.pread(fd, MOST_BYTES, os.lseek(fd, 0, os.SEEK_CUR))
    return None


def _own_variables(env: dict[str, str] | None, command: str) -> dict[str, str]:
    """Return the variables that the program has set for this process, but for credentials.

    One that it has set for all of its processes counts only if the command names it.
    """
    given = os.environ if env is None else env
    own = {name for name, value in (env or {}).items() if os.environ.get(name) != value}
    named = re.findall(r"\$\{?(\w+)", command)
    own |= {name for name in named if name in given and given[name] != FIRST_ENVIRON.get(name)}
    own -= {*_OF_THIS_MACHINE, *credential_names({name: given[name] for name in own})}
    return {name: _portable(given[name]) for name in sorted(own) if not _is_locale(name)}


def _is_locale(name: str) -> bool:
    return name.startswith(("LC_", "LANG"))


def _is_importing() -> bool:
    """Return whether an import does this, as when a package asks for a program's version."""
    frame: Any = sys._getframe(1)
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _tokens_in(output: object, words: list[str]) -> list[str]:
    """Return what could be a credential: the whole of a short output, or a field of its JSON."""
    if not isinstance(output, str) or len(output) > _LONGEST_SIGN_IN:
        return []
    if os.path.basename(words[0].partition(" ")[0]) == "git":
        return []
    text = output.strip()
    found = [text] if re.fullmatch(r"[\w.~+=-][\w.~+/=|:-]*", text) else []
    found += re.findall(_TOKEN_FIELD, text) if text[:1] == "{" else []
    return list(filter(is_credential, found))
