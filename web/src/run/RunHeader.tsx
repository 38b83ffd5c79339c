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

export const LEVELS: Record<string, string> = {
  sandbox: "It ran in the full sandbox, where all code sees private files.",
  enforced: "The kernel held back every way out. Only Python’s file functions wrote private files.",
  "in-process": "Only Python’s own hooks held it back, so no other new process could run.",
};

interface Props {
  run: Run;
  sandbox: Outline["sandbox"];
  files: Outline["files"];
  /** How many findings it has. */
  found: number | undefined;
  /** Opens a tab of the drawer. */
  onOpen: (drawer: string) => void;
  children: ReactNode;
}

export function RunHeader({ run, sandbox, files, found = 0, onOpen, children }: Props) {
  const { own_files } = useCapabilities(); // On a team server, every run came as a bundle.
  const written = files.map((file) => file.path).join(", ");
  const total = totalTokens(run);
  const usage = [
    total === null ? "tokens unknown" : `${tokens(total)} tokens${cacheNote(run)}`,
    run.cost_usd === null ? "cost unknown" : money(run.cost_usd),
  ];
  const session = run.session && <a href={href(["session", run.session])}>session {run.session}</a>;
  const facts = [
    run.user && `user ${run.user}`,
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
          <button type="button" className="mark warn" onClick={() => onOpen("findings")}>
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
            <span className="nowrap" title={LEVELS[sandbox]}>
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
          <button type="button" className="link" onClick={() => onOpen("files")}>
            Wrote {counted(files.length, "file")}
          </button>
          : <code>{written}</code>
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
