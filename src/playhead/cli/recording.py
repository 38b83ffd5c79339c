"""Records a program, says what came of it, and ends as the program did."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NoReturn

from playhead.cli.remarks import USAGE, remark
from playhead.recorder.record import Recorded, record
from playhead.recorder.supervise import exit_as
from playhead.system import require_posix
from playhead.workspace.handshake import NOT_LOADED_HINT

_UNSEEN_HINT = (
    "If the program is not Python or Node, set its provider's address variable, such as "
    "OPENAI_BASE_URL.\n  To see what is hooked: playhead doctor"
)


def record_and_exit(program: Sequence[str], files: str | None = None, **describe: Any) -> NoReturn:
    """Record the program, report on it, and exit with its status or signal."""
    require_posix("Recording")
    recorded = record(program, describe, remark, files)
    if misuse := recorded.seen("misuse"):
        remark(misuse[0])
        exit_as(USAGE)
    if recorded.run_id:
        _report(recorded, program)
    exit_as(recorded.exit_code)


def _names_python(word: str) -> bool:
    return "python" in word or ".py" in word or bool(re.fullmatch(r"[\w.]+:[\w.]+", word))


def _report(recorded: Recorded, program: Sequence[str]) -> None:
    if "model" not in recorded.notices and not any(map(_names_python, program)):
        remark(f"no model call was seen.\n  {_UNSEEN_HINT}")
    elif "loaded" not in recorded.notices:
        remark(f"the runtime did not load, so nothing was recorded.\n  {NOT_LOADED_HINT}")
        return
    elif "model" not in recorded.notices and recorded.exit_code:
        remark(
            "the program failed before any model call was seen.\n"
            "  A script is run by the `python` on PATH, so its environment has to be active."
        )
    elif "model" not in recorded.notices:
        remark("no model call was seen. To see what is hooked: playhead doctor")
    functions = {
        notice.partition(" ")[2]: notice.partition(" ")[0] for notice in recorded.seen("seen_in")
    }
    for name in recorded.seen("uncontrolled"):
        from playhead.inspector.control import control_advice

        remark(
            f"{name} was only seen in the messages, so a replay cannot skip it.\n"
            f"  {control_advice(name, functions.get(name))}"
        )
    runs = recorded.seen("run") or [str(recorded.run_id)]
    if runs[1:]:
        remark(f"recorded {len(runs)} runs. To see them: playhead list")
    else:
        remark(f"recorded run {runs[0]}. To read it: playhead show last")
