"""Signs an AWS request again after a fork has edited its body, with the program's own signer."""

from __future__ import annotations

import re
import sys
from types import ModuleType
from typing import Any

from playhead.runtime.patch import patch

_SIGNATURE = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/([^/]+)/([^/]+)/.*SignedHeaders=([^,]+)"
)
_signers: dict[tuple[str, ...], Any] = {}  # By key id, region and service.


def install(auth: ModuleType) -> None:
    def add_auth(add_auth: Any, signer: Any, request: Any) -> None:
        add_auth(signer, request)
        if found := _SIGNATURE.match(request.headers.get("Authorization", "")):
            _signers[found.groups()[:3]] = signer

    patch(auth.SigV4Auth, "add_auth", add_auth)


def signed_again(method: str, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
    """Return the headers with a new AWS signature, or unchanged if their signer is not known."""
    found = _SIGNATURE.match(headers.get("authorization", ""))
    signer = found and _signers.get(found.groups()[:3])
    if not (found and signer):
        return headers
    signed = {name: headers[name] for name in found[4].split(";") if name in headers}
    request = sys.modules["botocore.awsrequest"].AWSRequest(method, url, signed, body)
    signer.add_auth(request)
    return {**headers, **{name.lower(): value for name, value in request.headers.items()}}
