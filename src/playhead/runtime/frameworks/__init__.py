"""One small adapter for each framework. Each is imported only after its framework is."""

from functools import partial
from importlib import import_module
from types import ModuleType

from playhead.runtime.context import warn
from playhead.runtime.imports import when_imported

# For each adapter: the distribution that it hooks, and the module whose import sets it off.
ADAPTERS: dict[str, tuple[str, str]] = {
    "langchain": ("langchain-core", "langchain_core.tools.base"),
    "langchain_retrievers": ("langchain-core", "langchain_core.retrievers"),
    "langgraph": ("langgraph", "langgraph.pregel"),
    "openai_agents": ("openai-agents", "agents.run"),
    "pydantic_ai": ("pydantic-ai-slim", "pydantic_ai"),
    "smolagents": ("smolagents", "smolagents"),
    "llama_index": ("llama-index-core", "llama_index.core"),
    "llama_index_workflows": ("llama-index-workflows", "workflows"),
    "crewai": ("crewai", "crewai"),
    "crewai_memory": ("crewai", "crewai.memory.unified_memory"),
    "autogen": ("autogen-core", "autogen_core.tools"),
    "autogen_agentchat": ("autogen-agentchat", "autogen_agentchat"),
    "connectonion": ("connectonion", "connectonion.core.agent"),
    "mcp": ("mcp", "mcp"),
    "claude_agent": ("claude-agent-sdk", "claude_agent_sdk"),
    "anthropic_tools": ("anthropic", "anthropic.lib.tools"),
    "openai_tools": ("openai", "openai.lib.responses_tool_runner"),
    "google_tools": ("google-genai", "google.genai"),
}
# For each adapter that has been tried: None if it is hooked, else why it switched itself off.
states: dict[str, str | None] = {}


def install() -> None:
    """Have each adapter hook its framework when that is imported."""
    for name, (_, module) in ADAPTERS.items():
        when_imported(module, partial(_try, name))


def _try(name: str, module: ModuleType) -> None:
    from playhead.runtime.stack import is_user_file

    distribution = ADAPTERS[name][0]
    if is_user_file(getattr(module, "__file__", None) or "") and not _version(distribution):
        return  # The program has an `agents` or `mcp` of its own.
    try:
        import_module(f"{__name__}.{name}").install(module)
        states[name] = None
    except Exception as error:
        if not (version := _version(distribution)):
            return  # Another package of that name.
        states[name] = str(error) or repr(error)
        warn(
            f"the adapter for {distribution} {version} is off: {states[name]}. Model calls are "
            "still recorded. Tools that Playhead cannot find for itself are only observed, and "
            "guarded in replays."
        )


def _version(distribution: str) -> str:
    from importlib import metadata

    return next((found.version for found in metadata.distributions(name=distribution)), "")
