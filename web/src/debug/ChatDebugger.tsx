import { Answered, Debugger, Notes } from "./Debugger";
import { Points } from "./Points";
import { useDebugState, useOrders } from "./session";

/** Stands above a chat's message box: the stop if there is one, and the breakpoints. */
export function ChatDebugger({ chat }: { chat: string }) {
  const state = useDebugState(chat).data;
  const orders = useOrders(chat, null);
  if (!state) return null;
  const count = state.breakpoints.length + Number(state.step_mode);
  return (
    <div className="chat-debugger">
      {state.stop && <Debugger id={chat} state={state} isInChat />}
      {!state.stop && <Notes state={state} />}
      <details>
        <summary>Breakpoints {count > 0 && <span className="count">{count}</span>}</summary>
        <div className="debug-body">
          <Points state={state} orders={orders} />
        </div>
        <Answered orders={orders} />
      </details>
    </div>
  );
}
