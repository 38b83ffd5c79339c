// Numbers in few characters. What is unknown is never shown as zero.
import { indented, jsonOf } from "../api/json";

type Maybe = number | null | undefined;

export function duration(ms: Maybe): string {
  if (ms == null) return "";
  if (ms < 999.5) return ms >= 1 ? `${Math.round(ms)}ms` : "<1ms";
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const two = (n: number) => String(n % 60).padStart(2, "0");
  return minutes < 60
    ? `${minutes}m${two(seconds)}s`
    : `${Math.floor(minutes / 60)}h${two(minutes)}m`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const number: (n: number) => string = new Intl.NumberFormat("en").format;

export function tokens(count: Maybe): string {
  if (count == null) return "unknown";
  return count < 10_000 ? number(count) : COMPACT.format(count).replace("K", "k");
}

export function money(usd: Maybe): string {
  if (usd == null) return "unknown";
  return usd < 0.00005 ? "<$0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

const EXACT = new Intl.NumberFormat("en", { maximumFractionDigits: 10 });

export const exactMoney = (usd: Maybe) => (usd == null ? "unknown" : `$${EXACT.format(usd)}`);

/** For a tooltip. */
export const whyUnknown = (usd: Maybe) =>
  usd === null
    ? "A cost is unknown if the model has no listed price, as with a local or scripted one, or if its tokens were not counted."
    : undefined;

export const percent = (share: number) =>
  share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`;

export const counted = (n: number, noun: string) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Playhead's own ids are whole. Those of other tools often share their start. */
export const shortId = (id: string) => (id.length > 14 ? `${id.slice(0, 6)}…${id.slice(-6)}` : id);

export const words = (name: string) => name.replaceAll("_", " ");

/** The time alone where it is today's. */
export function moment(iso: string | null): string {
  if (!iso) return "";
  const date = new Date(iso);
  const now = new Date();
  const time = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === now.toDateString()) return time;
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const day = date.toLocaleDateString("en", { month: "short", day: "numeric", year });
  return year ? day : `${day}, ${time.slice(0, 5)}`;
}

/** In local time, to the millisecond, and with its zone. */
export const exactMoment = (iso: string | null) =>
  iso &&
  new Date(iso).toLocaleString("en-GB", {
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 3,
    timeZoneName: "short",
  });

export const asText = (value: unknown) => (typeof value === "string" ? value : jsonOf(value));

export const asLines = (value: unknown) =>
  typeof value === "string" ? value : indented(jsonOf(value));

export const clamp = (n: number, low: number, high: number) => Math.max(low, Math.min(high, n));

export const totalTokens = (of: { input_tokens: Maybe; output_tokens: Maybe }) =>
  of.input_tokens == null ? null : of.input_tokens + (of.output_tokens ?? 0);

/** A cache's share of the input, as in ` (900 cached, 80 to cache)`, if it has any. */
export function cacheNote(of: { cache_read_tokens?: Maybe; cache_write_tokens?: Maybe }): string {
  const { cache_read_tokens: read, cache_write_tokens: written } = of;
  const said = [read && `${tokens(read)} cached`, written && `${tokens(written)} to cache`];
  return said.some(Boolean) ? ` (${said.filter(Boolean).join(", ")})` : "";
}

export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  // A check is full of single quotes, which are unreadable once escaped.
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** The words of a command line. Quotes hold a word together. */
export const shellWords = (line: string): string[] =>
  (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  );
