// `types` writes the client's types, and the fork's edits, from the server's schema.
// `check` fails unless those types and the committed bundle are what the sources give.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import openapi, { astToString } from "openapi-typescript";
import { build } from "vite";

const TYPES = "src/api/schema.d.ts";
const FLAGS = "src/api/flags.ts";
const STATIC = "../src/playhead/server/static";

async function generated() {
  const printed = execFileSync("../.venv/bin/python", ["-m", "playhead.server.schema"]);
  const { "x-edits": edits, ...schema } = JSON.parse(printed);
  const tree = await openapi(schema, { defaultNonNullable: false });
  const head = "// Generated from the server's schema by `npm run types`.\n";
  return [
    [TYPES, head + astToString(tree)],
    [FLAGS, `${head}export const FLAGS = ${JSON.stringify(edits, null, 2)};\n`],
  ];
}

function differs(path, content) {
  return !existsSync(path) || !readFileSync(path).equals(Buffer.from(content));
}

async function stale() {
  const { output } = await build({ logLevel: "warn", build: { write: false } });
  const wanted = new Map(output.map((file) => [file.fileName, file.code ?? file.source]));
  const files = [...new Set([...wanted.keys(), ...readdirSync(STATIC)])];
  const found = files.filter((name) => differs(`${STATIC}/${name}`, wanted.get(name) ?? ""));
  const sources = (await generated()).filter(([path, text]) => differs(path, text));
  return [...sources.map(([path]) => path), ...found];
}

if (process.argv[2] === "types") {
  for (const [path, text] of await generated()) writeFileSync(path, text);
} else {
  const found = await stale();
  if (found.length) {
    console.error(`Out of date: ${found.join(", ")}. Run \`npm run build\` in web/, and commit.`);
    process.exit(1);
  }
}
