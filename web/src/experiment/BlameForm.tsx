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
  const budget = useDraft(`${run.id} budget`, "40");
  const { policy, policyFields } = usePolicy(run.id);
  const spec: JobSpec = {
    kind: "blame",
    run: run.id,
    fork: { ...policy, ...(talks && user) },
    checks,
    judge,
    budget: Number(budget[0]),
    ask: true,
  };
  return (
    <Launch spec={checks.length ? spec : null} verb="Start the search" onStarted={onStarted}>
      <p className="dim">
        The run is replayed from several steps, to find the one after which it always fails. Give a
        check that a good run passes and this one does not.
      </p>
      <div className="section">
        <div className="fields">
          <Field label="Most runs" draft={budget} numeric />
          {checkField}
        </div>
        {moreFields}
        {talks && turnFields}
        {policyFields}
      </div>
    </Launch>
  );
}
