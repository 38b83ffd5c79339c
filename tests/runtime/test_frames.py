"""pandas and polars values, as a tool's results and arguments."""

import json

import pytest

from harness import calls, says
from harness.envs import python_of

# What the last release did: it knew neither library.
AS_BEFORE = """
import runpy
from playhead.runtime.values import encode
encode.library_of = lambda _: None
runpy.run_module("frames", run_name="__main__", alter_sys=True)
"""


@pytest.fixture
def record(playhead, provider):
    playhead.use_python(python_of("data"))
    playhead.add("frames.py")

    def record(what, program="frames.py"):
        provider.script(calls(("fetch", {"what": what})), calls(("publish", {})), then=says("."))
        return playhead.record(program, what)

    return record


def test_frames_replay_exactly_as_results_and_as_arguments(playhead, record):
    playhead.write("playhead.toml", '[tools]\n"frames:publish" = "write"\n')
    recorded = record("all")
    steps = [playhead.show(step=f"tool:{name}") for name in ("fetch", "publish")]
    assert [step["lossy"] for step in steps] == [False, False]
    assert steps[0]["output"]["counts"] == [{"shop": "s", "count": 2}, {"shop": "n", "count": 1}]

    playhead.change("frames.py", "return of_pandas() | of_polars()", "return {}")
    assert playhead.replay().stdout == recorded.stdout

    playhead.change(
        "frames.py", '    ask("Publish.")', '    ask("Publish.")\n    tables["f8"] *= 2'
    )
    assert "0.6666" in playhead.replay(exit=3).stderr


@pytest.mark.parametrize(
    ("library", "kept"), [("pandas", ("int16", "category", "datetime64")), ("polars", ("Int16",))]
)
def test_a_frame_is_shown_as_rows_and_an_edit_keeps_its_dtypes(playhead, record, library, kept):
    record(library)
    parent = playhead.show()["id"]
    north, south = playhead.show(step="tool:fetch")["output"][library]
    assert (north["shop"], north["sold"], north["day"][:10]) == ("north", 12, "2025-01-02")

    def fork(table):
        edit = ("--at", "tool:fetch", "--result", json.dumps({library: table}))
        return playhead.fork(*edit, "--allow", "publish", run=parent).json["stdout"]

    edited = fork([north, {**south, "sold": 777, "day": "2031-05-06T00:00:00"}, north])
    assert all(text in edited for text in ("777", "2031-05-06", *kept))

    unfit = fork({"shop": ["east", "west"], "sold": [2.5, None], "new": ["yes", "no"]})
    assert all(text in unfit for text in ("east", "2.5", "yes")) and "day" not in unfit


def test_a_frame_that_cannot_be_rebuilt_exactly_stays_lossy(playhead, record):
    recorded = record("inexact")
    shown = playhead.show(step="tool:fetch")
    assert shown["lossy"] and [type(each) for each in shown["output"].values()] == [str, str]
    assert playhead.replay().stdout == recorded.stdout


def test_a_run_that_only_named_its_frames_still_replays(playhead, record):
    playhead.write("playhead.toml", '[tools]\n"frames:publish" = "write"\n')
    playhead.write("before.py", AS_BEFORE)
    playhead.change("frames.py", "print(publish(tables))", "print(publish([tables, of_polars()]))")
    playhead.change("frames.py", 'sys.argv[1] == "inexact"', "True")
    recorded = record("pandas", "before.py")
    assert playhead.show(step="tool:publish")["input"]["tables"][1]["pl"] == "<DataFrame>"

    assert playhead.replay("frames.py", "pandas").stdout == recorded.stdout
