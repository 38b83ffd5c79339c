"""Has the effects that `plan.json` lists, inside and outside tools, and prints what it finds."""

import contextlib
import ctypes
import json
import logging.handlers
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

from chat import client, loop

DATA = Path("data")
EFFECTS = {}
opened_earlier = open(DATA / "early.txt", "a", buffering=1)  # noqa: SIM115
notes = []


def effect(function):
    EFFECTS[function.__name__] = function
    return function


def address(name):
    return "127.0.0.1", int(os.environ[name])


@effect
def write(key):
    (DATA / "a.txt").write_text(key)


@effect
def append(key):
    with open(DATA / "log.txt", "a") as file:
        print(key, file=file)


@effect
def earlier_file(key):
    print(key, file=opened_earlier)


@effect
def delete(key):
    (DATA / "b.txt").unlink(missing_ok=True)


@effect
def replace(key):
    (DATA / "new").write_text(key)
    os.replace(DATA / "new", DATA / "b.txt")


@effect
def move_tree(key):
    if (DATA / "tree").exists():
        (DATA / "tree").rename(DATA / f"tree-{key}")


@effect
def remake_tree(key):
    shutil.rmtree(DATA / "tree", ignore_errors=True)
    (DATA / "tree" / key).mkdir(parents=True)


@effect
def link_and_mode(key):
    (DATA / f"link-{key}").symlink_to("a.txt")
    (DATA / f"link-{key}").chmod(0o755)


@effect
def outside_the_project(key):
    with open("../beside.txt", "a") as file:
        print(key, file=file)


@effect
def database(key):
    with contextlib.closing(sqlite3.connect(DATA / "db")) as connection, connection:
        connection.execute("pragma journal_mode=wal")
        connection.execute("create table if not exists keys (key)")
        connection.execute("insert into keys values (?)", (key,))


@effect
def thread(key):
    (worker := threading.Thread(target=append, args=(key,))).start()
    worker.join()


@effect
def memory(key):
    notes.append(key)


@effect
def child_python(key):
    subprocess.run([sys.executable, "-c", f"open('data/child.txt', 'a').write({key!r})"])


@effect
def shell(key):
    subprocess.run(f"echo {key} >> data/shell.txt; rm -f data/c.txt", shell=True)


@effect
def system(key):
    os.system(f"mkdir data/made-{key}")


@effect
def open_shell(key):
    with subprocess.Popen(["sh"], stdin=-1, stdout=-1, text=True, bufsize=1) as kept:
        print(f"echo {key} >> data/shell.txt; echo", file=kept.stdin)
        kept.stdout.readline()


@effect
def native(key):
    libc = ctypes.CDLL(None)
    libc.close(libc.creat(f"native-{key}".encode(), 0o644))


@effect
def tcp(key):
    with contextlib.suppress(OSError):
        socket.create_connection(address("TCP")).close()


@effect
def unix(key):
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ["UNIX"])


@effect
def datagram(key):
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b".", address("UDP"))


@effect
def log_handler(key):
    logger = logging.getLogger(key)
    logger.addHandler(logging.handlers.DatagramHandler(*address("UDP")))
    logger.error(key)


@effect
def child_connects(key):
    subprocess.run(["bash", "-c", "echo >/dev/tcp/127.0.0.1/$TCP; echo >/dev/udp/127.0.0.1/$UDP"])


@effect
def send_signal(key):
    with contextlib.suppress(OSError):
        os.kill(int(os.environ["BYSTANDER"]), signal.SIGUSR1)


@effect
def pipe(key):
    with contextlib.suppress(OSError), open(os.environ["PIPE"], "w") as file:
        file.write(".")


@effect
def get(key):
    client.get(f"{os.environ['PROVIDER']}/mock", params={"key": key})


@effect
def post(key):
    client.post(f"{os.environ['PROVIDER']}/mock", json={"key": key})


def run(place, key):
    for index, name in enumerate(PLAN.get(place, ())):
        EFFECTS[name](f"{key}{index}")
    return "done"


def found(key):
    return run("found", key)


def declared_local(key):
    return run("local", key)


def serve_all(asked):
    results = []
    for name, given in asked:
        if name in globals():
            results.append(globals()[name](**given))
        else:  # Inline, so that Playhead only observes it.
            for index, each in enumerate(PLAN.get("inline", ())):
                EFFECTS[each](f"{given['key']}{index}")
            results.append("done")
    return results


def contents():
    for path in sorted(DATA.rglob("*")):
        if path.name == "db":
            with contextlib.closing(sqlite3.connect(path)) as connection:
                yield connection.execute("select * from keys").fetchall()
        elif not path.name.startswith("db-"):
            yield str(path), oct(path.stat().st_mode), path.is_file() and path.read_text()


PLAN = json.loads(Path("plan.json").read_text())
run("before", "".join(["before", *sys.argv[1:]]))
answer = loop(serve_all, question=str(list(contents())))
run("after", answer)
print(list(contents()), notes, flush=True)
