// Recorded values. They only ever become text nodes, so no markup in them runs.
import { useContext, useMemo, useState } from "react";
import { Digits, jsonIn, jsonOf } from "../api/json";
import { counted, number } from "./format";
import { Icon } from "./Icon";
import { holds, Marked, Sought } from "./Marked";

const PAGE = 100;

export function Text({ text, mono, most = 4000 }: { text: string; mono?: boolean; most?: number }) {
  const [all, setAll] = useState(false);
  const start = text
    .slice(0, most)
    .split("\n", most / 70)
    .join("\n");
  const sought = useContext(Sought);
  const hidesMatch = holds(text, sought) && !holds(start, sought);
  const isCut = !all && !hidesMatch && text.length > start.length + 150;
  return (
    <div className={mono ? "text mono" : "text"}>
      <Marked text={isCut ? `${start.trimEnd()}… ` : text} />
      {isCut && (
        <button type="button" className="link" onClick={() => setAll(true)}>
          Show all {number(text.length)} characters
        </button>
      )}
    </div>
  );
}

/** Text as it is, and JSON as a tree, also where a text holds it. */
export function Value({ value, most }: { value: unknown; most?: number }) {
  const parsed = useMemo(() => (typeof value === "string" ? jsonIn(value) : value), [value]);
  if (value === "") return <span className="dim">An empty text</span>;
  if (parsed === undefined) return <Text text={String(value ?? "")} mono most={most} />;
  return (
    <div className="json">
      {isBranch(parsed) ? <Entries value={parsed} depth={0} /> : <Leaf value={parsed} />}
    </div>
  );
}

const isBranch = (value: unknown): value is object =>
  typeof value === "object" &&
  value !== null &&
  !(value instanceof Digits) &&
  Object.keys(value).length > 0;

function Leaf({ value }: { value: unknown }) {
  if (typeof value !== "string")
    return (
      <span className="json-atom">
        <Marked text={jsonOf(value)} />
      </span>
    );
  return (
    <span className="json-string">
      <Text text={`"${value}"`} most={600} />
    </span>
  );
}

function Entries({ value, depth }: { value: object; depth: number }) {
  const [asked, setShown] = useState(PAGE);
  const entries = Object.entries(value);
  const sought = useContext(Sought);
  const match = sought ? entries.findIndex((entry) => holds(jsonOf(entry), sought)) : -1;
  const shown = Math.max(asked, match + 1);
  const opens = depth < 2 && entries.length <= 20;
  return (
    <>
      {entries.slice(0, shown).map(([name, child], index) =>
        isBranch(child) ? (
          <Branch
            key={name}
            name={name}
            value={child}
            depth={depth + 1}
            opens={opens}
            hasMatch={index === match}
          />
        ) : (
          <div key={name} className="json-row">
            <span className="json-key">
              <Marked text={name} />:
            </span>{" "}
            <Leaf value={child} />
          </div>
        ),
      )}
      {entries.length > shown && (
        <button type="button" className="link json-row" onClick={() => setShown(shown * 5)}>
          {number(entries.length - shown)} more
        </button>
      )}
    </>
  );
}

function Branch(props: {
  name: string;
  value: object;
  depth: number;
  opens: boolean;
  hasMatch: boolean;
}) {
  const { name, value, depth } = props;
  const size = Object.keys(value).length;
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? (props.hasMatch || (props.opens && size <= 20));
  return (
    <div>
      <button
        type="button"
        className="json-fold"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name="chevron" />
        <span className="json-key">{name}:</span>
        <span className="faint clip">
          {counted(size, Array.isArray(value) ? "item" : "key")}
          {!open && ` ${jsonOf(value).slice(0, 160)}`}
        </span>
      </button>
      {open && (
        <div className="json-inside">
          <Entries value={value} depth={depth} />
        </div>
      )}
    </div>
  );
}
