"""The options and prompts that several commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from playhead.cli.output import harmless, remark
from playhead.cli.values import read_pair, read_script, read_value
from playhead.executor.choices import Choice
from playhead.executor.launch import RunIO
from playhead.executor.plan import DEFAULTS, FLAGS, ForkSpec
from playhead.model.steps import CALLS, Step
from playhead.replay.plan import Refuse
from playhead.replay.refusals import describe

_F = TypeVar("_F", bound=Callable[..., Any])


def _read_pairs(
    ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """The callback of a repeatable option whose values go on as text."""
    if FLAGS[option.name or ""].joint != "=":
        return tuple(map(read_value, texts))
    return tuple("=".join(read_pair(text, option.opts[0], option.metavar or "")) for text in texts)


def fork_options(*names: str) -> Callable[[_F], _F]:
    """Return a decorator that gives a command these flags of a fork."""

    def decorate(command: _F) -> _F:
        for name in reversed(names):
            flag, default = FLAGS[name], DEFAULTS[name]
            how: dict[str, Any] = {"metavar": flag.metavar, "multiple": default == ()}
            if default is False:
                how = {"is_flag": True}
            elif flag.takes != "name":
                how["callback"] = _read_pairs if how["multiple"] else _read_one
            if name == "say":
                command, how["callback"] = _script_option(command), _read_turns
            command = click.option(f"--{name.replace('_', '-')}", help=flag.help, **how)(command)
        return command

    return decorate


def take_fork(flags: dict[str, Any]) -> ForkSpec:
    """Remove a fork's flags from a command's values, and return the fork that they describe."""
    return ForkSpec(**{name: flags.pop(name) for name in DEFAULTS if name in flags})


def _keep_script(ctx: click.Context, option: click.Parameter, path: str | None) -> None:
    ctx.meta["script"] = () if path is None else read_script(path)


def _read_turns(
    ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """Return the turns of `--say` and then of `--script`, so that a job names no file."""
    return (*map(read_value, texts), *ctx.meta.get("script", ()))


_script_option = click.option(
    "--script",
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=_keep_script,
    help="The user's next turns, one a line. - reads a pipe.",
)


def _read_one(ctx: click.Context, option: click.Parameter, text: str | None) -> str | None:
    return text and read_value(text)


class ProgramCommand(click.Command):
    """A command whose last words are a program and its arguments.

    Our options may come before or after RUN. All from the program's name on is the program's.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with_value = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        ours = {name for option in self.params for name in option.opts if name.startswith("-")}
        at, positionals = 0, 0
        while at < len(args) and args[at] != "--":
            if not args[at].startswith("-") and (positionals := positionals + 1) == 2:
                break
            at += 2 if args[at] in with_value else 1
        head, program = args[:at], args[at:]
        if program[:1] == ["--"]:
            program = program[1:]
        else:  # `fork last agent.py --at 3` means our `--at`; after `--`, all is the program's.
            at = next(
                (i for i, word in enumerate(program) if word.split("=")[0] in ours), len(program)
            )
            head, program = head + program[at:], program[:at]
        return super().parse_args(ctx, [*head, "--", *([] if positionals else ["last"]), *program])


def run_io(*, as_json: bool) -> RunIO:
    """Return how a program meets this terminal. With `as_json`, stdout is kept for the result."""
    attended = sys.stdin.isatty() and sys.stderr.isatty()
    return RunIO(
        streams="stderr" if as_json else "shared", notify=remark, ask=_ask if attended else None
    )


def _ask(call: Step, refusal: Refuse) -> Choice:
    _, newline, difference = refusal.reason.partition("\n  It differs")
    risk = "may have written already" if refusal.repeats else "may write"
    remark(f"the fork wants to call {describe(call)}, which {risk}.{newline}{difference}")
    keys = click.Choice(["r", "a", "s", "q"], case_sensitive=False)
    question = f"[r]un it, [a]lways run {harmless(refusal.target or '')}, [s]tub it or [q]uit"
    if call.kind in CALLS:
        keys = click.Choice(["i", *keys.choices], case_sensitive=False)
        question = f"Run calls [i]nside the sandbox, really {question}"
    try:
        key = click.prompt(f"  {question}", type=keys, default="q", show_choices=False, err=True)
        if key == "i":
            return Choice("sandbox", remember=True)
        if key != "s":
            return Choice("stop") if key == "q" else Choice("run", remember=key == "a")
        value = read_value(click.prompt("  Its result (JSON or text)", err=True))
        return Choice("stub", value, click.confirm("  Give later calls the same?", err=True))
    except click.Abort:
        return Choice("stop")


# What the commands for a team server share.

database_option = click.option(
    "--db",
    metavar="URL",
    envvar="PLAYHEAD_DB",
    help="postgresql://… or sqlite:///FILE. Default: $PLAYHEAD_DB, else a file in the workspace.",
)


def ask_server(method: str, path: str, **options: Any) -> Any:
    """Make a request of $PLAYHEAD_SERVER, and return the JSON that it answers."""
    from playhead.team.client.http import Server

    server = Server.from_environment(warn=remark)
    try:
        return server.request(method, path, **options).json()
    except ValueError:
        raise server.stranger("something other than JSON") from None


def read_passphrase(*, confirm: bool = False) -> str | None:
    """Return the passphrase from the environment, or ask for it if stdin is a terminal.

    There is no flag for it, since a command line would show it to all.
    """
    from playhead.importers.encrypted import PASSPHRASE_VARIABLE

    if (given := os.environ.get(PASSPHRASE_VARIABLE)) or not sys.stdin.isatty():
        return given
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=confirm, err=True))
