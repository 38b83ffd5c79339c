// Lays a run out for the timeline: a track for each agent, with a lane for each call in flight.
import type { Line } from "../api/types";
import { isCall, type Tree } from "./tree";

export interface Extent {
  start: number;
  end: number;
}

interface Bar extends Extent {
  line: Line;
  lane: number;
}

interface Track {
  name: string;
  lanes: number;
  /** When the agent was at work. */
  spans: Extent[];
}

export interface Layout {
  tracks: Track[];
  /** By start. */
  bars: Bar[];
  extents: Map<number, Extent>;
  length: number;
}

const MOST_LANES = 40; // In one track.
const [TALLEST, THINNEST, NAMED] = [20, 4, 16]; // Pixels: a lane's range, and a track's least.

export const hasTimes = (tree: Tree) =>
  tree.lines.every((line) => line.start_ms !== null) && tree.lines.some((l) => l.duration_ms);

/** Without `byTime`, each call takes one unit, in the order in which they began. */
export function layOut(tree: Tree, byTime: boolean): Layout {
  const hasCalls = tree.lines.some(isCall);
  const drawn = tree.lines
    .filter((line) => isDrawn(tree, line, hasCalls))
    .sort((a, b) => a.n - b.n);
  const extents = byTime ? inTime(tree) : inOrder(tree, drawn);
  const extentOf = (line: Line) => extents.get(line.n) ?? { start: 0, end: 0 };
  const agentOf = new Map<number, Line | undefined>();
  // Where a run names no agents, its outermost spans stand for them.
  const hasAgents = tree.lines.some((line) => line.kind === "agent");
  for (const line of tree.lines) {
    const leads = hasAgents ? line.kind === "agent" : line.kind === "span" && !line.depth;
    agentOf.set(line.n, leads ? line : agentOf.get(line.parent ?? 0));
  }
  const tracks: Track[] = [];
  const bars: Bar[] = [];
  let lanes = 0;
  for (const [name, lines] of Map.groupBy(drawn, (line) => agentOf.get(line.n)?.name ?? "")) {
    const busyUntil: number[] = [];
    for (const line of lines) {
      const extent = extentOf(line);
      const free = busyUntil.findIndex((end) => end <= extent.start + 0.01);
      const lane = Math.min(free < 0 ? busyUntil.length : free, MOST_LANES - 1);
      busyUntil[lane] = extent.end;
      bars.push({ ...extent, line, lane: lanes + lane });
    }
    const agents = new Set(lines.flatMap((line) => agentOf.get(line.n) ?? []));
    tracks.push({
      name,
      lanes: busyUntil.length,
      spans: [...agents].map(extentOf),
    });
    lanes += busyUntil.length;
  }
  const length = [...extents.values()].reduce((most, each) => Math.max(most, each.end), 0);
  return {
    tracks,
    bars: bars.sort((a, b) => a.start - b.start),
    extents,
    length: length || 1,
  };
}

export interface Band {
  top: number;
  height: number;
}

export interface Bands {
  tracks: Band[];
  lanes: Band[];
  height: number;
}

/** Where each track and lane lies. Lanes grow thin, so that every agent fits in `room` if it can. */
export function bandsOf({ tracks }: Layout, room: number): Bands {
  const heightsAt = (pitch: number) => tracks.map(({ lanes }) => Math.max(lanes * pitch, NAMED));
  let pitch = TALLEST;
  while (pitch > THINNEST && heightsAt(pitch).reduce((a, b) => a + b, 0) > room) pitch--;
  const bands: Bands = { tracks: [], lanes: [], height: 0 };
  heightsAt(pitch).forEach((height, index) => {
    const [top, count] = [bands.height, tracks[index]?.lanes ?? 1];
    const each = Math.floor(height / count);
    bands.tracks.push({ top, height });
    for (let at = 0; at < count; at++) bands.lanes.push({ top: top + at * each, height: each });
    bands.height += height;
  });
  return bands;
}

function isDrawn(tree: Tree, line: Line, hasCalls: boolean): boolean {
  if ((line.kind === "span" || line.kind === "state") && hasCalls) return false;
  if (line.kind === "agent" || line.kind === "span") return !tree.holds(line.n);
  return line.kind !== "http" || !["tool", "retrieval"].includes(tree.parent(line)?.kind ?? "");
}

function inTime({ lines }: Tree): Map<number, Extent> {
  const ends = lines.map((line) => (line.start_ms ?? 0) + (line.duration_ms ?? 0));
  const last = ends.reduce((a, b) => Math.max(a, b), 0);
  return new Map(
    lines.map((line, at) => [
      line.n,
      { start: line.start_ms ?? 0, end: line.status === "incomplete" ? last : (ends[at] ?? 0) },
    ]),
  );
}

function inOrder(tree: Tree, drawn: Line[]): Map<number, Extent> {
  const extents = new Map(drawn.map((line, at) => [line.n, { start: at, end: at + 1 }]));
  for (const line of tree.lines.toReversed()) {
    const own = extents.get(line.n);
    if (!own || line.parent === null) continue;
    const { start, end } = extents.get(line.parent) ?? own;
    extents.set(line.parent, { start: Math.min(start, own.start), end: Math.max(end, own.end) });
  }
  return extents;
}

/** The bar under a point or nearest to it. One in the same lane wins if it is within `slack`. */
export function barAt(bars: Bar[], at: number, lane: number, slack: number): Bar | undefined {
  let best: Bar | undefined;
  let least = Infinity;
  for (const bar of bars) {
    const away = Math.max(bar.start - at, at - bar.end, 0);
    // A call too short to be hit exactly wins over its long neighbour.
    const isTiny = bar.end - bar.start < slack && away <= slack;
    const score = away + (bar.lane === lane ? 0 : 2 * slack) - (isTiny ? slack : 0);
    if (score <= least) [best, least] = [bar, score];
  }
  return best;
}

/** Round numbers in a range, about `count` of them. */
export function ticks({ start, end }: Extent, count: number, least = 0): number[] {
  const rough = Math.max((end - start) / Math.max(count, 1), least);
  const unit = rough >= 60_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  const found = [];
  for (let at = Math.ceil(start / step); at * step <= end; at++) found.push(at * step);
  return found;
}
