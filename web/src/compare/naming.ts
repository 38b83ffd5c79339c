// Says where a change is, in the words that the step's own pane uses.
import type { DiffChange } from "../api/types";

const PLACES: Record<string, string> = {
  "settings model": "Model",
  "settings system": "System prompt",
  "settings tools": "Tool definition",
  "settings params": "Request field",
  "input user": "User’s message",
  "input assistant": "Assistant’s message",
  "input tool_result": "Tool result it was sent",
  "input messages_lost": "Messages dropped",
  "input arguments": "Arguments",
  "input method": "Method",
  "input url": "Address",
  "input body": "Request",
  "output text": "Reply",
  "output tool_calls": "Tool call",
  "output result": "Result",
  "output status": "Status",
  "output error": "Error",
  "output code": "HTTP status",
  "output response": "Response",
};

/** As in `["Result", "status"]`: a part of the step, and the path inside that. */
export function placeOf({ part, path }: DiffChange, kind: string): [string, string] {
  const [, head = "", rest = ""] = /^(\w*)\.?(.*)$/s.exec(path) ?? [];
  if (kind === "state" && ["result", "arguments"].includes(head)) return ["State", rest];
  if (kind === "input" && head === "result") return ["The user said", rest];
  const name = PLACES[`${part} ${head}`];
  return name ? [name, rest] : [part, path];
}
