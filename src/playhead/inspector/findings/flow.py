"""Rules on the course of a run: going round in circles, stopping early, forgetting."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import dropwhile

from playhead.inspector.conversations import Loss, ModelCall, calls, is_echo
from playhead.inspector.excerpts import counted, excerpt, sentences
from playhead.inspector.findings import wording
from playhead.inspector.findings.finding import FindingDocument, Layer, finding, passage_flags
from playhead.inspector.uses import Use, uses
from playhead.inspector.view import RunView
from playhead.model.messages import Message

_REPEATS = 3  # A second try is only a retry.
_MOST_DROPS = 10  # A sliding window drops a message in every call.
_NAMING = 80  # Characters by which a command names a message.
_WORD = re.compile(r"[^\W\d_]{4,}|\d+")
_OPENS = re.compile(r"(?:^|[:>\"`\n]) *\Z")  # What a template has around the user's words.
_CLOSES = re.compile(r" *(?:[<\"`\n]|$)")
_LOST = {
    "dropped": "was dropped from the context",
    "cut": "was cut from its message",
    "summarised": "did not survive a summary",
}


def repeated_calls(view: RunView) -> Iterator[FindingDocument]:
    """Find a call that repeats with the same result, with nothing new in between."""
    streaks: dict[tuple[str, str], list[list[Use]]] = {}
    results: dict[tuple[str, str], str] = {}
    news: dict[str, int] = {}  # By agent, the step at which it last had something new.
    turns = _user_turns(view)
    for use in uses(view):
        if not use.asker or not (use.step or use.message):
            continue
        agent, error = use.asker.agent, wording.failure(use)
        key = (agent, json.dumps([use.name, use.arguments], sort_keys=True))
        result, runs = error or json.dumps(use.value), streaks.setdefault(key, [])
        if results.get(key) != result:
            runs[-1:] = [[use]]  # What ends in another result was polling, or a retry that worked.
            results[key], news[agent] = result, use.n
        elif error or runs[-1][-1].n >= max(news[agent], turns[use.asker]):
            runs[-1].append(use)
        else:
            runs.append([use])
    for streak in (streak for runs in streaks.values() for streak in runs):
        if len(streak) >= _REPEATS and (again := streak[1]).asker:
            steps = ", ".join(str(use.n) for use in streak[:6]) + (", …" if streak[6:] else "")
            outcome = "error" if wording.failure(again) else "result"
            yield finding(
                view,
                again.asker.step.n,
                ("repeated_call", "loop", "control_flow"),
                f"{again.name} was called {len(streak)} times with the same arguments, and gave "
                f"the same {outcome} each time (steps {steps}).",
                "Limit repeats in the loop, or have the result say what to try next.",
                edit=("--result", "VALUE"),
                at=streak[0].n,
                related=tuple(use.n for use in streak),
            )


def repeated_replies(view: RunView) -> Iterator[FindingDocument]:
    """Find an agent that keeps saying the same thing, word for word, in one conversation."""
    streaks: dict[tuple[ModelCall, str, str], list[ModelCall]] = {}
    openings: dict[ModelCall, ModelCall] = {}
    for call in calls(view):
        before, text = call.previous, call.reply.text.strip()
        # The same request, sent again, is a second sample and starts a conversation of its own.
        opening = openings[call] = openings[before] if before and call.added else call
        if len(text) >= 40 and not call.reply.tool_calls:
            streaks.setdefault((opening, call.agent, text), []).append(call)
    for streak in streaks.values():
        if len(streak) >= _REPEATS:
            yield finding(
                view,
                streak[1].step.n,
                ("repeated_reply", "loop", "control_flow"),
                f"The model gave the same reply {len(streak)} times: "
                f"“{excerpt(streak[0].reply.text)}”",
                "Notice a repeat in the loop, and then stop or change the request.",
                related=tuple(call.step.n for call in streak),
            )


def early_endings(view: RunView) -> Iterator[FindingDocument]:
    """Find where the agent stopped before its work was done."""
    only_step = view.run.parent_run and not view.run.program
    if view.run.status != "ok" or only_step or not calls(view):
        return
    last = calls(view)[-1]
    # A call may be how a run ends: a hand-over, or the answer itself in a structured form.
    midway = set() if _must_call(last) else {use.name for use in uses(view) if _was_a_means(use)}
    failing = {use.name for use in uses(view) if use.message and wording.failure(use)}
    left = [
        use
        for use in uses(view)
        if use.asker is last
        and (use.name in midway or (use.name in failing and wording.failure(use)))
        and not wording.ENDS_A_RUN.search(use.name)
    ]
    promise = wording.PROMISE.search(last.reply.text[-300:])
    layer: Layer
    if left:
        rule, layer, advice = "stopped_midway", "control_flow", "Raise the loop's limit on turns."
        evidence = f"The run ended before the model heard back from {left[0].name}."
    elif promise and last.prompt.tools and not last.reply.tool_calls:
        rule, layer, advice = "unkept_promise", "prompt", "Tell the model to act, not announce."
        evidence = (
            f"The run ended on a promise, with no tool call: “{excerpt(promise[0].lstrip('.!? '))}”"
        )
    else:
        return
    yield finding(view, last.step.n, (rule, "premature_completion", layer), evidence, advice)


def dropped_constraints(view: RunView) -> Iterator[FindingDocument]:
    """Find an instruction that fell out of the model's context."""
    reported: set[str] = set()
    for call in calls(view):
        if not call.previous or call.previous.agent != call.agent:
            continue  # Another agent has instructions of its own.
        for loss in call.losses:
            if loss.how not in _LOST or loss.message.role not in ("system", "user"):
                continue
            said = [] if _was_wrapped(loss.message, call) else sentences(loss.message.text)
            rules = (s for s in said if s not in reported and _is_constraint(s))
            if lost := next((rule for rule in rules if not _survives(rule, call)), None):
                reported.add(lost)
                whose = "The user's" if loss.message.role == "user" else "The system prompt's"
                yield finding(
                    view,
                    call.step.n,
                    ("dropped_constraint", "dropped_constraint", "control_flow"),
                    f"{whose} “{excerpt(lost)}” {_LOST[loss.how]} after step "
                    f"{call.previous.step.n}.",
                    "Keep instructions out of the history that is trimmed.",
                    edit=_restoring(loss, lost, call),
                    related=(call.previous.step.n,),
                )


def dropped_messages(view: RunView) -> Iterator[FindingDocument]:
    """Find anything that the user said and that fell out of the model's context."""
    losing = [(call, lost) for call in calls(view) if (lost := _users_losses(view, call))]
    for index, (call, lost) in enumerate(losing[:_MOST_DROPS], 1):
        assert call.previous
        said = ", ".join(f"“{excerpt(_lost_text(loss))}”" for loss in lost[:3])
        evidence = f"The user's {said}{' and more' * bool(lost[3:])} {_LOST[lost[0].how]}"
        evidence += f" after step {call.previous.step.n}."
        if index == _MOST_DROPS and (more := len(losing) - index):
            evidence += f" The same happened in {counted(more, 'later call')}."
        yield finding(
            view,
            call.step.n,
            ("dropped_message", "dropped_constraint", "control_flow"),
            evidence,
            "Keep the user's messages when the history is trimmed, or summarise what they say.",
            edit=_restoring(lost[0], _lost_text(lost[0]), call),
            related=(call.previous.step.n,),
        )


def _restoring(loss: Loss, lost: str, call: ModelCall) -> tuple[str, ...]:
    """Return the flag that puts a message back, by a few of its words."""
    is_elsewhere = any(loss.message.text in each.text for each in call.prompt.messages)
    can_restore = loss.how == "cut" or (loss.message.role == "user" and not is_elsewhere)
    return (restore_flags(lost) if can_restore else ()) or ("--system", "TEXT")


def restore_flags(lost: str) -> tuple[str, ...]:
    """Return `--restore` with the first words of a text, or nothing if they cannot be typed."""
    words = sentences(lost)[0][:_NAMING]
    is_plain = not words.startswith(("[", "{"))  # JSON has a meaning there.
    return passage_flags("--restore", [words]) if is_plain else ()


def _users_losses(view: RunView, call: ModelCall) -> list[Loss]:
    if not (call.previous and call.losses) or call.previous.agent != call.agent:
        return []
    if view.run.imported and len(call.added) == len(call.prompt.messages):
        return []  # Some traces log only the messages that are new.
    if _asks_another_question(call):
        return []
    found = []
    for loss in call.losses:
        if loss.how not in _LOST or loss.message.role != "user" or _is_a_note(loss.message, call):
            continue
        text = _lost_text(loss)
        others = (each.text for each in call.prompt.messages if each.role != "assistant")
        if _was_wrapped(loss.message, call):
            continue
        if not text or any(
            text == each.strip() or (len(text) > 20 and text in each) for each in others
        ):
            continue
        # A summary rewords all that it keeps, so only what left hardly a word in it is lost.
        wanted = stems(text)
        kept = stems(loss.remains.text) if loss.remains else set()
        if loss.how != "summarised" or (len(wanted) > 1 and 3 * len(wanted & kept) < len(wanted)):
            found.append(loss)
    return found


def _asks_another_question(call: ModelCall) -> bool:
    """Whether it only shares a template with the call before, as a sub-agent's first call may."""
    assert call.previous
    is_summarised = any(loss.how == "summarised" for loss in call.losses)
    if is_summarised or any(is_echo(call, message) for message in call.added):
        return False
    old, new = call.previous.prompt.messages, call.prompt.messages
    at = next((at for at, message in enumerate(old) if message.role == "user"), len(new))
    return at < len(new) - 1 and new[at].role == "user" and new[at] in call.added


def _lost_text(loss: Loss) -> str:
    if loss.how != "cut" or not loss.remains:
        return loss.message.text.strip()
    return " ".join(s for s in sentences(loss.message.text) if s not in loss.remains.text)


def _is_a_note(message: Message, call: ModelCall) -> bool:
    """Whether the program adds a message like it to the end of each prompt, as of its state."""
    assert call.previous
    old, new = call.previous.prompt.messages, call.prompt.messages
    is_last = len(old) > 1 and len(new) > 1 and old[-1] == message and new[-1].role == "user"
    return is_last and {old[-2].role, new[-2].role} <= {"tool", "user"}


def _was_wrapped(message: Message, call: ModelCall) -> bool:
    """Whether the history keeps the user's words, without the template that they first came in."""
    assert call.previous
    old = call.previous.prompt.messages
    if message != next((each for each in reversed(old) if each.role == "user"), None):
        return False
    for each in call.added[:-1]:
        front, own, back = message.text.partition(each.text.strip() or "\0")
        if each.role == "user" and own and _OPENS.search(front[-8:]) and _CLOSES.match(back):
            return True
    return False


def stems(text: str) -> set[str]:
    """Return the starts of a text's longer words, by which it is known in other words."""
    return {word[:5] for word in _WORD.findall(text.lower())}


def _must_call(call: ModelCall) -> bool:
    """Whether the model had no other way to answer than to call the one tool."""
    choice = call.prompt.params.get("tool_choice")
    mode = choice.get("type") if isinstance(choice, dict) else choice
    is_only = len(call.prompt.tools) == 1 and mode in ("required", "any")
    return bool(call.prompt.forced_tool or is_only)


def _was_a_means(use: Use) -> bool:
    """Whether the model went on from the tool's result, by itself.

    An answer gets a result too: one that rejects it, or a receipt before the user's next turn.
    """
    if not (use.reader and use.message) or wording.rejects(use):
        return False
    later = dropwhile(lambda message: message is not use.message, use.reader.added)
    return all(message.role != "user" for message in later)


def _is_constraint(sentence: str) -> bool:
    ignorance = re.search(
        r"\bI (do not|don.t|can.?t|cannot) (know|have|remember|find|see)", sentence
    )
    stated = len(sentence) < 400 and not sentence.endswith("?") and not ignorance
    return stated and bool(wording.CONSTRAINT.search(sentence))


def _survives(sentence: str, call: ModelCall) -> bool:
    """Word for word, or with most of its words and all of its numbers in something new."""
    if any(sentence in message.text for message in call.prompt.messages):
        return True
    wanted = stems(sentence)
    for message in call.added:
        missing = wanted - stems(message.text)
        if len(missing) <= 0.4 * len(wanted) and not any(map(str.isdigit, missing)):
            return True
    return False


def _user_turns(view: RunView) -> dict[ModelCall | None, int]:
    """For each call, the step at which its conversation began or last heard from the user."""
    turns: dict[ModelCall | None, int] = {}
    for call in calls(view):
        spoke = not call.previous or any(message.role == "user" for message in call.added)
        turns[call] = call.step.n if spoke else turns[call.previous]
    return turns
