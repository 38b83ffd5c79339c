"""A long text is searched by short cuts, which must miss nothing."""

import random

from playhead.model.placeholders import KINDS
from playhead.redact import rules as known
from playhead.redact import sieve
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
