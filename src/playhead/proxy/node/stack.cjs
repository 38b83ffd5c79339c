// Tells the user's code from libraries'.
"use strict";

const { findSourceMap } = require("node:module");
const { relative } = require("node:path");
const { fileURLToPath } = require("node:url");

const LIBRARY = /^node:|\/node_modules\//;
const START = process.cwd();

/** Returns the innermost frames outside a function. They include those that only await it. */
function callers(below, count) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: count });
  Error.captureStackTrace(holder, below);
  const frames = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(frames) ? frames : []; // It is text while another stack is being written.
}

function isUsers(frame) {
  const file = frame.getFileName();
  return Boolean(file) && !LIBRARY.test(file) && !file.startsWith(__dirname);
}

/** Returns the innermost line of the user's code as `file:line`, or undefined. */
function sourceLine() {
  const frame = callers(sourceLine, 40).find(isUsers);
  if (!frame) return undefined;
  const file = frame.getFileName();
  const path = file.startsWith("file:") ? fileURLToPath(file) : file;
  const name = path.startsWith(`${START}/`) ? relative(START, path) : path;
  // The lines of a file that was compiled as it loaded are not those that the user sees.
  const place = findSourceMap(file)?.findEntry(
    frame.getLineNumber() - 1,
    frame.getColumnNumber() - 1,
  );
  return `${name}:${(place?.originalLine ?? frame.getLineNumber() - 1) + 1}`;
}

module.exports = { callers, isUsers, sourceLine };
