// What the process writes to the run's stdout, and the environment of the children that it starts.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const { basename } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const BROWSER = /chrom|firefox|webkit|msedge|headless_shell/i; // None takes a proxy's password so.

function isRunsStdout({ door, handshake }) {
  try {
    // After a plain `fstat` of a pipe, Node stops resolving the links in modules' paths.
    const { dev, ino } = fs.fstatSync(1, { bigint: true });
    return !door.is_guest && String(handshake.streams?.[1]) === String([dev, ino].map(Number));
  } catch {
    return false; // It is closed.
  }
}

function watchStdout(link) {
  const { get, ...rest } = Object.getOwnPropertyDescriptor(process, "stdout");
  let stdout;
  function watched() {
    stdout = get.call(process);
    const { write } = stdout;
    stdout.write = function (data, ...more) {
      const encoding = typeof more[0] === "string" ? more[0] : undefined;
      const isWithheld = data?.length && link.send({ t: "out", data: base64(data, encoding) });
      return write.call(this, isWithheld ? "" : data, ...more);
    };
    return stdout;
  }
  Object.defineProperty(process, "stdout", { ...rest, get: () => stdout ?? watched() });
}

function base64(data, encoding) {
  return Buffer.from(data, encoding).toString("base64");
}

function joinChildren(link) {
  const turns = new Map();

  /** Returns a child's environment. One that the program has made from nothing stays as it is. */
  function environmentFor(file, words, given) {
    if (!given._PLAYHEAD) return given;
    const command = [file, ...words].join(" ");
    const name = basename(String(file).split(" ")[0]);
    turns.set(name, (turns.get(name) ?? -1) + 1);
    const set = Object.entries(given).filter(([, value]) => value !== undefined);
    const message = {
      t: "child",
      command,
      name: name + turns.get(name),
      environ: Object.fromEntries(set.map(([key, value]) => [key, String(value)])),
      trusts: !link.door.is_guest && !BROWSER.test(name),
    };
    return link.send(message, true) ?? given;
  }

  const { spawn } = childProcess.ChildProcess.prototype;
  childProcess.ChildProcess.prototype.spawn = function (options) {
    const pairs = (options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s, 2));
    const environ = environmentFor(
      options.file,
      options.args?.slice(1) ?? [],
      Object.fromEntries(pairs),
    );
    const envPairs = Object.entries(environ).map((pair) => pair.join("="));
    return spawn.call(this, { ...options, envPairs });
  };

  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    const start = childProcess[name];
    childProcess[name] = (file, ...rest) => {
      const words = rest.filter(Array.isArray);
      const options = rest.find((each) => each && !Array.isArray(each)) ?? {};
      const env = environmentFor(file, words.flat(), options.env ?? process.env);
      return start(file, ...words, { ...options, env });
    };
  }
}

exports.install = (link) => {
  if (isMainThread && isRunsStdout(link)) watchStdout(link);
  joinChildren(link);
};
