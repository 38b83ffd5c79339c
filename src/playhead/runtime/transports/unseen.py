"""Reports WebSocket and gRPC traffic, which is not recorded, and guards it in a replay or fork."""

from __future__ import annotations

from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from playhead.runtime import reach
from playhead.runtime.context import current, process, warn
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.stack import called_from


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
