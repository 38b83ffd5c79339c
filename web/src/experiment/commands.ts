// Reads the commands that Playhead itself writes.
import { FLAGS } from "../api/flags";
import type { JobSpec } from "../api/types";
import { shellWords } from "../ui/format";

export interface Parsed {
  name: string;
  runs: string[];
  flags: Record<string, string[] | undefined>;
}

const SWITCHES = ["baseline", "only-step", "recorded-turns"];

export function parseCommand(command: string): Parsed {
  const [, name = "", ...words] = shellWords(command);
  const parsed: Parsed = { name, runs: [], flags: {} };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const flag = /^--?(.*)/s.exec(word)?.[1];
    if (flag === undefined) parsed.runs.push(word);
    else {
      const value = SWITCHES.includes(flag) ? "" : (words.shift() ?? "");
      parsed.flags[flag] = [...(parsed.flags[flag] ?? []), value];
    }
  }
  return parsed;
}

/** The job of a `fork` or `blame`. There is none if it has a flag that no form has. */
export function specOf({ name, runs: [run], flags }: Parsed): JobSpec | undefined {
  if (!run || (name !== "fork" && name !== "blame")) return;
  const { at, n, check, judge, budget, against, baseline, allow, stub, ...rest } = flags;
  const { "only-step": only, "recorded-turns": fit, ...edits } = rest;
  if (!Object.keys(edits).every((flag) => flag in FLAGS)) return;
  // A single `@` names a file that the user is to write. Here they type into the form instead.
  const typed = Object.entries(edits).map(([flag, values = []]) => [
    flag,
    values.map((value) => value.replace(/^([\w.-]+=)?@(?:(@)|.*)/s, "$1$2")),
  ]);
  return {
    kind: name,
    run,
    fork: {
      ...Object.fromEntries(typed),
      at: at?.[0],
      allow,
      stub: stub?.map((pair) => pair.replace(/^([^=]*=)@@/, "$1@")),
      only_step: !!only,
      recorded_turns: !!fit,
    },
    trials: Number(n?.[0] ?? 1),
    checks: check,
    judge: judge?.[0],
    budget: budget && Number(budget[0]),
    against: against?.[0],
    baseline: !!baseline,
  };
}
