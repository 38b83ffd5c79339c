from recordings import call, recording

from playhead.journal.recordings import write_recording


def test_the_beginning_of_a_run_has_the_same_first_steps(archive):
    made = recording("long", *(call("read", {"page": n}, "text " * 50) for n in range(100)))
    archive.add(made)
    size = write_recording(made).index(b"text", 10_000)  # Inside a step's result.

    beginning, whole = archive.beginning("long", size), archive.stored("long")

    *steps, cut = beginning.recording.steps
    assert 5 < len(steps) < 50
    assert steps == list(whole.recording.steps[: len(steps)])
    assert (cut.status, beginning.summary) == ("ok", whole.summary)
