import { useState } from "react";
import { withParams } from "../api/client";
import { useClient, useDocument } from "../api/queries";
import type { RunList } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { counted, shortId } from "../ui/format";
import { reveal } from "../ui/hooks";
import { allCommands, type Command } from "./commands";
import { go, href, runHref } from "./route";

const KEY_NAMES: Record<string, string> = {
  ArrowDown: "↓",
  ArrowUp: "↑",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  "Ctrl+k": "Ctrl K",
};

function Keys({ keys = [] }: { keys?: string[] }) {
  return (
    <span className="keys">
      {keys.map((key) => (
        <kbd key={key}>{KEY_NAMES[key] ?? key}</kbd>
      ))}
    </span>
  );
}

export function Help({ onClose }: { onClose: () => void }) {
  const [commands] = useState(() => allCommands().filter((each) => each.keys));
  return (
    <Dialog label="Keys" onClose={onClose}>
      <h2>Keys on this view</h2>
      <ul className="help">
        {commands.map((command) => (
          <li key={command.title}>
            {command.title}
            <Keys keys={command.keys} />
          </li>
        ))}
      </ul>
      <p className="dim">No single key calls a model or runs a tool.</p>
    </Dialog>
  );
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [commands] = useState(allCommands);
  const [text, setText] = useState("");
  const { live } = useClient();
  const [at, setAt] = useState(0);
  const recent = useDocument<RunList>(withParams("runs", { limit: 200 })).data?.runs ?? [];
  const runs = recent.map((run) => ({
    title: `Open ${run.name} ${shortId(run.id)}`,
    run: () => go(runHref(run.id)),
  }));
  const words = text.toLowerCase().split(" ");
  const found: Command[] = [...commands, ...runs].filter((each) =>
    words.every((word) => each.title.toLowerCase().includes(word)),
  );
  if (text && live)
    found.push({ title: `Search runs for “${text}”`, run: () => go(href([], { text })) });

  function choose(command?: Command) {
    onClose();
    // After the dialog has handed the focus back.
    setTimeout(() => command?.run());
  }

  return (
    <Dialog label="Commands" onClose={onClose}>
      <input
        className="palette-input"
        aria-label="Command or run"
        placeholder="Type a command, or a run’s name"
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setAt(0);
        }}
        onKeyDown={(event) => {
          const move = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
          if (move) setAt((at + move) % found.length);
          if (event.key === "Enter") choose(found[at]);
          if (move || event.key === "Enter") event.preventDefault();
        }}
      />
      <div className="palette-rows">
        {found.map((command, index) => (
          <button
            type="button"
            key={index}
            ref={index === at ? reveal : undefined}
            className="palette-row"
            aria-current={index === at}
            onClick={() => choose(command)}
          >
            <span className="clip">{command.title}</span>
            <Keys keys={command.keys} />
          </button>
        ))}
      </div>
      <p className="faint">{counted(found.length, "choice")}</p>
    </Dialog>
  );
}
