"""`bench import_memory [MB [SHAPE...]]`: the peak memory of `import`, then `list` and `show`."""

import gzip
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import PLAYHEAD

_chance = random.Random(0)
_WORDS = [f"{_chance.getrandbits(24):x}" for _ in range(50_000)]


def prose(size):
    return " ".join(_chance.choices(_WORDS, k=size // 7))


def turns(count, size):
    return [{"role": role, "content": prose(size)} for role in ("user", "assistant") * count]


def spans(size):
    for n in range(size // 11_000):
        said = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o"}
        said["gen_ai.input.messages"] = json.dumps(turns(4, 1000))
        said["gen_ai.output.messages"] = json.dumps(turns(1, 1000)[1:])
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in said.items()]
        span = {"traceId": f"{n // 50 + 1:032x}", "spanId": f"{n + 1:016x}", "attributes": pairs}
        yield {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def one_message(text):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Yes."}]


def objects(size):
    call = {"name": "f", "arguments": {"rows": [{"": {}}] * (size // 10)}}
    return [{"role": "assistant", "tool_calls": [call]}]


SHAPES = {
    "traces": spans,
    "session": lambda size: turns(size // 100_000, 50_000),
    "message": lambda size: one_message(prose(size)),
    "emoji": lambda size: one_message("😀 " + prose(size)),  # Python then takes 4 bytes a letter.
    "objects": objects,
}


def write(path, shape, size):
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in SHAPES[shape](size))


def peak(directory, *words):
    """The most memory that the command held, in MB."""
    env = {**os.environ, "PLAYHEAD_DIR": f"{directory}/runs"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen([PLAYHEAD, *words], env=env, **quiet).pid, 0)
    return f"{usage.ru_maxrss * 1024 / 1e6:,.0f} MB" if status == 0 else "failed"


def main():
    size, shapes = int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or SHAPES
    print(f"| {size} MB of | import | list | show |\n|---|---|---|---|")
    for shape in shapes:
        directory = tempfile.mkdtemp()
        path = Path(directory, "trace.jsonl.gz")
        # In a process of its own, since a command's peak starts at that of its parent.
        writer = multiprocessing.Process(target=write, args=(path, shape, size * 10**6))
        writer.start()
        writer.join()
        commands = (("import", path), ("list",), ("show", "last"))
        print(
            "|",
            " | ".join([shape, *(peak(directory, *each) for each in commands)]),
            "|",
            flush=True,
        )
        shutil.rmtree(directory)
