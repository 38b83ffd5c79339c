"""Decides whether a run's steps show every call of a tool.

A program can act on a model's text in ordinary code, or talk to a model unseen. Then no step says
that it refunded, and `not called('refund')` must be undecided, and not true.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence

from playhead.inspector.uses import uses
from playhead.inspector.view import RunView
from playhead.model.messages import Opaque, Prompt, Reply
from playhead.model.steps import CALLS, TOOLS, Step, response_of
from playhead.replay.policy import writes
from playhead.replay.refusals import describe

_Prompts = Sequence[tuple[Step, Prompt]]
_ADVICE = "Make it a function with @playhead.tool, or check the output"
_VERBS = r"(?i)\b(call|calling|use|using|run|running|invoke|execute|action|tool|is) $"


def why_unseen(view: RunView, name: str, earlier: Callable[[], Iterable[Step]]) -> str | None:
    """Return why the run may have called this tool more often than its steps show, or None.

    `earlier` gives the steps of the runs that it was forked from. If one of them is a call of
    the tool, Playhead can see such calls in this program.
    """
    if view.run.problems:
        return f"the recording is incomplete. {view.run.problems[0]}"

    def is_known(fits: Callable[[Step], bool]) -> bool:
        return any(map(fits, view.steps)) or any(map(fits, earlier()))

    def is_its_call(step: Step) -> bool:
        return step.kind in CALLS and step.name == name and step.controlled

    if any(map(is_its_call, view.steps)):
        return None
    prompts = list(view.prompts())
    doubt = (
        _in_replies(view, prompts, name)
        or _unwatched(view, prompts, name, is_known)
        or _beside_tools(view, prompts, name)
    )
    return None if doubt and is_known(is_its_call) else doubt


def _in_replies(view: RunView, prompts: _Prompts, name: str) -> str | None:
    """Return how a reply may have asked for the tool with no step to show what came of it."""
    # `--only-step` ends on a reply, with no program to make its calls, and they count as made.
    is_one_step = view.run.parent_run and not view.run.program
    for use in () if is_one_step else uses(view):
        if use.name == name and not use.step:
            return f"step {use.n} asks for {name}, and what the program did then was not seen"
    for step, prompt in prompts:
        reply, offered = view.reply(step), [tool.name for tool in prompt.tools]
        if any(_is_hosted_call(part, name) for part in reply.parts):
            return f"the provider ran {name} itself, in step {step.n}"
        if name not in offered and (
            _is_chosen(reply, name) if offered else _is_named(reply.text, name)
        ):
            return f"the reply of step {step.n} names {name}, and no call of it was seen. {_ADVICE}"
    return None


def _unwatched(
    view: RunView, prompts: _Prompts, name: str, is_known: Callable[[Callable[[Step], bool]], bool]
) -> str | None:
    """Return why a run with no tool step at all may still have called this tool."""
    if not (view.model_steps or is_known(lambda step: step.kind in TOOLS)):
        return f"no model call was seen, and no call of {name}. {_ADVICE}"
    lacking = [s for s in view.model_steps if s.status == "ok" and response_of(s) is None]
    if (any(p.tools for _, p in prompts) and not lacking) or is_known(lambda s: s.kind in TOOLS):
        return None
    if lacking:
        return f"the trace lacks the reply of step {lacking[0].n}, and has no tool steps"
    first = (each.text for _, prompt in prompts for each in prompt.messages[:2])
    if not any(_word(name).search(text) for text in first):
        unoffered = f"no prompt offers {name}, and no call of any tool was seen. {_ADVICE}"
        return _beside_tools(view, prompts, name) or unoffered  # An action that was seen says more.
    return None


def _beside_tools(view: RunView, prompts: _Prompts, name: str) -> str | None:
    """Return how ordinary code may have done what the name stands for, whatever tools there are.

    A tool that the model is offered is only in doubt if such an action has its name.
    """
    is_offered = any(tool.name == name for _, prompt in prompts for tool in prompt.tools)
    for step in view.steps:
        is_loose = not any(each.kind in TOOLS for each in (step, *view.ancestors(step)))
        if is_loose and writes(step) and (not is_offered or _word(name).search(describe(step))):
            return f"the program acts outside any tool, as in {describe(step)}. {_ADVICE}"
    reached = (key.removeprefix("reached ") for key in view.run.extra if key.startswith("reached "))
    if not is_offered and (target := next(reached, None)):
        return f"the program used {target} outside any tool, and that is no step. {_ADVICE}"
    return None


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)


def _is_chosen(reply: Reply, name: str) -> bool:
    """Return whether the name is a value in a structured answer, as in `route(intent="refund")`."""
    return any(f'"{name}"'.lower() in json.dumps(c.arguments).lower() for c in reply.tool_calls)


def _is_named(text: str, name: str) -> bool:
    """Return whether a text has the name other than inside a sentence, as in "a full refund"."""
    for found in _word(name).finditer(text):
        before = text[max(found.start() - 40, 0) : found.start()].rpartition("\n")[2]
        is_prose = re.search(r"(?<![\w])[a-z']+ $", before) and not re.search(_VERBS, before)
        if not (is_prose and name.isalpha()) or text.startswith("(", found.end()):
            return True
    return False


def _is_hosted_call(part: object, name: str) -> bool:
    if not isinstance(part, Opaque):
        return False
    named = part.raw.get("name") if isinstance(part.raw, dict) else None
    return named == name or (part.type.endswith("_call") and name.startswith(part.type[:-5]))
