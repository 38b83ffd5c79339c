import { type ReactNode, useState } from "react";
import { asText, counted, words } from "./format";
import { Icon, IconButton } from "./Icon";

const TONES: Record<string, string> = {
  ok: "good",
  done: "good",
  passed: "good",
  error: "bad",
  failed: "bad",
  "error result": "bad",
  running: "busy",
  queued: "dim",
  live: "live",
  recorded: "",
  imported: "",
};

const MEANINGS: Record<string, string> = {
  live: "It really ran.",
  recorded: "Answered from the recording. Nothing ran.",
  edited: "The fork’s edit answered it.",
  stubbed: "A stub answered it. Nothing ran.",
  imported: "It came from another tool’s trace.",
  rewritten: "The fork changed what the program sent.",
  observed: "Only seen in the messages, so a replay cannot hold it back.",
  stale: "Reused, although a write before it went differently.",
  "reply changed": "The user’s recorded turn, although the agent has now said something else.",
  scripted: "The fork’s script gave this turn of the user’s.",
  simulated: "A model played the user.",
  "ended here": "The fork ended the conversation here.",
  partial: "The program stopped reading before the end.",
  lossy: "A value could not be stored exactly.",
  "error result": "It raised nothing, but what it returned reads as an error.",
  "kept open": "The program kept this process open, so a replay starts it in the sandbox.",
  "timed out": "The program’s time limit ended it.",
  "sign-in": "Its output served as a credential, and was not stored.",
  "cut off": "The reply hit its token limit.",
};

export const meaningOf = (word: string) => MEANINGS[word];

/** A state, as a word with its colour. */
export function Mark({ word }: { word: string }) {
  return (
    <span className={`mark ${TONES[word] ?? "warn"}`} title={MEANINGS[word]}>
      {word}
    </span>
  );
}

/** `isMuted` is for a run with findings: that it ended well is then no reason for green. */
export function Status({ status, isMuted }: { status: string; isMuted?: boolean }) {
  const tone = isMuted && status === "ok" ? "dim" : (TONES[status] ?? "warn");
  return <span className={`status ${tone}`}>{status}</span>;
}

/** The categories under which Failures counts a run. */
export function FailureMark({ categories }: { categories: string[] | undefined }) {
  const said = `Under Failures: ${categories?.map(words).join(", ")}`;
  return (
    !!categories?.length && (
      <span className="mark warn" role="img" aria-label={said} title={said}>
        <Icon name="warning" /> {categories.length}
      </span>
    )
  );
}

export function Labels({ values }: { values: Record<string, unknown> }) {
  return Object.entries(values).map(([key, value]) => (
    <span key={key} className="mark label" title={`${key}=${asText(value)}`}>
      {key}={asText(value)}
    </span>
  ));
}

export function Copy({ text, label = "Copy" }: { text: () => string; label?: string }) {
  const [done, setDone] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text());
    setDone(true);
    setTimeout(() => setDone(false), 1200);
  }
  // Browsers have no clipboard for a page that came over plain HTTP from another machine.
  return (
    navigator.clipboard && (
      <IconButton icon={done ? "check" : "copy"} label={label} onClick={copy} />
    )
  );
}

const [HEAD, TAIL] = [130, 70];

/** The same thing, for a terminal. One that holds a whole prompt shows only its two ends. */
export function CommandLine({ command }: { command: string }) {
  const [isWhole, setWhole] = useState(false);
  const isLong = command.length > 1.5 * (HEAD + TAIL) || command.split("\n").length > 3;
  const middle = command.slice(HEAD, -TAIL);
  const flat = (text: string) => text.replaceAll("\n", "↵");
  return (
    <div className="command">
      {isWhole || !isLong || !middle ? (
        <code>{command}</code>
      ) : (
        <code>
          {flat(command.slice(0, HEAD))}{" "}
          <button type="button" className="link" onClick={() => setWhole(true)}>
            … {counted(middle.length, "more character")} …
          </button>{" "}
          {flat(command.slice(-TAIL))}
        </code>
      )}
      <Copy text={() => command} label="Copy the command" />
    </div>
  );
}

export function Section(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

/** Names and values. One with nothing to say is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export interface Tab {
  id: string;
  title: string;
  count?: number;
}

export function Tabs(props: {
  label: string;
  tabs: Tab[];
  current: string | undefined;
  onChoose: (id: string) => void;
}) {
  return (
    <div role="tablist" aria-label={props.label} className="tabs">
      {props.tabs.map((tab) => (
        <button
          type="button"
          role="tab"
          key={tab.id}
          aria-selected={tab.id === props.current}
          onClick={() => props.onChoose(tab.id)}
        >
          {tab.title}
          {!!tab.count && <span className="count">{tab.count}</span>}
        </button>
      ))}
    </div>
  );
}

/** What is inside is not drawn until it is opened. */
export function Folded(props: { summary: ReactNode; startsOpen?: boolean; children: ReactNode }) {
  const { summary, startsOpen = false, children } = props;
  const [open, setOpen] = useState(startsOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

export function StepLink({ n, onSelect }: { n: number; onSelect: (n: number) => void }) {
  return (
    <button type="button" className="link" onClick={() => onSelect(n)}>
      step {n}
    </button>
  );
}
