import os
import sys

import shop
from google.adk import Event, Workflow
from google.adk.agents import Agent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.runners import InMemoryRunner, Runner
from google.adk.tools import FunctionTool, ToolContext, exit_loop
from google.genai import types

os.environ.update(GOOGLE_API_KEY="not-a-key", GOOGLE_GEMINI_BASE_URL=os.environ["PROVIDER"])
IDS = {"user_id": "u", "session_id": "s"}


def make(name, calls="", tools=(), **more):
    instruction = (shop.plan(calls) if calls else "Answer.") + " Paid: {paid?}"
    return Agent(
        name=name, model="gemini-2.5-flash", instruction=instruction, tools=list(tools), **more
    )


async def turn(runner, *parts):
    runner.auto_create_session = True
    message = types.UserContent(list(parts))
    events = [event async for event in runner.run_async(new_message=message, **IDS)]
    for event in events:
        for part in event.content.parts if event.content else ():
            if part.text:
                print(f"{event.author}: {part.text}")
    return events


async def state_of(runner):
    return (await runner.session_service.get_session(app_name=runner.app_name, **IDS)).state


def pay(amount: int, tool_context: ToolContext):
    """Pay."""
    shop.pay(amount)
    tool_context.state["paid"] = tool_context.state.get("paid", 0) + amount
    return "sent"


async def total(tool_context: ToolContext):
    """Tell the total."""
    return f"total {tool_context.state.get('paid', 0)}"


async def state():
    runner = InMemoryRunner(make("clerk", "pay(amount=5); pay(amount=7); total()", [pay, total]))
    await turn(runner, "ask-pay")
    print("paid", (await state_of(runner)).get("paid"))


async def stored(question, kind="sqlite"):
    from google.adk.errors.already_exists_error import AlreadyExistsError
    from google.adk.sessions import DatabaseSessionService
    from google.adk.sessions.sqlite_session_service import SqliteSessionService

    if kind == "sqlite":
        service = SqliteSessionService("store.db")
    else:
        service = DatabaseSessionService("sqlite+aiosqlite:///store.db")
    try:
        await service.create_session(app_name="shop", state={"user:tier": "gold"}, **IDS)
    except AlreadyExistsError:
        print("it goes on")
    clerk = make("clerk", "pay(amount=5)", [pay])
    runner = Runner(agent=clerk, app_name="shop", session_service=service)
    await turn(runner, f"ask-{question}")
    print("paid", (await state_of(runner)).get("paid"), list(await state_of(runner)))
    await runner.close()


async def teams():
    def escalate(tool_context: ToolContext):
        """Hand over."""
        shop.pay(0)
        tool_context.actions.transfer_to_agent = "manager"

    manager = make("manager")
    clerk = make("clerk", "escalate()", [escalate], sub_agents=[manager])
    desk = make("desk", "transfer_to_agent(agent_name='clerk')", sub_agents=[clerk])
    await turn(InMemoryRunner(desk), "ask-transfer")

    both = [
        make(name, f"check_stock(item='{name}')", [shop.check_stock], output_key=name)
        for name in ("north", "south")
    ]
    review = LoopAgent(name="review", sub_agents=[make("critic", "exit_loop()", [exit_loop])])
    steps = [ParallelAgent(name="gather", sub_agents=both), review]
    await turn(InMemoryRunner(SequentialAgent(name="pipeline", sub_agents=steps)), "ask-all")

    def route(node_input: str):
        return Event(output=node_input.upper())

    edges = [("START", make("triage", "lookup_order(order_id='A')", [shop.lookup_order]), route)]
    events = await turn(InMemoryRunner(node=Workflow(name="flow", edges=edges)), "ask-flow")
    print(events[-1].output)


async def tools():
    async def report(tool_context: ToolContext):
        """Write a report."""
        shop.pay(1)
        return await tool_context.save_artifact("report.txt", types.Part(text="all is well"))

    async def count(to: int):
        """Count."""
        shop.pay(to)
        yield f"counted {to}"

    runner = InMemoryRunner(make("clerk", "report(), count(to=2)", [report, count]))
    await turn(runner, "ask-report")
    found = await runner.artifact_service.load_artifact(
        app_name=runner.app_name, filename="report.txt", **IDS
    )
    print(found.text)


async def approval():
    def cancel(order_id: str, tool_context: ToolContext):
        """Cancel an order."""
        if not tool_context.tool_confirmation:
            shop.pay(0)
            tool_context.request_confirmation(hint="Really?")
            tool_context.actions.skip_summarization = True
            return "waiting"
        shop.pay(9)
        return "cancelled"

    guarded = FunctionTool(shop.refund, require_confirmation=True)
    for calls, tool in (("cancel(order_id='A')", cancel), ("refund(order_id='A')", guarded)):
        runner = InMemoryRunner(make("clerk", calls, [tool]))
        asked = [
            call for event in await turn(runner, "ask-it") for call in event.get_function_calls()
        ]
        answer = types.FunctionResponse(
            id=asked[-1].id, name=asked[-1].name, response={"confirmed": True}
        )
        await turn(runner, types.Part(function_response=answer))


async def mcp():
    from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
    from mcp import StdioServerParameters

    server = StdioServerParameters(
        command=sys.executable, args=["mcp_server.py"], env=dict(os.environ)
    )
    toolset = McpToolset(connection_params=StdioConnectionParams(server_params=server, timeout=90))
    runner = InMemoryRunner(
        make("clerk", "lookup_order(order_id='M'); refund(order_id='M')", [toolset])
    )
    await turn(runner, "ask-mcp")
    await runner.close()


def app():
    from fastapi import FastAPI

    served, runner = FastAPI(), InMemoryRunner(make("clerk", "pay(amount=5)", [pay]))

    @served.post("/ask/{word}")
    async def ask(word: str):
        await turn(runner, f"ask-{word}")
        return await state_of(runner)

    return served


if __name__ == "__main__":
    shop.scenes(globals())
