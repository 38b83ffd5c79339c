from recordings import assistant, model, recording, user

from playhead.inspector.context_edits import dropped
from playhead.inspector.view import RunView


def test_a_message_is_dropped_by_the_first_call_that_lacks_it():
    said = ["Hi there.", "It must stay open.", "Still here.", "Close what is done."]
    turns = [[user(text), assistant(f"Noted, {n}.")] for n, text in enumerate(said)]
    sent = [[*(turns[n - 1] if n else ()), turns[n][0]] for n in range(4)]
    view = RunView(recording("r", *(model(each, f"Noted, {n}.") for n, each in enumerate(sent))))

    since = {each.text: each.since.n for each in dropped(view, view.steps[-1])}

    assert (since["Hi there."], since["It must stay open."]) == (3, 4)
