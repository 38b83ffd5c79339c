import { Fragment, type ReactNode } from "react";
import { runPath } from "../api/client";
import { judgedVersionOf, useCapabilities, useDocument } from "../api/queries";
import type { Blame, Experiment, JobSpec, Outline, Run, Tally, Trial, Trials } from "../api/types";
import type { OnSelect } from "../run/selection";
import { compareHref, runHref } from "../shell/route";
import { counted, percent, shellWord, shortId } from "../ui/format";
import { CommandLine, Folded, Mark, Section, StepLink } from "../ui/parts";
import { Await, Notice } from "../ui/states";
import { RunAgain } from "./RunAgain";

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
            {experiments.map(({ job, spec, result }) => (
              <div key={job} className="pane-body">
                <div className="line">
                  <p className="clip grow">
                    <b className="sentence">{result.kind}</b>{" "}
                    <code className="dim">{flags(spec.fork ?? {})}</code>
                  </p>
                  {execute && (
                    <RunAgain {...{ run, lines, spec, onSelect }} trials={result.trials} />
                  )}
                </div>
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

export function Result({ spec, result, onStep }: Props<Trials | Blame>) {
  const list = <TrialList spec={spec} trials={result.trials} />;
  return (
    <>
      {result.kind === "blame" ? (
        <Profile spec={spec} result={result} onStep={onStep} />
      ) : (
        <Rates result={result} />
      )}
      {result.trials.length > 12 ? (
        <Folded summary={counted(result.trials.length, "trial")}>{list}</Folded>
      ) : (
        list
      )}
    </>
  );
}

/** A rate as a bar, and its 95% interval as a whisker, on a scale from none to all. */
function Interval(props: {
  rate: number | null;
  interval: number[];
  tone: string;
  children: ReactNode;
}) {
  const {
    rate,
    interval: [low = 0, high = 1],
  } = props;
  return (
    <>
      <span className={`interval ${props.tone}`}>
        {rate !== null && (
          <>
            <b style={{ width: `${100 * rate}%` }} />
            <i style={{ left: `${100 * low}%`, right: `${100 * (1 - high)}%` }} />
          </>
        )}
      </span>
      <span className="end nowrap">
        {props.children}{" "}
        {rate !== null && (
          <span className="dim">{`(${Math.round(low * 100)}–${percent(high)})`}</span>
        )}
      </span>
    </>
  );
}

function Rates({ result }: { result: Trials }) {
  if (result.trials.length < 2) return null;
  const arms: [string, Tally][] = result.arms.map((arm) => [arm.name || "Fork", arm]);
  if (result.baseline) arms.push(["Baseline", result.baseline]);
  const { comparison } = result;
  return (
    <Section title="Passed, with 95% intervals, from 0 to 100%">
      <code className="dim text">{result.checks.join(" and ")}</code>
      <div className="rates">
        {arms.map(([name, { passed, failed, undecided, rate, interval }]) => (
          <Fragment key={name}>
            <span className="clip">{name}</span>
            <Interval rate={rate} interval={interval} tone="good">
              <b>
                {passed} of {passed + failed}
              </b>
              {undecided > 0 && `, ${undecided} undecided`}
            </Interval>
          </Fragment>
        ))}
      </div>
      {comparison && (
        <p className="dim">
          {comparison.significant
            ? "The difference is unlikely to be chance"
            : "Chance could explain the difference"}{" "}
          (p = {comparison.p_value.toPrecision(2)}).
        </p>
      )}
    </Section>
  );
}

function Profile({ result, onStep }: Props<Blame>) {
  const { step, conclusion, suspects } = result;
  return (
    <>
      <Notice tone={conclusion === "found" ? "good" : "warn"}>
        <p>
          {conclusion === "found" && step && (
            <>
              The failure was decided at <StepLink n={step} onSelect={onStep} /> (confidence{" "}
              {percent(result.confidence)}).
            </>
          )}
          {conclusion === "fails_everywhere" &&
            "It fails from every step, so no one reply decided it. Look at the prompt and the tools."}
          {conclusion === "not_found" &&
            `No step was singled out.${suspects.length ? ` It may be step ${suspects.join(" or ")}.` : ""}`}
        </p>
      </Notice>
      <Section title="Failed when replayed from, with 95% intervals">
        <div className="rates">
          {result.profile.map((each) => (
            <Fragment key={each.step}>
              <span>
                <StepLink n={each.step} onSelect={onStep} />{" "}
                {each.step === step && <Mark word="deciding" />}
              </span>
              <Interval rate={each.failure_rate} interval={each.interval} tone="bad">
                <b>
                  {each.failed} of {each.trials}
                </b>
                {each.undecided > 0 && `, ${each.undecided} undecided`}
              </Interval>
            </Fragment>
          ))}
        </div>
      </Section>
      {result.leads.length > 0 && (
        <Section title="What to try next">
          {result.leads.map(({ what, command }) => (
            <Fragment key={command}>
              <p className="sentence">{what}</p>
              <CommandLine command={command} />
            </Fragment>
          ))}
        </Section>
      )}
    </>
  );
}

/** With no check, "passed" would claim more than that the program ended well. */
function endingOf({ outcome, verdict }: Trial, { checks }: JobSpec): string {
  if (outcome !== "done") return outcome;
  return verdict === "passed" && !checks?.length ? "ok" : verdict;
}

export function TrialList({ spec, trials }: { spec: JobSpec; trials: Trial[] }) {
  const reports = new Set(trials.flatMap((trial) => trial.report ?? []));
  if (!trials.length) return null;
  return (
    <Section title={trials.length > 1 ? "Trials" : "The fork"}>
      <ul>
        {trials.map((trial) => (
          <li key={trial.run} className="line trial">
            <a className="mono" href={runHref(trial.run)}>
              {shortId(trial.run)}
            </a>
            <Mark word={endingOf(trial, spec)} />
            {trial.arm && <span className="mark">{trial.arm}</span>}
            <span className="clip grow dim" title={trial.reason ?? ""}>
              {trial.step && `from step ${trial.step}: `}
              {trial.path.join(" → ") || "no tool is called"}
            </span>
            <a href={compareHref([spec.run, trial.run])}>Compare</a>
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
