// Clocks, uuids and random values that the user's own code reads, as in runtime/entropy.py.
//
// What libraries read stays real, since their timeouts and retries must work.
"use strict";

const crypto = require("node:crypto");
const { callers, isUsers } = require("./stack.cjs");

const MOST_PER_SITE = 20_000; // Past this it is a busy loop or a simulation, and stays real.
// They draw on behalf of their caller.
const GO_BETWEEN = /\/node_modules\/(uuid|dayjs|moment|luxon|date-fns|lodash(-es)?)\//;
const DEEPEST = 12;

/** Names the user's code that called a function, with no line or directory, or returns null. */
function siteOf(called) {
  const isCaller = (frame) => frame.getFileName() && !GO_BETWEEN.test(frame.getFileName());
  const frame = callers(called, 1).find(isCaller) ?? callers(called, DEEPEST).find(isCaller);
  if (!frame || !isUsers(frame)) return null;
  return `${frame.getFileName().split("/").at(-1).split("?")[0]}:${frame.getFunctionName() ?? ""}`;
}

exports.install = (link) => {
  const counts = new Map();
  const busy = new Set(); // Looking at the stack would slow these too much.

  function draw(called, source, fresh) {
    const site = !busy.has(source) && siteOf(called);
    if (!site) return fresh;
    const key = `${site}:${source}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.get(key) >= MOST_PER_SITE) busy.add(source);
    return link.send({ t: "draw", site: key, value: fresh }) ?? fresh;
  }

  function hook(owner, name) {
    const real = owner[name];
    const { [name]: read } = {
      [name](...args) {
        return draw(read, name, real.apply(this, args));
      },
    };
    owner[name] = read;
  }

  const { now } = Date;
  hook(Date, "now");
  hook(Math, "random");
  hook(crypto, "randomUUID");
  hook(Object.getPrototypeOf(crypto.webcrypto), "randomUUID");

  const traps = {
    construct: (RealDate, args, made) =>
      Reflect.construct(
        RealDate,
        args.length ? args : [draw(traps.construct, "Date", now())],
        made,
      ),
    apply: (RealDate) => new RealDate(draw(traps.apply, "Date", now())).toString(),
  };
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, traps);

  // Only differences mean anything here, so fresh readings carry on from the last recorded one.
  const stopwatch = performance.now.bind(performance);
  let offset = 0;
  performance.now = function read() {
    const real = stopwatch();
    if (!siteOf(read)) return real;
    const value = draw(read, "performance", real + offset);
    offset = value - real;
    return value;
  };
};
