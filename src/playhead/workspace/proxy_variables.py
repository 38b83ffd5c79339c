"""The variables that lead a program's calls through the proxy, and their way back.

An address variable is changed only where the user has set it. Setting another would hide the value
that the program loads later, and send its key to the wrong host. Calls to any other address come
through the variables of an HTTP proxy, with which the program still names the host itself.
"""

from __future__ import annotations

import json
import os
import re
from binascii import a2b_hex
from collections.abc import Iterable, Mapping, MutableMapping
from typing import TYPE_CHECKING, NamedTuple

from playhead.workspace.handshake import PACKAGE, REPLACED, own_proxies

if TYPE_CHECKING:
    from playhead.protocol import ProxyAddress

HOST = "127.0.0.1"
_FORWARDING = ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy")
_WAYS = (*_FORWARDING, "ALL_PROXY", "all_proxy", "SSL_CERT_FILE", "CURL_CA_BUNDLE")
_NODE_HOOK = os.path.join(PACKAGE, "proxy", "node", "hook.cjs")
_ADDRESS = (
    r"(?:\w+_)?(?:OPENAI|ANTHROPIC|CLAUDE|GEMINI|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER"
    r"|FIREWORKS|CEREBRAS|LITELLM|LLM|MODEL)_(?:\w+_)?(?:URL|BASE|ENDPOINT|HOST)"
)
# Their clients sign the host's name, or read it.
_NEEDS_ITS_HOST = r"AZURE|BEDROCK|VERTEX|FOUNDRY|\.azure\.com|\.amazonaws\.com"
_ELSEWHERE = (
    r"(?:^|[/;&|]\s*|-c\s+)(?:sudo\s+)?(?:docker(?:-compose)?|podman|nerdctl|kubectl|ssh|tmux|screen"
    r"|systemd-run)(?:\s|$)"
)


class Place(NamedTuple):
    """Where in a run the calls of a process belong."""

    run: str = ""  # Empty for the launcher's own.
    step: str | None = None
    tool: str | None = None
    strand: str = ""
    is_guest: bool = False  # A Python program has started it, and it may be no agent at all.


def token(proxy: ProxyAddress, place: Place) -> str:
    """Return the proxy's secret, followed by the place."""
    return proxy["secret"] + (json.dumps(place).encode().hex() if any(place) else "")


def place_in(text: str) -> Place:
    """Return the place in what follows a token's secret. Raise ValueError if there is none."""
    try:
        return Place(*json.loads(a2b_hex(text))) if text else Place()
    except TypeError as error:
        raise ValueError(text) from error


def url_through(proxy: ProxyAddress, place: Place, url: str) -> str:
    """Return the address at which the proxy stands for a URL."""
    return f"http://{HOST}:{proxy['port']}/{token(proxy, place)}/{url.replace('://', '/', 1)}"


def without_proxy(proxy: ProxyAddress, data: bytes) -> bytes:
    """Return what a program has written as it would be with the user's own addresses."""
    secret, address = proxy["secret"], f"{HOST}:{proxy['port']}"
    if secret.encode() not in data:
        return data
    data = re.sub(rf"http://{address}/{secret}\w*/(https?)/".encode(), rb"\1://", data)
    return re.sub(rf"{secret}\w*(@{address})?".encode(), b"", data)


def names_a_provider(name: str, value: str) -> bool:
    """Return whether a variable holds the address of a model's provider or gateway."""
    return value.startswith(("http://", "https://")) and re.fullmatch(_ADDRESS, name) is not None


def addresses_in(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the address variables that can be pointed at the proxy."""
    return {
        name: value
        for name, value in environ.items()
        if names_a_provider(name, value)
        and not (re.search("[@?#]", value) or re.search(_NEEDS_ITS_HOST, f"{name} {value}"))
    }


def runs_elsewhere(command: str) -> bool:
    """Return whether a command passes its variables on to where the proxy cannot be reached.

    That is a container, another machine, or a session that outlasts the run.
    """
    return re.search(_ELSEWHERE, command) is not None


def through_proxy(
    environ: Mapping[str, str],
    proxy: ProxyAddress,
    place: Place,
    trust: Mapping[str, str] | None,
    loaded: Iterable[tuple[str, str]],
) -> dict[str, str]:
    """Return the environment in which a program's calls go through the proxy.

    `trust` has the variables with which it accepts the proxy's certificates. Without them, only the
    address variables and Node's hook lead there. `loaded` has what its dotenv files set.
    """
    found = dict(environ)
    restore(found)
    ours: dict[str, str] = {}
    if can_forward(found, proxy, loaded):
        ours = {name: url_through(proxy, place, url) for name, url in addresses_in(found).items()}
        if trust:
            own = f"http://playhead:{token(proxy, place)}@{HOST}:{proxy['port']}"
            ours |= {**trust, **dict.fromkeys(_FORWARDING, own)}
            # A gateway may be among these hosts. The proxy itself reaches them directly.
            ours |= {name: "" for name in ("NO_PROXY", "no_proxy") if found.get(name)}
        elif ours and proxy["via"]:  # It would get the calls that are meant for ours.
            for name, other in ("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY"):
                hosts = found.get(name) or found.get(other)
                ours[name] = hosts if hosts == "*" else ",".join(filter(None, (hosts, HOST)))
    hook = f"--require {json.dumps(_NODE_HOOK, ensure_ascii=False)}"
    if hook not in (options := found.get("NODE_OPTIONS", "")):
        ours["NODE_OPTIONS"] = f"{hook} {options}".rstrip()
    replaced = {name: (found.get(name), value) for name, value in ours.items()}
    door = {"port": proxy["port"], "token": token(proxy, place), "is_guest": place.is_guest}
    return {**found, **ours, REPLACED: json.dumps({**door, "replaced": replaced})}


def restore(environ: MutableMapping[str, str]) -> None:
    """Put the user's own values back, but for variables that have been set anew since."""
    for name, (theirs, ours) in json.loads(environ.pop(REPLACED, "{}")).get("replaced", {}).items():
        if environ.get(name) == ours:
            if theirs is None:
                del environ[name]
            else:
                environ[name] = theirs


def can_forward(
    environ: Mapping[str, str], proxy: ProxyAddress, loaded: Iterable[tuple[str, str]] = ()
) -> bool:
    """Return whether the proxy would reach a server by the same way as a program would.

    It does not if the program has, or may have `loaded`, a proxy or authorities of its own.
    """
    if any(value and name in _WAYS and name not in environ for name, value in loaded):
        return False
    own = own_proxies(environ)
    return own == proxy["via"] and all("://" not in u or u.startswith("http://") for u in own)
