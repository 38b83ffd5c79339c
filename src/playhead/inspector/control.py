"""Which tools Playhead only saw in the messages, and what would put them under its control."""

from __future__ import annotations

import json
from collections.abc import Iterable

from playhead.model.steps import TOOLS, Step


def uncontrolled_tools(steps: Iterable[Step]) -> list[str]:
    """Return the names of the tools that were only observed, in order of first use."""
    return list(dict.fromkeys(s.name for s in steps if s.kind in TOOLS and not s.controlled))


def seen_in(steps: Iterable[Step], name: str) -> str | None:
    """Return the function, as `module:function`, that was handed an observed tool's arguments."""
    found = (step.extra.get("seen_in") for step in steps if step.name == name)
    return next((function for function in found if isinstance(function, str)), None)


def control_advice(name: str, function: str | None = None) -> str:
    """Say how to control an observed tool. `function` is what `seen_in` gives."""
    quoted = json.dumps(name, ensure_ascii=False)  # Also a TOML string.
    if function and "<" in function:  # A nested function of an installed package.
        package = json.dumps(function.partition(":")[0].partition(".")[0], ensure_ascii=False)
        return f"Add this line at the top of playhead.toml: user_code = [{package}]"
    if function:
        return (
            "Add this line to playhead.toml, under [tools]: "
            f'{json.dumps(function, ensure_ascii=False)} = {{ name = {quoted}, effect = "write" }}'
        )
    return (
        f'Name its function in playhead.toml, under [tools]: "module:function" = '
        f'{{ name = {quoted}, effect = "write" }}; or, if it is inline code, move it into a '
        f"function called {name}."
    )
