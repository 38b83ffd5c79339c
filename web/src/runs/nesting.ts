import type { Run } from "../api/types";

export interface Nested {
  run: Run;
  depth: number;
  /** Its forks that are left out. */
  more: number;
}

/** Forks under their parent, where that is among the runs, with at most `most` under each. */
export function nest(runs: Run[], most = Infinity): Nested[] {
  const ids = new Set(runs.map((run) => run.id));
  const forks = Map.groupBy(runs, (run) => run.parent?.run);
  const seen = new Set<string>();
  const rows: Nested[] = [];
  function add(run: Run, depth: number, shown: boolean) {
    if (seen.has(run.id)) return;
    seen.add(run.id);
    const own = forks.get(run.id) ?? [];
    if (shown) rows.push({ run, depth, more: Math.max(own.length - most, 0) });
    for (const [index, fork] of own.entries()) add(fork, depth + 1, shown && index < most);
  }
  for (const run of runs) if (!ids.has(run.parent?.run ?? "")) add(run, 0, true);
  for (const run of runs) add(run, 0, true); // An imported run may claim to be its own ancestor.
  return rows;
}

/** Where a fork left its parent, and what it changed. */
export const editsOf = ({ parent, edits }: Run) =>
  [parent?.step && `at ${parent.step}`, edits.join(" ") || "with no edit"]
    .filter(Boolean)
    .join(" ");

/** A run's labels where room is short. A trial's job is only an id. */
export const telling = ({ parent, labels }: Run) =>
  Object.fromEntries(Object.entries(labels).filter(([name]) => !parent || name !== "job"));
