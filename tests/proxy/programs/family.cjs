const { execSync, fork } = require("node:child_process");
const { once } = require("node:events");
const { Worker, isMainThread } = require("node:worker_threads");
const { ask } = require("./chat.cjs");

async function main() {
  const who = process.argv[2] ?? (isMainThread ? "main" : "worker");
  await ask(`${who} ${Math.random()} ${globalThis.preloaded}`);
  if (who !== "main") return;
  await once(new Worker(__filename), "exit");
  await once(fork(__filename, ["child"]), "exit");
  execSync("sh ask.sh");
}
main();
