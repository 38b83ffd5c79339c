"""Finds what Playhead offers today, in the terms of surface.txt, which has what is promised."""

import inspect
import re
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints

import click
from formats.sample import RUN_ID, sample
from manual import reference
from manual.pages import ROOT
from recordings import call, recording, refund
from team.machines import Machine

import playhead
from playhead import adapters, pytest_plugin
from playhead.archive.sqlite import SqliteDatabase
from playhead.cases.results import SuiteDocument
from playhead.checks import expressions, facts
from playhead.cli import output
from playhead.experiments.documents import BlameDocument, TrialsDocument
from playhead.team.server import metrics, queue
from playhead.team.server.app import create_team_app

PACKAGE = Path(playhead.__file__).parent
LIST = Path(__file__).with_name("surface.txt")


def promised():
    """For each `[part]`, the words of each subject."""
    parts = {}
    for line in re.sub(r"\n +", " ", LIST.read_text()).splitlines():
        if line.startswith("["):
            part = parts[line.strip("[]")] = {}
        elif line and not line.startswith("#"):
            subject, _, words = line.partition(":")
            part[subject] = words.split()
    return parts


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def parameters(function):
    for place, each in enumerate(inspect.signature(function).parameters.values(), 1):
        yield {
            each.POSITIONAL_ONLY: f"{place}",
            each.POSITIONAL_OR_KEYWORD: f"{place}:{each.name}=",
            each.KEYWORD_ONLY: f"{each.name}=",
            each.VAR_POSITIONAL: "*",
            each.VAR_KEYWORD: "**",
        }[each.kind]


def python(directory):
    yield "playhead", public(playhead)
    for name in playhead.__all__:
        thing = getattr(playhead, name)
        if inspect.isclass(thing):  # Its `__new__` may take anything.
            thing = thing.__init__.__get__(object())
        yield f"{name}()", parameters(thing)
    yield "playhead.adapters", adapters.__all__
    for name in set(adapters.__all__) - {"Misfit"}:
        yield f"adapters.{name}()", parameters(getattr(adapters, name))
    yield (
        "adapters.Tool() has",
        [n for n in public(adapters.Tool) if n.startswith(("call", "stream"))],
    )
    client = playhead.open(directory)
    yield "open() has", public(client)
    for name in public(client):
        yield f"open().{name}()", parameters(getattr(client, name))
    yield "record() has", public(playhead.record())
    yield "span() has", public(playhead.span("name"))
    handle, _ = get_args(get_type_hints(playhead.current_run)["return"])
    yield "current_run() has", public(handle("7f3a9c01b2d4"))
    yield "PlayheadError() has", set(public(playhead.PlayheadError("a"))) - set(dir(Exception))


def commands(_):
    for context in reference.contexts():
        words = []
        for each in context.command.params:
            if isinstance(each, click.Argument):
                words += each.make_metavar(context).split()
            elif not each.hidden:
                words += [*each.opts, *each.secondary_opts]
                words += [f"{each.opts[-1]}={value}" for value in getattr(each.type, "choices", ())]
        yield context.command_path, words


def names(_):
    source = "".join(path.read_text() for path in sorted(PACKAGE.rglob("*.py")))
    options = []
    group = SimpleNamespace(addoption=lambda flag, **_: options.append(flag))
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda *_: group))
    meters = (each for each in vars(metrics).values() if hasattr(each, "_labelnames"))
    attributes = re.search("observedAttributes = (.*)", (PACKAGE / "server/panel.js").read_text())
    extras = re.search(r"(?s)dependencies]\n(.*?)\n\n", (ROOT / "pyproject.toml").read_text())
    statuses = ("FAILED", "USAGE", "DIVERGED", "BLOCKED")
    yield "exit statuses", [f"{name.lower()}={getattr(output, name)}" for name in statuses]
    yield "environment", sorted(set(re.findall(r"[\"$](PLAYHEAD_[A-Z_]+)", source)))
    yield "headers", sorted(set(re.findall(r"x-playhead-[a-z]+", source.lower())))
    yield "checks", [*facts.VALUES, *facts.FUNCTIONS, *expressions.HELPERS]
    yield "a check's function gets", public(facts.Facts)
    yield "extras", re.findall(r"(?m)^(\w+) =", extras[1])
    yield "pytest", options
    yield "metrics", [each.describe()[0].name for each in meters]
    yield "<playhead-panel>", re.findall(r"\w+", attributes[1])


@cache
def team_schema():
    with tempfile.TemporaryDirectory() as directory:
        app = create_team_app(SqliteDatabase(f"{directory}/team.db"), rate=1)
        app.include_router(queue.routes)  # A server on SQLite leaves these out.
        return app.openapi()


def promised_routes():
    for path, methods in team_schema()["paths"].items():
        if not path.startswith("/api/"):
            yield from ((f"{method.upper()} {path}", route) for method, route in methods.items())


def routes(_):
    for name, route in promised_routes():
        yield name, [f"?{p['name']}" for p in route.get("parameters", ()) if p["in"] == "query"]


def fields(shape, subject):
    if "$ref" in shape:
        shape = team_schema()["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
    for each in (*shape.get("anyOf", ()), *filter(None, [shape.get("items")])):
        yield from fields(each, subject)
    yield subject, [*shape.get("properties", ()), *shape.get("enum", ())]
    for name, each in shape.get("properties", {}).items():
        yield from fields(each, f"{subject} {name}")


def bodies(_):
    for name, route in promised_routes():
        sides = {"takes": route.get("requestBody", {}), "gives": route["responses"]["200"]}
        for side, body in sides.items():
            shape = body.get("content", {}).get("application/json", {}).get("schema", {})
            yield from fields(shape, f"{name} {side}")


def keys_in(value, subject):
    if isinstance(value, dict):
        yield subject, value
        for key, each in value.items():
            yield from keys_in(each, f"{subject} {key}")
    for each in value if isinstance(value, list) else ():
        yield from keys_in(each, subject)


def keys_of(kind, subject):
    if hasattr(kind, "__required_keys__"):
        yield subject, (hints := get_type_hints(kind))
        for key, each in hints.items():
            yield from keys_of(each, f"{subject} {key}")
    for each in get_args(kind):
        yield from keys_of(each, subject)


def documents(directory):
    """The commands that start a program are known by the types of their documents."""
    machine, other = Machine(directory / "runs", {}), refund().run.id
    failed = recording("failed", call("notify", status="error"), status="error", exit_code=1)
    machine.recorded(sample(), refund(), failed)
    for subject, words in {
        "list": [],
        "show": [RUN_ID],
        "show MODEL": [RUN_ID, "model#1"],
        "show TOOL": [RUN_ID, "tool#1"],
        "diff": [RUN_ID, other],
        "origin": [other, "1042"],
        "why": [RUN_ID],
        "failures": [],
        "stats": [],
        "export": [other, "-o", directory / "run.playhead"],
        "gc": ["--user", "u1", "--dry-run"],
        "doctor": ["--python", sys.executable],
    }.items():
        yield from keys_in(machine(subject.split()[0], *words, "--json").json, subject)
    yield from keys_of(TrialsDocument, "fork -n")
    yield from keys_of(BlameDocument, "blame")
    yield from keys_of(SuiteDocument, "test")


PARTS = {each.__name__: each for each in (python, commands, names, routes, bodies, documents)}


def offered(part, directory):
    found = defaultdict(dict)
    for subject, words in PARTS[part](directory):
        found[subject] |= dict.fromkeys(words)
    return {subject: list(words) for subject, words in found.items()}
