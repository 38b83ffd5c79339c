"""What `playhead doctor` says of the proxy: by which ways a program's calls reach it here."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
from typing import Any

from playhead.proxy.launch import Proxy
from playhead.redact.variables import dotenv_variables
from playhead.workspace.proxy_variables import Place, names_a_provider, through_proxy

# The hook has put a wrapper in place of the built-in.
_PROBE = "console.log(process.version, /native code/.test(Date.now) ? 'OFF' : 'hooked')"


def proxy_findings() -> dict[str, Any]:
    """Return the state of Node's hook, and the variables and hosts that lead to the proxy."""
    with contextlib.closing(Proxy({})) as proxy:
        environ = through_proxy(
            os.environ, proxy.address, Place(), {"SSL_CERT_FILE": ""}, dotenv_variables(".")
        )
    moved = [name for name, value in environ.items() if value != os.environ.get(name)]
    hosts = "read through HTTPS_PROXY"
    if "HTTPS_PROXY" not in moved:
        hosts = "OFF: your own proxy is not an http:// one, or a dotenv file names it"
    return {
        "node": _node(environ),
        "proxied_variables": sorted(
            name for name in moved if names_a_provider(name, environ[name])
        ),
        "proxied_hosts": hosts,
    }


def _node(environ: dict[str, str]) -> str:
    if (node := shutil.which("node")) is None:
        return "not installed"
    done = subprocess.run(
        [node, "-e", _PROBE], env=environ, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return done.stdout.strip() or "OFF: the hook does not load. It needs Node 18 or later"
