import type { Run } from "../api/types";
import { editsOf, nest, telling } from "../runs/nesting";
import { runHref } from "../shell/route";
import { counted, moment, shortId } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Labels, Status } from "../ui/parts";
import { CompareButton, usePicked } from "./picking";

/** A run and its relatives, from which two or three are ticked to compare. */
export function ForkTree({ runs, current }: { runs: Run[]; current: string[] }) {
  const [picked, toggle] = usePicked(current);
  if (runs.length < 2) {
    return (
      <p className="note">
        This run has no forks. To make one, select a step and replay from there.
      </p>
    );
  }
  const oldestFirst = runs.toSorted((a, b) =>
    (a.started_at ?? "").localeCompare(b.started_at ?? ""),
  );
  return (
    <div className="forks">
      <ul aria-label="Forks">
        {nest(oldestFirst).map(({ run, depth }) => (
          <li key={run.id} className="entry" aria-current={current.includes(run.id)}>
            <input
              type="checkbox"
              aria-label={`Compare ${shortId(run.id)}`}
              checked={picked.includes(run.id)}
              onChange={() => toggle(run.id)}
            />
            <a
              className="line fixed"
              href={runHref(run.id)}
              style={{ paddingLeft: Math.min(depth, 8) * 16 }}
            >
              {run.parent && <Icon name="fork" />}
              <code>{shortId(run.id)}</code>
            </a>
            <code className="clip grow dim">{run.parent ? editsOf(run) : run.name}</code>
            <Labels values={telling(run)} />
            <Status status={run.status} />
            <span className="figure wide">{counted(run.step_count, "step")}</span>
            <span className="figure wide">{moment(run.started_at)}</span>
          </li>
        ))}
      </ul>
      <CompareButton picked={picked} />
    </div>
  );
}
