// What can be changed at a step, and what the editor starts with.
import { FLAGS } from "../api/flags";
import { compact, indented, jsonIn, jsonOf, jsonProblem, spaced } from "../api/json";
import type { ForkSpec, Line, Prompt, Reply, Started, Step } from "../api/types";
import { asText } from "../ui/format";

type Flag = keyof typeof FLAGS;
export type EditName = Flag | "none";
interface Wording {
  title: string;
  effect: string;
}

const NAMES = Object.keys(FLAGS) as Flag[];
const fits = (name: Flag): string[] => FLAGS[name].fits;

// An edit that is not here is offered with its flag's name and help.
const WORDING: Partial<Record<EditName, Wording>> = {
  result: { title: "Result", effect: "The call returns this, and does not run." },
  error: { title: "Error", effect: "The call raises an error with this text, and does not run." },
  args: { title: "Arguments", effect: "This one call really runs, with these arguments." },
  state: {
    title: "State",
    effect: "The program goes on with these values. Change the lines that should differ.",
  },
  reply: { title: "Reply", effect: "The model says this: text, or JSON with tool_calls." },
  input: { title: "Input", effect: "This replaces the latest user message, from here on." },
  system: { title: "System prompt", effect: "This is the system prompt, from here on." },
  describe: {
    title: "Tool description",
    effect: "The model is told this of the tool, from here on.",
  },
  set: {
    title: "Request field",
    effect: "Each line sets a field of the request, from here on, as in temperature=0.",
  },
  drop: {
    title: "Drop text",
    effect: "Each line is a passage that the model is not given, from here on.",
  },
  replace: {
    title: "Replace text",
    effect: "Each line replaces a passage of the context, from here on, as in old=>new.",
  },
  restore: {
    title: "Restore message",
    effect: "Each line has some words of a dropped message, which is put back from here on.",
  },
  model: { title: "Model", effect: "This model answers, from here on." },
  none: {
    title: "No change",
    effect: "The model is asked again, to see how often it goes this way.",
  },
};

export const EDITS = {
  ...Object.fromEntries(NAMES.map((name) => [name, { title: name, effect: FLAGS[name].help }])),
  ...WORDING,
} as Record<EditName, Wording>;

export const toolsOf = (call: Step | undefined) => (call?.input as Prompt | undefined)?.tools ?? [];

export function editsAt(line: Line, onlyStep: boolean, call?: Step): EditName[] {
  const offered = NAMES.filter(
    (name) =>
      (name !== "describe" || toolsOf(call).length) &&
      (name !== "args" || !line.marks.includes("observed")),
  );
  const anywhere = offered.filter((name) => !fits(name).length);
  if (onlyStep) return [...new Set<EditName>(["system", "input", ...anywhere, "none"])];
  return [...offered.filter((name) => fits(name).includes(line.kind)), ...anywhere, "none"];
}

/** As a flag takes it. A text that is itself a JSON string would lose its quotes there. */
const asFlag = (value: unknown) =>
  typeof value === "string" && /^\s*"/.test(value) && !jsonProblem(value)
    ? jsonOf(value)
    : asText(value);

const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

/** A line for each value, as `--state` takes it. */
const assignments = (values: unknown) =>
  Object.entries(values ?? {})
    .filter(([name]) => /^[a-z]\w*$/i.test(name))
    .map(([name, value]) => `${name}=${jsonOf(value)}`)
    .join("\n");

/** `call` is the model call that an edit at this step would reach first. */
export function recorded(edit: EditName, step: Step, call: Step | undefined, tool: string): string {
  const messages = (call?.input as Prompt | undefined)?.messages ?? [];
  const said = (role: string) =>
    messages.filter((m) => m.role === role && m.content).map((m) => m.content);
  switch (edit) {
    case "result":
      return asFlag(step.kind === "http" ? (step.output as { body?: string })?.body : step.output);
    case "error":
      return step.error?.message ?? "";
    case "args":
      // Of a process, only the command can be changed.
      if (step.kind === "process") return asFlag({ command: (step.input as Started).command });
      return asFlag(step.input);
    case "reply": {
      const { text, tool_calls } = step.output as Reply;
      const calls = tool_calls.map((each) => ({ name: each.name, arguments: each.arguments }));
      return calls.length ? asFlag({ text: text || undefined, tool_calls: calls }) : asFlag(text);
    }
    case "input":
      return step.kind === "input"
        ? asText(step.output).replace(/\n$/, "")
        : (said("user").at(-1) ?? "");
    case "system":
      return said("system").join("\n");
    case "model":
      return call?.name ?? "";
    case "state":
      return assignments(step.output);
    case "describe":
      return toolsOf(call).find((each) => each.name === tool)?.description ?? "";
    default:
      return "";
  }
}

export const takesJson = (edit: EditName) =>
  edit !== "none" && !FLAGS[edit].repeats && ["json", "value"].includes(FLAGS[edit].takes);

/** A model reads JSON as text, so it is indented for the editor only if that can be undone. */
const layoutOf = (edit: EditName, before: string) =>
  takesJson(edit) && jsonIn(before)
    ? [compact, spaced].find((layout) => layout(before) === before)
    : undefined;

/** What the editor holds for a flag's value: the way back from `flagsOf`. */
export function textOf(edit: EditName, value: string, before: string): string {
  if (edit === "state") {
    const lines = [...linesOf(before), ...linesOf(value)];
    return [...new Map(lines.map((line) => [line.split("=")[0], line])).values()].join("\n");
  }
  return layoutOf(edit, before) && !jsonProblem(value) ? indented(value) : value;
}

export function flagsOf(edit: EditName, text: string, before: string, tool: string): ForkSpec {
  if (edit === "none") return {};
  if (edit === "describe") return { describe: [`${tool}=${text}`] };
  if (FLAGS[edit].repeats) {
    const untouched = new Set(linesOf(before));
    return { [edit]: linesOf(text).filter((line) => !untouched.has(line)) };
  }
  if (FLAGS[edit].takes === "name") return { [edit]: text.trim() };
  const layout = layoutOf(edit, before);
  return { [edit]: layout && !jsonProblem(text) ? layout(text) : text };
}

/** One thing that can be typed into the form: an edit, and for a description its tool. */
export interface Subject {
  edit: EditName;
  tool: string;
}

/** What its typing is kept under. `place` is a run's step. */
export const draftKey = (place: string, { edit, tool }: Subject) =>
  `${place} typed ${edit} ${tool};`;

/** The flags of several edits, as one fork's. */
export function together(edits: ForkSpec[]): ForkSpec {
  const describe = edits.flatMap((each) => each.describe ?? []);
  return Object.assign({}, ...edits, describe.length ? { describe } : {});
}
