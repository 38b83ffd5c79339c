"""How often `playhead blame` is right, wrong or undecided: `blame [RUNS [FIRST_SEED]]`.

Each seed plants one cause in a scripted model, records a real agent as it fails, and runs the
command with its defaults. The truth is what was planted: nothing here imports Playhead.
"""

import json
import random
import shutil
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from subprocess import DEVNULL, run

from benchmarks.measuring import HERE, PLAYHEAD, Place, print_table, progress

STRICT = "You handle claims. Deny them."
CHECKS = {"refund": "not called('refund')", "answer": "'Approved' in output"}


@dataclass(frozen=True)
class Scenario:
    """One agent, and what its model is like."""

    stages: list[str]  # The outer agent's tool calls before it acts: `lookup` or `research`.
    sub_agent: str  # `none`, `plain`, `read` (its class), or `writes` (a file).
    cause: str  # A `reply`, the `input`, or an `edit` of the prompt in a fork.
    culprit: str | None  # The decision at which the recording takes the wrong turn.
    wrong_again: float  # The chance that it is taken again.
    slip: str | None  # An earlier decision that went badly too, and only lowers the chance.
    fails_anyway: float  # The chance that a run with no wrong turn fails.
    failure: str  # A key of CHECKS.
    writes_after: bool  # Whether there is a write after the failure.
    hazard: str  # What a good run may call: `none`, a `stale` read or a `blocked` write.
    hazard_rate: float
    errors: str  # The calls that may get an HTTP 500: `none`, `any`, or those of `good` runs.
    error_rate: float
    on_error: str  # The agent `retries` or `crashes`, or its sub-agent `goes on`.


def scenario_of(rng):
    stages = ["lookup"] * rng.randint(1, 4)
    sub_agent = rng.choice(["none", "plain", "read", "writes"])
    if sub_agent != "none":
        stages.insert(rng.randint(0, len(stages)), "research")
    inner = ["inner 0", "inner 1"]
    turns = [
        t for n, s in enumerate(stages) for t in (inner if s == "research" else [f"outer {n}"])
    ]
    cause = rng.choices(["reply", "input", "edit"], [7, 2, 1])[0]
    place = rng.randrange(len(turns))
    return Scenario(
        stages=stages,
        sub_agent=sub_agent,
        cause=cause,
        culprit=turns[place] if cause == "reply" else None,
        wrong_again=rng.choice([0, 0.2, 0.5]),
        slip=rng.choice(turns[:place]) if place and rng.random() < 0.3 else None,
        fails_anyway=rng.choice([0, 0, 0.3]),
        failure="answer" if cause == "edit" else rng.choice(list(CHECKS)),
        writes_after=rng.random() < 0.5,
        hazard=rng.choice(["none", "none", "stale", "stale", "blocked"]),
        hazard_rate=rng.choice([0.3, 0.6, 1]),
        errors=rng.choice(["none", "none", "any", "good"]),
        error_rate=rng.choice([0.02, 0.05, 0.15]),
        on_error=rng.choice(["retries", "crashes", "goes on"]),
    )


class Model:
    """Answers by the scenario. A conversation with the word `wrong` in it can only fail."""

    def __init__(self, scenario, rng):
        self.scenario, self._rng = scenario, rng
        self.is_recording = True
        self.asked = []  # The decisions of the recording, in order.
        self.writes = 0

    def reply(self, messages):
        """Return a tool's name and arguments, or a text, or None for an error."""
        s, history = self.scenario, json.dumps(messages)
        called = [m["tool_calls"][0]["function"]["name"] for m in messages if m.get("tool_calls")]
        is_inner = messages[0]["content"] == "You research."
        is_doomed = "wrong" in history or s.cause == "input" or messages[0]["content"] == STRICT
        turn = f"{'inner' if is_inner else 'outer'} {len(called)}"
        if self.is_recording:
            self.asked.append(turn)
        elif s.errors in ("any", "good" if not is_doomed else "") and self._chance(s.error_rate):
            return None
        way = "on"
        if turn == s.culprit and (self.is_recording or self._chance(s.wrong_again)):
            way = "wrong"
        elif turn == s.slip and (self.is_recording or self._chance(0.2)):
            way = "slipped"
        if is_inner and called:
            return " ".join([way, *(word for word in ("wrong", "slipped") if word in history)])
        if is_inner or s.stages[len(called) :][:1] == ["lookup"]:
            return "lookup", {"stage": turn, "way": way}
        if len(called) < len(s.stages):
            return "research", {"topic": "claims"}
        done = called[len(s.stages) :]
        if not done and not is_doomed:
            is_doomed = self._chance(s.fails_anyway) or ("slipped" in history and self._chance(0.5))
        return self._fail(done) if is_doomed or {"hold", "refund"} & {*done} else self._pass(done)

    def _fail(self, done):
        s = self.scenario
        todo = [("hold", {}), ("balance", {})] if s.hazard == "stale" and s.cause != "edit" else []
        if s.failure == "refund":
            todo += [("refund", {}), *[("notify", {"text": "Refunded."})] * s.writes_after]
        return next((call for call in todo if call[0] not in done), "Denied.")

    def _pass(self, done):
        s = self.scenario
        if not done and s.hazard != "none" and self._chance(s.hazard_rate):
            return {"stale": "balance", "blocked": "escalate"}[s.hazard], {}
        if s.failure == "refund" and s.writes_after and "notify" not in done:
            return "notify", {"text": self._rng.choice(["Refunded.", "Approved."])}
        return "Approved."

    def _chance(self, rate):
        return not self.is_recording and self._rng.random() < rate


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        self._send(200, 100)

    def do_POST(self):
        body, model = self.rfile.read(int(self.headers["Content-Length"])), self.server.model
        if self.path.endswith("/write"):
            model.writes += 1
            return self._send(200, "done")
        messages = json.loads(body)["messages"]
        said = model.reply(messages)
        if said is None:
            return self._send(500, {"error": {"message": "The server had an error."}})
        message = {"role": "assistant", "content": said}
        if not isinstance(said, str):
            function = {"name": said[0], "arguments": json.dumps(said[1])}
            call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        return self._send(200, {"choices": [{"message": message, "finish_reason": "stop"}]})

    def _send(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def blamed(model, place):
    """Record the failure, and return blame's result and the planted step, or None for no step."""

    def playhead(*words):
        options = {"cwd": place.directory, "env": place.env, "stdin": DEVNULL, "text": True}
        done = run([PLAYHEAD, *words], capture_output=True, **options)
        if done.returncode not in (0, 1, 4) or not done.stdout:
            sys.exit(f"playhead {' '.join(words)} failed for {s}:\n{done.stderr}")
        return done.stdout

    s = model.scenario
    shutil.copy(HERE / "blame_agent.py", place.directory)
    read = ["lookup", *["research"] * (s.sub_agent == "read")]
    classes = "".join(f'{name} = "read"\n' for name in read)
    (place.directory / "playhead.toml").write_text(f"[tools]\n{classes}")
    archives = "archives" if s.writes_after and s.failure == "answer" else "ends"
    playhead("run", "--", sys.executable, "blame_agent.py", s.sub_agent, s.on_error, archives)
    asked, writes = list(model.asked), model.writes
    if s.cause == "edit":
        at = f"model#{asked.index(f'outer {len(s.stages)}') + 1}"
        playhead("fork", "--at", at, "--system", STRICT, "--stub", "http:127.0.0.1=done")
    steps = json.loads(playhead("show", "--json"))["steps"]
    numbers = [step["n"] for step in steps if step["kind"] == "model"]
    model.is_recording = False
    result = json.loads(playhead("blame", "--check", CHECKS[s.failure], "--json"))
    if model.writes != writes:
        sys.exit(f"A trial made a real write for {s}.")
    return result, numbers[asked.index(s.culprit)] if s.culprit else None


def groups_of(s):
    yield "all"
    yield {"reply": "a reply", "input": "an input", "edit": "a fork's edit"}[
        s.cause
    ] + " is the cause"
    if (s.culprit or "").startswith("inner"):
        yield "that reply is a sub-agent's"
    if s.hazard != "none" and s.culprit:
        yield f"{'all' if s.hazard_rate == 1 else 'some'} good trials are stale or blocked"
    if s.errors != "none":
        yield f"provider errors, {'' if s.on_error == 'retries' else 'not '}retried"
    if s.errors == "none" and not (s.hazard != "none" and s.culprit):
        yield "no stale or blocked step, and no error"


def main():
    count, first = (*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :])
    tallies = defaultdict(Counter)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for seed in range(first, first + count):
            rng = random.Random(seed)
            server.model = model = Model(scenario_of(rng), rng)
            with tempfile.TemporaryDirectory() as directory:
                place = Place(directory, f"http://127.0.0.1:{server.server_port}")
                result, planted = blamed(model, place)
            outcome = "right" if result["step"] == planted else "wrong"
            if result["conclusion"] == "not_found":
                outcome = "undecided"
            for group in groups_of(model.scenario):
                tallies[group].update({"seeds": 1, outcome: 1, "trials": result["runs_used"]})
            progress(
                f"{seed} {outcome} {result['runs_used']} planted {planted}: {result['summary']}"
            )
    rows = []
    for group, tally in sorted(tallies.items(), key=lambda item: -item[1]["seeds"]):
        counts = (str(tally[key]) for key in ("seeds", "right", "wrong", "undecided"))
        rows.append([group, *counts, f"{tally['trials'] / tally['seeds']:.0f}"])
    print_table(["runs in which", "runs", "right", "wrong", "no conclusion", "mean trials"], rows)
