import type { DiffChange, DiffRow } from "../api/types";
import { asText } from "../ui/format";
import { placeOf } from "./naming";

const LONGEST = 1500;
const MOST = 40;

export const LETTERS = ["A", "B", "C"];

const cut = (text: string) => (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);

const length = (pieces: { text: string }[]) => pieces.reduce((n, each) => n + each.text.length, 0);

const samePlace = (a: DiffChange, b: DiffChange) => a.part === b.part && a.path === b.path;

interface Props {
  changes: DiffChange[];
  set_aside: DiffRow["set_aside"];
  kind: string;
  /** Each run's number for the step. */
  steps: (number | null)[];
}

/** What differs at a step: a line for each place, with each run's value in that run's column. */
export function Changes({ changes, set_aside: aside, kind, steps }: Props) {
  const places = [...new Map(changes.map((each) => [`${each.part} ${each.path}`, each])).values()];
  // What an earlier row has shown is the least of it.
  const shown = places.toSorted((a, b) => Number(a.repeated) - Number(b.repeated)).slice(0, MOST);
  return (
    <section className="differences" aria-label="What differs" data-scrolls>
      {shown.map((first) => {
        const [place, path] = placeOf(first, kind);
        return (
          <div key={`${first.part} ${first.path}`} className="columns">
            {steps.map((n, run) => {
              const own = changes.find((each) => each.run === run && samePlace(each, first));
              return (
                <p key={run} className="difference">
                  <span className="place">
                    {place} <code>{path}</code>
                  </span>{" "}
                  <span className="text mono">
                    {own ? (
                      <Side change={own} side="added" />
                    ) : run === first.against ? (
                      <Side change={first} side="removed" />
                    ) : (
                      <i className="faint">{n ? `as in ${LETTERS[first.against]}` : "no step"}</i>
                    )}
                  </span>
                </p>
              );
            })}
          </div>
        );
      })}
      {places.length > MOST && <p className="note">And {places.length - MOST} more.</p>}
      {aside.slice(0, MOST).map((each, index) => (
        <div key={index} className="columns faint">
          {steps.map((_, run) => (
            <p key={run} className="difference">
              <span className="place">
                Set aside <code>{each.path}</code>
              </span>{" "}
              <span className="text mono">
                {cut(run === each.run ? each.after : run === each.against ? each.before : "")}
              </span>
            </p>
          ))}
        </div>
      ))}
    </section>
  );
}

function Side({ change, side }: { change: DiffChange; side: "removed" | "added" }) {
  const { kind, pieces } = change;
  if (kind !== "changed" && kind !== side) return <i className="faint">none</i>;
  const Tag = side === "added" ? "ins" : "del";
  if (change.sentences) {
    return change.sentences.map((sentence, index) => (
      <span key={index} className="changed-sentence">
        {sentence[side === "added" ? "after" : "before"] ? (
          sentence.pieces.map(({ kind, text }, at) =>
            kind === "same" ? cut(text) : kind === side && <Tag key={at}>{cut(text)}</Tag>,
          )
        ) : (
          <i className="faint">no such sentence</i>
        )}
      </span>
    ));
  }
  // Where texts share only a few words, marking those makes both unreadable.
  const shared = pieces?.filter((piece) => piece.kind === "same") ?? [];
  const isAlike =
    shared.some((piece) => piece.text.includes("…")) || length(shared) > length(pieces ?? []) / 3;
  if (pieces && isAlike) {
    return pieces.map(({ kind, text }, index) =>
      kind === "same" ? cut(text) : kind === side && <Tag key={index}>{cut(text)}</Tag>,
    );
  }
  const text = cut(asText(side === "added" ? change.after : change.before));
  return text ? <Tag>{text}</Tag> : <i className="faint">empty</i>;
}
