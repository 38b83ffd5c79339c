"""The runtime inside each Python that it supports, whichever one Playhead itself runs on."""

import sys

import pytest

from harness import calls, says
from harness.envs import ROOT
from harness.pythons import environment, interpreter

OWN = f"{sys.version_info.major}.{sys.version_info.minor}"
SHAPES = "plain closure method coroutine generator async_generator decorated a_partial dispatched"


@pytest.mark.parametrize("version", [v for v in ("3.10", "3.11", "3.12", "3.13") if v != OWN])
def test_tools_values_entropy_and_tracebacks(playhead, provider, version):
    base = interpreter(version) or pytest.skip(f"there is no Python {version} on this machine")
    playhead.use_python(environment(base, ROOT / ".envs" / f"bare{version}", "httpx", "pydantic"))

    for words, turn in (
        ("tool_shapes.py pool", calls(*[(name, {"x": 1}) for name in SHAPES.split()])),
        ("typed_values.py", calls(*[("fetch", {"what": w}) for w in ("all", "error", "lock")])),
        ("knows_the_time.py", says("Ok.")),
    ):
        provider.script(turn, then=says("Done."))
        recorded = playhead.record(*words.split())
        ran = playhead.lines()
        assert recorded.stderr.count("\n") == 1, recorded
        assert (playhead.replay().stdout, playhead.lines()) == (recorded.stdout, ran)
    assert playhead.show().environment.python.startswith(version)

    provider.script(then=calls("divide", by=0))
    bare = playhead.python("crashes.py", exit=1)
    assert playhead.record("crashes.py", exit=1).stderr.startswith(bare.stderr)
