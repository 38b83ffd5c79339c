import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, runPath } from "../api/client";
import { useClient, useTurn } from "../api/queries";
import type { Kept, Run } from "../api/types";
import { Field, useDraft } from "../ui/fields";
import { shellWord } from "../ui/format";
import { Icon } from "../ui/Icon";
import { CommandLine, Mark } from "../ui/parts";
import { Notice, Problem, Prose } from "../ui/states";
import { useCheck } from "./options";

export function KeepForm({ run }: { run: Run }) {
  const client = useClient();
  const name = useDraft(`${run.id} name`, "");
  // A trial is kept for what its checks found.
  const tried = useTurn(run).data?.checks ?? [];
  const { checks, judge, checkField, moreFields } = useCheck(run.id, tried);
  const rerun = useDraft(`${run.id} rerun`, "");
  const isEdited = run.edits.some((flag) => /--(result|error) /.test(flag));
  const [replaced, setReplaced] = useState<string>(); // The name whose case may be replaced.
  const body = {
    name: name[0].trim(),
    accept: replaced === name[0],
    checks,
    judge: judge ?? null,
    rerun: isEdited ? rerun[0].split(/[\s,]+/).filter(Boolean) : [],
  };
  const keep = useMutation({
    mutationFn: (_: string) => client.post<Kept>(`${runPath(run.id)}/case`, body),
  });
  const isTaken =
    keep.error instanceof ApiError &&
    !!keep.error.hint?.includes("--accept") &&
    keep.variables === name[0];
  const flags = Object.entries({
    name: [body.name || "NAME"],
    check: body.checks,
    judge: body.judge ? [body.judge] : [],
    rerun: body.rerun,
  }).flatMap(([flag, values]) => values.map((value) => `--${flag} ${shellWord(value)}`));
  return (
    <>
      <div className="pane-body" data-scrolls>
        <p className="dim">
          A case is this recording, redacted, as a file in your repository.{" "}
          <code>playhead test</code> replays it and applies the check.
        </p>
        <Field label="Name" draft={name} placeholder="no-double-refund" />
        {checkField}
        {moreFields}
        {isEdited && (
          <>
            <Field label="Tools that the case really runs" draft={rerun} />
            <p className="dim">
              This fork edits a result. The case does not test that tool unless you name it here.
            </p>
          </>
        )}
        {keep.data && <Outcome kept={keep.data} />}
      </div>
      <div className="launch">
        {keep.error && <Problem error={keep.error} inline />}
        {(isTaken || body.accept) && (
          <label className="line">
            <input
              type="checkbox"
              checked={body.accept}
              onChange={({ target }) => setReplaced(target.checked ? name[0] : undefined)}
            />
            Replace that case’s recording, as <code>--accept</code> does
          </label>
        )}
        <CommandLine
          command={`playhead keep ${run.id} ${flags.join(" ")}${body.accept ? " --accept" : ""}`}
        />
        <div className="line">
          <span className="grow" />
          <button
            type="button"
            className="execute primary"
            disabled={!body.name || keep.isPending}
            onClick={() => keep.mutate(name[0])}
          >
            <Icon name="keep" /> Save the case
          </button>
        </div>
      </div>
    </>
  );
}

function Outcome({ kept }: { kept: Kept }) {
  const { trial, untested } = kept;
  const redacted = Object.entries(kept.redacted).map(([kind, count]) => `${kind} (${count})`);
  const isSound = trial.status === "passed" && kept.verdict === "passed" && !untested.length;
  return (
    <Notice tone={isSound ? "good" : "warn"}>
      <p>
        Saved as <code>{kept.path}</code>.
      </p>
      <p className="line">
        Tried once, offline: <Mark word={trial.status} />
      </p>
      {kept.checks.length > 0 && (
        <ul aria-label="Checks on this recording">
          {kept.checks.map(({ check, verdict, reason }, at) => (
            <li key={at} title={reason ?? undefined}>
              <Mark word={verdict} /> <code>{check}</code>
            </li>
          ))}
        </ul>
      )}
      {trial.report && <p className="lines mono">{trial.report}</p>}
      {kept.notes.map((note) => (
        <p key={note} className="lines">
          <Prose text={note} />
        </p>
      ))}
      {redacted.length > 0 && <p className="dim">Redacted: {redacted.join(", ")}.</p>}
    </Notice>
  );
}
