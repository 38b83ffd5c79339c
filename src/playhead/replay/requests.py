"""Applies a fork's edits to the requests that the program sends to a model."""

from __future__ import annotations

import re
from dataclasses import replace

from playhead import dialects
from playhead.dialects.calls import read_settings
from playhead.dialects.edit import fields_of
from playhead.model.edits import (
    BY_PROMPT,
    ReplaceInput,
    RequestEdit,
    Rewrite,
    SetField,
    SetModel,
    SetSystem,
    TextEdit,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.messages import Prompt
from playhead.model.paths import parse_path
from playhead.model.steps import EXCHANGES, Step, asker_of, is_embedding, is_proxied
from playhead.replay.adaptation import adapt
from playhead.replay.adaptation.draft import Draft
from playhead.replay.compare import fits
from playhead.replay.plan import Call, Live, Plan, Refuse, is_agents_call, is_same_prompt
from playhead.replay.progress import Progress


def ask_model(plan: Plan, progress: Progress, call: Call, recorded: Step | None) -> Live | Refuse:
    """Decide a live model call, with the edits that apply to it, adapted to its model.

    Refuse it if an edit fails, or if it offers a hosted tool that may write and is not allowed.
    """
    assert call.step.kind in EXCHANGES
    asked = call.step.detail.asked
    try:
        whole = progress.threads.detached(asked)
        prompt = progress.prompts.read(asked)
        request, applied = _edited(plan, progress, call.step, recorded, whole, prompt)
        chosen = [r.edit.path for r in applied if isinstance(r.edit, SetField)]
        has_same_tools = whole is asked and not chosen
        if refusal := _hosted_tool_refusal(plan, request, prompt if has_same_tools else None):
            return refusal
        model = next((r.edit for r in reversed(applied) if isinstance(r.edit, SetModel)), None)
        request = adapt(_with_bound_thinking(plan, progress, request, whole), model, chosen)
    except PlayheadError as error:
        return Refuse(verdict="misuse", reason=error.message, hint=error.hint)
    leaves = model and (model.base_url or model.key_env or request.dialect != asked.dialect)
    return Live(
        recorded=recorded,
        request=None if request is asked else request,
        elsewhere=model if leaves else None,
        applied=applied,
    )


def _hosted_tool_refusal(plan: Plan, request: Request, prompt: Prompt | None) -> Refuse | None:
    for name in dialects.writing_hosted_tools(request, prompt):
        if not plan.policy.allows(name):
            reason = f"The request offers {name}, which the provider runs and which may write."
            return Refuse(verdict="blocked", reason=reason, hint=f"To send it: --allow {name}")
    return None


def _with_bound_thinking(
    plan: Plan, progress: Progress, request: Request, unedited: Request
) -> Request:
    """Return the request with only the thinking that still fits what comes before it."""
    if not re.search(rb'"signature"|"redacted', request.body.read()):
        return request
    draft = Draft(request)
    progress.thoughts.drop_unbound(
        draft, unedited, progress.threads.detached, and_the_past=plan.drops_thinking
    )
    return draft.finished()


def _edited(
    plan: Plan,
    progress: Progress,
    step: Step,
    recorded: Step | None,
    request: Request,
    prompt: Prompt,
) -> tuple[Request, tuple[Rewrite, ...]]:
    """Return a step's request with its edits, and the rewrites that have changed it."""
    system = prompt.system
    at_anchor = recorded is not None and recorded is plan.anchor
    # Edits in the order in which they were made, since a later one may name an earlier one's text.
    holding = [r for r in plan.inherited if _has_begun(r, plan, progress, step, recorded)]
    holding = [r for r in holding if _covers(r, plan, progress, step, system)]
    holding += [r for r in plan.rewrites if at_anchor or _covers(r, plan, progress, step, system)]
    holding = [r for r in holding if not _is_another_nodes(r, plan, progress, step, system)]
    holding = [r for r in holding if _suits(r, plan, progress, step, recorded)]
    applied, model = [], None
    for rewrite in holding:
        if (changed := dialects.rewrite(request, _as_asked(rewrite.edit, prompt))) is not None:
            request = changed
            applied.append(rewrite)
            if isinstance(rewrite.edit, SetModel):
                model = rewrite.edit
    sets_fields = any(isinstance(rewrite.edit, SetField) for rewrite in applied)
    if model is None and (not sets_fields or read_settings(request).model == prompt.model):
        request = _pinned(plan, request, prompt.model)
    return request, tuple(applied)


def is_for_embeddings(edit: RequestEdit, since: Step | None) -> bool:
    """Return whether an edit that was made at this step is meant for an embedding model."""
    return isinstance(edit, SetModel | SetField) and since is not None and is_embedding(since)


def _suits(
    rewrite: Rewrite, plan: Plan, progress: Progress, step: Step, recorded: Step | None
) -> bool:
    """Return whether a rewrite is meant for this sort of call: chat, embedding or compaction."""
    assert step.kind in EXCHANGES
    edit, asked = rewrite.edit, step.detail.asked
    if isinstance(edit, TextEdit):
        return True
    since = plan.tape.tree.by_id.get(rewrite.since) or progress.tree.by_id.get(rewrite.since)
    if isinstance(edit, SetField) and "/responses/compact" in asked.url:
        # It refuses most of a chat call's fields, such as the temperature.
        is_named = since is not None and since.id in (step.id, recorded and recorded.id)
        return is_named or parse_path(edit.path)[0] in fields_of(asked)
    return is_embedding(step) == is_for_embeddings(edit, since)


def _has_begun(
    rewrite: Rewrite, plan: Plan, progress: Progress, step: Step, recorded: Step | None
) -> bool:
    """Return whether the run has come to the step from which an inherited rewrite holds."""
    since = rewrite.since
    if not since or since in progress.used or (recorded and since == recorded.id):
        return True
    if since in progress.took_hold or (plan.anchor and since in plan.past):
        return True
    if since not in plan.turns_before or not is_agents_call(rewrite, progress.tree, step):
        return False
    earlier = (each for each in progress.tree.by_id.values() if each.id != step.id)
    turns = sum(is_agents_call(rewrite, progress.tree, each) for each in earlier)
    return turns >= plan.turns_before[since]


def _as_asked(edit: RequestEdit, prompt: Prompt) -> RequestEdit:
    """Replace the placeholders in an input edit with the real text that the program sends."""
    if not isinstance(edit, ReplaceInput) or "REDACTED" not in edit.old:
        return edit
    said = (m.text for m in prompt.messages if m.role == "user" and fits(edit.old, m.text, {}))
    return replace(edit, old=next(said, edit.old))


def _covers(rewrite: Rewrite, plan: Plan, progress: Progress, step: Step, system: str) -> bool:
    """Return whether a rewrite applies to this call, by its agent or else its system prompt."""
    if isinstance(rewrite.edit, TextEdit):
        return True  # They name a message, wherever it goes.
    agent = progress.tree.agent(step)
    if rewrite.agent != BY_PROMPT and (rewrite.agent or agent):
        return agent == rewrite.agent
    known = [text for text in (rewrite.system, progress.anchor_system) if text is not None]
    if is_proxied(step):  # A coding CLI adds system messages as it goes.
        as_then = (plan.tape.forms.surroundings.as_recorded(text, system) for text in known)
        if any(text and now.startswith(text) for text, now in zip(known, as_then, strict=True)):
            return True
    return any(is_same_prompt(system, text) for text in known) or fits(rewrite.system, system, {})


def _is_another_nodes(
    rewrite: Rewrite, plan: Plan, progress: Progress, step: Step, system: str
) -> bool:
    """Return whether a new system prompt was meant for another node of the same graph.

    A graph is one agent, but a planner's new system prompt is not for its critic.
    """
    tree = plan.tape.tree
    since = tree.by_id.get(rewrite.since)
    if not (isinstance(rewrite.edit, SetSystem) and rewrite.agent and since):
        return False
    later = (each for each in plan.tape.steps[since.n - 1 :] if each.kind == "model")
    model = tree.by_id.get(asker_of(since) or "") or next(later, since)
    then, now = next(tree.ancestors(model), None), next(progress.tree.ancestors(step), None)
    is_elsewhere = bool(then and now and then.name != now.name)
    return is_elsewhere and not is_same_prompt(system, rewrite.system)


def _pinned(plan: Plan, request: Request, asked: str | None) -> Request:
    """Return the request pinned to the model version that answered in the recording, if known."""
    reply = plan.tape.versions.get(asked)
    if reply is None:
        return request
    version = dialects.pinned_model(request.url, asked or "", reply)
    if not version:
        return request
    return dialects.rewrite(request, SetModel(version)) or request
