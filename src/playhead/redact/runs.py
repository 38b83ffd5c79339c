"""Redacts whole recordings for export. The result still replays and forks.

It reaches requests, responses, headers, addresses, arguments, values, errors, labels, stdout and
the command line. A reply in which something was replaced loses its log probabilities, which would
spell the value again.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from playhead.journal.reader import Entry
from playhead.journal.recordings import assemble, run_record
from playhead.journal.steps import step_entries
from playhead.model.errors import PlayheadError
from playhead.model.http import Body
from playhead.model.runs import Recording
from playhead.model.steps import CALLS, EXCHANGES, Step
from playhead.redact import records
from playhead.redact.credentials import is_typed_secret
from playhead.redact.records import Requests
from playhead.redact.scanner import FINDERS
from playhead.redact.text import Redactor, knowing_home, rules_for
from playhead.redact.variables import secrets_around
from playhead.workspace.settings import KINDS, Settings

_NOUNS = {
    "key": ("key or token", "keys and tokens"),
    "email": ("e-mail address", "e-mail addresses"),
    "phone": ("phone number", "phone numbers"),
    "card": ("card number", "card numbers"),
    "id": ("id or account number", "id and account numbers"),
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
    along: tuple[Recording, ...] = ()  # Those that were redacted with it.


def redact(recording: Recording, settings: Settings, along: Sequence[Recording] = ()) -> Redacted:
    """Redact one recording by the project's settings, and those `along` with its placeholders."""
    redactor = for_export(settings)
    redacted, *others = redacted_by(redactor, [recording, *along])
    values = {v: k for k, v in redactor.placeholders.items()}
    return Redacted(redacted, redactor.replaced(), values, tuple(others))


def redact_together(
    recordings: Sequence[Recording], settings: Settings
) -> tuple[list[Recording], dict[str, int]]:
    """Redact several recordings, and count the different values replaced by kind.

    A value has the same placeholder in all of them, so that they can be compared.
    """
    redactor = for_export(settings)
    return redacted_by(redactor, recordings), redactor.replaced()


def for_export(settings: Settings) -> Redactor:
    """Return the redactor for what leaves the machine, as the `[redact]` settings ask for it.

    It knows today's variables too, since a run may be imported, or older than a rule.
    """
    table = settings.values.get("redact", {})
    redactor = knowing_home(Redactor(rules_for(table, True, FINDERS)))
    if "key" in redactor.rules.kinds:
        for value in secrets_around(os.getcwd(), table.get("public", ())):
            redactor.learn("key", value)
    return redactor


def describe_replaced(replaced: dict[str, int]) -> str:
    """Format the counts of replaced values, as in `2 e-mail addresses, 1 home directory`."""
    counts = ((replaced[kind], _NOUNS[kind]) for kind in KINDS if kind in replaced)
    return ", ".join(f"{count:,} {nouns[count > 1]}" for count, nouns in counts)


def redacted_by(redactor: Redactor, recordings: Sequence[Recording]) -> list[Recording]:
    """Return redacted copies of the recordings."""
    redactor.spare(step.name for each in recordings for step in each.steps if step.kind in CALLS)
    return redactor.settled(lambda: [_one_pass(redactor, each) for each in recordings])


def _one_pass(redactor: Redactor, recording: Recording) -> Recording:
    try:
        texts: dict[str, str] = {}
        redacted = assemble(recording.run.id, list(_entries(redactor, recording, texts)))
    except RecursionError:
        raise PlayheadError(
            f"Run {recording.run.id} holds JSON that is nested too deeply to be redacted.",
            "Nothing was written.",
        ) from None
    steps = (_with_value(s, texts[s.id]) if s.id in texts else s for s in redacted.steps)
    return replace(redacted, steps=tuple(steps))


def _with_value(step: Step, value: str | None) -> Step:
    assert step.kind not in EXCHANGES
    return replace(step, detail=replace(step.detail, value=value))


def _is_password(step: Step) -> bool:
    """Return whether a step read a password. A short one is still in the recording."""
    if step.kind != "input" or not isinstance(step.detail.value, str):
        return False
    return is_typed_secret(str(step.detail.asked.get("prompt", "")), step.detail.value)


def _entries(redactor: Redactor, recording: Recording, texts: dict[str, str]) -> Iterator[Entry]:
    """Yield a recording's redacted entries.

    A result that is text goes into `texts` by its step's id, since JSON would copy it four times.
    """
    requests = Requests(redactor)
    yield records.redact_record(redactor, run_record(recording.run)), Body()
    for step in recording.steps:
        is_password = "key" in redactor.rules.kinds and _is_password(step)
        value = None if step.kind in EXCHANGES else step.detail.value
        text = value if isinstance(value, str) else None
        for record, body in step_entries(step if text is None else _with_value(step, None)):
            kind = "key" if is_password and record["t"] == "end" else None
            if "url" in record:
                body = requests.body(body, record["content_type"])
            elif "status" in record:
                record, data = records.redact_response(
                    redactor, record, body.read(), of_model=step.kind == "model"
                )
                body = Body(data)
            elif text is not None and record["t"] == "end":
                texts[step.id] = redactor.field(kind, text)
            else:
                body = Body(records.redact_stored(redactor, body.read(), kind))
            yield records.redact_record(redactor, record), body
    for draw in recording.draws:
        yield records.redact_record(redactor, {"t": "draw", **asdict(draw)}), Body()
    writes = records.redact_printed(redactor, [each.data for each in recording.printed])
    for printed, data in zip(recording.printed, writes, strict=True):
        yield records.redact_record(redactor, {"t": "out", **printed.place()}), Body(data)
