// Marks what was searched for. It reads a query as `archive/words.py` does.
import { createContext, type ReactNode, useContext } from "react";

const SHORTEST_PREFIX = 3;
const MOST_MARKS = 500; // In one text.
const IN_WORD = "\\p{L}\\p{N}\\p{M}";
const SPACED = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u;

/** Without accents, and as long as it was. */
const bare = (text: string) => text.replace(/[À-ɏḀ-ỿ]/g, (each) => each.normalize("NFD").charAt(0));

/** What finds any of a query's words and quoted phrases. */
export function patternOf(query = ""): RegExp | null {
  const terms = bare(query.normalize()).match(/["“”„][^"“”„]*["“”„]?|[^\s"“”„]+/g) ?? [];
  const sources = terms.flatMap((term) => {
    const words = term.match(new RegExp(`[${IN_WORD}\\p{Emoji_Presentation}]+`, "gu"));
    if (!words) return [];
    const [first, last] = [words[0], words.at(-1) ?? ""];
    const start = SPACED.test(first) ? "(?<![\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d])" : "";
    const end = SPACED.test(last) && last.length < SHORTEST_PREFIX ? `(?![${IN_WORD}])` : "";
    return start + words.join(`[^${IN_WORD}]{0,20}`) + end;
  });
  return sources.length ? new RegExp(sources.join("|"), "giu") : null;
}

/** The pattern that every text inside is marked by. */
export const Sought = createContext<RegExp | null>(null);

export const holds = (text: string, pattern: RegExp | null) =>
  !!pattern && bare(text).search(pattern) >= 0;

export function Marked({ text }: { text: string }) {
  const pattern = useContext(Sought);
  if (!pattern) return text;
  const parts: ReactNode[] = [];
  let at = 0;
  for (const { index, 0: found } of bare(text).matchAll(pattern)) {
    if (parts.length >= 2 * MOST_MARKS) break;
    parts.push(text.slice(at, index));
    at = index + found.length;
    parts.push(<mark key={index}>{text.slice(index, at)}</mark>);
  }
  return [...parts, text.slice(at)];
}

/** A ref that scrolls to the first mark inside its element. */
export function revealMark(element: Element | null) {
  element?.querySelector("mark")?.scrollIntoView({ block: "center" });
}
