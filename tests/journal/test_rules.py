import random

from playhead.journal.hiding import rules
from playhead.model.placeholders import KINDS

PIECES = [
    *("bob", "é", "@", "@", "%40", "%2B", "%2F", "%", ".", "x.com", "x.com", "+", "04", "a" * 60),
    *("'", '"', "\\", "\\n", "\n", " ", " ", "\t", ":", "=", "-", "--", "_"),
    *("password", "ssn", "TOKEN", "hunter2345"),
]


def test_searching_back_from_the_marks_finds_what_a_search_of_every_character_does(monkeypatch):
    draw = random.Random(1)
    texts = ["".join(draw.choices(PIECES, k=draw.randint(1, 25))) for _ in range(5000)]
    find = rules.Rules(KINDS, fields=["ssn"]).find
    found = [list(find(text)) for text in texts]
    assert {each.kind for some in found for each in some} >= {"email", "key", "field"}

    monkeypatch.setattr(rules, "_matches", lambda pattern, _, text: pattern.finditer(text))
    assert [list(find(text)) for text in texts] == found
