"""Which hosts the proxy reads the HTTPS of, and whom the user trusts and goes through."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit

from playhead.redact.variables import dotenv_variables
from playhead.workspace.proxy_variables import names_a_provider

ADDS_ROOTS = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")
REPLACES_ROOTS = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"),
    "CODEX_CA_CERTIFICATE",
)
_PROVIDERS = re.compile(
    r"(?:\w+\.)?api\.(?:openai\.com|anthropic\.com|x\.ai|mistral\.ai|deepseek\.com|groq\.com"
    r"|together\.(?:xyz|ai)|fireworks\.ai|cerebras\.ai|perplexity\.ai|cohere\.(?:com|ai)"
    r"|moonshot\.(?:ai|cn)|z\.ai|sambanova\.ai|deepinfra\.com|githubcopilot\.com)"
    r"|chatgpt\.com|openrouter\.ai|ollama\.com|ai-gateway\.vercel\.sh|gateway\.ai\.cloudflare\.com"
    r"|router\.huggingface\.co|models\.github\.ai|dashscope[\w-]*\.aliyuncs\.com"
    r"|(?:generativelanguage|cloudcode-pa|(?:[\w-]+-)?aiplatform)\.googleapis\.com"
    r"|bedrock-runtime[\w.-]*\.amazonaws\.com"
    r"|[\w-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com"
)


def is_provider(host: str, environ: Mapping[str, str]) -> bool:
    """Return whether a host is a known provider's, or one that a variable or dotenv file names."""
    if _PROVIDERS.fullmatch(host):
        return True
    named = (*environ.items(), *dotenv_variables("."))
    return any(names_a_provider(name, url) and _host_of(url) == host for name, url in named)


def _host_of(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def system_roots() -> str:
    """Return the file of the authorities that a program trusts by default."""
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


def client_context(extra: str = "", *, verifies: bool = True) -> ssl.SSLContext:
    """Return a context that trusts what any of the user's variables names, and `extra`, in PEM."""
    context = ssl.create_default_context()
    files = {system_roots(), *(os.environ.get(name, "") for name in (*ADDS_ROOTS, *REPLACES_ROOTS))}
    for path in filter(os.path.isfile, files - {ssl.get_default_verify_paths().cafile}):
        try:
            context.load_verify_locations(path)
        except OSError:  # The program that it is meant for says so.
            continue
    if extra:
        context.load_verify_locations(cadata=extra)
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    # Python's newer default refuses many companies' authorities, which other clients accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
