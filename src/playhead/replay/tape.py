"""A recording, indexed so that a call finds its answer by content and never by position."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse, islice
from typing import Any
from urllib.parse import urlsplit

from playhead import dialects
from playhead.dialects.wire import dump, parse
from playhead.model.http import Body, BodyReader
from playhead.model.messages import Reply
from playhead.model.placeholders import MARK
from playhead.model.runs import Draw, Recording
from playhead.model.steps import EXCHANGES, GREENLET, SPANS, TOOLS, Step, Tree, class_of, is_proxied
from playhead.replay.compare import (
    Bound,
    Difference,
    differences,
    fingerprint_entries,
    placeholder_asked,
)
from playhead.replay.forms import Forms, without_call_id
from playhead.replay.imported import is_foreign

_MOST_COMPARED = 256  # Candidates for a call whose bytes match none. Each has to be parsed.
_GREENLET_NAME = re.compile(re.escape(GREENLET) + r"[^/+|]*")


def is_effect(step: Step) -> bool:
    """Return whether the tape answers this step.

    Spans, snapshots and observed tools just happen.
    """
    return step.kind not in SPANS and step.kind != "state" and step.controlled


def may_be_entered(step: Step) -> bool:
    """Return whether a step may run again so that the steps inside it are decided one by one.

    A tool that the user has given a class is taken whole, unless its framework marks it as entered.
    """
    unclassed = class_of(step) == "unknown"
    return step.kind in ("tool", "process") and (unclassed or bool(step.extra.get("entered")))


def kind_and_name(step: Step) -> tuple[str, str]:
    """Return the key shared by steps that could stand for one another.

    All model calls count as one name, since the model's name is part of the request.
    """
    if step.kind in TOOLS:
        return "tool", step.name
    return step.kind, "" if step.kind in EXCHANGES else step.name


class Tape:
    """A recording with the indexes that match calls to its steps.

    In its methods, `scope` is the id of the recorded tool step around the call, `used` holds the
    ids of steps already matched, and `bound` maps placeholders to their values.
    """

    def __init__(self, recording: Recording, forms: Forms | None = None) -> None:
        self.recording = recording
        self.steps = recording.steps
        self.tree = Tree(recording.steps)
        self.is_foreign = any(map(is_foreign, self.steps))
        self.forms = forms or Forms()
        self._fingerprints = fingerprint_entries(recording.run.extra.get("fingerprints", {}))
        self._form_cache: dict[str, Any] = {}
        self._bodies = BodyReader()
        self._plain: set[Body] = set()  # Those that are known to have no placeholder.
        self._exact: dict[object, list[str]] = {}  # Ids, of which thousands may be used.
        self._alike: dict[object, list[Step]] = {}
        for step in filter(is_effect, self.steps):
            scope = self.tree.scope(step)
            self._exact.setdefault((scope, _key(step)), []).append(step.id)
            self._alike.setdefault((scope, kind_and_name(step)), []).append(step)
        self.draws: dict[tuple[str | None, str], list[Draw]] = {}
        for draw in recording.draws:
            self.draws.setdefault((draw.scope, draw.site), []).append(draw)

    def match(self, call: Step, scope: str | None, used: Set[str], bound: Bound) -> Step | None:
        """Return the first unused step that asked the same, preferring the call's own strand."""
        for each in _layouts(call):
            ids = self._exact.get((scope, _key(each)), ())
            for own_strand in (True, False):
                for step in map(self.tree.by_id.__getitem__, filterfalse(used.__contains__, ids)):
                    if (step.strand == call.strand) is own_strand and self._same_bytes(step, each):
                        return step
        compared = self._compared(call, scope, used, bound)
        return next((s for s, differs in compared if not differs), None)

    def asks_the_same(self, stored: Step, call: Step) -> bool:
        """Return whether a call equals a stored step of its kind and name, of any run."""
        forms = self.forms
        return forms.difference(stored, forms.of(stored), call, forms.of(call), {}) is None

    def form_of(self, step: Step) -> str:
        """Return what a step asks as text, without the parts that change from run to run."""
        return json.dumps(self.forms.of(step), sort_keys=True)

    def site_of(self, site: str) -> str:
        """Return the key of a site's draws. Earlier releases did not tell greenlets apart."""
        if GREENLET in site and not self._has_greenlets:
            return _GREENLET_NAME.sub("", site)
        return site

    @cached_property
    def _has_greenlets(self) -> bool:
        return any(GREENLET in site for _, site in self.draws)

    def knowing(self, bound: Bound) -> Bound:
        """Return a copy of `bound` that has a kept case's fingerprints of its redacted values."""
        return {**self._fingerprints, **bound}

    def bound_by(self, recorded: Step, call: Step, bound: Bound) -> Bound:
        """Return `bound` plus the placeholder values learned from matching the call to the step."""
        if recorded.kind in EXCHANGES and call.kind in EXCHANGES:
            asked = recorded.detail.asked
            if MARK not in asked.url and not self._has_placeholder(asked.body):
                return bound
        elif not placeholder_asked(recorded):
            return bound
        more = self.knowing(bound)
        form = self.forms.of(call)
        if self.forms.difference(recorded, self._form(recorded), call, form, more):
            return bound
        return more

    def _has_placeholder(self, body: Body) -> bool:
        """Return whether a body has a placeholder.

        Of parts copied from a clean body, search the edges.
        """
        data, mark, at = self._bodies.read(body), MARK.encode(), 0
        for piece in body.pieces:
            size = len(piece) if isinstance(piece, bytes) else piece[2]
            unknown = size if isinstance(piece, bytes) or piece[0] not in self._plain else 0
            if data.find(mark, max(0, at - len(mark)), at + unknown + len(mark)) >= 0:
                return True
            at += size
        self._plain.add(body)
        return False

    def nearest(
        self, call: Step, scope: str | None, used: Set[str], bound: Bound
    ) -> tuple[Step, Difference] | None:
        """Return the unused step that the call most likely stands for, and where they differ."""
        compared = [(s, d) for s, d in self._compared(call, scope, used, bound) if d]
        if not compared:
            return None
        first = compared[0][0]
        # Of those that could be due now, the one that agrees for longest.
        due = [(s, d) for s, d in compared if (s.started_at or 0) <= (first.ended_at or 0)]
        return max(due or compared[:1], key=lambda pair: _agreement(pair[1]))

    def most_like(self, call: Step) -> tuple[Step, list[Difference]] | None:
        """Return the most similar recorded call that was really made, and all their differences."""
        alike = (s for s in self.steps if s.kind == call.kind and _target(s) == _target(call))
        made = (s for s in alike if s.status != "blocked" and s.origin not in ("edited", "stubbed"))
        form = self.forms.of(call)
        found = [(s, differences(self._form(s), form)) for s in islice(made, _MOST_COMPARED)]
        return min(found, key=lambda pair: _distance(pair[1]), default=None)

    def unused(self, call: Step, scope: str | None, used: Set[str]) -> Iterator[Step]:
        """Iterate over the unused steps of the call's kind and name in this scope, in order."""
        return (s for s in self._alike.get((scope, kind_and_name(call)), ()) if s.id not in used)

    def _compared(
        self, call: Step, scope: str | None, used: Set[str], bound: Bound
    ) -> Iterator[tuple[Step, Difference | None]]:
        candidates = list(islice(self.unused(call, scope, used), _MOST_COMPARED))
        form = self.forms.of(call) if candidates else None
        for step in sorted(candidates, key=lambda step: step.strand != call.strand):
            yield (
                step,
                self.forms.difference(step, self._form(step), call, form, self.knowing(bound)),
            )

    def _form(self, step: Step) -> Any:
        if step.id not in self._form_cache:
            if len(self._form_cache) >= 32:
                self._form_cache.clear()
            self._form_cache[step.id] = self.forms.of(step)
        return self._form_cache[step.id]

    def _same_bytes(self, step: Step, call: Step) -> bool:
        if step.kind in EXCHANGES and call.kind in EXCHANGES:
            return self._bodies.read(step.detail.asked.body) == call.detail.asked.body.read()
        return True  # The key holds all of the arguments.

    @cached_property
    def providers(self) -> frozenset[str | None]:
        """The hosts to which a proxied program sent its model calls. Empty for any other."""
        models = (step for step in self.steps if step.kind == "model" and is_proxied(step))
        return frozenset(urlsplit(step.detail.asked.url).netloc for step in models)

    @cached_property
    def mcp_servers(self) -> frozenset[str]:
        """The addresses of a proxied program's MCP servers."""
        calls = (s.detail.asked for s in self.steps if s.kind == "http" and is_proxied(s))
        return frozenset(each.url for each in calls if b'"jsonrpc"' in each.body.read())

    @cached_property
    def nested(self) -> dict[str, list[Step]]:
        """All the steps inside each tool step, by its id."""
        found: dict[str, list[Step]] = {}
        for step in self.steps:
            for outer in self.tree.ancestors(step):
                if outer.kind in TOOLS:
                    found.setdefault(outer.id, []).append(step)
        return found

    @cached_property
    def entered(self) -> frozenset[str]:
        """The ids of the steps that run again, unless an edit gave their outcome.

        They are hand-offs, tools that ran an agent, and processes that made steps or stayed open.
        """
        parents = {step.parent for step in self.steps}
        return frozenset(
            step.id
            for step in filter(may_be_entered, self.steps)
            if step.origin not in ("edited", "stubbed")
            and (
                step.extra.get("entered")
                or step.extra.get("kept_open")
                or (step.kind == "process" and step.id in parents)
                or self._ran_an_agent(step)
            )
        )

    def _ran_an_agent(self, tool: Step) -> bool:
        """Return whether a tool has an agent inside it, or model calls and no outside effects.

        A tool that also reached outside by itself would only be blocked, so it is taken whole.
        """
        kinds = {inner.kind for inner in self.nested.get(tool.id, ())}
        stays_inside = set(tool.extra.get("reach", ("unknown",))) <= {"memory", "unseen"}
        return "agent" in kinds or ("model" in kinds and stays_inside)

    def reach_of(self, tool: Step) -> frozenset[str] | None:
        """Return what a call reached, or None if that was not noted. See `runtime/reach.py`.

        It has `files` for any change to one, and the further word `steps` if the call made any.
        """
        if "reach" not in tool.extra:
            return None
        inner = self.nested.get(tool.id, ())
        reach = {word for step in (tool, *inner) for word in step.extra.get("reach", ())}
        if "changed" in tool.extra or "files" in tool.extra:
            reach.add("files")
        if any(step.kind not in SPANS for step in inner):
            reach.add("steps")
        return frozenset(reach)

    def changes_nothing(self, call: Step) -> bool:
        """Return whether a tool is of unknown class and no recorded call of it had an effect."""
        reach = self.reach_by_name.get(call.name) if call.kind == "tool" else None
        is_unclassed = class_of(call) == "unknown"
        return is_unclassed and reach == frozenset()

    @cached_property
    def reach_by_name(self) -> dict[str, frozenset[str] | None]:
        """All that each tool's calls reached, by name, or None where that is unknown.

        A failed call that reached nothing is ignored, since it may not have got far.
        """
        found: dict[str, frozenset[str] | None] = {}
        for step in self.steps:
            if step.kind == "tool" and step.controlled and step.origin in ("live", "recorded"):
                before, reach = found.get(step.name, frozenset()), self.reach_of(step)
                if step.status == "ok" or (step.status == "error" and reach):
                    found[step.name] = None if before is None or reach is None else before | reach
        return found

    @cached_property
    def versions(self) -> dict[str | None, Reply]:
        """For each model that was asked for, a reply that says which version answered."""
        found: dict[str | None, Reply] = {}
        seen: set[str | None] = set()
        for step in self.steps:
            if step.kind in EXCHANGES and step.detail.asked.dialect and step.detail.response:
                reply = dialects.read_reply(step.detail.asked.dialect, step.detail.response)
                if reply.model not in seen and step.origin != "edited":
                    seen.add(reply.model)
                    found[dialects.read_prompt(step.detail.asked).model] = reply
        return found


def _layouts(call: Step) -> Iterator[Step]:
    """Yield a call, and then a model's with its JSON laid out as a kept case has it."""
    yield call
    if call.kind == "model" and (fields := parse(call.detail.asked.body.read())):
        asked = replace(call.detail.asked, body=Body(dump(fields)))
        yield replace(call, detail=replace(call.detail, asked=asked))


def _key(step: Step) -> object:
    if step.kind not in EXCHANGES:
        return kind_and_name(step), json.dumps(without_call_id(step), sort_keys=True)
    request, address = step.detail.asked, urlsplit(step.detail.asked.url)
    return request.dialect, request.method, address.path, address.query, request.body.size


def _agreement(difference: Difference) -> tuple[int, ...]:
    return (*(key for key in difference.path if isinstance(key, int)), len(difference.path))


def _target(call: Step) -> object:
    """Give a tool's or program's name, or a request's method and host."""
    if call.kind == "http":
        return call.detail.asked.method, urlsplit(call.detail.asked.url).netloc
    return call.name


def _distance(found: list[Difference]) -> tuple[int, float]:
    from difflib import SequenceMatcher

    pairs = ((str(each.recorded)[:300], str(each.now)[:300]) for each in found[:3])
    return len(found), -sum(SequenceMatcher(None, *pair).ratio() for pair in pairs)
