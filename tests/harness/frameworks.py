"""The scenario suite's frameworks, and the runs that its tests share.

A framework is a file `tests/frameworks/programs/NAME_agent.py`, built on `shop.py`, with a
literal `FRAMEWORK = {...}` that holds the fields of `Framework`.
"""

import ast
import fcntl
import os
import pickle
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.cli import Playhead, Result, outline
from harness.envs import python_of
from harness.provider import Provider, calls, says
from playhead.model.messages import Prompt, ToolCall, ToolResult

PROGRAMS = Path(__file__).parents[1] / "frameworks" / "programs"
CONVERSATIONS = ("refund", "parallel", "raising", "sub_agent", "streaming")


@dataclass(frozen=True)
class Framework:
    name: str
    title: str
    distribution: str
    env: str  # Its lock file in requirements/frameworks.
    lacks: dict = field(default_factory=dict)  # For a conversation that it has no notion of, why.
    agent: str | None = "support"  # The name of the main agent's span. None where there is none.
    sub_agent: str = "researcher"
    # The call that reaches the sub-agent. Any text in it holds `case-research`, or is a hand-off.
    delegate: tuple = ("researcher", {"input": "Please handle case-research."})
    answer: tuple | None = None  # The tool and its parameter, where an answer is a tool call.
    model: str = "gpt-4.1"  # Another model of the program's provider.

    @property
    def conversations(self):
        return [name for name in CONVERSATIONS if name not in self.lacks]


def _read(path):
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "FRAMEWORK":
            return Framework(path.stem.removesuffix("_agent"), **ast.literal_eval(node.value))
    raise LookupError(f"{path} has no FRAMEWORK")


ALL = {each.name: each for each in map(_read, sorted(PROGRAMS.glob("*_agent.py")))}


def is_chosen(name):
    """`PLAYHEAD_FRAMEWORKS` is `all`, or names between commas. By default, those of `core`."""
    wanted = os.environ.get("PLAYHEAD_FRAMEWORKS")
    return wanted == "all" or (name in wanted.split(",") if wanted else ALL[name].env == "core")


def chosen():
    return [name for name in ALL if is_chosen(name)]


def only_for(name):
    """A mark for the tests of a framework that the default test run leaves out."""
    return pytest.mark.skipif(not is_chosen(name), reason="`python3 dev.py frameworks` runs it.")


def project(directory, provider, env, *programs):
    """A project with these of the frameworks' programs in it, on that environment's Python."""
    directory.mkdir(exist_ok=True)
    for program in ("shop.py", *programs):
        shutil.copy(PROGRAMS / program, directory)
    return Playhead(directory, python_of(env), provider)


def model_for(framework):
    """A model that goes by what it has been sent, so that it suits recordings and forks alike.

    Tools' results are marked `<<so>>`, and its answer repeats those that it has seen.
    """

    def answer(text):
        return (
            calls((framework.answer[0], {framework.answer[1]: text}))
            if framework.answer
            else says(text)
        )

    def turn(received):
        sent = "\n".join(message.text for message in received.prompt.messages)
        seen = list(dict.fromkeys(re.findall(r"<<.*?>>|the order book is on fire", sent)))
        case = re.findall(r"case-(\w+)", sent)[0]
        if "check_stock" in [tool.name for tool in received.prompt.tools]:
            case = "research"
        script = {
            "refund": [calls("lookup_order", order_id="A-17"), calls("refund", order_id="A-17")],
            "parallel": [calls(*(("lookup_order", {"order_id": o}) for o in ("B-1", "B-2")))],
            "raising": [calls("lookup_order", order_id="X-0")],
            "sub_agent": [calls(framework.delegate)],
            "research": [calls("check_stock", item="kettle")],
            "streaming": [calls("lookup_order", order_id="S-5"), calls("refund", order_id="S-5")],
        }[case]
        return script[len(seen)] if len(seen) < len(script) else answer(" ".join(seen))

    return turn


def planned_model(received):
    """A model that makes the calls in its instructions, as `PLAN a(x=1); b(), c() END`.

    A `;` ends a reply. It then says what it has been given: results, and the user's messages.
    """
    prompt = received.prompt
    plan = re.search(r"PLAN (.*?) END", "\n".join(m.text for m in prompt.messages), re.DOTALL)
    asked, results, replies = [], [], 0
    for message in prompt.messages:
        if message.role == "user" and (words := re.findall(r"ask-\w+", message.text)):
            asked, results, replies = [*asked, words[-1]], [], 0
        replies += any(isinstance(part, ToolCall) for part in message.parts)
        results += [part.text for part in message.parts if isinstance(part, ToolResult)]
    todo = plan[1].split(";")[replies:] if plan else []
    if not todo:
        return says(f"{' '.join(asked)} gave {' | '.join(results)}")
    wanted = ast.parse(f"[{todo[0].strip()}]", mode="eval").body.elts
    return calls(
        *((c.func.id, {k.arg: ast.literal_eval(k.value) for k in c.keywords}) for c in wanted)
    )


@dataclass
class Stage:
    """One command, and what came of it."""

    result: Result
    prompts: list[Prompt]  # What the provider was sent.
    ledger: list[str]  # The tools' bodies that ran, in the sandbox too.
    run: dict | None = None  # As `show` gives it, with each tool's `input` and `output`.


def story(framework, shared):
    """Record, replay, keep and three forks. They take seconds each, so workers share one set."""
    saved = shared / f"{framework.name}.story"
    with open(saved.with_suffix(".lock"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not saved.exists():
            provider = Provider()
            try:
                saved.write_bytes(pickle.dumps(_stages(framework, shared, provider)))
            finally:
                provider.stop()
        return pickle.loads(saved.read_bytes())


def _stages(framework, shared, provider):
    program = f"{framework.name}_agent.py"
    playhead = project(shared / framework.name, provider, framework.env, program)

    def stage(*args, **options):
        provider.script(then=model_for(framework))
        before, runs = len(playhead.ran()), len(playhead.runs()) if args[0] != "run" else 0
        result = playhead(*args, exit=None, **options)
        prompts = [each.prompt for each in provider.model_calls]
        run = _in_full(playhead) if len(playhead.runs()) > runs else None
        return Stage(result, prompts, playhead.ran()[before:], run)

    stages = {"record": stage("run", program, *framework.conversations)}
    assert stages["record"].run, stages["record"].result
    run = stages["record"].run["id"]
    stages["replay"] = stage("replay", run, keys=False)
    stages["keep"] = stage("keep", run, "--name", "story", "--json", keys=False)
    stages["edit"] = stage("fork", run, "--at", "tool:lookup_order", "--result", "<<A-17 arrived>>")
    stages["model"] = stage("fork", run, "--at", "model#2", "--model", framework.model)
    if "sub_agent" in framework.conversations:
        stages["inside"] = stage(
            "fork", run, "--at", "tool:check_stock", "--result", "<<no kettle>>"
        )
    return stages


def _in_full(playhead):
    run = playhead.show()
    steps = [playhead.show(run["id"], s["n"]) if s["kind"] == "tool" else s for s in run["steps"]]
    return {**run, "steps": steps}


def above(run, step, kind=None):
    """The names of the steps that enclose one, from the outermost."""
    by_id, names = {each["id"]: each for each in run["steps"]}, []
    while step := by_id.get(step["parent"]):
        names += [step["name"]] if kind in (None, step["kind"]) else []
    return names[::-1]


def steps_of(run, kind, name=None):
    return [s for s in run["steps"] if s["kind"] == kind and name in (None, s["name"])]


def tools_in(run):
    """As in `["lookup_order edited", "refund"]`."""
    return [line.removeprefix("tool:") for line in outline(run) if line.startswith("tool")]
