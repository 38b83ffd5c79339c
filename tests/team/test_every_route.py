"""Walks the OpenAPI schema, so that a route which is added later is tried too."""

import pytest
from recordings import call, recording, refund

from harness.team import piece, push

SECRET = "qwzxsecret"
RUN = "5ec2e7000001"
OPEN_TO_ALL = {"/healthz", "/metrics", "/openapi.json", "/api/sign-in"}
ADMIN_ONLY = ("/v1/tokens", "/v1/retention", "/v1/deletions", "/v1/audit", "post /v1/model-limits")
# These act on the server's own machine, so that no role is enough.
NOBODY = ("/api/chats", "/api/debug", "/api/runs/{run}/case", "/api/runs/{run}/steps/{step}/source")


class Walk:
    """Each route with a valid request, which names the things of one project."""

    def __init__(self, server):
        self.server, self.project = server, server.new_project()
        self.owner = server.client(server.token(self.project, "admin"))
        made = refund(RUN, name=SECRET, session=SECRET, user="u1", stdout=SECRET)
        fork = recording("f0", call("find", {}, SECRET), parent_run=RUN, parent_step=1)
        assert push(self.owner, piece(made), piece(fork)) == ["stored", "stored"]
        self.schema = self.owner.get("/openapi.json").json()
        spec = {"kind": "fork", "run": RUN, "fork": {"at": "2", "result": SECRET}}
        self.values = {"run": RUN, "ref": RUN, "runs": [RUN], "step": "1", "text": "lost"}
        self.values |= {"spec": spec, "watch": "nothing", "days": 36_500, "user": "u1"}
        token = self.owner.post("/v1/tokens", json={"role": "reader", "name": SECRET}).json()
        self.values |= {
            "id": token["id"],
            "job": self.owner.post("/api/jobs", json=spec).json()["id"],
        }
        welcome = self.owner.post("/v1/workers", json=self.body("post", "/v1/workers")).json()
        self.values["worker"] = welcome["worker"]
        self.routes = [
            (method, path)
            for path, methods in self.schema["paths"].items()
            for method in methods
            if path not in OPEN_TO_ALL
        ]

    def example(self, shape, name=None):
        if name in self.values:
            return self.values[name]
        if "$ref" in shape:
            return self.example(self.schema["components"]["schemas"][shape["$ref"].split("/")[-1]])
        if choices := shape.get("anyOf"):
            return self.example(choices[-1])
        if "enum" in shape or "const" in shape:
            return shape.get("enum", [shape.get("const")])[0]
        if shape.get("type") == "object":
            return {n: self.example(shape["properties"][n], n) for n in shape.get("required", ())}
        plain = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}
        return plain.get(shape.get("type"))

    def body(self, method, path):
        content = self.schema["paths"][path][method].get("requestBody")
        return content and self.example(content["content"]["application/json"]["schema"])

    def ask(self, client, method, path):
        given = {
            (each["in"], each["name"]): self.example(each["schema"], each["name"])
            for each in self.schema["paths"][path][method].get("parameters", ())
            if each["required"]
        }
        places = {name: value for (place, name), value in given.items() if place == "path"}
        query = {name: value for (place, name), value in given.items() if place == "query"}
        if path == "/api/diff":
            query["run"] = [RUN, "f0"]
        body = {} if path == "/v1/traces" else self.body(method, path)
        return client.request(method, path.format(**places), params=query, json=body)

    def statuses(self, client, routes):
        return {" ".join(route): self.ask(client, *route).status_code for route in routes}

    def holdings(self):
        paths = ("/api/runs", "/v1/tokens", "/v1/retention", "/v1/audit", "/v1/model-limits")
        job = self.owner.get(f"/v1/jobs/{self.values['job']}").json()
        return job["status"], [self.owner.get(path).json() for path in paths]


@pytest.fixture
def walk(pg_team):
    return Walk(pg_team)


def is_among(route, starts):
    return route[1].startswith(starts) or " ".join(route).startswith(starts)


def test_every_route_refuses_no_token_a_made_up_one_and_a_revoked_one(walk):
    revoked = walk.owner.post("/v1/tokens", json={"role": "admin", "name": ""}).json()
    assert walk.server.client(revoked["token"]).get("/api/runs").status_code == 200
    walk.owner.delete(f"/v1/tokens/{revoked['id']}")
    before = walk.holdings()

    for token in (None, "ph_00000000_made-up", revoked["token"]):
        statuses = walk.statuses(walk.server.client(token), walk.routes)
        assert statuses == dict.fromkeys(statuses, 401)

    assert len(walk.routes) > 50
    assert walk.holdings() == before


def test_every_route_refuses_a_role_that_is_too_low(walk):
    reader, writer = (
        walk.server.client(walk.server.token(walk.project, r)) for r in ("reader", "writer")
    )
    changing = [route for route in walk.routes if route[0] != "get"]
    for_admins = [route for route in walk.routes if is_among(route, ADMIN_ONLY)]
    for_nobody = [route for route in walk.routes if is_among(route, NOBODY)]
    before = walk.holdings()

    statuses = [walk.statuses(reader, changing + for_admins), walk.statuses(writer, for_admins)]

    assert statuses == [dict.fromkeys(each, 403) for each in statuses]
    assert set(walk.statuses(walk.owner, for_nobody).values()) <= {403, 404}
    assert walk.holdings() == before


def test_no_route_shows_or_changes_what_another_project_has(walk):
    stranger = walk.server.client(walk.server.token(walk.server.new_project(), "admin"))
    before = walk.holdings()

    answers = {route: walk.ask(stranger, *route) for route in walk.routes}

    assert [route for route, answer in answers.items() if SECRET in answer.text] == []
    naming = {" ".join(r): a.status_code for r, a in answers.items() if "{" in r[1]}
    assert {route: status for route, status in naming.items() if status not in (403, 404)} == {}
    assert stranger.get("/api/runs", params={"text": SECRET}).json()["runs"] == []
    assert walk.holdings() == before


def test_the_same_requests_get_through_with_the_projects_own_token(walk):
    """Or the refusals above would show nothing."""
    open_ = [route for route in walk.routes if not is_among(route, NOBODY)]
    last = sorted(open_, key=lambda route: (route[0] == "delete", route[1] == "/v1/deletions"))

    statuses = walk.statuses(walk.owner, last)

    assert statuses.pop("get /api/events") == 422  # It names no topic, as a stream would last.
    assert {route: s for route, s in statuses.items() if s not in (200, 400, 409)} == {}
    assert {s for route, s in statuses.items() if route.startswith("get")} == {200}


def test_a_live_stream_tells_nothing_of_another_project(walk):
    stranger = walk.server.client(walk.server.token(walk.server.new_project(), "admin"))
    topics = {"watch": [f"runs/{RUN}", f"jobs/{walk.values['job']}", "runs", "jobs"]}

    def marks(client):
        with client.stream("GET", "/api/events", params=topics) as stream:
            lines = (line for line in stream.iter_lines() if line.startswith("data:"))
            return sorted(next(lines) for _ in topics["watch"])

    theirs = marks(stranger)
    assert set(theirs).isdisjoint(marks(walk.owner))
    walk.owner.post("/v1/deletions", json={"runs": [RUN], "user": None, "dry_run": False})
    assert marks(stranger) == theirs
