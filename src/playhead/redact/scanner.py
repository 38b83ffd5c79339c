"""Finds tokens by Kingfisher's rules, and ids and account numbers by python-stdnum's checks.

These need packages of Playhead's own, so they never load into the user's process.

Kingfisher only matches text, and calls no vendor. On first use it takes a few seconds to compile
its rules into the user's cache directory, or into `$KF_RULE_CACHE_DIR`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from playhead.redact.contexts import ids_in_context, keys_in_context
from playhead.redact.credentials import PROVIDERS_ID, is_random, name_of
from playhead.redact.rules import IS_PUBLIC, NUMBER_END, NUMBER_START, Found
from playhead.redact.sieve import Searched, Sieve

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_SHORTEST_TOKEN = 16


@cache
def _scanner() -> Scanner:
    from kingfisher_sdk import Scanner

    return Scanner()  # It only matches. Nothing is sent to a vendor to try a key.


def vendors_tokens(searched: Searched) -> Iterator[Found]:
    """Yield the tokens whose format the scanner knows, also from inside base64."""
    if len(searched.text) < _SHORTEST_TOKEN:
        return
    for finding in _scanner().scan(searched.ascii.replace(b"\0", b" ")):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        if finding.visible:
            yield Found(start, end, "key", by_context=True)


# A token that stands alone: in no address or file name, and not a line of a longer base64 text.
_BARE = re.compile(
    r"(?a)(?<![\w+/.:%=@#?&\\-])(?<!base64,)(?<![\w+/]{40}\n)"
    rf"(?!{PROVIDERS_ID}|[a-z][A-Za-z]{{3,}}/)[\w+-][\w+/.-]{{22,160}}[\w+/-]={{0,2}}"
    r"(?![\w+/=@%-]|\.\w|\r?\n[\w+/]{40})"
)
_BARE_SIEVE = Sieve(r"[\w+/.=-]", least=24, ahead=43)
_NAME_BEFORE = re.compile(r"""([\w-]+)[\\"']*[:=]? ?[\\"']*\Z""").search
_SAYS_KEY = re.compile(r"(?:^|[_-])(?:[asrp]k|key|tok(?:en)?|secret|pat|api|live)[_-]").search


def random_tokens(searched: Searched) -> Iterator[Found]:
    """Yield the tokens that are of no known format, but as random as a key.

    Hashes and uuids have letters of one case, and are left alone.
    """
    for match in _BARE_SIEVE.matches(_BARE, searched):
        body = max(re.findall(r"[\w+/-]+", match[0]), key=len)
        capitals, small = (len(re.findall(kind, body)) for kind in ("[A-Z]", "[a-z]"))
        is_mixed = min(capitals, small) >= (2 if re.search("[0-9]", body) else len(body) / 4)
        is_dense = len(body) >= 24 and len(re.findall("[_+/-]", body)) <= 3 + len(body) / 8
        if not (is_dense and (is_mixed or _SAYS_KEY(body)) and is_random(body)):
            continue
        name = _NAME_BEFORE(searched.text, max(0, match.start() - 80), match.start())
        if not (name and IS_PUBLIC(name_of(name[1]))):
            yield Found(*match.span(), "key", is_guess=True)


# Numbers that their layout and check digits give away with no word beside them. Plain digits pass
# a check one time in ten, so `rules.py` takes those only by their names.
_LAYOUTS = {
    "iban": r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?",
    "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "ch.ssn": r"756\.?\d{4}\.?\d{4}\.?\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dK]",
    "cn.ric": r"[1-8]\d{5}(?:19|20)\d{9}[\dX]",
    "dk.cpr": r"[0-3]\d[01]\d{3}-\d{4}",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fi.hetu": r"\d{6}[-+A]\d{3}[0-9A-Y]",
    "fr.nir": r"[12] ?\d\d ?\d\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d",
    "in_.aadhaar": r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)",
    "in_.pan": r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d{6}-[1-8]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[0-9A-Z]\d",
    "pk.cnic": r"\d{5}-\d{7}-\d",
    "se.personnummer": r"(?:19|20)?\d{6}[-+]\d{4}",
}
_ANY_LAYOUT = re.compile(
    rf"(?a)(?=[0-9A-Z]){NUMBER_START}(?=[0-9A-Z]{{0,6}}\d)"
    rf"(?:{'|'.join(_LAYOUTS.values())}){NUMBER_END}"
)
_SMALL_IBAN = re.compile(r"(?:iban|IBAN)\W{1,4}(?:is )?([a-z]{2}\d\d[ 0-9a-z]{11,38})")
# Every layout has one of these after two of its digits.
_AFTER_TWO_DIGITS = (
    r"(?<=[A-Z]{2}00)(?: ?[A-Z0]{4}){2}",  # An IBAN.
    r"\.00\.00-|0\.000[.-]|0[-+]000|00[ .]?0000[ .]?00",  # Groups of digits.
    r" ?00 ?0[0AB] ?000 ?000",  # The French one.
    r"0-?[A-Z]",  # A letter among the digits.
)
_LAYOUT_SIEVE = Sieve("[0-9A-Z .+-]", f"00(?:{'|'.join(_AFTER_TWO_DIGITS)})")


def id_numbers(searched: Searched) -> Iterator[Found]:
    """Yield the IBANs and the national ids whose check digits are right."""
    text = searched.text
    for match in _LAYOUT_SIEVE.matches(_ANY_LAYOUT, searched):
        # A word in capitals may follow an IBAN, and look like its last group.
        for number in (match[0], match[0].rpartition(" ")[0]):
            modules = (name for name, layout in _LAYOUTS.items() if re.fullmatch(layout, number))
            if any(import_module(f"stdnum.{name}").is_valid(number) for name in modules):
                yield Found(match.start(), match.start() + len(number), "id")
                break
    for match in _SMALL_IBAN.finditer(text) if "iban" in text or "IBAN" in text else ():
        for found in id_numbers(Searched(match[1].upper())):
            yield Found(match.start(1) + found.start, match.start(1) + found.end, "id", True)


FINDERS = {
    "key": (vendors_tokens, random_tokens, keys_in_context),
    "id": (id_numbers, ids_in_context),
}
