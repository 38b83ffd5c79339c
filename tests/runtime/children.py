"""Model calls from child processes of each kind, and one from a process that a tool starts."""

import multiprocessing
import subprocess
import sys
import uuid

from chat import ask, in_turn, loop


def work(name):
    return ask(f"{name} {uuid.uuid4()}") if name != "pooled" else ask(name)


def child(name, results):
    results.put(work(name))


def start(name):
    command = [sys.executable, "-c", f"import children; print(children.work({name!r}))"]
    return subprocess.check_output(command, text=True).strip()


def shell():
    return start("in a tool")


if __name__ == "__main__":
    print(start("first"), start("second"))
    for method in ("fork", "spawn"):
        context = multiprocessing.get_context(method)
        results = context.Queue()
        processes = [context.Process(target=child, args=(method, results)) for _ in range(2)]
        for process in processes:
            process.start()
        print(sorted(results.get() for _ in processes))
        for process in processes:
            process.join()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(work, ["pooled"] * 3))
    loop(in_turn(shell))
