"""Reads the causes and the suspects from a search's trials, and says how to mend each."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from playhead.checks.checks import FORM
from playhead.checks.expressions import Expression
from playhead.executor.plan import ForkSpec
from playhead.experiments import documents
from playhead.experiments.causes.proof import Claim, is_bad_luck
from playhead.experiments.results import Trials, counts_of
from playhead.experiments.spec import JobSpec, quoted
from playhead.experiments.statistics import Counts, compare
from playhead.inspector.view import SESSION, RunView
from playhead.replay.refusals import describe_call

_MOST_SUSPECTS = 5
_UNDECIDED = "its trials are undecided"
_MENDS: dict[documents.How | None, str] = {
    "drop": "without it",
    "swap": "with another value",
    "add": "with it put in",
    None: "with the model asked again",
}


@dataclass(frozen=True, slots=True)
class Tested:
    """One edit, with its trials and those that lack it."""

    places: Sequence[documents.PlaceDocument]  # Several, if all of them have to change.
    how: documents.How | None  # None for a reply.
    flags: str
    before: Counts
    trials: Trials
    doubt: str | None  # Why it is only a suspect. None if it is confirmed.

    @property
    def after(self) -> Counts:
        return counts_of(self.trials)

    @property
    def is_blocked(self) -> bool:
        """Whether it is a suspect for no other reason than that its trials met a new call."""
        is_open = self.doubt is not None and self.doubt.startswith(_UNDECIDED)
        return is_open and any(trial["outcome"] == "blocked" for trial in self.trials)

    def causes(self) -> Iterator[documents.CauseDocument]:
        for place in self.places:
            yield {**place, "before": _rate(self.before), "after": _rate(self.after)}


def _rate(counts: Counts) -> documents.RateDocument:
    return {
        "passed": counts.passed,
        "failed": counts.failed,
        "undecided": counts.undecided,
        "rate": counts.rate,
        "interval": counts.interval,
    }


def edits_tested(trials: Trials) -> list[Tested]:
    """Return each edit that is confirmed or is still a suspect, the best first."""
    arms: dict[str, list[documents.TrialDocument]] = {}
    for trial in trials:
        if "edit" in trial:
            arms.setdefault(trial["arm"], []).append(trial)
    ranked: list[tuple[int, Tested]] = []
    for arm, own in arms.items():
        edit, claim = own[-1]["edit"], Claim.of(arm, trials)
        unedited: Trials = [t for t in trials if (t["arm"], t["step"]) == ("", own[0]["step"])]
        is_open = claim or counts_of(own).undecided > 1
        rank, doubt = 2 if edit["doubt"] else 1 if is_open else 3, edit["doubt"]
        if claim and not doubt and claim.is_proved:
            rank, own, unedited = 0, list(claim.edited), claim.unedited
        elif claim and not doubt and claim.beats(claim.unedited):
            doubt = "it was not shown that each of these has to change"
        elif not doubt:
            reasons = (t["reason"] for t in own if t["verdict"] == "undecided")
            undecided = (f"{_UNDECIDED}: {reason}" for reason in reasons)
            doubt = next(undecided, "its trials are too few, or too few of them passed")
        before, after = counts_of(unedited), counts_of(own)
        if edit["doubt"] or after.failed < after.total:
            tested = Tested(edit["places"], edit["how"], edit["flags"], before, own, doubt)
            ranked.append((rank, tested))
    ranked.sort(key=lambda each: each[0])
    found: dict[str, Tested] = {}
    for rank, tested in ranked:
        if rank < 2 or ranked[0][0]:  # Beside a cause, only what was put up as one is of interest.
            found.setdefault(str(tested.places), tested)
    return list(found.values())


def reply_tested(view: RunView, fork: ForkSpec, step: int, trials: Trials) -> Tested:
    """Return the evidence on the reply at the last step from which the run can pass."""
    unedited = [trial for trial in trials if not trial["arm"]]
    own = [trial for trial in unedited if trial["step"] == step]
    later = counts_of([trial for trial in unedited if (trial["step"] or 0) > step])
    after, doubt = counts_of(own), None
    if after.bounds[0] < 0.6 and after.failed > 1:
        doubt = "asked again, the model often goes wrong again, so this may not be just bad luck"
    elif not is_bad_luck(after):
        doubt = "too few trials were run from its step"
    text = reply_text(view, step)
    place: documents.PlaceDocument = {"kind": "reply", "step": step, "path": "reply", "text": text}
    flags = " ".join(replace(fork, at=str(step)).flags())
    before = replace(later, failed=later.failed + 1)  # The recording has that reply too.
    return Tested([place], None, flags, before, own, doubt)


def reply_text(view: RunView, step: int) -> str:
    """Return the calls that a model asked for at a step, or else what it said."""
    reply = view.reply(view.step(step))
    return ", ".join(describe_call(c.name, c.arguments) for c in reply.tool_calls) or reply.text


def suspects_of(tested: Sequence[Tested]) -> list[documents.SuspectDocument]:
    """Return what was tried and not confirmed, each with the reason."""
    confirmed = [place for each in tested if not each.doubt for place in each.places]
    suspects: list[documents.SuspectDocument] = [
        {**cause, "reason": each.doubt}
        for each in tested
        for place, cause in zip(each.places, each.causes(), strict=True)
        if each.doubt and place not in confirmed
    ]
    return suspects[:_MOST_SUSPECTS]


def summary_of(view: RunView, confirmed: Sequence[Tested]) -> str:
    """Say in words what the confirmed causes are."""
    places = Counter(_named(view, each, place) for each in confirmed for place in each.places)
    *others, last = (f"{place} ({n} places)" if n > 1 else place for place, n in places.items())
    if places.total() == 1:
        return f"The cause is {last}."
    listed = "; ".join((*others, last))
    if len(confirmed) > 1:
        return f"These only fail together, so it is enough to change one: {listed}."
    return f"Each of these is enough to make it fail, so all have to change: {listed}."


def _named(view: RunView, tested: Tested, place: documents.PlaceDocument) -> str:
    # `how` is that of the first place alone. A dropped message is already named as one.
    is_missing = tested.how == "add" and place is tested.places[0] and place["kind"] != "history"
    return "something missing " * is_missing + where(view, place)


def where(view: RunView, place: documents.PlaceDocument) -> str:
    """Name a cause by its kind and its place, as in `in the system prompt of step 1`."""
    step, path = place["step"], place["path"]
    match place["kind"]:
        case "prompt" if not re.match(r"system($|[.\[](?!md))", path):
            return f"in {path}, which is in the prompt of step {step}"
        case "prompt":
            return f"in the system prompt of step {step}"
        case "tool_definition":
            tool = path.split(".")[1:2]
            return f"in the definition of {tool[0]}" if tool else "in the choice of tools"
        case "result":
            return f"in the result of step {step} ({view.name(view.step(step))})"
        case "message":
            return f"in a message of step {step}"
        case "history":
            return f"a message that is dropped or cut from step {step} on"
        case "setting":
            return f"the setting {path}"
    return f"the reply of step {step} ({view.ref(view.step(step))})"


def confidence(confirmed: Sequence[Tested]) -> float:
    """Return one less the chance that the weakest of these differences is noise."""
    return min(1 - compare(each.after, each.before).p_value for each in confirmed)


def fork_lead(spec: JobSpec, view: RunView, tested: Tested) -> documents.LeadDocument:
    """Return the fork that makes an edit."""
    how = "with these changes" if len(tested.places) > 1 else _MENDS[tested.how]
    what = f"see the run {'' if tested.doubt else 'mended, '}{how}"
    command = f"playhead fork {shlex.quote(view.run.id)} {tested.flags} {_checked(spec)}"
    return {"step": tested.places[0]["step"], "what": what, "command": command}


def keep_lead(spec: JobSpec, view: RunView, tested: Tested) -> Iterator[documents.LeadDocument]:
    """Yield the `keep` of a trial that an edit has mended, if one can be a case."""
    good = (t for t in tested.trials if (t["verdict"], t["outcome"]) == ("passed", "done"))
    reads_files = any(
        "file" in Expression(c).names for c in spec.checks if not FORM.fullmatch(c.strip())
    )
    if (trial := next(good, None)) and not (reads_files or view.run.id.startswith(SESSION)):
        first = tested.places[0]
        words = ["--name", f"{first['kind'].replace('_', '-')}-{view.run.id[:6]}"]
        words += ForkSpec(allow=spec.fork.allow, stub=spec.fork.stub).flags()
        command = f"playhead keep {trial['run']} {' '.join(words)} {_checked(spec)}"
        yield {"step": first["step"], "what": "keep a mended run as a test", "command": command}


def _checked(spec: JobSpec) -> str:
    """Return the end of a command: the job's checks, its judge and its program."""
    words = [f"--check {quoted(check)}" for check in spec.checks]
    words += ["--judge", shlex.quote(spec.judge)] if spec.judge else []
    words += ["--", shlex.join(spec.fork.program)] if spec.fork.program else []
    return " ".join(words)
