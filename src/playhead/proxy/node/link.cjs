// The hook's way to the proxy. proxy/hook.py answers its messages.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const { threadId } = require("node:worker_threads");

const HALTED = 70;
// Taken before the hook, or a test's fake timers, replace them.
const now = Date.now;
const { stringify, parse } = JSON;

/** Returns a socket to the proxy that can be read and written at once, since a clock cannot wait. */
function connectNow(port) {
  const socket = new net.Socket().on("error", () => {});
  const { nextTick } = process;
  process.nextTick = (work, ...args) => work(...args); // Node puts the system call off by a tick.
  try {
    socket.connect({ host: "127.0.0.1", port, noDelay: true });
  } finally {
    process.nextTick = nextTick;
  }
  socket._handle.setBlocking(true);
  socket._handle.setNoDelay(true);
  return socket.unref();
}

function writeLine(fd, value) {
  const data = Buffer.from(`${stringify(value)}\n`);
  for (let at = 0; at < data.length; ) at += fs.writeSync(fd, data, at);
}

function readLine(fd) {
  const parts = [];
  while (parts.at(-1)?.at(-1) !== 10) {
    const part = Buffer.allocUnsafe(4000);
    try {
      parts.push(part.subarray(0, fs.readSync(fd, part)));
    } catch (error) {
      if (error.code === "EINTR") continue;
      throw error;
    }
    if (!parts.at(-1).length) throw new Error("the proxy has gone");
  }
  return parse(Buffer.concat(parts));
}

exports.open = (door, handshake) => {
  let socket;
  const link = {
    door,
    handshake,
    isSteered: "channel" in handshake,
    isOver: false, // The process has outlived its run, and goes on as it would without one.

    /** Ends the process if nobody is left to decide its calls, or else stops recording it. */
    lost() {
      if (link.isSteered) process.exit(HALTED);
      link.isOver = true;
    },

    /** Sends a message, and returns its answer. A recording has none to wait for. */
    send(message, waits = link.isSteered) {
      if (link.isOver) return null;
      try {
        if (!socket) {
          socket = connectNow(door.port);
          writeLine(socket._handle.fd, { token: door.token });
        }
        const thread = threadId ? `/worker${threadId}` : "";
        writeLine(socket._handle.fd, { ...message, waits, thread, at: now() / 1000 });
        return waits ? readLine(socket._handle.fd) : null;
      } catch {
        link.lost();
        return null;
      }
    },
  };
  return link;
};
