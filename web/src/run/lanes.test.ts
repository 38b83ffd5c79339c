import { expect, test } from "vitest";
import { bandsOf, type Layout, ticks } from "./lanes";

test("a timeline's ticks fall on round times inside it", () => {
  expect(ticks({ start: 130, end: 1000 }, 5)).toEqual([200, 400, 600, 800, 1000]);
  expect(ticks({ start: 0, end: 300_000 }, 3)).toEqual([0, 120_000, 240_000]);
});

test("lanes grow thin until every agent fits, and each keeps room for its name", () => {
  const layout = { tracks: [12, 1, 8, 1].map((lanes) => ({ lanes })) } as Layout;
  expect(bandsOf(layout, 1000).height).toBe(22 * 20);
  const { tracks, lanes, height } = bandsOf(layout, 200);
  expect([tracks.map((each) => each.height), lanes.length, height]).toEqual([
    [96, 16, 64, 16],
    22,
    192,
  ]);
});
