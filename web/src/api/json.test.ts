import { expect, test } from "vitest";
import { compact, indented, jsonIn, jsonOf, parseDocument, spaced } from "./json";

test.each([
  '{"price":89.0}',
  "[12345678901234567890,1e3,-0]",
  '{"b":1,"2":2,"1":3}',
  String.raw`["a \"quoted\" {word}, \\",{},[],null,true]`,
])("%s is read and written back as it was", (text) => {
  expect(jsonOf(jsonIn(text))).toBe(text);
  expect(compact(indented(text))).toBe(text);
});

test.each(["89", '"text"', "{broken", ""])("%s holds no list or object", (text) => {
  expect(jsonIn(text)).toBeUndefined();
});

test("a document keeps the spelling of a program's values, and not of Playhead's figures", () => {
  const text = '{"ms":2.0,"steps":[{"output":{"a":2.0,"b":NaN}}]}';
  const document = parseDocument<{ ms: number; steps: unknown[] }>(text, "runs/a");
  expect(document.ms).toBe(2);
  expect(jsonOf(document.steps)).toBe('[{"output":{"a":2.0,"b":NaN}}]');
});

test("a job's result is a tally of plain numbers", () => {
  expect(parseDocument('{"result":{"rate":1.0}}', "jobs/a")).toEqual({ result: { rate: 1 } });
});

test("laying out changes nothing inside a string", () => {
  expect(spaced('{"a:b,c":[1,2]}')).toBe('{"a:b,c": [1, 2]}');
  expect(indented('{"a":[1],"b":{}}')).toBe('{\n  "a": [\n    1\n  ],\n  "b": {}\n}');
});

test("a cause's tallies are figures", () => {
  const job = parseDocument('{"result":{"before":{"interval":[0.0,0.49]}}}', "jobs/1");
  expect(job).toEqual({ result: { before: { interval: [0, 0.49] } } });
});
