"""Records LlamaIndex's workflows as spans: agents, hand-offs, and the user's own steps."""

from __future__ import annotations

import inspect
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from playhead.runtime.context import Where, inside, position
from playhead.runtime.frameworks.adapter import agent, span
from playhead.runtime.frameworks.llama_index import is_caught
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.spans import OpenSpan, Span, signals
from playhead.runtime.stack import is_user_class
from playhead.runtime.tools.objects import has_class

_STEPS = "workflows.runtime.types.step_function"


class _Turns:
    """Keeps a span open for the agent that has the turn in an `AgentWorkflow`."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._open: OpenSpan | None = None

    def place(self, workflow: Any, event: Any) -> Where | None:
        name = getattr(event, "current_agent_name", None)
        if name in workflow.agents and name != self._name:
            self.end()
            self._name, self._open = name, _agent(workflow.agents[name], "handoff").begin()
        return self._open.where if self._open else position()

    def end(self, error: BaseException | None = None) -> None:
        if self._open:
            self._open.end(error)


_turns: ContextVar[_Turns] = ContextVar("playhead_turns")


def install(module: ModuleType) -> None:
    signals.add(find(f"{_STEPS}:WaitingForEvent"))
    hook(
        Hook("workflows:Workflow.run", _run),
        Hook(f"{_STEPS}:partial", _prepare_step, "func event workflow"),
    )


def _agent(runner: Any, *also: str) -> Span:
    caught = [tool.metadata.get_name() for tool in runner.tools or () if is_caught(tool)]
    return agent(runner.name, [*caught, *also])


def _run(run: Any, workflow: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Start a workflow in a span that ends with its result.

    `run` starts tasks, which inherit the span, and returns a handler at once.
    """
    is_agent = has_class(workflow, "BaseWorkflowAgent")
    opened = (_agent(workflow) if is_agent else span(type(workflow).__name__)).begin()
    if opened is None:
        return run(workflow, *args, **kwargs)
    turns = _Turns()

    def end(error: BaseException | None) -> None:
        turns.end(error)
        opened.end(error)

    token = _turns.set(turns)
    try:
        with inside(opened.where):
            handler = run(workflow, *args, **kwargs)
    except BaseException as error:
        end(error)
        raise
    finally:
        _turns.reset(token)
    handler._result_task.add_done_callback(
        lambda task: end(None if task.cancelled() else task.exception())
    )
    return handler


async def _prepare_step(prepare: Any, *, func: Any, event: Any, workflow: Any, **rest: Any) -> Any:
    step = await prepare(func=func, event=event, workflow=workflow, **rest)
    around: Span | inside
    if has_class(workflow, "AgentWorkflow") and (turns := _turns.get(None)):
        around = inside(turns.place(workflow, event))
    elif is_user_class(type(workflow)) and not has_class(workflow, "BaseWorkflowAgent"):
        around = span(func.__name__)
    else:
        return step

    def run() -> Any:
        with around:
            return step()

    async def run_async() -> Any:
        with around:
            return await step()

    return run_async if inspect.iscoroutinefunction(func) else run
