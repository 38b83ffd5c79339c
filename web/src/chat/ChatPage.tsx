import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { useClient, useDocument, useTurn } from "../api/queries";
import type { Chat, ChatTurn, Run, RunList } from "../api/types";
import { ChatDebugger } from "../debug/ChatDebugger";
import { useDebugState } from "../debug/session";
import { RunView } from "../run/RunView";
import { useCommands } from "../shell/commands";
import { amend, go, href, type Params } from "../shell/route";
import { counted, moment } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Await, Empty, Loading, Notice, Problem } from "../ui/states";
import { Composer } from "./Composer";
import { alternativesOf, lineThrough } from "./line";
import { Turn } from "./Turn";

let lastChat: string | undefined; // The link to the chat leads back to this one.

const isBusy = (chat?: Chat) => chat?.status === "starting" || chat?.status === "answering";
const CLOSED = { draft: undefined, job: undefined, q: undefined, step: undefined };

export function ChatPage({ id, params }: { id: string | undefined; params: Params }) {
  const path = id ? `chats/${encodeURIComponent(id)}` : null;
  const query = useDocument<Chat>(path, { watch: `chats/${id}` });
  if (!path) return <Beginning />;
  if (query.data) lastChat = id;
  return (
    <Await query={query}>
      {(chat) => <Window chat={chat} path={path} params={params} refresh={query.refetch} />}
    </Await>
  );
}

function Beginning() {
  const client = useClient();
  const { mutate, error } = useMutation({
    mutationFn: async () => lastChat ?? (await client.post<Chat>("chats")).id,
    onSuccess: (id) => location.replace(href(["chat", id])),
  });
  useEffect(() => mutate(), [mutate]);
  return error ? <Problem error={error} /> : <Loading />;
}

function beginAnew() {
  lastChat = undefined;
  go(href(["chat"]));
}

interface Props {
  chat: Chat;
  path: string;
  /** `line` is a turn that is in sight, `end` hides those after it, and `turn` is in the panel. */
  params: Params;
  refresh: () => Promise<unknown>;
}

function Window({ chat, path, params, refresh }: Props) {
  const client = useClient();
  const { turns } = chat;
  const named = (id?: string) => turns.find((turn) => turn.id === id);
  const newest = turns.at(-1) as ChatTurn;
  const line = lineThrough(turns, named(params.line) ?? newest, !!params.end);
  const last = line.at(-1) as ChatTurn;
  // After a crash or a goodbye, the next message takes the place of the one that ended it.
  const answered = line.findLast((turn) => turn.can_go_on) ?? last;
  const opened = named(params.turn) ?? line.findLast((turn) => turn.step_count);
  const act = useMutation({
    mutationFn: (text: string | null) =>
      client.post(`${path}/${text === null ? "stop" : "say"}`, { text, after: answered.id }),
    onSuccess: () => amend({ ...CLOSED, turn: undefined }),
    onSettled: refresh,
  });
  const open = (turn?: ChatTurn) => turn && amend({ ...CLOSED, turn: turn.id });
  const show = (turn: ChatTurn, end?: string) =>
    amend({ ...CLOSED, line: turn.id, turn: turn.step_count ? turn.id : undefined, end });
  const move = (by: number) => open(line[line.indexOf(opened ?? last) + by]);

  // A new reply, such as a fork's, comes into sight.
  const seen = useRef(newest.id);
  useEffect(() => {
    if (seen.current !== newest.id) amend({ line: undefined, end: undefined });
    seen.current = newest.id;
  }, [newest.id]);
  const stop = useDebugState(chat.id).data?.stop;
  const [stopId, stoppedAt] = [stop?.id, stop?.step];
  useEffect(() => {
    if (stopId) amend({ turn: undefined, step: `${stoppedAt}` });
    return () => void (stopId && location.hash.includes(chat.id) && amend({ step: undefined }));
  }, [stopId, stoppedAt, chat.id]);
  const hidden = lineThrough(turns, last, false).length - line.length;
  useCommands([
    { title: "Next reply", keys: ["n"], run: () => move(1) },
    { title: "Previous reply", keys: ["p"], run: () => move(-1) },
    { title: "Begin a new chat", run: beginAnew },
  ]);

  const unsent = act.isPending ? act.variables : isBusy(chat) ? chat.unsent : null;
  const isFirst = turns.length === 1 && chat.status === "starting";
  return (
    <div className="chat">
      <section className="pane" aria-label="Chat">
        <div className="pane-head">
          <h2 className="clip grow">{chat.program}</h2>
          <button type="button" className="quiet" onClick={beginAnew}>
            <Icon name="plus" /> New chat
          </button>
        </div>
        <div className="chat-scroll" data-scrolls>
          <div role="log" aria-label="Messages" aria-busy={isBusy(chat)}>
            {line.map((turn, at) => (
              <Turn
                key={at}
                turn={turn}
                alternatives={alternativesOf(turns, turn)}
                isOpen={turn === opened}
                onOpen={open}
                onSwitch={show}
                onGoOn={turn === answered ? undefined : () => show(turn, "1")}
              />
            ))}
            {hidden > 0 && !unsent && (
              <p className="note">
                Your next message starts a branch here.{" "}
                <button type="button" className="link" onClick={() => amend({ end: undefined })}>
                  Undo, and show {counted(hidden, "later turn")}
                </button>
              </p>
            )}
            {unsent && (
              <div className="chat-turn">
                <p className="chat-asked">{unsent}</p>
                {chat.status === "starting" && <span className="status busy">starting</span>}
              </div>
            )}
          </div>
        </div>
        {act.error && <Problem error={act.error} inline />}
        {chat.problem && (
          <Notice tone="bad">
            <p className="lines">{chat.problem}</p>
          </Notice>
        )}
        {chat.offers.map((offer) => (
          <Notice key={offer} tone="warn">
            <p className="lines">In a branch that has ended, {offer}</p>
          </Notice>
        ))}
        <ChatDebugger chat={chat.id} />
        <Composer
          chat={chat.id}
          hint={hintFor(chat, last, answered)}
          canSend={
            !unsent &&
            (isFirst || (answered.can_go_on && !isBusy(chat) && last.status !== "running"))
          }
          onSend={act.mutateAsync}
          onStop={isBusy(chat) && !(isFirst && !unsent) ? () => act.mutate(null) : undefined}
          unread={chat.status === "stopped" ? chat.unsent : null}
        />
      </section>
      {opened ? (
        <RunView
          run={opened.run}
          selection={{ ...params, step: params.step ?? opened.step?.toString() }}
          onSelect={(changes) => amend({ turn: opened.id, ...changes })}
        />
      ) : (
        <Empty title="The steps behind each reply appear here.">
          <p className="dim">
            Send a message to <code>{chat.program}</code>. Then pick a step and replay from it: the
            fork shows as another reply, and the chat can go on from either.
          </p>
          <EarlierChats chat={chat} />
        </Empty>
      )}
    </div>
  );
}

const MOST_EARLIER = 8;

function EarlierChats({ chat }: { chat: Chat }) {
  const runs = useDocument<RunList>("runs").data?.runs ?? [];
  const earlier = runs.filter(
    ({ session, name, step_count }) =>
      session?.startsWith("chat-") &&
      session !== chat.id &&
      name === chat.program &&
      step_count > 0,
  );
  const chats = [...Map.groupBy(earlier, (run) => run.session ?? "")].slice(0, MOST_EARLIER);
  return (
    chats.length > 0 && (
      <nav className="section" aria-label="Earlier chats">
        <h3>Or go on with an earlier chat</h3>
        {chats.map(([id, own]) => (
          <EarlierChat key={id} id={id} first={own.at(-1) as Run} />
        ))}
      </nav>
    )
  );
}

function EarlierChat({ id, first }: { id: string; first: Run }) {
  const asked = useTurn(first).data?.exchanges.find((each) => each.asked)?.asked;
  return (
    <a className="line" href={href(["chat", id])}>
      <span className="clip grow">{asked ?? id}</span>
      <span className="faint nowrap">{moment(first.started_at)}</span>
    </a>
  );
}

function hintFor(chat: Chat, last: ChatTurn, answered: ChatTurn): string {
  if (chat.status === "starting") return "The program is starting.";
  if (chat.status === "answering" || last.status === "running") return "It is answering.";
  if (!last.can_go_on) {
    const ending = last.status === "ok" ? "The program has ended" : "The program stopped here";
    return answered.can_go_on ? `${ending}. A new message replaces the last.` : `${ending}.`;
  }
  return chat.status === "waiting" && last === chat.turns.findLast((t) => t.run === chat.run)
    ? "Live: models and tools really run."
    : "Goes on live. No earlier tool call runs again.";
}
