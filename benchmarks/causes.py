"""How often `playhead blame` names a planted cause: `causes [tuning|held-out|all|SEED...]`.

Each of 200 seeds generates an agent with one fault, records it as it fails, and runs the command
with its defaults. Even seeds are for tuning. Odd ones, which have wordings of their own, are not.
"""

import json
import re
import statistics
import sys
import tempfile
import threading
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from subprocess import DEVNULL, run

from benchmarks.causes_faults import Fault, Model
from benchmarks.measuring import HERE, PLAYHEAD, Place, print_table, progress

HALVES = {"tuning": range(0, 200, 2), "held-out": range(1, 200, 2), "all": range(200)}
OUTCOMES = ("named", "wrong", "suspected", "not found")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        fault = self.server.model.fault
        self._send(
            200, {"id": uuid.uuid4().hex, "text": fault.shape["results"][fault.trade.search]}
        )

    def do_POST(self):
        body, model = self.rfile.read(int(self.headers["Content-Length"])), self.server.model
        if self.path == "/write":
            model.writes += 1
            return self._send(200, "done")
        if (said := model.reply(json.loads(body))) is None:
            return self._send(500, {"error": {"message": "The server had an error."}})
        return self._send(200, response_to(self.path, said))

    def _send(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def response_to(path, said):
    """Write a text, or a tool's name and `ref`, in the format of the API at this path."""
    is_text, key = isinstance(said, str), f"call_{uuid.uuid4().hex[:12]}"
    name, given = ("", {}) if is_text else (said[0], {"ref": said[1]})
    function = {"name": name, "arguments": json.dumps(given)}
    if path.endswith("/messages"):
        call = {"type": "tool_use", "id": key, "name": name, "input": given}
        block = {"type": "text", "text": said} if is_text else call
        return {"type": "message", "content": [block], "stop_reason": "end_turn"}
    if path.endswith("/responses"):
        text = {"role": "assistant", "content": [{"type": "output_text", "text": said}]}
        call = {"type": "function_call", "call_id": key, **function}
        return {"status": "completed", "output": [{"type": "message", **text} if is_text else call]}
    if path.endswith("/completions"):
        calls = {"tool_calls": [{"id": key, "type": "function", "function": function}]}
        message = {"role": "assistant", **({"content": said} if is_text else calls)}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}
    part = {"text": said} if is_text else {"functionCall": {"name": name, "args": given}}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def blamed(model, place):
    """Record the failure, and return the run's steps and blame's result."""
    fault = model.fault

    def playhead(*words):
        options = {"cwd": place.directory, "env": place.env, "stdin": DEVNULL, "text": True}
        done = run([PLAYHEAD, *words], capture_output=True, **options)
        if done.returncode not in (0, 1, 4) or not done.stdout:
            sys.exit(f"playhead {' '.join(words)} failed for seed {fault.seed}:\n{done.stderr}")
        return done.stdout

    def record(shape, *, fails):
        model.forced = fails
        agent = fault.source(shape) + (HERE / "causes_agent.py").read_text()
        (place.directory / "agent.py").write_text(agent)
        playhead("run", "--", sys.executable, "agent.py")
        return json.loads(playhead("show", "--json"))

    (place.directory / "playhead.toml").write_text(fault.classes())
    against = ["--against", record(fault.passing, fails=False)["id"]] if fault.passing else []
    steps = record(fault.shape, fails=True)["steps"]
    model.forced, model.calls, model.writes = None, 0, 0
    result = json.loads(playhead("blame", "--check", fault.check, *against, "--json"))
    if model.writes:
        sys.exit(f"A trial made a real write for seed {fault.seed}.")
    return steps, result


def is_planted(cause, planted, steps):
    """Return whether a cause has the kind, the step and the words of a planted one."""
    models = [step["n"] for step in steps if step["kind"] == "model"]
    tools = [step["n"] for step in steps if planted.tool in (step["name"], step["kind"])]
    place = (planted.kind, tools[0] if planted.tool else models[planted.call])
    text = cause["path"] if planted.kind == "setting" else cause["text"]
    is_small = planted.kind == "reply" or len(text) <= len(planted.words) + 40
    return (cause["kind"], cause["step"]) == place and is_small and re.search(planted.words, text)


def outcome_of(fault, steps, result):
    """A result is wrong if any of its causes was not planted. Half of a pair is only suspected."""
    causes, suspects = result["causes"], result["suspected_causes"]
    if not all(any(is_planted(c, each, steps) for each in fault.planted) for c in causes):
        return "wrong"
    if all(any(is_planted(c, each, steps) for c in causes) for each in fault.planted):
        return "named"
    is_near = any(is_planted(c, each, steps) for c in causes + suspects for each in fault.planted)
    return "suspected" if is_near else "not found"


def main():
    words = sys.argv[1:] or ["all"]
    groups = defaultdict(list)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for seed in HALVES.get(words[0]) or map(int, words):
            fault = Fault(seed)
            server.model = model = Model(fault)
            with tempfile.TemporaryDirectory() as directory:
                steps, result = blamed(model, Place(directory, url))
            score = (outcome_of(fault, steps, result), model.calls, result["runs_used"])
            groups[fault.kind].append(score)
            progress(f"{seed} {fault.kind}, {fault.decides}, {fault.check}: {score}")
            if score[0] != "named":
                progress(f"  {result['summary']} {result['causes']} {result['suspected_causes']}")
    groups["all"] = [score for scores in groups.values() for score in scores]
    rows = []
    for kind, scores in groups.items():
        outcomes, calls, runs = zip(*scores, strict=True)
        counts = (len(scores), *map(outcomes.count, OUTCOMES))
        medians = (f"{statistics.median(each):.0f}" for each in (calls, runs))
        rows.append([kind, *map(str, counts), *medians])
    print_table(["planted", "faults", *OUTCOMES, "median model calls", "median runs"], rows)
