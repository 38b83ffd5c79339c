"""`playhead doctor`"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from typing import Any

import click

from playhead import __version__
from playhead.cli.output import harmless, json_option, print_json
from playhead.cli.workspace import open_archive
from playhead.executor.doctor import probe, sandbox_findings
from playhead.inspector.control import control_advice, seen_in, uncontrolled_tools
from playhead.model.steps import TOOLS
from playhead.proxy.doctor import proxy_findings
from playhead.sandbox.levels import MEANINGS
from playhead.system import require_posix
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


@click.command()
@click.argument("run", required=False)
@click.option(
    "--python", default="python", metavar="PATH", help="The agent's Python, if not the one on PATH."
)
@json_option
def command(run: str | None, python: str, as_json: bool) -> None:
    """Say what is hooked in the agent's Python, the sandbox's level, and what a run controlled.

    \b
    Example:
      playhead doctor
      playhead doctor 7f3a --python .venv/bin/python
    """
    require_posix("Recording")
    if python == "python" and not any(map(shutil.which, (python, "python3"))):
        python = sys.executable  # The agent is in another language.
    workspace, settings = Workspace.find(), load_settings()
    report = {"playhead": __version__, "workspace": workspace.path, "settings": settings.path}
    findings = {**report, **_about_run(workspace, run), **probe(python, workspace, settings)}
    findings |= sandbox_findings() | proxy_findings()
    if as_json:
        print_json(findings)
    else:
        click.echo(harmless("\n".join(_lines(findings))))


def _about_run(workspace: Workspace, ref: str | None) -> dict[str, Any]:
    archive = open_archive() if ref or os.path.isdir(workspace.path) else None
    if archive is None or not (ref or archive.count()):
        return {"run": None, "tools": [], "problems": []}
    recording = archive.load(archive.resolve(ref or "last"))
    uncontrolled = uncontrolled_tools(recording.steps)
    advice = {name: control_advice(name, seen_in(recording.steps, name)) for name in uncontrolled}
    tools = {
        step.name: {
            "name": step.name,
            "class": step.detail.tool_class,
            "function": step.detail.function,
            "controlled": step.name not in uncontrolled,
            "advice": advice.get(step.name),
        }
        for step in recording.steps
        if step.kind in TOOLS
    }
    return {
        "run": recording.run.id,
        "tools": list(tools.values()),
        "problems": list(recording.run.problems),
    }


def _lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"playhead   {found['playhead']}"
    yield f"workspace  {found['workspace']}"
    yield f"settings   {found['settings'] or 'none'}"
    yield f"python     {found['interpreter']} {found['python'] or ''}"
    yield "runtime    " + ("loads" if found["loaded"] else f"DOES NOT LOAD: {found.get('reason')}")
    yield f"sandbox    level {found['sandbox']}: {MEANINGS[found['sandbox']]}"
    for level, obstacle in found["sandbox_obstacles"].items():
        yield f"           not {level}, because of this: {obstacle}"
    if found["raise_sandbox"]:
        yield f"           To raise it: {found['raise_sandbox']}"
    for kind, title in (("transport", "HTTP clients"), ("framework", "Frameworks")):
        hooks = [hook for hook in found["hooks"] if hook["kind"] == kind]
        if hooks:
            yield f"\n{title}"
        for hook in hooks:
            if hook["version"]:
                state = f"OFF: {hook['reason']}" if hook["reason"] else "hooked"
                yield f"  {hook['package'] + ' ' + hook['version']:<30} {state}"
        if absent := [hook["package"] for hook in hooks if not hook["version"]]:
            yield click.wrap_text(
                f"not installed: {', '.join(dict.fromkeys(absent))}", 100, "  ", "    "
            )
    yield "\nOther programs, through the proxy"
    yield f"  {'node':<30} {found['node']}"
    for name in found["proxied_variables"]:
        yield f"  {name:<30} leads to the proxy"
    yield f"  {'known providers':<30} {found['proxied_hosts']}"
    yield "\nNot seen: WebSocket and gRPC. A replay stops them."
    if found["run"]:
        yield f"\nTools of run {found['run']}" + ("" if found["tools"] else ": none")
        for tool in found["tools"]:
            if tool["controlled"]:
                yield f"  {tool['name']:<30} controlled, {tool['class']}  {tool['function'] or ''}"
            else:
                yield f"  {tool['name']:<30} NOT CONTROLLED\n    {tool['advice']}"
        yield from (f"\nThe recording is incomplete. {problem}" for problem in found["problems"])
