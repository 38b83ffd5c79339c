import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useClient } from "../api/queries";
import { useCommands } from "../shell/commands";
import { go, href } from "../shell/route";
import { Dialog } from "../ui/Dialog";
import { Field, given } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/states";
import { BREAKPOINT_EXAMPLE } from "./Points";
import type { DebugSession } from "./session";

/** The button on a run, and the dialog that it opens. */
export function StartDebugging({ run, step }: { run: string; step: number | undefined }) {
  const [isOpen, setOpen] = useState(false);
  const breakpoint = useState("");
  const client = useClient();
  const start = useMutation({
    mutationFn: (afresh: boolean) => {
      const breakpoints = given(breakpoint[0]);
      const at = step?.toString() ?? null;
      const body = { run, at, afresh, breakpoints, step: afresh && !breakpoints.length };
      return client.post<DebugSession>("debug", body);
    },
    onSuccess: ({ id }) => go(href(["debug", id])),
  });
  useCommands([{ title: "Debug…", run: () => setOpen(true) }]);
  return (
    <>
      <button type="button" className="optional" title="Debug" onClick={() => setOpen(true)}>
        <Icon name="play" /> <span>Debug</span>
      </button>
      {isOpen && (
        <Dialog label="Debug" onClose={() => setOpen(false)}>
          <div className="debug-form">
            <h2>Debug</h2>
            <Field label="Breakpoint" draft={breakpoint} placeholder={BREAKPOINT_EXAMPLE} />
            {start.error && <Problem error={start.error} inline />}
            <div className="line">
              <span className="dim grow">Nothing is called until you change something.</span>
              <button type="button" disabled={start.isPending} onClick={() => start.mutate(false)}>
                Step through the recording{step && `, from step ${step}`}
              </button>
            </div>
            <div className="line">
              <span className="dim grow">The model and every tool are really called.</span>
              <button
                type="button"
                className="execute"
                disabled={start.isPending}
                onClick={() => start.mutate(true)}
              >
                Start the program afresh
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}
