"""Keeps one program's template in step with what its executions import.

The first execution is the scout. It starts cold and reports its imports, and the template makes
the same ones beside it. Later executions are forked, and report what the template still lacks.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from playhead.sandbox.levels import Level
from playhead.sandbox.start import probe_sandbox
from playhead.warm.template import Recipe, Template, Unfit

if TYPE_CHECKING:
    from playhead.protocol import ImportReport

_IDLE_SECONDS = 900  # After which a template gives its memory back.
_LIMIT_SECONDS = 300  # After which the imports that were left out get another try.
_QUIET_SECONDS = 0.5  # With no import, after which the scout is taken to have made its first ones.
_MOST_LOADS = 40  # Each adds a seccomp filter, and Linux limits their total size.


class Keeper:
    """What one program is known to import, and the template that has imported it.

    Hold `changed` to use any attribute or method. A keeper that `is_over` is replaced.
    """

    def __init__(self, recipe: Recipe, level: Level | None, has_begun: Callable[[], bool]) -> None:
        self.changed = threading.Condition()
        self.level = level  # None while only a run with no sandbox has been seen.
        self.is_over = False
        self.limit: str | None = None  # Why later imports are not preloaded.
        self.template: Template | None = None
        # Says whether the scout has come to its first call. None once it has ended.
        self.scout: Callable[[], bool] | None = has_begun
        self._recipe = recipe
        self._imports: dict[str, ImportReport] = {}
        self._loaded = 0  # How many of them the template has.
        self._keeping: threading.Thread | None = None
        self._is_loading = False
        self._used_at = self._limited_at = time.monotonic()

    @property
    def is_ready(self) -> bool:
        """Whether the template has all that is known, and may be asked to fork."""
        has_all = self._loaded == len(self._imports)
        return bool(self.template and has_all and not self._is_loading and not self.is_over)

    @property
    def has_nothing(self) -> bool:
        """Whether there is nothing to wait for, since no import is known."""
        return not self._imports and bool(self.limit or not self.scout or self.scout())

    def learn(self, report: ImportReport) -> None:
        """Note an import that an execution makes."""
        if not self.limit:
            self._imports.setdefault(report["module"], report)
            self.changed.notify_all()

    def want(self) -> None:
        """Have the template made, if it is not being made already."""
        self._used_at = time.monotonic()
        if self.limit and self._used_at > self._limited_at + _LIMIT_SECONDS:
            self.end()
        if self._keeping is None:
            self._keeping = threading.Thread(target=self._keep, daemon=True)
            self._keeping.start()

    def stop_before(self, module: str | None, why: str) -> None:
        """Replace the template with one that leaves out this import and all later ones."""
        names = list(self._imports)
        if module and module not in names:  # It is left out already.
            return
        kept = names[: names.index(module)] if module else []
        self._imports = {name: self._imports[name] for name in kept}
        self.limit, self.template, self._loaded = why, None, 0
        self._limited_at = time.monotonic()
        self.changed.notify_all()

    def end(self) -> None:
        """Give the template up. It ends once its executions have."""
        self.is_over = True
        self.changed.notify_all()

    def _keep(self) -> None:
        try:
            level = self.level or probe_sandbox().level
            while self._has_work(None):
                template = Template(self._recipe, level)
                with self.changed:
                    self.level, self.template = level, template
                try:
                    self._serve(template)
                finally:
                    threading.Thread(target=template.close, daemon=True).start()
        except OSError as error:
            with self.changed:
                self.stop_before(None, f"no template could be made: {error.strerror}")
        finally:
            with self.changed:
                if self._imports or not self.limit:
                    self.end()

    def _serve(self, template: Template) -> None:
        """Load what is reported, until the template is spoilt or no longer wanted."""
        for loads in range(1, _MOST_LOADS + 1):
            if not self._has_work(template):
                return
            try:
                template.load(self._due(template))
            except Unfit as unfit:
                with self.changed:
                    if self.template is template:
                        self.stop_before(unfit.module, str(unfit))
                return
            with self.changed:
                self._is_loading = False
                if loads == _MOST_LOADS:
                    self.end()
                self.changed.notify_all()

    def _has_work(self, template: Template | None) -> bool:
        """Wait until there is something to load. Return False if there never will be."""
        with self.changed:
            while not self.is_over and self.template is template:
                if self._loaded < len(self._imports):
                    self._is_loading = True
                    return True
                self.changed.wait(self._used_at + _IDLE_SECONDS - time.monotonic())
                if time.monotonic() > self._used_at + _IDLE_SECONDS:
                    self.end()
            return False

    def _due(self, template: Template) -> Iterator[ImportReport]:
        """Yield the imports to make, and follow the scout until it has begun its work."""
        began = time.monotonic()
        while report := self._next(template, began):
            yield report
            with self.changed:
                self._loaded += self.template is template

    def _next(self, template: Template, began: float) -> ImportReport | None:
        now = time.monotonic()  # The scout may lag by a good part of the time so far.
        deadline = now + _QUIET_SECONDS + (now - began) / 2
        with self.changed:
            while not self.is_over and self.template is template:
                if self._loaded < len(self._imports):
                    return list(self._imports.values())[self._loaded]
                if self.limit or not self.scout or self.scout() or time.monotonic() > deadline:
                    break
                self.changed.wait(0.01)
        return None

    def kill(self) -> None:
        """End the template at once, as this process exits. Do not hold `changed`."""
        with self.changed:
            self.end()
            template, is_busy = self.template, self._is_loading
        if template:
            template.kill(patience=0 if is_busy else 0.1)
        if self._keeping:
            self._keeping.join(1)  # It deletes the directory of a load.
