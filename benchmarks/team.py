"""The team server on PostgreSQL: ingest by two processes, and queries with a million steps stored.

    python3 dev.py bench team [--runs 50000] [--waves 3]

A run has 20 steps: ten model calls that resend the history, and ten tool results of 400 bytes.
1,000 are pushed, and then copied inside the database under new ids, to fill it quickly. Ingest is
timed on the full database: 20 senders hold 1,000 runs open, and send each at 6 steps, at 12 and at
its end. A step counts once, however often it was sent. Requests are made beforehand, as senders
are other machines. PostgreSQL has its default settings, with fsync on.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.archive_scale import WORDS, pages
from playhead.archive.received import YOUNG_S
from playhead.archive.store import RunFilter
from playhead.team.server.limits import MOST_BYTES

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recordings import reading

from harness.postgres import Postgres
from harness.team import Team, piece

OPEN_RUNS, SENDERS, STEPS = 1000, 20, 20
SENT_AT = (6, 12)
PROJECT = "bench"


def made_run(n, at):
    status = "error" if n % 20 == 0 else "ok"
    fields = {"session": f"s{n // 5}", "user": f"u{n % 300}", "labels": {"stars": n % 5}}
    return reading(f"{n:012x}", pages(STEPS // 2, 60, n), at=at, status=status, **fields)


def copies(n, age):
    whole = made_run(n, time.time() - age)
    begun = replace(whole.run, status="running", ended_at=None)
    drafts = (piece(replace(whole, run=begun, steps=whole.steps[:size]), size) for size in SENT_AT)
    return [*drafts, piece(whole)]


def rounds(wave, age=0):
    """For each round of sending, each sender's request."""
    runs = [copies(n, age) for n in range(wave * OPEN_RUNS, (wave + 1) * OPEN_RUNS)]
    return [
        [b"".join(sent[n::SENDERS]) for n in range(SENDERS)] for sent in zip(*runs, strict=True)
    ]


def send(clients, bodies):
    def post(client, body):
        answers = client.post("/v1/runs", content=body).json()["runs"]
        assert {each["state"] for each in answers} == {"stored"}, answers

    with ThreadPoolExecutor(SENDERS) as pool:
        list(pool.map(post, clients, bodies))


def fill(cluster, url, runs):
    def copy(table, owner, **changed):
        query = f"SELECT column_name FROM information_schema.columns WHERE table_name = '{table}'"
        names = cluster.query(url, query)
        values = ", ".join(changed.get(name, f'"{name}"') for name in names)
        columns = ", ".join(f'"{name}"' for name in names)
        shifts = f"generate_series(1, {runs // OPEN_RUNS - 1}) AS i"
        rows = f"SELECT {values} FROM {shifts}, {table} WHERE {owner} <= {OPEN_RUNS}"
        unchecked = "SET session_replication_role = replica"  # Foreign keys would take minutes.
        cluster.query(url, f"{unchecked}; INSERT INTO {table} ({columns}) {rows}")

    key, run = f"key + i * {OPEN_RUNS}", f"run + i * {OPEN_RUNS}"
    renamed = {name: f"""i || '-' || "{name}\"""" for name in ("id", "session", "user")}
    copy("runs", "key", key=key, at=f"at - i * {OPEN_RUNS}", **renamed)
    for table in ("segments", "steps", "facets"):
        copy(table, "run", run=run)
    (index,) = cluster.query(url, "SELECT pg_get_indexdef('search_by_term'::regclass)")
    cluster.query(url, "DROP INDEX search_by_term")
    copy("search", "run", run=run, key="nextval('search_key_seq')")
    cluster.query(url, index)
    cluster.query(url, "SELECT setval('runs_key_seq', max(key)) FROM runs")
    cluster.query(url, "VACUUM ANALYZE")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def ingest(cluster, servers, clients, waves):
    archive, url = servers[0].archive(PROJECT), servers[0].db
    print("| runs | open at once | steps a second | servers' CPU a step | log a step |")
    print("|---|---|---|---|---|")
    for wave, age in enumerate([0] * waves + [YOUNG_S], 1):
        requests, taken, running = rounds(wave, age), 0, 0
        (logged,) = cluster.query(url, "SELECT pg_current_wal_lsn()")
        before, cpu = archive.count(), -sum(cpu_seconds(each.process.pid) for each in servers)
        for bodies in requests:
            began = time.perf_counter()
            send(clients, bodies)
            taken += time.perf_counter() - began
            running = max(running, archive.count(RunFilter(status="running")))
        cpu += sum(cpu_seconds(each.process.pid) for each in servers)
        (log,) = cluster.query(url, f"SELECT pg_current_wal_lsn() - '{logged}'")
        steps = (archive.count() - before) * STEPS
        cells = (
            f"{steps / taken:,.0f} | {cpu / steps * 1000:.2f} ms | {int(log) / steps:,.0f} bytes"
        )
        kind = "over a minute long, indexed at each copy" if age else "under a minute long"
        print(f"| {kind} | {running:,} | {cells} |", flush=True)


def queries(rng):
    def phrase(size):
        at = rng.randrange(len(WORDS) - size)
        return " ".join(WORDS[at : at + size])

    return {
        "the newest 200": dict,
        "by session": lambda: {"session": f"s{rng.randrange(200)}"},
        "by user": lambda: {"user": f"u{rng.randrange(300)}"},
        "by status": lambda: {"status": "error"},
        "by tool and model, which all have": lambda: {"tool": "read_page", "model": "gpt-4o"},
        "by label and status": lambda: {"label": f"stars={rng.randrange(5)}", "status": "error"},
        "a word of the text, at random": lambda: {"text": phrase(1)},
        "three words of the text, at random": lambda: {"text": phrase(3)},
        "the same, as a phrase": lambda: {"text": f'"{phrase(3).replace(chr(34), "")}"'},
        "a word that no run has": lambda: {"text": f"needle{rng.randrange(10**6)}"},
        "common words that never meet": lambda: {"text": '"the of the the"'},
    }


def timed(ask, times):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        ask()
        taken.append((time.perf_counter() - began) * 1000)
    return f"{statistics.median(taken):.0f} ms | {statistics.quantiles(taken, n=20)[-1]:.0f} ms"


def look(client, times):
    print("\n| request | median | 95th percentile |\n|---|---|---|")
    for name, query in queries(random.Random(0)).items():

        def ask(query=query):
            client.get("/api/runs", params=query()).raise_for_status()

        print(f"| {name} | {timed(ask, times)} |", flush=True)


def refusals(directory, url, times):
    with Team(directory, url, "--rate", 1) as server:
        client, oversized = server.client(server.token(PROJECT)), bytes(MOST_BYTES + 1)

        def too_large():
            assert client.post("/v1/runs", content=oversized).status_code == 413

        def too_often():
            while client.get("/v1/project").status_code != 429:
                pass

        print(f"| 413, with sending the 8 MiB | {timed(too_large, times)} |")
        print(f"| 429 | {timed(too_often, times)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50_000)
    parser.add_argument("--waves", type=int, default=3)
    parser.add_argument("--times", type=int, default=100, help="of each query")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Postgres(fsync="on") as cluster:
        url, directory = cluster.new_database(), Path(scratch)
        with Team(directory, url) as first, Team(directory, url) as second:
            token, servers = first.token(PROJECT), (first, second)
            clients = [servers[n % 2].client(token) for n in range(SENDERS)]
            send(clients, rounds(0)[-1])
            fill(cluster, url, options.runs)
            steps, size = first.archive(PROJECT).count() * STEPS, first.database.size()
            print(
                f"{steps:,} steps stored in {size / 1e6:,.0f} MB: {size / steps:.0f} bytes each\n"
            )
            ingest(cluster, servers, clients, options.waves)
            look(clients[0], options.times)
        refusals(directory, url, options.times)


if __name__ == "__main__":
    main()
