"""The address and key with which a dialect's provider is called."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from playhead.dialects.urls import maker_and_name, model_in
from playhead.model.errors import PlayheadError
from playhead.model.http import Request


@dataclass(frozen=True)
class _Provider:
    name: str
    base: str
    base_variable: str
    key_variables: tuple[str, ...]
    key_header: str = "authorization"
    version: str = ""  # What the provider's SDK puts between the base and the endpoint.


_OPENAI = _Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
_ANTHROPIC = _Provider(
    "Anthropic",
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "x-api-key",
    "/v1",
)
_GOOGLE = _Provider(
    "Gemini",
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "x-goog-api-key",
    "/v1beta",
)
_OLLAMA = _Provider(
    "Ollama", "http://127.0.0.1:11434", "OLLAMA_HOST", ("OLLAMA_API_KEY",), version="/api"
)
_AZURE = _Provider(
    "Azure OpenAI",
    "",
    "AZURE_OPENAI_ENDPOINT",
    ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    "api-key",
)
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_TOKENS = ("ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN")
_HOSTED = (_OPENAI, _ANTHROPIC, _GOOGLE)
_ENDPOINTS = {
    "openai_chat": (_OPENAI, "/chat/completions"),
    "openai_responses": (_OPENAI, "/responses"),
    "openai_completions": (_OPENAI, "/completions"),
    "anthropic_messages": (_ANTHROPIC, "/messages"),
    "gemini": (_GOOGLE, "/models/{model}:generateContent"),
    "gemini_interactions": (_GOOGLE, "/interactions"),
    "ollama": (_OLLAMA, "/chat"),
}
_OPENAI_ACCOUNT = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}


def default_url(dialect: str, model: str) -> str:
    """Return the provider's own URL for an unstreamed call to a model."""
    provider, endpoint = _ENDPOINTS[dialect]
    name = quote(model.removeprefix("models/"), safe="@")
    return provider.base + provider.version + endpoint.format(model=name)


def address(
    request: Request,
    env: Mapping[str, str],
    *,
    base_url: str | None = None,
    key_env: str | None = None,
    keeps_url: bool = False,
) -> tuple[str, dict[str, str]]:
    """Return the URL and the headers with which to send a request.

    The provider's usual key goes only to its usual address. `key_env` names a variable that holds
    another key. With `keeps_url`, the request goes to the URL that it has.
    """
    if request.dialect not in _ENDPOINTS:
        raise PlayheadError(
            f"Playhead cannot send a call in the {request.dialect} format to another address.",
            f"Add --dialect with one of {', '.join(DIALECT_CHOICES)}.",
        )
    provider = _ENDPOINTS[request.dialect][0]
    endpoint = _endpoint(request)
    usual = _usual_base(provider, env)
    base = _typed_base(provider, base_url, endpoint) if base_url else usual + provider.version
    url, query = base + endpoint, request.url.partition("?")[2].split("&")
    if keeps_url:
        base = url = _checked(request.url.partition("?")[0], "The recorded address")
    kept = [each for each in query if each and "REDACTED" not in each]
    if not keeps_url:  # Other parameters are the recorded server's own.
        names = ("alt", "beta", "api-version") if is_azure(url) else ("alt", "beta")
        kept = [each for each in kept if each.partition("=")[0] in names]
    headers = {"content-type": "application/json"}
    if provider is _ANTHROPIC:
        headers["anthropic-version"] = "2023-06-01"
        if re.fullmatch(r"[\w., -]*\w", request.betas, re.ASCII):
            headers["anthropic-beta"] = request.betas
    url = "?".join(filter(None, (url, "&".join(kept))))
    # OpenAI's own client reaches Azure too, with OpenAI's variables.
    is_as_openai = _origin(base) == _origin(usual) and not _has_key(_AZURE, env)
    if provider is _OPENAI and is_azure(url) and not is_as_openai:
        provider = _AZURE
        own = _azure_resource(url) if keeps_url else ""
        usual = env.get(_AZURE.base_variable, "").strip() or own
    if key_env:
        headers |= _named_key(provider, env, key_env, base)
    elif _origin(base) == _origin(usual):
        headers |= _usual_key(provider, env, base)
    elif provider in _HOSTED and _origin(base) == _origin(provider.base):
        raise PlayheadError(
            f"{provider.base_variable} names another server, so its key is not sent to {base}.",
            f"Unset {provider.base_variable} and set {provider.key_variables[0]}.",
        )
    return url, headers


def is_azure(url: str) -> bool:
    """Return whether a URL is one of Azure OpenAI, which has its own key, paths and versions."""
    return "/openai/deployments/" in url or "api-version=" in url or bool(_azure_resource(url))


def _azure_resource(url: str) -> str:
    is_resource = (urlsplit(url).hostname or "").endswith(_AZURE_HOSTS)
    return url if is_resource else ""


def responses_beside(url: str, env: Mapping[str, str]) -> str | None:
    """Return the URL of Responses at the server of a Chat Completions URL.

    Return None unless that server is OpenAI or Azure, and the environment has its key.
    """
    if is_azure(url) and _has_key(_AZURE, env):
        resource, has_path, _ = url.partition("/openai/")
        return f"{resource}/openai/v1/responses?api-version=v1" if has_path else None
    usual = _usual_base(_OPENAI, env)
    is_usual = f"{url}/".startswith(usual.removesuffix("/v1") + "/") and "/deployments/" not in url
    return f"{usual}/responses" if is_usual and _has_key(_OPENAI, env) else None


def _has_key(provider: _Provider, env: Mapping[str, str]) -> bool:
    return any(map(env.get, provider.key_variables))


def has_configured_base(dialect: str | None, env: Mapping[str, str]) -> bool:
    """Return whether the environment sets a base URL for the dialect's provider."""
    return dialect in _ENDPOINTS and bool(env.get(_ENDPOINTS[dialect][0].base_variable))


def _endpoint(request: Request) -> str:
    if request.dialect == "ollama" and "/api/generate" in request.url:
        return "/generate"
    if "/responses/compact" in request.url:
        return "/responses/compact"
    endpoint = _ENDPOINTS[request.dialect or ""][1]
    if request.dialect == "gemini" and "streamGenerateContent" in request.url:
        endpoint = "/models/{model}:streamGenerateContent"
    return endpoint.format(model=quote(model_in(request.url) or "", safe="@"))


def _usual_base(provider: _Provider, env: Mapping[str, str]) -> str:
    text = env.get(provider.base_variable, "").strip() or provider.base
    if provider is _OLLAMA and "://" not in text:
        text = f"http://{text}" if ":" in text else f"http://{text}:11434"
    return _checked(text, provider.base_variable)


def _typed_base(provider: _Provider, text: str, endpoint: str) -> str:
    base = _checked(text, "--base-url").removesuffix(endpoint)
    if provider.version:
        return (
            re.sub(r"(?<!/)/(v1|v1beta)$", "", base).removesuffix(provider.version)
            + provider.version
        )
    is_whole = re.search(r"/v\d|/openai/deployments/", urlsplit(base).path)
    return base if is_whole else f"{base}/v1"


def _checked(text: str, place: str) -> str:
    base = text.strip().rstrip("/")
    try:
        scheme, host, _ = _origin(base)
    except ValueError:
        scheme = host = ""
    if scheme not in ("http", "https") or not host or re.search(r"[\s?#]", base):
        # The text is not repeated, since its query may hold a key.
        raise PlayheadError(
            f"{place} is not the address of a server.",
            "Write it like http://localhost:8000/v1, with no query.",
        )
    return base


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return (
        parts.scheme,
        parts.hostname or "",
        parts.port or (443 if parts.scheme == "https" else 80),
    )


def _usual_key(provider: _Provider, env: Mapping[str, str], base: str) -> dict[str, str]:
    variable = next((name for name in provider.key_variables if env.get(name, "").strip()), None)
    if variable:
        account = _OPENAI_ACCOUNT if provider is _OPENAI else {}
        ids = {header: _value(env, name) for name, header in account.items() if env.get(name)}
        return _key_header(provider, env, variable) | ids
    if provider in _HOSTED and _origin(base) == _origin(provider.base):
        raise PlayheadError(
            f"There is no key for {provider.name}.",
            f"Set {' or '.join(provider.key_variables)}, or reach a local server with --base-url.",
        )
    return {}


def _named_key(
    provider: _Provider, env: Mapping[str, str], variable: str, base: str
) -> dict[str, str]:
    if not env.get(variable, "").strip():
        # A key given by mistake in place of its variable's name must not be printed.
        name = variable if re.fullmatch(r"[A-Z][A-Z0-9_]*", variable) else "That variable"
        raise PlayheadError(
            f"{name} is not set, so there is no key for {_origin(base)[1]}.",
            "Give the name of an environment variable that holds the key.",
        )
    owner = next((p for p in _HOSTED if variable in p.key_variables), None)
    receiver = next((p for p in _HOSTED if _origin(p.base) == _origin(base)), None)
    if owner and receiver and owner is not receiver:
        raise PlayheadError(
            f"{variable} is a key for {owner.name}, and this call goes to {receiver.name}.",
            f"Use {receiver.key_variables[0]}.",
        )
    return _key_header(provider, env, variable)


def _key_header(provider: _Provider, env: Mapping[str, str], variable: str) -> dict[str, str]:
    key = _value(env, variable)
    if provider.key_header == "authorization" or variable in _TOKENS:
        return {"authorization": f"Bearer {key}"}
    return {provider.key_header: key}


def _value(env: Mapping[str, str], variable: str) -> str:
    value = env[variable].strip()
    if not (value.isascii() and value.isprintable()):
        raise PlayheadError(
            f"{variable} has a character that cannot be sent in a header.",
            "Set it again, with no line breaks or typographic quotes.",
        )
    return value


# Chooses a dialect from the user's words or from a model's name.

DIALECT_CHOICES = ("openai_chat", "openai_responses", "anthropic_messages", "gemini")

_SHORT_NAMES = {
    "openai": "openai_chat",
    "chat": "openai_chat",
    "responses": "openai_responses",
    "anthropic": "anthropic_messages",
    "google": "gemini",
}


def parse_dialect(text: str) -> str:
    """Return the full name of a dialect that calls can be translated to, or raise."""
    name = re.sub(r"[-\s]", "_", text.strip().lower())
    name = _SHORT_NAMES.get(name, name)
    if name not in DIALECT_CHOICES:
        raise PlayheadError(
            f"{text!r} is not a dialect that a call can be translated to.",
            f"Use one of {', '.join(DIALECT_CHOICES)}.",
        )
    return name


def is_openai_model(name: str) -> bool:
    """Return whether a name is one that OpenAI itself serves, with no prefix or tag."""
    maker, own = maker_and_name(name)
    return name.startswith("ft:") or (maker == "openai" and own == name)


def dialect_for_model(name: str, current: str) -> str:
    """Return the dialect in which to call a model, for a program that speaks `current`.

    Routers, Bedrock and Ollama write names with a prefix or a tag. Those keep the current dialect.
    """
    name = name.strip().lower()
    if current == "embeddings":
        return current
    if re.fullmatch(r"claude-[\w.@-]+", name):
        return current if current == "vertex_anthropic" else "anthropic_messages"
    if re.fullmatch(r"(models/)?gemini-[\w.-]+", name):
        return current if current == "gemini_interactions" else "gemini"
    if not is_openai_model(name):
        return current
    if current in ("openai_chat", "openai_responses"):
        return current
    if "instruct" in name and current == "openai_completions":
        return current
    return "openai_chat"
