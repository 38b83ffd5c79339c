// Leads the connections of `fetch`, undici, `http` and `https` to the proxy.
//
// This is below redirects, retries and sign-ins, and the program goes on naming its own addresses.
// A connection opens with a line that says where it was meant to go, and the proxy does the TLS.
"use strict";

const channels = require("node:diagnostics_channel");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const tls = require("node:tls");
const { sourceLine } = require("./stack.cjs");

const FAILURE = "PLAYHEAD "; // In place of a response, with the error that the proxy met.
const CODES = {
  ConnectionRefusedError: "ECONNREFUSED",
  gaierror: "ENOTFOUND",
  TimeoutError: "ETIMEDOUT",
  SSLCertVerificationError: "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
};
// What the proxy could not do in the program's place. Such a connection is left alone.
const OWN_WAYS = ["socketPath", "path", "lookup", "localAddress", "cert", "pfx", "secureContext"];
const REQUEST_LINE = /^[A-Z]+ (\S+) HTTP\/1\.1\r\n/;
const MOST_WAITING = 4096;
const OWN_PROXIES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

function originOf(scheme, options) {
  const host = options.host ?? options.hostname ?? "localhost";
  return `${scheme}://${net.isIPv6(host) ? `[${host}]` : host}:${options.port}`;
}

/** Returns whether the address is that of the user's own proxy, where only HTTP is spoken. */
function isOwnProxy({ host, port }) {
  return OWN_PROXIES.some((name) =>
    process.env[name]?.replace(/\/$/, "").endsWith(`${host}:${port}`),
  );
}

/** Returns whether the program checks a server's certificate otherwise than the proxy would. */
function hasOwnCheck({ checkServerIdentity, crl, host, servername, socket }) {
  const isPinned = checkServerIdentity && checkServerIdentity !== tls.checkServerIdentity;
  const hasOtherName = !socket && servername && servername.toLowerCase() !== host?.toLowerCase();
  return Boolean(isPinned || crl || hasOtherName);
}

/** Makes the socket fail as a direct one would have, where the proxy could not reach the server. */
function failAsTold(socket) {
  const { push } = socket;
  socket.push = (data, ...rest) => {
    socket.push = push;
    if (data?.toString("latin1", 0, FAILURE.length) !== FAILURE) return socket.push(data, ...rest);
    const told = data.toString().slice(FAILURE.length);
    const code = Object.entries(CODES).find(([name]) => told.includes(name))?.[1] ?? "ECONNRESET";
    socket.destroy(Object.assign(new Error(`connect ${code}`), { code, syscall: "connect" }));
    return false;
  };
}

function actSecure(socket) {
  return Object.assign(socket, {
    encrypted: true,
    authorized: true,
    alpnProtocol: "http/1.1",
    getPeerCertificate: () => ({}),
    getSession: () => undefined,
    getProtocol: () => "TLSv1.3",
    isSessionReused: () => false,
  });
}

/** Notes which line makes each request, and returns what tells the proxy on a socket. */
function followSources() {
  const sources = new Map(); // By path, of the requests that are not yet written.
  function note(path) {
    if (sources.size > MOST_WAITING) sources.clear();
    sources.set(path, [...(sources.get(path) ?? []), sourceLine()]);
  }

  const { fetch } = globalThis;
  if (fetch) {
    globalThis.fetch = Object.assign((input, ...rest) => {
      const path = String(input?.url ?? input).match(/^https?:\/\/[^/?#]*([^#]*)/)?.[1];
      if (path !== undefined) note(path.startsWith("/") ? path : `/${path}`);
      return fetch(input, ...rest);
    }, fetch);
  }
  const { addRequest } = http.Agent.prototype;
  http.Agent.prototype.addRequest = function (request, ...rest) {
    note(request.path);
    return addRequest.call(this, request, ...rest);
  };

  return (socket) => {
    const { write } = socket;
    socket.write = (data, ...rest) => {
      const [line, path] = (typeof data === "string" && data.match(REQUEST_LINE)) || [];
      const source = sources.get(path)?.shift();
      if (sources.get(path)?.length === 0) sources.delete(path);
      const header = source && `playhead-source: ${encodeURI(source)}\r\n`;
      return write.call(socket, header ? line + header + data.slice(line.length) : data, ...rest);
    };
  };
}

exports.install = (link) => {
  const ours = new WeakSet(); // Each socket to the proxy.
  const tellSources = followSources();
  const canLead = (scheme, options) =>
    !link.isOver &&
    !OWN_WAYS.some((name) => options[name]) &&
    !(scheme === "https" && hasOwnCheck(options));

  function greet(socket, scheme, options, isDirect) {
    const unchecked = process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0";
    const greeting = {
      token: link.door.token,
      origin: originOf(scheme, options),
      direct: isDirect,
      receipts: true,
      roots: [options.ca ?? []].flat().join("\n"),
      verifies: options.rejectUnauthorized ?? !unchecked,
    };
    socket.write(`${JSON.stringify(greeting)}\n`);
    failAsTold(socket);
    return scheme === "https" ? actSecure(socket) : socket;
  }

  function lead(scheme, options, isDirect = true) {
    const socket = new net.Socket({ highWaterMark: options.highWaterMark });
    if (options.timeout) socket.setTimeout(options.timeout);
    ours.add(socket);
    socket.connect({ host: "127.0.0.1", port: link.door.port, noDelay: true });
    tellSources(socket);
    const { push } = socket;
    socket.push = (data, ...rest) => {
      if (data) link.send({ t: "read", port: socket.localPort, size: socket.bytesRead }, false);
      return push.call(socket, data, ...rest);
    };
    socket.once("error", (error) => error.port === link.door.port && link.lost());
    if (scheme === "https") socket.once("connect", () => socket.emit("secureConnect"));
    return greet(socket, scheme, options, isDirect);
  }

  for (const [scheme, { Agent }] of Object.entries({ http, https })) {
    const { createConnection } = Agent.prototype;
    Agent.prototype.createConnection = function (options, ...rest) {
      if (typeof options !== "object" || options.socket || !canLead(scheme, options)) {
        return createConnection.call(this, options, ...rest);
      }
      return lead(scheme, options, !this.options?.proxyEnv);
    };
  }

  // Every copy of undici says this just before it connects.
  let announced = null;
  channels.subscribe("undici:client:beforeConnect", ({ connectParams }) => {
    announced = connectParams.hostname;
    queueMicrotask(() => (announced = null));
  });

  function hook(module, name, scheme, event) {
    const connect = module[name];
    module[name] = function (options, ...rest) {
      let socket;
      if (typeof options !== "object" || !canLead(scheme, options)) {
        return connect.call(this, options, ...rest);
      }
      if (ours.has(options.socket)) {
        // TLS inside a tunnel that the program has asked its own proxy for.
        socket = greet(options.socket, scheme, options, false);
        process.nextTick(() => socket.emit(event));
      } else if (!options.socket && (options.host === announced || isOwnProxy(options))) {
        socket = lead(scheme, options);
      } else {
        return connect.call(this, options, ...rest);
      }
      return typeof rest[0] === "function" ? socket.once(event, rest[0]) : socket;
    };
  }
  hook(net, "connect", "http", "connect");
  hook(tls, "connect", "https", "secureConnect");
};
