import { useContext, useEffect, useRef } from "react";
import { useClient, useStep } from "../api/queries";
import type { Cause, Finding, Line, Run, Step } from "../api/types";
import { Suggested } from "../experiment/Suggested";
import { Marks } from "../run/StepTree";
import type { OnSelect } from "../run/selection";
import { useCommands } from "../shell/commands";
import { cacheNote, duration, money, percent, tokens, words } from "../ui/format";
import { Icon } from "../ui/Icon";
import { revealMark, Sought } from "../ui/Marked";
import { Folded, Labels, StepLink, type Tab, Tabs } from "../ui/parts";
import { Await, Boundary, Notice, Prose } from "../ui/states";
import { AskOrigin } from "./AskOrigin";
import { CauseNotice } from "./Causes";
import { ChangedFiles } from "./ChangedFiles";
import { ContextTab } from "./ContextTab";
import { Details, RawTab } from "./Details";
import { Overview, PromptTab } from "./Overview";

interface Props {
  run: Run;
  line: Line;
  findings: Finding[];
  causes: Cause[];
  tab: string | undefined;
  onSelect: OnSelect;
  /** Left out where nothing may be executed. */
  onFork?: () => void;
}

/** The context's chart is of the whole run, so once open it stays while other steps are passed. */
function tabsOf({ kind }: Line, open: string | undefined): Tab[] {
  const chart = open === "context" ? ["Context"] : [];
  const own =
    { model: ["Prompt", "Context", "Raw"], http: [...chart, "Raw"] }[kind as string] ?? chart;
  return ["Overview", ...own, "Details"].map((title) => ({ id: title.toLowerCase(), title }));
}

export function StepPane({ run, line, findings, causes, tab, onSelect, onFork }: Props) {
  const query = useStep(run.id, line.n, `${line.status} ${run.status}`, true);
  const body = useRef<HTMLDivElement>(null);
  const tabs = tabsOf(line, tab);
  const at = Math.max(
    tabs.findIndex((each) => each.id === tab),
    0,
  );
  const current = tabs[at]?.id;
  const { live } = useClient();
  const [sought, shown] = [useContext(Sought), query.data?.n];
  useEffect(() => void (sought && shown && revealMark(body.current)), [sought, shown]);
  const onStep = (n: number) => onSelect({ step: `${n}` });
  const turn = (by: number) => onSelect({ tab: tabs.at((at + by) % tabs.length)?.id });
  useCommands([
    { title: "Next tab of the step", keys: ["]"], run: () => turn(1) },
    { title: "Previous tab of the step", keys: ["["], run: () => turn(-1) },
    { title: "Move the focus into the step", keys: ["Enter"], run: () => body.current?.focus() },
  ]);

  return (
    <section className="pane step" aria-label="Step">
      <div className="pane-head">
        <Icon name={line.kind} />
        <h2 className="clip" title={line.name}>
          {line.name || line.kind}
        </h2>
        <span className="dim nowrap">step {line.n}</span>
        <Marks line={line} run={run} />
        <span className="grow" />
        {onFork && (
          <button type="button" className="execute" aria-label="Replay from here" onClick={onFork}>
            <Icon name="fork" />{" "}
            <span>
              Replay<span className="optional"> from here</span>
            </span>{" "}
            <kbd className="optional">f</kbd>
          </button>
        )}
      </div>
      <div className="pane-head">
        <Tabs label="Step" tabs={tabs} current={current} onChoose={(id) => onSelect({ tab: id })} />
        <span className="dim clip grow end">{query.data && figures(query.data)}</span>
      </div>
      <div
        ref={body}
        key={current === "context" ? current : `${query.data?.n} ${current}`}
        className="pane-body"
        role="tabpanel"
        aria-label={current}
        aria-busy={query.data?.n !== line.n}
        tabIndex={-1}
        data-scrolls
      >
        <Boundary>
          <Await query={query}>
            {(step) => (
              <>
                {current === "overview" && (
                  <>
                    {causes.map((cause) => (
                      <CauseNotice key={cause.text} run={run.id} cause={cause} />
                    ))}
                    {findings.map((finding) => (
                      <FindingNotice key={finding.category} finding={finding} onStep={onStep} />
                    ))}
                    <Labels values={step.labels} />
                    <Overview
                      step={step}
                      onStep={onStep}
                      isErrorResult={step.n === line.n && line.marks.includes("error result")}
                    />
                    {step.files.length > 0 && (
                      <ChangedFiles run={run} files={step.files} n={step.n} />
                    )}
                  </>
                )}
                {current === "prompt" && step.kind === "model" && <PromptTab step={step} />}
                {current === "context" && <ContextTab run={run} n={line.n} onStep={onStep} />}
                {current === "raw" && <RawTab run={run} step={step} />}
                {current === "details" && <Details run={run} step={step} />}
              </>
            )}
          </Await>
        </Boundary>
      </div>
      {live && (
        <AskOrigin within={body} onAsk={(origin) => onSelect({ origin, drawer: "origin" })} />
      )}
    </section>
  );
}

function figures(step: Step): string {
  const { input_tokens: input, output_tokens: output, context_limit: limit, cost_usd: cost } = step;
  const isPriceless = !!input && output != null && !limit && step.origin !== "edited";
  const ofModel = [
    input == null
      ? "tokens unknown"
      : `${tokens(input)} in${cacheNote(step)}, ${tokens(output)} out`,
    input && limit && `${percent((step.context_tokens ?? input) / limit)} full`,
    cost != null ? money(cost) : isPriceless ? "no price for this model" : "cost unknown",
  ];
  const facts = step.kind === "model" ? ofModel : [step.source?.split("/").at(-1)];
  return [...facts, duration(step.duration_ms)].filter(Boolean).join(" · ");
}

function FindingNotice({ finding, onStep }: { finding: Finding; onStep: (n: number) => void }) {
  return (
    <Notice>
      <p>
        <b className="sentence">{words(finding.category)}.</b> {finding.evidence}{" "}
        {finding.related.slice(0, 6).map((n) => (
          <span key={n}>
            <StepLink n={n} onSelect={onStep} />{" "}
          </span>
        ))}
      </p>
      <Folded summary="What to try">
        <p>
          <Prose text={finding.advice} />
        </p>
        <Suggested command={finding.fork} />
        {finding.fill_in.length > 0 && (
          <p className="dim">Put your own in place of {finding.fill_in.join(" and ")}.</p>
        )}
      </Folded>
    </Notice>
  );
}
