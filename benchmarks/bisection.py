"""How often `bisect` is right, undecided or wrong, for an agent that passes at a given rate.

It runs the command's own search on seeded verdicts, with no git and no program, so that it can
make thousands of searches. tests/bisection runs the whole command.

    python -m benchmarks.bisection [SEARCHES]
"""

import random
import statistics
import sys
from collections import Counter

from playhead.bisection.search import Search
from playhead.bisection.spec import BUDGET
from playhead.experiments.spec import PARALLEL
from playhead.experiments.statistics import Counts

COMMITS = 50
CANNOT_RUN = 0.05  # The share of commits that are skipped, after three trials each.
RATES = [(1, 0), (0.9, 0.1), (0.9, 0.4), (0.95, 0.65), (0.6, 0.3), (0.8, 0.8)]


def bisected(seed: int, before: float, after: float) -> tuple[str, int]:
    """Return how one search came out, and the runs that it used."""
    chance = random.Random(seed)
    culprit = chance.randint(1, COMMITS)
    broken = {n for n in range(1, COMMITS) if chance.random() < CANNOT_RUN}
    counts: list[Counts | None] = [Counts()] * (COMMITS + 1)
    used = 0
    while not ((search := Search(counts)).is_settled or search.is_hopeless or used >= BUDGET):
        for n in search.choose(min(PARALLEL, BUDGET - used)):
            passes, old = chance.random() < (before if n < culprit else after), counts[n]
            used += 1
            if n in broken:
                lost = old.undecided + 1 if old else 3
                counts[n] = Counts(undecided=lost) if lost < 3 else None
            elif old:
                counts[n] = Counts(old.passed + passes, old.failed + (not passes))
    if not (suspects := search.suspects()):
        if search.is_hopeless:
            return "right" if before == after else "missed", used
        return "undecided", used
    if before == after or culprit not in suspects:
        return "wrong" if len(suspects) == 1 else "wrong range", used
    return "right" if len(suspects) == 1 else "right range", used


def main() -> None:
    searches = int(sys.argv[1]) if sys.argv[1:] else 500
    kinds = ("right", "right range", "undecided", "missed", "wrong range", "wrong")
    print(f"| pass rate | {' | '.join(kinds)} | median runs |")
    for before, after in RATES:
        results = [bisected(seed, before, after) for seed in range(searches)]
        found = Counter(kind for kind, _ in results)
        shares = " | ".join(f"{found[kind] / searches:.1%}" for kind in kinds)
        runs = statistics.median(used for _, used in results)
        print(f"| {before:.0%} to {after:.0%} | {shares} | {runs:.0f} |")


if __name__ == "__main__":
    main()
