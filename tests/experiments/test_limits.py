"""The memory that a job may use, and the wait that a provider asks for."""

import time
from email.utils import formatdate

import pytest

from playhead.experiments import limits
from playhead.model.http import asked_wait

MB = 1 << 20
V2 = {"memory.max": 900 * MB, "memory.current": 500 * MB, "memory.stat": f"inactive_file {MB}"}
V1 = {"memory.limit_in_bytes": 300 * MB, "memory.usage_in_bytes": 100 * MB}
V1["memory.stat"] = "inactive_file 7\ntotal_inactive_file 0"


@pytest.mark.parametrize(
    ("member", "groups", "free"),
    [
        ("0::/", {"": {"memory.max": "max"}}, 8000),
        ("0::/pod/app", {"pod": V2, "pod/app": {"memory.max": "max"}}, 401),
        ("5:cpu:/a\n4:memory:/docker/1", {"memory": V1}, 200),
    ],
)
def test_the_tightest_limit_on_memory_counts(tmp_path, member, groups, free):
    files = {"proc/meminfo": "MemFree: 1 kB\nMemAvailable:  8192000 kB", "proc/self/cgroup": member}
    files |= {f"sys/fs/cgroup/{g}/{n}": text for g in groups for n, text in groups[g].items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    assert limits.free_memory(tmp_path) == free * MB


@pytest.mark.parametrize(("megabytes", "width"), [(50, 1), (2500, 6), (10**6, 20)])
def test_a_job_widens_until_the_memory_would_run_short(monkeypatch, megabytes, width):
    running, under_way = set(), set()
    monkeypatch.setattr(limits, "free_memory", lambda: (megabytes - 300 * len(under_way)) * MB)
    room = limits.Room()
    for _ in range(2):
        while room.admits(running):
            running.add(len(running))
        under_way |= running
        for trial in running:
            room.note_reply(trial)

    assert len(running) == width


def test_the_forms_of_retry_after():
    assert asked_wait({"retry-after": " 3"}, 9) == 3
    assert asked_wait({"retry-after": "3", "retry-after-ms": "20"}, 9) == 0.02
    assert 20 < asked_wait({"retry-after": formatdate(time.time() + 30, usegmt=True)}, 9) <= 30
    assert asked_wait({"retry-after": formatdate(0, usegmt=True)}, 9) == 0
    for headers in ({}, {"retry-after": "soon"}, {"retry-after-ms": "nan"}):
        assert asked_wait(headers, 9) == 9
