import pytest

from harness import calls, says


def test_each_mistake_gets_its_cause_and_no_traceback(playhead, provider):
    provider.script(calls("add_to_cart", item="tea"), says("Ok."))
    playhead.record("cart.py")
    provider.script()
    for words, cause in [
        ("run gone.py", "no script gone.py"),
        ("run gone:main", "no module gone"),
        ("run -- no-such-command", "no command no-such-command"),
        ("replay zzz", "zzz"),
        ("fork last --at tool:refund --result 1", "tool:add_to_cart"),
        ("fork last --at model#1 --result 1", "--result does not fit step 1"),
        ("fork last --result 1", "Add --at STEP"),
        ("fork last --at 2 --args [1]", "must be a JSON object"),
        ("fork last --at 2 --result @gone.json", "gone.json cannot be read"),
        ("fork last --at 1 --describe refund=x", "offered no such tool"),
        ("fork last --at 2 --only-step", "sends one model call again"),
    ]:
        if words == "replay zzz":  # The failed `run` above is a run too.
            parent = playhead.runs(status="ok")[0]["id"]
        words = words.replace("last", parent) if "last" in words else words
        stderr = playhead(*words.split(), exit=2).stderr
        assert cause in stderr, words
        assert "Traceback" not in stderr
    assert provider.received == []
    assert all(run["parent"] is None for run in playhead.runs())


def test_an_edit_that_is_never_applied_is_an_error(playhead, provider):
    provider.script(calls("add_to_cart", item="tea"), says("Ok."))
    playhead.record("cart.py")
    parent = playhead.show()["id"]

    wrong_name = playhead.fork("--at", "2", "--args", '{"iten": "jam"}', exit=2)
    assert "add_to_cart has no argument 'iten'" in wrong_name.stderr
    unused = playhead.fork("--at", "3", "--reply", "Hi", "--system", "x", run=parent, exit=2)
    assert "--system was never applied" in unused.stderr
    playhead.write("cart.py", "pass")
    not_reached = playhead.fork("--at", "2", "--result", "1", run=parent, exit=2)
    assert "never applied: the program ended, with status 0, before" in not_reached.stderr


def test_a_damaged_journal_gives_its_sound_steps_and_says_so(playhead, provider):
    provider.script(calls("add_to_cart", item="tea"), says("Ok."))
    playhead.record("cart.py")
    journal = max(playhead.workspace.glob("journals/*"), key=lambda path: path.stat().st_size)
    journal.write_bytes(journal.read_bytes().replace(b'"1 in cart"', b'"9 in cart"'))

    shown = playhead("show", "last", "--json")

    assert "damaged" in shown.stderr
    assert [step["status"] for step in shown.json["steps"]] == ["ok", "incomplete"]
    replayed = playhead.replay(exit=2)
    assert "damaged" in replayed.stderr
    assert "Traceback" not in replayed.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[tools\n", "playhead.toml cannot be read"),
        ("[tools]\nrefund = 'rite'\n", "refund is set to 'rite'"),
        ("[tool]\nrefund = 'read'\n", "tool: there is no such setting"),
        ("tool = 1\n", "tool: there is no such setting"),
        ("[[tool.playhead]]\nallow = []\n", "tool.playhead is not a table"),
        ("[tools]\nvolatile = ['a']\n", "Move that line above [tools]"),
        ("volatile_text = ['(']\n", "is not a regular expression"),
    ],
)
def test_bad_settings_stop_the_command_before_the_program_starts(playhead, settings, cause):
    playhead.write("playhead.toml", settings)
    playhead.write("agent.py", "print('ran')")
    refused = playhead.record("agent.py", exit=2)
    assert cause in refused.stderr
    assert refused.stdout == ""
