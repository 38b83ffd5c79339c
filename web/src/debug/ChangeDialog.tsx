import { useId } from "react";
import { useDocument } from "../api/queries";
import { Editor } from "../experiment/Editor";
import { Dialog } from "../ui/Dialog";
import { dropDrafts, useDraft } from "../ui/fields";
import { TIME_TO_NOTICE, useSettled } from "../ui/hooks";
import { Await, Notice, Problem } from "../ui/states";
import { debugPath, type Stop, useOrders } from "./session";

/** For each change: what is edited, and the button's word. */
export const TITLES = {
  modify: ["Result", "Apply"],
  skip: ["Result", "Skip the call"],
  retry: ["Arguments", "Run it"],
  prompt: ["System prompt", "Apply from here on"],
  model: ["Model", "Apply from here on"],
} as const;

interface Props {
  id: string;
  stop: Stop;
  command: keyof typeof TITLES;
  onClose: () => void;
}

/** It keeps its text until the change is taken or cancelled, also if it is closed. */
export function ChangeDialog({ id, stop, command, onClose }: Props) {
  const [title, verb] = TITLES[command];
  const draft = useDocument<string>(`${debugPath(id)}/draft/${command}`, { version: useId() });
  const key = `${id} ${stop.id} ${command} typed`;
  const [typed, setTyped] = useDraft(key, draft.data ?? "");
  function finish() {
    dropDrafts(key);
    onClose();
  }
  const orders = useOrders(id, stop);
  const question = orders.data?.confirm;
  const isRead = useSettled(question, TIME_TO_NOTICE) === question || !question;
  const apply = () =>
    orders.mutate(
      { command, value: typed, confirmed: !!question },
      { onSuccess: (response) => response.confirm || finish() },
    );
  return (
    <Dialog label={title} onClose={onClose}>
      <div className="debug-form">
        <h2>
          {title} <span className="dim">at step {stop.step}</span>
        </h2>
        <Await query={draft}>
          {(text) => (
            <Editor label={title} initial={typed} isJson={/^[[{]/.test(text)} onChange={setTyped} />
          )}
        </Await>
        {orders.error && <Problem error={orders.error} inline />}
        {question && (
          <Notice tone="live">
            <p>{question}</p>
          </Notice>
        )}
        <div className="line">
          <span className="grow" />
          <button type="button" onClick={finish}>
            Cancel
          </button>
          <button
            type="button"
            className="execute"
            disabled={draft.data === undefined || orders.isPending || !isRead}
            onClick={apply}
          >
            {question ? "Yes, go on" : verb}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
