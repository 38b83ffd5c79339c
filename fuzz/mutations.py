"""Changes JSON as JSON, since nearly every change to its bytes is refused at the door."""

import copy
import json

ODD = (
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, 10**400, 1e300, -1e300, float("nan")),
    *("", " ", "0", "-1", "x\ud800", "\0", "²", "9" * 5000, "{", "[" * 1500, "data:", "http://["),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z"),
    *([], [[]], [None], [{}], ["x"], [1], {}, {"$": {}}, {"$": "bytes"}, {"": None}),
)


def mutated(data, chance, mutate_bytes):
    """None if the bytes are to be changed as bytes."""
    if chance.random() < 0.1:
        return None
    try:
        holder = [json.loads(data)]
        for _ in range(chance.choice((1, 1, 2, 4))):
            _change(holder, chance, mutate_bytes)
        return json.dumps(holder[0]).encode()
    except (ValueError, RecursionError, IndexError):
        return None


def _places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from _places(item)


def _change(root, chance, mutate_bytes):
    places = list(_places(root))
    (holder, key), (other_holder, other_key) = chance.choice(places), chance.choice(places)
    value, other, dice = holder[key], copy.deepcopy(other_holder[other_key]), chance.random()
    if isinstance(value, str) and value.startswith(('{"', "[{")) and dice < 0.7:
        inner = [json.loads(value)]
        _change(inner, chance, mutate_bytes)
        holder[key] = json.dumps(inner[0])
    elif dice < 0.35:
        holder[key] = copy.deepcopy(chance.choice(ODD))
    elif dice < 0.5:
        holder[key] = other
    elif dice < 0.6:
        del holder[key]
    elif dice < 0.8 and isinstance(value, str):
        holder[key] = _respelt(value, mutate_bytes)
    elif isinstance(holder, list):
        holder.insert(key, copy.deepcopy(value) if dice < 0.9 else other)
    else:
        holder[str(other_key) if dice < 0.9 else _respelt(key, mutate_bytes)] = other


def _respelt(text, mutate_bytes):
    data = text.encode(errors="replace")
    return mutate_bytes(data, len(data) + 32).decode(errors="replace")
