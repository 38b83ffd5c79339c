import re
import socket
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from playhead.experiments.jobs import LocalJobs
from playhead.server.access import Access, gate
from playhead.server.app import create_app
from server.samples import MARKUP


def routes(run):
    paths = create_app(gate).openapi()["paths"]
    assert len(paths) > 15
    values = defaultdict(lambda: "1", run=run)
    return [
        (method, path.format_map(values).removeprefix("/api/"))
        for path, methods in paths.items()
        for method in methods
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_every_route_wants_the_token_the_host_and_the_origin(server, headers, status):
    with server.api() as api:
        assert api.get("runs/refund01").status_code == 200
        for method, path in routes("refund01"):
            assert api.request(method, path, headers=headers).status_code == status, path


def test_without_the_token_the_page_says_what_to_do(page, server):
    page.goto(f"{server.home}#/run/refund01")
    expect(page.get_by_role("alert")).to_contain_text("Open the whole address")
    assert "1042" not in page.content()


def test_recorded_markup_stays_text(page, server):
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url).path))
    page.goto(server.address)
    views = [
        "run/hostile1?step=2&drawer=about",
        "run/hostile1?step=2&draft=fork&drawer=console",
        *(f"run/hostile1?step=1&tab={tab}" for tab in ("prompt", "context", "raw", "details")),
        "compare/hostile1/refund01",
        f"session/{quote(MARKUP, safe='')}",
        "",
        "run/hostile1?step=1",
    ]
    for view in views:
        page.goto(f"{server.home}#/{view}")
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        expect(page.get_by_text("could not draw")).to_have_count(0)
        expect(
            page.locator("#root script, #root [src=fetched], #root [href=fetched]")
        ).to_have_count(0)
    expect(page.get_by_text("An image that is not loaded: fetched")).to_be_visible()
    expect(page.locator("img")).to_have_js_property("naturalWidth", 1)
    assert page.evaluate("window.ran") is None
    assert "/fetched" not in asked


def mounted(**access):
    host = FastAPI()
    host.mount("/debug", create_app(lambda: Access(**access)))
    return TestClient(host, base_url="http://testserver/debug/api/")


def test_under_a_prefix_it_is_read_only_and_shows_only_what_the_host_allows(library):
    api = mounted(archive=library, may_see=lambda run: run.user == "ann")
    assert re.findall(r'(?:src|href)="([^d][^"]*)"', api.get("http://testserver/debug/").text) == [
        "./app.js",
        "./app.css",
    ]
    assert api.get("capabilities").json()["execute"] is False
    listed = api.get("runs").json()
    assert ([run["id"] for run in listed["runs"]], listed["total"]) == (["refund01"], 1)
    assert [run["id"] for run in api.get("runs/refund01/family").json()] == ["refund01"]
    assert api.get("failures").json()["runs"] == 1
    assert api.get("diff?run=refund01&run=team01").status_code == 404
    assert "refund02" not in api.get("runs/refund").text
    for method, path in routes("team01"):
        if "team01" in path:
            assert api.request(method, path, params={"text": "x"}).status_code == 404, path
    assert api.post("jobs", json={"kind": "fork", "run": "refund01"}).status_code == 403


@pytest.mark.parametrize(
    "more",
    [{"fork": {"program": ["true"]}}, {"fork": {"key_env": "KEY"}}, {"checks": ["checks.py:ok"]}],
)
def test_a_guest_who_may_replay_may_not_name_code_or_keys(library, more):
    jobs = LocalJobs(library.workspace)
    api = mounted(archive=library, jobs=jobs)
    refusal = api.post("jobs", json={"kind": "fork", "run": "refund01", **more})
    assert re.search("cannot name a program|checks.py", refusal.json()["message"])
    assert jobs.list() == []


def test_a_run_is_loaded_once_for_all_its_steps(library, monkeypatch):
    loads, stored = [], library.stored
    monkeypatch.setattr(library, "stored", lambda run: loads.append(run) or stored(run))
    api = mounted(archive=library)
    for path in ("", "/steps/1", "/steps/2", "/findings", "/context"):
        assert api.get(f"runs/refund01{path}").status_code == 200
    assert loads == ["refund01"]


def test_requests_that_come_together_share_one_loading(library, monkeypatch):
    loads, stored = [], library.stored
    monkeypatch.setattr(library, "stored", lambda run: loads.append(run) or stored(run))
    api = mounted(archive=library)
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(api.get, [f"runs/long/steps/{n}" for n in range(1, 5)])
    assert [answer.json()["n"] for answer in answers] == [1, 2, 3, 4]
    assert loads == ["long"]


def test_it_listens_on_loopback_and_explains_a_port_that_is_taken(server, playhead):
    assert urlsplit(server.address).hostname == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = playhead("ui", "--no-open", "--port", taken.getsockname()[1], exit=2)
    assert "Address already in use" in result.stderr
    assert "--port 0" in result.stderr
