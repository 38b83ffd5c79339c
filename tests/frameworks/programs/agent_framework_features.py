import os
import sys

import agent_framework as af
import shop
from agent_framework import Agent, FunctionInvocationContext, Message, WorkflowContext
from agent_framework.openai import OpenAIChatCompletionClient


def make(name, calls="", tools=(), **more):
    client = OpenAIChatCompletionClient(model="gpt-4o-mini")
    instructions = shop.plan(calls) if calls else "Answer."
    return Agent(client, instructions, name=name, tools=list(tools), **more)


def pay(amount: int, context: FunctionInvocationContext):
    """Pay."""
    shop.pay(amount)
    context.session.state["paid"] = context.session.state.get("paid", 0) + amount
    return "sent"


async def total(context: FunctionInvocationContext):
    """Tell the total."""
    return f"total {context.session.state.get('paid', 0)}"


async def state():
    clerk = make("clerk", "pay(amount=5); pay(amount=7); total()", [pay, total])
    session = clerk.create_session()
    print(await clerk.run("ask-pay", session=session))
    print("paid", session.state.get("paid"))


async def stored(question, kind="sessions"):
    history = [af.FileHistoryProvider("store")] if kind == "history" else []
    clerk = make("clerk", "pay(amount=5)", [pay], context_providers=history)
    store = af.FileSessionStore("store")
    session = await store.get("s") or clerk.create_session(session_id="s")
    print(await clerk.run(f"ask-{question}", session=session))
    await store.set("s", session)
    print("paid", (await store.get("s")).state.get("paid"))


async def teams():
    from agent_framework.orchestrations import ConcurrentBuilder, HandoffBuilder

    kept = {"require_per_service_call_history_persistence": True}
    desk = make("desk", "handoff_to_clerk()", **kept)
    clerk = make("clerk", "lookup_order(order_id='A')", [shop.lookup_order], **kept)
    flow = HandoffBuilder(name="support", participants=[desk, clerk]).with_start_agent(desk).build()
    print([str(output) for output in (await flow.run("ask-hand")).get_outputs()])

    both = [
        make(name, f"check_stock(item='{name}')", [shop.check_stock]) for name in ("north", "south")
    ]
    result = await ConcurrentBuilder(participants=both).build().run("ask-both")
    print(sorted(message.text for message in result.get_outputs()[0].messages))

    @af.executor
    async def tidy(text: str, context: WorkflowContext[str]):
        await context.send_message(text.strip())

    flow = af.WorkflowBuilder(start_executor=tidy).add_edge(tidy, make("writer")).build()
    async for event in flow.run(" ask-flow ", stream=True):
        if event.type == "output":
            print(event.data, end="")
    print()


async def tools():
    @af.tool(max_invocations=1)
    async def count(to: int):
        """Count."""
        shop.pay(to)
        return {"counted": to}

    async def logged(context, call_next):
        await call_next()
        print("called", context.function.name)

    clerk = make(
        "clerk", "count(to=2); count(to=3)", [count], middleware=[af.function_middleware(logged)]
    )
    print(await clerk.run("ask-count", stream=True).get_final_response())


async def approval():
    guarded = af.tool(shop.refund, approval_mode="always_require")
    clerk = make("clerk", "refund(order_id='A')", [guarded])
    session = clerk.create_session()
    (waiting,) = (await clerk.run("ask-it", session=session)).user_input_requests
    answer = Message("user", [waiting.to_function_approval_response(True)])
    print(await clerk.run(answer, session=session))


async def contents():
    def receipt():
        """Pay, and show the receipt."""
        shop.pay(2)
        return [af.Content.from_text("paid"), af.Content.from_data(b"\x89PNG", "image/png")]

    def note():
        """Pay, and say so."""
        shop.pay(3)
        return af.Content.from_text("noted")

    answer = await make("clerk", "receipt(); note()", [receipt, note]).run("ask-it")
    print(answer, [item.uri for item in answer.messages[1].contents[0].items])


async def mcp():
    server = af.MCPStdioTool("shop", sys.executable, args=["mcp_server.py"], env=dict(os.environ))
    async with server:
        clerk = make("clerk", "lookup_order(order_id='M'); refund(order_id='M')", [server])
        print(await clerk.run("ask-mcp"))


shop.scenes(globals())
