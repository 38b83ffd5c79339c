import { useQueryClient } from "@tanstack/react-query";
import { Component, type ReactNode } from "react";
import { ApiError, isPassing } from "../api/client";
import { askAgain } from "../api/queries";
import { Icon } from "./Icon";

/** Says why there is nothing, and then what to do. */
export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** It fades in late, so that a quick answer causes no flicker. */
export function Loading({ children = "Loading…" }: { children?: string }) {
  return <p className="loading">{children}</p>;
}

/** Playhead's own messages put commands in backticks. */
export function Prose({ text }: { text: string }) {
  return text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

function TryAgain() {
  const cache = useQueryClient();
  return (
    <button type="button" onClick={() => askAgain(cache)}>
      Try again
    </button>
  );
}

export function Problem({ error, inline }: { error: Error; inline?: boolean }) {
  const hint = error instanceof ApiError && error.hint && (
    <p className="dim lines">
      <Prose text={error.hint} />
    </p>
  );
  return (
    <div role="alert" className={inline ? "notice bad" : "empty"}>
      {inline && <Icon name="warning" />}
      <div>
        {inline ? <p className="lines">{error.message}</p> : <h2>{error.message}</h2>}
        {hint}
        {!inline && error instanceof ApiError && isPassing(error) && <TryAgain />}
      </div>
    </div>
  );
}

export function Notice({ tone = "warn", children }: { tone?: string; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`}>
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div>{children}</div>
    </div>
  );
}

interface Pending<T> {
  query: { data: T | undefined; error: Error | null };
  waiting?: string;
  children: (data: T) => ReactNode;
}

/** The children once the data is there, and until then what there is to say. */
export function Await<T>({ query, waiting, children }: Pending<T>) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Problem error={query.error} /> : <Loading>{waiting}</Loading>;
}

/** A payload that one pane cannot draw leaves the others standing. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    const hint = `\`playhead show\` has the same data. Please report this: ${this.state.error}`;
    return <Problem error={new ApiError("Playhead could not draw this.", hint, 400)} />;
  }
}
