"""`import --from`, against stand-ins that follow each service's published API."""

import base64
import json
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from importers.test_spans import assert_is_the_exchange
from traces import FILES, TRACE

import playhead as library
from harness.provider import Provider, Raw
from playhead.importers import read_traces, remote
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

KEY = "a-key-of-ours-0123456789"
BASIC = "Basic " + base64.b64encode(f"public:{KEY}".encode()).decode()
ABSENT = Raw(b'{"message": "Not found"}', 404)
_MORE = {"data": [], "meta": {"cursor": "more"}}
OBSERVATIONS = "/api/public/v2/observations"


def answer(document):
    return Raw(json.dumps(document).encode())


def query(received):
    return parse_qs(urlsplit(received.path).query)


def paged(items, page, header, wanted):
    """A route that has one item on each page, for those who send the key and ask for `wanted`."""

    def route(received):
        asked = received.json if received.body else query(received)
        if {k.lower(): v for k, v in received.headers.items()}.get(header[0]) != header[1]:
            return Raw(b'{"message": "Invalid credentials."}', 401)
        at = int(asked.get("cursor", "0")[0])
        found = items if asked.items() >= wanted.items() else []
        return answer(page(found[at : at + 1], str(at + 1) if found[at + 1 :] else None))

    return route


def langfuse(services):
    def route(items):
        def page(data, cursor):
            return {"data": data, "meta": {"cursor": cursor}}

        return paged(items, page, ("authorization", BASIC), {"traceId": [TRACE]})

    def comments(received):
        (page,) = query(received).get("page", "1")
        return answer({"data": [{"content": page}], "meta": {"page": int(page), "totalPages": 2}})

    rows = FILES["langfuse, as rows"]["data"]
    services[OBSERVATIONS] = route([row | {"input": json.dumps(row["input"])} for row in rows])
    services["/api/public/v3/scores"] = route([{"name": "right", "value": 1}])
    services["/api/public/comments"] = comments
    services[f"/api/public/traces/{TRACE}"] = ABSENT
    return {"right": 1, "comment": "1", "comment.2": "2"}


def recent_langfuse(services):
    labels = langfuse(services)
    scores = [{"name": "right", "value": 1, "traceId": each} for each in (TRACE, "another")]
    services["/api/public/v3/scores"] = ABSENT
    services["/api/public/v2/scores"] = answer({"data": scores})
    return labels


def older_langfuse(services):
    trace = FILES["langfuse"] | {"scores": [{"name": "right", "value": 1}]}
    services[f"/api/public/traces/{TRACE}"] = answer(trace)
    services[OBSERVATIONS] = services["/api/public/comments"] = ABSENT
    return {"right": 1}


_FEEDBACK = {"right": {"avg": 0.5, "comments": ["Half."]}, "tone": {"values": {"curt": 1}}}
_ROOT = {"id": TRACE, "trace_id": TRACE, "run_type": "CHAIN", "feedback_stats": _FEEDBACK}
_X_KEY = ("x-api-key", KEY)


def langsmith(services):
    def page(items, cursor):
        return {"items": items, "next_cursor": cursor}

    runs = [run | {"parent_run_ids": [TRACE]} for run in FILES["langsmith"]["child_runs"]]
    runs = [_ROOT, *(run | {"trace_id": TRACE} for run in runs)]
    services["/api/v1/sessions"] = lambda got: answer([{"id": query(got)["name"][0] + "-id"}])
    services[f"/api/v2/traces/{TRACE}/runs"] = paged(
        runs, page, _X_KEY, {"project_id": ["shop-id"]}
    )
    services["/api/v1/runs/query"] = ABSENT
    return {"right": 0.5, "right.comment": "Half.", "tone": "curt"}


def older_langsmith(services):
    def page(runs, cursor):
        return {"runs": runs, "cursors": {"next": cursor}}

    labels = langsmith(services)
    runs = [_ROOT, *(run | {"parent_run_id": TRACE} for run in FILES["langsmith"]["child_runs"])]
    services[f"/api/v2/traces/{TRACE}/runs"] = ABSENT
    services["/api/v1/runs/query"] = paged(runs, page, _X_KEY, {"trace": TRACE})
    return labels


def phoenix(services):
    def route(items, **wanted):
        def page(data, cursor):
            return {"data": data, "next_cursor": cursor}

        return paged(items, page, ("authorization", f"Bearer {KEY}"), wanted)

    spans = FILES["spans, from Phoenix"]["data"]
    other = spans[0] | {"context": {"trace_id": "f" * 32, "span_id": "f" * 16}}
    note = {"name": "right", "result": {"score": 1, "label": "yes", "explanation": "It does."}}
    services["/v1/projects"] = route([{"id": "empty"}, {"id": "shop"}])
    services["/v1/projects/empty/spans"] = route([])
    services["/v1/projects/shop/spans"] = route([other, *spans], trace_id=[TRACE])
    services["/v1/projects/shop/span_annotations"] = route([])
    services["/v1/projects/shop/trace_annotations"] = route([note], trace_ids=[TRACE])
    return {"right": 1, "right.label": "yes", "right.comment": "It does."}


def variables(url):
    return {
        **dict.fromkeys(("LANGFUSE_SECRET_KEY", "LANGSMITH_API_KEY", "PHOENIX_API_KEY"), KEY),
        "LANGFUSE_BASE_URL": f"{url}/",
        "LANGFUSE_PUBLIC_KEY": "public",
        "LANGSMITH_ENDPOINT": f"{url}/api/v1",
        "LANGSMITH_PROJECT": "shop",
        "PHOENIX_ENDPOINT": "",
        "PHOENIX_COLLECTOR_ENDPOINT": f"{url}/v1/traces",
    }


@pytest.fixture
def waits(provider, monkeypatch):
    """Points the variables at the stand-in, and lists the seconds that would have been waited."""
    for name, value in variables(provider.url).items():
        monkeypatch.setenv(name, value)
    asked = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=asked.append))
    monkeypatch.setattr("playhead.model.http.time", SimpleNamespace(time=lambda: 0))
    return asked


@pytest.mark.parametrize(
    "server", [langfuse, recent_langfuse, older_langfuse, langsmith, older_langsmith, phoenix]
)
def test_a_trace_is_fetched_whole_with_its_scores(provider, waits, server):
    labels = server(provider.services)

    (run,) = map(RunView, read_traces([TRACE], server.__name__.rpartition("_")[2]))

    assert_is_the_exchange(run)
    assert (run.run.id, run.run.labels) == (TRACE, labels)


def test_the_command_and_the_api_store_the_run_and_never_the_key(playhead, provider, waits):
    older_langfuse(provider.services)
    echo = answer(FILES["langfuse"] | {"output": f"Sent {KEY} as {BASIC}"})
    provider.services[f"/api/public/traces/{TRACE}"] = echo
    playhead.write("trace.json", json.dumps(FILES["har"]))
    playhead.env |= variables(provider.url)

    done = playhead("import", "--from", "langfuse", TRACE)
    client = library.open(playhead.workspace)
    (again,) = client.import_runs(TRACE, service="langfuse")
    (other,) = client.import_runs(playhead.workspace.parent / "trace.json")

    assert "Imported 1 run." in done.stderr and (again.id, other.imported) == (TRACE, "har")
    assert client.run(TRACE).result == "Sent [REDACTED] as Basic [REDACTED]"


def test_a_rate_limit_is_waited_out(provider, waits):
    langfuse(provider.services)
    busy = [Raw(status=429, headers={"retry-after": "Thu, 01 Jan 1970 00:00:09 GMT"})]
    busy += [Raw(status=503, headers={"retry-after": "7"})]
    route = provider.services[OBSERVATIONS]
    provider.services[OBSERVATIONS] = lambda received: busy.pop() if busy else route(received)

    assert read_traces([TRACE], "langfuse")[0].run.id == TRACE and waits == [7, 9]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (Raw(f'{{"message": "{KEY} is wrong"}}'.encode(), 401), r"401: \[REDACTED\] is wrong"),
        (Raw(status=429, headers={"retry-after": "3600"}), "rate limit is reached"),
        (Raw(b"<html>", 500), "answered 500.\n  Try again later"),
        (answer({"data": [], "meta": {}}), "has no such trace"),
        (answer(_MORE), "pages from .* do not end"),
        (lambda got: ABSENT if "cursor" in got.path else answer(_MORE), "answered 404: Not found"),
        (Raw(b" " * 3000), "It is over"),
        (Raw(status=307, headers={"location": OBSERVATIONS}), "redirects again and again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_the_trace_and_the_cause(provider, waits, monkeypatch, given, cause):
    langfuse(provider.services)
    provider.services[OBSERVATIONS] = given
    monkeypatch.setattr(remote, "MOST_BYTES", 2000)

    with pytest.raises(PlayheadError, match=f"(?s)Trace {TRACE}: .*{cause}"):
        read_traces([TRACE], "langfuse")
    assert waits == []


def test_a_key_does_not_follow_a_redirect_to_another_address(provider, waits):
    other = Provider()
    provider.services["/api/v1/sessions"] = Raw(status=302, headers={"location": other.url})
    try:
        with pytest.raises(PlayheadError, match="the key is not sent there"):
            read_traces([TRACE], "langsmith")
    finally:
        other.stop()
    assert other.received == []


@pytest.mark.parametrize(
    ("id", "name", "value", "cause"),
    [
        (TRACE, "LANGFUSE_SECRET_KEY", " ", "LANGFUSE_SECRET_KEY is not set"),
        (TRACE, "LANGFUSE_BASE_URL", "localhost:3000", "does not start with http"),
        (TRACE, "LANGSMITH_API_KEY", f"{KEY}\n{KEY}", "one line of ASCII"),
        ("../projects", "PHOENIX_PROJECT", "shop", "is not a trace's id"),
    ],
)
def test_bad_settings_send_nothing(provider, waits, monkeypatch, id, name, value, cause):
    monkeypatch.setenv(name, value)

    with pytest.raises(PlayheadError, match=cause) as raised:
        read_traces([id], name.partition("_")[0].lower())
    assert provider.received == [] and KEY not in str(raised.value)
