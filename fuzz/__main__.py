"""Runs fuzzers one after another, with atheris in an environment of its own."""

import argparse
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".envs" / "fuzz"
PYTHON = HOME / "bin" / "python"
LIMITS = ("-timeout=20", "-rss_limit_mb=2000", "-max_len=30000", "-len_control=0")


def build_environment():
    uv = [Path(sys.executable).with_name("uv"), "-q"]
    if not PYTHON.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, HOME], check=True)
    wanted = ["-r", "pyproject.toml", "--extra", "otel", "-c", "requirements/dev.lock", "atheris"]
    subprocess.run([*uv, "pip", "install", "--python", PYTHON, *wanted], cwd=ROOT, check=True)


def fuzz(name, seeds, options):
    """Returns the inputs that failed. The corpus stays, so the next run goes on from it."""
    corpus, found = HOME / "corpus" / name, HOME / "found" / name
    for directory in (corpus, found):
        directory.mkdir(parents=True, exist_ok=True)
    for old in found.iterdir():  # It is found again at once, unless it has been mended.
        old.rename(corpus / old.name)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    flags = [f"-max_total_time={options.seconds}", f"-seed={options.seed}", *LIMITS]
    command = [PYTHON, "-m", "fuzz.engine", name, found, corpus, f"-artifact_prefix={found}/"]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "src")}
    done = subprocess.run([*command, *flags], cwd=ROOT, env=env, stderr=subprocess.PIPE)
    log = done.stderr.decode(errors="replace").splitlines()
    print(f"{name}:", "\n".join(log[-12:] if done.returncode else log[-1:]), flush=True)
    return sorted(found.iterdir()) or ([f"{name} stopped"] if done.returncode else [])


def main():
    sys.path.insert(0, str(ROOT / "tests"))
    from fuzz.seeds import SEEDS

    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"all by default: {', '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"there is no target {unknown.pop()}")
    build_environment()
    os.nice(5)
    failed = [
        path for name in options.targets or SEEDS for path in fuzz(name, SEEDS[name], options)
    ]
    print(f"{len(failed)} findings", *failed, sep="\n")
    sys.exit(bool(failed))


main()
