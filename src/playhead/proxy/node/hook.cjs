// Joins a Node process or worker thread to the run. NODE_OPTIONS loads it before the program.
"use strict";

const VARIABLE = "_PLAYHEAD_REPLACED"; // See workspace/proxy_variables.py.
// They only fetch packages and start the program, and use the variables as any other command does.
const PACKAGE_MANAGER = /(^|\/)(npm|npx|yarn|pnpm|pnpx|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;

/** Puts the user's own variables back. The hook's stay, for worker threads. */
function restore(door) {
  const { NODE_OPTIONS, ...others } = door.replaced;
  for (const [name, [theirs, ours]] of Object.entries(others)) {
    if (process.env[name] !== ours) continue;
    if (theirs === null) delete process.env[name];
    else process.env[name] = theirs;
  }
  process.env[VARIABLE] = JSON.stringify({ ...door, replaced: { NODE_OPTIONS } });
}

const isNode = !process.versions.bun && !process.versions.deno;
if (isNode && process.env[VARIABLE] && !PACKAGE_MANAGER.test(process.argv[1] ?? "")) {
  const door = JSON.parse(process.env[VARIABLE]);
  restore(door);
  const link = require("./link.cjs").open(door, JSON.parse(process.env._PLAYHEAD || "{}"));
  require("./connections.cjs").install(link);
  require("./entropy.cjs").install(link);
  require("./process.cjs").install(link);
  require("node:module").syncBuiltinESMExports();
}
