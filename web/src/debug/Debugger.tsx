import { useState } from "react";
import { useCommands } from "../shell/commands";
import { runHref } from "../shell/route";
import { shortId } from "../ui/format";
import { TIME_TO_NOTICE, useSettled } from "../ui/hooks";
import { Notice, Problem } from "../ui/states";
import { ChangeDialog, type TITLES } from "./ChangeDialog";
import { Entry, Points } from "./Points";
import { StopPanel } from "./StopPanel";
import { type DebugCommand, type DebugState, type Orders, useOrders } from "./session";

interface Props {
  id: string;
  state: DebugState;
  /** The step that is selected beside it, to go to. */
  selected?: string;
  /** A chat has its own ways to go back and to stop, and its own place for breakpoints. */
  isInChat?: boolean;
}

/** A session's stop, its commands and its breakpoints. */
export function Debugger({ id, state, selected, isInChat }: Props) {
  const { stop, status, ending } = state;
  const orders = useOrders(id, stop);
  const [changing, setChanging] = useState<keyof typeof TITLES | null>(null);
  const isAsking = stop?.kind === "input";
  const isRead = useSettled(stop?.id, TIME_TO_NOTICE) === stop?.id || !stop?.caution;
  const isHeld = !!stop && !isAsking && !orders.isPending && isRead;
  const canTravel = (!!stop || !!ending) && !orders.isPending;
  const give = (command: DebugCommand, value?: string) => orders.mutate({ command, value });
  const button = (text: string, run: () => void, isOn: boolean, className?: string) => (
    <button
      type="button"
      className={className}
      disabled={!isOn}
      // The second click of a double click would run the call of the next stop.
      onClick={(event) => (className === "execute" && event.detail > 1) || run()}
    >
      {text}
    </button>
  );
  const change = (text: string, command: keyof typeof TITLES, isOn = true) =>
    button(text, () => setChanging(command), isHeld && isOn);
  const [isBefore, isModel] = [stop?.when === "before", stop?.kind === "model"];
  useCommands([
    { title: "Step to the next tool", keys: ["Ctrl+Enter"], run: () => give("step"), when: isHeld },
  ]);

  return (
    <section className="debugger" aria-label="Debugger">
      <div className="debug-buttons">
        <span className={`status ${stop ? "warn" : ending ? "" : "busy"}`}>{status}</span>
        {button("Step", () => give("step"), isHeld, "execute")}
        {button("Next breakpoint", () => give("next"), isHeld, "execute")}
        {button("Continue", () => give("continue"), isHeld, "execute")}
        {status === "running" && button("Pause", () => give("pause"), true)}
        <span className="gap" />
        {change(isBefore ? "Skip…" : "Modify…", isBefore ? "skip" : "modify")}
        {isModel
          ? button("Ask again", () => give("retry"), isHeld && !isBefore && !isInChat, "execute")
          : change(isBefore ? "Arguments…" : "Retry…", "retry")}
        {change("System prompt…", "prompt")}
        {change("Model…", "model")}
        {!isInChat && (
          <>
            <span className="gap" />
            {button("Back", () => give("back"), canTravel)}
            {selected &&
              selected !== `${stop?.step}` &&
              button(`Go to step ${selected}`, () => give("goto", selected), canTravel)}
            {button("Checkpoint", () => give("checkpoint"), isHeld)}
            {button("Reload", () => give("reload"), isHeld)}
            <span className="grow" />
            {button("Quit", () => give("quit"), !ending)}
          </>
        )}
      </div>
      <div className="debug-body">
        <div>
          {stop && <StopPanel stop={stop} />}
          {isAsking && <Entry label="Your answer" command="answer" orders={orders} />}
          <Ending state={state} />
          <Answered orders={orders} />
          <Notes state={state} />
        </div>
        {!isInChat && <Points state={state} orders={orders} />}
      </div>
      {changing && stop && (
        <ChangeDialog id={id} stop={stop} command={changing} onClose={() => setChanging(null)} />
      )}
    </section>
  );
}

export function Notes({ state }: { state: DebugState }) {
  return state.notes.slice(-2).map((note) => (
    <p key={note} className="dim lines debug-note">
      {note}
    </p>
  ));
}

function Ending({ state: { ending, runs } }: { state: DebugState }) {
  const said =
    ending?.outcome === "quit"
      ? "You quit. What was recorded is kept."
      : `The program ended with status ${ending?.exit_code}.`;
  return (
    <>
      {ending && <p className="lines">{ending.report ?? said}</p>}
      {!!ending?.exit_code && <p className="lines mono bad">{ending.stderr}</p>}
      {runs.length > 1 && (
        <p className="dim">
          Left behind:{" "}
          {runs.slice(0, -1).map((run) => (
            <span key={run}>
              <a href={runHref(run)}>{shortId(run)}</a>{" "}
            </span>
          ))}
        </p>
      )}
    </>
  );
}

/** What came of the last command: a refusal, or a question before it is carried out. */
export function Answered({ orders }: { orders: Orders }) {
  const { error, data, variables } = orders;
  if (error) return <Problem error={error} inline />;
  if (!data?.confirm || !variables) return null;
  return (
    <Notice tone="live">
      <p>{data.confirm}</p>
      <div className="line">
        <button
          type="button"
          className="execute"
          onClick={() => orders.mutate({ ...variables, confirmed: true })}
        >
          Yes
        </button>
        <button type="button" onClick={orders.reset}>
          No
        </button>
      </div>
    </Notice>
  );
}
