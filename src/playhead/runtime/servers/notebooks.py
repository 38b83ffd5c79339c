"""Makes each cell of a Jupyter kernel or an IPython shell a unit, and repeats a recorded one.

A replay has a shell and no kernel. It runs the cells that came before, in the order that they ran.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from playhead.journal.files import new_id
from playhead.runtime import console, servers
from playhead.runtime.context import (
    contained,
    current,
    move_to,
    position,
    process,
    unrecorded,
    warn,
)
from playhead.runtime.halt import halted
from playhead.runtime.hooking import Hook, find, hook_host
from playhead.runtime.inner_runs import own_workspace
from playhead.runtime.patch import patch
from playhead.runtime.servers import inputs, notebook_files
from playhead.runtime.servers.again import Again, Repeat
from playhead.runtime.servers.units import History, Unit, failure, host
from playhead.runtime.stack import START
from playhead.runtime.tools.calls import begin_tool, run_tool
from playhead.workspace.handshake import ENTRY

_KERNELS_SHELL = "ipykernel.zmqshell:ZMQInteractiveShell"
_PLAIN_SHELL = "IPython.core.interactiveshell:InteractiveShell"


def install(module: ModuleType) -> None:
    app = "IPKernelApp" if module.__name__.startswith("ipykernel") else "TerminalIPythonApp"
    hook_host("IPython", "cells", Hook(f"{module.__name__}:{app}.init_shell", _init_shell))


def _init_shell(init: Any, app: Any, /) -> None:
    init(app)
    if app.shell and not app.extra_args and host():  # With arguments, it runs a script.
        _Recorder(app.shell)


def record_from_here(shell: Any) -> None:
    """Start recording a shell that is running a cell. Those before it have no recording."""
    if History.of_process or "channel" in process.handshake:
        return
    own_workspace()
    if not process.handshake:
        servers.install_hosts()
    recorder, (*before, now) = _Recorder(shell), shell.history_manager.input_hist_raw
    for source in filter(None, before):
        if unit := recorder.new_unit(source, None):
            unit.finish(status="error")  # How it ended is not known, so it may fail again.
    recorder.begin(SimpleNamespace(raw_cell=now, store_history=True))


class _Cells:
    """Follows a shell's cells, and keeps what each displays as its result."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.unit: Unit | Repeat | None = None
        self._shown: list[str] = []
        self._places: dict[str, int] = {}  # Of the displays that can be updated, by their ids.
        patch(shell.displayhook, "write_format_data", self._display)
        patch(shell.display_pub, "publish", self._display)
        patch(shell.display_pub, "clear_output", self._clear)
        patch(shell, "system", self._system)

    def start(self, unit: Unit | Repeat) -> None:
        self.unit, self._shown, self._places = unit, [], {}
        console.watch_stdout(sys.stdout)
        move_to(unit.where)

    def end(self, error: BaseException | None) -> None:
        if unit := self.unit:
            self.unit = None
            move_to(process.root)
            unit.finish("\n".join(self._shown) or None, **failure(error))

    def _display(self, show: Any, /, data: Any, *args: Any, **options: Any) -> Any:
        where = current() if isinstance(data, dict) else None
        text = where and (data.get("text/markdown") or data.get("text/plain"))
        if where and not where.tool and text and not any("widget" in kind for kind in data):
            name = (options.get("transient") or {}).get("display_id") or str(len(self._shown))
            place = self._places.setdefault(name, len(self._shown))
            self._shown[place : place + 1] = [str(text)]
            data = {"text/plain": text} if isinstance(self.unit, Repeat) else data
        with unrecorded():
            return show(data, *args, **options)

    def _clear(self, clear: Any, /, *args: Any, **options: Any) -> Any:
        self._shown, self._places = [], {}
        with unrecorded():
            return clear(*args, **options)

    def _system(self, system: Any, /, cmd: str) -> None:
        """Run `!command` or `%pip` as a step, so that a replay does not run it again."""
        where, names = current(), self.shell.user_ns
        command = self.shell.var_expand(cmd, depth=2)  # With the caller's variables, past `patch`.

        def body(_: object) -> Any:
            expand, self.shell.var_expand = self.shell.var_expand, lambda text, **_: text
            try:
                system(command)
            finally:
                self.shell.var_expand = expand
            return names.get("_exit_code")

        if where is None or where.tool or self.unit is None:
            body(None)
            return
        asked = {"command": command.replace(sys.executable, "python")}
        names["_exit_code"] = run_tool(begin_tool(where, "shell", asked, "write"), body)


class _Recorder(_Cells):
    """Records each cell that the user runs."""

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._directory, self._kernel = shell.starting_dir, getattr(shell, "kernel", None)
        program = {"command": [sys.executable, *ENTRY], "cwd": self._directory}
        self._history = History.of_process = History(f"kernel-{new_id(3)}", program)
        self._done: list[str] = []
        self._depth = 0  # A magic such as `%%capture` runs a cell inside its own.
        shell.events.register("pre_run_cell", self.begin)
        shell.events.register("post_run_cell", self._ended)
        if self._kernel:
            patch(self._kernel, "raw_input", console.recorded_input)
            patch(self._kernel, "getpass", self._getpass)

    def begin(self, info: Any) -> None:
        self._depth += 1
        is_users = info.store_history or not self._kernel  # An editor runs cells of its own.
        cell_id = getattr(info, "cell_id", None)
        if self._depth == 1 and is_users and (unit := self.new_unit(info.raw_cell, cell_id)):
            self.start(unit)

    def _ended(self, result: Any) -> None:
        if result and not (result.info.raw_cell or "").strip():
            return  # An empty cell has not begun.
        self._depth = max(self._depth - 1, 0)
        if not self._depth:
            self.end(_error_of(result) if result else KeyboardInterrupt())

    @contained
    def new_unit(self, source: str, cell_id: str | None) -> Unit | None:
        if not (start_up := host()):
            return None
        request: dict[str, Any] = {"input": source, "digest": notebook_files.digest(source)}
        if self._kernel:
            named = list(self._notebooks())
            request |= notebook_files.locate(source, cell_id, named, self._directory, self._done)
            request["in_kernel"] = True
            self._done.append(request.get("cell", ""))
        home = os.path.basename(request.get("notebook", "kernel" if self._kernel else "ipython"))
        name = f"{home} [{len(self._history.units) + 1}]"
        return Unit("ipython", start_up, request, self._history, len(source), name=name)

    def _notebooks(self) -> Iterator[str]:
        """Yield the notebooks that JupyterLab, VS Code or the command names."""
        for name in ("__session__", "__vsc_ipynb_file__"):
            if isinstance(path := self.shell.user_ns.get(name), str):
                yield os.path.join(self._directory, os.path.basename(path))
        yield from process.handshake.get("notebooks", ())

    def _getpass(self, ask: Any, /, prompt: str = "", *args: Any, **kwargs: Any) -> Any:
        typed = ask(prompt, *args, **kwargs)
        if where := position():
            where.run.secrets.learn(typed)
        return typed


def _error_of(result: Any) -> BaseException | None:
    error: BaseException | None = result.error_before_exec or result.error_in_exec
    return error


def resend_cells() -> None:
    """Run the recorded cells in a new shell, and exit."""
    import asyncio

    with Again() as again:
        History.of_process = History("")
        sys.argv[:] = [""]
        in_kernel = bool(again.requests[0].get("in_kernel"))
        cells = _Cells(_kernels_shell() if in_kernel else _shell(find(_PLAIN_SHELL)))
        if in_kernel:  # Its cells run inside an event loop.
            asyncio.run(_run_in_loop(cells, again))
        else:
            _run(cells, again)


def _run(cells: _Cells, again: Again) -> None:
    for unit, source in _with_sources(again):
        if source is None:
            cells.shell.loop_runner(_gradio().repeat(unit))
        else:
            cells.start(unit)
            cells.end(_error_of(cells.shell.run_cell(source, store_history=True)))


async def _run_in_loop(cells: _Cells, again: Again) -> None:
    shell = cells.shell
    for unit, source in _with_sources(again):
        if source is None:
            await _gradio().repeat(unit)
            continue
        cells.start(unit)
        try:
            code, error = shell.transform_cell(source), None
        except Exception:
            code, error = source, sys.exc_info()
        options = {"transformed_cell": code, "preprocessing_exc_tuple": error}
        result = await shell.run_cell_async(source, store_history=True, **options)
        shell.events.trigger("post_execute")  # Figures are shown now.
        cells.end(_error_of(result))


def _gradio() -> ModuleType:
    return import_module("playhead.runtime.servers.gradio")


def _with_sources(again: Again) -> Iterator[tuple[Repeat, str | None]]:
    """Yield each unit with the code to run, or with None if it is an event of a cell's app."""
    last = {request.get("cell"): request.get("digest") for request in again.requests}
    for unit in again.units():
        request = unit.request
        if unit.protocol != "ipython":
            yield unit, None
        elif unit.recorded_status == "interrupted":
            warn(f"an earlier cell was interrupted, and is left out: {_first_line(request)}")
        else:
            is_final = last[request.get("cell")] == request["digest"]
            yield unit, _source(unit, again.entry.get("notebook"), is_final=is_final)


def _source(unit: Repeat, notebook: str | None, *, is_final: bool) -> str:
    """Return a cell's code: as it is saved now, unless a later version of it has also run."""
    request, is_trusted = unit.request, process.handshake.get("trusted")
    if not is_trusted and not notebook:
        unit.refuse("This run was not recorded here, so name its notebook after the run.")
    path = notebook or os.path.join(START, request.get("notebook", ""))
    cells = notebook_files.cells_of(path) if "cell" in request else {}
    if cells is None and os.path.isfile(path):
        unit.refuse(f"{path} cannot be read as a notebook, so an edit of it would be missed.")
    if is_trusted and request.get("saved") and request["cell"] not in (cells or ()):
        warn(f"a cell is no longer in {path}, and runs as recorded: {_first_line(request)}")
    saved = notebook_files.todays_source(request, cells or {}) if is_final else None
    if saved is None and not is_trusted:
        unit.refuse(
            "This run was not recorded here, so only code from your notebook is run. That lacks "
            f"the cell: {_first_line(request)}"
        )
    if saved is not None and notebook_files.digest(saved) != request["digest"]:
        name = os.path.basename(path)
        warn(f"this cell has been edited in {name}, and runs as it is now: {_first_line(request)}")
    return str(request["input"]) if saved is None else saved


def _first_line(request: dict[str, Any]) -> str:
    return repr(request["input"].strip().partition("\n")[0][:80])


def _shell(kind: Any, **traits: Any) -> Any:
    config = find("traitlets.config:Config")({"HistoryManager": {"hist_file": ":memory:"}})
    with unrecorded():
        shell = kind.instance(config=config, **traits)
    shell.enable_gui = lambda gui=None: None
    shell._showtraceback = _print_traceback
    patch(import_module("getpass"), "getpass", _stand_in)
    return shell


def _kernels_shell() -> Any:
    """Return a shell that libraries take for a kernel's, and that shows its output as text."""
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    base, trait = find(_KERNELS_SHELL), find("traitlets:Type")
    plain = {
        "displayhook_class": trait(find("IPython.core.displayhook:DisplayHook")),
        "display_pub_class": trait(find("IPython.core.displaypub:DisplayPublisher")),
        "__module__": base.__module__,
    }
    compiler = find("ipykernel.compiler:XCachingCompiler")
    shell = _shell(type(base)(base.__name__, (base,), plain), compiler_class=compiler)
    shell.kernel = SimpleNamespace(shell=shell)
    shell.displayhook.write_output_prompt = lambda: None
    return shell


def _print_traceback(kind: object, error: object, lines: list[str]) -> None:
    if not halted.is_set():
        print("\n".join(lines), file=sys.stderr)


def _stand_in(_: Any, /, prompt: str = "Password", *args: Any, **kwargs: Any) -> str:
    return inputs.password_for({"typed_in": prompt.strip(" :")})
