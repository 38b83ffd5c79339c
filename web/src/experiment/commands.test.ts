import { expect, test } from "vitest";
import { parseCommand, specOf } from "./commands";

test("a suggested fork becomes a job", () => {
  const command = `playhead fork 7f3a --at 3 --drop '"a": "b"' --input @@ann -n 5 --baseline --check "not called('x')"`;
  expect(specOf(parseCommand(command))).toMatchObject({
    run: "7f3a",
    fork: { at: "3", drop: ['"a": "b"'], input: ["@ann"] },
    trials: 5,
    baseline: true,
    checks: ["not called('x')"],
  });
});

test("a flag that no form has is not dropped unseen", () => {
  expect(specOf(parseCommand("playhead fork 7f3a --at 3 --perturb all"))).toBeUndefined();
});
