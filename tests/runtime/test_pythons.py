"""The runtime inside each Python that it supports, whichever one Playhead itself runs on."""

import sys

import pytest

from harness import calls, says
from harness.envs import ROOT
from harness.pythons import environment, interpreter

OWN = f"{sys.version_info.major}.{sys.version_info.minor}"
VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.15")
SHAPES = "plain closure method coroutine generator async_generator decorated a_partial dispatched"


def use(playhead, version):
    base = interpreter(version) or pytest.skip(f"there is no Python {version} on this machine")
    playhead.use_python(environment(base, ROOT / ".envs" / f"bare{version}", "httpx", "pydantic"))


@pytest.mark.parametrize("version", [v for v in VERSIONS if v != OWN])
def test_tools_values_entropy_and_tracebacks(playhead, provider, version):
    use(playhead, version)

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
    playhead.warm_and_cold("--at", "model#1", "--reply", "Warm.")

    provider.script(then=calls("divide", by=0))
    bare = playhead.python("crashes.py", exit=1)
    assert playhead.record("crashes.py", exit=1).stderr.startswith(bare.stderr)


DEFERRED = """
from typing import TYPE_CHECKING
import playhead
from chat import in_turn, loop, touch_world

if TYPE_CHECKING:
    from shop import Order, Receipt

def refund(order: Order) -> Receipt:
    touch_world("refunded")

@playhead.tool
def mail(order: Order) -> list[Receipt]:
    touch_world("mailed")

loop(in_turn(refund, mail))
"""


def test_annotations_may_name_what_is_not_defined(playhead, provider):
    use(playhead, "3.14")
    playhead.write("agent.py", DEFERRED)
    provider.script(calls("refund", order=1), calls("mail", order=1), says("Done."))

    assert playhead.record("agent.py").stderr.count("\n") == 1
    assert playhead.replay().stdout == "Done.\n"
    assert playhead.ran() == ["refunded", "mailed"]


def test_a_tool_behind_a_lazy_import_is_controlled(playhead, provider):
    use(playhead, "3.15")
    playhead.write("pay.py", "from chat import *\ndef refund(order): touch_world('refunded')")
    playhead.write(
        "agent.py",
        "from chat import loop\nlazy from pay import refund\n"
        "loop(lambda asked: [refund(**given) for _, given in asked])",
    )
    provider.script(calls("refund", order=1), says("Done."))
    playhead.record("agent.py")

    assert playhead.replay().stdout == "Done.\n"
    assert playhead.ran() == ["refunded"]


def test_a_difference_is_described_where_warnings_are_errors(playhead):
    use(playhead, "3.15")
    code = "from playhead.replay.compare import *; print(first_difference('a', 'b').describe())"
    playhead.write("differ.py", f"import sys; sys.path.insert(0, {str(ROOT / 'src')!r})\n{code}")

    assert '"b"' in playhead.python("-W", "error", "differ.py").stdout


def test_the_newer_kinds_of_uuid_are_replayed(playhead, provider):
    use(playhead, "3.14")
    playhead.write(
        "agent.py", "import chat, uuid\nprint(uuid.uuid6(), uuid.uuid8())\nchat.loop(list)"
    )
    provider.script(says("Done."))

    assert playhead.record("agent.py").stdout == playhead.replay().stdout
