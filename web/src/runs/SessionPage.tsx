import { Fragment } from "react";
import { withParams } from "../api/client";
import { useCapabilities, useDocument, useTurn } from "../api/queries";
import type { Run, RunList } from "../api/types";
import { RunView } from "../run/RunView";
import { useCommands } from "../shell/commands";
import { amend, go, href, type Params } from "../shell/route";
import { counted, moment, shortId } from "../ui/format";
import { reveal } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { FailureMark, Mark, Status } from "../ui/parts";
import { Await, Empty } from "../ui/states";
import { nest } from "./nesting";

interface Props {
  session: string;
  params: Params;
  onBack: () => void;
}

/** A session as a conversation, with the chosen turn's run beside it. */
export function SessionPage(props: Props) {
  const path = withParams("runs", { session: props.session, limit: 2000 });
  const query = useDocument<RunList>(path, { watch: "runs" });
  return (
    <Await query={query}>
      {(list) =>
        list.runs.length ? (
          <Conversation {...props} list={list} />
        ) : (
          <Empty title={`No run is in the session “${props.session}”.`}>
            <a href={href([])}>Go to runs</a>
          </Empty>
        )
      }
    </Await>
  );
}

function Conversation({ session, params, onBack, list }: Props & { list: RunList }) {
  const isChat = !!useCapabilities().chat && session.startsWith("chat-");
  // A job's trials are no part of the conversation. Each turn leads to its own.
  const ids = new Set(list.runs.map((run) => run.id));
  const isTrial = (run: Run) => "job" in run.labels && ids.has(run.parent?.run ?? "");
  const trials = Map.groupBy(list.runs.filter(isTrial), (run) => run.parent?.run);
  const turns = nest(list.runs.filter((run) => !isTrial(run) || run.id === params.run).reverse());
  const at = Math.max(
    turns.findIndex(({ run }) => run.id === params.run),
    0,
  );
  const current = turns[at]?.run.id ?? "";
  const users = [...new Set(list.runs.flatMap((run) => run.user ?? []))];
  const link = (run: string) => href(["session", session], { run });
  const move = (by: number) => go(link(turns[at + by]?.run.id ?? current));
  useCommands([
    { title: "Next turn", keys: ["n"], run: () => move(1) },
    { title: "Previous turn", keys: ["p"], run: () => move(-1) },
  ]);
  return (
    <div className="session">
      <section className="pane" aria-label="Conversation">
        <div className="pane-head">
          <h2 className="clip" title={session}>
            {isChat ? "Chat" : `Session ${session}`}
          </h2>
          <span className="dim nowrap">
            {list.matching > list.runs.length && "the last "}
            {counted(turns.length, "run")}
          </span>
          {isChat && (
            <a className="nowrap" href={href(["chat", session])}>
              Open the chat
            </a>
          )}
        </div>
        {users.length > 0 && <p className="session-users clip dim">User: {users.join(", ")}</p>}
        <div className="rows">
          {turns.map(({ run, depth }) => (
            <div
              key={run.id}
              ref={run.id === current ? reveal : undefined}
              className="turn"
              aria-current={run.id === current}
            >
              <a href={link(run.id)}>
                <TurnView run={run} isFork={depth > 0} />
              </a>
              {trials.has(run.id) && (
                <a
                  className="line"
                  href={href(["session", session], { run: run.id, drawer: "forks" })}
                >
                  <Icon name="fork" /> {counted(trials.get(run.id)?.length ?? 0, "fork")}
                </a>
              )}
            </div>
          ))}
        </div>
      </section>
      <RunView run={current} selection={params} onSelect={amend} onBack={onBack} />
    </div>
  );
}

const branchOf = ({ parent }: Run) =>
  parent?.step ? `${shortId(parent.run)}, from step ${parent.step}` : "a branch";

function TurnView({ run, isFork }: { run: Run; isFork: boolean }) {
  const turn = useTurn(run).data;
  const exchanges = turn?.exchanges.length
    ? turn.exchanges
    : [{ asked: isFork ? "" : turn?.asked, answer: turn?.answer }];
  return (
    <>
      {isFork && (
        <span className="line dim">
          <Icon name="fork" /> <code className="clip">{run.edits.join(" ") || branchOf(run)}</code>
        </span>
      )}
      {exchanges.map(({ asked, answer }, at) => (
        <Fragment key={at}>
          {asked && <span className="turn-asked">{asked}</span>}
          {answer && <span className="turn-answer">{answer}</span>}
        </Fragment>
      ))}
      <span className="line faint">
        <Status status={run.status} isMuted={!!turn?.failures.length} />
        <FailureMark categories={turn?.failures} />
        {typeof run.labels.user_turn === "string" && <Mark word={run.labels.user_turn} />}
        <span className="clip">
          {[moment(run.started_at), counted(run.step_count, "step")].filter(Boolean).join(" · ")}
        </span>
      </span>
    </>
  );
}
