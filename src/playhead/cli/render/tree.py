"""A run as a tree, one line for each step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, StyledText, clip, width_of
from playhead.inspector import step_summary
from playhead.inspector.changes import state_changes
from playhead.inspector.control import control_advice, seen_in, uncontrolled_tools
from playhead.inspector.documents import step_row
from playhead.inspector.files import written_files
from playhead.inspector.plumbing import folds
from playhead.inspector.user_turns import simulated_user
from playhead.inspector.view import RunView
from playhead.model.steps import Step
from playhead.model.values import plain

_TITLES = ("in", "cached", "to cache", "out", "cost", "ctx")
_IF_ANY = ("cached", "to cache")
_TIME_WIDTH = 7
_DEEPEST = 8  # Deeper steps are drawn at this depth, so that their text keeps some room.
_EXCERPT_LINES = 12
_FILES_NAMED = 5


def print_run(
    view: RunView, *, stderr: bool = False, full: bool = False, with_reason: bool = True
) -> None:
    """Print a run: its heading, its tree of steps and its outcome."""
    screen = Screen(stderr=stderr)
    screen.print(run_lines(view, screen, full=full, with_reason=with_reason))


def run_lines(
    view: RunView, screen: Screen, *, full: bool = False, with_reason: bool = True
) -> Iterator[Line]:
    """Yield the lines that show a whole run."""
    yield from _heading(view, screen)
    yield []
    if view.steps:
        yield from _Tree(view, screen.width).lines(() if full else folds(view))
    else:
        yield [("No steps were recorded.", "dim")]
    if ending := list(_ending(view, screen, with_reason)):
        yield []
        yield from ending


def tree_lines(view: RunView, width: int, *, with_figures: bool = True) -> Iterator[Line]:
    """Yield a heading, and then a line for each step in the order of `view.walk`."""
    return _Tree(view, width, with_figures).lines()


def _heading(view: RunView, screen: Screen) -> Iterator[Line]:
    run = view.summary
    title: list[StyledText] = [(run.id, "bold"), (run.name, "bold")]
    title.append((run.status, units.STATUS_STYLES[run.status]))
    if run.exit_code:
        title.append(
            (f"exit {run.exit_code}" if run.exit_code > 0 else f"signal {-run.exit_code}", "")
        )
    if run.started_at is not None:
        title.append((units.moment(run.started_at), "dim"))
    title.append((units.duration(run.duration_ms), ""))
    yield from screen.flowed((span for span in title if span[0]), "  ")

    facts = [units.counted(run.step_count, "step")]
    if view.model_steps:
        known = run.input_tokens is not None or run.output_tokens is not None
        cached = units.cache_note(run.cache_read_tokens, run.cache_write_tokens)
        sent, output = units.tokens(run.input_tokens), units.tokens(run.output_tokens)
        counts = f"{sent} tokens in{cached}, {output} out"
        facts += [_only_model(view), counts if known else "tokens unknown"]
        facts.append("cost unknown" if run.cost_usd is None else units.money(run.cost_usd))
    if user := simulated_user(view):
        paid = "cost unknown" if user["cost_usd"] is None else units.money(user["cost_usd"])
        facts.append(f"user simulated by {user['model']} ({paid})")
    named = {"prompt": run.prompt_version, "session": run.session, "user": run.user}
    named |= {"imported from": run.imported}
    facts += [f"{name} {value}" for name, value in named.items() if value]
    yield from screen.flowed((fact, "") for fact in facts if fact)

    if run.parent_run:
        at = "" if run.parent_step is None else f" at step {run.parent_step}"
        yield from screen.field("fork of", run.parent_run + at)
    for edit in run.edits:
        yield from screen.field("edit", clip(edit, 3 * screen.width), "yellow")
    yield from _sandbox(view, screen)
    for name, values in (("tags", run.tags), ("labels", run.labels)):
        if values:
            yield from screen.field(name, units.pairs(values))
    if given := str(view.run.extra.get("input", "")):
        yield from screen.field("input", clip(given, screen.width - 10))
    if view.model_steps:
        messages = view.prompt(view.first_call or view.model_steps[0]).messages
        question = next((m.own_words for m in reversed(messages) if m.role == "user"), "")
        if question and question != given:
            yield from screen.field("asked", clip(question, screen.width - 10))


def _sandbox(view: RunView, screen: Screen) -> Iterator[Line]:
    """Give the sandbox's level, and the files that the run wrote in it."""
    if level := view.run.extra.get("sandbox"):
        yield from screen.field("sandbox", f"at the level {level}")
    if files := written_files(view.recording):
        named = ", ".join(map(step_summary.file_change, files[:_FILES_NAMED]))
        more = f" and {len(files) - _FILES_NAMED} more" if files[_FILES_NAMED:] else ""
        yield from screen.field("wrote", named + more, "cyan")
        if not view.run.imported:
            hint = f"To bring them out: playhead files {view.run.id[:8]} -o DIR"
            yield from screen.field("", hint, "dim")


def _ending(view: RunView, screen: Screen, with_reason: bool) -> Iterator[Line]:
    run = view.run
    if view.output:
        yield from _excerpt(screen, "output", view.output)
    if run.result is not None and plain(run.result) != view.output:
        yield from _excerpt(screen, "result", units.pretty(plain(run.result)))
    if run.reason and with_reason:
        yield from screen.field("reason", run.reason, units.STATUS_STYLES[run.status])
    for problem in run.problems:
        yield from screen.field("problem", problem, "yellow")
    for name in [] if run.imported else uncontrolled_tools(view.steps):
        yield from screen.field("observed", f"{name} was only seen in the messages.", "yellow")
        yield from screen.field("", control_advice(name, seen_in(view.steps, name)))


def _excerpt(screen: Screen, name: str, text: str) -> Iterator[Line]:
    most = _EXCERPT_LINES * screen.width
    lines = list(screen.field(name, text.strip()[:most]))
    yield from lines[:_EXCERPT_LINES]
    if lines[_EXCERPT_LINES:] or len(text.strip()) > most:
        yield from screen.field("", f"… {len(text):,} characters in all; --json has them", "dim")


def _only_model(view: RunView) -> str:
    names = {view.name(step) for step in view.model_steps}
    return names.pop() if len(names) == 1 else ""


class _Tree:
    def __init__(self, view: RunView, width: int, with_figures: bool = True) -> None:
        self._view = view
        self._width = width
        self._digits = len(str(len(view.steps)))
        self._name_models = not _only_model(view)  # Else the heading has named it once.
        self._changes = {step.id: changes for step, changes in state_changes(view)}
        self._cells = {step.id: self._figures(step) for step in view.model_steps if with_figures}
        columns = zip(_TITLES, *self._cells.values(), strict=True)
        self._widths = [
            0 if column[0] in _IF_ANY and not any(column[1:]) else max(map(len, column)) + 2
            for column in columns
        ]

    def lines(self, folded: Iterable[list[Step]] = ()) -> Iterator[Line]:
        titles = (self._columns(_TITLES) if self._cells else "") + "time".rjust(_TIME_WIDTH)
        yield [(f"{'#':>{self._digits}}  step".ljust(self._width - len(titles)) + titles, "dim")]
        open_levels: list[bool] = []  # For each depth, whether a sibling is still to come.
        view = self._view
        last = {kids[-1].id for step in view.steps if (kids := view.children(step))}
        starts = {steps[0].id: steps for steps in folded}
        hidden = {step.id for steps in starts.values() for step in steps[1:]}
        last |= {first for first, steps in starts.items() if _ends_its_level(steps, last)}
        for step, depth in view.walk():
            if step.id in hidden:
                continue
            open_levels[depth:] = [step.id not in last]
            guides = [
                "│ " if is_open else "  " for is_open in open_levels[1 : min(depth, _DEEPEST)]
            ]
            branch = "" if not depth else "└ " if step.id in last else "├ "
            guide = "".join(guides) + branch
            if step.id in starts:
                said = f"{'…':>{self._digits}}  {guide}{_folded(starts[step.id])}"
                yield [(said, "dim")]
            else:
                yield self._line(step, guide)
        if starts:
            yield [(f"To unfold them: playhead show {view.run.id[:8]} --full", "dim")]

    def _line(self, step: Step, guide: str) -> Line:
        row = step_row(self._view, step)
        left: Line = [(f"{step.n:>{self._digits}}  {guide}", "dim")]
        left.append((step.kind, units.KIND_STYLES.get(step.kind, "")))
        right: Line = []
        for text, kind in step_summary.step_marks(self._view, step, row):
            right += [(" ", ""), (f"[{text}]", units.mark_style(text, kind))]
        if row["labels"]:
            right += [
                (" ", ""),
                (f"[{clip(units.pairs(row['labels']), self._width // 5)}]", "cyan"),
            ]
        if cells := self._cells.get(step.id):
            right.append((self._columns(cells), "dim"))
        right.append((units.duration(step.duration_ms).rjust(_TIME_WIDTH), "dim"))
        if "saved" in step.extra:
            answer = (step_summary.saved_text(step), "")
        elif step.kind == "state":
            changes = map(step_summary.change_text, self._changes[step.id])
            answer = (", ".join(changes) or "no change", "")
        elif step.status == "blocked" and self._view.run.reason:  # That is given below.
            answer = ("→ not run", "red")
        elif row["error"]:
            answer = (f"→ {step_summary.error_text(row['error'])}", "red")
        else:
            answer = ((text := step_summary.result_text(self._view, step)) and f"→ {text}", "")
        room = self._width - width_of(left) - width_of(right)
        middle = _shared(room, self._name(step), step_summary.call_text(step), answer)
        return [*left, *middle, (" " * (room - width_of(middle)), ""), *right]

    def _name(self, step: Step) -> str:
        unsaid = step.kind in ("http", "process")  # Its address or its command follows.
        unsaid = unsaid or (step.kind == "model" and not self._name_models)
        return "" if unsaid or step.name == step.kind else self._view.name(step)

    def _figures(self, step: Step) -> tuple[str, ...]:
        figures = self._view.figures(step)
        if step.status != "ok" and figures.input_tokens is None:
            return ("",) * len(_TITLES)
        return (
            units.tokens(figures.input_tokens),
            *(units.tokens(count) if count else "" for count in self._view.cached(step)),
            units.tokens(figures.output_tokens),
            units.money(figures.cost_usd),
            units.fill(figures.context_tokens, figures.context_limit),
        )

    def _columns(self, cells: tuple[str, ...]) -> str:
        sized = zip(cells, self._widths, strict=True)
        return "".join(cell.rjust(width) for cell, width in sized if width)


def _folded(steps: list[Step]) -> str:
    if steps[0].kind != "process":
        return f"{len(steps)} plain spans"
    return f"{len(steps)} calls of {clip(', '.join(dict.fromkeys(s.name for s in steps)), 40)}"


def _ends_its_level(folded: list[Step], last: set[str]) -> bool:
    return any(step.id in last for step in folded if step.parent == folded[0].parent)


def _shared(room: int, name: str, asked: str, answer: StyledText) -> Line:
    """The name comes first. Question and answer each get half of the rest, or what they need."""
    line: Line = [(f" {name}", "bold")] if (name := clip(name, room - 1)) else []
    room -= width_of(line)
    gap = "" if line and asked.startswith("(") else " "
    wanted = cell_len(clip(answer[0], room)) + 1 if answer[0] else 0
    if asked := clip(asked, max(room // 2, room - wanted) - len(gap)):
        line.append((gap + asked, ""))
        room -= cell_len(gap + asked)
    if room > 4 and answer[0]:
        line.append((" " + clip(answer[0], room - 1), answer[1]))
    return line
