"""`playhead export`"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import click

from playhead.archive.summary import format_size
from playhead.cli.options import read_passphrase
from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Working, redaction_note, runs_named
from playhead.cli.render.units import counted
from playhead.cli.values import read_pair, read_value
from playhead.cli.workspace import open_service
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from playhead.exporters.files import Encrypt
    from playhead.model.runs import Recording


# The formats of `export`. A new one is a module with a `write`, and a row here.


class Format(NamedTuple):
    module: str  # It has `write(recordings) -> Iterable[bytes]`, and is imported when it is used.
    endings: tuple[str, ...]  # Of the files that get this format where none is named.


FORMATS = {
    "bundle": Format("playhead.exporters.bundle", (".playhead",)),
    "jsonl": Format("playhead.exporters.lines", (".jsonl", ".ndjson")),
    "otlp": Format("playhead.exporters.otlp", (".otlp.json", ".otlp")),
    "html": Format("playhead.server.html_export", (".html", ".htm")),
}


def format_for(path: str) -> str:
    name = path.lower().removesuffix(".age")
    return next((key for key, each in FORMATS.items() if name.endswith(each.endings)), "bundle")


def write(format: str, recordings: Sequence[Recording]) -> Iterable[bytes]:
    """The file, in pieces. Redaction has been done by now."""
    pieces: Iterable[bytes] = import_module(FORMATS[format].module).write(recordings)
    return pieces


@click.command("export")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="The file to write; - for stdout.")
@click.option(
    "--format",
    type=click.Choice(list(FORMATS)),
    help="Default: by the file's ending, else bundle.",
)
@click.option("--forks", is_flag=True, help="With its forks, and theirs.")
@click.option("--no-redact", is_flag=True, help="Leave personal data and tokens in.")
@click.option("--passphrase", is_flag=True, help="Encrypt to a typed one or $PLAYHEAD_PASSPHRASE.")
@click.option(
    "--recipient",
    multiple=True,
    metavar="KEY",
    help="Encrypt to this age or SSH public key, or those in @FILE. Repeatable.",
)
@click.option("--endpoint", metavar="URL", help="Send it to this OTLP/HTTP endpoint instead.")
@click.option("--header", multiple=True, metavar="K=V", help="For the endpoint. Repeatable.")
@json_option
def command(
    runs: tuple[str, ...],
    output: str | None,
    format: str | None,
    forks: bool,
    no_redact: bool,
    passphrase: bool,
    recipient: tuple[str, ...],
    endpoint: str | None,
    header: tuple[str, ...],
    as_json: bool,
) -> None:
    """Write a run to one file to share, or send it as OpenTelemetry.

    Keys, e-mail addresses, phone, card and id numbers, home directories and what [redact] in
    playhead.toml names are replaced. Whoever imports it can replay it, naming the program.

    \b
    Example:
      playhead export last -o bug.playhead --forks
      playhead export last -o bug.playhead --recipient @colleague.pub
      playhead export last -o bug.html
      playhead export last --endpoint http://localhost:4318
    """
    if bool(output) == bool(endpoint):
        raise click.UsageError("Give either -o FILE or --endpoint URL.")
    if endpoint and (format not in (None, "otlp") or passphrase or recipient):
        raise click.UsageError("An endpoint takes OTLP, with no --passphrase or --recipient.")
    if header and not (endpoint and all("=" in each.strip()[1:] for each in header)):
        raise click.UsageError("--header takes NAME=VALUE, and goes with --endpoint.")
    format = format or (format_for(output) if output else "otlp")
    binary = format == "bundle" or passphrase or recipient
    if output == "-" and (as_json or (binary and sys.stdout.isatty())):
        raise click.UsageError("With -o -, leave out --json, and pipe binary output somewhere.")

    service = open_service()
    with Working("Reading" if no_redact else "Reading and redacting"):
        recordings, replaced = service.export(
            runs, forks=forks, redact=not no_redact, to_replay=bool(output) and format != "html"
        )
    ids = [each.run.id for each in recordings]
    what = runs_named(ids)
    if output:
        from playhead.exporters.files import save

        encrypt = _encryption(passphrase, recipient)
        with Working("Writing", shown=output != "-"):
            size = save(output, write(format, recordings), encrypt)
        how = f"{format}, {format_size(size)}{', encrypted' if encrypt else ''}"
        remark(f"Wrote {what} to {'stdout' if output == '-' else output} ({how}).")
    else:
        with Working("Sending"):
            sent = _send(recordings, endpoint or "", header)
        remark(f"Sent {what} to {sent}.")
    remark(redaction_note(replaced))
    if as_json:
        print_json({"runs": ids, "format": format, "file": output, "replaced": replaced})


def _encryption(passphrase: bool, recipients: tuple[str, ...]) -> Encrypt | None:
    from playhead.exporters.files import to_passphrase, to_recipients

    if passphrase and recipients:
        raise click.UsageError("age encrypts to a passphrase or to recipients, not to both.")
    if not passphrase:
        return to_recipients(list(map(read_value, recipients))) if recipients else None
    if typed := read_passphrase(confirm=True):
        return to_passphrase(typed)
    raise PlayheadError(
        "There is no terminal to ask for the passphrase.", "Set PLAYHEAD_PASSPHRASE."
    )


def _send(recordings: list[Recording], endpoint: str, headers: tuple[str, ...]) -> str:
    from playhead.exporters.sending import send, shown, traces_url

    pairs = (read_pair(each, "--header", "K=V") for each in headers)
    url = traces_url(endpoint)
    count = send(recordings, url, {name: value.strip() for name, value in pairs})
    return f"{shown(url)} ({counted(count, 'span')})"
