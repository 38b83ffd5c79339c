"""One target under atheris: `engine TARGET FOUND CORPUS [libFuzzer's flags]`."""

import hashlib
import random
import re
import sys
import traceback
from pathlib import Path

import atheris

SOURCE = Path(__file__).parents[1] / "src"
PARSERS = re.compile(r"playhead\.(journal|dialects(?!\.translation)|importers|executor\.cases)")
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in SOURCE.rglob("*.py")
]

with atheris.instrument_imports(["playhead"], [m for m in MODULES if not PARSERS.match(m)]):
    from fuzz import mutations, targets

target, found = targets.named(sys.argv[1]), Path(sys.argv[2])
places = set()


def attempt(data):
    """It goes on after a finding, and keeps one input for each place that fails."""
    try:
        target(data)
    except targets.PlayheadError:
        pass
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [(f.filename, f.lineno) for f in frames if "playhead" in f.filename]
        if (place := (type(error), *ours[-1:])) not in places:
            places.add(place)
            (path := found / hashlib.sha1(data).hexdigest()).write_bytes(data)
            print(path, *traceback.format_exception(error, limit=-3), sep="\n", flush=True)


def mutate(data, most, seed):
    changed = mutations.mutated(data, random.Random(seed), atheris.Mutate)
    return atheris.Mutate(data, most) if changed is None or len(changed) > most else changed


targets.warm_up()
atheris.Setup([sys.argv[0], *sys.argv[3:]], attempt, custom_mutator=mutate)
atheris.Fuzz()
