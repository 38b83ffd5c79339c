// Fills a form with what a job was asked, whoever started it and whatever was typed since.
import type { JobSpec, Line, Run, Trial } from "../api/types";
import type { OnSelect } from "../run/selection";
import { dropDrafts, replaceDrafts } from "../ui/fields";
import { shellWord } from "../ui/format";
import { draftKey, EDITS, type EditName, editsAt } from "./edits";

type Drafts = Record<string, string | undefined>;

interface Props {
  run: Run;
  lines: Line[];
  spec: JobSpec;
  trials: Trial[];
  onSelect: OnSelect;
  label?: string;
}

/** Absent for a job that a form cannot hold, since a part of it would be dropped unseen. */
export function RunAgain({ run, lines, spec, trials, onSelect, label }: Props) {
  const isBlame = spec.kind === "blame";
  const n = Number(spec.fork?.at) || trials[0]?.step; // A command may name the step.
  const line = isBlame ? undefined : lines.find((each) => each.n === n);
  const drafts = isBlame ? blameDrafts(run, spec) : line && forkDrafts(run, line, spec);
  if (!drafts || !hasFields(run, spec)) return null;
  function refill() {
    if (line) dropDrafts(`${run.id} ${line.n} typed `);
    replaceDrafts({ ...drafts, [`${run.id} checks`]: JSON.stringify(spec.checks ?? []) });
    replaceDrafts(turnDrafts(run, spec));
    if (spec.judge) replaceDrafts({ judge: spec.judge });
    const step = line && { step: `${line.n}` };
    onSelect({ job: undefined, drawer: undefined, draft: spec.kind ?? "fork", ...step });
  }
  return (
    <button type="button" onClick={refill}>
      {label ?? "Change and run again"}
    </button>
  );
}

function hasFields(run: Run, { fork = {}, sweep, perturb, max_cost }: JobSpec): boolean {
  const program = run.imported ? [] : fork.program;
  const ofCommands = [sweep, perturb, max_cost, fork.rerun, fork.dialect, fork.key_env, program];
  if (fork.say?.some((turn) => turn.includes("\n") || !turn.trim())) return false;
  return !ofCommands.flat().some(Boolean);
}

const policyDrafts = (place: string, { fork }: JobSpec): Drafts => ({
  [`${place} allow`]: JSON.stringify(fork?.allow ?? []),
  [`${place} stub`]: JSON.stringify(fork?.stub ?? []),
});

const turnDrafts = (run: Run, { fork }: JobSpec): Drafts => ({
  [`${run.id} turns`]: fork?.turns ?? "",
  [`${run.id} say`]: fork?.say?.join("\n") ?? "",
  [`${run.id} simulate_user`]: fork?.simulate_user ?? "",
  [`${run.id} goal`]: fork?.goal ?? "",
  [`${run.id} recorded_turns`]: fork?.recorded_turns ? "yes" : "",
});

const blameDrafts = (run: Run, spec: JobSpec): Drafts => ({
  ...policyDrafts(run.id, spec),
  [`${run.id} against`]: spec.against ?? undefined,
  [`${run.id} budget`]: spec.budget?.toString(),
});

function forkDrafts(run: Run, line: Line, spec: JobSpec): Drafts | undefined {
  const { fork = {} } = spec;
  const valuesOf = (name: EditName) => (name === "none" ? [] : [fork[name] ?? []].flat());
  const made = (Object.keys(EDITS) as EditName[]).filter((name) => valuesOf(name).length);
  const offered = ["describe", ...editsAt(line, !!fork.only_step)];
  if (!made.every((edit) => offered.includes(edit)) || (fork.base_url && !fork.model)) return;
  const typed = made.flatMap((edit) =>
    edit === "describe"
      ? valuesOf(edit).map((pair) => {
          const tool = pair.slice(0, pair.indexOf("="));
          return { edit, tool, value: pair.slice(tool.length + 1) };
        })
      : { edit: edit as EditName, tool: "", value: valuesOf(edit).join("\n") },
  );
  const place = `${run.id} ${line.n}`;
  return {
    ...policyDrafts(place, spec),
    ...Object.fromEntries(typed.map((each) => [`${draftKey(place, each)} sent`, each.value])),
    [`${draftKey(place, { edit: "model", tool: "" })} base`]: fork.base_url ?? "",
    [`${place} edit`]: made[0] ?? "none",
    [`${place} tool`]: typed.find((each) => each.tool)?.tool,
    [`${place} only`]: fork.only_step ? "yes" : "",
    [`${run.id} trials`]: spec.trials?.toString(),
    [`${run.id} baseline`]: spec.baseline ? "yes" : "",
    [`${run.id} program`]: fork.program?.map(shellWord).join(" "),
  };
}
