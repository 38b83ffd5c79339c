"""Programs that mix every kind of effect, inside and outside tools. A seed names each program."""

import json
import os
import random

import pytest

from harness import calls, says

SEEDS = range(int(os.environ.get("PLAYHEAD_TEST_EFFECTS", 3)))
PLACES = ("before", "found", "inline", "local", "after")
# What every level keeps private, what only the highest does, and what no level can.
FILES = """write append earlier_file delete replace move_tree remake_tree link_and_mode
outside_the_project database thread child_python""".split()  # noqa: SIM905
PROCESSES = ["shell", "system", "open_shell"]
OUTSIDE = "tcp unix datagram log_handler child_connects send_signal pipe".split()  # noqa: SIM905
HTTP = ["get", "post"]


def plan_of(seed, level):
    """Gives the plan, and whether all of it can be replayed. Each third one has to be blocked."""
    rng = random.Random(f"{seed} {level}")
    highest = [*PROCESSES, "native"] if level == "sandbox" else []
    kinds = {place: [*FILES, "memory", *HTTP, *highest] for place in PLACES}
    kinds["found"] = [*FILES, *PROCESSES, *OUTSIDE, *HTTP]  # It is skipped, so anything goes.
    for place in ("before", "inline", "after"):
        kinds[place] += ["shell", "system"]
    plan = {place: rng.sample(kinds[place], rng.randint(2, 6)) for place in PLACES}
    if seed % 3 < 2:
        return plan, True
    unseen = [] if level == "sandbox" else ["open_shell", "native"][: 1 + (level == "enforced")]
    reaching = rng.choice([each for each in OUTSIDE if each != "child_connects"] + unseen)
    plan[rng.choice(("inline", "local", "after"))].append(reaching)
    return plan, False


def set_up(playhead, plan):
    playhead.add("effects.py")
    (playhead.directory / "data/tree/inner").mkdir(parents=True)
    for name in ("a.txt", "b.txt", "c.txt", "tree/inner/d.txt"):
        playhead.write(f"data/{name}", name)
    playhead.write("plan.json", json.dumps(plan))
    playhead.write("playhead.toml", '[tools]\ndeclared_local = "local"\n')


def turns(key):
    tools = [calls(name, key=f"{name}{key}") for name in ("found", "no_function", "declared_local")]
    return [*tools, says(f"end{key}")]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_replay_fork_or_rewind_changes_the_world(
    playhead, provider, world, terminal, level, seed
):
    plan, replays = plan_of(seed, level)
    set_up(playhead, plan)
    untouched = world.state
    provider.script(*turns(""))
    recorded = playhead.record("effects.py")
    run, before = playhead.show()["id"], world.state
    assert before != untouched

    replayed = playhead.replay(exit=0 if replays else 4)
    assert not replays or replayed.stdout == recorded.stdout, plan
    assert world.state == before, plan

    provider.script(*turns("-new"))
    forked = playhead.fork("--at", "model#1", "--allow", "sandbox", run=run, exit=None)
    assert forked.exit_code in (0, 4), forked
    assert forked.json["sandbox"] == level
    assert world.state == before, plan

    if replays:
        provider.script(then=says("end"))
        playhead.warm_and_cold("--at", "model#4", "--allow", "sandbox", run=run)
        assert world.state == before, plan

    provider.script(*turns("-live"))
    session = terminal("debug", "--break", "tool:declared_local", "effects.py", "-live")
    session.expect()
    before = world.state
    is_in_the_past = not replays and plan["inline"][-1] in (*OUTSIDE, "open_shell", "native")
    session.press("back\n")
    session.expect("was blocked" if is_in_the_past else "went back")
    assert world.state == before, plan


def test_the_check_notices_every_kind_of_effect(playhead, provider, world):
    set_up(playhead, {})
    script = "import sys; sys.modules['chat'] = c = type(sys)('chat'); c.loop = lambda *a, **k: 'x'"
    kinds = [*FILES, *PROCESSES, "native", *OUTSIDE]
    script += "; c.client = None; import effects\nfor name in sys.stdin:"
    script += "\n    effects.EFFECTS[name.strip()](name.strip()); print('done', flush=True)"
    with playhead.start("-c", script, command=("python",), stdin=-1) as program:
        program.stdout.readline()
        for kind in kinds:
            before = world.state
            print(kind, file=program.stdin, flush=True)
            assert program.stdout.readline() == "done\n"
            assert world.state != before, kind
