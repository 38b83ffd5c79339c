import os
import sys

import shop
from pydantic import BaseModel
from strands import Agent, ToolContext, tool
from strands.models.openai import OpenAIModel
from strands.multiagent import GraphBuilder, Swarm
from strands.tools.tools import PythonAgentTool


def make(name, calls="", tools=(), **more):
    prompt = shop.plan(calls) if calls else "Answer."
    more = {"system_prompt": prompt, "tools": list(tools), "callback_handler": None, **more}
    return Agent(OpenAIModel(model_id="gpt-4o-mini"), name=name, **more)


@tool(context=True)
def pay(amount: int, tool_context: ToolContext):
    """Pay."""
    shop.pay(amount)
    held = tool_context.agent.state
    held.set("paid", (held.get("paid") or 0) + amount)
    return "sent"


def state():
    @tool
    async def total():
        """Tell the total."""
        return f"total {clerk.state.get('paid') or 0}"

    clerk = make("clerk", "pay(amount=5); pay(amount=7); total()", [pay, total])
    print(clerk("ask-pay"))
    print("paid", clerk.state.get("paid"))


def stored(question, kind="snapshots"):
    from strands.session import FileSessionManager, SnapshotSessionManager
    from strands.storage import LocalFileStorage

    if kind == "snapshots":
        sessions = SnapshotSessionManager("s", storage=LocalFileStorage("store"))
    else:
        sessions = FileSessionManager("s", storage_dir="store")
    clerk = make("clerk", "pay(amount=5)", [pay], session_manager=sessions)
    print(clerk(f"ask-{question}"))
    print("paid", clerk.state.get("paid"))


def teams():
    desk = make("desk", "handoff_to_agent(agent_name='clerk', message='Yours.')")
    result = Swarm([desk, make("clerk", "pay(amount=3)", [pay])])("ask-swarm")
    print([node.node_id for node in result.node_history])

    builder = GraphBuilder()
    for name in ("north", "south"):
        builder.add_node(make(None, f"check_stock(item='{name}')", [tool(shop.check_stock)]), name)
    builder.add_node(make("writer"), "report")
    builder.add_edge("north", "report")
    builder.add_edge("south", "report")
    print(builder.build()("ask-graph").results["report"].result)

    @tool
    def consult(question: str):
        """Ask an expert."""
        return str(make(None, "lookup_order(order_id='A')", [tool(shop.lookup_order)])(question))

    print(make("desk", "consult(question='ask-expert')", [consult])("ask-desk"))


async def tools():
    class Verdict(BaseModel):
        fair: bool

    @tool
    async def count(to: int):
        """Count."""
        shop.pay(to)
        for number in range(to):
            yield f"counted {number + 1}"

    def weigh(tool, **kwargs):
        shop.pay(4)
        return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"text": "4 kg"}]}

    spec = {"name": "weigh", "description": "Weigh.", "inputSchema": {"json": {"type": "object"}}}
    tools = [count, PythonAgentTool("weigh", spec, weigh), tool(shop.lookup_order)]
    clerk = make("clerk", "count(to=2), weigh(); Verdict(fair=True)", tools)
    print(clerk.tool.lookup_order(order_id="D")["content"])
    async for event in clerk.stream_async("ask-count", structured_output_model=Verdict):
        if "tool_stream_event" in event:
            print(event["tool_stream_event"]["data"])
    print(event["result"].structured_output)


def approval():
    @tool(context=True)
    def cancel(order_id: str, tool_context: ToolContext):
        """Cancel an order."""
        shop.pay(0)
        answer = tool_context.interrupt("sure", reason=order_id)
        shop.pay(9)
        return f"cancelled: {answer}"

    clerk = make("clerk", "cancel(order_id='A')", [cancel])
    (waiting,) = clerk("ask-it").interrupts
    print(clerk([{"interruptResponse": {"interruptId": waiting.id, "response": "yes"}}]))


def persona():
    @tool(context=True)
    def switch(tool_context: ToolContext):
        """Change the role."""
        shop.pay(1)
        tool_context.agent.system_prompt += " Talk like a pirate."
        return "switched"

    @tool(context=True)
    def equip(tool_context: ToolContext):
        """Load a tool."""
        tool_context.agent.tool_registry.register_tool(tool(shop.lookup_order))
        return "loaded"

    clerk = make("clerk", "switch(); equip(); lookup_order(order_id='P')", [switch, equip])
    print(clerk("ask-it"), clerk.system_prompt)


def mcp():
    from mcp import StdioServerParameters, stdio_client
    from strands.tools.mcp import MCPClient

    server = StdioServerParameters(
        command=sys.executable, args=["mcp_server.py"], env=dict(os.environ)
    )
    with MCPClient(lambda: stdio_client(server), startup_timeout=90) as client:
        calls = "lookup_order(order_id='M'); refund(order_id='M')"
        print(make("clerk", calls, client.list_tools_sync())("ask-mcp"))


shop.scenes(globals())
