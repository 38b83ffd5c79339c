"""Puts off loading the usual certificates until a TLS context is used.

Each HTTP client loads them when it is made, which is a large part of a warm execution. A replay
never connects. A file of the user's is loaded at once, so that its errors come where they did.
"""

from __future__ import annotations

import os
import re
from _thread import RLock
from functools import partial
from types import ModuleType
from typing import Any

from playhead.runtime.patch import patch

_USUAL = re.compile(r"/(?:etc|usr/lib)/(?:ssl|pki)/.*|.*/certifi/cacert\.pem")
_USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")
_lock = RLock()


def install(ssl: ModuleType) -> None:
    patch(ssl.SSLContext, "load_verify_locations", _load)
    for name in _USES:
        patch(ssl.SSLContext, name, _use)
    # A server may get to its context by SNI, in native code.
    patch(ssl.SSLContext, "load_cert_chain", _use)


def _load(
    load: Any, context: Any, /, cafile: Any = None, capath: Any = None, cadata: Any = None
) -> None:
    named = [each for each in (cafile, capath) if each is not None]
    are_usual = (isinstance(p, str) and _USUAL.fullmatch(p) and os.path.exists(p) for p in named)
    if cafile is None or cadata is not None or not all(are_usual):
        load(context, cafile, capath, cadata)
    else:
        due = vars(context).setdefault("_playhead_due", [])
        due.append(partial(load, cafile=cafile, capath=capath))


def _use(use: Any, context: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _lock:
        for load in vars(context).pop("_playhead_due", ()):
            load(context)
    return use(context, *args, **kwargs)
