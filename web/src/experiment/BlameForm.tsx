import type { JobSpec, Run } from "../api/types";
import { Field, useDraft } from "../ui/fields";
import { Launch } from "./Launch";
import { useCheck, usePolicy, useTurns } from "./options";

interface Props {
  run: Run;
  /** Whether it has turns of a user's. */
  talks: boolean;
  onStarted: (job: string) => void;
}

export function BlameForm({ run, talks, onStarted }: Props) {
  const { user, turnFields } = useTurns(run.id, { hasScript: false });
  const { checks, judge, checkField, moreFields } = useCheck(run.id);
  const budget = useDraft(`${run.id} budget`, "80");
  const against = useDraft(`${run.id} against`, "");
  const { policy, policyFields } = usePolicy(run.id);
  const spec: JobSpec = {
    kind: "blame",
    run: run.id,
    fork: { ...policy, ...(talks && user) },
    checks,
    judge,
    budget: Number(budget[0]),
    against: against[0].trim() || null,
    ask: true,
  };
  return (
    <Launch spec={checks.length ? spec : null} verb="Start the search" onStarted={onStarted}>
      <p className="dim">
        The model is asked again with parts of its input changed, to find the smallest one that
        decides the failure. Give a check that a good run passes and this one does not.
      </p>
      <div className="section">
        <div className="fields">
          <Field label="Most runs" draft={budget} numeric />
          {checkField}
          <Field label="A passing run (optional)" draft={against} />
        </div>
        {moreFields}
        {talks && turnFields}
        {policyFields}
      </div>
    </Launch>
  );
}
