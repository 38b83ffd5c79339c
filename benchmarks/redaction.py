"""How many planted secrets leave the machine, and how many harmless words are redacted.

    python3 dev.py bench redaction [--seed 1] [--name-held-out]

An agent is recorded with the real CLI. For each secret, a tool returns a text that holds it and
writes that to a file, the model streams the text back in pieces, and the agent prints the pieces.
The variables and the dotenv file are gone by the time the run goes out, by every way there is.
A secret has leaked if 12 of its characters in a row can be read in any of them.
"""

import argparse
import base64
import contextlib
import html
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from benchmarks.measuring import print_table, progress
from benchmarks.planted import generate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from exporters.pages import documents_in

from harness import Playhead, Provider
from harness.provider import Raw, calls, says
from harness.team import Team
from playhead.redact.runs import for_export
from playhead.workspace.settings import Settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
AGENT = """
import getpass, json, openai
plan = json.load(open("plan.json"))
for source, prompt in plan["typed"]:
    (input if source == "input" else getpass.getpass)(prompt)

def look(n):
    with open(f"seen-{n}.txt", "w") as file:
        file.write(plan["texts"][n])
    return plan["texts"][n]

client = openai.OpenAI()
tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
messages = [{"role": "user", "content": "Look."}]
asked = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
messages.append(asked)
for call in asked.tool_calls:
    seen = look(**json.loads(call.function.arguments))
    messages.append({"role": "tool", "tool_call_id": call.id, "content": seen})
for _ in asked.tool_calls:
    for chunk in client.chat.completions.create(model="m", messages=messages, stream=True):
        print(chunk.choices[0].delta.content, end="", flush=True)
    print()
"""
_AT_ONCE = 25  # Secrets in one run. A judge reads only so much.


def streamed(text):
    """Return a reply that sends a text five characters at a time."""
    deltas = ({"content": text[at : at + 5]} for at in range(0, len(text), 5))
    events = [json.dumps({"choices": [{"index": 0, "delta": delta}]}) for delta in deltas]
    chunks = [f"data: {event}\n\n".encode() for event in (*events, "[DONE]")]
    return Raw(chunks, headers={"content-type": "text/event-stream"})


def record(playhead, provider, secrets):
    """Record the agent, and then take away all that told it of the secrets."""
    typed = [each for each in secrets if each.source in ("input", "getpass")]
    plan = {"typed": [(t.source, t.name) for t in typed], "texts": [s.text for s in secrets]}
    playhead.write("agent.py", AGENT)
    playhead.write("plan.json", json.dumps(plan))
    lines = (each.name.replace("=", "='", 1) + "'\n" for each in secrets if each.source == "dotenv")
    playhead.write(".env", "".join(lines))
    looks = calls(*(("look", {"n": n}) for n in range(len(secrets))))
    provider.script(looks, *(streamed(each.text) for each in secrets))
    before = playhead.env
    playhead.env = before | dict(s.name.split("=", 1) for s in secrets if s.source == "environment")
    keys = "".join(f"{each.secret}\n" for each in typed)
    playhead("run", "agent.py", stdin=keys, start_new_session=True)  # With no terminal to ask.
    playhead.env = before
    (playhead.directory / ".env").unlink()


def ways_out(playhead, provider, team):
    """Yield the name of each way out, and what left by it."""
    here = playhead.directory
    other = playhead.elsewhere(here.with_name(f"{here.name}-other"))

    def as_received(*command):
        other.env["PLAYHEAD_DIR"] = tempfile.mkdtemp(dir=other.directory)
        other(*command)
        return other("export", "last", "--no-redact", "--format", "jsonl", "-o", "-").stdout

    for name in ("run.playhead", "run.jsonl", "run.otlp.json", "run.html"):
        playhead("export", "last", "-o", name)
    yield "bundle", as_received("import", here / "run.playhead")
    yield "jsonl", (here / "run.jsonl").read_text()
    yield "otlp", (here / "run.otlp.json").read_text()
    yield "html", documents_in((here / "run.html").read_text())
    yield "case", Path(playhead("keep", "last", "--name", "c", "--json").json["path"]).read_text()
    for each in (playhead, other):
        each.env |= team.env(team.token("p"))
    yield "push", as_received("pull", playhead("push", "last", "--json").json["runs"][0]["id"])
    provider.script(then=says("YES"))
    playhead("why", "last", "--model", "gpt-4o-mini", exit=None)
    playhead("keep", "last", "--name", "d", "--check", "judge('Done?')", "--judge", "gpt-4o-mini")
    why, judge = provider.model_calls
    yield "why --model", why.json
    yield "judge", judge.json


def readable(value):
    """Return all the text in a value, with streams joined and each encoding undone."""
    found, todo = set(), [value]
    while todo:
        value = todo.pop()
        if isinstance(value, dict | list):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            pieces = (each.get("text", each) if isinstance(each, dict) else each for each in items)
            todo += [*items, "".join(each for each in pieces if isinstance(each, str))]
        elif (text := str(value)) not in found:
            found.add(text)
            todo += [unquote(text), html.unescape(text), *text.splitlines()]
            deltas = re.findall(r'"delta":\s*\{"content":\s*("(?:[^"\\]|\\.)*")', text)
            todo.append("".join(map(json.loads, deltas)))
            with contextlib.suppress(ValueError):
                todo.append(json.loads(text))
            for run in re.findall(r"[A-Za-z0-9+/]{16,}", text):
                with contextlib.suppress(ValueError):
                    todo.append(base64.b64decode(run + "==").decode())
    return "\n".join(found)


def leaks(secrets, directory):
    """Return the ways by which each kind of secret leaked."""
    provider, found = Provider(), {}
    with Team(directory, f"sqlite:///{directory}/team.db") as team:
        for start in range(0, len(secrets), _AT_ONCE):
            progress(f"{start} of {len(secrets)}")
            some = secrets[start : start + _AT_ONCE]
            (project := directory / f"project-{start}").mkdir()
            playhead = Playhead(project, sys.executable, provider)
            record(playhead, provider, some)
            sent = readable(provider.model_calls[-1].json)
            assert all(each.is_in(sent) for each in some), "The search would miss a leak."
            for way, left in ways_out(playhead, provider, team):
                text = readable(left)
                for each in filter(lambda each: each.is_in(text), some):
                    found.setdefault(each.kind, []).append(way)
    provider.stop()
    return found


def documents():
    """Yield each JSON document of the public data set."""
    for path in sorted(DATA.rglob("*")):
        if path.suffix in (".json", ".traj", ".har"):
            yield path.read_text()
        elif path.suffix == ".jsonl":
            yield from filter(None, path.read_text().split("\n"))


def redacted_words():
    """Count the data set's words, and those that are replaced, by kind."""
    words, replaced = 0, Counter()
    for text in documents():
        redactor = for_export(Settings())
        done = redactor.settled(lambda: redactor.text(text))  # noqa: B023
        words += len(_words(text))
        for value, placeholder in redactor.placeholders.items():
            replaced[redactor.kinds[value]] += done.count(placeholder) * len(_words(value))
    return words, replaced


def _words(text):
    return re.sub(r"\\+[nt]", " ", text).split()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--name-held-out", action="store_true", help="name those that leak too")
    options = parser.parse_args()
    secrets = generate(options.seed)
    with tempfile.TemporaryDirectory() as directory:
        leaked = leaks(secrets, Path(directory))

    def score(group, is_held_out):
        some = [s for s in secrets if group in (s.group, "all") and s.is_held_out == is_held_out]
        return f"{sum(each.kind in leaked for each in some)} of {len(some)}"

    groups = [*dict.fromkeys(each.group for each in secrets), "all"]
    rows = [(group, score(group, False), score(group, True)) for group in groups]
    print_table(("kinds that leak", "tuned on", "held out"), rows)
    for each in secrets:
        if each.kind in leaked and (options.name_held_out or not each.is_held_out):
            print(f"{each.kind}: {', '.join(leaked[each.kind])}")
    if DATA.is_dir():
        words, replaced = redacted_words()
        rows = [(kind, f"{n:,}", f"{n / words:.4%}") for kind, n in replaced.most_common()]
        print_table(("kind", f"of {words:,} words, replaced", "share"), rows)
