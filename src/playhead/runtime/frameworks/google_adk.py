"""Hooks Google's Agent Development Kit: agents, workflows, tools and their changes to state."""

from __future__ import annotations

from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.runtime.entropy import replay_draws
from playhead.runtime.frameworks import google_adk_sessions, on_import
from playhead.runtime.frameworks.adapter import Tool, agent, serve, span
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.saved_state.tool_state import StateView
from playhead.runtime.tools.objects import has_class

_AGENT = "google.adk.agents.base_agent:BaseAgent"
_SEQUENCES = ("SequentialAgent", "ParallelAgent", "LoopAgent")
_HAND_OFFS = ("transfer_to_agent", "exit_loop")
_ACTIONS = (
    *("transfer_to_agent", "transfer_reason", "escalate", "skip_summarization", "route"),
    *("render_ui_widgets", "set_model_response"),
)
# Actions that are kept by the id of the call, which a fork's model draws anew.
_REQUESTS = {
    "(confirmation)": "requested_tool_confirmations",
    "(credential)": "requested_auth_configs",
}
_ARTIFACT = "(artifact "
_artifacts: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()  # By context.


def install(module: ModuleType) -> None:
    # An event's time is in the prompt once it is a memory, and `adk run` names its log by the time.
    replay_draws("google.adk.platform.time", "google.adk.cli.utils.logs")
    on_import("google.adk.runners", _install)
    on_import("google.adk.workflow._base_node", _install_nodes)
    on_import("google.adk.sessions.base_session_service", google_adk_sessions.install)


def _install(module: ModuleType) -> None:
    flow = "google.adk.flows.llm_flows.base_llm_flow:BaseLlmFlow"
    context = "google.adk.tools.tool_context:ToolContext"
    hook(
        Hook(f"{_AGENT}.run_async", _run_agent),
        Hook(f"{flow}._call_llm_async", _call_model, "llm_request"),
        Hook("google.adk.tools.base_tool:BaseTool.run_async", _run_tool, "args tool_context", True),
        Hook(f"{context}.save_artifact", _save_artifact, "filename artifact"),
    )


def _install_nodes(module: ModuleType) -> None:
    hook(Hook(f"{module.__name__}:BaseNode.run", _run_node, "ctx"))


def _run_agent(run: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    kind = span if has_class(worker, *_SEQUENCES) else agent
    return kind(worker.name).over(run(worker, *args, **kwargs))


def _run_node(run: Any, node: Any, /, **kwargs: Any) -> Any:
    events = run(node, **kwargs)
    has_a_step = has_class(node, "BaseAgent", "_ToolNode")
    return events if has_a_step else span(node.name).over(events)


def _call_model(call: Any, flow: Any, /, context: Any, request: Any, *args: Any, **kw: Any) -> Any:
    serve(request.tools_dict)
    return call(flow, context, request, *args, **kw)


async def _run_tool(run: Any, tool: Any, /, *, args: Any, tool_context: Any) -> Any:
    if has_class(tool, "McpTool"):  # The MCP client's call is the step.
        return await run(tool, args=args, tool_context=tool_context)
    function = getattr(tool, "func", None)
    is_hand_off = tool.name in _HAND_OFFS and _is_adks(function or type(tool))
    is_entered = has_class(tool, "AgentTool", "NodeTool", "SetModelResponseTool", "FinishTaskTool")
    step = Tool(
        tool.name,
        dict(args),
        call_id=tool_context.function_call_id,
        function=function,
        entered=is_hand_off or is_entered,
        editable=not is_hand_off,
    )
    if is_hand_off:
        step.unwrap = lambda _: tool_context.actions.transfer_to_agent
    else:
        step.state = _State(tool_context, _has_state(tool))
    if answer := getattr(tool_context, "tool_confirmation", None):
        step.arguments["(confirmed)"] = answer.confirmed
        step.arguments |= {} if answer.payload is None else {"(payload)": answer.payload}

    def body(given: dict[str, Any]) -> Any:
        passed = {name: value for name, value in given.items() if name[:1] != "("}
        return run(
            tool, args=args if given is step.arguments else passed, tool_context=tool_context
        )

    result = await step.call_async(body)
    if isinstance(step.state, _State):
        await step.state.save_artifacts()
    return result


def _is_adks(code: Any) -> bool:
    return str(getattr(code, "__module__", "")).startswith("google.adk.")


def _has_state(tool: Any) -> bool:
    """Return whether a tool is given the session's state. A plain function is not."""
    parameter = getattr(tool, "_context_param_name", "tool_context")
    signature = getattr(getattr(tool, "_spec", None), "signature", None)
    return signature is None or parameter in signature.parameters


async def _save_artifact(
    save: Any, context: Any, /, filename: str, artifact: Any, *args: Any, **kwargs: Any
) -> Any:
    version = await save(context, filename, artifact, *args, **kwargs)
    if context in _artifacts:
        fields = artifact if isinstance(artifact, dict) else artifact.model_dump(exclude_none=True)
        _artifacts[context][f"{_ARTIFACT}{filename})"] = fields
    return version


class _State(StateView):
    """The session's state, with the call's actions and artifacts under names in parentheses."""

    def __init__(self, context: Any, has_state: bool) -> None:
        self._context, self._has_state = context, has_state
        self._saved = _artifacts.setdefault(context, {})
        self._unsaved: dict[str, Any] = {}

    def entries(self) -> dict[str, Any]:
        context, actions = self._context, self._context.actions
        own = {f"({name})": getattr(actions, name, None) for name in _ACTIONS}
        own |= {
            k: getattr(actions, v, {}).get(context.function_call_id) for k, v in _REQUESTS.items()
        }
        state = context.state.to_dict() if self._has_state else {}
        return {
            **{key: value for key, value in state.items() if "_adk" not in key[:10]},
            **{key: value for key, value in own.items() if value is not None},
            **self._saved,
            **self._unsaved,
        }

    def __setitem__(self, key: str, value: Any) -> None:
        context = self._context
        if key in _REQUESTS:
            getattr(context.actions, _REQUESTS[key])[context.function_call_id] = value
        elif key.startswith(_ARTIFACT):
            self._unsaved[key] = value
        elif key[:1] == "(" and key[1:-1] in _ACTIONS:
            setattr(context.actions, key[1:-1], value)
        else:
            context.state[key] = value

    def __delitem__(self, key: str) -> None:
        self[key] = None  # ADK's state has no deleting.

    async def save_artifacts(self) -> None:
        """Save the artifacts of a call that was skipped, where that is only to memory.

        Those in files are among the call's changes to files.
        """
        service = self._context._invocation_context.artifact_service
        for key, artifact in self._unsaved.items():
            name = key.removeprefix(_ARTIFACT)[:-1]
            if has_class(service, "InMemoryArtifactService", "ForwardingArtifactService"):
                await self._context.save_artifact(name, find("google.genai.types:Part")(**artifact))
            else:
                self._context.actions.artifact_delta.setdefault(name, 0)
