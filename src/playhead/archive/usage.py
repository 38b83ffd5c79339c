"""Parses a recording's prompts, replies, tokens and cost, each when it is first needed.

Ingest and the inspector share this, so a run's row never disagrees with its tree.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from playhead import dialects
from playhead.archive import prices
from playhead.archive.charges import Charge, charges, summed
from playhead.archive.summary import RunSummary, StepUsage
from playhead.dialects.calls import whole_body
from playhead.dialects.providers import dialect_for_model
from playhead.dialects.wire import as_object, count, total
from playhead.journal.frames import dump_json
from playhead.model.http import Request
from playhead.model.messages import Prompt, Reply, Usage
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain

_Number = TypeVar("_Number", int, float)

_NO_PROMPT = Prompt(model=None, messages=())
_IMPOSSIBLE = 10**12  # Tokens in one call.
_MADE_UP = ("edited", "stubbed")  # No provider counted these replies.
_UNCOUNTED = [Charge(Usage())]


class ParsedRun:
    """A recording with its model calls parsed on demand. `figures` are those already stored."""

    def __init__(
        self, recording: Recording, figures: Mapping[str, StepUsage] | None = None
    ) -> None:
        self.recording = recording
        self.run = recording.run
        self.steps = recording.steps
        self.model_steps = tuple(step for step in self.steps if step.kind == "model")
        self._figures = dict(figures or {})
        self._names = {step_id: known.name for step_id, known in self._figures.items()}
        self._prompts: dict[str, Prompt] = {}
        self._replies: dict[str, Reply] = {}
        self._reader = dialects.PromptReader()

    def prompt(self, step: Step) -> Prompt:
        """Return the prompt that was really sent. It is empty if no dialect can read it."""
        if step.id not in self._prompts:
            self._prompts[step.id] = self._read_prompt(step)
        return self._prompts[step.id]

    def asked_prompt(self, step: Step) -> Prompt:
        """Return the prompt as the program made it, before a fork's edits."""
        if step.kind in EXCHANGES and step.detail.sent:
            return self._read_request(step.detail.asked)
        return self.prompt(step)

    def prompts(self) -> Iterator[tuple[Step, Prompt]]:
        """Yield each model step with its prompt, oldest first, without keeping them all."""
        for step in self.model_steps:
            yield step, self._prompts.get(step.id) or self._read_prompt(step)

    def reply(self, step: Step) -> Reply:
        """Return the model's reply. It is empty if none came, or if no dialect can read it."""
        if step.id not in self._replies:
            self._replies[step.id] = _read_reply(step)
        return self._replies[step.id]

    def name(self, step: Step) -> str:
        """Return a step's name. For a model step, that is the model's name."""
        if step.kind != "model":
            return step.name
        if step.id not in self._names:
            self._read_prompt(step)
        return self._names[step.id]

    def usage(self, step: Step) -> Usage:
        """Return all tokens that the provider counted. An edited or stubbed reply has none."""
        return summed(self.charges(step))

    def cached(self, step: Step) -> tuple[int | None, int | None]:
        """Return how many of a step's input tokens were read from a cache, and written to one."""
        if (sent := self._counts(step).input_tokens) is None:
            return None, None
        usage = self.reply(step).usage
        if usage.input_tokens != sent:  # The provider made more passes than the reply's own.
            usage = self.usage(step)
        read, written = (
            n if n is not None and 0 <= n <= sent else None
            for n in (usage.cache_read_tokens, usage.cache_write_tokens)
        )
        return read, written

    def charges(self, step: Step) -> list[Charge]:
        """Return what the provider charges for in a model step."""
        if step.kind not in EXCHANGES or step.origin in _MADE_UP:
            return _UNCOUNTED
        usage, dialect = self.reply(step).usage, step.detail.asked.dialect
        if not (dialect and step.detail.response) or usage == Usage():
            return _UNCOUNTED
        if dialect == "neutral" and (logged := as_object(step.extra.get("billed"))):
            units = {unit: count(n) or 0 for unit, n in as_object(logged.get("units")).items()}
            found = charges(usage, str(logged.get("dialect")), as_object(logged.get("body")), units)
        elif step.detail.request.dialect == dialect:
            found = charges(usage, dialect, whole_body(dialect, step.detail.response))
        else:  # A fork translated the provider's response, and only its counts are left.
            found = [Charge(usage, step.detail.request.dialect)]
        usage = summed(found)
        counts = (usage.input_tokens or 0, usage.output_tokens or 0)
        return found if all(0 <= n < _IMPOSSIBLE for n in counts) else _UNCOUNTED

    def figures(self, step: Step) -> StepUsage:
        """Return a step's name and, for a model step, its tokens, cost and context limit."""
        if step.kind != "model":
            return StepUsage(name=step.name)
        if step.id not in self._figures:
            charged, names, url = self.charges(step), self._model_names(step), _url(step)
            usage = summed(charged)
            self._figures[step.id] = StepUsage(
                name=self.name(step),
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cost_usd=prices.cost_usd(names, charged, step.started_at, url) or _stated(step),
                context_limit=prices.context_limit(names, url),
                context_tokens=usage.input_tokens and self.reply(step).usage.input_tokens,
            )
        return self._figures[step.id]

    def cache_saving(self, step: Step, tokens: int) -> float | None:
        """Return how much less a call would have cost with this many more tokens read from a cache.

        It is None if the model has no price, or none for a cache.
        """
        own = self.reply(step).usage
        read, written = own.cache_read_tokens or 0, own.cache_write_tokens or 0
        paid = replace(
            own,
            input_tokens=max(own.input_tokens or 0, read + tokens),
            output_tokens=0,
            reasoning_tokens=None,
        )
        ideal = replace(
            paid, cache_read_tokens=read + tokens, cache_write_tokens=max(written - tokens, 0)
        )
        was, least = (
            prices.cost_usd(self._model_names(step), [Charge(usage)], step.started_at, _url(step))
            for usage in (paid, ideal)
        )
        return was - least if was and least and was > least else None

    def cost_today(
        self, step: Step, model: str | None = None, base_url: str | None = None
    ) -> float | None:
        """Return what a model step's usage would cost now, with another model if one is named."""
        charged, url = self.charges(step), base_url or _url(step)
        if not model:
            return prices.cost_usd(self._model_names(step), charged, None, url)
        dialect = step.detail.request.dialect if step.kind in EXCHANGES else None
        if base_url or dialect_for_model(model, dialect or "") != dialect:
            charged, url = [Charge(each.usage) for each in charged], base_url or ""
        charged = [replace(each, stated_cost=None) for each in charged]
        return prices.cost_usd([model], charged, None, url)

    @cached_property
    def input_tokens(self) -> int | None:
        """The run's input tokens, or None if any call's count is unknown."""
        return self._total([self._counts(step).input_tokens for step in self.model_steps])

    @cached_property
    def output_tokens(self) -> int | None:
        """The run's output tokens, or None if any call's count is unknown."""
        return self._total([self._counts(step).output_tokens for step in self.model_steps])

    @cached_property
    def cost_usd(self) -> float | None:
        """The run's cost, or None if any call's cost is unknown."""
        cost = self._total([self.figures(step).cost_usd for step in self.model_steps])
        return None if cost is None else round(cost, 12)

    @cached_property
    def prompt_version(self) -> str | None:
        """The run's tag of that name, else a short hash of its first system prompt and tools."""
        if tagged := self.run.tags.get("prompt_version"):
            return tagged
        if not self.model_steps:
            return None
        first = self.prompt(self.model_steps[0])
        tools = [[tool.name, tool.description, tool.parameters] for tool in first.tools]
        return hashlib.sha256(dump_json([first.system, tools])).hexdigest()[:8]

    @cached_property
    def summary(self) -> RunSummary:
        """The run's summary, as the archive lists it."""
        run, cost = self.run, self.cost_usd  # First, since the totals then use its figures.
        timed = run.started_at is not None and run.ended_at is not None
        counted = self.model_steps if self.input_tokens is not None else ()
        cached = [self.cached(step) for step in counted]
        return RunSummary(
            id=run.id,
            name=run.name,
            status=run.status,
            started_at=run.started_at,
            duration_ms=((run.ended_at or 0) - (run.started_at or 0)) * 1000 if timed else None,
            exit_code=run.exit_code,
            parent_run=run.parent_run,
            parent_step=run.parent_step,
            session=run.session,
            user=run.user,
            tags=run.tags,
            labels={key: plain(value) for key, value in run.labels.items()},
            step_count=len(self.steps),
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cache_read_tokens=total(*(read for read, _ in cached)),
            cache_write_tokens=total(*(written for _, written in cached)),
            cost_usd=cost,
            prompt_version=self.prompt_version,
            reason=run.reason,
            problems=run.problems,
            edits=run.edits,
            imported=run.imported,
        )

    def _counts(self, step: Step) -> StepUsage | Usage:
        """A step's tokens, without loading the price list for them."""
        return self._figures.get(step.id) or self.usage(step)

    def _model_names(self, step: Step) -> list[str]:
        return [name for name in (self.reply(step).model, self.name(step)) if name]

    def _total(self, values: list[_Number | None]) -> _Number | None:
        """The sum over model steps. One that left out a real call would pass for the whole."""
        for step, value in zip(self.model_steps, values, strict=True):
            succeeded = step.status == "ok" and not self.reply(step).error
            if value is None and succeeded and step.origin not in _MADE_UP:
                return None
        known = [value for value in values if value is not None]
        return sum(known) if known else None

    def _read_prompt(self, step: Step) -> Prompt:
        prompt = self._read_request(step.detail.request) if step.kind in EXCHANGES else _NO_PROMPT
        self._names[step.id] = prompt.model or step.name or self.reply(step).model or ""
        return prompt

    def _read_request(self, request: Request) -> Prompt:
        return self._reader.read(request) if request.dialect else _NO_PROMPT


def _stated(step: Step) -> float | None:
    """What an imported trace itself says that a call cost."""
    cost = step.extra.get("cost_usd") if step.origin not in _MADE_UP else None
    return cost if isinstance(cost, float) and 0 < cost < _IMPOSSIBLE else None


def _url(step: Step) -> str:
    return step.detail.request.url if step.kind in EXCHANGES else ""


def _read_reply(step: Step) -> Reply:
    if step.kind not in EXCHANGES or not step.detail.response or not step.detail.asked.dialect:
        return Reply()
    return dialects.read_reply(step.detail.asked.dialect, step.detail.response)
