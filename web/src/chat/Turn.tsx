import type { ChatTurn } from "../api/types";
import { counted, duration } from "../ui/format";
import { Icon, IconButton } from "../ui/Icon";
import { Mark, Status } from "../ui/parts";
import { Notice } from "../ui/states";

interface Props {
  turn: ChatTurn;
  alternatives: ChatTurn[];
  isOpen: boolean;
  onOpen: (turn: ChatTurn) => void;
  onSwitch: (turn: ChatTurn) => void;
  /** Left out for the last turn in sight, which the next message answers anyway. */
  onGoOn?: () => void;
}

/** A message and its reply. */
export function Turn({ turn, alternatives, isOpen, onOpen, onSwitch, onGoOn }: Props) {
  const { asked, reply, status, reason, step_count: steps, edits, changed, reused } = turn;
  if (asked === null && !reply && !reason && !steps) return null;
  const facts = [counted(steps, "step"), duration(turn.duration_ms), ...new Set(turn.tools)];
  return (
    <article className="chat-turn" aria-current={isOpen}>
      {asked !== null && <p className="chat-asked">{asked}</p>}
      {edits.length > 0 && (
        <p className="line warn" title={edits.join(" ")}>
          <Icon name="fork" /> Fork <code className="clip dim">{edits.join(" ")}</code>
        </p>
      )}
      {changed.map((edit, at) => (
        <p key={at} className="line chat-note" title={edit}>
          <Mark word="edited" /> <code className="clip dim">{edit}</code>
        </p>
      ))}
      {reply && (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the button below does the same.
        <p className="chat-reply" onClick={() => getSelection()?.isCollapsed && onOpen(turn)}>
          {reply}
        </p>
      )}
      {reason && (
        <Notice tone={status === "error" ? "bad" : "warn"}>
          <p className="lines">{reason}</p>
        </Notice>
      )}
      {reused.length > 0 && (
        <p className="dim chat-note">
          <span className="mark">reused</span> Already run in this chat, so not run again:{" "}
          {[...new Set(reused)].join(", ")}
        </p>
      )}
      <div className="line chat-foot">
        {alternatives.length > 1 && <Pager {...{ turn, alternatives, onSwitch }} />}
        {status !== "ok" && <Status status={status} />}
        {steps > 0 && (
          <button type="button" className="link clip" onClick={() => onOpen(turn)}>
            {facts.filter(Boolean).join(" · ")}
          </button>
        )}
        <span className="grow" />
        {onGoOn && turn.can_go_on && (
          <button type="button" className="quiet chat-go-on" onClick={onGoOn}>
            Go on from here
          </button>
        )}
      </div>
    </article>
  );
}

function Pager({
  turn,
  alternatives,
  onSwitch,
}: Pick<Props, "turn" | "alternatives" | "onSwitch">) {
  const at = alternatives.indexOf(turn);
  const move = (by: number) => onSwitch(alternatives.at((at + by) % alternatives.length) ?? turn);
  return (
    <span className="chat-pager">
      <IconButton icon="chevron" label="Previous alternative" onClick={() => move(-1)} />
      {at + 1} of {alternatives.length}
      <IconButton icon="chevron" label="Next alternative" onClick={() => move(1)} />
    </span>
  );
}
