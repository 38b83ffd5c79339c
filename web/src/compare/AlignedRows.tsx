import { useState } from "react";
import { number } from "../ui/format";
import { useRows } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Mark } from "../ui/parts";
import { LETTERS } from "./Changes";
import { foldRows, type NestedRow, type Stretch } from "./nesting";

const ROW_HEIGHT = 26;
const DEEPEST = 10;

interface Props {
  rows: NestedRow[];
  at: number;
  first: number | null;
  onChoose: (index: number) => void;
}

/** The runs' steps side by side. What is the same in all of them is folded until it is asked for. */
export function AlignedRows({ rows, at, first, onChoose }: Props) {
  const [opened, setOpened] = useState<number[]>([]);
  const isChosen = ({ start, length }: Stretch) => start <= at && at < start + length;
  const lines = foldRows(rows, (each) => isChosen(each) || opened.includes(each.start));
  const list = useRows(lines.length, ROW_HEIGHT, lines.findIndex(isChosen));
  return (
    <div ref={list.ref} className="rows" role="listbox" aria-label="Aligned steps" tabIndex={0}>
      <div style={{ height: list.height }}>
        {list.items.map(({ index, style }) => {
          const { start, length, depth } = lines[index] as Stretch;
          const row = rows[start] as NestedRow;
          return (
            // biome-ignore lint/a11y: the list has the focus, and the keys
            <div
              key={start}
              className="row columns"
              style={style}
              role="option"
              aria-selected={start === at}
              onClick={() => (length > 1 ? setOpened([...opened, start]) : onChoose(start))}
            >
              {row.steps.map((_, column) =>
                length > 1 ? (
                  <div key={column} className="cell faint">
                    <span className="step-number" />
                    <Indent depth={depth} />
                    <Icon name="chevron" /> {number(length)} steps are the same
                  </div>
                ) : (
                  <Cell key={column} row={row} column={column} isFirst={start === first} />
                ),
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Indent({ depth }: { depth: number }) {
  return <span className="indent" style={{ width: Math.min(depth, DEEPEST) * 14 }} />;
}

function Cell({ row, column, isFirst }: { row: NestedRow; column: number; isFirst: boolean }) {
  const n = row.steps[column];
  if (n == null) {
    return (
      <div className="cell absent">
        <span className="unseen">no such step</span>
      </div>
    );
  }
  const isChanged = row.changes.some((change) => change.run === column);
  const isExtra = row.steps.includes(null);
  const isMarked = isChanged || isExtra;
  // Two runs that share a row may do different things in it, so the one that lacks it is named.
  const having = row.steps.filter((each) => each != null).length;
  const extra =
    having > 1 ? `not in ${LETTERS[row.steps.indexOf(null)]}` : `only in ${LETTERS[column]}`;
  const hidesName = row.kind === "model" || row.kind === "input";
  return (
    <div
      className={`cell ${row.kind} ${row.same ? "same" : isChanged ? "changed" : isExtra ? "extra" : ""}`}
    >
      <span className="step-number">{n}</span>
      <Indent depth={row.depth} />
      <Icon name={row.kind} />
      <span className="gist">
        {!hidesName && <span className="gist-name">{row.name}</span>}
        <span className="gist-answer">{row.summaries[column]?.replace(/^→ (?=“)/, "")}</span>
      </span>
      {isMarked && isFirst && <Mark word="first difference" />}
      {isMarked && !(isFirst && isChanged) && (
        <span className={isChanged ? "mark warn" : "mark busy"}>
          {isChanged ? "changed" : extra}
        </span>
      )}
    </div>
  );
}
