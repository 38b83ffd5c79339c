import { expect, test } from "vitest";
import { holds, patternOf } from "./Marked";

test.each([
  ["refund", "It was Refunded.", true],
  ["fund", "It was refunded.", false],
  ["cafe", "Un café", true],
  ["a-17", "order A 17", true],
  ["a-17", "order A-170", false],
  ['"was lost"', "lost, it was", false],
  ["退款", "订单的退款", true],
  ["(.*", "anything", false],
])("%s in %s: %s", (query, text, found) => expect(holds(text, patternOf(query))).toBe(found));
