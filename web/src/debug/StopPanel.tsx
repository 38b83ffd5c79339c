import { asText, duration, money, tokens } from "../ui/format";
import { Facts, Mark } from "../ui/parts";
import { Notice } from "../ui/states";
import type { Stop } from "./session";

const MOST_SHOWN = 400; // The step's own pane has all of it.

function brief(value: unknown) {
  const text = asText(value);
  return <code>{text.length > MOST_SHOWN ? `${text.slice(0, MOST_SHOWN)}…` : text}</code>;
}

export function StopPanel({ stop }: { stop: Stop }) {
  const { input_tokens: sent, output_tokens: got, cost_usd: cost } = stop;
  const soFar = [
    `iteration ${stop.iteration}`,
    sent === null ? "tokens unknown" : `${tokens(sent)} tokens in, ${tokens(got)} out`,
    cost === null ? "cost unknown" : cost > 0 && money(cost),
  ];
  return (
    <div className="debug-stop" role="status" aria-label="Stop">
      <div className="line">
        <b className="nowrap">
          {stop.when === "before" ? "Before" : "After"} step {stop.step}: {stop.name}
        </b>
        {stop.origin !== "live" && <Mark word={stop.origin} />}
        {stop.stale && <Mark word="stale" />}
        <span className="dim clip">
          {[duration(stop.duration_ms), stop.reason].filter(Boolean).join(" · ")}
        </span>
      </div>
      <Facts
        facts={{
          Arguments: stop.arguments !== null && brief(stop.arguments),
          Result: stop.when === "after" && !stop.error && brief(stop.result),
          Error: stop.error && <span className="bad">{stop.error}</span>,
          Prompt: asText(stop.user_prompt).slice(0, MOST_SHOWN),
          "So far": soFar.filter(Boolean).join(" · "),
        }}
      />
      {stop.caution && (
        <Notice tone="live">
          <p className="lines">{stop.caution}</p>
        </Notice>
      )}
    </div>
  );
}
