"""Blame's search against simulated agents, with no process started."""

import random
from collections import deque

import pytest

from playhead.experiments.search import Search
from playhead.experiments.statistics import Counts, compare, fisher, wilson

STEPS = range(1, 13)
SIMULATIONS = 30


def searched(trial, budget=40, parallel=4, asked_from=None):
    search, running, tried = Search(STEPS, asked_from), deque(), []
    while True:
        while len(running) < parallel and len(tried) < budget and (step := search.choose(running)):
            running.append(step)
            tried.append(step)
        if not running:
            return search.finding(), tried
        step = running.popleft()
        search.add(step, trial(step))


def agent(rng, culprit, wrong_again, fails_anyway):
    """Past the wrong turn all is lost. Before it, a run may take it again, or just fail."""

    def trial(step):
        lost = step > culprit or rng.random() < wrong_again or rng.random() < fails_anyway
        return "failed" if lost else "passed"

    return trial


@pytest.mark.parametrize(("wrong_again", "fails_anyway"), [(0, 0), (0, 0.3), (0.3, 0.3)])
def test_a_wrong_turn_among_12_is_found_within_40_runs(wrong_again, fails_anyway):
    right = wrong = runs = 0
    for seed in range(SIMULATIONS):
        rng = random.Random(seed)
        culprit = rng.choice(STEPS)
        finding, tried = searched(agent(rng, culprit, wrong_again, fails_anyway))
        right += finding.step == culprit
        wrong += finding.step not in (None, culprit)
        runs += len(tried)

    print(f"right {right}, wrong {wrong}, mean runs {runs / SIMULATIONS:.1f}")
    assert right >= 0.7 * SIMULATIONS
    assert wrong == 0


def test_a_step_that_seldom_passes_is_not_cleared_by_the_passes_before_it():
    for seed in range(SIMULATIONS):
        rng = random.Random(seed)
        rates = {**dict.fromkeys(STEPS, 0), **dict.fromkeys(range(1, 7), 1), 7: 0.3}

        def trial(step, rng=rng, rates=rates):
            return "passed" if rng.random() < rates[step] else "failed"

        assert searched(trial)[0].step in (7, None)


def test_a_reply_that_earlier_trials_reuse_is_tried_by_itself():
    finding, _ = searched(lambda s: "passed" if s == 9 else "failed", 60, asked_from={9: 9})

    assert finding.step == 9


def test_a_difference_is_significant_only_if_it_is_at_both_bounds():
    assert compare(Counts(10, 0), Counts(0, 10)).is_significant
    assert compare(Counts(9, 0, 1), Counts(0, 9, 1)).is_significant
    hidden = compare(Counts(6, 0, 14), Counts(0, 6, 14))
    assert (hidden.bounds, hidden.p_value) == ([-0.4, 1], 1)


def test_failing_from_every_step_is_said_only_after_trying_them():
    finding, tried = searched(lambda step: "failed")

    assert (finding.conclusion, finding.step) == ("fails_everywhere", None)
    assert set(tried) == set(STEPS)


def test_too_few_runs_or_undecided_ones_give_not_found():
    short, _ = searched(lambda step: "failed", budget=4)
    blocked, tried = searched(lambda step: "undecided")

    assert short.conclusion == blocked.conclusion == "not_found"
    assert len(tried) < 12


def test_a_step_whose_trials_are_all_undecided_is_not_cleared_or_blamed():
    finding, _ = searched(lambda s: "passed" if s < 7 else "undecided" if s == 7 else "failed")

    assert (finding.conclusion, finding.suspects) == ("not_found", [6, 7])


def test_intervals_and_p_values_are_the_published_ones():
    assert wilson(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)  # Newcombe, 1998.
    assert wilson(0, 20) == pytest.approx([0, 0.1611], abs=1e-4)
    assert wilson(0, 0) == [0, 1]
    assert fisher(3, 1, 1, 3) == pytest.approx(34 / 70)  # The lady tasting tea, two-sided.
    assert fisher(0, 5, 0, 5) == 1


def test_one_undecided_trial_among_few_is_given_as_the_reason():
    search = Search([1])
    search.add(1, "failed")
    search.add(1, "undecided")

    assert search.finding().hinges_on_undecided
