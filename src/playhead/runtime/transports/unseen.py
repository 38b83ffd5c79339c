"""Reports the traffic that Playhead does not understand.

WebSocket and gRPC traffic is not recorded, and is guarded in a replay or fork. A model API that has
no dialect is recorded as plain HTTP.
"""

from __future__ import annotations

import re
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from playhead.runtime import reach
from playhead.runtime.context import contained, current, process, warn
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.stack import called_from

_MODEL_APIS = {
    r"/v1/messages/batches$": "Anthropic's Message Batches API",
    r"/v1/sessions(/[^/]+/events)?$": "Anthropic's Managed Agents API",
    r"(/v1|/openai)/batches$": "OpenAI's Batch API",
    r"/v1/agents/sessions(/|$)": "OpenAI's Agents API",
    r"/v1/decisions$": "OpenAI's Decisions API",
    r"/threads/([^/]+/)?runs$": "OpenAI's Assistants API",
    r":batchGenerateContent$": "Gemini's Batch API",
    r"/v1beta\w*/(.+/)?interactions$": "Gemini's Interactions API for agents",
    r"/model/[^/]+/invoke[\w-]*$|/async-invoke$": "Bedrock's invoke, with this model's body,",
    r"/agentAliases/[^/]+/sessions/|/retrieveAndGenerate\w*$": "Bedrock's Agents API",
}
# Other services have such paths too, but not these hosts or words.
_OF_A_VENDOR = re.compile(r"://[^/]*(anthropic|openai|googleapis|bedrock)|/v1beta|/invoke")
_VENDORS_WORDS = re.compile(
    rb'"(model|agent|agent_id|assistant_id|input_file_id|environment_id)"\s*:|"user\.message"'
)
_ASKS_A_MODEL = re.compile(rb'"(messages|contents|chat_history)"\s*:\s*\[')
_ONLY_COUNTS = re.compile(r"count.?tokens|input_tokens|computeTokens|cachedContents", re.IGNORECASE)


def has_them_as_http() -> bool:
    """Return whether the recording is from before polls, sign-ins and some APIs were told apart."""
    return bool(process.handshake.get("older")) and not process.handshake.get("foreign")


@contained
def note_unknown_api(method: str, url: str, body: bytes) -> None:
    """Tell the user, while recording, of a call to a model that no dialect reads."""
    where = current()
    if method != "POST" or where is None or where.run.controlled:
        return
    path = urlsplit(url).path
    name = next((name for shape, name in _MODEL_APIS.items() if re.search(shape, path)), None)
    if not (name and (_OF_A_VENDOR.search(url) or _VENDORS_WORDS.search(body))):
        is_chat = b'"model"' in body and b'"role"' in body and _ASKS_A_MODEL.search(body)
        if where.tool or not is_chat or _ONLY_COUNTS.search(path):
            return
        name = f"The model API at {where.run.secrets.clean_url(url).partition('?')[0]}"
    if where.run.report_once(f"unknown:{name}"):
        problem = (
            f"{name} is recorded as plain HTTP: its prompts, tokens and tool calls are not read."
        )
        warn(f"{problem} A replay answers it, and a fork needs --allow to send a new call.")
        where.run.note(problems=[problem])


def install(module: ModuleType) -> None:
    if module.__name__ == "websockets.client":
        patch(module.ClientProtocol, "connect", _websockets_handshake)
    elif module.__name__ == "websocket._core":
        patch(module.WebSocket, "connect", _websocket_connect)
    else:
        _install_grpc(module)


def unseen(protocol: str, address: str) -> None:
    """Handle unrecorded traffic: ask the guard in a replay or fork, or else warn outside a tool."""
    where = current()
    if where is None:
        return
    reach.note("net")
    parts = urlsplit(address if "//" in address else f"//{address}")
    host = parts.hostname or parts.path.strip("/").partition(":")[0]
    if where.run.controlled:
        from playhead.runtime.guard import ask

        ask("connect", f"use {protocol} with {host}", host=host, port=parts.port)
    elif where.tool is None and where.run.report_once(f"unseen:{protocol} {host}"):
        problem = f"{protocol} traffic to {host} is not recorded, and a replay stops at it."
        warn(f"{problem} Inside a tool, it would be skipped with that tool.")
        where.run.note(problems=[problem])


def _websockets_handshake(connect: Any, protocol: Any) -> Any:
    uri = getattr(protocol, "uri", None) or protocol.wsuri
    unseen("WebSocket", f"{uri.host}:{uri.port}" if ":" not in uri.host else f"[{uri.host}]")
    return connect(protocol)


def _websocket_connect(connect: Any, socket: Any, url: str, **options: Any) -> Any:
    unseen("WebSocket", url)
    return connect(socket, url, **options)


def _install_grpc(module: ModuleType) -> None:
    """Hook each gRPC call, since its connections are made in C, where the guard cannot see them."""

    def call(call: Any, method: Any, *args: Any, **kwargs: Any) -> Any:
        if not called_from("opentelemetry.exporter"):
            unseen("gRPC", getattr(method, "_target", b"grpc").decode())
        return call(method, *args, **kwargs)

    for name, cls in vars(module).items():
        if name.endswith("MultiCallable") and isinstance(cls, type):
            for entry in {"__call__", "with_call", "future"} & vars(cls).keys():
                patch(cls, entry, call)
    if "channel" in process.handshake:
        when_imported("opentelemetry.exporter.otlp.proto.grpc.exporter", _drop_uploads)


def _drop_uploads(module: ModuleType) -> None:
    patch(
        module.OTLPExporterMixin, "_export", lambda _, exporter, *a, **k: exporter._result.SUCCESS
    )
