// Which lines of a run are in sight, given what is folded and what is searched for.
import type { Line } from "../api/types";

export interface Row {
  line: Line;
  /** How many steps it holds, at any depth. */
  inside: number;
  open: boolean;
  /** It stands for itself and its neighbours, which are all plumbing or small processes. */
  isGroup?: boolean;
}

/** A process's exit status is an answer, as when `grep` finds nothing. */
const hasFailed = (line: Line) =>
  (line.status === "error" && !line.exit) || line.status === "blocked";

/** Also a tool that returned its error, and raised nothing. */
export const wentWrong = (line: Line) => hasFailed(line) || line.marks.includes("error result");

const standsOut = (line: Line) => hasFailed(line) || line.origin === "edited";

export const isCall = (line: Line) => ["model", "tool", "retrieval", "process"].includes(line.kind);

export class Tree {
  readonly byNumber = new Map<number, Line>();
  private readonly inside = new Map<number, number>();
  /** Steps that hold more than plumbing, and so start open. */
  private readonly notable = new Set<number>();
  /** For the first of some neighbours that hold only plumbing: how many lines they take. */
  private readonly groups = new Map<number, number>();

  constructor(readonly lines: Line[]) {
    for (const line of lines) this.byNumber.set(line.n, line);
    const hasCalls = lines.some(isCall);
    for (const line of lines.toReversed()) {
      if (line.parent === null) continue;
      this.inside.set(line.parent, this.holds(line.parent) + this.holds(line.n) + 1);
      const isPlumbing =
        line.kind === "http" || line.kind === "span" || this.isFrameworkState(line);
      if (!isPlumbing || standsOut(line) || this.notable.has(line.n) || !hasCalls) {
        this.notable.add(line.parent);
      }
    }
    if (hasCalls) this.findGroups((line) => this.isPlain(line));
    if (lines.some((line) => !line.is_small))
      this.findGroups((line) => line.is_small && line.kind === "process");
  }

  /** A tracer or a framework puts dozens of spans and states around an agent's few calls. */
  private isPlain(line: Line) {
    const isBare = line.kind === "span" && !this.notable.has(line.n);
    return (isBare || this.isFrameworkState(line)) && line.status === "ok" && !standsOut(line);
  }

  /** A graph keeps its state at each node. What the program itself keeps stays in sight. */
  isFrameworkState(line: Line) {
    return line.kind === "state" && line.is_small && !standsOut(line);
  }

  private findGroups(isPlain: (line: Line) => boolean) {
    for (let at = 0, first = this.lines[0]; first; first = this.lines[at]) {
      let end = at;
      for (let line = this.lines[end]; line?.parent === first.parent && isPlain(line); ) {
        end += this.holds(line.n) + 1;
        line = this.lines[end];
      }
      if (end - at > this.holds(first.n) + 1) this.groups.set(first.n, end - at);
      at = Math.max(end, at + 1);
    }
  }

  holds(n: number): number {
    return this.inside.get(n) ?? 0;
  }

  /** Innermost first. */
  ancestors(line: Line | undefined): Line[] {
    const found: Line[] = [];
    for (let at = this.parent(line); at; at = this.parent(at)) found.push(at);
    return found;
  }

  parent(line: Line | undefined): Line | undefined {
    return this.byNumber.get(line?.parent ?? 0);
  }

  /** `shown` are the steps that stay open whatever was chosen, as they lead to the selection. */
  rows(chosen: Map<number, boolean>, shown: number[], selected?: Line): Row[] {
    const rows: Row[] = [];
    const selectedAt = selected ? this.lines.indexOf(selected) : -1;
    for (let at = 0, line = this.lines[0]; line; line = this.lines[at]) {
      const size = this.groups.get(line.n) ?? 0;
      if (size && !chosen.has(line.n) && !(at < selectedAt && selectedAt < at + size)) {
        rows.push({ line, inside: size - 1, open: false, isGroup: true });
        at += size;
        continue;
      }
      const inside = this.holds(line.n);
      const open = shown.includes(line.n) || (chosen.get(line.n) ?? this.notable.has(line.n));
      rows.push({ line, inside, open });
      at += open ? 1 : inside + 1;
    }
    return rows;
  }

  /** The steps whose line has the words, and those in `found`, which have them anywhere. */
  matching(query: string, found: number[] = []): Row[] {
    const known = new Set(found);
    const wanted = query.toLowerCase().split(/\s+/);
    const fits = ({ kind, name, asked, answer, status, origin, marks, exit }: Line) => {
      const text = [kind, name, asked, answer, exit ?? status, origin, ...marks]
        .join(" ")
        .toLowerCase();
      return wanted.every((word) => text.includes(word));
    };
    return this.lines
      .filter((line) => known.has(line.n) || fits(line))
      .map((line) => ({ line, inside: 0, open: false }));
  }

  /** An error rises through the steps around it, so the one to open is the innermost. */
  firstFailure(): Line | undefined {
    let found: Line | undefined;
    for (const line of this.lines.filter(hasFailed)) {
      if (found && !this.ancestors(line).includes(found)) break;
      found = line;
    }
    return found;
  }
}
