"""How the controller puts off an answer. `replay/directives.py` has the answers themselves."""

from collections.abc import Callable

Hold = Callable[..., None]  # Tells the runtime that the answer will take a while.
