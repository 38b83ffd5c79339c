import { type ReactNode, useMemo, useRef, useState } from "react";
import { withParams } from "../api/client";
import { useCapabilities, useClient } from "../api/queries";
import type { RunQuery } from "../api/types";
import { useCommands } from "../shell/commands";
import { amend, type Params } from "../shell/route";
import { shellWord } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { Icon } from "../ui/Icon";

type Name = Exclude<keyof RunQuery, "limit">;
interface Field {
  hint: string;
  /** Half of its value is an error, so it is applied on Enter or on leaving it. */
  whole?: boolean;
}

// The type makes this name every filter that the server has.
const FIELDS: Record<Exclude<Name, "text" | "status">, Field> = {
  session: { hint: "session" },
  user: { hint: "user" },
  tool: { hint: "tool" },
  model: { hint: "model" },
  label: { hint: "label=value" },
  tag: { hint: "tag=value" },
  since: { hint: "since 2h", whole: true },
  until: { hint: "until a date", whole: true },
  parent: { hint: "parent run", whole: true },
  failing: { hint: "failing check", whole: true },
};
const NAMES = ["text", "status", ...Object.keys(FIELDS)];
const TIMES = ["since", "until"];
const STATUSES = ["ok", "error", "running", "interrupted", "diverged", "blocked"];

export const activeFilters = (params: Params): [string, string][] =>
  NAMES.map((name): [string, string] => [name, params[name]?.trim() ?? ""]).filter(
    ([, value]) => value,
  );

/** On the command line, a label's value that starts with one `@` names a file. */
const typed = (name: string, value: string) =>
  name === "label" ? value.replace(/^([^=]*=)@/, "$1@@") : value;

export const filterFlags = (params: Params) =>
  activeFilters(params)
    .map(([name, value]) => `--${name} ${shellWord(typed(name, value))}`)
    .join(" ");

/** The command that gives the same list. It reads a workspace, so only its owner is shown it. */
export function SameCommand({ name, params }: { name: string; params: Params }) {
  return (
    useCapabilities().own_files && (
      <code className="grow clip end">
        playhead {name} {filterFlags(params)}
      </code>
    )
  );
}

export const clearFilters = () => amend(Object.fromEntries(NAMES.map((name) => [name, undefined])));

/** The path with the filters, once the typing has paused. */
export function useFiltered(path: string, params: Params): string {
  const wanted = useMemo(
    () => withParams(path, { ...Object.fromEntries(activeFilters(params)), limit: params.limit }),
    [path, params],
  );
  return useSettled(wanted);
}

export function Filters({ params, children }: { params: Params; children?: ReactNode }) {
  const search = useRef<HTMLInputElement>(null);
  const { own_files } = useCapabilities();
  const { live } = useClient();
  useCommands([
    { title: "Search the runs", keys: ["/"], run: () => search.current?.select(), when: live },
  ]);
  if (!live) return children && <div className="filters">{children}</div>;
  return (
    <search className="filters">
      <label className="search boxed grow">
        <Icon name="search" />
        <input
          ref={search}
          aria-label="Search the runs"
          placeholder='Search for words, a "phrase", a user or a run’s id'
          value={params.text ?? ""}
          onChange={(event) => amend({ text: event.target.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== "ArrowDown") return;
            event.preventDefault();
            event.currentTarget.blur();
          }}
        />
        <kbd>/</kbd>
      </label>
      <select
        aria-label="status"
        value={params.status ?? ""}
        onChange={(event) => amend({ status: event.target.value })}
      >
        <option value="">any status</option>
        {STATUSES.map((status) => (
          <option key={status}>{status}</option>
        ))}
      </select>
      {children}
      <div className="filter-fields">
        {Object.entries(FIELDS).map(
          ([name, field]) =>
            (name !== "failing" || own_files) && (
              <FilterInput key={name} name={name} value={params[name] ?? ""} {...field} />
            ),
        )}
      </div>
    </search>
  );
}

function FilterInput({ name, value, hint, whole }: Field & { name: string; value: string }) {
  const [draft, setDraft] = useState<string>();
  function apply(text: string | undefined) {
    if (text !== undefined) amend({ [name]: text });
    setDraft(undefined);
  }
  return (
    <input
      aria-label={name}
      placeholder={hint}
      title={
        whole
          ? `${TIMES.includes(name) ? "An age such as 2h or 7d, or a date such as 2026-03-01. " : ""}Press Enter to apply it`
          : undefined
      }
      value={draft ?? value}
      onChange={({ target }) => (whole && target.value ? setDraft : apply)(target.value)}
      onBlur={() => apply(draft)}
      onKeyDown={(event) => event.key === "Enter" && apply(draft)}
    />
  );
}
