import { expect, test } from "vitest";
import {
  duration,
  exactMoney,
  money,
  percent,
  shellWord,
  shellWords,
  shortId,
  tokens,
} from "./format";

test.each([
  [0.4, "<1ms"],
  [999.4, "999ms"],
  [999.6, "1.0s"],
  [59_960, "1m00s"],
  [3_660_000, "1h01m"],
])("%d ms is %s", (ms, text) => expect(duration(ms)).toBe(text));

test("what is unknown or tiny is never shown as zero", () => {
  expect([tokens(null), money(null)]).toEqual(["unknown", "unknown"]);
  expect([money(0.00001), percent(0.004)]).toEqual(["<$0.0001", "<1%"]);
});

test("a cost can be told in full, and ids that start alike stay apart", () => {
  expect(exactMoney(0.00007185)).toBe("$0.00007185");
  expect(shortId("conversation-2027-001")).not.toBe(shortId("conversation-2027-002"));
});

test.each(["plain", "two words", "'a' in output", "$(rm x)", `it's "$HOME"`])(
  "%s stays one word on a command line",
  (word) => expect(shellWords(`--check ${shellWord(word)}`)).toEqual(["--check", word]),
);

test("a word that a shell would expand is in single quotes", () => {
  expect(shellWord("'$HOME'")).toBe(`''"'"'$HOME'"'"''`);
});
