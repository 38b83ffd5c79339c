import { runPath } from "../api/client";
import { useCapabilities, useDocument, versionOf } from "../api/queries";
import type { Outline, Run } from "../api/types";
import { counted } from "../ui/format";
import { Copy, Section } from "../ui/parts";
import { Text } from "../ui/Value";

const MOST_LINES = 2000;

interface Props {
  run: Run;
  files: Outline["files"];
  /** The step that changed them. With none, they are all that a fork left changed. */
  n?: number;
}

/** Changed files: as a patch where their contents are here, and else by name. */
export function ChangedFiles({ run, files, n }: Props) {
  const { own_files } = useCapabilities();
  const path = own_files ? `${runPath(run.id)}${n ? `/steps/${n}` : ""}/patch` : null;
  const patch = useDocument<string | null>(path, { version: versionOf(run) }).data;
  const names = files.map((file) => `${file.path}: ${file.change}`).join("\n");
  return (
    <Section
      title={`${counted(files.length, "file")} changed`}
      aside={patch && <Copy text={() => patch} label="Copy the patch" />}
    >
      {patch ? <Patch text={patch} /> : <Text text={names} mono />}
    </Section>
  );
}

function toneOf(line: string): string | undefined {
  if (/^(---|\+\+\+) \S/.test(line)) return "patch-file";
  if (/^(@@|diff |index |(new|deleted) file )/.test(line)) return "faint";
  return { "+": "good", "-": "bad" }[line.charAt(0)];
}

function Patch({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n");
  return (
    <div className="patch mono">
      {lines.slice(0, MOST_LINES).map((line, index) => (
        <div key={index} className={toneOf(line)}>
          {line}
        </div>
      ))}
      {lines.length > MOST_LINES && (
        <p className="dim">
          And {counted(lines.length - MOST_LINES, "more line")}. The copy has all.
        </p>
      )}
    </div>
  );
}
