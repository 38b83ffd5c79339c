import type { components, paths } from "./schema";

type Schemas = components["schemas"];

export type Capabilities = Schemas["CapabilitiesDocument"];
export type Run = Schemas["RunDocument"];
export type RunQuery = NonNullable<paths["/api/runs"]["get"]["parameters"]["query"]>;
export type RunList = Schemas["RunListDocument"];
export type Turn = Schemas["TurnDocument"];
export type Outline = Schemas["OutlineDocument"];
export type Line = Schemas["LineDocument"];
export type Step = Schemas["StepDocument"];
export type Raw = Schemas["RawDocument"];
export type Source = Schemas["SourceDocument"];
export type Findings = Schemas["FindingsDocument"];
export type Finding = Schemas["FindingDocument"];
export type Context = Schemas["ContextDocument"];
export type ContextWindow = Schemas["ContextWindowDocument"];
export type ContextItem = Schemas["ContextItemDocument"];
export type Origin = Schemas["OriginDocument"];
export type Hits = Schemas["HitsDocument"];
export type Failures = Schemas["FailuresDocument"];
export type Diff = Schemas["DiffDocument"];
export type DiffRow = Schemas["DiffRowDocument"];
export type DiffChange = Schemas["DiffChangeDocument"];
export type Prompt = Schemas["PromptDocument"];
export type Reply = Schemas["ReplyDocument"];
export type Message = Schemas["MessageDocument"];
export type ToolCall = Schemas["ToolCallDocument"];
export type Job = Schemas["JobDocument"];
export type JobSpec = Schemas["JobSpecDocument"];
export type ForkSpec = Schemas["ForkSpecDocument"];
export type Preview = Schemas["PreviewDocument"];
export type Question = Schemas["QuestionDocument"];
export type Answer = Schemas["AnswerDocument"];
export type Trial = Schemas["TrialDocument"];
export type Tally = Schemas["TallyDocument"];
export type Trials = Schemas["TrialsDocument"];
export type Cause = Schemas["CauseDocument"];
export type Blame = Schemas["BlameDocument"];
export type Experiment = Schemas["ExperimentDocument"];
export type Chat = Schemas["ChatDocument"];
export type ChatTurn = Schemas["ChatTurnDocument"];
export type Kept = Schemas["KeptDocument"];

/** A process step's input, and its output. */
export type Started = { command?: string | string[]; cwd?: string; input?: unknown; env?: unknown };
export type Ended = { exit_code?: number | null; stdout?: unknown; stderr?: unknown };
