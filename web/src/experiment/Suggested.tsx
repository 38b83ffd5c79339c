// A command that Playhead suggests, with the way to do the same in the page.
import { useCapabilities, useOutline } from "../api/queries";
import { compareHref, go, runHref } from "../shell/route";
import { replaceDrafts } from "../ui/fields";
import { CommandLine } from "../ui/parts";
import { type Parsed, parseCommand, specOf } from "./commands";
import { RunAgain } from "./RunAgain";

export function Suggested({ command }: { command: string }) {
  const parsed = parseCommand(command);
  return (
    <div className="line suggested">
      <CommandLine command={command} />
      {parsed.name === "diff" ? (
        <a className="button" href={compareHref(parsed.runs)}>
          Compare
        </a>
      ) : (
        parsed.runs.length === 1 && <FillForm parsed={parsed} />
      )}
    </div>
  );
}

function FillForm({ parsed }: { parsed: Parsed }) {
  const { execute, own_files } = useCapabilities();
  const { outline } = useOutline(parsed.runs[0] ?? "");
  if (!execute || !outline) return null;
  const { run, lines } = outline;
  if (parsed.name === "keep") {
    const { name = [], check = [], judge = [], rerun = [] } = parsed.flags;
    const open = () => {
      replaceDrafts({
        [`${run.id} name`]: name[0],
        [`${run.id} checks`]: JSON.stringify(check),
        [`${run.id} rerun`]: rerun.join(" "),
        ...(judge[0] && { judge: judge[0] }),
      });
      go(runHref(run.id, null, { draft: "keep" }));
    };
    return (
      own_files && (
        <button type="button" onClick={open}>
          Fill the form
        </button>
      )
    );
  }
  const spec = specOf(parsed);
  return (
    spec && (
      <RunAgain
        {...{ run, lines, spec }}
        label="Fill the form"
        trials={[]}
        onSelect={(selection) => go(runHref(run.id, null, selection))}
      />
    )
  );
}
