import { useContext, useState } from "react";
import type { Message, ToolCall } from "../api/types";
import { counted } from "../ui/format";
import { Icon } from "../ui/Icon";
import { holds, Sought } from "../ui/Marked";
import { Folded, Mark } from "../ui/parts";
import { Text, Value } from "../ui/Value";

const AT_ONCE = 60;
// What a coding CLI puts in front of its user's words. `inspector/excerpts.py` has the same rule.
const NOTES = /^(?:\s*<(system-reminder|\w+_context)>.*?<\/\1>)+\s*/s;
// SVG is left out, as it is markup.
const INLINE_IMAGE = /^data:image\/(png|jpe?g|gif|webp|avif|bmp);base64,/;

/** `most` is how many characters of each are shown at first. */
export function Messages({ messages, most }: { messages: Message[]; most?: number }) {
  const [shown, setShown] = useState(AT_ONCE);
  const hidden = Math.max(messages.length - shown, 0);
  return (
    <>
      {hidden > 0 && (
        <button type="button" className="link" onClick={() => setShown(shown * 5)}>
          {counted(hidden, "earlier message")}
        </button>
      )}
      {messages.slice(hidden).map((message, index) => (
        <MessageView key={hidden + index} message={message} most={most} />
      ))}
    </>
  );
}

export function MessageView({ message, most }: { message: Message; most?: number }) {
  const { role, name, content, reasoning, images, other } = message;
  return (
    <article className={`message ${role}`}>
      <div className="message-role">{role}</div>
      <div className="message-body">
        {(name || message.is_error) && (
          <div className="line">
            <b>{name}</b> {message.is_error && <Mark word="error" />}
          </div>
        )}
        {reasoning && (
          <div className="reasoning">
            <span className="heading">Reasoning</span>
            <Text text={reasoning} most={900} />
          </div>
        )}
        {role === "tool" ? (
          <Value value={content} most={most} />
        ) : role === "user" ? (
          <UserText text={content} most={most} />
        ) : (
          content && <Text text={content} most={role === "system" ? 400 : most} />
        )}
        {images?.map((url, index) => (
          <Picture key={index} url={url} />
        ))}
        {message.tool_calls?.map((call, index) => (
          <Call key={index} call={call} />
        ))}
        {other && (
          <Folded summary={counted(other.length, "other part")}>
            <Value value={other} />
          </Folded>
        )}
      </div>
    </article>
  );
}

function UserText({ text, most }: { text: string; most?: number }) {
  const notes = NOTES.exec(text)?.[0] ?? "";
  const own = text.slice(notes.length);
  const hasMatch = holds(notes, useContext(Sought));
  if (!notes || !own || hasMatch) return text && <Text text={text} most={most} />;
  return (
    <>
      <Folded summary="What the program put in front">
        <Text text={notes} />
      </Folded>
      <Text text={own} most={most} />
    </>
  );
}

function Picture({ url }: { url: string }) {
  if (INLINE_IMAGE.test(url)) return <img src={url} alt="Part of the message" />;
  return (
    <p className="dim">
      An image that is not loaded: <code>{url.slice(0, 200)}</code>
    </p>
  );
}

function Call({ call }: { call: ToolCall }) {
  return (
    <div className="call">
      <div className="line">
        <Icon name="tool" /> <b>{call.name}</b>
      </div>
      <Value value={call.arguments} />
    </div>
  );
}
