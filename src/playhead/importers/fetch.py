"""Fetches a trace by its id from Langfuse, LangSmith or Phoenix, as their own SDKs would.

Each gives what its export would hold, which the reader of that format then reads.
"""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from urllib.parse import quote, unquote

from playhead.dialects.wire import Json, as_object, objects, present
from playhead.importers import flat_spans, langfuse, langsmith
from playhead.importers.build import first_count
from playhead.importers.remote import Absent, Api
from playhead.importers.source import Source, naming
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

_LANGFUSE_FIELDS = "core,basic,io,metadata,model,usage,trace_context"
_LANGFUSE_METADATA = "attributes,resourceAttributes,scope,tools"  # Others are cut to 200 letters.
_LANGSMITH_FIELDS = (
    *("ID", "TRACE_ID", "PARENT_RUN_IDS", "DOTTED_ORDER", "NAME", "RUN_TYPE", "START_TIME"),
    *("END_TIME", "ERROR", "INPUTS", "OUTPUTS", "EXTRA", "METADATA", "TAGS", "FEEDBACK_STATS"),
    *("TOTAL_TOKENS", "PROMPT_TOKENS", "COMPLETION_TOKENS", "TOTAL_COST"),
    *("PROMPT_TOKEN_DETAILS", "COMPLETION_TOKEN_DETAILS"),
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PAGE = 100  # The most that all three allow.


def fetch_trace(service: str, id: str, project: str | None = None) -> list[Recording]:
    """Return a trace as a run, or raise a PlayheadError that names it and the cause."""
    if service not in _SERVICES:
        raise PlayheadError(
            f"Traces cannot be fetched from {service!r}.", f"Choose from {', '.join(_SERVICES)}."
        )
    if not re.fullmatch(r"\w[\w.:-]{0,199}", id := id.strip(), re.ASCII):
        raise PlayheadError(f"{id[:80]!r} is not a trace's id.", "Copy the id from its page.")
    connect, fetch, read = _SERVICES[service]
    with naming(f"Trace {id}"), closing(connect()) as api:
        if not (records := fetch(api, id, project)):
            where = "" if service == "langfuse" else ", and --project"
            raise PlayheadError(
                f"{api.address} has no such trace.",
                f"Check its id, the address and the key{where}. A new trace may take a while.",
            )
        return read(Source.of(records, id))


def _variable(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _key(*names: str) -> str:
    if key := _variable(*names):
        return key
    raise PlayheadError(f"{names[0]} is not set.", "Set it as you do for the program that traces.")


def _connect_langfuse() -> Api:
    public, secret = _key("LANGFUSE_PUBLIC_KEY"), _key("LANGFUSE_SECRET_KEY")
    both = base64.b64encode(f"{public}:{secret}".encode(errors="replace")).decode()
    return Api(
        _variable("LANGFUSE_BASE_URL", "LANGFUSE_HOST") or "https://cloud.langfuse.com",
        {"authorization": f"Basic {both}"},
        [secret, both],
        "LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY",
    )


def _fetch_langfuse(api: Api, id: str, project: str | None) -> list[Json]:
    """The keys choose the project. An older server lacks some routes, and has others for them."""

    def listed(path: str, **query: object) -> list[Json]:
        def get(after: object) -> object:
            place = {"page" if isinstance(after, int) else "cursor": after}
            return api.call(f"/api/public/{path}", present(**query, **place, limit=_PAGE))

        with suppress(Absent):
            return list(api.pages(get, "data", _next_in_langfuse))
        return []

    trace: Json = {}
    wanted = {"fields": _LANGFUSE_FIELDS, "expandMetadata": _LANGFUSE_METADATA}
    if rows := listed("v2/observations", traceId=id, **wanted):
        scores = listed("v3/scores", traceId=id, fields="details,subject") or [
            each for each in listed("v2/scores", traceId=id) if each.get("traceId") == id
        ]
        trace = langfuse.trace_of(rows) | {"scores": scores}
    else:
        with suppress(Absent):
            trace = as_object(api.call(f"/api/public/traces/{id}"))
    return (
        [trace | {"comments": listed("comments", objectType="TRACE", objectId=id)}] if trace else []
    )


def _next_in_langfuse(page: Json) -> object:
    """Its newer routes give a cursor, and its older ones number their pages."""
    about = as_object(page.get("meta"))
    at, last = first_count(about, "page"), first_count(about, "totalPages")
    return at + 1 if at and last and at < last else about.get("cursor")


def _connect_langsmith() -> Api:
    key = _key("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY")
    workspace = _variable("LANGSMITH_WORKSPACE_ID", "LANGCHAIN_WORKSPACE_ID")
    address = _variable("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT")
    return Api(
        re.sub(r"/api(/v1)?/?$", "", address) or "https://api.smith.langchain.com",
        present(**{"x-api-key": key, "x-tenant-id": workspace or None}),
        [key],
        "LANGSMITH_ENDPOINT, LANGSMITH_API_KEY, LANGSMITH_WORKSPACE_ID and --project",
    )


def _fetch_langsmith(api: Api, id: str, project: str | None) -> list[Json]:
    """The second API needs the project. The first does not, and newer servers may lack it."""
    name = project or _variable("LANGSMITH_PROJECT", "LANGCHAIN_PROJECT") or "default"
    with suppress(Absent):
        projects = [{"id": name}] if _UUID.fullmatch(name) else None
        for each in projects or objects(api.call("/api/v1/sessions", {"name": name})):
            query = {"project_id": each.get("id"), "selects": _LANGSMITH_FIELDS, "page_size": _PAGE}
            get = partial(_with_query, api, f"/api/v2/traces/{id}/runs", query)
            if runs := list(api.pages(get, "items", _next_cursor)):
                return [run | present(session_name=each.get("name")) for run in runs]
    with suppress(Absent):
        return list(
            api.pages(
                lambda after: api.call("/api/v1/runs/query", body=present(trace=id, cursor=after)),
                "runs",
                lambda page: as_object(page.get("cursors")).get("next"),
            )
        )
    return []


def _with_query(api: Api, path: str, query: Json, after: object) -> object:
    return api.call(path, query | present(cursor=after))


def _next_cursor(page: Json) -> object:
    return page.get("next_cursor")


def _connect_phoenix() -> Api:
    pairs = (each.partition("=") for each in _variable("PHOENIX_CLIENT_HEADERS").split(","))
    headers = {name.strip().lower(): unquote(value).strip() for name, _, value in pairs if value}
    if key := _variable("PHOENIX_API_KEY"):
        headers.setdefault("authorization", f"Bearer {key}")
    address = _variable("PHOENIX_ENDPOINT", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_BASE_URL")
    return Api(
        re.sub(r"/v1/traces/?$", "", address) or "http://127.0.0.1:6006",
        headers,
        [value.rpartition(" ")[2] for value in headers.values()],
        "PHOENIX_COLLECTOR_ENDPOINT, PHOENIX_API_KEY and --project",
    )


def _fetch_phoenix(api: Api, id: str, project: str | None) -> list[Json]:
    """With no project named, each is asked in turn."""

    def listed(path: str, **query: object) -> Iterator[Json]:
        get = partial(_with_query, api, f"/v1/projects{path}", {**query, "limit": _PAGE})
        return api.pages(get, "data", _next_cursor)

    named = project or _variable("PHOENIX_PROJECT", "PHOENIX_PROJECT_NAME")
    for name in [named] if named else [str(each.get("id")) for each in listed("")]:
        home, id = "/" + quote(name, safe=""), id.lower()
        found = listed(f"{home}/spans", trace_id=id)  # An older server answers with them all.
        spans: dict[str, Json] = {
            str(context.get("span_id")): span | {"annotations": []}
            for span in found
            if (context := as_object(span.get("context"))).get("trace_id") == id
        }
        if not (ids := list(spans)):
            continue
        root = next((each for each in ids if spans[each].get("parent_id") not in ids), ids[0])
        notes: list[Json] = []
        with suppress(Absent):
            for at in range(0, len(ids), _PAGE):
                notes += listed(f"{home}/span_annotations", span_ids=ids[at : at + _PAGE])
            notes += listed(f"{home}/trace_annotations", trace_ids=id)
        for note in notes:
            spans.get(str(note.get("span_id")), spans[root])["annotations"].append(note)
        return list(spans.values())
    return []


_Fetch = Callable[[Api, str, str | None], list[Json]]
_SERVICES: dict[str, tuple[Callable[[], Api], _Fetch, Callable[[Source], list[Recording]]]] = {
    "langfuse": (_connect_langfuse, _fetch_langfuse, langfuse.read),
    "langsmith": (_connect_langsmith, _fetch_langsmith, langsmith.read),
    "phoenix": (_connect_phoenix, _fetch_phoenix, flat_spans.read),
}
