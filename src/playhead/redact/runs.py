"""Redacts whole recordings for export. The result still replays and forks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from playhead.journal.reader import Entry
from playhead.journal.recordings import assemble, run_record
from playhead.journal.steps import step_entries
from playhead.model.errors import PlayheadError
from playhead.model.http import Body
from playhead.model.placeholders import KINDS
from playhead.model.runs import Recording
from playhead.model.steps import CALLS
from playhead.redact import records
from playhead.redact.records import Requests
from playhead.redact.text import Redactor, for_export
from playhead.workspace.settings import Settings

_NOUNS = {
    "key": ("key or token", "keys and tokens"),
    "email": ("e-mail address", "e-mail addresses"),
    "phone": ("phone number", "phone numbers"),
    "card": ("card number", "card numbers"),
    "home": ("home directory", "home directories"),
    "pattern": ("match of your patterns", "matches of your patterns"),
    "field": ("value of your fields", "values of your fields"),
}


@dataclass(frozen=True, slots=True)
class Redacted:
    """A redacted recording, and a count of what was replaced in it."""

    recording: Recording
    replaced: dict[str, int]  # How many different values of each kind. A kind with none is absent.
    values: dict[str, str]  # What each new placeholder stands for.


def redact(recording: Recording, settings: Settings) -> Redacted:
    """Redact one recording by the project's settings."""
    (redacted,), redactor = _together([recording], settings)
    return Redacted(redacted, redactor.replaced(), {v: k for k, v in redactor.placeholders.items()})


def redact_together(
    recordings: Sequence[Recording], settings: Settings
) -> tuple[list[Recording], dict[str, int]]:
    """Redact several recordings, and count the different values replaced by kind.

    A value has the same placeholder in all of them, so that they can be compared.
    """
    done, redactor = _together(recordings, settings)
    return done, redactor.replaced()


def _together(
    recordings: Sequence[Recording], settings: Settings
) -> tuple[list[Recording], Redactor]:
    tools = {step.name for each in recordings for step in each.steps if step.kind in CALLS}
    redactor = for_export(settings.values.get("redact", {}), tools)
    known = len(redactor.known.spellings)
    done = [redacted_by(redactor, each) for each in recordings]
    # A value may stand bare before the field that gives it away, and a number may be taken.
    if len(redactor.known.spellings) > known or (redactor.met and redactor.placeholders):
        redactor.start_over()
        done = [redacted_by(redactor, each) for each in recordings]
    return done, redactor


def describe_replaced(replaced: dict[str, int]) -> str:
    """Format the counts of replaced values, as in `2 e-mail addresses, 1 home directory`."""
    counts = ((replaced[kind], _NOUNS[kind]) for kind in KINDS if kind in replaced)
    return ", ".join(f"{count:,} {nouns[count > 1]}" for count, nouns in counts)


def redacted_by(redactor: Redactor, recording: Recording) -> Recording:
    """Return a copy of the recording after one pass of the redactor."""
    try:
        return assemble(recording.run.id, list(_entries(redactor, recording)))
    except RecursionError:
        raise PlayheadError(
            f"Run {recording.run.id} holds JSON that is nested too deeply to be redacted.",
            "Nothing was written.",
        ) from None


def _entries(redactor: Redactor, recording: Recording) -> Iterator[Entry]:
    requests = Requests(redactor)
    yield records.redact_record(redactor, run_record(recording.run)), Body()
    for step in recording.steps:
        for record, body in step_entries(step):
            if "url" in record:
                body = requests.body(body, record["content_type"])
            elif "status" in record:
                record, data = records.redact_response(
                    redactor, record, body.read(), of_model=step.kind == "model"
                )
                body = Body(data)
            else:
                body = Body(records.redact_stored(redactor, body.read()))
            yield records.redact_record(redactor, record), body
    for draw in recording.draws:
        yield records.redact_record(redactor, {"t": "draw", **asdict(draw)}), Body()
    writes = records.redact_printed(redactor, [each.data for each in recording.printed])
    for printed, data in zip(recording.printed, writes, strict=True):
        yield {"t": "out", **printed.place()}, Body(data)
