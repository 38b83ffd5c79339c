"""A support agent on LlamaIndex. It needs llama-index-core and llama-index-llms-openai."""

import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


async def main():
    support = FunctionAgent(
        name="support",
        llm=OpenAI("gpt-5.4-mini"),
        system_prompt="Refund an order only if it is lost.",
        tools=[lookup_order, refund],
    )
    print(await support.run("Order A-17 never came."))


asyncio.run(main())
