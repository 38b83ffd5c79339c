import { useState } from "react";
import { jsonIn, jsonProblem } from "../api/json";
import { useCapabilities, useStep, versionOf } from "../api/queries";
import type { JobSpec, Line, Run, Step } from "../api/types";
import type { Tree } from "../run/tree";
import { draftOf, draftsEdition, dropDrafts, Field, given, useDraft } from "../ui/fields";
import { shellWords } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { Folded, Tabs } from "../ui/parts";
import { Loading, Problem } from "../ui/states";
import { Editor } from "./Editor";
import {
  draftKey,
  EDITS,
  type EditName,
  editsAt,
  flagsOf,
  recorded,
  type Subject,
  takesJson,
  textOf,
  together,
  toolsOf,
} from "./edits";
import { Launch } from "./Launch";
import { hasTurns, Tick, useCheck, usePolicy, useTurns } from "./options";

interface Props {
  run: Run;
  line: Line;
  /** Whether the server can start the program without being told which. */
  hasProgram: boolean;
  onStarted: (job: string) => void;
}

export function ForkForm({ tree, ...props }: Props & { tree: Tree }) {
  const { run, line } = props;
  const models = tree.lines.filter((each) => each.kind === "model").map((each) => each.n);
  const next = models.find((n) => n >= line.n) ?? models.at(-1);
  const step = useStep(run.id, line.n, versionOf(run));
  const call = useStep(run.id, next, versionOf(run));
  const error = step.error ?? call.error;
  if (error) return <Problem error={error} />;
  if (!step.data || (next && !call.data)) return <Loading />;
  return <Form {...props} talks={hasTurns(tree.lines)} step={step.data} call={call.data} />;
}

function Form(props: Props & { step: Step; call?: Step; talks: boolean }) {
  const { run, line, hasProgram, step, call, onStarted } = props;
  const place = `${run.id} ${line.n}`;
  const [only, setOnly] = useDraft(`${place} only`, hasProgram ? "" : "yes");
  const onlyStep = line.kind === "model" && !!only;
  const edits = editsAt(line, onlyStep, call);
  const [chosen, choose] = useDraft(`${place} edit`, "");
  const edit = edits.find((name) => name === chosen) ?? (edits[0] as EditName);
  const { own_files } = useCapabilities();
  const tools = toolsOf(call).map((each) => each.name);
  const [tool, setTool] = useDraft(
    `${place} tool`,
    tools.find((name) => name === line.name) ?? tools[0] ?? "",
  );
  const baseUrl = useDraft(`${draftKey(place, { edit: "model", tool: "" })} base`, "");
  const [, redraw] = useState({});
  function read(subject: Subject) {
    const key = draftKey(place, subject);
    const before = recorded(subject.edit, step, call, subject.tool);
    const flagsFor = (text: string) => flagsOf(subject.edit, text, before, subject.tool);
    const text = draftOf(key) ?? textOf(subject.edit, draftOf(`${key} sent`) ?? before, before);
    const base_url = subject.edit === "model" ? given(baseUrl[0])[0] : undefined;
    const flags = { ...flagsFor(text), ...(base_url && { base_url }) };
    const untouched = flagsFor(textOf(subject.edit, before, before));
    const isChanged =
      draftOf(`${key} sent`) !== undefined || JSON.stringify(flags) !== JSON.stringify(untouched);
    return { ...subject, key, before, text, flags, isChanged };
  }
  const inSight = read({ edit, tool: edit === "describe" ? tool : "" });
  const { before } = inSight;
  const [text, setText] = useDraft(inSight.key, inSight.text);
  const changed = edits
    .flatMap((edit) => (edit === "describe" ? tools : [""]).map((tool) => read({ edit, tool })))
    .filter((each) => each.isChanged);
  // What was typed on any tab is sent. With nothing typed, the tab in sight says what is meant.
  const sent = changed.length && edit !== "none" ? changed : [inSight];
  function undo(key: string) {
    dropDrafts(key);
    redraw({});
  }
  const trials = useDraft(`${run.id} trials`, "1");
  const { checks, judge, checkField, moreFields } = useCheck(run.id);
  const { policy, policyFields } = usePolicy(place);
  const { user, turnFields } = useTurns(run.id, { hasScript: true });
  const hasUser = props.talks && !onlyStep;
  const program = useDraft(`${run.id} program`, "");
  const [baseline, setBaseline] = useDraft(`${run.id} baseline`, "");
  const isJson = takesJson(edit) && !!jsonIn(before);
  const problem = isJson && jsonProblem(text);
  const needsProgram = own_files && !hasProgram && !onlyStep;
  const hasOptions = !!(baseline || policy.allow[0] || policy.stub[0]);

  const spec: JobSpec = {
    kind: "fork",
    run: run.id,
    fork: {
      at: `${line.n}`,
      ...together(sent.map((each) => each.flags)),
      ...policy,
      ...(hasUser && user),
      only_step: onlyStep,
      program: needsProgram ? shellWords(program[0]) : [],
    },
    trials: Number(trials[0]),
    checks,
    judge,
    baseline: !!baseline,
    ask: true,
  };

  return (
    <>
      <div className="pane-head edits">
        <Tabs
          label="What to change"
          tabs={edits.map((id) => ({ id, title: EDITS[id].title }))}
          current={edit}
          onChoose={choose}
        />
      </div>
      <Launch
        spec={spec}
        verb={Number(trials[0]) > 1 ? "Run the trials" : "Run the fork"}
        onStarted={onStarted}
        caution={problem ? `This is not JSON, so it will count as text. ${problem}` : undefined}
      >
        <div className="edit">
          <div className="line">
            {edit === "describe" && (
              <select
                aria-label="Tool"
                value={tool}
                onChange={(event) => setTool(event.target.value)}
              >
                {tools.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            )}
            <p className="dim">
              {EDITS[edit].effect} {onlyStep && "Only this one call is sent, with no program."}
            </p>
          </div>
          {edit === "model" && (
            <div className="fields">
              <Field label="Model" draft={[text, setText]} />
              {own_files && <Field label="Base URL, if it is served elsewhere" draft={baseUrl} />}
            </div>
          )}
          {edit !== "model" && edit !== "none" && (
            <Editor
              key={`${inSight.key} ${draftsEdition()}`}
              label={EDITS[edit].title}
              initial={text}
              isJson={isJson}
              onChange={setText}
            />
          )}
        </div>
        {sent.some((each) => each.key !== inSight.key) && (
          <ul className="line edits-made" aria-label="Edits in this fork">
            {sent.map(({ key, edit, tool }) => (
              <li key={key} className="mark warn">
                {EDITS[edit].title} {tool}
                <IconButton
                  icon="close"
                  label={`Undo: ${EDITS[edit].title} ${tool}`.trim()}
                  onClick={() => undo(key)}
                />
              </li>
            ))}
          </ul>
        )}
        <div className="section">
          <div className="fields">
            <Field label="Trials" draft={trials} numeric />
            {checkField}
          </div>
          {needsProgram && (
            <Field
              label="Your program; empty for a simulation"
              draft={program}
              placeholder="agent.py"
            />
          )}
          {moreFields}
          {hasUser && turnFields}
          <Folded summary="More options" startsOpen={hasOptions}>
            <div className="section">
              {policyFields}
              <Tick
                value={baseline}
                onChange={setBaseline}
                label="Also run it with no edit, as a baseline"
              />
              {line.kind === "model" && (
                <Tick
                  value={only}
                  onChange={setOnly}
                  label="Send only this model call, with no program"
                />
              )}
            </div>
          </Folded>
        </div>
      </Launch>
    </>
  );
}
