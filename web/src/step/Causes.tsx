// What `blame` has named, marked in the text that holds it.
import { runPath } from "../api/client";
import { judgedVersionOf, useDocument, useFamily, useStep } from "../api/queries";
import type { Cause, Experiment, Run } from "../api/types";
import { asText } from "../ui/format";
import { Notice } from "../ui/states";
import { Text } from "../ui/Value";

const AROUND = 240;

/** The confirmed causes of a run's failures, each once. */
export function useCauses(run: Run, enabled: boolean): Cause[] {
  const family = useFamily(run.id).data ?? [];
  const forks = family.filter((each) => each.parent?.run === run.id && each.status !== "running");
  const path = enabled && forks.length ? `${runPath(run.id)}/experiments` : null;
  const { data } = useDocument<Experiment[]>(path, {
    version: forks.map(judgedVersionOf),
    keep: true,
  });
  const all = (data ?? []).flatMap(({ result }) => (result.kind === "blame" ? result.causes : []));
  return [...new Map(all.map((cause) => [`${cause.step} ${cause.text}`, cause])).values()];
}

export function CauseNotice({ run, cause }: { run: string; cause: Cause }) {
  const share = ({ passed, failed, undecided }: Cause["before"]) =>
    `${passed} of ${passed + failed + undecided}`;
  return (
    <Notice tone="bad">
      <p>
        <b>A cause of the failure.</b> {share(cause.before)} runs passed as recorded, and{" "}
        {share(cause.after)} when this was changed. <code className="dim">{cause.path}</code>
      </p>
      <InPlace run={run} cause={cause} />
    </Notice>
  );
}

/** A cause's text, with what stands around it in its step. */
export function InPlace({ run, cause }: { run: string; cause: Cause }) {
  const step = useStep(run, cause.step, "cause", true).data;
  const given = ["result", "reply"].includes(cause.kind) ? step?.output : step?.input;
  const isPassage = !["setting", "history"].includes(cause.kind);
  const [before, after] = (isPassage && around(given, cause.text)) || ["", ""];
  if (!before && !after && cause.text.length > 4 * AROUND) return <Text text={cause.text} mono />;
  return (
    <p className="text mono">
      <span className="dim">{before.length > AROUND ? `…${before.slice(-AROUND)}` : before}</span>
      <mark className="cause">{cause.text}</mark>
      <span className="dim">{after.length > AROUND ? `${after.slice(0, AROUND)}…` : after}</span>
    </p>
  );
}

/** What comes before and after a passage in the smallest text or object that has it. */
function around(value: unknown, passage: string): [string, string] | undefined {
  const inner = value && typeof value === "object" ? Object.values(value) : [];
  for (const each of inner) {
    const found = around(each, passage);
    if (found) return found;
  }
  // A field may have been sent with other spaces or quotes than it is shown with.
  const loose = passage
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(/["']/g, `["']`)
    .replace(/:\s*/, ":\\s*");
  const text = asText(value ?? "");
  const found = new RegExp(loose, "i").exec(text);
  return found
    ? [text.slice(0, found.index), text.slice(found.index + found[0].length)]
    : undefined;
}
