"""Writes down an agent's run turn by turn, as a hand-written loop would make it."""

from dataclasses import replace

from recordings import assistant, chat_request, model, recording, step, user

from playhead.inspector.view import RunView
from playhead.model.runs import Program
from playhead.model.steps import Invocation, Raised
from playhead.model.values import as_text

ORDER = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["order_id"],
}
TOOLS = {"lookup_order": ORDER, "refund": ORDER, "search": {"type": "object"}}
QUESTION = "Order A-1042 never came."


class Agent:
    def __init__(self, question=QUESTION, system="You are a support agent.", tools=TOOLS, **fields):
        self.messages = [{"role": "system", "content": system}, user(question)]
        self.steps = []
        specs = [{"name": name, "parameters": schema} for name, schema in tools.items()]
        self.fields = {"tools": [{"type": "function", "function": s} for s in specs], **fields}

    def says(self, text="Done.", calls=(), usage=(100, 10), **fields):
        name = self.fields.get("model", "gpt-4o")
        made = model([], text, calls=calls, usage=usage, name=name, **fields)
        asked = chat_request(self.messages, **self.fields)
        self.steps.append(replace(made, detail=replace(made.detail, asked=asked)))
        self.messages.append(assistant(text, calls))
        return self

    def hears(self, text):
        self.messages.append(user(text))
        return self

    def uses(self, name, result, **arguments):
        """A result that is an exception is raised, and the model is told of it."""
        return self.uses_all((name, result, arguments))

    def uses_all(self, *uses, order=iter, told=None):
        calls = [(f"c{len(self.steps)}_{id(use)}", use[0], use[2]) for use in uses]
        self.says(None, calls)
        for (call_id, name, arguments), (_, result, _) in order([*zip(calls, uses, strict=True)]):
            fields = {}
            if isinstance(result, Exception):
                error = Raised(type=f"builtins:{type(result).__name__}", message=str(result))
                fields, result = {"status": "error", "error": error}, f"Error: {result}"
            detail = Invocation(asked=arguments, value=None if fields else result, call_id=call_id)
            self.steps.append(step("tool", name, detail, **fields))
            content = as_text(result) if told is None else told
            self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
        return self

    def recording(self, run_id="r1", **fields):
        program = Program(command=("python", "agent.py"), cwd="/")
        return recording(run_id, *self.steps, **{"program": program, **fields})

    def view(self, run_id="r1", **fields):
        return RunView(self.recording(run_id, **fields))


def looked_up(status="lost", **options):
    return Agent(**options).uses("lookup_order", {"status": status, "total": 80}, order_id="A-1042")


def refunded(**options):
    return looked_up(**options).uses("refund", {"ok": True}, order_id="A-1042").says("Refunded.")
