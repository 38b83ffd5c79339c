// A debug session's state, and the one way to give it a command.
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { runPath } from "../api/client";
import { useClient, useDocument } from "../api/queries";
import type { components } from "../api/schema";

type Schemas = components["schemas"];
export type DebugState = Schemas["DebugState"];
export type Stop = Schemas["StopDocument"];
export type DebugSession = Schemas["DebugSessionDocument"];
export type DebugCommand = Schemas["DebugCommandDocument"]["command"];
type Order = { command: DebugCommand; value?: string; confirmed?: boolean };

export const debugPath = (id: string) => `debug/${encodeURIComponent(id)}`;

export function useDebugState(id: string) {
  const cache = useQueryClient();
  const query = useDocument<DebugState>(debugPath(id), { watch: `debug/${id}` });
  const { run, stop, changes } = query.data ?? {};
  const turn = `${stop?.id} ${changes?.length}`;
  // A change alters a step that the page may hold already.
  useEffect(() => {
    if (!run || !turn) return;
    const refresh = (start: string) =>
      cache.invalidateQueries({ predicate: (each) => `${each.queryKey[0]}`.startsWith(start) });
    // It is the outline that makes the server read the run again, so it goes first.
    refresh(`${runPath(run)}?`).then(() => refresh(`${runPath(run)}/`));
  }, [cache, run, turn]);
  return query;
}

export function useOrders(id: string, stop: Stop | null) {
  const client = useClient();
  const cache = useQueryClient();
  return useMutation({
    mutationFn: ({ command, value = "", confirmed = false }: Order) =>
      client.post<Schemas["DebugResponse"]>(debugPath(id), {
        command,
        value,
        confirmed,
        at: command === "quit" ? null : (stop?.id ?? null),
      }),
    onSettled: () => cache.invalidateQueries({ queryKey: [debugPath(id)] }),
  });
}

export type Orders = ReturnType<typeof useOrders>;
