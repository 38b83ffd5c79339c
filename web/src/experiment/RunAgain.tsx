// Fills a form with what a job was asked, whoever started it and whatever was typed since.
import type { JobSpec, Line, Run, Trial } from "../api/types";
import type { OnSelect } from "../run/selection";
import { replaceDrafts } from "../ui/fields";
import { shellWord } from "../ui/format";
import { EDITS, type EditName, editsAt } from "./edits";

type Drafts = Record<string, string | undefined>;

interface Props {
  run: Run;
  lines: Line[];
  spec: JobSpec;
  trials: Trial[];
  onSelect: OnSelect;
}

/** Absent for a job that a form cannot hold, since a part of it would be dropped unseen. */
export function RunAgain({ run, lines, spec, trials, onSelect }: Props) {
  const isBlame = spec.kind === "blame";
  const n = Number(spec.fork?.at) || trials[0]?.step; // A command may name the step.
  const line = isBlame ? undefined : lines.find((each) => each.n === n);
  const drafts = isBlame ? blameDrafts(run, spec) : line && forkDrafts(run, line, spec);
  if (!drafts || !hasFields(run, spec)) return null;
  function refill() {
    replaceDrafts({ ...drafts, [`${run.id} check`]: spec.checks?.[0] });
    if (spec.judge) replaceDrafts({ judge: spec.judge });
    const step = line && { step: `${line.n}` };
    onSelect({ job: undefined, drawer: undefined, draft: spec.kind ?? "fork", ...step });
  }
  return (
    <button type="button" onClick={refill}>
      Change and run again
    </button>
  );
}

function hasFields(run: Run, { fork = {}, checks, sweep, perturb, max_cost }: JobSpec): boolean {
  const program = run.imported ? [] : fork.program;
  const ofCommands = [sweep, perturb, max_cost, fork.rerun, fork.dialect, fork.key_env, program];
  const single = [checks, fork.allow, fork.stub, fork.describe];
  return !ofCommands.flat().some(Boolean) && single.every((values) => !values?.[1]);
}

const policyDrafts = (place: string, { fork }: JobSpec): Drafts => ({
  [`${place} allow`]: fork?.allow?.[0],
  [`${place} stub`]: fork?.stub?.[0],
});

const blameDrafts = (run: Run, spec: JobSpec): Drafts => ({
  ...policyDrafts(run.id, spec),
  [`${run.id} budget`]: spec.budget?.toString(),
});

function forkDrafts(run: Run, line: Line, spec: JobSpec): Drafts | undefined {
  const { fork = {} } = spec;
  const valuesOf = (name: EditName) => (name === "none" ? [] : [fork[name] ?? []].flat());
  const made = (Object.keys(EDITS) as EditName[]).filter((name) => valuesOf(name).length);
  const [edit = "none", ...others] = made;
  const isOffered = edit === "describe" || editsAt(line, !!fork.only_step).includes(edit);
  if (others.length || !isOffered || (fork.base_url && edit !== "model")) return undefined;
  const value = valuesOf(edit).join("\n");
  const tool = edit === "describe" ? value.slice(0, value.indexOf("=")) : "";
  const place = `${run.id} ${line.n}`;
  const subject = `${place} ${edit} ${tool}`;
  return {
    ...policyDrafts(place, spec),
    [`${place} edit`]: edit,
    [`${place} tool`]: tool || undefined,
    [`${place} only`]: fork.only_step ? "yes" : "",
    [subject]: undefined,
    [`${subject} sent`]: tool ? value.slice(tool.length + 1) : value,
    [`${run.id} trials`]: spec.trials?.toString(),
    [`${run.id} baseline`]: spec.baseline ? "yes" : "",
    [`${run.id} base`]: fork.base_url ?? "",
    [`${run.id} program`]: fork.program?.map(shellWord).join(" "),
  };
}
