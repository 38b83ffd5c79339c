import { useState } from "react";

const drafts = new Map<string, string>();

/** State that outlives its form, so that looking at another step loses no typing. */
export function useDraft(key: string, initial: string) {
  const [, redraw] = useState({});
  function set(text: string) {
    drafts.set(key, text);
    redraw({});
  }
  return [drafts.get(key) ?? initial, set] as const;
}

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
