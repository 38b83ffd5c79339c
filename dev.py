#!/usr/bin/env python3
"""Sets up `.venv` from the lock file and runs a task in it. It needs only Python 3.10 or later.

python3 dev.py demo            record, replay and fork the bundled agent
python3 dev.py test [ARGS...]  the linters and the tests; with ARGS, just pytest on those
python3 dev.py frameworks      test every framework and coding agent, and write the support tables
python3 dev.py lint            the linters alone
python3 dev.py bench [ARGS...] the benchmark
python3 dev.py lock            write the lock files again from their inputs
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / "bin"
LOCK = ROOT / "requirements" / "dev.lock"


def call(tool, *args):
    status = subprocess.call([str(BIN / tool), *map(str, args)], cwd=ROOT)
    if status:
        sys.exit(status)


def install(*what):
    if not (BIN / "uv").exists():
        print("Setting up .venv, which takes a minute or two", file=sys.stderr)
        venv.create(BIN.parent, with_pip=True)
        call(
            "python", "-m", "pip", "install", "-q", "--disable-pip-version-check", "-c", LOCK, "uv"
        )
    call("uv", "pip", "install", "-q", "--compile-bytecode", "-p", BIN / "python", *what)


def install_everything():
    install("-r", LOCK, "-e", ROOT)
    call("python", "-m", "compileall", "-q", "src")  # In case PYTHONDONTWRITEBYTECODE is set.


def demo(args):
    install("-c", LOCK, "-e", f"{ROOT}[all]")
    call("playhead", "demo", *args)


def lint(args):
    install_everything()
    python = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
    checks = [([BIN / tool, *words], ROOT) for tool, *words in python]
    if shutil.which("npm"):
        checks.append((["npm", "run", "--silent", "check"], ROOT / "web"))
    elif os.environ.get("CI"):
        sys.exit("The checks of web/ need Node.js 20 or later.")
    else:
        print("There is no npm, so web/ is not checked.", file=sys.stderr)

    def run(check):
        command, cwd = check
        return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(run, checks))
    for result in results:
        print(result.stdout.decode(), end="", flush=True)
    if any(result.returncode for result in results):
        sys.exit(1)


def test(args):
    if args:
        install_everything()
    else:
        lint([])
    call("pytest", "-q", "-n", "auto", *(args or ["--quick"]))


def frameworks(args):
    install_everything()
    env = {**os.environ, "PLAYHEAD_FRAMEWORKS": "all", "PYTHONPATH": str(ROOT / "tests")}
    with tempfile.TemporaryDirectory() as scratch:
        report = f"{scratch}/report.xml"
        tests = [BIN / "pytest", "-q", "-n", "auto", "tests/frameworks", f"--junitxml={report}"]
        tests.append("tests/coding_agents/test_real_programs.py")
        tests.append("tests/debugger/test_auto_debug.py::test_a_frameworks_agent_is_stepped")
        status = subprocess.call([*tests, *args], cwd=ROOT, env=env)
        if status in (0, 1):  # A scenario that fails is a result too.
            write = [BIN / "python", "-m", "harness.support_table", report]
            status = subprocess.call(write, env=env) or status
    sys.exit(status)


def bench(args):
    install_everything()
    call("python", "-m", "benchmarks", *args)


def lock(args):
    install("uv")
    compile_ = ["pip", "compile", "-q", "--universal", "--no-header", "--no-annotate", *args]
    inputs = ["pyproject.toml", "--extra", "all", "--group", "dev"]
    call("uv", *compile_, "--python-version", "3.10", *inputs, "-o", LOCK)
    for directory, python in (("frameworks", "3.10"), ("peers", "3.11")):
        for source in sorted((LOCK.parent / directory).glob("*.in")):
            target = source.with_suffix(".lock")
            call("uv", *compile_, "--python-version", python, source, "-o", target)
    programs = LOCK.parent / "programs"
    subprocess.run(["npm", "install", "--silent", "--package-lock-only"], cwd=programs, check=True)


TASKS = {task.__name__: task for task in (demo, test, frameworks, lint, bench, lock)}

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("Playhead needs Python 3.10 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    if sys.argv[1] != "demo":  # It suggests commands that work with the user's own PATH.
        os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    TASKS[sys.argv[1]](sys.argv[2:])
