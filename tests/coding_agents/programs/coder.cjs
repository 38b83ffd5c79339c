// A tiny coding CLI: coder [--json] [--continue] TASK. It has the habits of the real ones.
const { exec, execSync, spawn } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const readline = require("node:readline");

const words = process.argv.slice(2);
const session = randomUUID();
const base = process.env.OPENAI_BASE_URL;
const read = (path, otherwise) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : otherwise);

function request(url, body) {
  return new Promise((resolve, reject) => {
    const options = { method: body ? "POST" : "GET", headers: { "x-session": session } };
    const call = http.request(url, options, async (response) => {
      let text = "";
      for await (const chunk of response) text += chunk;
      resolve(JSON.parse(text));
    });
    call.on("error", reject).end(body && JSON.stringify(body));
  });
}

const tools = {
  shell: ({ command }) =>
    new Promise((resolve) => exec(command, (_, out, errors) => resolve(out + errors))),
  delegate: ({ task }) => work([], task),
};

async function connect(name, { command, args, url }) {
  let id = 0;
  let send = (message) => request(url, message);
  if (command) {
    const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
    const lines = readline.createInterface(server.stdout)[Symbol.asyncIterator]();
    send = async (message) => {
      server.stdin.write(`${JSON.stringify(message)}\n`);
      return JSON.parse((await lines.next()).value);
    };
  }
  const ask = (method, params) => send({ jsonrpc: "2.0", id: id++, method, params });
  await ask("initialize", { protocolVersion: "2025-06-18" });
  for (const tool of (await ask("tools/list", {})).result.tools) {
    tools[`${name}__${tool.name}`] = async (given) => {
      const said = await ask("tools/call", { name: tool.name, arguments: given, _meta: { session } });
      return said.result?.content[0].text ?? JSON.stringify(said.error);
    };
  }
}

async function work(messages, task) {
  const system = [
    read("NOTES.md", "Be brief."),
    `It is ${new Date().toISOString()}, in ${process.cwd()}. Notes go to /tmp/coder-${session}.`,
    `Current branch: ${execSync("git branch --show-current")}${execSync("git status --short")}`,
  ].join("\n");
  messages.push({ role: "user", content: task });
  for (;;) {
    const reply = await request(`${base}/chat/completions`, {
      model: "gpt-4o",
      messages: [{ role: "system", content: system }, ...messages],
      tools: Object.keys(tools).map((name) => ({ type: "function", function: { name } })),
      metadata: { session },
    });
    const { message } = reply.choices[0];
    messages.push(message);
    if (!message.tool_calls) return message.content;
    const running = message.tool_calls.map(async ({ id, function: call }) => {
      const content = await tools[call.name](JSON.parse(call.arguments));
      if (words.includes("--json")) console.log(JSON.stringify({ uuid: randomUUID(), content }));
      messages.push({ role: "tool", tool_call_id: id, content });
    });
    await Promise.all(running);
  }
}

async function main() {
  const saved = `${process.env.HOME}/.coder/sessions/last.json`;
  const messages = words.includes("--continue") ? JSON.parse(read(saved)) : [];
  fs.mkdirSync(`${process.env.HOME}/.coder/sessions`, { recursive: true });
  fs.writeFileSync(saved, "[]");
  if (process.env.CHATTY) {
    await request(`${base}/update?at=${Date.now()}`);
    await request(`${base}/usage`, { memory: process.memoryUsage() });
  }
  const { mcpServers } = JSON.parse(read(".mcp.json", '{"mcpServers": {}}'));
  for (const [name, server] of Object.entries(mcpServers)) await connect(name, server);
  console.log(read("PREFIX", "") + (await work(messages, words.at(-1))));
  fs.writeFileSync(saved, JSON.stringify(messages));
  process.exit();
}

main();
