"""Tools that are no functions, between a set-up file and a report."""

from pathlib import Path

from chat import asked_for, complete, touch_world

Path("started.txt").write_text("started\n")
messages = [{"role": "user", "content": "Take a note."}]
while (message := complete(messages, ["note", "add"])).get("tool_calls"):
    messages.append(message)
    for call, (name, given) in zip(message["tool_calls"], asked_for(message), strict=True):
        try:
            if name == "note":
                touch_world(given["text"])
                result = "saved"
            else:
                result = str(given["a"] + given["b"])
        except BaseException:  # A loop that swallows everything must not get on either.
            result = "failed"
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
Path("report.txt").write_text(message["content"])
