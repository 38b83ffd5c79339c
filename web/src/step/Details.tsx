import { runPath } from "../api/client";
import { useCapabilities, useDocument } from "../api/queries";
import type { Raw, Run, Step } from "../api/types";
import { duration, exactMoment, exactMoney, number } from "../ui/format";
import { CommandLine, Copy, Facts, Folded, meaningOf, Section } from "../ui/parts";
import { Await } from "../ui/states";
import { Text } from "../ui/Value";

const count = (n: number | null | undefined) => (n == null ? "unknown" : number(n));

export function Details({ run, step }: { run: Run; step: Step }) {
  const { own_files } = useCapabilities();
  const ofModel = step.kind === "model" && {
    "Answered by": step.model_version,
    "Stopped for": step.finish,
    "Tokens in": count(step.input_tokens),
    "Read from cache": step.cache_read_tokens && count(step.cache_read_tokens),
    "Written to cache": step.cache_write_tokens && count(step.cache_write_tokens),
    "Tokens out": count(step.output_tokens),
    Reasoning: step.reasoning_tokens && count(step.reasoning_tokens),
    "Context limit": count(step.context_limit),
    Cost: exactMoney(step.cost_usd),
  };
  const facts = {
    Kind: step.kind,
    Status: step.status,
    "The answer": `${step.origin}. ${meaningOf(step.origin)}`,
    Started: exactMoment(step.started_at),
    Took: duration(step.duration_ms) || "unknown",
    ...ofModel,
    Source: step.source && <code>{step.source}</code>,
    Function: step.function && <code>{step.function}</code>,
    Effect: step.effect,
    "Call id": step.call_id && <code>{step.call_id}</code>,
  };
  return (
    <>
      <Facts facts={facts} />
      {own_files && <CommandLine command={`playhead show ${run.id} ${step.n}`} />}
    </>
  );
}

export function RawTab({ run, step }: { run: Run; step: Step }) {
  const path = `${runPath(run.id)}/steps/${step.n}/raw`;
  const query = useDocument<Raw | null>(path, { version: step.status });
  return (
    <Await query={query}>
      {(raw) =>
        raw && (
          <>
            {run.imported && (
              <p className="dim">
                For a trace with no HTTP in it, these are rebuilt from what it has.
              </p>
            )}
            <Body
              title="Request"
              head={`${raw.request.method} ${raw.request.url}`}
              body={raw.request.body}
            />
            {raw.asked && (
              <Body title="What the program asked" head={raw.asked.url} body={raw.asked.body} />
            )}
            {raw.response && (
              <>
                <Body
                  title="Response"
                  head={`HTTP ${raw.response.status}`}
                  body={raw.response.body}
                />
                <Folded summary="Response headers">
                  <Text
                    text={raw.response.headers.map((pair) => pair.join(": ")).join("\n")}
                    mono
                  />
                </Folded>
              </>
            )}
          </>
        )
      }
    </Await>
  );
}

function Body({ title, head, body }: { title: string; head: string; body: string }) {
  return (
    <Section title={title} aside={<Copy text={() => body} />}>
      <p className="text mono dim">{head}</p>
      <Text text={body} mono />
    </Section>
  );
}
