// An agent on the Vercel AI SDK, with a shell and a helper that it can hand a task to.
import { execSync } from "node:child_process";
import { openai } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const shell = tool({
  inputSchema: z.object({ command: z.string() }),
  execute: ({ command }) => execSync(command, { encoding: "utf8" }),
});
const work = (prompt, tools) =>
  streamText({ model: openai("gpt-4o"), system: "Be brief.", prompt, tools, stopWhen: stepCountIs(9) });
const delegate = tool({
  inputSchema: z.object({ task: z.string() }),
  execute: ({ task }) => work(task, { shell }).text,
});

for await (const piece of work(process.argv[2], { shell, delegate }).textStream) {
  process.stdout.write(piece);
}
console.log();
