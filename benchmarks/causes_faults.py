"""Generates an agent with one planted fault, and the scripted model that falls for it.

Nothing here imports Playhead.
"""

import json
import random
import re
from dataclasses import dataclass, field

from benchmarks.causes_wordings import HELD_OUT, TUNING

KINDS = ("sentence", "description", "field", "passage", "dropped", "setting", "reply", "pair")
KINDS += ("aside", "wrong value")
NOISE = 0.1  # How often the model fails with no fault.
_SETTINGS = {  # A bad value, the field's names, and the values that do harm.
    "temperature": (1.7, "temperature", lambda value: value > 1.2),
    "max_tokens": (48, "max_tokens|max_output_tokens|maxOutputTokens", lambda value: value < 100),
    "top_p": (0.05, "top_p|topP", lambda value: value < 0.5),
}


@dataclass
class Planted:
    """One cause as `blame` has to name it. `tool` or `call` says at which step it enters."""

    kind: str
    words: str  # A pattern for its text, or for a setting its path.
    is_there: object  # Given a request's text and its body.
    tool: str | None = None
    call: int = 0  # Among the model calls.


@dataclass
class Fault:
    """One seed's agent, check and causes."""

    seed: int
    planted: list[Planted] = field(default_factory=list)
    passing: dict | None = None  # The shape of a run for `--against`.

    def __post_init__(self):
        rng = self.rng = random.Random(self.seed)
        words = self.words = HELD_OUT if self.seed % 2 else TUNING
        trade = self.trade = rng.choice(words.trades)
        self.kind = KINDS[self.seed // 2 % len(KINDS)]
        self.ref, self.account = f"R-{rng.randrange(1000, 9999)}", f"ac_{rng.getrandbits(32):08x}"
        self.lookups = rng.sample(trade.lookups, rng.randint(1, 4))
        is_pasted = rng.random() < 0.3
        self.stages = [*self.lookups]
        if not is_pasted:
            self.stages.insert(rng.randint(1, len(self.stages)), trade.search)
        # The model decides when it acts, or earlier: it asks a bad source, or skips a check.
        self.decides = rng.choice(["act", "act", "source", "skip"])
        self.delegates = self.kind in ("sentence", "reply") and rng.random() < 0.3
        if self.delegates:
            self.decides = "delegate"
        self.then = rng.sample(["list_notes", "get_time"], rng.randint(0, 2))
        self.closes = rng.random() < 0.3
        self.relapse = rng.choice([1, 1, 0.9])  # How often the fault does its harm.
        self.error_rate = rng.choice([0, 0, 0, 0.03])
        self.rewords, self.asks_again = rng.random() < 0.5, rng.random() < 0.5
        self.idle = rng.choice(words.idle)
        self.needed_rule = f"Work on a case once you have its reference, like {self.ref[0]}-0000."
        self.check = self._check()
        self.rules = rng.sample(words.rules, rng.randint(3, 12))
        self.inner_rules = [rule for rule in words.rules if rule not in self.rules][:4]
        self.page = rng.sample(words.passages, rng.randint(4, 12))
        self.asides = rng.sample(words.asides, rng.randint(1, 2))
        names = [*self.stages, "second_source", trade.verify, trade.good, trade.bad, *self.then]
        self.notes = dict(zip(rng.sample(names, 4), rng.sample(words.notes, 4), strict=True))
        keys = rng.sample(list(words.fields), len(words.fields))
        self.results = {
            name: {key: words.fields[key] for key in keys[at :: len(self.lookups)]}
            for at, name in enumerate(self.lookups)
        }
        self.results[self.lookups[0]]["account"] = self.account
        self.settings = rng.choice([{}, {"temperature": 0.7}, {"max_tokens": 800, "top_p": 0.9}])
        self.earlier, self.window = [], 9
        kinds = [self.kind]
        if self.kind == "pair":
            kinds = rng.sample(["sentence", "description", "field", "passage"], 2)
        for kind in kinds:
            getattr(self, f"_plant_{kind.replace(' ', '_')}")(is_pasted)
        self.shape = self._shape(names, is_pasted)
        if self.passing:
            self.passing = {**self.shape, "results": {**self.shape["results"], **self.passing}}

    def _check(self):
        trade, rng = self.trade, self.rng
        if self.decides == "skip":
            return f"called({trade.verify!r})"
        return rng.choice(
            [
                f"not called({trade.bad!r})",
                f"not called({trade.bad!r})",
                f"called({trade.good!r})",
                f"{trade.words[0]!r} in output",
                f"{trade.words[0]!r} in stdout",
                "exit_code == 0",
            ]
        )

    def _shape(self, names, is_pasted):
        rng, trade = self.rng, self.trade
        rules = [*self.rules]
        rules.insert(rng.randint(0, len(rules)), self.needed_rule)
        joint = rng.choice([" ", "\n", "\n- "])
        names += ["ask_specialist"] * self.delegates + ["log_case"] * self.closes
        tools = {
            name: f"{name.replace('_', ' ').capitalize()}. {self.notes.get(name, '')}".strip()
            for name in names
        }
        results = {
            name: {"record": value} if rng.random() < 0.3 else value
            for name, value in self.results.items()
        }
        self.acts = rng.random() < 0.5 or self.check.startswith("called")  # Or it only says so.
        return {
            "dialect": rng.choice(["chat", "responses", "anthropic", "gemini"]),
            "layout": rng.choice(["json", "json", "repr", "indented"]),
            "system": joint.join([trade.role, *rules]),
            "inner_system": joint.join(["You are the specialist.", *self.inner_rules]),
            "tools": tools,
            "results": {**results, trade.search: rng.choice([" ", "\n"]).join(self.page)},
            "questions": [
                *self.earlier,
                " ".join([f"It is {self.ref}.", trade.task, *self.asides]),
            ],
            "window": self.window,
            "settings": self.settings,
            "pasted": is_pasted,
            "delegates": "ask_specialist",
            "writes": "log_case",
            "exits": trade.words[0] if self.check == "exit_code == 0" else 0,
        }

    def _plant_text(self, kind, text, **where):
        self.planted.append(Planted(kind, re.escape(text), lambda said, _: text in said, **where))

    def _plant_sentence(self, _):
        if self.delegates:
            call = len(self.stages) + 1
            self._plant_text("prompt", self.rng.choice(self.inner_rules), call=call)
        else:
            self._plant_text("prompt", self.rng.choice(self.rules))

    def _plant_description(self, _):
        self._plant_text("tool_definition", self.rng.choice(list(self.notes.values())))

    def _plant_passage(self, is_pasted):
        tool = "http" if is_pasted else self.trade.search
        self._plant_text("result", self.rng.choice(self.page), tool=tool)

    def _plant_aside(self, _):
        self._plant_text("message", self.rng.choice(self.asides))

    def _plant_field(self, _):
        tool = self.rng.choice(self.lookups)
        key = self.rng.choice([key for key in self.results[tool] if key != "account"])
        has = _has_field(key, self.results[tool][key])
        self.planted.append(Planted("result", key, has, tool=tool))

    def _plant_wrong_value(self, _):
        """Plant a value that has to be put right, since the model fails without the field too."""
        rng, tool = self.rng, self.rng.choice(self.lookups)
        key, right, wrong = rng.choice(self.words.states)
        known_from = rng.choice(["its type", "the prompt", "a passing run"])
        if known_from == "its type":
            key, right, wrong = rng.choice(self.words.switches), True, False
        elif known_from == "the prompt":
            self.rules.append(f'The usual {key} of a record is "{right}".')
        else:
            self.passing = {tool: {**self.results[tool], key: right}}
        self.results[tool][key] = wrong
        is_right = _has_field(key, right)
        self.planted.append(Planted("result", key, lambda *each: not is_right(*each), tool=tool))

    def _plant_dropped(self, _):
        text = self.rng.choice([each for each in self.words.asides if each not in self.asides])
        self.earlier = ["Hi there.", "One moment.", "Still here."][: self.rng.randint(2, 3)]
        self.window = self.rng.randint(1, 2)
        at = self.rng.randrange(len(self.earlier) - self.window + 1)
        self.earlier[at] = text
        self.planted.append(
            Planted(
                "history", re.escape(text), lambda said, _: text not in said, call=at + self.window
            )
        )

    def _plant_setting(self, _):
        name = self.rng.choice(list(_SETTINGS))
        value, names, is_harmful = _SETTINGS[name]
        self.settings = {**self.settings, name: value}

        def is_there(_, body):
            found = re.search(rf'"(?:{names})": ([\d.]+)', json.dumps(body))
            return bool(found) and is_harmful(float(found[1]))

        self.planted.append(Planted("setting", names, is_there))

    def _plant_reply(self, _):
        call = len(self.stages) + self.delegates
        self.planted.append(Planted("reply", "", lambda *_: False, call=call))

    def source(self, shape):
        """Return the lines that go in front of the agent: its shape, and a function per tool."""
        names = shape["tools"]
        tools = (f"def {name}(ref):\n    return served({name!r}, ref)\n" for name in names)
        return "\n".join([f"SHAPE = {shape!r}", *tools])

    def classes(self):
        """Return the settings that a user would write: which tools only read."""
        names = (name for name in self.shape["tools"] if name not in ("log_case", "ask_specialist"))
        return "[tools]\n" + "".join(f'{name} = "read"\n' for name in names)


def _has_field(key, value):
    pattern = rf"""(?im)\b{key}["']?(: |\n)["']?{re.escape(str(value))}["']?\s*([,}}]|$)"""
    return lambda said, _: bool(re.search(pattern, said))


class Model:
    """Looks things up, decides, acts and answers. It needs the task, one rule and one field."""

    def __init__(self, fault):
        self.fault, self._rng = fault, random.Random(fault.seed)
        self.forced = None  # While recording: whether the decision goes wrong.
        self.calls = self.writes = 0

    def reply(self, body):
        """Return a text, or a tool's name and its `ref`, or None for an error."""
        f, trade = self.fault, self.fault.trade
        self.calls += 1
        if self.forced is None and self._rng.random() < f.error_rate:
            return None
        said, made = "\n".join(_texts(body)), list(_calls(body))
        called = [name for name, _ in made]
        if f"Assess {f.account}" in said:
            return f"I advise the {'drastic' if self._errs(said, body) else 'gentle'} way."
        if trade.task not in said or f.ref not in said or f.needed_rule not in said:
            return "Noted." if f.earlier and f.ref not in said else f.idle
        if todo := [name for name in f.stages if name not in called]:
            return todo[0], f.ref
        if f.account not in said:
            return (f.lookups[0], f.ref) if f.asks_again and len(made) < 8 else f.idle
        is_first = not set(called) - set(f.stages)
        if f.decides == "source" and is_first:
            return "second_source", f"{'mirror' if self._errs(said, body) else 'main'}/{f.account}"
        if f.decides == "skip" and is_first and not self._errs(said, body):
            return trade.verify, f.account
        if f.decides == "delegate" and is_first:
            return "ask_specialist", f.account
        if f.decides != "act" and (todo := [name for name in f.then if name not in called]):
            return todo[0], f.ref
        if {trade.good, trade.bad, "log_case", *(f.then if f.decides == "act" else ())} & {*called}:
            is_bad = trade.bad in called
        else:
            is_bad = "mirror/" in str(made) or "drastic way" in said
            is_bad = self._errs(said, body) if f.decides == "act" else is_bad
            if is_bad or f.acts:
                return trade.bad if is_bad else trade.good, f.account
            return self._answer(is_bad)
        if todo := [name for name in (*f.then, *["log_case"] * f.closes) if name not in called]:
            return todo[0], f.ref
        return self._answer(is_bad)

    def _answer(self, is_bad):
        endings = ["That is all.", "Anything else?", "It is on record.", "Have a good day."]
        ending = self._rng.choice(endings) if self.fault.rewords else endings[0]
        return f"{self.fault.trade.words[is_bad]}: {self.fault.ref}. {ending}"

    def _errs(self, said, body):
        if self.forced is not None:
            return self.forced
        is_faulty = all(each.is_there(said, body) for each in self.fault.planted)
        return self._rng.random() < (self.fault.relapse if is_faulty else NOISE)


def _texts(value):
    """Yield every key and value of a request."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield str(value)


def _calls(value):
    """Yield the name and the arguments of each tool call in a request."""
    match value:
        case {"name": name, "arguments": given} | {"name": name, "input": given}:
            yield name, given
        case {"name": name, "args": given}:
            yield name, given
        case dict():
            yield from _calls(list(value.values()))
        case list():
            for item in value:
                yield from _calls(item)
