"""A long text is searched by short cuts, which must miss nothing."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playhead.model.placeholders import KINDS
from playhead.redact import contexts, scanner, sieve
from playhead.redact import rules as known
from playhead.redact.rules import Rules

NAMES = (
    "api_key X-Auth-Token clientSecret passwd Passphrase authorization Cookie AWS_ACCESS_KEY_ID "
    "token phone_number MOBILE tel fax Home-Address s_s_n note"
)
PIECES = (
    *(f"{dash}{name}{mark}" for name in NAMES.split() for dash, mark in (("--", " "), ("", '": '))),
    *("o'neil+a@example.co.uk", "josé@example.com", "b%40example.com", "logo@2x.png", "邮", "İ"),
    *("4111 1111 1111 1111", "378282246310005", "+44 20 7946 0958", "(415) 555-0123", "01 234567"),
    *("sk-" + "A1b2" * 4, "AKIA" + "A1B2" * 4, "eyJ12345678.eyJ1234.", "ghp_" + "a1B2" * 5),
    *("/home/zoë.k", r"C:\Users\al", "/var/Users/al", "a1b2c3d4e5f6g7h8", "4155550123"),
    *[*" \n\t.-_=:\"'\\,/1x", r"\n", "%20", "%5Cn"] * 2,
    *" \n" * 20,
)


def medley(seed, pieces):
    return "".join(random.Random(seed).choices(PIECES, k=pieces))


def test_the_sieves_let_every_value_through(monkeypatch):
    rules, text = Rules(KINDS, fields=["ssn", "home address"]), medley(1, 40_000)
    sifted = list(rules.find(text))
    monkeypatch.setattr(sieve, "_SHORT", len(text) + 1)

    assert sifted == list(rules.find(text))
    assert {found.kind for found in sifted} == set(KINDS) - {"pattern"}


SIEVED = {
    **{name: (layout, scanner._LAYOUT_SIEVE) for name, layout in scanner._LAYOUTS.items()},
    **{
        f"{rule.kind}{n}": (rule.pattern.partition(known._START)[2], rule.sieve)
        for n, rule in enumerate(known._RULES)
        if rule.kind in ("card", "phone", "id")
    },
}


@pytest.mark.parametrize("name", SIEVED)
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_sieve_knows_each_form_of_its_numbers(name, data):
    layout, its_sieve = SIEVED[name]
    bare = re.sub(r"\(\?(?:<?!|=)[^()]*\)", "", layout)
    pattern = re.compile(bare, re.ASCII)
    number = data.draw(st.from_regex(pattern, fullmatch=True))

    assert list(its_sieve.matches(pattern, sieve.Searched(f"{'x' * 80}\n{number}")))


@pytest.mark.parametrize("before", (-12, -9, -8, -1, 0))
def test_a_sentence_names_a_secret_at_the_edge_of_a_page(before):
    text = "é" * (contexts._PAGE + before) + " Password is hunter22 and SSN is 1 23 45 678"
    found = Rules(("key", "id"), finders=scanner.FINDERS).find(text)

    assert sorted(text[each.start : each.end] for each in found) == ["1 23 45 678", "hunter22"]


def test_many_known_values_are_found_across_pages_and_each_page_is_read_for_few(monkeypatch):
    values = known.Known()
    for n in range(3000):
        values.add("key", f"hunter{n}!")
    text = "".join(f"{'.' * (n % 7)}\\nhunter{n}! xhunter{n}! hunter{n}%21x " for n in range(3000))
    read, places = [], known.Known._places

    def counted(self, spelling, text, first, stop):
        read.append(stop - first)
        return places(self, spelling, text, first, stop)

    monkeypatch.setattr(known.Known, "_places", counted)
    found = [text[each.start : each.end] for each in values.find(text)]

    assert sorted(found) == sorted(f"hunter{n}{end}" for n in range(3000) for end in ("!", "%21"))
    assert sum(read) < 3000 * 3 * known._PAGE
