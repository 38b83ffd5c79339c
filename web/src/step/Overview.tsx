import { jsonOf } from "../api/json";
import type { Message, Prompt, Reply, Step } from "../api/types";
import { runHref } from "../shell/route";
import { asLines, asText, counted, shortId } from "../ui/format";
import { Copy, Folded, Section, StepLink } from "../ui/parts";
import { Notice } from "../ui/states";
import { Text, Value } from "../ui/Value";
import { Messages, MessageView } from "./Messages";
import { ProcessCall } from "./ProcessCall";

interface Props {
  step: Step;
  onStep: (n: number) => void;
  /** A tool returned its error, which then comes first, as a raised one does. */
  isErrorResult?: boolean;
}

const isEmpty = (value: unknown) => value == null || asText(value) === "{}";

/** What went in and what came out, with the least that explains the step first. */
export function Overview({ step, onStep, isErrorResult }: Props) {
  return (
    <>
      {step.error && (
        <Notice tone="bad">
          <b>{step.error.type}</b>
          <Text text={step.error.message} mono />
        </Notice>
      )}
      {step.made_in && (
        <p className="dim">
          It did not run here. This is the outcome of the same call in run{" "}
          <a href={runHref(step.made_in)}>{shortId(step.made_in)}</a>.
        </p>
      )}
      {step.kind === "model" ? (
        <ModelCall step={step} />
      ) : step.kind === "process" ? (
        <ProcessCall step={step} />
      ) : (
        <OtherCall step={step} onStep={onStep} isErrorResult={isErrorResult} />
      )}
      {!!step.attempts?.length && (
        <Folded summary={`${counted(step.attempts.length, "failed attempt")} before this one`}>
          {step.attempts.map(({ status, error }, index) => (
            <p key={index} className="mono">
              {index + 1}. {status && `HTTP ${status}`} {error && `${error.type}: ${error.message}`}
            </p>
          ))}
        </Folded>
      )}
    </>
  );
}

/** Some formats name only the call that a result answers. */
function named(messages: Message[]): Message[] {
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  const names = new Map(calls.map((call) => [call.id, call.name]));
  return messages.map((message) =>
    message.name || !message.tool_call_id
      ? message
      : { ...message, name: names.get(message.tool_call_id) },
  );
}

function ModelCall({ step }: { step: Step }) {
  const messages = named((step.input as Prompt).messages);
  const reply = step.output as Reply;
  const indexes = new Set(step.new_messages);
  const added = messages.filter((_, index) => indexes.has(index));
  const earlier = messages.length - added.length;
  // The model's last reply was shown on its own step, so here it goes with the earlier messages.
  const echo = earlier > 0 && added.length > 1 && added[0]?.role === "assistant" ? 1 : 0;
  const history = messages.filter((m, index) => !indexes.has(index) || (echo && m === added[0]));
  const hasReply = reply.text || reply.tool_calls.length > 0 || step.reasoning;
  return (
    <>
      <Section title={earlier ? "New since the last call" : "Input"}>
        {history.length > 0 && (
          <Folded summary={counted(history.length, "earlier message")}>
            <Messages messages={history} />
          </Folded>
        )}
        <Messages messages={added.slice(echo)} most={800} />
        {!added.length && (
          <p className="dim">
            {earlier
              ? "Nothing: it was sent the same messages again."
              : "No messages were recorded."}
          </p>
        )}
      </Section>
      <Section title="Reply" aside={reply.text && <Copy text={() => reply.text} />}>
        {hasReply ? (
          <MessageView
            message={{
              role: "assistant",
              content: reply.text,
              tool_calls: reply.tool_calls,
              reasoning: step.reasoning,
            }}
          />
        ) : (
          <p className="dim">{whyNoReply(step)}</p>
        )}
      </Section>
    </>
  );
}

function whyNoReply(step: Step): string {
  if (step.lacks?.includes("reply")) return "The trace does not hold it.";
  if (step.status === "incomplete") return "None has come.";
  if (step.status !== "ok") return "There is none, since the call did not succeed.";
  return step.output_tokens
    ? `It has ${counted(step.output_tokens, "output token")}, but no text or tool call was recorded.`
    : "It has no text and calls no tool.";
}

function Payload({ title, value }: { title: string; value: unknown }) {
  return (
    <Section title={title} aside={<Copy text={() => asLines(value)} />}>
      <Value value={value} />
    </Section>
  );
}

const TITLES: Record<string, [string, string]> = {
  tool: ["Arguments", "Result"],
  retrieval: ["Arguments", "Result"],
  http: ["Request", "Response"],
  input: ["Prompt", "The user said"],
  state: ["", "State"],
};

function OtherCall({ step, onStep, isErrorResult }: Props) {
  const [input, output] = TITLES[step.kind] ?? ["Input", "Output"];
  const hasInput = input && !isEmpty(step.input);
  const lacking = (step.lacks ?? []).filter((part) => ["arguments", "result"].includes(part));
  const hasOutput =
    step.kind === "tool"
      ? step.status === "ok" && !lacking.includes("result")
      : step.output != null;
  const result = hasOutput && !step.chunks?.length && (
    <Payload title={output} value={step.output} />
  );
  return (
    <>
      {isErrorResult && result && <Notice tone="bad">{result}</Notice>}
      {step.intent && step.intent !== step.name && <p>{step.intent}</p>}
      {step.changes && <Changes changes={step.changes} />}
      {hasInput && <Payload title={input} value={step.input} />}
      {step.asked != null && <Payload title="What the program asked" value={step.asked} />}
      {step.chunks && <Chunks chunks={step.chunks} onStep={onStep} />}
      {!isErrorResult && result}
      {lacking.length > 0 && (
        <p className="dim">The trace does not hold its {lacking.join(" or its ")}.</p>
      )}
      {!hasInput && !hasOutput && !step.error && !lacking.length && (
        <p className="dim">
          {["agent", "span"].includes(step.kind)
            ? "It groups the steps inside it, and has no input or output of its own."
            : "No input or output was recorded."}
        </p>
      )}
    </>
  );
}

function Changes({ changes }: { changes: NonNullable<Step["changes"]> }) {
  return (
    <Section title="What changed">
      {!changes.length && <p className="dim">Nothing.</p>}
      {changes.map(({ kind, path, before, after }) => (
        <p key={path} className="text mono">
          <span className="json-key">{path}:</span>{" "}
          {kind !== "added" && <del>{jsonOf(before)}</del>}
          {kind === "changed" && " → "}
          {kind !== "removed" && <ins>{jsonOf(after)}</ins>}
        </p>
      ))}
    </Section>
  );
}

function Chunks({
  chunks,
  onStep,
}: {
  chunks: NonNullable<Step["chunks"]>;
  onStep: Props["onStep"];
}) {
  return (
    <Section title={`${counted(chunks.length, "chunk")} retrieved`}>
      {chunks.map(({ text, score, metadata, reached, start_reached }, index) => {
        const sentAt = reached ?? start_reached;
        return (
          <article key={index} className="message">
            <div className="message-role">#{index + 1}</div>
            <div className="message-body">
              <div className="dim">
                {score !== null && `Score ${+score.toPrecision(3)} · `}
                {sentAt ? (
                  <>
                    {reached ? "Sent" : "Only its start was sent"} to the model at{" "}
                    <StepLink n={sentAt} onSelect={onStep} />
                  </>
                ) : (
                  <span className="warn">Never sent to a model</span>
                )}
              </div>
              <Text text={text} most={600} />
              {!isEmpty(metadata) && (
                <Folded summary="Metadata">
                  <Value value={metadata} />
                </Folded>
              )}
            </div>
          </article>
        );
      })}
    </Section>
  );
}

export function PromptTab({ step }: { step: Step }) {
  const { messages, tools, params } = step.input as Prompt;
  return (
    <>
      <Section
        title={counted(messages.length, "message")}
        aside={<Copy text={() => asLines(messages)} />}
      >
        <Messages messages={named(messages)} />
      </Section>
      {tools.length > 0 && (
        <Section title={`${counted(tools.length, "tool")} offered`}>
          {tools.map(({ name, description, parameters }, index) => (
            <Folded
              key={index}
              summary={
                <>
                  <b>{name}</b> {description}
                </>
              }
            >
              <Value value={{ description, parameters }} />
            </Folded>
          ))}
        </Section>
      )}
      {!isEmpty(params) && <Payload title="Parameters" value={params} />}
      {step.asked != null && (
        <Folded summary="What the program asked, before the fork’s edits">
          <Messages messages={(step.asked as Prompt).messages} />
        </Folded>
      )}
    </>
  );
}
