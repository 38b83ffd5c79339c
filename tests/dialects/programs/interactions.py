"""A loop on Gemini's Interactions API, whose history the provider keeps."""

from chat import touch_world
from google import genai

client = genai.Client(api_key="key")
SETTINGS = {"model": "gemini-3.8-flash", "tools": [{"type": "function", "name": "tide"}]}


def tide(harbour):
    touch_world(harbour)
    return "low"


made = client.interactions.create(input="How is the tide?", **SETTINGS)
while (call := made.steps[-1]).type == "function_call":
    result = {"type": "function_result", "call_id": call.id, "result": tide(**call.arguments)}
    made = client.interactions.create(input=[result], previous_interaction_id=made.id, **SETTINGS)
print(made.output_text)
