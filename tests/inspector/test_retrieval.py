import json

import pytest
from recordings import call, model, recording, user

from playhead.inspector import retrieval
from playhead.inspector.view import RunView

A = 'Refunds take "five" days.\nAsk the café 🙂 first, and keep the receipt until the money comes.'
B = "Parcels ship on Mondays."


def document(text):
    fields = {"page_content": text, "metadata": {"page": 1}}
    return {"$": "pydantic", "type": "docs:Document", "value": fields}


def chunks(value, *, before=(), after=()):
    search = call("search", {"k": 2, "query": "refunds"}, value, kind="retrieval")
    steps = [*(model([user(t)]) for t in before), search, *(model([user(t)]) for t in after)]
    view = RunView(recording("r1", *steps))
    assert retrieval.query(view.step("retrieval")) == "refunds"
    return retrieval.chunks(view, view.step("retrieval"))


@pytest.mark.parametrize(
    ("value", "score"),
    [
        ([A, B], None),
        ([document(A), document(B)], None),
        ({"ids": [["1", "2"]], "documents": [[A, B]]}, None),
        ([{"id": "1", "answer": A}, {"id": "2", "answer": B}], None),
        ([{"text": A, "score": 0.9}, {"text": B, "score": 0.1}], 0.9),
        ([{"$": "tuple", "value": [document(text), 0.9]} for text in (A, B)], 0.9),
        ([[0.9, A], [0.1, B]], 0.9),
        ({"matches": [{"score": 0.9, "metadata": {"text": text}} for text in (A, B)]}, 0.9),
        ([{"node": {"text": text}, "score": 0.9} for text in (A, B)], 0.9),
    ],
)
def test_chunks_are_read_from_whatever_the_retriever_returned(value, score):
    found = chunks(value, after=[f"Context: {A}"])

    assert [(chunk.text, chunk.reached) for chunk in found] == [(A, 2), (B, None)]
    assert found[0].score == score


@pytest.mark.parametrize("empty", [None, "", [], {}, {"results": []}, {"documents": [[]]}])
def test_an_empty_result_has_no_chunks(empty):
    assert chunks(empty) == []


@pytest.mark.parametrize("quoted", [str([A]), json.dumps([A]), f"Use this: {json.dumps([A])}"])
def test_a_chunk_is_recognised_through_quoting(quoted):
    assert chunks([A], after=["Nothing yet", quoted])[0].reached == 3


def test_only_a_later_call_counts():
    assert chunks([A], before=[A], after=[B])[0].reached is None
    assert chunks([A], before=[A], after=[A])[0].reached == 3


def test_a_chunk_in_the_history_reaches_the_next_call_though_a_later_one_quotes_it_anew():
    assert chunks([A], before=[A], after=[A, f"Again: {A}"])[0].reached == 3


@pytest.mark.parametrize("text", ["Yes", "Ship Monday", "a b c", "a b c d", "x" * 70])
def test_a_chunk_of_few_words_is_traced_too(text):
    assert chunks([text], after=["a b Monday", f"See: {text}."])[0].reached == 3


def test_a_chunk_is_looked_for_only_where_its_words_are():
    steps = []
    for n in range(20):
        pages = [f"From the manual, on page {n} {side}" for side in ("left", "right")]
        steps += [call("search", {}, pages, kind="retrieval"), model([user(pages[0])])]
    view = RunView(recording("r1", *steps))
    searched = []

    class Watched(str):
        def __contains__(self, wanted):
            searched.append(wanted)
            return super().__contains__(wanted)

    sent = retrieval._sent(view)
    sent._texts = list(map(Watched, sent._texts))

    for search in view.steps[::2]:
        assert [c.reached for c in retrieval.chunks(view, search)] == [search.n + 1, None]
    assert len(searched) == 20


def test_a_chunk_that_was_cut_short_is_told_from_one_that_was_left_out():
    cut, left_out = chunks([A, B], after=[A[:75]])

    assert (cut.reached, cut.start_reached, left_out.start_reached) == (None, 2, None)
