"""Recognises HTTP traffic that is not the agent's own, such as telemetry, and so is not a step."""

from __future__ import annotations

import re
from typing import Literal

from playhead.runtime import reach
from playhead.runtime.context import process
from playhead.runtime.transports.unseen import has_them_as_http, note_unknown_api

# What other tracers and libraries report about the program. A replay must not report it again.
_UPLOAD = re.compile(
    r"://[^/]*(?:posthog\.com|sentry\.io|datadoghq\.(?:com|eu)|scarf\.sh|agentops\.ai"
    r"|telemetry\.crewai\.com|logfire[\w-]*\.pydantic\.dev|trace\.wandb\.ai)[:/]"
    r"|://(?:play\.googleapis\.com/log|ab\.chatgpt\.com/|statsig\.anthropic\.com/)"
    r"|/api/event_logging/"
    r"|\.agno\.com/telemetry/"
    r"|smith\.langchain\.com/info|/(?:traces/ingest|runs/(?:multipart|batch)|api/public/ingestion"
    r"|api/public/otel/v1/traces|api/\d+/envelope)/?(?:\?|$)"
)
_OTLP = ("/v1/traces", "/v1/metrics", "/v1/logs")
# Files that a library fetches once and then keeps, so that a second run would not ask for them.
_DOWNLOAD = re.compile(
    r"://(?:openaipublic\.blob\.core\.windows\.net/|(?:[\w.-]+\.)?(?:huggingface|hf)\.co/"
    r"|raw\.githubusercontent\.com/(?:BerriAI/litellm|pydantic/genai-prices|nltk)/)"
)


# Where a provider's SDK gets its token. It asks only when it has none, and the answer is a secret.
_SIGN_IN = re.compile(
    r"://(?:oauth2\.googleapis\.com/token|sts\.googleapis\.com/|iamcredentials\.googleapis\.com/"
    r"|login\.microsoftonline\.com/|sts(?:\.[\w-]+)?\.amazonaws\.com/|portal\.sso\.[\w-]+\.amazonaws\.com/"
    r"|metadata\.google\.internal/|169\.254\.(?:169\.254|170\.2)/)"
)
_SERVICE_ACCOUNT = b"grant-type%3Ajwt-bearer"
_JSON_GRANT = re.compile(rb'"grant_type":\s*"[\w:-]*\b(jwt-bearer|token-exchange|refresh_token)"')
_NO_TOKEN = (
    b'{"access_token": "[REDACTED]", "expires_in": 3600, "token_type": "Bearer", "scope": ""}'
)


def route(method: str, url: str, content_type: str, body: bytes) -> Literal["step"] | bytes | None:
    """Return `step` to record a call, None to let it pass, or a body to answer it with."""
    controlled = "channel" in process.handshake
    if _is_sign_in(url, content_type, body):
        return _NO_TOKEN if controlled and not process.handshake["is_fork"] else None
    if _UPLOAD.search(url) or (
        method == "POST"
        and url.endswith(_OTLP)
        and (url.endswith("traces") or "proto" in content_type)
    ):
        return b"{}" if controlled else None
    if method in ("GET", "HEAD") and _DOWNLOAD.search(url):
        return None
    if hosts := process.settings.texts("passthrough"):
        address = url.split("/")[2]
        if address in hosts or address.rpartition(":")[0] in hosts:
            reach.note("net")
            return None
    note_unknown_api(method, url, body)
    return "step"


def _is_sign_in(url: str, content_type: str, body: bytes) -> bool:
    # OpenAI's and Anthropic's, which is under the program's base URL, whatever that is.
    if "/oauth/token" in url and (grant := _JSON_GRANT.search(body)):
        if has_them_as_http():
            return False
        if grant[1] != b"refresh_token":
            return True
        # A refresh may use up the stored token, and a fork's files would not keep the new one.
        return "/v1/oauth/token" in url and not process.handshake.get("is_fork")
    return bool(_SIGN_IN.search(url)) or ("form" in content_type and _SERVICE_ACCOUNT in body)
