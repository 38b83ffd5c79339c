"""What keeps long runs linear must give what the plain, quadratic way gives."""

from dataclasses import replace

import pytest
from exporters.pages import documents_in
from hypothesis import given
from hypothesis import strategies as st
from recordings import body, chat_request, json_response, model, reading, recording, user
from recordings import step as step_of

from playhead.archive.index import first_sent
from playhead.cli.commands import export
from playhead.exporters import size_limit
from playhead.importers import read_file
from playhead.inspector.changes import Turn, turn
from playhead.inspector.context import context_window, context_windows
from playhead.inspector.diff import align
from playhead.inspector.diff.entries import entries
from playhead.inspector.documents import step_document
from playhead.inspector.view import RunView
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.history import History, Recent, shared_start
from playhead.model.http import Body, Request, Tails
from playhead.model.messages import Message, Text
from playhead.model.steps import Exchange

MESSAGES = st.lists(st.sampled_from([Message("user", (Text(c),)) for c in "abc"]), max_size=5)
PLACE = st.none() | st.integers(-12, 12)


@given(MESSAGES, MESSAGES, MESSAGES, MESSAGES, MESSAGES, PLACE, PLACE)
def test_a_history_is_the_tuple_of_its_messages(front, middle, back, one, two, start, stop):
    base = History(tuple(front), list(middle), len(middle), tuple(back))
    whole = (*front, *middle, *back)
    first, second = base.extended(one), base.extended(two)

    assert (base, first, second) == (whole, (*whole, *one), (*whole, *two))
    assert base[start:stop] == whole[start:stop]
    assert [*reversed(base)] == [base[-n] for n in range(1, len(base) + 1)] == [*reversed(whole)]
    same = next((n for n, (a, b) in enumerate(zip(one, two, strict=False)) if a != b), None)
    expected = len(whole) + (min(len(one), len(two)) if same is None else same)
    assert shared_start(first, second) == expected
    assert shared_start(base, first) == len(whole)


def test_a_prompt_is_set_against_its_own_conversation_among_others():
    one, two = (tuple(Message("user", (Text(f"{c}{n}"),)) for n in range(100)) for c in "ab")
    recent = Recent()
    recent.add("one", one[:70])
    recent.add("two", two[:70])

    assert recent.add("one again", one) == ("one", 70)
    assert recent.add("two, altered", (*two[:60], *one)) == ("two", 60)


def timed_conversation(turns):
    """Its system prompt is another one on every call."""
    messages, steps = [user("Hello")], []
    for n in range(turns):
        system = Message("system", (Text("It is late" + ", very late" * n),))
        sent = {"model": "claude", "messages": messages, "system": system.text}
        asked = Request(url="http://127.0.0.1/", body=body(sent), dialect="anthropic_messages")
        answer = json_response({"content": [{"type": "text", "text": f"Reply {n}"}]})
        steps.append(step_of("model", "", Exchange(asked=asked, response=answer)))
        messages += [{"role": "assistant", "content": f"Reply {n}"}, user(f"Question {n}")]
    return RunView(recording("r1", *steps))


def test_a_system_prompt_that_keeps_changing_is_all_that_a_call_loses():
    view = timed_conversation(12)
    last, alone = view.steps[-1], RunView(recording("r2", view.steps[-1]))

    assert turn(view, last) == Turn(view.steps[-2], (0, 22, 23), 1)
    assert context_window(view, last)["parts"] == context_window(alone, alone.steps[0])["parts"]
    assert entries(view)[-1].content["settings"]["system"] == view.prompt(last).system
    assert [m.text for n, m in first_sent(view) if n == last.n] == [
        view.prompt(last).system,
        "Reply 10",
        "Question 10",
    ]


def test_a_system_prompt_that_keeps_changing_does_not_have_the_history_read_again(monkeypatch):
    read = []

    def messages_read(turns):
        read.clear()
        view = timed_conversation(turns)
        context_windows(view), entries(view), list(first_sent(view))
        for step in view.steps:
            turn(view, step)
        return len(read)

    def counted(messages):
        for message in messages:
            read.append(message)
            yield message

    whole, part = History.__iter__, History._range
    monkeypatch.setattr(History, "__iter__", lambda self: counted(whole(self)))
    monkeypatch.setattr(History, "_range", lambda *given: tuple(counted(part(*given))))

    assert messages_read(160) < 5 * messages_read(40)


def test_a_request_is_continued_only_from_a_whole_character():
    tails, old = Tails(), Body("aé".encode())
    tails.read(old)

    assert tails.continued(Body((old, 0, 2), "è".encode()[1:])) == (old, 1)


def stored(made):
    return read_recording(made.run.id, [write_recording(made)])


def requests(made):
    return [step.detail.asked.body.read() for step in made.steps if step.kind == "model"]


@pytest.fixture
def long_run():
    return stored(reading("r1", [f"Page {n} é 请. " * 30 for n in range(30)]))


def test_a_long_request_is_written_from_its_pieces(long_run, monkeypatch):
    monkeypatch.setattr("playhead.journal.recordings._LONG", 3000)

    journal = write_recording(long_run)

    assert b'"key":-9' in journal
    assert requests(read_recording("r1", [journal])) == requests(long_run)
    assert len(journal) < sum(map(len, requests(long_run))) / 3


@pytest.mark.parametrize("format", ["jsonl", "otlp"])
def test_an_export_stops_repeating_the_history_and_loses_nothing(
    format, long_run, monkeypatch, tmp_path
):
    in_full = b"".join(export.write(format, [long_run]))
    monkeypatch.setattr(size_limit, "MOST_REPEATED", 10_000)

    (path := tmp_path / "out").write_bytes(b"".join(export.write(format, [long_run])))

    assert path.stat().st_size < len(in_full) / 2
    assert requests(read_file(path)[0]) == requests(long_run)
    assert (b"playhead.input.shares.messages" in path.read_bytes()) == (format == "otlp")


def test_the_page_has_every_prompt_and_request_as_the_server_gives_it(long_run):
    edited = model([user("Asked.")], sent=chat_request([user("Sent.")]))
    extra = replace(recording("r1", edited).steps[0], id="last", n=len(long_run.steps) + 1)
    view = RunView(replace(long_run, steps=(*long_run.steps, extra)))

    page = b"".join(export.write("html", [view.recording])).decode()

    documents = documents_in(page)
    for step in view.steps:
        path = f"runs/r1/steps/{step.n}"
        document, raw = documents[path], documents[f"{path}/raw"]
        expected = step_document(view, step, raw=True, context=False)
        assert (raw, document) == (expected.pop("raw", None), expected)


def test_a_change_in_a_huge_text_is_marked_as_in_a_short_one(monkeypatch):
    text = " ".join(f"word{n}" for n in range(5000))
    changed = text.replace("word2500 ", "word2500 was revised ")
    whole = align.word_pieces(text, changed)
    monkeypatch.setattr(align, "_MOST_SPLIT", 20_000)

    assert align.word_pieces(text, changed) == whole
    assert whole[1] == {"kind": "added", "text": "was revised "}
