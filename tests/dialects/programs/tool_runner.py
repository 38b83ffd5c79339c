"""OpenAI's own tool runner, with a typed function whose name is not its tool's."""

import openai
import pydantic
from chat import touch_world
from openai.lib._tools import ResponsesPydanticFunctionTool
from openai.lib.responses_tool_runner import RegisteredFunction, ResponsesToolRunner


class Lookup(pydantic.BaseModel):
    order: int


def read(given, cancelled):
    touch_world(f"read {given.order} {cancelled()}")
    return "lost"


fields = {"name": "lookup", "parameters": Lookup.model_json_schema(), "strict": False}
tool = ResponsesPydanticFunctionTool({"type": "function", **fields}, Lookup)
runner = ResponsesToolRunner(functions=[RegisteredFunction.from_tool(tool, execute=read)])
params = {"model": "m", "input": "Where is order 7?"}
print(runner.run(openai.OpenAI(), params, max_steps=5, cancelled=lambda: False).output_text)
