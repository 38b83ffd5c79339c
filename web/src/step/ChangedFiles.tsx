import { runPath } from "../api/client";
import { useCapabilities, useDocument } from "../api/queries";
import type { Run, Step } from "../api/types";
import { counted } from "../ui/format";
import { Section } from "../ui/parts";
import { Text } from "../ui/Value";

/** The files that a step changed: as a patch where their contents are here, and else by name. */
export function ChangedFiles({ run, step }: { run: Run; step: Step }) {
  const { own_files } = useCapabilities();
  const path = own_files ? `${runPath(run.id)}/steps/${step.n}/patch` : null;
  const patch = useDocument<string | null>(path, { version: step.status }).data;
  const names = step.files.map((file) => `${file.path}: ${file.change}`).join("\n");
  return (
    <Section title={`${counted(step.files.length, "file")} changed`}>
      <Text text={patch || names} mono />
    </Section>
  );
}
