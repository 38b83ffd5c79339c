import { useMemo, useState } from "react";
import { useCapabilities, useDocument, useHits, useTurn } from "../api/queries";
import type { Run, RunList } from "../api/types";
import { CompareButton, usePicked } from "../compare/picking";
import { useCommands } from "../shell/commands";
import { amend, compareHref, go, href, type Params, runHref } from "../shell/route";
import {
  clamp,
  counted,
  duration,
  moment,
  money,
  number,
  shortId,
  tokens,
  totalTokens,
  whyUnknown,
} from "../ui/format";
import { useAfter, useRows, useSettled, useTitle } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Marked, patternOf, Sought } from "../ui/Marked";
import { CommandLine, FailureMark, Labels, Status } from "../ui/parts";
import { Await, Empty, Problem } from "../ui/states";
import {
  activeFilters,
  clearFilters,
  Filters,
  filterFlags,
  SameCommand,
  useFiltered,
} from "./Filters";
import { editsOf, type Nested, nest, telling } from "./nesting";

const ROW_HEIGHT = 30;
const FORKS_SHOWN = 4;
const MOST_COUNTED = 100_000; // The server counts only one further.
const LONG = 1000; // Steps. Reading such a run must not hold up one that is being opened.

export function RunsPage({ params }: { params: Params }) {
  const query = useDocument<RunList>(useFiltered("runs", params), { watch: "runs", keep: true });
  const [picked, toggle] = usePicked();
  const text = useSettled(params.text?.trim());
  const sought = useMemo(() => patternOf(text), [text]);
  useTitle("Runs");
  useCommands([
    {
      title: "Compare the ticked runs",
      keys: ["c"],
      run: () => go(compareHref(picked)),
      when: picked.length > 1,
    },
    { title: "Clear the filters", run: clearFilters },
  ]);
  if (query.data?.total === 0) return <NoRuns />;
  return (
    <div className="page">
      <Filters params={params}>
        <CompareButton picked={picked} />
      </Filters>
      <Await query={query}>
        {(list) =>
          list.runs.length ? (
            <>
              {query.error && <Problem error={query.error} inline />}
              <Sought value={sought}>
                <Table runs={list.runs} text={text} picked={picked} onPick={toggle} />
              </Sought>
              <Footer list={list} params={params} />
            </>
          ) : (
            <NoMatch params={params} hidden={list.total} />
          )
        }
      </Await>
    </div>
  );
}

function NoRuns() {
  const { version, own_files } = useCapabilities();
  if (version && !own_files) {
    return (
      <Empty title="No runs are here yet.">
        <p className="dim">They appear as they are sent. From where you recorded one:</p>
        <CommandLine command="playhead push last" />
      </Empty>
    );
  }
  return (
    <Empty title="No runs have been recorded here yet.">
      <p className="dim">Record your agent as it is. The run appears here as it goes.</p>
      <CommandLine command="playhead run agent.py" />
      <p className="dim">Or record a sample, with no key and no network:</p>
      <CommandLine command="playhead demo" />
      <p className="dim">Or open a trace from another tool:</p>
      <CommandLine command="playhead import trace.json" />
    </Empty>
  );
}

function NoMatch({ params, hidden }: { params: Params; hidden: number }) {
  return (
    <Empty title="No run matches.">
      <p className="dim">
        <code>{filterFlags(params)}</code> hides {counted(hidden, "run")}. Names must match in full.
      </p>
      <button type="button" onClick={clearFilters}>
        Clear the filters
      </button>
    </Empty>
  );
}

function Footer({ list, params }: { list: RunList; params: Params }) {
  const { runs, matching, total } = list;
  const limit = Math.min(runs.length * 5, 10_000);
  return (
    <footer className="footer">
      {activeFilters(params).length > 0 &&
        `${number(runs.length)}${matching > runs.length ? "+" : ""} of `}
      {total > MOST_COUNTED ? `${number(MOST_COUNTED)}+ runs` : counted(total, "run")}
      {matching > runs.length && limit > runs.length && (
        <button type="button" className="link" onClick={() => amend({ limit: `${limit}` })}>
          These are the newest {number(runs.length)}. Show more
        </button>
      )}
      <SameCommand name="list" params={params} />
    </footer>
  );
}

let lastCursor: string | undefined; // So that coming back from a run finds the place again.

function Table({
  runs,
  text,
  picked,
  onPick,
}: {
  runs: Run[];
  /** What was searched for. */
  text: string | undefined;
  picked: string[];
  onPick: (id: string) => void;
}) {
  const rows = useMemo(() => nest(runs, FORKS_SHOWN), [runs]);
  const [cursor, setCursor] = useState(lastCursor);
  const at = Math.max(
    rows.findIndex((row) => row.run.id === cursor),
    0,
  );
  const list = useRows(rows.length, ROW_HEIGHT, at);
  const id = rows[at]?.run.id ?? "";
  const move = (by: number) => setCursor(rows[clamp(at + by, 0, rows.length - 1)]?.run.id);
  function open(run: string) {
    lastCursor = run;
    go(runHref(run, null, { find: text }));
  }
  useCommands([
    { title: "Next run", keys: ["j", "ArrowDown"], run: () => move(1) },
    { title: "Previous run", keys: ["k", "ArrowUp"], run: () => move(-1) },
    { title: "Open the run", keys: ["Enter"], run: () => open(id) },
    { title: "Tick the run, to compare it", keys: ["x"], run: () => onPick(id) },
  ]);
  const hasPeople = runs.some((run) => run.session || run.user);

  return (
    <div className={hasPeople ? "runs" : "runs no-people"}>
      <div className="run-row table-head heading">
        <span />
        <span>Status</span>
        <span>Run</span>
        <span>{text ? "Found" : "Asked, or changed"}</span>
        <span className="people">User, session</span>
        {["Steps", "Tokens", "Cost", "Time", "Started"].map((title) => (
          <span key={title} className="end">
            {title}
          </span>
        ))}
      </div>
      <div ref={list.ref} className="rows">
        <ul aria-label="Runs" style={{ height: list.height }}>
          {list.items.map(({ index, style }) => {
            const row = rows[index] as Nested;
            const { id } = row.run;
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the row holds a link, and Enter opens it
              <li
                key={id}
                className="row run-row"
                style={style}
                aria-current={index === at}
                onClick={({ target }) => {
                  lastCursor = id;
                  if (!(target as Element).closest("a, label")) open(id);
                }}
              >
                <label className="tick">
                  <input
                    type="checkbox"
                    aria-label={`Compare ${shortId(id)}`}
                    checked={picked.includes(id)}
                    onChange={() => onPick(id)}
                  />
                </label>
                <Cells {...row} text={text} />
              </li>
            );
          })}
        </ul>
      </div>
    </div>
  );
}

function Figure({ text, title }: { text: string; title?: string }) {
  return (
    <span className={text === "unknown" ? "figure faint" : "figure"} title={title}>
      {text}
    </span>
  );
}

const whyEmpty = ({ status, exit_code: code }: Run) =>
  status !== "running" && (code ? `Exit code ${code}, before any step` : "No steps");

function Cells({ run, depth, more, text }: Nested & { text?: string }) {
  const hasStayed = useAfter(2000) && run.status !== "running";
  const isRead = run.step_count <= LONG || hasStayed;
  const { asked, failures } = useTurn(run, isRead).data ?? {};
  const hit = useHits(run, isRead ? text : undefined).data?.best;
  const hasSteps = run.step_count > 0;
  return (
    <>
      <span className="line">
        <Status status={run.status} isMuted={!!failures?.length} />
        <FailureMark categories={failures} />
      </span>
      <a
        className="line run-name"
        href={runHref(run.id, null, { find: text })}
        style={{ paddingLeft: Math.min(depth, 4) * 14 }}
      >
        {run.parent && <Icon name="fork" />}
        <span className="clip">{depth ? "fork" : run.name || "Run"}</span>
        <code className="faint">
          <Marked text={shortId(run.id)} />
        </code>
      </a>
      <span className="line">
        <span className="clip grow dim">
          {hit ? (
            <>
              <span className="faint">{hit.step ? `step ${hit.step}` : "output"}</span>{" "}
              <Marked text={hit.excerpt} />
            </>
          ) : run.parent ? (
            <code>{editsOf(run)}</code>
          ) : hasSteps ? (
            <bdi>{asked?.slice(0, 300)}</bdi>
          ) : (
            whyEmpty(run)
          )}
        </span>
        {more > 0 && (
          <a className="nowrap" href={runHref(run.id, null, { drawer: "forks" })}>
            {counted(more + FORKS_SHOWN, "fork")}
          </a>
        )}
        <span className="labels">
          <Labels values={telling(run)} />
        </span>
      </span>
      <span className="people line dim">
        {run.user && (
          <span className="clip" title={run.user}>
            <Marked text={run.user} />
          </span>
        )}
        {run.session && (
          <a className="clip grow" title={run.session} href={href(["session", run.session])}>
            <Marked text={run.session} />
          </a>
        )}
      </span>
      <Figure text={number(run.step_count)} />
      <Figure text={hasSteps ? tokens(totalTokens(run)) : ""} />
      <Figure text={hasSteps ? money(run.cost_usd) : ""} title={whyUnknown(run.cost_usd)} />
      <Figure text={duration(run.duration_ms)} />
      <Figure text={moment(run.started_at)} />
    </>
  );
}
