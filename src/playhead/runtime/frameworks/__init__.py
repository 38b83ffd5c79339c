"""One small adapter for each framework. Each is imported only after its framework is."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from playhead.runtime.context import process, warn
from playhead.runtime.frameworks import plugins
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
    "google_adk": ("google-adk", "google.adk"),
    "strands": ("strands-agents", "strands"),
    "agent_framework": ("agent-framework-core", "agent_framework"),
    "agno": ("agno", "agno"),
}
# A run from before the runtime had a version lacks their steps, so its replay must make none.
_NOT_IN_OLDER_RUNS = ("google_adk", "strands", "agent_framework", "agno")
# For each adapter that has been tried: None if it is hooked, else why it switched itself off.
states: dict[str, str | None] = {}


class Adapter(NamedTuple):
    """One of Playhead's adapters, or another package's."""

    name: str
    distribution: str  # The framework's for one of Playhead's, and else the adapter's own.
    trigger: str  # The module whose import sets it off.
    target: str  # Its function, as `module:name`.


Install = Callable[[ModuleType], object]
_installing: list[Adapter] = []


def adapters() -> Iterator[Adapter]:
    """Yield every adapter that this Python has."""
    is_older = process.handshake.get("older") and not process.handshake.get("foreign")
    for name, (distribution, module) in ADAPTERS.items():
        if not (is_older and name in _NOT_IN_OLDER_RUNS):
            yield Adapter(name, distribution, module, f"{__name__}.{name}:install")
    for plugin in () if is_older else plugins.declared():
        yield Adapter(plugin.target, plugin.distribution, plugin.trigger, plugin.target)


def install() -> None:
    """Have each adapter hook its framework when that is imported."""
    for adapter in adapters():
        when_imported(adapter.trigger, partial(_try, adapter, partial(_load, adapter.target)))


def on_import(module: str, install: Install) -> None:
    """Call `install` with a module once the program has imported it, as a part of this adapter.

    It is for a framework that imports its parts only when they are used.
    """
    when_imported(module, partial(_try, _installing[-1], install))


def _load(target: str, module: ModuleType) -> None:
    home, _, function = target.partition(":")
    getattr(import_module(home), function or "install")(module)


def _try(adapter: Adapter, install: Install, module: ModuleType) -> None:
    from playhead.runtime.stack import is_user_file

    name, distribution = adapter.name, adapter.distribution
    is_ours = name in ADAPTERS
    file = getattr(module, "__file__", None) or ""
    if is_ours and is_user_file(file) and not _version(distribution):
        return  # The program has an `agents` or `mcp` of its own.
    _installing.append(adapter)
    try:
        states.setdefault(name, None)
        install(module)
    except (Exception, SystemExit) as error:
        if not (version := _version(distribution)):
            return  # Another package of that name.
        is_misfit = type(error).__name__ == "Misfit"
        states[name] = str(error) if is_misfit else f"{type(error).__name__}: {error}"
        whose = "for" if is_ours else f"for {adapter.trigger} from"
        warn(
            f"the adapter {whose} {distribution} {version} is off: {states[name]}. Model calls are "
            "still recorded. Tools that Playhead cannot find for itself are only observed, and "
            "guarded in replays."
        )
    finally:
        _installing.pop()


def _version(distribution: str) -> str:
    from importlib import metadata

    return next((found.version for found in metadata.distributions(name=distribution)), "")
