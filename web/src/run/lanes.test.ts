import { expect, test } from "vitest";
import { ticks } from "./lanes";

test("a timeline's ticks fall on round times inside it", () => {
  expect(ticks({ start: 130, end: 1000 }, 5)).toEqual([200, 400, 600, 800, 1000]);
  expect(ticks({ start: 0, end: 300_000 }, 3)).toEqual([0, 120_000, 240_000]);
});
