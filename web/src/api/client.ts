// All data reaches the page through a Client. Paths are relative, as in `runs/7f3a/steps/2`.
import { dropDrafts } from "../ui/fields";
import { parseDocument } from "./json";
import { packedDocuments } from "./packed";

export interface Client {
  /** False where the data cannot change, so that nothing is asked twice. */
  live: boolean;
  get<T>(path: string, signal?: AbortSignal): Promise<T>;
  post<T>(path: string, body?: unknown): Promise<T>;
  delete(path: string): Promise<unknown>;
  /** The data of each server-sent event. `EventSource` could not send the token. */
  events(path: string, signal: AbortSignal): AsyncIterable<string>;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly hint: string | null,
    /** The HTTP status, or 0 where nothing answered. */
    readonly status: number,
  ) {
    super(message);
  }
}

export const wantsToken = (error: unknown) => error instanceof ApiError && error.status === 401;

/** Whether asking again may help. */
export const isPassing = (error: unknown) =>
  error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);

type Params = Record<string, string | number | string[] | undefined>;

export function withParams(path: string, params: Params): string {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((each) => (each === "" ? [] : [[name, String(each)]])),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const runPath = (run: string) => `runs/${encodeURIComponent(run)}`;

function httpClient(base: string, token: string | null): Client {
  // A team's cookie is shared by all tabs, so each request says whose name this page shows.
  let member: string | undefined;
  async function send(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    if (token) headers.set("Authorization", `Bearer ${token}`);
    if (member) headers.set("Playhead-Member", encodeURIComponent(member));
    const response = await fetch(`${base}api/${path}`, { ...init, headers }).catch((error) => {
      if (init.signal?.aborted) throw error;
      throw new ApiError("The server does not answer.", "Start it again, or check the network.", 0);
    });
    if (response.ok) return response;
    if (member && response.status === 412) {
      dropDrafts("");
      location.reload();
    }
    const said = await response.json().catch(() => ({}));
    const message = said.message ?? `The server failed, with status ${response.status}.`;
    const hint = said.message ? said.hint : "Its terminal or its log has the cause.";
    throw new ApiError(message, hint, response.status);
  }
  return {
    live: true,
    async get<T>(path: string, signal?: AbortSignal) {
      const found = parseDocument<T>(await (await send(path, { signal })).text(), path);
      const { project, role } = (path === "sign-in" ? found : {}) as Record<string, string | null>;
      if (project) member ??= `${role} ${project}`;
      return found;
    },
    post: (path, body = {}) =>
      send(path, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
      }).then((response) => (response.status === 204 ? undefined : response.json())),
    delete: (path) => send(path, { method: "DELETE" }),
    async *events(path, signal) {
      const { body } = await send(path, { signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let got = await reader?.read(); got?.value; got = await reader?.read()) {
        const lines = (rest + got.value).split("\n");
        rest = lines.pop() ?? "";
        yield* lines.filter((line) => line.startsWith("data:")).map((line) => line.slice(5));
      }
    },
  };
}

/** Answers from documents keyed by their path. */
function inlineClient(documentAt: (path: string) => Promise<unknown>): Client {
  const missing = () =>
    new ApiError("This file does not hold that.", "Open the run in `playhead ui`.", 404);
  return {
    live: false,
    get: async <T>(path: string) => {
      const found = await documentAt(path);
      if (found === undefined) throw missing();
      return found as T;
    },
    post: () => Promise.reject(missing()),
    delete: () => Promise.reject(missing()),
    async *events() {},
  };
}

/** The data inlined in this page if it has any, else the server that served it. */
export function pageClient(): Client {
  const inlined = document.getElementById("playhead-data");
  if (!inlined) return httpClient("", takeToken());
  if (!location.hash) history.replaceState(null, "", inlined.dataset.view);
  return inlineClient(packedDocuments(inlined.textContent ?? ""));
}

const TOKEN = `playhead-token ${location.pathname}`;

export const forgetToken = () => localStorage.removeItem(TOKEN);

/** Moves the token out of the address bar, so that a copied link does not carry it. */
function takeToken(): string | null {
  const url = new URL(location.href);
  const given = url.searchParams.get("token");
  if (given) {
    localStorage.setItem(TOKEN, given);
    url.searchParams.delete("token");
    history.replaceState(null, "", url);
  }
  return localStorage.getItem(TOKEN);
}
