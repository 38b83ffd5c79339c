import { useEffect } from "react";
import { useCapabilities, useDocument } from "../api/queries";
import { RunView } from "../run/RunView";
import { amend, href, type Params } from "../shell/route";
import { Await } from "../ui/states";
import { Debugger } from "./Debugger";
import { type DebugSession, useDebugState } from "./session";

/** The session's present run, with the stop above its steps. */
export function DebugPage({ id, params }: { id: string; params: Params }) {
  const query = useDebugState(id);
  const stop = query.data?.stop;
  const [stopId, step] = [stop?.id, stop?.step];
  useEffect(() => {
    if (stopId) amend({ step: `${step}` });
  }, [stopId, step]);
  return (
    <Await query={query}>
      {(state) => (
        <RunView
          run={state.run}
          selection={params}
          onSelect={amend}
          banner={<Debugger id={id} state={state} selected={params.step} />}
        />
      )}
    </Await>
  );
}

/** A program that waits at a stop is never out of sight. */
export function ActiveSessions() {
  const { execute, own_files } = useCapabilities();
  const path = execute && own_files ? "debug" : null;
  const sessions = useDocument<DebugSession[]>(path, { watch: "debug" }).data ?? [];
  return sessions.map(({ id, status }) => (
    <a key={id} className="mark live" href={href(["debug", id])}>
      debugging: {status}
    </a>
  ));
}
