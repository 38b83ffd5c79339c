import random

import pytest
from inspector.agents import Agent, refunded
from recordings import call, model, recording, user

from playhead.inspector.origin import origin_of
from playhead.inspector.view import RunView
from playhead.inspector.whole_values import Sought, normalized
from playhead.model.errors import PlayheadError

UUID = "5b480e7a-480f-4801-9c2d-480a7c1e9b33"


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
        ("It is 297.00.", "$297"),
        (297, "$297.00"),
        (94.06 - 80, "$14.06"),
        (0.3 - 0.1, "0.2"),
        ("USD297", "$297"),
        ("297EUR", "297"),
        ("297 USD", "$297"),
        ("$297 €250", "$297"),
        ("297 €250", "$297"),
        ("CHF 1'250.00", "1250"),
        ("1\u202f250 €", "€1,250"),
        ("from $297-350", "$297"),
        ("costs 297.00 in all", "costs $297"),
        ("₹1,25,000", "125000"),
        ("north,100,250\n", "250"),
        ("a 30-day return", "30"),
        ("weighs 25kg", "25"),
        ("weighs 25 kg", "25kg"),
        ("takes 3-5 days", "5"),
        ("a change of -250", "250"),
        ("a change of -$250", "-250"),
        ("a rate of .50", "0.5"),
        ("/orders/7731?page=2", "7731"),
        ("order B-7731", "7731"),
        ("order b7731", "B-7731"),
        ("in B-7731.pdf", "B-7731"),
        ("code 007", "007"),
        ("at 2024-05-17T10:30:00Z", "2024-05-17"),
        ("at 2024-05-17T10:30:00Z", "10:30:00"),
        ("to <jo.ng@shop.test>.", "jo.ng@shop.test"),
        (f"id={UUID}.", UUID),
        ("a non-refundable fare", "refundable"),
        ("one\\nB-7731", "B-7731"),
        ("C:\\temp", "temp"),
        ("Returns are free within a month", "turns are free within a mon"),
        ("价格是297元", "297"),
        ("मेरी किताब खो गई", "किताब"),
        ("என் புத்தகம் இங்கே", "புத்தகம்"),
        ("\u095bरूर", "ज\u093cरूर"),
        ("cafe\u0301", "caf\u00e9"),
        ("caf\u00e9", "cafe\u0301"),
        ("ฉันไม่รู้", "ไม่"),
        ("إلغاءَ الطلب والاسترداد", "استرداد"),
        ("إلغاءَ الطلب", "إلغاء الطلب"),
    ],
)
def test_a_value_is_found_however_it_is_written(held, typed):
    assert traced(Agent().uses("search", held).says().view(), typed) == (2, "tool", [3])


@pytest.mark.parametrize(
    ("held", "typed"),
    [
        ([12.5, 150, 5.05, "0.5", "1.5.2", "5k"], "5"),
        ("flight HAT297", "$297"),
        ("flight HAT297", "297"),
        ("flight HAT-297", "$297"),
        ("€297, or 297%", "$297"),
        (UUID, "480"),
        (UUID, "4801"),
        (UUID, "4801-9c2d"),
        ("commit 480abc", "480"),
        ("1,250.00", "250"),
        ("1,250.00", "1"),
        ("1.250,00 €", "250"),
        ("12,50 €", "50"),
        ("CHF 1'250.00", "250"),
        ("1\u202f250,00 €", "250"),
        ("297 EUR, 297€ or GBP297", "$297"),
        ("1,250 dollars", "250 dollars"),
        ("250", "-250"),
        ("code 007", "7"),
        ("on 2024-05-17, or 5/17/24, at 10:17", "17"),
        ("10.0.0.12", "12"),
        ("B-7731-X", "B-7731"),
        ("B-77310", "B-7731"),
        ("jim.bob@shop.test", "bob@shop.test"),
        ("bob@shop.test.au", "bob@shop.test"),
        ("काम", "कम"),
        ("कीमा", "काम"),
        ("कमी", "कम"),
        ("नमकीन", "नमक"),
        ("किताब", "ताब"),
        ("பாடம்", "படம்"),
        ("ไม้", "ไม่"),
        ("ไม่", "ไม"),
        ("عُلِمَ", "عَلِمَ"),
        ("مكتبة", "كتب"),
        ("cafe\u0301", "cafe"),
    ],
)
def test_a_value_is_not_found_inside_another(held, typed):
    assert traced(Agent().uses("search", held).view(), typed) is None


def test_any_value_of_a_text_is_found_in_it():
    rng = random.Random(0)
    pieces = [*"1,.-_:/@$€Taé中%  ", "20", "007", "480", "kg", "USD", "कि", "ไม่", "ال", "\\n"]
    for _ in range(150):
        words = ["".join(rng.choices(pieces, k=rng.randint(1, 6))).strip() for _ in range(3)]
        if words[1]:
            assert Sought(words[1]).find(normalized(" ; ".join(words))), words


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
