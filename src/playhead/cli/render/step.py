"""Print one step in full, including a model call's messages and their parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from os.path import commonprefix
from typing import Any

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, StyledText, clip, width_of
from playhead.inspector import step_summary
from playhead.inspector.changes import Change, changes, turn
from playhead.inspector.context import ContextItemDocument, ContextWindowDocument
from playhead.inspector.control import control_advice, seen_in
from playhead.inspector.documents import step_document
from playhead.inspector.patches import step_patch
from playhead.inspector.processes import ending
from playhead.inspector.shapes import RequestDocument, ResponseDocument, StepDocument
from playhead.inspector.view import RunView
from playhead.model.messages import Image, Message, Part, Reasoning, Text, ToolCall, ToolResult
from playhead.model.steps import EXCHANGES, SPANS, Step
from playhead.model.values import as_text, command_line
from playhead.workspace.location import Workspace

_EARLIER_SHOWN = 8
_CONTEXT = 30  # Characters kept in front of the place where two long texts part.


def print_step(view: RunView, step: Step, *, full: bool = False, raw: bool = False) -> None:
    """Print a step. `full` unfolds the whole prompt, and `raw` shows the HTTP exchange instead."""
    screen = Screen()
    screen.print(_Page(view, step, screen, full=full, raw=raw).lines())


def step_lines(view: RunView, step: Step, screen: Screen) -> Iterator[Line]:
    """Yield the lines that show one step."""
    return _Page(view, step, screen, full=False, raw=False).lines()


class _Page:
    def __init__(self, view: RunView, step: Step, screen: Screen, *, full: bool, raw: bool) -> None:
        self._view, self._step, self._screen, self._full = view, step, screen, full
        self._document: StepDocument = step_document(view, step, raw=raw)

    def lines(self) -> Iterator[Line]:
        document, step = self._document, self._step
        yield from self._heading()
        if "asked" in document:
            edited = changes(document["asked"], document["input"])
            yield from _section("Changed by the fork", self._edits(edited))
        if raw := document.get("raw"):
            yield from self._http("Request as the program made it", raw["asked"], None)
            yield from self._http("Request", raw["request"], raw["response"])
        elif step.kind == "model":
            yield from self._model_call()
        elif step.kind in EXCHANGES:
            yield from self._http("Request", document["input"], document["output"])
        elif step.kind == "process":
            yield from self._process()
        else:
            yield from self._invocation()
        if files := document["files"]:
            changed = step_patch(Workspace.find(), self._view, step)
            changed = changed or "\n".join(map(step_summary.file_change, files))
            yield from _section("Files", self._screen.block(changed.rstrip()))
        if error := document["error"]:
            yield from _section("Error", self._screen.block(step_summary.error_text(error), "red"))

    def _heading(self) -> Iterator[Line]:
        view, step, document, screen = self._view, self._step, self._document, self._screen
        title: list[StyledText] = [(f"Step {step.n} of {view.run.id}", "bold")]
        title.append((view.ref(step), units.KIND_STYLES.get(step.kind, "")))
        if step.kind == "model":
            title.append((document["model_version"] or document["name"], "bold"))
        for text, kind in step_summary.step_marks(view, step, document):
            title.append((f"[{text}]", units.mark_style(text, kind)))
        yield from screen.flowed((span for span in title if span[0]), "  ")
        yield from screen.flowed((fact, "") for fact in self._facts() if fact)
        fields = {
            "source": step.source,
            "function": document.get("function"),
            "agent": view.agent(step),
            "intent": step.intent,
            "labels": units.pairs(document["labels"]),
            "observed": not step.controlled
            and not view.run.imported
            and control_advice(step.name, seen_in([step], step.name)),
        }
        for name, value in fields.items():
            if value:
                yield from screen.field(name, value)
        for change in document.get("adapted", ()):
            yield from screen.field("adapted", change, "yellow")
        for attempt in document.get("attempts", ()):
            error = attempt["error"]
            why = step_summary.error_text(error) if error else f"HTTP {attempt['status']}"
            yield from screen.field("retried", why, "yellow")

    def _facts(self) -> Iterator[str]:
        step, document = self._step, self._document
        if step.started_at is not None:
            yield units.moment(step.started_at)
        yield units.duration(step.duration_ms)
        if step.status == "ok":  # Any other ending is among its marks.
            yield ending(step)
        if step.kind == "tool":
            yield f"effect {document['effect']}"
        if step.kind in EXCHANGES and (response := step.detail.response):
            if response.chunks:
                yield units.counted(len(response.chunks), "chunk")
            if response.chunks and step.detail.first_chunk_at and step.started_at:
                waited = (step.detail.first_chunk_at - step.started_at) * 1000
                yield f"first after {units.duration(waited)}"
        if step.kind != "model":
            return
        used, limit, cost = (
            document["input_tokens"],
            document["context_limit"],
            document["cost_usd"],
        )
        yield _tokens(used, "in") + units.cache_note(*self._view.cached(step))
        yield _tokens(document["output_tokens"], "out", document["reasoning_tokens"], "reasoning")
        yield "cost unknown" if cost is None else units.money(cost)
        if used is not None and limit:
            fill = units.fill(self._view.figures(step).context_tokens, limit)
            yield f"{fill} of the {units.tokens(limit)} context"

    def _model_call(self) -> Iterator[Line]:
        view, screen = self._view, self._screen
        prompt, since = view.prompt(self._step), turn(view, self._step)
        title = f"New since step {since.previous.n}" if since.previous else "Messages"
        if since.dropped:
            title += f" ({units.counted(since.dropped, 'message')} dropped or changed)"
        yield from _section(title, self._messages(prompt.messages[at] for at in since.new))
        yield from _section("Reply", part_lines(screen, view.reply(self._step).parts))
        window = self._document["context"]
        yield from _section(context_title(window), context_lines(screen, window, full=self._full))
        yield from self._earlier(set(since.new))
        yield from _section("Tools", self._tools())
        yield from _section("Parameters", self._named(prompt.params))
        if not prompt.messages:
            yield from _section("No messages", screen.block("--raw shows the request.", "dim"))

    def _messages(self, messages: Iterable[Message]) -> Iterator[Line]:
        called = called_tools(self._view.prompt(self._step).messages)
        for message in messages:
            yield from message_lines(self._screen, message, called)

    def _earlier(self, new: set[int]) -> Iterator[Line]:
        screen, messages = self._screen, self._view.prompt(self._step).messages
        earlier = [message for at, message in enumerate(messages) if at not in new]
        if self._full:
            yield from _section("Earlier messages", self._messages(earlier))
            return
        hidden = max(len(earlier) - _EARLIER_SHOWN, 0)
        lines = [message_line(screen, message) for message in earlier[:2] + earlier[2 + hidden :]]
        if hidden:
            lines.insert(2, [(f"  … {units.counted(hidden, 'more message')}", "dim")])
        yield from _section("Earlier messages (--full unfolds them)", lines)

    def _tools(self) -> Iterator[Line]:
        tools = self._view.prompt(self._step).tools
        if tools and not self._full:
            yield from self._screen.block(", ".join(tool.name for tool in tools))
            return
        for tool in tools:
            yield from self._screen.block(tool.name, "cyan")
            for value in filter(None, (tool.description, tool.parameters, tool.hosted)):
                yield from self._screen.block(units.pretty(value), indent=4)

    def _process(self) -> Iterator[Line]:
        screen, given, result = self._screen, self._document["input"], self._document["output"]
        yield from _section("Command", screen.block(command_line(given)))
        result = result if isinstance(result, dict) else {}
        variables = given.get("env")
        parts = {
            "Directory": given.get("cwd"),
            "Environment": units.pairs(variables) if isinstance(variables, dict) else None,
            "Input": given.get("input"),
            "Output": result.get("stdout"),
            "Standard error": result.get("stderr"),
        }
        for title, value in parts.items():
            if value:
                yield from _section(title, screen.block(as_text(value)))

    def _invocation(self) -> Iterator[Line]:
        step, document, screen = self._step, self._document, self._screen
        if "saved" in step.extra:
            yield from _section("Of", self._named(document["input"]))
            yield from _section(step.extra["saved"].title(), self._named(document["output"]))
            return
        if step.kind == "state":
            texts = [step_summary.change_text(Change(**change)) for change in document["changes"]]
            yield from _section("Change", screen.block("\n".join(texts) or "none"))
            yield from _section("State", self._named(document["output"]))
            return
        yield from _section("Arguments", self._named(document["input"]))
        if chunks := document.get("chunks"):
            reached = sum(chunk["reached"] is not None for chunk in chunks)
            title = f"Chunks ({reached} of {len(chunks)} reached a model)"
            yield from _section(title, self._chunks())
        elif document["output"] is not None or (step.status == "ok" and step.kind not in SPANS):
            yield from _section("Result", screen.block(units.pretty(document["output"]) or '""'))

    def _chunks(self) -> Iterator[Line]:
        for number, chunk in enumerate(self._document["chunks"], 1):
            reached, score = chunk["reached"], chunk["score"]
            line: Line = [(f"  {number}. ", "bold")]
            cut = chunk["start_reached"]
            missed = f"only its start sent, in step {cut}" if cut else "not sent"
            line.append((f"sent in step {reached}", "green") if reached else (missed, "yellow"))
            about = {**({} if score is None else {"score": round(score, 4)}), **chunk["metadata"]}
            if about:
                room = self._screen.width - width_of(line) - 2
                line.append(("  " + clip(units.pairs(about), room), "dim"))
            yield line
            yield from self._screen.block(chunk["text"], indent=5)

    def _named(self, values: dict[str, Any]) -> Iterator[Line]:
        for name, value in values.items():
            if isinstance(value, str) and "\n" in value:
                yield from self._screen.block(f"{name} =")
                yield from self._screen.block(value, indent=4)
            else:
                text = units.literal(value) if isinstance(value, str) else units.pretty(value)
                yield from self._screen.block(f"{name} = {text}")

    def _edits(self, edits: Iterable[Change]) -> Iterator[Line]:
        screen = self._screen
        for change in edits:
            asked = "nothing" if change.kind == "added" else units.literal(change.before)
            sent = "nothing" if change.kind == "removed" else units.literal(change.after)
            if not self._full:
                same = max(len(commonprefix([asked, sent])) - _CONTEXT, 0)
                asked, sent = (
                    clip(("…" if same else "") + text[same:], 3 * screen.width)
                    for text in (asked, sent)
                )
            yield from screen.block(change.path, "bold")
            yield from screen.field("    asked", asked, "red", indent=11)
            yield from screen.field("    sent", sent, "green", indent=11)

    def _http(
        self, title: str, request: RequestDocument | None, response: ResponseDocument | None
    ) -> Iterator[Line]:
        if request:
            text = f"{request['method']} {request['url']}\n\n{request['body']}"
            yield from _section(title, self._screen.block(text))
        if response:
            head = [f"HTTP {response['status']}", *map(": ".join, response["headers"])]
            text = "\n".join([*head, "", response["body"]])
            yield from _section("Response", self._screen.block(text))


def _section(title: str, lines: Iterable[Line]) -> Iterator[Line]:
    """Nothing at all where there are no lines."""
    for index, line in enumerate(lines):
        if not index:
            yield from ([], [(title, "bold")])
        yield line


def _tokens(count: int | None, direction: str, part: int | None = None, part_name: str = "") -> str:
    if count is None:
        return f"tokens {direction} unknown"
    return f"{units.counted(count, 'token')} {direction}" + (
        f" ({part:,} {part_name})" if part else ""
    )


# Messages and their parts.


def called_tools(messages: Iterable[Message]) -> dict[str | None, str]:
    """Return the tool's name for each call id, since most formats leave it out of the result."""
    return {p.id: p.name for m in messages for p in m.parts if isinstance(p, ToolCall) and p.id}


def message_lines(
    screen: Screen, message: Message, called: Mapping[str | None, str]
) -> Iterator[Line]:
    """Yield the lines that show one message."""
    yield [("  ", ""), (clip(_speaker(message, called), screen.width - 2), "cyan")]
    yield from part_lines(screen, message.parts, indent=4)


def message_line(screen: Screen, message: Message) -> Line:
    """Return the start of a message, on one line."""
    said = " ".join(text for part in message.parts for text, _ in _texts(part))
    speaker = f"  {message.role:<10}"
    return [(speaker, "cyan"), (clip(said, screen.width - len(speaker)), "dim")]


def part_lines(screen: Screen, parts: Iterable[Part], indent: int = 2) -> Iterator[Line]:
    """Yield the lines that show a message's parts."""
    for part in parts:
        for text, style in _texts(part):
            yield from screen.block(text, style, indent)


def _speaker(message: Message, called: Mapping[str | None, str]) -> str:
    results = (part for part in message.parts if isinstance(part, ToolResult))
    answered = (result.name or called.get(result.call_id) or result.call_id for result in results)
    name = message.name or next(answered, None)
    return f"{message.role} ({name})" if name else message.role


def _texts(part: Part) -> Iterator[tuple[str, str]]:
    if isinstance(part, Text):
        yield part.text, ""
    elif isinstance(part, Reasoning):
        yield f"[reasoning] {part.text}" if part.text else "[reasoning, hidden]", "dim italic"
    elif isinstance(part, ToolCall):
        yield f"→ {part.name}({units.arguments(part.arguments)})", "bold"
    elif isinstance(part, ToolResult):
        yield (f"[error] {part.text}", "red") if part.is_error else (part.text, "")
        for attachment in part.attachments:
            yield from _texts(attachment)
    elif isinstance(part, Image):
        inline = f"{part.url[5:].partition(';')[0][:40]}, {len(part.url) * 3 // 4000:,} kB"
        yield f"[image: {inline if part.url.startswith('data:') else part.url}]", "dim"
    else:
        yield f"[{part.type}] {clip(units.literal(part.raw), 200)}", "dim"


# What fills one model call's window.

_BAR = 20
_SHOWN = 5


def context_title(window: ContextWindowDocument) -> str:
    """Return the heading for a model call's window."""
    total = units.counted(window["tokens"], "token")
    if window["tokens_estimated"]:
        return f"Context (about {total}; all are estimates)"
    return f"Context ({total}; the shares are estimates)"


def context_lines(screen: Screen, window: ContextWindowDocument, *, full: bool) -> Iterator[Line]:
    """Yield the lines that show what fills a window."""
    parts, total = window["parts"], window["tokens"]
    sizes = {
        "system": parts["system"],
        "tools": parts["tools"],
        "history": parts["history"],
        "tool results": parts["tool_results"],
    }
    for name, size in sizes.items():
        if size:
            share = f"  {units.fill(size, total):>4}  "
            bar = "█" * max(round(_BAR * size / total), 1)
            yield [(f"  {name:<14}{_about(size)}", ""), (share, "dim"), (bar, "blue")]
    most = None if full else _SHOWN
    for result in window["results"][:most]:
        yield _item(screen, "", "", result)
    yield from _more(window["result_count"] - len(window["results"][:most]))
    if window["previous"] is not None:
        added = sum(item["tokens"] for item in window["added"])
        messages = units.counted(len(window["added"]), "message")
        yield [(f"  {'added':<14}{_about(added)}", ""), (f"  {messages}", "dim")]
    for loss in window["lost"][:most]:
        yield _item(screen, loss["how"], "yellow", loss)
    yield from _more(len(window["lost"]) - len(window["lost"][:most]))
    if window["hidden"]:
        yield from screen.block("The provider holds earlier context that this run lacks.", "yellow")


def _about(tokens: int) -> str:
    return f"~{units.tokens(tokens)}".rjust(7)


def _item(screen: Screen, label: str, style: str, item: ContextItemDocument) -> Line:
    start = f"  {label:<14}{_about(item['tokens'])}  "
    text = f"{item['name'] or item['role']} (step {item['step']}): {item['excerpt']}"
    return [(start, style or "dim"), (clip(text, screen.width - len(start)), "dim")]


def _more(count: int) -> Iterator[Line]:
    if count:
        yield [(f"{'':<25}… {count:,} more", "dim")]
