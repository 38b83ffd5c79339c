import { useMutation } from "@tanstack/react-query";
import { runPath } from "../api/client";
import { useCapabilities, useClient, useDocument } from "../api/queries";
import type { Answer, Job, Line, Run, Turn } from "../api/types";
import type { OnSelect } from "../run/selection";
import { useCommands } from "../shell/commands";
import { compareHref, go, runHref } from "../shell/route";
import { counted, money, words } from "../ui/format";
import { Icon } from "../ui/Icon";
import { CommandLine, Section, Status } from "../ui/parts";
import { Await, Notice, Problem, Prose } from "../ui/states";
import { Text } from "../ui/Value";
import { Ask } from "./Ask";
import { JobError, Result, TrialList } from "./Results";
import { RunAgain } from "./RunAgain";

const isActive = (job?: Job) => !!job && ["queued", "running", "waiting"].includes(job.status);

const STANDING: Record<string, string> = {
  queued: "queued",
  waiting: "needs an answer",
  needs_review: "needs review",
};

function useActiveJobs(): Job[] {
  const path = useCapabilities().execute ? "jobs" : null;
  return useDocument<Job[]>(path, { watch: "jobs" }).data ?? [];
}

const isAsking = (job: Job) => job.status === "waiting";

/** Links to the jobs that have not ended, or that need a person. Those that ask come first. */
export function ActiveJobs() {
  const jobs = useActiveJobs().toSorted((a, b) => Number(isAsking(b)) - Number(isAsking(a)));
  return jobs.slice(0, 3).map((job) => <JobLink key={job.id} job={job} />);
}

function JobLink({ job: { id, spec, status, progress } }: { job: Job }) {
  return (
    <a
      className={`mark ${status === "needs_review" ? "warn" : "live"}`}
      href={runHref(spec.run, null, { job: id })}
    >
      {spec.kind} {STANDING[status] ?? `${progress.done}/${progress.total}`}
    </a>
  );
}

interface Props {
  id: string;
  run: Run;
  lines: Line[];
  onSelect: OnSelect;
}

export function JobView({ id, run, lines, onSelect }: Props) {
  const client = useClient();
  const path = `jobs/${encodeURIComponent(id)}`;
  const query = useDocument<Job>(path, {
    watch: (job) => (isActive(job) || job?.status === "needs_review") && `jobs/${id}`,
  });
  const act = useMutation({
    mutationFn: (body?: Answer) => client.post<Job>(`${path}/${body ? "answer" : "cancel"}`, body),
    onSettled: () => query.refetch(),
  });
  const error = act.error ?? query.error;
  const [sole, ...others] = isActive(query.data) ? [] : (query.data?.trials ?? []);
  const fork = others.length ? undefined : sole?.run;
  useCommands([
    {
      title: "Compare with the fork",
      keys: ["v"],
      run: () => go(compareHref([run.id, fork ?? ""])),
      when: !!fork,
    },
  ]);

  return (
    <Await query={query}>
      {(job) => (
        <>
          <div className="pane-body" data-scrolls>
            <Progress job={job} />
            {job.question && (
              <Ask key={job.question.id} job={job} question={job.question} onAnswer={act.mutate} />
            )}
            {job.error && (
              <JobError
                error={job.error}
                tone={job.status === "needs_review" ? "warn" : undefined}
              />
            )}
            {job.notes.map((note, index) => (
              <Notice key={index}>
                <p className="lines">
                  <Prose text={note} />
                </p>
              </Notice>
            ))}
            {fork && !job.error && <Ending run={fork} />}
            {job.result ? (
              <Result
                spec={job.spec}
                result={job.result}
                onStep={(n) => onSelect({ step: `${n}`, job: undefined })}
              />
            ) : (
              <TrialList spec={job.spec} trials={job.trials} />
            )}
          </div>
          <div className="launch">
            {error && <Problem error={error} inline />}
            <CommandLine command={job.command} />
            <div className="line">
              {isActive(job) ? (
                <button type="button" onClick={() => act.mutate(undefined)}>
                  Cancel the job
                </button>
              ) : (
                <RunAgain
                  run={run}
                  lines={lines}
                  spec={job.spec}
                  trials={job.trials}
                  onSelect={onSelect}
                />
              )}
              {job.status === "needs_review" && (
                <button type="button" onClick={() => act.mutate(undefined)}>
                  Dismiss
                </button>
              )}
              <span className="grow" />
              {fork && (
                <>
                  <a className="button" href={runHref(fork)}>
                    Open the fork
                  </a>
                  <a className="button" href={compareHref([run.id, fork])}>
                    <Icon name="compare" /> Compare with the original <kbd>v</kbd>
                  </a>
                </>
              )}
            </div>
          </div>
        </>
      )}
    </Await>
  );
}

function Progress({ job }: { job: Job }) {
  const { done, total, cost_usd: cost } = job.progress;
  const { own_files } = useCapabilities();
  const asking = useActiveJobs().filter(isAsking);
  if (job.status === "queued") {
    return (
      <div className="line" role="status">
        <Status status="queued" />
        <span className="dim">
          It starts when {own_files ? "an earlier job ends" : "a worker takes it"}.
          {asking.length > 0 && " These wait for an answer first:"}
        </span>
        {asking.slice(0, 3).map((each) => (
          <JobLink key={each.id} job={each} />
        ))}
      </div>
    );
  }
  return (
    <div className="section">
      <div className="line" role="status">
        <Status status={words(job.status)} />
        <span className="dim">
          {done} of {job.spec.kind === "blame" && "at most "}
          {counted(total, "run")}
          {cost !== 0 && ` · ${cost === null ? "cost unknown" : money(cost)}`}
          {isActive(job) && job.progress.doing && ` · ${job.progress.doing}`}
        </span>
      </div>
      {isActive(job) && <progress max={total} value={done} aria-label="Runs that have ended" />}
    </div>
  );
}

function Ending({ run }: { run: string }) {
  const answer = useDocument<Turn>(`${runPath(run)}/turn`).data?.answer;
  return (
    answer && (
      <Section title="The fork’s last reply">
        <Text text={answer} />
      </Section>
    )
  );
}
