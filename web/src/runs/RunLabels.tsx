import type { Run, Turn } from "../api/types";
import { Labels } from "../ui/parts";
import { telling } from "./nesting";

/** A run's labels, with what it was in its experiment. `turn` is missing until it has loaded. */
export function RunLabels({ run, turn }: { run: Run; turn: Turn | undefined }) {
  const labels = telling(run);
  // With no check, a trial has passed merely by ending, which its status says already.
  const isUnchecked = turn ? turn.trial?.checks.length === 0 : !!run.parent && "job" in run.labels;
  if (isUnchecked) delete labels.check;
  return (
    <>
      {turn?.trial?.arm === "baseline" && (
        <span className="mark label" title="Run with no edit, to measure the edit against.">
          baseline
        </span>
      )}
      <Labels values={labels} />
    </>
  );
}
