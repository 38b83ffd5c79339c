import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from playhead.inspector.context import context_windows
from playhead.inspector.diff import diff_runs

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "diagnosis.py"
diagnosis = SimpleNamespace(**runpy.run_path(str(BENCHMARK)))


@pytest.fixture(scope="module")
def runs(shared_data):
    return diagnosis.airline_runs(shared_data)


def test_the_rules_flag_over_a_third_of_failed_runs_and_few_passing_ones(runs):
    caught, failed = diagnosis.flagged(runs, passed=False)
    alarms, passing = diagnosis.flagged(runs, passed=True)
    assert caught / failed >= 0.35
    assert alarms / passing <= 0.15


def test_every_pair_aligns_with_each_step_once_and_in_order(shared_data, runs):
    pairs = list(diagnosis.pairs(shared_data, runs))
    assert len(pairs) == 56
    for pair in pairs:
        document = diff_runs(pair)
        assert document["first_difference"] is not None
        for index, view in enumerate(pair):
            numbers = [row["steps"][index] for row in document["rows"] if row["steps"][index]]
            assert numbers == [step.n for step in view.steps]


def test_a_log_that_only_grows_loses_no_context(runs):
    for _, view in runs.values():
        assert not any(window["lost"] for window in context_windows(view)["windows"])
