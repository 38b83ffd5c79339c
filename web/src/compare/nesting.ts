// A comparison's rows come in order of start, which mixes agents that ran at the same time.
import type { DiffRow, Outline } from "../api/types";

export interface NestedRow extends DiffRow {
  depth: number;
}

/** Each row beneath that of the step around it, as the first run that has the step tells. */
export function nestRows(rows: DiffRow[], outlines: Outline[]): NestedRow[] {
  const parents = outlines.map(({ lines }) => new Map(lines.map((line) => [line.n, line.parent])));
  const places = outlines.map(
    (_, run) => new Map(rows.flatMap((row) => (row.steps[run] ? [[row.steps[run], row]] : []))),
  );
  const children = Map.groupBy(rows, ({ steps }) => {
    const run = steps.findIndex(Boolean);
    return places[run]?.get(parents[run]?.get(steps[run] ?? 0) ?? 0);
  });
  const inside = (row: DiffRow | undefined, depth: number) =>
    (children.get(row) ?? []).map((child) => ({ child, depth })).reverse();
  const nested: NestedRow[] = [];
  const todo = inside(undefined, 0);
  for (let next = todo.pop(); next; next = todo.pop()) {
    nested.push({ ...next.child, depth: next.depth });
    for (const each of inside(next.child, next.depth + 1)) todo.push(each);
  }
  return nested;
}

/** Rows of the list that take one line: a single row, or several that are the same in every run. */
export interface Stretch {
  start: number;
  length: number;
  depth: number;
}

const FEWEST_FOLDED = 3;

/** Folds what is the same, but not what leads to a difference, nor a stretch that is to be open. */
export function foldRows(rows: NestedRow[], isOpen: (stretch: Stretch) => boolean): Stretch[] {
  const matters = rows.map(() => false);
  let depth = 0; // From the end: a row that is shallower than this holds a difference.
  for (let at = rows.length - 1, row = rows[at]; row; row = rows[--at]) {
    matters[at] = !row.same || row.depth < depth;
    if (matters[at]) depth = row.depth;
  }
  const differs = matters.includes(true);
  const stretches: Stretch[] = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (!matters[start] && end < rows.length && !matters[end]) end++;
    const own = rows
      .slice(start, end)
      .map(({ depth }, at) => ({ start: start + at, length: 1, depth }));
    const depth = own.reduce((least, each) => Math.min(least, each.depth), Infinity);
    const whole = { start, length: own.length, depth };
    const isFolded = differs && own.length >= FEWEST_FOLDED && !isOpen(whole);
    for (const each of isFolded ? [whole] : own) stretches.push(each);
  }
  return stretches;
}
