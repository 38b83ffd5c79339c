"""`playhead jobs`"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from typing import Any

import click

from playhead.cli import trials
from playhead.cli.commands import blame, fork
from playhead.cli.options import ProgramCommand
from playhead.cli.output import FAILED, USAGE, json_option, print_json, remark
from playhead.cli.render.blame import print_blame
from playhead.cli.render.team import print_job, print_jobs, print_limits
from playhead.cli.render.trials import print_trials
from playhead.experiments.spec import JobSpec
from playhead.team.client.http import Server
from playhead.team.client.jobs import Queue
from playhead.team.protocol import MOST_PRIORITY, QueuedJob


@click.group(invoke_without_command=True)
@click.option(
    "--limit",
    "ended",
    type=click.IntRange(0, 1000),
    default=20,
    metavar="N",
    help="How many that have ended to list. Default: 20.",
)
@json_option
@click.pass_context
def command(context: click.Context, ended: int, as_json: bool) -> None:
    """List the team's jobs, or submit, show, cancel or retry one.

    They are on $PLAYHEAD_SERVER, in the project of $PLAYHEAD_TOKEN, and workers execute them.

    \b
    Example:
      playhead jobs
      playhead jobs fork 7f3a --system @prompt.txt -n 20 --priority 5
      playhead jobs cancel 3c9e01d2b7a4
    """
    if context.invoked_subcommand:
        return
    jobs = _queue().overview(ended)
    if as_json:
        print_json(jobs)
    elif jobs:
        print_jobs(jobs)
    else:
        remark("there are no jobs. To submit one: playhead jobs fork RUN")


@command.command()
@click.argument("job")
@click.option("--wait", is_flag=True, help="Wait for its end, and exit as `fork` or `blame` would.")
@json_option
def show(job: str, wait: bool, as_json: bool) -> None:
    """Show one job, with its result.

    \b
    Example:
      playhead jobs show 3c9e01d2b7a4 --wait
    """
    queue = _queue()
    found = queue.get(job)
    if wait:
        sys.exit(_awaited(queue, found, as_json))
    if as_json:
        print_json(found)
        return
    print_job(found)
    if found["result"] and found["trials"]:
        click.echo()
        _print_result(queue, found)


@command.command()
@click.argument("job")
@json_option
def cancel(job: str, as_json: bool) -> None:
    """Stop a job. Its finished trials are kept.

    \b
    Example:
      playhead jobs cancel 3c9e01d2b7a4
    """
    found = _queue().cancel(job)
    said = {"cancelled": "is cancelled", "done": "had ended", "error": "had ended"}
    _acted(found, said.get(found["status"], "is being stopped by its worker"), as_json)


@command.command()
@click.argument("job")
@json_option
def retry(job: str, as_json: bool) -> None:
    """Run the unfinished trials of a job that needs review. They may write again.

    \b
    Example:
      playhead jobs retry 3c9e01d2b7a4
    """
    _acted(_queue().retry(job), "is queued again", as_json)


@command.command()
@click.argument("model", required=False)
@click.argument("jobs", type=click.IntRange(0, 1000), required=False)
@click.option("--remove", is_flag=True, help="Take the model's limit away.")
@json_option
def limit(model: str | None, jobs: int | None, remove: bool, as_json: bool) -> None:
    """List or set how many jobs may use a model at once.

    Setting one takes an admin's token. MODEL may be '*', for each model with no limit of its own.

    \b
    Example:
      playhead jobs limit gpt-6-luna 4
      playhead jobs limit gpt-6-luna --remove
    """
    if (jobs is not None) + remove != (model is not None):
        raise click.UsageError("Give MODEL and a number, or MODEL and --remove.")
    limits = _queue().limits if model is None else _queue().set_limit(model.strip(), jobs)
    if as_json:
        print_json(limits)
    elif limits:
        print_limits(limits)
    else:
        remark("no model has a limit. To set one: playhead jobs limit MODEL JOBS")


def _submitting(name: str, local: click.Command, job_of: Callable[..., JobSpec], help: str) -> None:
    """The same options as the command that runs it here."""

    @command.command(name, cls=ProgramCommand, help=help)
    @click.option(
        "--priority",
        type=click.IntRange(-MOST_PRIORITY, MOST_PRIORITY),
        default=0,
        metavar="N",
        help="Higher goes first. Default: 0.",
    )
    @click.option("--detach", is_flag=True, help="Print the job's id, and do not wait for it.")
    def submit(priority: int, detach: bool, as_json: bool, yes: bool, **flags: Any) -> None:
        queue, spec = _queue(), job_of(flags)
        preview = queue.preview(spec)
        trials.confirm([preview], spec.max_cost, yes=yes)
        job = queue.submit(spec, priority)
        if not detach:
            remark(f"job {job['id']} is queued.")
            sys.exit(_awaited(queue, job, as_json))
        print_json(job) if as_json else click.echo(job["id"])
        for note in job["notes"]:
            remark(note)

    submit.params[:0] = map(copy.copy, local.params)
    for each in submit.params:  # They stay, so that their refusal can say what to do.
        if isinstance(each, click.Option):
            each.hidden = each.name in ("base_url", "key_env")
        elif each.name == "program":
            each.metavar = ""


_submitting(
    "fork",
    fork.command,
    lambda flags: fork.job_of(flags.pop("run"), flags),
    """Have a worker run a fork, or trials of it. RUN is one on the server.

    \b
    Example:
      playhead jobs fork 7f3a --system @prompt.txt -n 20 --priority 5
    """,
)
_submitting(
    "blame",
    blame.command,
    blame.job_of,
    """Have a worker find the cause of a failure.

    \b
    Example:
      playhead jobs blame 7f3a --check "not called('refund')" --detach
    """,
)


def _queue() -> Queue:
    return Queue(Server.from_environment(warn=remark))


def _acted(job: QueuedJob, what: str, as_json: bool) -> None:
    print_json(job) if as_json else remark(f"job {job['id']} {what}.")


def _awaited(queue: Queue, job: QueuedJob, as_json: bool) -> int:
    told: set[str] = set()
    try:
        with trials.watching(job["progress"]["total"]) as hooks:
            for job in queue.watch(job):  # noqa: B020
                for note in [each for each in job["notes"] if each not in told]:
                    hooks.notify(note)
                for trial in [each for each in job["trials"] if each["run"] not in told]:
                    hooks.on_trial(trial)
                told |= {*job["notes"], *(trial["run"] for trial in job["trials"])}
    except KeyboardInterrupt:
        remark(f"the job goes on. To stop it: playhead jobs cancel {job['id']}")
        return trials.INTERRUPTED
    if as_json:
        print_json(job)
    elif job["trials"]:
        _print_result(queue, job)
    if result := job["result"]:
        return trials.concluded(result)
    if error := job["error"]:
        remark("\n  ".join(filter(None, (error["message"], error["hint"]))))
    return USAGE if job["status"] == "error" else FAILED


def _print_result(queue: Queue, job: QueuedJob) -> None:
    if (result := job["result"]) and result["kind"] == "blame":
        print_blame(result, queue.parent(job))
    elif result and result["kind"] == "fork":
        print_trials(result, job["spec"]["run"])
    if result:
        pull = f"playhead pull {job['spec']['run']} --forks"
        remark(f"these runs are on the server. Before a command that names them: {pull}")
