"""Gives each warm execution its own random state, also in the generators that libraries keep."""

from __future__ import annotations

import contextlib
import gc
import random
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from playhead.runtime import secure_random
from playhead.runtime.imports import members

_LEAST_ID = 16  # Bits.
_state_of = random.Random.getstate


class Generators:
    """The generators that a template's imports have seeded by chance."""

    def __init__(self) -> None:
        self._shared: random.Random = vars(random)["_inst"]
        self._states: dict[random.Random, object] = {}  # Each one's, as it was seeded.
        self._of_numpy: dict[Any, str] = {}
        self._is_watching = False

    @contextlib.contextmanager
    def watching(self, faults: list[str], sizes: list[int]) -> Iterator[None]:
        """Note the generators that an import makes. To draw from one is a fault.

        `sizes` gets the size of each number of raw bits that it takes from the module `random`.
        """
        seed, bits, drawn = random.Random.seed, random.getrandbits, set[str]()

        def seeding(generator: random.Random, a: Any = None, *rest: Any, **more: Any) -> None:
            seed(generator, a, *rest, **more)
            if self._is_watching and a is None:
                self._states[generator] = _state_of(generator)
            elif self._is_watching:
                self._states.pop(generator, None)
                if generator is self._shared:
                    faults.append("seeds the module random")

        def getrandbits(size: int, /) -> int:
            """Raw bits make a salt or an id, as in Rich. They only count if they are used later."""
            if not self._is_watching or size < _LEAST_ID:
                return bits(size)
            sizes.append(size)
            return random.SystemRandom().getrandbits(size)

        self._states[self._shared] = _state_of(self._shared)
        with contextlib.ExitStack() as stack:
            for owner, name, instead in (
                (self, "_is_watching", True),
                (random.Random, "seed", seeding),
                (random, "seed", partial(seeding, self._shared)),
                (random, "getrandbits", getrandbits),
                (secure_random, "listeners", [*secure_random.listeners, drawn.update]),
            ):
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, instead)
            yield
        self._find_numpys(drawn)
        has_moved = any(_state_of(each) != then for each, then in self._states.items())
        if has_moved or any(repr(each.state) != then for each, then in self._of_numpy.items()):
            faults.append("draws a random value")

    def _find_numpys(self, drawn: set[str]) -> None:
        """Note NumPy's generators that have one of these seeds. Native code makes them unseen."""
        base = members(sys.modules.get("numpy.random.bit_generator")).get("BitGenerator")
        kinds = set(base.__subclasses__()) if base else set()
        made = [each for each in gc.get_objects() if type(each) in kinds] if kinds and drawn else []
        for each in made:
            entropy = getattr(each._seed_seq, "entropy", None)
            if isinstance(entropy, int) and f"{entropy:032x}" in drawn:
                self._of_numpy[each] = repr(type(each)(each._seed_seq).state)
        for each in [each for each in self._of_numpy if each._seed_seq is None]:
            del self._of_numpy[each]  # It has been given a seed since.

    def seed_again(self) -> None:
        """In an execution: seed each anew."""
        for generator in self._states:
            generator.seed()
        for each in self._of_numpy:
            each.__init__()
