"""A run with process steps goes to a team's server and back."""

from team.machines import elsewhere

from harness import says


def test_a_pulled_run_replays_its_processes_and_holds_no_file(project, playhead, provider):
    playhead.env |= project.env
    laptop = elsewhere(playhead)
    laptop.add("process_desk.py")
    playhead.write("notes.txt", "private-first-line\n")
    provider.script(says("sed -i s/line/row/ notes.txt; echo changed"), says("Done."))
    playhead.record("process_desk.py")
    project.host("push", "last", PLAYHEAD_DIR=str(playhead.workspace), HOME=playhead.env["HOME"])
    laptop("pull", "last")

    step = laptop.show(step="process:sh")
    assert (step["output"]["stdout"], step["files"][0]["path"]) == ("changed\n", "notes.txt")
    assert "faithful" in laptop.replay("process_desk.py").stderr
    assert b"changed" in project.everything_stored()
    assert b"private-first" not in project.everything_stored()
