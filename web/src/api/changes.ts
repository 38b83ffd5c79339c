// One stream for the whole page, on which the server says which topics have changed.
import { type Client, wantsToken, withParams } from "./client";

const GATHER_MS = 100; // A view asks for its topics one by one, and its first rows come first.
const RETRY_MS = 2000;

type Listener = { topic: string; changed: () => void };

export class Changes {
  private readonly listeners = new Set<Listener>();
  /** The last mark of each topic. One with none counts as changed, as it may have been. */
  private readonly marks = new Map<string, string>();
  private open: { path: string; stop: AbortController } | null = null;
  private timer = 0;

  constructor(
    private readonly client: Client,
    private readonly onLost: () => void,
  ) {
    // A browser opens only six connections to a server, so a tab out of sight gives up its own.
    document.addEventListener("visibilitychange", () => this.connectIn(0));
  }

  /** Returns what ends the watching. */
  watch(topic: string, changed: () => void): () => void {
    const listener = { topic, changed };
    this.listeners.add(listener);
    this.connectIn(GATHER_MS);
    return () => {
      this.listeners.delete(listener);
      this.connectIn(GATHER_MS);
    };
  }

  private connectIn(ms: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.connect(), ms);
  }

  private async connect() {
    const topics = [...new Set([...this.listeners].map((each) => each.topic))].sort();
    for (const topic of this.marks.keys()) if (!topics.includes(topic)) this.marks.delete(topic);
    const path = topics.length && !document.hidden ? withParams("events", { watch: topics }) : "";
    if (path === this.open?.path) return;
    this.open?.stop.abort();
    this.open = null;
    if (!path) return;
    const [stop, began] = [new AbortController(), Date.now()];
    this.open = { path, stop };
    try {
      for await (const event of this.client.events(path, stop.signal)) this.hear(JSON.parse(event));
    } catch (error) {
      if (stop.signal.aborted) return;
      this.marks.clear();
      this.onLost();
      if (wantsToken(error)) return; // Only a new page has a new token.
    }
    if (stop.signal.aborted) return;
    this.open = null;
    this.connectIn(Date.now() - began < RETRY_MS ? RETRY_MS : 0);
  }

  private hear({ topic, mark }: { topic: string; mark: string }) {
    if (this.marks.get(topic) === mark) return;
    this.marks.set(topic, mark);
    for (const listener of this.listeners) if (listener.topic === topic) listener.changed();
  }
}
