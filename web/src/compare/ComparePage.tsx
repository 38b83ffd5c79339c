import { type CSSProperties, useMemo } from "react";
import { withParams } from "../api/client";
import {
  useCapabilities,
  useDocument,
  useFamily,
  useOutlines,
  useStep,
  useTurn,
  versionOf,
} from "../api/queries";
import type { Diff, DiffRow, Outline, Run } from "../api/types";
import { editsOf, telling } from "../runs/nesting";
import { useCommands } from "../shell/commands";
import { amend, go, type Params, runHref } from "../shell/route";
import { Overview } from "../step/Overview";
import {
  clamp,
  counted,
  duration,
  money,
  number,
  shortId,
  tokens,
  totalTokens,
} from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { FailureMark, Labels, Mark, Status, Tabs } from "../ui/parts";
import { Await, Boundary } from "../ui/states";
import { AlignedRows } from "./AlignedRows";
import { Changes, LETTERS } from "./Changes";
import { ForkTree } from "./ForkTree";
import { nestRows } from "./nesting";
import { Ranking } from "./Ranking";

export function ComparePage({ ids, params }: { ids: string[]; params: Params }) {
  const query = useDocument<Diff>(withParams("diff", { run: ids }), {
    watch: (diff) => diff?.runs.some((run) => run.status === "running") && "runs",
  });
  const outlines = useOutlines(query.data?.runs ?? []);
  useTitle("Compare");
  return (
    <Await query={query}>
      {(diff) => (
        <Await query={outlines}>
          {(trees) => <Comparison diff={diff} outlines={trees} params={params} />}
        </Await>
      )}
    </Await>
  );
}

function Comparison(props: { diff: Diff; outlines: Outline[]; params: Params }) {
  const { diff, outlines, params } = props;
  const { runs } = diff;
  const ids = runs.map((run) => run.id);
  const rows = useMemo(() => nestRows(diff.rows, outlines), [diff, outlines]);
  const earliest = diff.rows[diff.first_difference ?? -1];
  const first = earliest ? rows.findIndex((row) => row.steps === earliest.steps) : null;
  const at = clamp(
    (Number.parseInt(params.row ?? "", 10) || (first ?? 0) + 1) - 1,
    0,
    rows.length - 1,
  );
  const row = rows[at];
  const family = useFamily(ids[0] ?? "");
  const differing = rows.flatMap((each, index) => (each.same ? [] : index));
  const choose = (index = at) => amend({ row: `${clamp(index, 0, rows.length - 1) + 1}` });
  const next = () => choose(differing.find((index) => index > at) ?? differing[0]);
  const previous = () => choose(differing.findLast((index) => index < at) ?? differing.at(-1));
  useCommands([
    { title: "Next row", keys: ["j", "ArrowDown"], run: () => choose(at + 1) },
    { title: "Previous row", keys: ["k", "ArrowUp"], run: () => choose(at - 1) },
    { title: "Next difference", keys: ["n", "e"], run: next },
    { title: "Previous difference", keys: ["p"], run: previous },
    {
      title: "Back to the first run",
      keys: ["Escape"],
      run: () => go(runHref(ids[0] ?? "", row?.steps[0])),
    },
  ]);

  return (
    <div className="page compare" style={{ "--runs": runs.length } as CSSProperties}>
      <div className="columns compare-heads">
        {runs.map((run, index) => (
          <Head
            key={index}
            run={run}
            letter={LETTERS[index]}
            delta={diff.deltas[index]}
            made={diff.commits[index]}
          />
        ))}
      </div>
      <Ranking
        diff={diff}
        onChoose={(to) => choose(rows.findIndex((each) => each.steps === to.steps))}
      />
      <AlignedRows rows={rows} at={at} first={first} onChoose={choose} />
      <div className="pane-head compare-bar">
        <b className="nowrap">
          {first === null
            ? "These runs took the same steps, with the same results."
            : `${number(differing.length)} of ${counted(rows.length, "step")} differ`}
        </b>
        {first !== null && (
          <>
            <button type="button" className="quiet" onClick={previous}>
              Previous <kbd>p</kbd>
            </button>
            <button type="button" className="quiet" onClick={next}>
              Next <kbd>n</kbd>
            </button>
          </>
        )}
        <LoneCalls rows={rows} onChoose={choose} />
        <code className="grow clip end dim">playhead diff {ids.join(" ")}</code>
      </div>
      {row && row.changes.length + row.set_aside.length > 0 && <Changes key={at} {...row} />}
      <div className="columns compare-steps">
        {row &&
          runs.map((run, column) => (
            <Side key={`${at} ${column}`} run={run} row={row} column={column} />
          ))}
      </div>
      {(family.data?.length ?? 0) > 1 && (
        <div className="drawer">
          <div className="pane-head">
            <Tabs
              label="Drawer"
              tabs={[{ id: "forks", title: "Forks", count: (family.data?.length ?? 1) - 1 }]}
              current={params.drawer}
              onChoose={(id) => amend({ drawer: params.drawer ? undefined : id })}
            />
          </div>
          {params.drawer && (
            <div className="drawer-body">
              <ForkTree runs={family.data ?? []} current={ids} />
            </div>
          )}
        </div>
      )}
    </div>
  );
}

/** The tools that some run never calls: most often, that is what the comparison is about. */
function LoneCalls({ rows, onChoose }: { rows: DiffRow[]; onChoose: (index: number) => void }) {
  const calls = rows.filter((row) => row.kind === "tool" || row.kind === "process");
  const lone = [...Map.groupBy(calls, (row) => row.name)].flatMap(([name, own]) => {
    const first = own[0] as DiffRow;
    const callers = LETTERS.filter((_, run) => own.some((row) => row.steps[run]));
    return callers.length < first.steps.length ? { name, first, callers } : [];
  });
  return (
    <>
      {lone.slice(0, 2).map(({ name, first, callers }) => (
        <button
          type="button"
          key={name}
          className="mark busy"
          onClick={() => onChoose(rows.indexOf(first))}
        >
          {name} is called only in {callers.join(", ")}
        </button>
      ))}
      {lone.length > 2 && (
        <span className="faint nowrap" title={lone.map((each) => each.name).join(", ")}>
          +{lone.length - 2}
        </span>
      )}
    </>
  );
}

const signed = (n: number | null | undefined, format: (n: number) => string) =>
  n ? ` (${n > 0 ? "+" : "−"}${format(Math.abs(n))})` : "";

function Head({
  run,
  letter,
  delta,
  made,
}: {
  run: Run;
  letter?: string;
  delta?: Diff["deltas"][number];
  made?: Diff["commits"][number];
}) {
  const { execute, own_files } = useCapabilities();
  const failures = useTurn(run).data?.failures;
  const total = totalTokens(run);
  const facts = [
    counted(run.step_count, "step"),
    total === null
      ? "tokens unknown"
      : `${tokens(total)} tokens${signed(delta && totalTokens(delta), tokens)}`,
    run.cache_read_tokens &&
      `${tokens(run.cache_read_tokens)} cached${signed(delta?.cache_read_tokens, tokens)}`,
    run.cache_write_tokens &&
      `${tokens(run.cache_write_tokens)} to cache${signed(delta?.cache_write_tokens, tokens)}`,
    run.cost_usd === null ? "cost unknown" : money(run.cost_usd) + signed(delta?.cost_usd, money),
    duration(run.duration_ms) + signed(delta?.duration_ms, duration),
  ];
  return (
    <div>
      <div className="line">
        <span className="letter">{letter}</span>
        <a className="clip run-name" href={runHref(run.id)}>
          {run.name || "Run"} <code className="faint">{shortId(run.id)}</code>
        </a>
        <Status status={run.status} isMuted={!!failures?.length} />
        <FailureMark categories={failures} />
        <span className="labels grow">
          <Labels values={telling(run)} />
        </span>
        {execute && own_files && !run.imported && (
          <a className="button quiet" href={runHref(run.id, null, { draft: "keep" })}>
            <Icon name="keep" /> Keep as a case
          </a>
        )}
      </div>
      <div className="dim clip">{facts.filter(Boolean).join(" · ")}</div>
      {made && (
        <div className="dim clip" title={made.commit}>
          commit <code>{made.commit.slice(0, 10)}</code>
          {made.uncommitted && " with uncommitted changes"}
        </div>
      )}
      {run.parent && (
        <div className="line dim" title={run.edits.join(" ")}>
          <Icon name="fork" /> <code className="clip">{run.edits.join(" ") || editsOf(run)}</code>
        </div>
      )}
    </div>
  );
}

function Side({ run, row, column }: { run: Run; row: DiffRow; column: number }) {
  const n = row.steps[column];
  const query = useStep(run.id, n, versionOf(run));
  if (n == null) return <p className="note">{LETTERS[column]} has no such step.</p>;
  return (
    <section className="pane-body" aria-label={`Step of ${LETTERS[column]}`} data-scrolls>
      <div className="line">
        <span className="letter">{LETTERS[column]}</span>
        <a href={runHref(run.id, n)}>step {n}</a>
        {row.agent && <span className="dim clip">of {row.agent}</span>}
        {run.parent && query.data && <Mark word={query.data.origin} />}
      </div>
      <Boundary>
        <Await query={query}>
          {(step) => <Overview step={step} onStep={(to) => go(runHref(run.id, to))} />}
        </Await>
      </Boundary>
    </section>
  );
}
