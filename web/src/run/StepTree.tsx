import { type CSSProperties, memo, useCallback, useId, useMemo, useRef, useState } from "react";
import { useHits } from "../api/queries";
import type { Finding, Line, Run } from "../api/types";
import { useCommands } from "../shell/commands";
import { clamp, counted, duration, number, tokens, words } from "../ui/format";
import { useRows, useSettled } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Marked } from "../ui/Marked";
import { Mark } from "../ui/parts";
import { Empty } from "../ui/states";
import { type Row, type Tree, wentWrong } from "./tree";

const ROW_HEIGHT = 26;
const DEEPEST = 10;

interface Props {
  run: Run;
  tree: Tree;
  selected: Line | undefined;
  findings: Map<number, Finding[]>;
  /** The steps at which a cause of the failure entered. */
  causes: number[];
  query: string;
  onQuery: (query: string) => void;
  onStep: (n: number) => void;
}

export function StepTree({ run, tree, selected, findings, causes, query, onQuery, onStep }: Props) {
  const [chosen, setChosen] = useState(new Map<number, boolean>());
  const parent = tree.parent(selected);
  const [showsStates, setShowsStates] = useState(false);
  const states = useMemo(() => tree.lines.filter((l) => tree.isFrameworkState(l)).length, [tree]);
  const settled = useSettled(query);
  const hits = useHits(run, settled);
  const found = settled === query ? hits.data?.steps : undefined;
  const isShown = useCallback(
    ({ line, isGroup }: Row) => showsStates || isGroup || !tree.isFrameworkState(line),
    [tree, showsStates],
  );
  const usual = useMemo(
    () => (query ? tree.matching(query, found) : tree.rows(chosen, []).filter(isShown)),
    [tree, query, chosen, found, isShown],
  );
  // They are worked out again only for a step that is folded out of sight.
  const rows = useMemo(() => {
    if (query || !selected || usual.some((row) => row.line === selected)) return usual;
    const leading = tree.ancestors(selected).map((line) => line.n);
    return tree
      .rows(chosen, leading, selected)
      .filter((row) => isShown(row) || row.line === selected);
  }, [tree, query, chosen, usual, selected, isShown]);
  const at = rows.findIndex((row) => row.line === selected);
  const list = useRows(rows.length, ROW_HEIGHT, at);
  const search = useRef<HTMLInputElement>(null);
  const id = useId();
  const namesModels = useMemo(
    () => new Set(tree.lines.filter((l) => l.kind === "model").map((l) => l.name)).size > 1,
    [tree],
  );

  const hasTokens = useMemo(() => tree.lines.some((line) => line.tokens !== null), [tree]);
  const hasCache = useMemo(() => tree.lines.some((line) => line.cache_read_tokens), [tree]);
  const hasWrites = useMemo(() => tree.lines.some((line) => line.cache_write_tokens), [tree]);
  const hasTime = useMemo(() => tree.lines.some((line) => line.duration_ms !== null), [tree]);

  function goTo(index: number) {
    const row = rows[clamp(index, 0, rows.length - 1)];
    if (row) onStep(row.line.n);
  }
  function fold({ line }: Row, open: boolean) {
    setChosen(new Map(chosen).set(line.n, open));
    if (tree.ancestors(selected).includes(line)) onStep(line.n);
  }
  function out() {
    const row = rows[at];
    if (row?.inside && row.open) fold(row, false);
    else if (parent) onStep(parent.n);
  }
  function into() {
    const row = rows[at];
    if (row?.inside) row.open ? goTo(at + 1) : fold(row, true);
  }
  function nextError() {
    const after = selected ? tree.lines.indexOf(selected) + 1 : 0;
    const order = [...tree.lines.slice(after), ...tree.lines.slice(0, after)];
    const next = order.find(
      (line) => wentWrong(line) || findings.has(line.n) || causes.includes(line.n),
    );
    if (next) onStep(next.n);
  }

  useCommands([
    { title: "Next step", keys: ["j", "ArrowDown"], run: () => goTo(at + 1) },
    { title: "Previous step", keys: ["k", "ArrowUp"], run: () => goTo(at - 1) },
    { title: "Fold, or go to the parent", keys: ["h", "ArrowLeft"], run: out },
    { title: "Unfold", keys: ["l", "ArrowRight"], run: into },
    { title: "First step", keys: ["Home"], run: () => goTo(0) },
    { title: "Last step", keys: ["End"], run: () => goTo(rows.length) },
    { title: "Next error or finding", keys: ["e"], run: nextError },
    { title: "Filter the steps", keys: ["/"], run: () => search.current?.select() },
  ]);

  return (
    <div className="pane steps" style={{ "--digits": `${run.step_count}`.length } as CSSProperties}>
      <div className="pane-head">
        <label className="search grow">
          <Icon name="search" />
          <input
            ref={search}
            aria-label="Filter the steps"
            placeholder="Filter the steps"
            value={query}
            onChange={(event) => onQuery(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" && event.key !== "ArrowDown") return;
              goTo(0);
              list.ref.current?.focus();
            }}
          />
        </label>
        {query && (
          <span className="dim">{`${number(rows.length)} of ${number(run.step_count)}`}</span>
        )}
        {!query && states > 0 && (
          <button type="button" className="link" onClick={() => setShowsStates(!showsStates)}>
            {showsStates ? "Hide" : "Show"} {counted(states, "state")}
          </button>
        )}
        {hasTokens && <span className="figure heading">Tokens</span>}
        {hasCache && (
          <span className="figure heading wide" title="Input tokens that were read from the cache">
            Cached
          </span>
        )}
        {hasWrites && (
          <span className="figure heading wide" title="Input tokens that were written to the cache">
            To cache
          </span>
        )}
        {hasTime && <span className="figure heading">Time</span>}
      </div>
      {query && !rows.length && settled === query && !hits.isLoading && (
        <Empty title={`No step${hits.data ? "" : "’s line"} has “${query}”.`}>
          <p className="dim">The filter hides {counted(run.step_count, "step")}.</p>
          <button type="button" onClick={() => onQuery("")}>
            Clear the filter
          </button>
        </Empty>
      )}
      <div
        ref={list.ref}
        className="rows"
        role="tree"
        aria-label="Steps"
        aria-activedescendant={selected && `${id}-${selected.n}`}
        tabIndex={0}
      >
        <div style={{ height: list.height }}>
          {list.items.map(({ index, style }) => {
            const row = rows[index] as Row;
            const { line } = row;
            return (
              // biome-ignore lint/a11y: the tree has the focus, and the keys
              <div
                key={line.n}
                id={`${id}-${line.n}`}
                className={`row step-row ${line.kind}`}
                style={style}
                role="treeitem"
                aria-level={query ? 1 : line.depth + 1}
                aria-selected={line === selected}
                aria-expanded={row.inside ? row.open : undefined}
                onClick={() => onStep(line.n)}
              >
                <span className="step-number">{line.n}</span>
                <span
                  className="indent"
                  style={{ width: query ? 0 : Math.min(line.depth, DEEPEST) * 14 }}
                />
                <Twisty row={row} onFold={fold} />
                <Cells
                  row={row}
                  run={run}
                  findings={findings.get(line.n)}
                  isCause={causes.includes(line.n)}
                  namesModels={namesModels}
                  hasTokens={hasTokens}
                  hasCache={hasCache}
                  hasWrites={hasWrites}
                  hasTime={hasTime}
                />
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}

interface CellsProps {
  row: Row;
  run: Run;
  findings: Finding[] | undefined;
  isCause: boolean;
  namesModels: boolean;
  hasTokens: boolean;
  hasCache: boolean;
  hasWrites: boolean;
  hasTime: boolean;
}

/** None of it depends on the selection, so selecting draws none of it again. */
const Cells = memo((props: CellsProps) => {
  const { row, run, findings, namesModels, hasTokens, hasCache, hasWrites, hasTime } = props;
  const { line, isGroup, inside } = row;
  return (
    <>
      <Icon name={line.kind} />
      {isGroup ? (
        <span className="gist faint">
          {inside + 1}{" "}
          {line.kind === "process"
            ? "small processes"
            : line.origin === "imported"
              ? "plain spans"
              : "steps of the framework"}
        </span>
      ) : (
        <Gist line={line} named={line.kind !== "model" || namesModels} />
      )}
      {!row.open && !isGroup && inside > 0 && <span className="faint">+{inside}</span>}
      {props.isCause && <span className="mark bad">cause</span>}
      <FindingMark findings={findings} />
      {line.files > 0 && <span className="mark">{counted(line.files, "file")}</span>}
      {!isGroup && <Marks line={line} run={run} />}
      {hasTokens && <span className="figure">{line.tokens !== null && tokens(line.tokens)}</span>}
      {hasCache && (
        <span className="figure wide">
          {!!line.cache_read_tokens && tokens(line.cache_read_tokens)}
        </span>
      )}
      {hasWrites && (
        <span className="figure wide">
          {!!line.cache_write_tokens && tokens(line.cache_write_tokens)}
        </span>
      )}
      {hasTime && <span className="figure">{!isGroup && duration(line.duration_ms)}</span>}
    </>
  );
});

function Twisty({ row, onFold }: { row: Row; onFold: (row: Row, open: boolean) => void }) {
  if (!row.inside) return <span className="twisty" />;
  return (
    <button
      type="button"
      className="twisty"
      tabIndex={-1}
      aria-label={row.open ? "Fold" : "Unfold"}
      aria-expanded={row.open}
      onClick={(event) => {
        event.stopPropagation();
        onFold(row, !row.open);
      }}
    >
      <Icon name="chevron" />
    </button>
  );
}

function Gist({ line, named }: { line: Line; named: boolean }) {
  const name = named && !["http", "input", "process"].includes(line.kind) ? line.name : "";
  const isCall = ["tool", "retrieval", "process", "http"].includes(line.kind);
  // A reply that only calls tools says nothing that the next rows do not.
  const tone = wentWrong(line) ? "bad" : line.answer.startsWith("→") ? "faint" : "";
  return (
    <span className="gist">
      <span className="unseen">{line.kind} </span>
      {name && (
        <span className="gist-name">
          <Marked text={name} />
        </span>
      )}
      {line.asked && (
        <span className={isCall ? "gist-asked mono" : "gist-asked"}>
          <bdi>
            <Marked text={line.asked} />
          </bdi>
        </span>
      )}
      {line.answer && (
        <span className={`gist-answer ${isCall ? "mono" : ""} ${tone}`}>
          {isCall && "→ "}
          <bdi>
            <Marked text={line.answer} />
          </bdi>
        </span>
      )}
      {!name && !line.asked && !line.answer && (
        <span className="dim">{line.name || line.kind}</span>
      )}
    </span>
  );
}

function FindingMark({ findings }: { findings?: Finding[] }) {
  const [first, ...more] = findings ?? [];
  return (
    first && (
      <span className="mark warn" title={first.evidence}>
        <Icon name="warning" />
        <span>
          {words(first.category)}
          {more.length > 0 && ` +${more.length}`}
        </span>
      </span>
    )
  );
}

/** Only what is unusual for this run: in a plain recording, every step is live. */
export function Marks({ line, run }: { line: Line; run: Run }) {
  const isRunning = line.status === "incomplete" && run.status === "running";
  const usual = run.parent ? ["ok"] : run.imported ? ["ok", "imported", "live"] : ["ok", "live"];
  const marks = [isRunning ? "running" : (line.exit ?? line.status), ...line.marks, line.origin];
  const isSpan = line.kind === "agent" || line.kind === "span";
  return marks
    .filter((word) => !usual.includes(word) && !(isSpan && word === line.origin))
    .map((word) => <Mark key={word} word={word} />);
}
