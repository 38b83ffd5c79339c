// An agent whose tool posts a time and a random key, and fails as axios would on an error status.
import { randomBytes } from "node:crypto";

const post = async (url, body) => {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
};
const refund = ({ amount }) =>
  post(`${process.env.PROVIDER}/refunds`, { amount, at: new Date(), key: randomBytes(12).toString("hex") });

const messages = [{ role: "user", content: "Refund it." }];
const tools = [{ type: "function", function: { name: "refund" } }];
for (;;) {
  const reply = await post(`${process.env.OPENAI_BASE_URL}/chat/completions`, { model: "gpt-4o", messages, tools });
  const { message } = reply.choices[0];
  messages.push(message);
  if (!message.tool_calls) break;
  for (const call of message.tool_calls) {
    const result = await refund(JSON.parse(call.function.arguments));
    messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(result) });
  }
}
