"""What the agent said in one turn, and whether that has changed since the recording."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from playhead import dialects
from playhead.inspector.user_turns import QUESTION
from playhead.inspector.view import RunView
from playhead.model.runs import Printed
from playhead.model.steps import Step, is_embedding
from playhead.model.values import as_text, plain
from playhead.replay.printed import lines_of

# How a program tells a model in a user's message what has come of its reply.
_REPORT = re.compile(r"(?i)\W*(?:observation|(?:tool|function)\w*|result|output|error)\b|\s*[<{\[]")


@dataclass(frozen=True, slots=True)
class AgentReply:
    """The agent's part of one turn."""

    texts: tuple[str, ...]  # What its models wrote.
    shown: str = ""  # What the program printed or returned.

    @classmethod
    def of(
        cls, steps: Iterable[Step], printed: Sequence[Printed] = (), result: object = None
    ) -> AgentReply:
        """Read a reply from a turn's steps outside tools, its output and its tagged result."""
        shown = "".join(line.text for line in lines_of([p for p in printed if not p.scope]))
        if result is not None:
            shown += as_text(plain(result))
        return cls(tuple(filter(None, map(_text_of, steps))), shown.strip())

    @classmethod
    def of_run(cls, view: RunView) -> AgentReply:
        """Read all that a recorded run said. Its output is not stored by turn."""
        own = (step for step in view.steps if not view.tree.scope(step))
        return cls.of(own, view.recording.printed, view.run.result)

    @property
    def text(self) -> str:
        """The reply as the user saw it."""
        return self.shown or "\n".join(self.texts[-1:])

    def differs_from(self, recorded: AgentReply, *, has_forked: bool) -> bool:
        """Return whether the user would read something else than in the recording.

        Before the fork point only a new question counts, and not a new line of a log.
        """
        if sorted(map(_words, self.texts)) != sorted(map(_words, recorded.texts)):
            return True
        known = _without_numbers(recorded.shown)
        lines = (line for line in self.shown.splitlines() if has_forked or QUESTION.search(line))
        return any(_without_numbers(line) not in known for line in lines)

    def asks_more_than(self, recorded: AgentReply) -> bool:
        """Return whether this reply has a question, where the recorded one had none."""
        now, then = (QUESTION.search("".join(each.texts[-1:])) for each in (self, recorded))
        return bool(now and not then)


class WrittenTurns:
    """The user's turns that a program sends without reading them, as a test script does."""

    def __init__(self, recorded: RunView) -> None:
        self._recorded = recorded

    def follows_another_reply(self, step: Step, earlier: Sequence[Step]) -> bool:
        """Return whether a model call sends a recorded turn, after a new reply of `earlier`."""
        reply, turn = _last_exchange(step)
        said = (_words(_text_of(each)) for each in reversed(earlier))
        if not (turn and _words(reply) in said and turn in self._replies_before):
            return False
        return _words(reply) not in self._replies_before[turn]

    @cached_property
    def _replies_before(self) -> dict[str, list[list[str]]]:
        found: dict[str, list[list[str]]] = {}
        for reply, turn in map(_last_exchange, self._recorded.model_steps):
            found.setdefault(turn, []).append(_words(reply))
        return found


def _last_exchange(step: Step) -> tuple[str, str]:
    """Return the reply and the user's turn that a model call's prompt ends with, if it does."""
    messages = dialects.read_prompt(step.detail.asked).messages if step.kind == "model" else ()
    if [each.role for each in messages[-2:]] != ["assistant", "user"]:
        return "", ""
    reply, turn = (each.text for each in messages[-2:])
    return (reply, turn) if reply and not _REPORT.match(turn) else ("", "")


def _text_of(step: Step) -> str:
    if step.kind != "model" or is_embedding(step) or step.detail.response is None:
        return ""
    return dialects.read_reply(step.detail.asked.dialect or "", step.detail.response).text.strip()


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


@lru_cache(maxsize=256)
def _without_numbers(text: str) -> str:
    """Return a text's words, without the times and ids that a program prints beside a reply."""
    tokens = re.findall(r"[\w-]+", text.casefold())
    return " ".join(token for token in tokens if not re.search(r"\d|^[-_]+$", token))
