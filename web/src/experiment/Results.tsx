import { Fragment } from "react";
import { runPath } from "../api/client";
import { judgedVersionOf, useCapabilities, useDocument } from "../api/queries";
import type {
  Blame,
  Cause,
  Experiment,
  Job,
  JobSpec,
  Outline,
  Run,
  Tally,
  Trial,
  Trials,
} from "../api/types";
import type { OnSelect } from "../run/selection";
import { compareHref, runHref } from "../shell/route";
import { InPlace } from "../step/Causes";
import { counted, moment, percent, shellWord, shortId } from "../ui/format";
import { Folded, Mark, Section, StepLink } from "../ui/parts";
import { Await, Notice, Prose } from "../ui/states";
import { RunAgain } from "./RunAgain";
import { Suggested } from "./Suggested";

interface Props<T> {
  spec: JobSpec;
  result: T;
  onStep: (n: number) => void;
}

/** The trials and blame searches that have been run on a run. */
export function History(props: { outline: Outline; family: Run[]; onSelect: OnSelect }) {
  const { outline, family, onSelect } = props;
  const { run, lines } = outline;
  const { execute } = useCapabilities();
  const onStep = (n: number) => onSelect({ step: `${n}` });
  const query = useDocument<Experiment[]>(`${runPath(run.id)}/experiments`, {
    version: family.filter((each) => each.status !== "running").map(judgedVersionOf),
    keep: true,
  });
  return (
    <Await query={query}>
      {(experiments) =>
        experiments.length ? (
          <div className="experiments">
            {experiments.map(({ job, started_at, spec, result }) => (
              <div key={job} className="pane-body">
                <div className="line">
                  <p className="clip grow">
                    <b className="sentence">{result.kind}</b>{" "}
                    <code className="dim">{flags(spec.fork ?? {})}</code>
                  </p>
                  <span className="dim nowrap">
                    {started_at !== null && moment(new Date(started_at * 1000).toISOString())}{" "}
                    {execute ? <a href={runHref(run.id, null, { job })}>{job}</a> : job}
                  </span>
                  {execute && (
                    <RunAgain {...{ run, lines, spec, onSelect }} trials={result.trials} />
                  )}
                </div>
                {result.problem && <JobError error={result.problem} />}
                <Result spec={spec} result={result} onStep={onStep} />
              </div>
            ))}
          </div>
        ) : (
          <p className="note">
            No trials have been run from this run. To run some, replay from a step with a check.
          </p>
        )
      }
    </Await>
  );
}

const flags = (fork: object) =>
  Object.entries(fork)
    .filter(([name]) => name !== "program")
    .flatMap(([name, values]) =>
      [values ?? []].flat().flatMap((value) => {
        const flag = `--${name.replaceAll("_", "-")}`;
        return typeof value === "string" ? `${flag} ${shellWord(value)}` : value ? flag : [];
      }),
    )
    .join(" ");

export function JobError({ error, tone }: { error: NonNullable<Job["error"]>; tone?: "warn" }) {
  return (
    <Notice tone={tone ?? "bad"}>
      <p className="lines">{error.message}</p>
      <p className="lines dim">
        <Prose text={error.hint ?? ""} />
      </p>
    </Notice>
  );
}

const STOPPED: Record<string, string> = {
  cancelled: "It was cancelled",
  max_cost: "It reached its limit of cost",
  diverged: "The program left the recording before the fork point, so it stopped",
  unfinished: "It was stopped, or is still running elsewhere. This is",
};

/** A result with a `problem` has no rate or conclusion. The caller shows that problem. */
export function Result({ spec, result, onStep }: Props<Trials | Blame>) {
  const list = <TrialList spec={spec} trials={result.trials} />;
  const stopped = STOPPED[result.stopped ?? ""];
  const ended = result.trials.length;
  return (
    <>
      {stopped && !result.problem && (
        <Notice>
          <p>
            {stopped} after{" "}
            {result.kind === "fork"
              ? `${ended} of ${counted(result.planned, "trial")}`
              : counted(ended, "trial")}
            .
          </p>
        </Notice>
      )}
      {result.problem ? null : result.kind === "blame" ? (
        <Profile spec={spec} result={result} onStep={onStep} />
      ) : (
        <Rates result={result} />
      )}
      <AboutTurns trials={result.trials} />
      {result.trials.length > 12 ? (
        <Folded summary={counted(result.trials.length, "trial")}>{list}</Folded>
      ) : (
        list
      )}
    </>
  );
}

interface RateProps {
  /** Of the trials that are decided. */
  count: number;
  decided: number;
  undecided: number;
  bounds: number[];
  interval: number[];
  tone: string;
}

/** A rate as a bar, grey where undecided trials may extend it, and its interval as a whisker. */
function Rate({ count, decided, undecided, bounds, interval, tone }: RateProps) {
  const [least = 0, most = 1] = bounds;
  const [low = 0, high = 1] = interval;
  const all = decided + undecided;
  return (
    <>
      <span className={`interval ${tone}`}>
        {decided > 0 && (
          <>
            <b className="open" style={{ width: `${100 * most}%` }} />
            <b style={{ width: `${100 * least}%` }} />
            <i style={{ left: `${100 * low}%`, right: `${100 * (1 - high)}%` }} />
          </>
        )}
      </span>
      <span className="end nowrap">
        {decided > 0 && (
          <>
            <b>
              {count}
              {undecided > 0 && ` to ${count + undecided}`} of {all}
            </b>{" "}
            <span className="dim">{`(${Math.round(low * 100)}–${percent(high)})`}</span>
            {undecided > 0 && ", "}
          </>
        )}
        {undecided > 0 && `${undecided} undecided`}
      </span>
    </>
  );
}

function PassRate({ passed, failed, undecided, interval }: Cause["before"]) {
  const all = passed + failed + undecided;
  const bounds = [passed / all, (passed + undecided) / all];
  return (
    <Rate
      {...{ undecided, interval, bounds }}
      count={passed}
      decided={passed + failed}
      tone="good"
    />
  );
}

/** The checks as one expression. */
const allOf = (checks: string[]) =>
  checks
    .map((check) => (checks.length > 1 && /\b(or|if)\b/.test(check) ? `(${check})` : check))
    .join(" and ");

function Rates({ result }: { result: Trials }) {
  if (result.planned < 2 || !result.trials.length) return null;
  if (result.trials.every((trial) => trial.sampled === false)) {
    return (
      <Notice>
        <p>No trial came to ask a model, so there is no rate.</p>
      </Notice>
    );
  }
  const arms: [string, Tally][] = result.arms.map((arm) => [arm.name || "Fork", arm]);
  if (result.baseline) arms.push(["Baseline", result.baseline]);
  const compared = result.arms.flatMap(({ name, comparison }) =>
    comparison ? { name, ...comparison } : [],
  );
  return (
    <Section title="Passed, with 95% intervals, from 0 to 100%">
      <code className="dim text">{allOf(result.checks)}</code>
      <div className="rates">
        {arms.map(([name, tally]) => (
          <Fragment key={name}>
            <span className="clip">{name}</span>
            <Rate
              {...tally}
              count={tally.passed}
              decided={tally.passed + tally.failed}
              tone="good"
            />
          </Fragment>
        ))}
      </div>
      {compared.map(({ name, bounds: [least = 0, most = 0], significant, p_value }) => (
        <p key={name} className="dim">
          {compared.length > 1 && `${name}: `}
          {least < most && least <= 0 && most >= 0
            ? "Whether it beats the baseline depends on how the undecided trials would have ended."
            : `${significant ? "The difference is unlikely to be chance" : "Chance could explain the difference"} (p = ${p_value.toPrecision(2)}).`}
        </p>
      ))}
    </Section>
  );
}

function Profile({ spec, result, onStep }: Props<Blame>) {
  const { step, conclusion, summary, causes } = result;
  return (
    <>
      <Notice tone={causes.length || conclusion === "found" ? "good" : "warn"}>
        <p className="lines">
          <Prose text={summary} />
        </p>
        {conclusion === "found" && <p className="dim">Confidence: {percent(result.confidence)}.</p>}
      </Notice>
      {[...causes, ...result.suspected_causes].map((cause, index) => (
        <Section key={index} title={index < causes.length ? "Cause" : "Suspect, not confirmed"}>
          <p>
            <StepLink n={cause.step} onSelect={onStep} /> <code className="dim">{cause.path}</code>
          </p>
          <InPlace run={spec.run} cause={cause} />
          {"reason" in cause && <p className="sentence">{`${cause.reason}.`}</p>}
          <div className="rates">
            {(["before", "after"] as const).map((side) => (
              <Fragment key={side}>
                <span>{side === "before" ? "Passed as recorded" : "Passed when changed"}</span>
                <PassRate {...cause[side]} />
              </Fragment>
            ))}
          </div>
        </Section>
      ))}
      {(step !== null || !causes.length) && (
        <Section title="Failed when replayed from, with 95% intervals">
          <code className="dim text">{allOf(result.checks)}</code>
          <div className="rates">
            {result.profile.map((each) => (
              <Fragment key={each.step}>
                <span>
                  <StepLink n={each.step} onSelect={onStep} />{" "}
                  {conclusion === "found" && each.step === step && <Mark word="deciding" />}
                </span>
                <Rate {...each} count={each.failed} decided={each.trials} tone="bad" />
              </Fragment>
            ))}
          </div>
        </Section>
      )}
      {result.leads.length > 0 && (
        <Section title="What to try next">
          {result.leads.map(({ what, command }) => (
            <Fragment key={command}>
              <p className="sentence">{what}</p>
              <Suggested command={command} />
            </Fragment>
          ))}
        </Section>
      )}
    </>
  );
}

/** With no check, "passed" would claim more than that the program ended well. */
function endingOf({ outcome, verdict }: Trial, { checks }: JobSpec): string {
  if (outcome !== "done") return verdict === "undecided" ? outcome : `${outcome}, ${verdict}`;
  return verdict === "passed" && !checks?.length ? "ok" : verdict;
}

/** Says which verdicts rest on turns that no person gave in answer to those replies. */
function AboutTurns({ trials }: { trials: Trial[] }) {
  const resting = trials.filter((trial) => trial.rests_on_turn && trial.verdict !== "undecided");
  const model = trials.find((trial) => trial.simulated_user)?.simulated_user;
  if (!resting.length && !model) return null;
  return (
    <Notice>
      {resting.length > 0 && (
        <p>
          In {resting.length} of {counted(trials.length, "trial")}, the verdict came after a
          recorded turn of the user’s that answered another reply.
        </p>
      )}
      {model && <p>The user was simulated, by {model}. The cost includes that.</p>}
    </Notice>
  );
}

export function TrialList({ spec, trials }: { spec: JobSpec; trials: Trial[] }) {
  const reports = new Set(trials.flatMap((trial) => trial.report ?? []));
  if (!trials.length) return null;
  return (
    <Section title={trials.length > 1 ? "Trials" : "The fork"}>
      <ul>
        {trials.map((trial) => (
          <li key={trial.run}>
            <div className="line trial">
              <a className="mono" href={runHref(trial.run)}>
                {shortId(trial.run)}
              </a>
              <Mark word={endingOf(trial, spec)} />
              {trial.rests_on_turn && <Mark word="reply changed" />}
              {trial.simulated_user && <Mark word="simulated" />}
              {trial.arm && <span className="mark">{trial.arm}</span>}
              <span className="clip grow dim">
                {trial.step && `from step ${trial.step}: `}
                {trial.path.join(" → ") || "no tool is called"}
              </span>
              <a href={compareHref([spec.run, trial.run])}>Compare</a>
            </div>
            {trial.reason && (
              <p className="clip dim trial-reason" title={trial.reason}>
                {trial.reason}
              </p>
            )}
          </li>
        ))}
      </ul>
      {[...reports].slice(0, 2).map((report) => (
        <Notice key={report}>
          <p className="text mono">{report}</p>
        </Notice>
      ))}
    </Section>
  );
}
