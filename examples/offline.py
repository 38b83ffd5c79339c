"""Runs a command with the model SDKs pointed at a scripted provider: no key, and no network.

    python examples/offline.py playhead run examples/langgraph_agent.py

The provider is no model. It looks the order up, refunds it if it is lost, and says what it did.
"""

import os
import subprocess
import sys
import uuid

from playhead.demo.provider import ScriptedProvider
from playhead.model.messages import Prompt, Reply, Text, ToolCall

ORDER = {"order_id": "A-17"}


def answer(prompt: Prompt) -> Reply:
    # Some frameworks send a tool's result as the user's words.
    results = [
        message.text.lower()
        for message in prompt.messages
        if message.role == "tool" or (message.role == "user" and "Observation:" in message.text)
    ]
    if not results:
        return calls("lookup_order", ORDER)
    if "lost" not in results[0]:
        return says(prompt, "Order A-17 is not lost, so I cannot refund it.")
    if "refunded" not in results[-1] and len(results) == 1:
        return calls("refund", ORDER)
    return says(prompt, "Order A-17 was lost, and I have refunded it.")


def calls(name: str, arguments: dict[str, str]) -> Reply:
    call = ToolCall(f"call_{uuid.uuid4().hex[:12]}", name, arguments)
    return Reply(parts=(call,), finish="tool_calls")


def says(prompt: Prompt, text: str) -> Reply:
    if any(tool.name == "final_answer" for tool in prompt.tools):
        return calls("final_answer", {"answer": text})
    return Reply(parts=(Text(text),), finish="stop")


def main(command: list[str]) -> int | str:
    if not command:
        return __doc__
    print("The model's replies are scripted, by examples/offline.py.", file=sys.stderr)
    with ScriptedProvider(answer) as provider:
        env = {
            **os.environ,
            **provider.env,
            "OPENAI_API_BASE": provider.env["OPENAI_BASE_URL"],  # As LlamaIndex spells it.
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "PYDANTIC_AI_NO_VERSION_CHECK": "1",
            "CREWAI_DISABLE_TELEMETRY": "true",
            "CREWAI_TRACING_ENABLED": "false",
            "CREWAI_DISABLE_VERSION_CHECK": "true",
            "AGNO_TELEMETRY": "false",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        try:
            return subprocess.call(command, env=env)
        except OSError as error:
            return f"Cannot run {command[0]}: {error.strerror}."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
