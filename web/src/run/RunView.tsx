import { type ReactNode, useMemo, useState } from "react";
import { useCapabilities, useFindings, useHits, useOutline } from "../api/queries";
import type { Outline, Run } from "../api/types";
import { StartDebugging } from "../debug/StartDebugging";
import { Experiment } from "../experiment/Experiment";
import { useCommands } from "../shell/commands";
import { compareHref, go } from "../shell/route";
import { useCauses } from "../step/Causes";
import { StepPane } from "../step/StepPane";
import { counted } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { patternOf, Sought } from "../ui/Marked";
import { CommandLine } from "../ui/parts";
import { Split } from "../ui/Split";
import { Empty, Loading, Problem } from "../ui/states";
import { Drawer } from "./Drawer";
import { RunHeader } from "./RunHeader";
import { StepTree } from "./StepTree";
import type { OnSelect, Selection } from "./selection";
import { Timeline } from "./Timeline";
import { Tree } from "./tree";

interface Props {
  /** An id, the start of one, or `last`. */
  run: string;
  selection: Selection;
  onSelect: OnSelect;
  /** Called for Esc when there is nothing left to close. */
  onBack?: () => void;
  /** Stands between the timeline and the steps. */
  banner?: ReactNode;
}

/** A run: its timeline, its steps and the selected one. It fills its parent, and never reads the address. */
export function RunView(props: Props) {
  const { outline, isWhole, error } = useOutline(props.run);
  if (!outline) return error ? <Problem error={error} /> : <Loading />;
  return <LoadedRun key={outline.run.id} {...props} outline={outline} isWhole={isWhole} />;
}

function LoadedRun(props: Props & { outline: Outline; isWhole: boolean }) {
  const { outline, isWhole, selection, onSelect, onBack } = props;
  const { run, lines } = outline;
  const { execute, own_files } = useCapabilities();
  const tree = useMemo(() => new Tree(lines), [lines]);
  const findings = useFindings(run, isWhole);
  const causes = useCauses(run, isWhole && !selection.job);
  const byStep = useMemo(() => Map.groupBy(findings ?? [], (each) => each.step), [findings]);
  const isTrace = !!run.imported && !outline.command;
  // A team server's runs all came from elsewhere, and it is its workers that have the programs.
  const hasProgram = !run.imported || (!own_files && !isTrace);
  // Whoever watched it run stays at its end.
  const [wasRunning] = useState(run.status === "running");
  const hits = useHits(run, selection.find);
  const searched = selection.q || selection.find;
  const sought = useMemo(() => patternOf(searched), [searched]);
  const opening = useMemo(() => {
    if (wasRunning) return tree.lines.at(-1);
    const forked = tree.byNumber.get(run.parent?.step ?? 0);
    const found = tree.byNumber.get(findings?.[0]?.step ?? 0);
    const failure = tree.firstFailure();
    // A trace starts with spans that say nothing, and some of them fail with no harm done.
    // So does a program's try whether some command is there.
    const isHarmless =
      run.status === "ok" && (failure?.kind === "process" || (isTrace && failure?.kind === "span"));
    const isParents = !!forked && run.status === "ok" && failure?.origin === "recorded";
    // What only groups other steps has nothing to show, and a first process is mostly set-up.
    const first = tree.lines.find(({ kind, is_small }) =>
      isTrace ? kind === "model" : !is_small && !["agent", "span", "process"].includes(kind),
    );
    return (isHarmless || isParents ? undefined : failure) ?? forked ?? found ?? first;
  }, [tree, run, findings, isTrace, wasRunning]);
  const wanted = selection.step ?? hits.data?.best?.step;
  const named = tree.byNumber.get(Number(wanted));
  const isComing = wanted ? !isWhole : hits.isLoading;
  const isMissing = !!selection.step && !named && isWhole && run.status !== "running";
  const isInOutput = !selection.step && hits.data?.best?.step === null;
  const selected = named ?? (isComing ? undefined : (opening ?? lines[0]));
  const isExecuting = execute && !!(selection.draft || selection.job);
  const canRerun = execute && hasProgram && run.status !== "running" && lines.length > 0;
  const comparison = run.parent && compareHref([run.parent.run, run.id]);

  const onStep = (n: number) => onSelect({ step: `${n}` });
  const draft = (kind: string) =>
    onSelect({ draft: kind, job: undefined, drawer: undefined, step: selected?.n.toString() });
  function backOut() {
    if (isExecuting) onSelect({ draft: undefined, job: undefined });
    else if (selection.drawer) onSelect({ drawer: undefined, origin: undefined });
    else if (selection.q) onSelect({ q: undefined });
    else onBack?.();
  }

  useTitle(run.name || run.id);
  useCommands([
    { title: "Replay from here…", keys: ["f"], run: () => draft("fork"), when: execute },
    { title: "Find the cause…", keys: ["b"], run: () => draft("blame"), when: canRerun },
    { title: "Keep as a case…", run: () => draft("keep"), when: canRerun && own_files },
    {
      title: "Compare with the parent",
      keys: ["c"],
      run: () => go(comparison ?? ""),
      when: !!comparison,
    },
    { title: "Back out", keys: ["Escape"], run: backOut },
  ]);

  return (
    <Sought value={sought}>
      <div className="run">
        <RunHeader
          sandbox={outline.sandbox}
          files={outline.files}
          run={run}
          found={findings?.length}
          onOpen={(drawer) => onSelect({ drawer })}
        >
          {comparison && (
            <a className="button" href={comparison}>
              <Icon name="compare" /> Compare with parent
            </a>
          )}
          {canRerun && (
            <button
              type="button"
              className="optional"
              title="Find the cause"
              onClick={() => draft("blame")}
            >
              <Icon name="target" /> <span>Find the cause</span>
            </button>
          )}
          {canRerun && own_files && (
            <button
              type="button"
              className="optional"
              title="Keep as a case"
              onClick={() => draft("keep")}
            >
              <Icon name="keep" /> <span>Keep as a case</span>
            </button>
          )}
          {canRerun && own_files && <StartDebugging run={run.id} step={selected?.n} />}
        </RunHeader>
        {lines.length > 0 && (
          <Timeline isBrief={isExecuting} tree={tree} selected={selected} onStep={onStep} />
        )}
        {isMissing && selected && (
          <p className="note warn" role="status">
            There is no step {selection.step?.slice(0, 20)} in this run of{" "}
            {counted(lines.length, "step")}. This is step {selected.n}.
          </p>
        )}
        {props.banner}
        {lines.length === 0 ? (
          <NoSteps run={run} />
        ) : (
          <Split usual={isExecuting ? 38 : 50}>
            <StepTree
              run={run}
              tree={tree}
              selected={selected}
              findings={byStep}
              causes={causes.map((cause) => cause.step)}
              query={selection.q ?? ""}
              onQuery={(q) => onSelect({ q })}
              onStep={onStep}
            />
            {!selected ? (
              <Loading />
            ) : isExecuting ? (
              <Experiment
                run={run}
                tree={tree}
                hasProgram={hasProgram}
                line={selected}
                selection={selection}
                onSelect={onSelect}
              />
            ) : (
              <StepPane
                run={run}
                line={selected}
                findings={byStep.get(selected.n) ?? []}
                causes={causes.filter((cause) => cause.step === selected.n)}
                tab={selection.tab}
                onSelect={onSelect}
                onFork={execute ? () => draft("fork") : undefined}
              />
            )}
          </Split>
        )}
        <Drawer
          outline={outline}
          line={selected}
          findings={findings}
          selection={isInOutput ? { drawer: "console", ...selection } : selection}
          onSelect={(changes) =>
            onSelect({ ...(isInOutput && { step: `${selected?.n}` }), ...changes })
          }
        />
      </div>
    </Sought>
  );
}

function NoSteps({ run }: { run: Run }) {
  if (run.status === "running")
    return <Empty title="It is running. Steps appear here as they begin." />;
  if (run.status === "error" && run.exit_code) {
    return (
      <Empty title="The program failed before any step.">
        <p className="dim">
          It ended with exit code {run.exit_code}. Standard error is not recorded, so look for the
          cause where it was run.
        </p>
      </Empty>
    );
  }
  return (
    <Empty title="No steps were recorded.">
      <p className="dim">
        The program called no model or tool that Playhead saw. To see what is hooked:
      </p>
      <CommandLine command="playhead doctor" />
    </Empty>
  );
}
