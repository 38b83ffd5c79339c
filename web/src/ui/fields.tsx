import { useState } from "react";

const STORED = `playhead-drafts ${location.pathname}`;
const drafts = new Map<string, string>(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

// They last as long as the tab. A tab that reloads stays the same tab.
addEventListener("pagehide", () => {
  sessionStorage.removeItem(STORED); // If they are too large to store, no older ones come back.
  if (drafts.size) sessionStorage.setItem(STORED, JSON.stringify([...drafts]));
});

/** State that outlives its form, so that neither another step nor a reload loses any typing. */
export function useDraft(key: string, initial: string) {
  const [, redraw] = useState({});
  function set(text: string) {
    drafts.set(key, text);
    redraw({});
  }
  return [drafts.get(key) ?? initial, set] as const;
}

/** What was typed into a field that may not be in sight. */
export const draftOf = (key: string) => drafts.get(key);

let replacements = 0;

/** Types into forms that may not be in sight. `undefined` puts a field back as it began. */
export function replaceDrafts(texts: Record<string, string | undefined>) {
  replacements++;
  for (const [key, text] of Object.entries(texts)) {
    if (text === undefined) drafts.delete(key);
    else drafts.set(key, text);
  }
}

/** Puts back every field whose key starts like this. */
export function dropDrafts(start: string) {
  const keys = [...drafts.keys()].filter((key) => key.startsWith(start));
  replaceDrafts(Object.fromEntries(keys.map((key) => [key, undefined])));
}

/** A key for a form, so that an editor, which holds its own text, takes up what was replaced. */
export const draftsEdition = () => replacements;

export const given = (text: string) => (text.trim() ? [text.trim()] : []);

interface FieldProps {
  label: string;
  draft: readonly [string, (text: string) => void];
  placeholder?: string;
  numeric?: boolean;
}

export function Field({ label, draft: [value, set], placeholder, numeric }: FieldProps) {
  return (
    <label className={numeric ? "field narrow" : "field"}>
      <span className="dim">{label}</span>
      <input
        className="mono"
        type={numeric ? "number" : "text"}
        min={1}
        spellCheck={false}
        value={value}
        placeholder={placeholder}
        onChange={(event) => set(event.target.value)}
      />
    </label>
  );
}
