"""How well `why` does on public runs that people have labelled.

    python -m benchmarks diagnosis DATA
    python -m benchmarks diagnosis DATA --model NAME [--base-url URL] [--limit N]

DATA holds `tau-bench/`, `who-and-when/` and `agentrx/`; docs/diagnose.md says where they are from.
Only a run's messages reach the rules. The guess for a run is the message of its earliest finding,
and a run with no finding counts as a miss. With --model, only that model's hypotheses count. It is
sent the same messages, and never a label or the task's right answer.

The labels are the work of the authors of Who&When (Zhang et al., 2025) and AgentRx (Microsoft). The
rewards are tau-bench's (Yao et al., 2024).
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from playhead.experiments.review import PART_SIZE, Review, ReviewSpec
from playhead.importers.chat import from_messages
from playhead.inspector.diff import diff_runs
from playhead.inspector.findings import findings_of
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def view_of(messages):
    return RunView(from_messages(messages, "run"))


def airline_runs(data):
    """By task and trial: whether it passed, and the run."""
    records = read(data / "tau-bench" / "gpt-4o-airline.json")
    return {(r["task_id"], r["trial"]): (r["reward"] == 1, view_of(r["traj"])) for r in records}


def by_rules(view):
    return findings_of(view)["findings"]


class Reader:
    """Has a model read runs, as `why --model` does. A run that it fails to read has no finding."""

    def __init__(self, spec):
        self.spec, self.cost, self.runs, self.unread = spec, 0.0, 0, 0

    def __call__(self, view):
        review = Review(view, self.spec)
        self.runs += 1
        try:
            reading = review.read()
        except PlayheadError as error:
            if self.runs == 1:  # Most likely its name, address or key is wrong.
                raise SystemExit(str(error)) from None
            self.unread += 1
            return []
        finally:
            self.cost += review.spent
        self.unread += reading.done < len(reading.parts)
        return reading.hypotheses


def flagged(runs, *, passed, find=by_rules, limit=None):
    """How many of the passing or the failed runs have a finding, and how many there are."""
    views = sample([view for outcome, view in runs.values() if outcome == passed], limit)
    return sum(bool(find(view)) for view in views), len(views)


def sample(items, limit):
    return random.Random(0).sample(items, limit) if limit and limit < len(items) else items


def pairs(data, runs):
    for pair in read_lines(data / "tau-bench" / "pairs.jsonl"):
        yield [runs[pair["task_id"], pair[trial]][1] for trial in ("pass_trial", "fail_trial")]


def labelled_sets(data):
    """By name: each run's messages, and the index of the one that was labelled as the cause."""
    records = map(read, sorted((data / "who-and-when").glob("*/*.json")))
    sets = {"who-and-when": [(r["history"], int(r["mistake_step"])) for r in records]}
    for label in read_lines(data / "agentrx" / "labels.jsonl"):
        record = read(data / "agentrx" / label["file"])
        messages = record["traj"] if isinstance(record, dict) else record
        sets.setdefault(f"agentrx {label['domain']}", []).append(
            (messages, label["root_cause_index"])
        )
    return sets


def guess(messages, find):
    view = view_of(messages)
    findings = find(view)
    return view.steps[findings[0]["step"] - 1].extra.get("message") if findings else None


def share(count, total):
    return f"{count} of {total} ({count / total:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="measure this model's hypotheses, and not the rules")
    for name in ("--base-url", "--dialect", "--key-env"):
        parser.add_argument(name, help="as for `playhead why`")
    parser.add_argument("--part-size", type=int, default=PART_SIZE, help="in tokens")
    parser.add_argument("--max-cost", type=float, help="in dollars, for each run")
    parser.add_argument("--limit", type=int, help="take a seeded sample of each set")
    options = vars(parser.parse_args())
    data, limit = options.pop("data"), options.pop("limit")
    find = Reader(ReviewSpec(**options)) if options["model"] else by_rules
    for name in ("tau-bench", "who-and-when", "agentrx"):
        if not (data / name).is_dir():
            parser.error(f"{data} has no directory {name}")
    runs = airline_runs(data)
    print("tau-bench airline")
    print("  failed runs flagged: ", share(*flagged(runs, passed=False, find=find, limit=limit)))
    print("  passing runs flagged:", share(*flagged(runs, passed=True, find=find, limit=limit)))
    if find is by_rules:
        differing = [diff_runs(pair)["first_difference"] is not None for pair in pairs(data, runs)]
        print("  pairs in which diff finds a difference:", share(sum(differing), len(differing)))
    for name, whole in labelled_sets(data).items():
        labelled = sample(whole, limit)
        guesses = [(guess(messages, find), label) for messages, label in labelled]
        constant, hits = Counter(label for _, label in labelled).most_common(1)[0]
        print(name)
        print("  flagged:   ", share(sum(g is not None for g, _ in guesses), len(guesses)))
        print("  right step:", share(sum(g == label for g, label in guesses), len(guesses)))
        print(f"  always guessing message {constant}:", share(hits, len(guesses)))
    if find is not by_rules:
        print("not read to the end:", share(find.unread, find.runs))
        print(f"cost, where the price is known: ${find.cost:.2f}")


if __name__ == "__main__":
    main()
