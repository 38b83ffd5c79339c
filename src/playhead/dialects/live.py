"""Inspects a request before it is sent live: its hosted tools, and the model version to pin."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from playhead.dialects.calls import read_settings
from playhead.dialects.wire import as_object, objects, string
from playhead.model.http import Request
from playhead.model.messages import Reply, ToolSpec

# Kinds that only read, work in the provider's sandbox, or hand the work back to the program.
# Any other kind is taken to write, since providers add them faster than we release.
_HARMLESS = re.compile(
    r"(openrouter:)?(web_?(search|fetch)|file_?search|tool_search|x_search|browser_search"
    r"|code_?(interpreter|execution)|image_generation|advisor|url_?context|google_?(search|maps)"
    r"|enterprise_?web_?search|retrieval|nova_(grounding|code_interpreter)"
    r"|computer|local_shell|shell|apply_patch|programmatic_tool_calling)",
    re.IGNORECASE,
)
_VERSION = r"-(\d{4}-\d\d-\d\d|\d{8}|\d{3,4})"
_OWN_HOSTS = ("api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def writing_hosted_tools(request: Request) -> list[str]:
    """Return the names of the request's provider-run tools that may write to the outside world."""
    prompt = read_settings(request)
    names = [tool.name for tool in prompt.tools if tool.hosted is not None and _writes(tool)]
    names += [string(s.get("name")) or "mcp" for s in objects(prompt.params.get("mcp_servers"))]
    return list(dict.fromkeys(names))


def _writes(tool: ToolSpec) -> bool:
    definition = as_object(tool.hosted)
    kind = string(definition.get("type")) or tool.name
    if kind == "mcp":
        return as_object(definition.get("allowed_tools")).get("read_only") is not True
    sandbox = as_object(definition.get("container") or definition.get("environment"))
    network = as_object(sandbox.get("network_policy")).get("type", "disabled")
    return network != "disabled" or not _HARMLESS.match(kind)


def pinned_model(request: Request, reply: Reply) -> str | None:
    """Return the model version that answered, or None if it is not safe to ask for it by name."""
    url = urlsplit(request.url)
    # Elsewhere, as on Azure or behind a router, the name asked for may be the only one known.
    direct = url.hostname in _OWN_HOSTS or (
        url.hostname in _LOOPBACK and url.path.startswith("/v1")
    )
    if not (direct and reply.model):
        return None
    asked = read_settings(request).model or ""
    family = re.escape(re.sub(r"-(latest|0)$", "", asked))
    return reply.model if asked and re.fullmatch(family + _VERSION, reply.model) else None
