"""Whether `playhead test` fails for just those changes to an agent that change what it does.

    python -m benchmarks mutations [--count 224] [--seed 1]

Each agent in `mutated/` is recorded and kept as a case with no checks. A mutant is that agent with
one seeded change. The oracle does not use Playhead: it runs the mutant bare, against a server in
this file, and compares the requests, stdout, exit status and files with the unchanged agent's.
"""

import argparse
import ast
import contextlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.measuring import HERE, PLAYHEAD

# Each agent's share of the mutants, and the tools that a replay skips. An SDK is slow to import.
AGENTS = {
    "support": (1, {"lookup", "refund"}),
    "research": (1, set()),
    "billing": (6, set()),
    "triage": (6, {"page"}),
}
MOST_REQUESTS = 50  # A mutant may loop for ever.
STDIN = "There is an outage in the east.\n"
# What the model asks for, one call after another, of the tools that it is offered.
CALLS = {
    "lookup": {"order": "A-17"},
    "refund": {"order": "A-17", "amount": 297},
    "expert": {"question": "Is it the router?"},
    "page": {"team": "network"},
}
# The oracle is told what these agents print and send that differs from run to run.
NOISE = re.compile(r"[\d-]{10} [\d:,]{12}|\d\d:\d\d:\d\d|\b0\.\d+s|\b\d\.\d\ds")
NOT_THE_AGENTS = re.compile(r"host|content-length|x-stainless-.*")
NONCE = re.compile("[0-9a-f]{8,}")


class World(BaseHTTPRequestHandler):
    """A model and some services, whose answers depend on the request alone."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = sorted(
            (name.lower(), NONCE.sub("nonce", value))
            for name, value in self.headers.items()
            if not NOT_THE_AGENTS.fullmatch(name.lower())
        )
        self.server.requests.append(repr((self.command, self.path, headers, body)))
        text = f"Answer {zlib.crc32(body) % 9000} is what I have found out about it so far."
        if len(self.server.requests) > MOST_REQUESTS:
            self.send_error(400)
        elif self.path.endswith("/chat/completions"):
            self._send(json.dumps(_completion(json.loads(body), text)))
        elif self.path.endswith("/v1/messages") and json.loads(body).get("stream"):
            self._send("".join(_events(text)), "text/event-stream")
        elif self.path.endswith("/v1/messages"):
            self._send(json.dumps(_message([{"type": "text", "text": text}])))
        else:
            self._send(json.dumps({"status": "lost", "price": 99}))

    do_GET = do_POST

    def _send(self, text, content_type="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def _completion(asked, text):
    offered = [name for name in CALLS if f'"{name}"' in json.dumps(asked.get("tools", []))]
    done = sum("tool_calls" in message for message in asked.get("messages", []))
    message, finish = {"role": "assistant", "content": text}, "stop"
    if done < len(offered):
        function = {"name": offered[done], "arguments": json.dumps(CALLS[offered[done]])}
        call = {"id": f"call_Qx7Lm{done}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {"id": "chatcmpl-9Zk2", "object": "chat.completion", "choices": [choice]}


def _message(content):
    usage = {"input_tokens": 9, "output_tokens": 9}
    head = {"id": "msg_01Ab", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    return {**head, "content": content, "stop_reason": "end_turn", "usage": usage}


def _events(text):
    deltas = [{"type": "text_delta", "text": word} for word in re.findall(r"\S+ ?", text)]
    events = [
        ("message_start", {"message": _message([])}),
        ("content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}),
        *(("content_block_delta", {"index": 0, "delta": delta}) for delta in deltas),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}}),
        ("message_stop", {}),
    ]
    for kind, fields in events:
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """A mutant may send what is no request of the model's."""


@contextlib.contextmanager
def project(source):
    """Yields a directory with the agent in it, a function that runs a command, and the requests."""
    with tempfile.TemporaryDirectory() as top, Server(("127.0.0.1", 0), World) as server:
        server.requests, directory = [], Path(top, "project")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        directory.mkdir()
        (directory / "agent.py").write_text(source)
        url = f"http://127.0.0.1:{server.server_port}"
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": top,
            "SERVICES": url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_BASE_URL": url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "sk-test-0123456789abcdefKEY"),
        }

        def run(*command):
            options = {"input": STDIN, "capture_output": True, "text": True}
            return subprocess.run(command, cwd=directory, env=env, **options)

        try:
            yield directory, run, server.requests
        finally:
            server.shutdown()


def behaviour(source, agent):
    """The oracle: all that a bare run sends, prints and leaves behind."""
    with project(source) as (directory, run, requests):
        done = run(sys.executable, "agent.py")
        files = {path.name: path.read_text() for path in directory.iterdir()}
        del files["agent.py"]
        stdout = NOISE.sub("#", done.stdout)
        if agent in ("research", "billing"):  # Their concurrent parts come in any order.
            requests, stdout = sorted(requests), _in_any_order(stdout)
        return done.returncode, requests, stdout, files


def _in_any_order(stdout):
    lines = stdout.splitlines(keepends=True)
    is_concurrent = re.compile(r"billed|tides|kettles|harbours").search
    concurrent = iter(sorted(filter(is_concurrent, lines)))
    return [next(concurrent) if is_concurrent(line) else line for line in lines]


@dataclass(frozen=True)
class Mutant:
    agent: str
    change: str
    source: str
    is_in_tool: bool


SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.Gt: ast.Lt,
    ast.Lt: ast.Gt,
    ast.GtE: ast.Gt,
}


def _changes(node, draw):
    """Yields each way to change a node: its name, and the fields to set."""
    match node:
        case ast.Constant(value=bool(value)):
            yield "flip", {"value": not value}
        case ast.Constant(value=int(value) | float(value)):
            yield "number", {"value": value + draw.choice((1, 2, 9, 18))}
        case ast.Constant(value=str(value)) if words := list(re.finditer("[A-Za-z]{2,}", value)):
            word = draw.choice(words)
            yield "text", {"value": f"{value[: word.start()]}other{value[word.end() :]}"}
        case ast.BinOp(op=op) if type(op) in SWAPS:
            yield "operator", {"op": SWAPS[type(op)]()}
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            yield "comparison", {"ops": [SWAPS[type(op)]()]}
        case ast.If(test=test):
            yield "negation", {"test": ast.UnaryOp(ast.Not(), test)}
        case ast.Expr(value=ast.Call()):
            yield "deletion", {"value": ast.Constant(None)}
        case ast.Call(keywords=[*kept, _]):
            yield "one keyword less", {"keywords": kept}
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body):
            yield "unused variable", {"body": [*ast.parse("unused = 1").body, *body]}
            yield "docstring", {"body": [ast.Expr(ast.Constant("It does its job.")), *body]}


def _renamings(source, tree):
    """Yields the program with one of its variables renamed, which should change nothing."""
    stored = (n for n in ast.walk(tree) if isinstance(getattr(n, "ctx", None), ast.Store))
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for name in sorted({node.id for node in stored if isinstance(node, ast.Name)} - parameters):
        renamed = ast.parse(source)
        for node in ast.walk(renamed):
            if isinstance(node, ast.Name) and node.id == name:
                node.id = f"{name}_2"
        yield f"renaming of {name}", ast.unparse(renamed)


def mutants(agent, source, draw):
    """Returns every mutant of an agent, in a seeded order."""
    tree = ast.parse(source)
    tools = [n for n in tree.body if getattr(n, "name", "") in AGENTS[agent][1]]
    in_tools = {node for tool in tools for node in ast.walk(tool)}
    found = [Mutant(agent, change, text, False) for change, text in _renamings(source, tree)]
    for node in list(ast.walk(tree)):
        for name, fields in list(_changes(node, draw)):
            before, old = {field: getattr(node, field) for field in fields}, ast.unparse(node)
            vars(node).update(fields)
            change = f"{name} at line {node.lineno}: {old[:60]!r} to {ast.unparse(node)[:60]!r}"
            found.append(Mutant(agent, change, ast.unparse(tree), node in in_tools))
            vars(node).update(before)
    draw.shuffle(found)
    return found


def kept_case(source):
    """Records an agent and keeps it. Returns the text of the case."""
    with project(source) as (directory, run, _):
        for command in (("run", "agent.py"), ("keep", "--name", "case")):
            done = run(PLAYHEAD, *command)
            assert done.returncode == 0, done.stderr
        return (directory / "tests/cases/case.playhead.json").read_text()


def status_of(source, case):
    """Runs the case in another directory, with another server, which must hear nothing."""
    with project(source) as (directory, run, requests):
        (directory / "tests/cases").mkdir(parents=True)
        (directory / "tests/cases/case.playhead.json").write_text(case)
        done = run(PLAYHEAD, "test", "--json")
        assert not requests, requests
        return json.loads(done.stdout)["cases"][0]["status"]


def try_agent(agent, count, seed, pool):
    """Returns each mutant, whether it behaves otherwise, and what `test` says of it."""
    source = (HERE / "mutated" / f"{agent}.py").read_text()
    usual, again = (pool.submit(behaviour, source, agent) for _ in range(2))
    case, usual = kept_case(source), usual.result()
    assert usual[0] == 0, usual
    assert again.result() == usual, "The oracle does not agree with itself."

    def judged(mutant):
        differs, status = behaviour(mutant.source, agent) != usual, status_of(mutant.source, case)
        print(f"{agent}, {mutant.change}: {differs=}, {status}", file=sys.stderr)
        return mutant, differs, status

    return list(pool.map(judged, mutants(agent, source, random.Random(seed))[:count]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=224)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    counts, shares = Counter(), sum(share for share, _ in AGENTS.values())
    with ThreadPoolExecutor(options.jobs) as pool, ThreadPoolExecutor() as agents:
        tries = [
            agents.submit(try_agent, agent, options.count * share // shares, options.seed, pool)
            for agent, (share, _) in AGENTS.items()
        ]
        for mutant, differs, status in (each for one in tries for each in one.result()):
            counts[mutant.is_in_tool, differs, status != "passed"] += 1
            if differs == (status == "passed") and not (mutant.is_in_tool and differs):
                print(f"wrong: {mutant.agent}, {mutant.change}: {status}")
    print("| the change | alters behaviour | mutants | `test` does not pass |\n|---|---|---|---|")
    for is_in_tool, differs in ((False, True), (False, False), (True, True), (True, False)):
        caught, passed = (counts[is_in_tool, differs, fails] for fails in (True, False))
        place = "inside a skipped tool" if is_in_tool else "outside skipped tools"
        print(f"| {place} | {'yes' if differs else 'no'} | {caught + passed} | {caught} |")
