"""Rules on what goes wrong around the model: limits, outages and crashes."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.inspector.conversations import ModelCall, calls
from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings import wording
from playhead.inspector.findings.finding import FindingDocument, finding, has_program
from playhead.inspector.uses import uses
from playhead.inspector.view import RunView
from playhead.model.steps import EXCHANGES, Attempt, Step, failed_tries, response_of

_FULL = 0.95
_PASSING = (408, 409, 424, 425, 429)  # HTTP statuses, beside those of a server's own errors.
_RETRY = "Retry with a back-off, and see that the program copes when that fails too."


def provider_trouble(view: RunView) -> Iterator[FindingDocument]:
    """Find model calls that met a provider's limit or error."""
    for call in calls(view):
        step = call.step
        error = _error(step, call.reply.error)
        if overflow := _overflow(view, call, error):
            yield finding(
                view,
                step.n,
                ("overflow", "context_overflow", "control_flow"),
                overflow,
                f"Trim what fills it: playhead show {view.run.id} {step.n}",
                edit=("--model", "NAME"),
            )
        elif call.reply.finish == "length":
            ending = excerpt(call.reply.text, len(call.reply.text), len(call.reply.text), 60)
            yield finding(
                view,
                step.n,
                ("cut_off", "harness", "harness"),
                "The reply was cut off at the limit on output tokens"
                + (f": “{ending}”" if ending else "."),
                "Raise that limit, or ask for less.",
                edit=("--set", f"{_output_limit(call)}=NUMBER"),
            )
        elif evidence := _trouble("The model call", step, error):
            advice = _advice(error or evidence)
            yield finding(view, step.n, ("provider_error", "harness", "harness"), evidence, advice)


def service_trouble(view: RunView) -> Iterator[FindingDocument]:
    """Find tool and HTTP calls that timed out or were rate limited."""
    failures = [(use.n, use.name, wording.failure(use)) for use in uses(view) if use.step]
    failures += [(s.n, s.name or "A request", _error(s)) for s in view.steps if s.kind == "http"]
    for n, name, error in failures:
        timed_out = error and wording.TIMEOUT.search(error[:300])
        if error and (timed_out or wording.RATE_LIMIT.search(error[:300])):
            evidence = f"{name} {'timed out' if timed_out else 'was rate limited'}: "
            yield finding(
                view,
                n,
                ("service_error", "harness", "harness"),
                f"{evidence}“{excerpt(error)}”",
                _RETRY,
                edit=() if view.steps[n - 1].kind == "http" else ("--result", "VALUE"),
            )


def bad_ending(view: RunView) -> Iterator[FindingDocument]:
    """Report a run that ended badly, as by a crash."""
    run = view.run
    unfinished = [step for step in view.steps if step.status == "incomplete"]
    # A process may be meant to outlive the program's work, as a server is.
    unfinished = [s for s in unfinished if not (s.kind == "process" and s.extra.get("overlaps"))]
    if run.status in ("error", "interrupted") and unfinished:
        step = unfinished[-1]
        evidence = f"The run ended while {view.ref(step)} was still waiting for its answer."
        yield finding(
            view,
            step.n,
            ("unfinished", "harness", "harness"),
            evidence,
            "Give it a timeout.",
            edit=("--result", "VALUE"),  # It may have done its work, so no fork would run it again.
        )
    elif run.status == "error" and run.reason and view.steps:
        step = view.steps[-1]
        yield finding(
            view,
            step.n,
            ("crash", "harness", "control_flow"),
            f"The program failed after this step: “{excerpt(run.reason, room=200)}”",
            f"Make it happen again, at no cost: playhead replay {run.id}"
            if has_program(view)
            else "Mend the program where it failed.",
            at=view.model_steps[-1].n if view.model_steps else None,
        )


def _error(step: Step, said: str | None = None) -> str | None:
    response = response_of(step)
    return _described(Attempt(response=response, error=step.error), said)


def _described(attempt: Attempt, said: str | None = None) -> str | None:
    if attempt.response and attempt.response.status >= 400:
        return f"HTTP {attempt.response.status}" + (f": {said}" if said else "")
    return str(attempt.error) if attempt.error else said


def _trouble(subject: str, step: Step, error: str | None) -> str | None:
    retries = failed_tries(step)
    tries = ", ".join(excerpt(_described(attempt) or "no answer") for attempt in retries)
    if error and step.status != "blocked":
        return f"{subject} failed: “{excerpt(error, room=200)}”" + (
            f" Earlier tries: {tries}." if tries else ""
        )
    return (
        f"{subject} got through only on try {len(retries) + 1}, after {tries}." if tries else None
    )


def _advice(error: str) -> str:
    """Only a provider that says so has found fault with the request."""
    status = _status(error)
    if status == 402 or (status in (None, 400, 403, 429) and wording.UNPAID.search(error)):
        return "Check the account's quota and credit. If the limit is per minute, retry later."
    if status in (401, 403):
        return "Check the key, and that it may use this model."
    if status == 404:
        return "Check the model's name and the provider's address."
    is_refused = status or wording.BAD_REQUEST.search(error)
    return "Mend the request." if is_refused and not _is_passing(error) else _RETRY


def _is_passing(error: str) -> bool:
    """Whether an error is the provider's overload, rate limit or outage."""
    status = _status(error) or 0
    return status in _PASSING or status >= 498 or bool(wording.BUSY.search(error))


def _status(error: str) -> int | None:
    found = wording.STATUS.search(error)
    return int(found[1]) if found else None


def _overflow(view: RunView, call: ModelCall, error: str | None) -> str | None:
    # A limit on tokens in a minute is worded much like the window's.
    if error and wording.OVERFLOW.search(error) and not _is_passing(error):
        return f"The prompt did not fit the model's window: “{excerpt(error, room=200)}”"
    # Looking a limit up loads the price list, which no small prompt is worth.
    used = call.reply.usage.input_tokens or 0
    limit = view.figures(call.step).context_limit if used > 3000 else None
    if limit and _FULL * limit <= used <= limit:
        return f"The prompt takes {used:,} of the window's {limit:,} tokens."
    return None


def _output_limit(call: ModelCall) -> str:
    assert call.step.kind in EXCHANGES
    paths = {
        "openai_responses": "max_output_tokens",
        "gemini": "generationConfig.maxOutputTokens",
        "bedrock_converse": "inferenceConfig.maxTokens",
        "ollama": "options.num_predict",
    }
    usual = "max_completion_tokens" if "max_completion_tokens" in call.prompt.params else ""
    return usual or paths.get(call.step.detail.asked.dialect or "", "max_tokens")
