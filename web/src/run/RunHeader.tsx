import type { ReactNode } from "react";
import { useCapabilities } from "../api/queries";
import type { Outline, Run } from "../api/types";
import { editsOf, telling } from "../runs/nesting";
import { href, runHref } from "../shell/route";
import {
  cacheNote,
  counted,
  duration,
  moment,
  money,
  shortId,
  tokens,
  totalTokens,
  whyUnknown,
} from "../ui/format";
import { Icon } from "../ui/Icon";
import { Labels, Status } from "../ui/parts";

interface Props {
  run: Run;
  sandbox: Outline["sandbox"];
  files: Outline["files"];
  /** How many findings it has. */
  found: number | undefined;
  onFindings: () => void;
  children: ReactNode;
}

export function RunHeader({ run, sandbox, files, found = 0, onFindings, children }: Props) {
  const { own_files } = useCapabilities(); // On a team server, every run came as a bundle.
  const written = files.map((file) => file.path).join(", ");
  const total = totalTokens(run);
  const usage = [
    total === null ? "tokens unknown" : `${tokens(total)} tokens${cacheNote(run)}`,
    run.cost_usd === null ? "cost unknown" : money(run.cost_usd),
  ];
  const session = run.session && <a href={href(["session", run.session])}>session {run.session}</a>;
  const facts = [
    moment(run.started_at),
    counted(run.step_count, "step"),
    duration(run.duration_ms),
    ...(run.step_count ? usage : []),
    run.imported && (own_files || run.imported !== "bundle") && `imported from ${run.imported}`,
  ];
  return (
    <header className="run-header">
      <div className="line">
        <h1 className="clip">{run.name || "Run"}</h1>
        <code className="dim">{shortId(run.id)}</code>
        <Status status={run.status} isMuted={found > 0} />
        {found > 0 && (
          <button type="button" className="mark warn" onClick={onFindings}>
            <Icon name="warning" /> {counted(found, "finding")}
          </button>
        )}
        <span className="dim clip grow">
          <span title={whyUnknown(run.cost_usd)}>{facts.filter(Boolean).join(" · ")}</span>
          {!run.parent && (
            <>
              {session && " · "}
              {session} <Labels values={run.labels} />
            </>
          )}
        </span>
        {children}
      </div>
      {run.parent && (
        <div className="line dim">
          <span className="nowrap">
            Fork of <a href={runHref(run.parent.run, run.parent.step)}>{shortId(run.parent.run)}</a>
          </span>
          <code className="clip grow" title={run.edits.join(" ")}>
            {run.edits.join(" ") || editsOf(run)}
          </code>
          {sandbox && (
            <span className="nowrap" title="The level of the sandbox that it ran in">
              level: {sandbox}
            </span>
          )}
          <span className="labels">
            <Labels values={telling(run)} />
          </span>
          <span className="nowrap">{session}</span>
        </div>
      )}
      {files.length > 0 && (
        <div className="dim clip" title={written}>
          Wrote {counted(files.length, "file")}: <code>{written}</code>
        </div>
      )}
      {[run.reason, ...run.problems].filter(Boolean).map((text) => (
        <div
          key={text}
          className={`clip ${run.status === "error" ? "bad" : "warn"}`}
          title={text ?? ""}
        >
          {text}
        </div>
      ))}
    </header>
  );
}
