// One list of commands feeds the keys, the palette and the help. No single key makes a live call.
import { useEffect, useRef } from "react";

export interface Command {
  title: string;
  /** As `KeyboardEvent.key` has them. */
  keys?: string[];
  run: () => void;
  /** Where it is false, the command is not offered. */
  when?: boolean;
}

const sources = new Set<{ current: Command[] }>();

/** Those that came last are the nearest to hand, so they come first. */
export function allCommands(): Command[] {
  return [...sources]
    .reverse()
    .flatMap((source) => source.current)
    .filter((each) => each.when !== false);
}

export function useCommands(commands: Command[]) {
  const source = useRef(commands);
  source.current = commands;
  useEffect(() => {
    sources.add(source);
    return () => void sources.delete(source);
  }, []);
}

const TYPING = "input:not([type=checkbox]), textarea, select, [contenteditable=true]";

addEventListener("keydown", (event) => {
  const target = event.composedPath()[0];
  if (event.defaultPrevented || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.closest("dialog")) return;
  const held = event.ctrlKey || event.metaKey;
  if (!held && target.closest(TYPING)) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (event.key === "Enter" && target.closest("a, button, summary")) return;
  const scrolls = /^(Arrow|Home|End)/.test(event.key) && target.closest("[data-scrolls]");
  if (scrolls) return;
  const key = held ? `Ctrl+${event.key}` : event.key;
  const command = allCommands().find((each) => each.keys?.includes(key));
  if (command) {
    event.preventDefault();
    // Or Enter would follow the link that was last clicked, and not open what the keys chose.
    if (target.closest("a")) target.blur();
    command.run();
  }
});
