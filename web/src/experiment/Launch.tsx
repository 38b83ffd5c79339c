import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useClient } from "../api/queries";
import type { Job, JobSpec, Preview } from "../api/types";
import { useCommands } from "../shell/commands";
import { counted, money, whyUnknown } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { CommandLine } from "../ui/parts";
import { Notice, Problem } from "../ui/states";

interface LaunchProps {
  /** Null until the form has what it needs. */
  spec: JobSpec | null;
  verb: string;
  onStarted: (job: string) => void;
  /** Shown only if the server accepts the job. */
  caution?: string;
  children: ReactNode;
}

/** The form's body, then what the job will do, and the one button that starts it. */
export function Launch({ spec, verb, onStarted, caution, children }: LaunchProps) {
  const client = useClient();
  const wanted = JSON.stringify(spec);
  const settled = useSettled(wanted, 150);
  const preview = useQuery({
    queryKey: ["preview", settled],
    queryFn: () => client.post<Preview>("preview", JSON.parse(settled)),
    enabled: settled !== "null",
    placeholderData: keepPreviousData,
  });
  const submit = useMutation({
    mutationFn: (_: string) => client.post<Job>("jobs", spec),
    onSuccess: (job) => onStarted(job.id),
  });
  const plan = spec && !preview.error ? preview.data : undefined;
  // Nothing starts before its own preview has been shown.
  const isReady = !!plan && settled === wanted && !preview.isPlaceholderData && !submit.isPending;
  const start = () => isReady && submit.mutate(wanted);
  useCommands([{ title: `${verb}, with live calls`, keys: ["Ctrl+Enter"], run: start }]);
  const error = (submit.variables === wanted && submit.error) || (spec && preview.error);

  return (
    <>
      <div className="pane-body" data-scrolls>
        {children}
      </div>
      <div className="launch">
        {error && <Problem error={error} inline />}
        {plan && caution && <Notice>{caution}</Notice>}
        {plan && <Cautions plan={plan} />}
        {plan && spec?.kind === "fork" && <Fates plan={plan} />}
        {plan && <CommandLine command={plan.command} />}
        <div className="line">
          <span className="dim grow" title={whyUnknown(plan?.cost_usd)}>
            {plan && price(plan, spec?.kind === "blame")}
          </span>
          <button type="button" className="execute primary" disabled={!isReady} onClick={start}>
            <Icon name="play" /> {verb} <kbd>Ctrl ↵</kbd>
          </button>
        </div>
      </div>
    </>
  );
}

function price({ runs, cost_usd: cost }: Preview, isBudget: boolean): string {
  const paid =
    cost === null
      ? "cost unknown"
      : cost
        ? `about ${money(cost)}`.replace("about <", "under ")
        : "no recorded model call is sent again";
  return `${isBudget ? "Up to " : ""}${counted(runs, "run")} · ${paid}`;
}

/** As in `steps 1–3, 7`. */
function ranges(steps: number[]): string {
  const starts = steps.filter((n, at) => steps[at - 1] !== n - 1);
  const ends = steps.filter((n, at) => steps[at + 1] !== n + 1);
  const parts = starts.map((n, at) => (n === ends[at] ? `${n}` : `${n}–${ends[at]}`));
  const more = parts.length > 4 ? `, … (${steps.length} in all)` : "";
  return `${steps.length > 1 ? "steps" : "step"} ${parts.slice(0, 4).join(", ")}${more}`;
}

const FATES = [
  ["reused", "", "reused", "Answered from the recording."],
  ["edited", "warn", "edited", "Gets your edit."],
  ["live", "live", "live", "Really called."],
  ["reused_if_same", "", "reused if the same", "A new call that may write asks you first."],
] as const;

function Fates({ plan }: { plan: Preview }) {
  return (
    <ul className="fates" aria-label="What will happen">
      {FATES.filter(([fate]) => plan[fate].length).map(([fate, tone, word, meaning]) => (
        <li key={fate} title={meaning}>
          <span className={`mark ${tone}`}>{word}</span> {ranges(plan[fate])}
        </li>
      ))}
    </ul>
  );
}

function Cautions({ plan }: { plan: Preview }) {
  return (
    <>
      {plan.writes.map(({ target, recorded_calls: calls }) => (
        <Notice key={target} tone="live">
          <p>
            <b>{target}</b> may write, and really runs
            {plan.runs > 1 && ` in each of ${plan.runs} runs`}, unless another fork has made the
            same call. The recording has {counted(calls, "such call")} from here on.
          </p>
        </Notice>
      ))}
      {plan.cautions.map((caution) => (
        <Notice key={caution}>
          <p className="lines">{caution}</p>
        </Notice>
      ))}
    </>
  );
}
