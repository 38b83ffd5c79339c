"""Inspects a request before it is sent live: its hosted tools, and the model version to pin."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from playhead.dialects.calls import read_prompt
from playhead.dialects.wire import as_object, objects, string
from playhead.model.http import Request
from playhead.model.messages import Prompt, Reply, ToolSpec

# Kinds that only read, work in the provider's sandbox, or hand the work back to the program.
# Any other kind is taken to write, since providers add them faster than we release.
_HARMLESS = re.compile(
    r"(openrouter:)?(web_?(search|fetch)|file_?search|tool_search|x_search|browser_search"
    r"|code_?(interpreter|execution)|image_generation|advisor|url_?context|google_?(search|maps)"
    r"|enterprise_?web_?search|retrieval|nova_(grounding|code_interpreter)"
    r"|computer|local_shell|shell|apply_patch|programmatic_tool_calling"
    r"|clock$|video_read|(exa|parallel)_?ai_?search|browser_toolset)",
    re.IGNORECASE,
)
_VERSION = r"-(\d{4}-\d\d-\d\d|\d{8}|\d{3,4})"
_OWN_HOSTS = ("api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def writing_hosted_tools(request: Request, prompt: Prompt | None = None) -> list[str]:
    """Return the names of the request's provider-run tools that may write to the outside world.

    A caller that has read a `prompt` with the same tools and settings may give it.
    """
    prompt = prompt or read_prompt(request)
    hosted = [tool for tool in prompt.tools if tool.hosted is not None]
    names = [tool.name for tool in hosted if _writes(tool)]
    if _exists(prompt.params.get("container")):
        names += [tool.name for tool in hosted if tool.name.startswith("code_execution")]
    if prompt.params.get("environment") and request.dialect == "gemini_interactions":
        names.append("environment")
    names += [string(s.get("name")) or "mcp" for s in objects(prompt.params.get("mcp_servers"))]
    return list(dict.fromkeys(names))


def _writes(tool: ToolSpec) -> bool:
    definition = as_object(tool.hosted)
    kind = string(definition.get("type")) or tool.name
    if kind == "mcp":
        return as_object(definition.get("allowed_tools")).get("read_only") is not True
    sandbox = definition.get("container") or definition.get("environment")
    network = as_object(as_object(sandbox).get("network_policy")).get("type", "disabled")
    return network != "disabled" or _exists(sandbox) or not _HARMLESS.match(kind)


def _exists(container: object) -> bool:
    """Return whether a container is named by its id. Its files last, and it may have a network."""
    if isinstance(container, str):
        return container.startswith(("cntr_", "container_"))
    return bool(as_object(container).get("container_id") or as_object(container).get("id"))


def pinned_model(address: str, asked: str, reply: Reply) -> str | None:
    """Return the model version that answered, or None if it is not safe to ask for it by name."""
    url = urlsplit(address)
    # Elsewhere, as on Azure or behind a router, the name asked for may be the only one known.
    direct = url.hostname in _OWN_HOSTS or (
        url.hostname in _LOOPBACK and url.path.startswith("/v1")
    )
    if not (direct and reply.model):
        return None
    family = re.escape(re.sub(r"-(latest|0)$", "", asked))
    return reply.model if asked and re.fullmatch(family + _VERSION, reply.model) else None
