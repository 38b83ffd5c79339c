"""What trials have to show before `blame` names a cause, and how often luck can show that."""

from collections import defaultdict
from functools import cache
from itertools import product

import pytest

from playhead.experiments.causes.proof import SIZES, Claim, arm_without, is_bad_luck, is_proof
from playhead.experiments.statistics import Counts


def chance_of(is_shown, rates, most):
    """Return the exact chance that arms with these pass rates ever show something."""
    paths, shown = {(0,) * len(rates): 1.0}, 0
    for size in range(1, most + 1):
        longer = defaultdict(float)
        for (passes, chance), ends in product(paths.items(), product((0, 1), repeat=len(rates))):
            for rate, end in zip(rates, ends, strict=True):
                chance *= rate if end else 1 - rate
            longer[tuple(map(sum, zip(passes, ends, strict=True)))] += chance
        paths = {passes: p for passes, p in longer.items() if not is_shown(size, *passes)}
        shown += sum(longer.values()) - sum(paths.values())
    return shown


@cache
def proof_among(among):
    @cache
    def is_shown(size, before, after):
        counts = (Counts(passed, size - passed) for passed in (before, after))
        return size in SIZES and is_proof(*counts, among)

    return is_shown


@pytest.mark.parametrize(("rate", "most"), [(0.1, 0.0002), (0.3, 0.01), (0.5, 0.01)])
def test_edits_that_make_no_difference_are_seldom_proved(rate, most):
    claims = range(1, 7)

    assert sum(chance_of(proof_among(n), (rate, rate), SIZES[-1]) for n in claims) < most


def test_a_cause_that_does_harm_seven_times_in_ten_is_mostly_proved():
    assert chance_of(proof_among(1), (0.3, 0.9), SIZES[-1]) > 0.95


def test_what_a_run_mostly_passes_with_is_no_cause():
    assert is_proof(Counts(0, 4), Counts(4, 0), 1)
    assert not is_proof(Counts(13, 12), Counts(25, 0), 1)


def test_a_reply_is_seldom_called_unlucky_if_most_runs_fail():
    def is_shown(size, passed):
        return is_bad_luck(Counts(passed, size - passed))

    assert chance_of(is_shown, (0.4,), 80) < 0.01
    assert chance_of(is_shown, (0.8,), 41) > 0.97


def claim_of(*batches, parts=1):
    """Read the claim of the arm `edit` from batches of arm, number of the claim, and verdicts."""
    trials = [
        {"arm": arm, "step": 3, "verdict": "passed" if mark == "+" else "failed"}
        | {"edit": {"among": among, "places": [{}] * parts}}
        for arm, among, marks in batches
        for mark in marks
    ]
    return Claim.of("edit", [{**trial, "index": index} for index, trial in enumerate(trials)])


def test_the_trials_that_led_to_a_claim_do_not_prove_it():
    assert claim_of(("edit", 1, "++++"), ("", None, "----")).is_proved
    assert not claim_of(("edit", None, "+"), ("edit", 1, "+++"), ("", None, "----")).is_proved
    assert not claim_of(("", None, "--"), ("edit", 1, "++++"), ("", None, "--")).is_proved


@pytest.mark.parametrize(("marks", "is_proved"), [("----", True), ("++++", False), ("", False)])
def test_an_edit_has_to_need_each_of_its_parts(marks, is_proved):
    whole = (("edit", 1, "++++"), ("", None, "----"))
    partial = ((arm_without("edit", 0), None, "----"), (arm_without("edit", 1), None, marks))

    assert claim_of(*whole, *partial, parts=2).is_proved == is_proved
