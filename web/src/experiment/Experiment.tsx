import type { Line, Run } from "../api/types";
import type { OnSelect, Selection } from "../run/selection";
import type { Tree } from "../run/tree";
import { draftsEdition } from "../ui/fields";
import { Icon, IconButton, type IconName } from "../ui/Icon";
import { Boundary } from "../ui/states";
import { BlameForm } from "./BlameForm";
import { ForkForm } from "./ForkForm";
import { JobView } from "./JobView";
import { KeepForm } from "./KeepForm";
import { hasTurns } from "./options";

interface Props {
  run: Run;
  tree: Tree;
  hasProgram: boolean;
  line: Line;
  selection: Selection;
  onSelect: OnSelect;
}

function takeFocus(pane: HTMLElement | null) {
  (pane?.querySelector("input") ?? pane)?.focus();
}

/** Stands in the step's place, in the one colour that means that something executes. */
export function Experiment(props: Props) {
  const { run, line, onSelect } = props;
  const { draft, job } = props.selection;
  const onStarted = (id: string) => onSelect({ job: id, draft: undefined });
  const headings: Record<string, [IconName, string]> = {
    job: ["play", "Job"],
    blame: ["target", "Find the cause"],
    keep: ["keep", "Keep as a case"],
  };
  const kind = job ? "job" : (draft ?? "");
  const [icon, title] = headings[kind] ?? ["fork", `Replay from step ${line.n}`];
  return (
    <section ref={takeFocus} className="pane experiment" aria-label={title} tabIndex={-1}>
      <div className="pane-head experiment-head">
        <Icon name={icon} />
        <h2>{title}</h2>
        <span className="dim clip grow">{job ?? (headings[kind] ? run.name : line.name)}</span>
        <IconButton
          icon="close"
          label="Back to the step"
          onClick={() => onSelect({ draft: undefined, job: undefined })}
        />
      </div>
      <Boundary key={`${kind} ${draftsEdition()}`}>
        {job && (
          <JobView key={job} id={job} run={run} lines={props.tree.lines} onSelect={onSelect} />
        )}
        {kind === "blame" && (
          <BlameForm run={run} talks={hasTurns(props.tree.lines)} onStarted={onStarted} />
        )}
        {kind === "keep" && <KeepForm run={run} />}
        {!headings[kind] && <ForkForm {...props} onStarted={onStarted} />}
      </Boundary>
    </section>
  );
}
