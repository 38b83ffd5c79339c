import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  QueryClientProvider,
  useQueries,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import { Changes } from "./changes";
import { type Client, isPassing, runPath, wantsToken, withParams } from "./client";
import type * as Api from "./types";

const FIRST_LINES = 300;
const ClientContext = createContext<Client | null>(null);
const ChangesContext = createContext<Changes | null>(null);

/** Fetches again what failed for a passing reason. */
export const askAgain = (cache: QueryClient) =>
  cache.refetchQueries({ type: "active", predicate: ({ state }) => isPassing(state.error) });

function connect(client: Client) {
  // What `capabilities` answers is how the page knows that it is cut off, or signed out.
  const recheck = () =>
    void cache.invalidateQueries({ queryKey: ["capabilities"] }, { cancelRefetch: false });
  // The server is often on this very machine, so being offline says nothing about it.
  const always = { networkMode: "always", retry: false } as const;
  const cache: QueryClient = new QueryClient({
    defaultOptions: { queries: always, mutations: always },
    queryCache: new QueryCache({
      onSuccess: (_, { queryKey: [path] }) => void (path === "capabilities" && askAgain(cache)),
      onError: (error, { queryKey: [path] }) =>
        void (wantsToken(error) && path !== "capabilities" && recheck()),
    }),
    mutationCache: new MutationCache({ onError: (error) => wantsToken(error) && recheck() }),
  });
  return { cache, changes: client.live ? new Changes(client, recheck) : null };
}

export function DataProvider({ client, children }: { client: Client; children: ReactNode }) {
  const [{ cache, changes }] = useState(() => connect(client));
  return (
    <ClientContext value={client}>
      <ChangesContext value={changes}>
        <QueryClientProvider client={cache}>{children}</QueryClientProvider>
      </ChangesContext>
    </ClientContext>
  );
}

export function useClient(): Client {
  const client = useContext(ClientContext);
  if (!client) throw new Error("There is no DataProvider around this component.");
  return client;
}

interface Options<T> {
  /** It is fetched again when this changes, and otherwise never. */
  version?: unknown;
  /** It is fetched again when the server says that this topic has changed. */
  watch?: string | null | ((data: T | undefined) => string | false | undefined);
  /** Show the last document while the next one loads. */
  keep?: boolean;
}

/** The document at a path. With no path, nothing is fetched. */
export function useDocument<T>(path: string | null, { version, watch, keep }: Options<T> = {}) {
  const client = useClient();
  const cache = useQueryClient();
  const changes = useContext(ChangesContext);
  const queryKey = [path, version];
  const query = useQuery<T>({
    queryKey,
    queryFn: ({ signal }) => client.get<T>(path ?? "", signal),
    enabled: path !== null,
    staleTime: version === undefined && client.live ? 0 : Infinity,
    placeholderData: keep ? keepPreviousData : undefined,
  });
  const topic = path !== null && (typeof watch === "function" ? watch(query.data) : watch);
  const refresh = useEffectEvent(async () => {
    // An answer on its way may be from before the change. Cancelling each would starve a busy run.
    if (cache.isFetching({ queryKey })) await query.refetch({ cancelRefetch: false });
    await query.refetch({ cancelRefetch: false });
  });
  useEffect(() => (topic ? changes?.watch(topic, () => refresh()) : undefined), [changes, topic]);
  return query;
}

const NOTHING: Api.Capabilities = { version: "", execute: false, own_files: false, chat: null };

export function useCapabilities(): Api.Capabilities {
  return useDocument<Api.Capabilities>("capabilities", { version: 0 }).data ?? NOTHING;
}

export const versionOf = (run: Api.Run) => `${run.status} ${run.step_count}`;

/** A trial gets its verdict after it has ended. */
export const judgedVersionOf = (run: Api.Run) =>
  `${versionOf(run)} ${run.labels.job} ${run.labels.check}`;

/** A long run comes in two parts, so that its first rows need not wait for its last. */
export function useOutline(run: string) {
  const first = useDocument<Api.Outline>(withParams(runPath(run), { limit: FIRST_LINES }), {
    // A trace may gain spans after its end.
    watch: (data) =>
      (data?.run.status === "running" || data?.run.imported === "otlp") && `runs/${data.run.id}`,
  });
  const head = first.data;
  const isCut = head !== undefined && head.lines.length < head.run.step_count;
  const whole = useDocument<Api.Outline>(isCut ? runPath(head.run.id) : null, {
    // A step's end shows in neither the run's status nor its count of steps.
    version: head?.run.status === "running" ? first.dataUpdatedAt : head && versionOf(head.run),
    keep: true,
  });
  // What is kept may be of the run that was shown before.
  const all = isCut && whole.data?.run.id === head.run.id ? whole.data : undefined;
  return { outline: all ?? head, isWhole: !isCut || !!all, error: first.error ?? whole.error };
}

/** Every line of each run, once all have come. */
export function useOutlines(runs: Api.Run[]) {
  const client = useClient();
  const last = useRef<Api.Outline[]>(undefined); // It stands while a run that grew is read again.
  const { data, error } = useQueries({
    queries: runs.map((run) => ({
      queryKey: [runPath(run.id), versionOf(run)],
      queryFn: () => client.get<Api.Outline>(runPath(run.id)),
      staleTime: Infinity,
    })),
    combine: (all) => ({
      data: all.flatMap((each) => each.data ?? []),
      error: all.find((each) => each.error)?.error ?? null,
    }),
  });
  if (runs.length && data.length === runs.length) last.current = data;
  return { data: last.current, error };
}

export function useStep(run: string, n: number | null | undefined, version: unknown, keep = false) {
  return useDocument<Api.Step>(n ? `${runPath(run)}/steps/${n}` : null, { version, keep });
}

export function useFindings(run: Api.Run, enabled = true): Api.Finding[] | undefined {
  const path = enabled ? `${runPath(run.id)}/findings` : null;
  return useDocument<Api.Findings>(path, { version: versionOf(run), keep: true }).data?.findings;
}

/** Where a run has what is searched for. A file cannot be asked. */
export function useHits(run: Api.Run, text: string | undefined) {
  const isAsked = useClient().live && !!text?.trim();
  const path = isAsked ? withParams(`${runPath(run.id)}/hits`, { text }) : null;
  return useDocument<Api.Hits>(path, { version: versionOf(run) });
}

export function useFamily(run: string) {
  return useDocument<Api.Run[]>(`${runPath(run)}/family`, { watch: "runs" });
}

export function useTurn(run: Api.Run, enabled = true) {
  const path = enabled ? `${runPath(run.id)}/turn` : null;
  return useDocument<Api.Turn>(path, { version: judgedVersionOf(run), keep: true });
}
