import { runPath, withParams } from "../api/client";
import { useCapabilities, useDocument, useFamily, versionOf } from "../api/queries";
import type { Finding, Line, Origin, Outline, Run, Source } from "../api/types";
import { ForkTree } from "../compare/ForkTree";
import { History } from "../experiment/Results";
import { useCommands } from "../shell/commands";
import { ChangedFiles } from "../step/ChangedFiles";
import { exactMoment, shellWord, words } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { Marked, patternOf, revealMark, Sought } from "../ui/Marked";
import { CommandLine, Facts, Labels, type Tab, Tabs } from "../ui/parts";
import { Await, Loading } from "../ui/states";
import { Value } from "../ui/Value";
import { LEVELS } from "./RunHeader";
import type { OnSelect, Selection } from "./selection";

interface Props {
  outline: Outline;
  line: Line | undefined;
  findings: Finding[] | undefined;
  selection: Selection;
  onSelect: OnSelect;
}

/** What belongs to the whole run, out of the way until it is asked for. */
export function Drawer({ outline, line, findings, selection, onSelect }: Props) {
  const { run } = outline;
  const family = useFamily(run.id);
  const forks = (family.data?.length ?? 1) - 1;
  const hasSource = useCapabilities().own_files && !run.imported;
  const tabs: Tab[] = [
    { id: "findings", title: "Findings", count: findings?.length },
    { id: "forks", title: "Forks", count: forks },
    ...(forks > 0 ? [{ id: "trials", title: "Trials" }] : []),
    ...(outline.files.length ? [{ id: "files", title: "Files", count: outline.files.length }] : []),
    { id: "console", title: "Console" },
    ...(hasSource ? [{ id: "source", title: "Source" }] : []),
    { id: "about", title: "About this run" },
    ...(selection.origin ? [{ id: "origin", title: "Origin" }] : []),
  ];
  const open = tabs.find((tab) => tab.id === selection.drawer)?.id;
  const toggle = (id?: string) => onSelect({ drawer: id === open ? undefined : id });
  const onStep = (n: number) => onSelect({ step: `${n}` });
  const next = tabs[tabs.findIndex((tab) => tab.id === open) + 1];
  useCommands([
    { title: "Next tab of the drawer", keys: ["d"], run: () => toggle(next?.id) },
    ...tabs.map((tab) => ({
      title: `Show: ${tab.title}`,
      run: () => onSelect({ drawer: tab.id }),
    })),
  ]);

  return (
    <div className="drawer">
      <div className="pane-head">
        <Tabs label="Drawer" tabs={tabs} current={open} onChoose={toggle} />
        <span className="grow" />
        {open && <IconButton icon="close" label="Close the drawer" onClick={() => toggle()} />}
      </div>
      {open && (
        <div className="drawer-body" role="tabpanel" aria-label={open} data-scrolls>
          {open === "findings" && <FindingList findings={findings} at={line?.n} onStep={onStep} />}
          {open === "forks" && (
            <Await query={family}>{(runs) => <ForkTree runs={runs} current={[run.id]} />}</Await>
          )}
          {open === "trials" && (
            <History outline={outline} family={family.data ?? []} onSelect={onSelect} />
          )}
          {open === "files" && (
            <div className="note plain">
              <ChangedFiles run={run} files={outline.files} />
            </div>
          )}
          {open === "console" && <Console text={outline.stdout} />}
          {open === "source" && line && <SourceLines run={run} n={line.n} />}
          {open === "about" && <About outline={outline} />}
          {open === "origin" && (
            <OriginList run={run} text={selection.origin ?? ""} at={line?.n} onStep={onStep} />
          )}
        </div>
      )}
    </div>
  );
}

interface Pointing {
  at: number | undefined;
  onStep: (n: number) => void;
}

function FindingList({ findings, at, onStep }: Pointing & { findings?: Finding[] }) {
  if (!findings) return <Loading />;
  if (!findings.length) return <p className="note">No rule found anything wrong in this run.</p>;
  return findings.map(({ step, category, evidence }) => (
    <button
      type="button"
      key={`${step} ${category}`}
      className="entry"
      aria-current={step === at}
      onClick={() => onStep(step)}
    >
      <span className="entry-step">step {step}</span>
      <span className="entry-kind warn">{words(category)}</span>
      <span className="clip">{evidence}</span>
    </button>
  ));
}

function Console({ text }: { text: string }) {
  if (!text) return <p className="note">The program printed nothing.</p>;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes
  const plain = text.replace(/\u001b\[[\d;?]*[a-zA-Z]/g, "");
  return (
    <div ref={revealMark} className="text mono note plain">
      <Marked text={plain} />
    </div>
  );
}

const SOURCES: Record<string, string> = {
  user: "the user",
  system: "the system prompt",
  tool: "a tool’s or process’s result",
  retrieval: "a retrieval",
  model: "the model: nothing that it was given has it",
};

function OriginList({ run, text, at, onStep }: Pointing & { run: Run; text: string }) {
  const { own_files } = useCapabilities();
  const path = withParams(`${runPath(run.id)}/origin`, { text });
  const query = useDocument<Origin>(path, { version: versionOf(run) });
  return (
    <Await query={query}>
      {({ source, sightings }) => (
        <Sought value={patternOf(`"${text.replace(/["“”„]/g, " ")}"`)}>
          <p className="note plain">
            <mark>{text.length > 80 ? `${text.slice(0, 80)}…` : text}</mark>{" "}
            {source
              ? `came in at step ${source.step}, from ${SOURCES[source.kind]}.`
              : "is in no message, argument or result of this run."}
          </p>
          {sightings.map(({ step, place, excerpt }, index) => (
            <button
              type="button"
              key={index}
              className="entry"
              aria-current={step === at}
              onClick={() => onStep(step)}
            >
              <span className="entry-step">step {step}</span>
              <span className="entry-kind dim">{words(place)}</span>
              <span className="clip">
                <Marked text={excerpt} />
              </span>
            </button>
          ))}
          {own_files && (
            <div className="note">
              <CommandLine command={`playhead origin ${run.id} ${shellWord(text)}`} />
            </div>
          )}
        </Sought>
      )}
    </Await>
  );
}

function centre(row: HTMLElement | null) {
  const body = row?.closest(".drawer-body");
  if (row && body) body.scrollTop = row.offsetTop - body.clientHeight / 2;
}

function SourceLines({ run, n }: { run: Run; n: number }) {
  const { data, error } = useDocument<Source>(`${runPath(run.id)}/steps/${n}/source`);
  if (!data) return error ? <p className="note">{error.message}</p> : <Loading />;
  return (
    <div className="source mono" key={n}>
      <p className="source-path">
        {data.path}:{data.line}{" "}
        {data.changed && <span className="mark warn">saved since this run</span>}
      </p>
      {data.lines.map((text, index) => {
        const number = data.first_line + index;
        const isIt = number === data.line;
        return (
          <div key={number} aria-current={isIt} ref={isIt ? centre : undefined}>
            <span className="faint">{number}</span>
            {text}
          </div>
        );
      })}
    </div>
  );
}

function About({ outline }: { outline: Outline }) {
  const { run, command, result, environment, uncontrolled_tools } = outline;
  const some = (values: object) => Object.keys(values).length > 0;
  const facts = {
    Id: <code>{run.id}</code>,
    Command: command && <code>{command.map(shellWord).join(" ")}</code>,
    Started: exactMoment(run.started_at),
    "Sandbox’s level": outline.sandbox && `${outline.sandbox}. ${LEVELS[outline.sandbox] ?? ""}`,
    "Exit code": run.exit_code,
    Reason: run.reason,
    Problems: run.problems.join("\n"),
    User: run.user,
    Session: run.session,
    Prompt: run.prompt_version,
    Tags: some(run.tags) && <Labels values={run.tags} />,
    Labels: some(run.labels) && <Labels values={run.labels} />,
    "Only observed": uncontrolled_tools.join(", "),
    Result: result !== null && <Value value={result} />,
    Environment: some(environment) && <Value value={environment} />,
  };
  return (
    <div className="note plain">
      <Facts facts={facts} />
    </div>
  );
}
