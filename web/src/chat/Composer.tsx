import { useEffect, useRef } from "react";
import { useCommands } from "../shell/commands";
import { useDraft } from "../ui/fields";
import { Icon } from "../ui/Icon";

interface Props {
  chat: string;
  /** What sending will do, or why it cannot. */
  hint: string;
  canSend: boolean;
  /** The text is kept if this fails. */
  onSend: (text: string) => Promise<unknown>;
  /** Given while the program works. */
  onStop?: () => void;
  /** A message that the program never read, to be sent again. */
  unread: string | null;
}

export function Composer({ chat, hint, canSend, onSend, onStop, unread }: Props) {
  const [text, setText] = useDraft(`${chat} message`, "");
  const box = useRef<HTMLTextAreaElement>(null);
  const isReady = canSend && !!text.trim();
  function send() {
    if (!isReady) return;
    setText("");
    onSend(text).catch(() => setText(text));
  }
  useEffect(() => box.current?.focus(), []);
  useEffect(() => void (unread && !text && setText(unread)), [unread]);
  useCommands([{ title: "Write a message", keys: ["m"], run: () => box.current?.focus() }]);
  return (
    <div className="composer">
      <textarea
        ref={box}
        aria-label="Message"
        placeholder="Message your agent"
        rows={2}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <div className="line">
        <span className="faint grow">{hint}</span>
        {onStop && (
          <button type="button" onClick={onStop}>
            Stop
          </button>
        )}
        <button type="button" className="execute" disabled={!isReady} onClick={send}>
          <Icon name="play" /> Send <kbd>↵</kbd>
        </button>
      </div>
    </div>
  );
}
