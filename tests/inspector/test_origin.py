import pytest
from inspector.agents import Agent, refunded
from recordings import call, model, recording, user

from playhead.inspector.origin import origin_of
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError


def traced(view, text):
    found = origin_of(view, text)
    return found["source"] and (*found["source"].values(), found["carried_by"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A-1042", (1, "user", [2, 3, 4])),
        ("support agent", (1, "system", [])),
        ("lost", (2, "tool", [3])),
        ('"status": "lost"', (2, "tool", [3])),
        ("refunded", (5, "model", [])),
        ("42", None),
        ("los", None),
    ],
)
def test_a_value_is_traced_to_where_it_entered(text, expected):
    assert traced(refunded().view(), text) == expected


@pytest.mark.parametrize(
    ("held", "typed"),
    [
        (1250.5, "$1,250.50"),
        ("It costs 1,250.00.", "1250"),
        ('{"city": "Z\\u00fcrich"}', "ZÜRICH"),
        ("within\n30  days", " within 30\u00a0days "),
        ("订单已经丢失了", "丢失"),
        ("it isn't here", "isn\u2019t"),
        ("a -> b", "->"),
    ],
)
def test_a_value_is_found_however_it_is_written(held, typed):
    assert traced(Agent().uses("search", held).says().view(), typed) == (2, "tool", [3])


def test_a_number_is_not_found_inside_another():
    assert traced(Agent().uses("search", [12.5, 150, 5.05]).view(), "5") is None


def test_input_and_retrievals_are_sources():
    steps = [
        call("input", {}, "Is it Lisbon?", kind="input"),
        call("find", {"query": "Lisbon"}, ["Porto is north."], kind="retrieval"),
        model([user("Porto is north. Is it Lisbon?")], "Porto."),
    ]
    view = RunView(recording("r", *steps))
    assert traced(view, "Lisbon") == (1, "user", [2, 3])
    assert traced(view, "Porto") == (2, "retrieval", [3])


def test_a_tool_that_hands_on_its_inner_models_words_is_not_their_source():
    steps = [call("ask_expert", {}, "Use ZX-900.", id="t"), model([], "Use ZX-900.", parent="t")]
    assert traced(RunView(recording("r", *steps)), "ZX-900") == (2, "model", [1])


@pytest.mark.parametrize("text", [" ", "x" * 2001])
def test_no_text_or_too_much_is_refused(text):
    with pytest.raises(PlayheadError, match="text"):
        origin_of(refunded().view(), text)
