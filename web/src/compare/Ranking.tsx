import { useState } from "react";
import type { Diff, DiffChange, DiffRow } from "../api/types";
import { asText, counted } from "../ui/format";
import { LETTERS } from "./Changes";
import { placeOf } from "./naming";

const FIRST = 3;
const MOST = 50;
const NOISE = { id: "id", time: "time", volatile: "volatile value" };

/** The differences that do not follow from earlier ones, and a count of what was set aside. */
export function Ranking({ diff, onChoose }: { diff: Diff; onChoose: (row: DiffRow) => void }) {
  const [count, setCount] = useState(FIRST);
  const aside = setAside(diff.rows);
  if (!diff.ranked.length && !aside) return null;
  const more = Math.min(diff.ranked.length - count, MOST);
  return (
    <section className="ranking" aria-label="Likeliest to matter" data-scrolls>
      {diff.ranked.length > 0 && <b>Likeliest to matter</b>}
      <ol>
        {diff.ranked.slice(0, count).map((lead, index) => {
          const row = diff.rows[lead.row] as DiffRow;
          const change = row.changes[lead.change ?? -1];
          const decision = diff.rows[lead.decision ?? -1];
          const link = (to?: DiffRow) =>
            to && (
              <button type="button" className="link nowrap" onClick={() => onChoose(to)}>
                {stepOf(to)}
              </button>
            );
          return (
            <li key={index} className="line">
              <span className="faint">{index + 1}</span>
              {diff.runs.length > 2 && <span className="letter">{LETTERS[lead.run]}</span>}
              {link(row)}
              <span className="nowrap">{change && placeOf(change, row.kind).join(" ")}</span>
              <code className="clip">{change ? inShort(change) : `${row.kind} ${row.name}`}</code>
              <span className="dim nowrap">
                {lead.reach === "used" && <>is used at {link(decision)}</>}
                {lead.reach === "read" && <>was read before another decision at {link(decision)}</>}
                {lead.reach === "decision" && "has no earlier difference to account for it"}
                {lead.reach === "none" && "reaches no later decision"}
              </span>
            </li>
          );
        })}
      </ol>
      {more > 0 && (
        <button type="button" className="link" onClick={() => setCount(count + more)}>
          Show {more} more
        </button>
      )}
      {aside && <p className="dim clip">Set aside, as no later decision uses them: {aside}</p>}
    </section>
  );
}

function stepOf({ steps }: DiffRow): string {
  const run = steps.findIndex((n) => n != null);
  return `step ${steps[run]}${new Set(steps).size > 1 ? ` of ${LETTERS[run]}` : ""}`;
}

function inShort(change: DiffChange): string {
  const { before, after } = change.sentences?.[0] ?? change;
  const side = (value: unknown, isAbsent: boolean) =>
    isAbsent || value === "" ? "none" : asText(value).slice(0, 200);
  return `${side(before, change.kind === "added")} → ${side(after, change.kind === "removed")}`;
}

function setAside(rows: DiffRow[]): string {
  const found = rows.flatMap((row) => row.set_aside);
  const counts = [...Map.groupBy(found, (each) => each.kind)].map(([kind, own]) =>
    counted(new Set(own.map((each) => `${each.before} ${each.after}`)).size, NOISE[kind]),
  );
  const paths = [...new Set(found.map((each) => each.path))];
  return found.length ? `${counts.join(", ")} (${paths.join(", ")})` : "";
}
