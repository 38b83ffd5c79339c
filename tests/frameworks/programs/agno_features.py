import os
import sys

import shop
from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.openai import OpenAIChat
from agno.run import RunContext
from agno.team import Team
from agno.tools import Toolkit, tool
from agno.workflow import Parallel, Step, StepOutput, Workflow


def make(name, calls="", tools=(), kind=Agent, **more):
    instructions = shop.plan(calls) if calls else "Answer."
    model = OpenAIChat(id="gpt-4o-mini")
    return kind(name=name, model=model, instructions=instructions, tools=list(tools), **more)


def pay(run_context: RunContext, amount: int):
    """Pay."""
    shop.pay(amount)
    run_context.session_state["paid"] = run_context.session_state.get("paid", 0) + amount
    return "sent"


def total(run_context: RunContext):
    """Tell the total."""
    return f"total {run_context.session_state.get('paid', 0)}"


def state():
    calls = "pay(amount=5); pay(amount=7); total()"
    clerk = make("clerk", calls, [pay, total], db=InMemoryDb(), add_datetime_to_context=True)
    print(clerk.run("ask-pay").content)
    print("paid", clerk.get_session_state().get("paid"))


async def stored(question, kind="sqlite"):
    from agno.db.json import JsonDb
    from agno.db.sqlite import AsyncSqliteDb, SqliteDb

    kinds = {"sqlite": SqliteDb, "async": AsyncSqliteDb}
    db = kinds[kind](db_file="store.db") if kind in kinds else JsonDb(db_path="store")
    clerk = make(
        "clerk", "pay(amount=5)", [pay], db=db, session_id="s", add_history_to_context=True
    )
    print((await clerk.arun(f"ask-{question}")).content)
    print("paid", (await clerk.aget_session_state()).get("paid"))
    if kind == "async":
        await db.close()


async def teams():
    clerk = make("clerk", "pay(amount=3)", [pay])
    calls = "delegate_task_to_member(member_id='clerk', task='ask-clerk')"
    desk = make(
        "desk", calls, kind=Team, members=[clerk], session_state={"paid": 1}, db=InMemoryDb()
    )
    print("".join([event.content or "" async for event in desk.arun("ask-team", stream=True)]))
    print("paid", desk.get_session_state()["paid"])

    def tidy(step_input):
        return StepOutput(content=step_input.input.strip())

    both = [
        make(name, f"check_stock(item='{name}')", [shop.check_stock]) for name in ("north", "south")
    ]
    steps = [tidy, Parallel(*both, name="gather"), Step(name="write up", agent=make("writer"))]
    print(Workflow(name="report", steps=steps).run(" ask-flow ").content)


def tools():
    from agno.db.sqlite import SqliteDb

    class Counter(Toolkit):
        def __init__(self):
            super().__init__(name="counter", tools=[self.count])

        def count(self, run_context: RunContext, to: int):
            """Count."""
            shop.pay(to)
            for number in range(to):
                run_context.session_state["counted"] = number + 1
                yield f"counted {number + 1}. "

    def logged(function_name, function_call, arguments):
        print("calling", function_name)
        return function_call(**arguments)

    task = "ask-note PLAN add_memory(memory=\\x27Likes tea.\\x27) \\x45ND"
    clerk = make(
        "clerk",
        f"count(to=2); update_user_memory(task='{task}')",
        [Counter()],
        tool_hooks=[logged],
        db=SqliteDb(db_file="memories.db"),
        enable_agentic_memory=True,
        user_id="u",
    )
    print(clerk.run("ask-count").content)
    print(
        clerk.get_session_state()["counted"], [each.memory for each in clerk.get_user_memories("u")]
    )


def approval():
    from agno.db.sqlite import SqliteDb

    guarded = tool(requires_confirmation=True)(shop.refund)
    clerk = make("clerk", "refund(order_id='A')", [guarded], db=SqliteDb(db_file="runs.db"))
    paused = clerk.run("ask-it")
    for each in paused.active_requirements:
        each.confirm()
    print(clerk.continue_run(run_id=paused.run_id, requirements=paused.requirements).content)


def ids():
    shown = {"add_session_state_to_context": True, "add_datetime_to_context": True}
    clerk = make("clerk", "get_chat_history()", db=InMemoryDb(), read_chat_history=True, **shown)
    for question in ("ask-one", "ask-two"):
        clerk.run(question)
    calls = "create_task(title='Sweep'); list_tasks(); mark_all_complete(summary='Swept.')"
    print(make("desk", calls, kind=Team, members=[make(None)], mode="tasks").run("ask-it").content)


def cached():
    look_up = tool(cache_results=True, cache_dir="cache")(shop.lookup_order)
    print(make("clerk", "lookup_order(order_id='C')", [look_up]).run("ask-it").content)


async def knowledge():
    from agno.knowledge import Knowledge
    from agno.knowledge.document import Document

    class Vectors:
        def exists(self):
            return True

        def search(self, query, **options):
            return [Document(content=shop.lookup_order("V"), meta_data={"page": 1})]

    def policies(query, num_documents=None):
        return [{"content": shop.lookup_order("R")}]

    calls = "search_knowledge_base(query='refunds')"
    print(make("stored", calls, knowledge=Knowledge(vector_db=Vectors())).run("ask-it").content)
    own = make("own", knowledge_retriever=policies, add_knowledge_to_context=True)
    print((await own.arun("ask-it")).references[0].references)


async def mcp():
    from agno.tools.mcp import MCPTools
    from mcp import StdioServerParameters

    server = StdioServerParameters(
        command=sys.executable, args=["mcp_server.py"], env=dict(os.environ)
    )
    async with MCPTools(server_params=server, timeout_seconds=90) as tools:
        clerk = make("clerk", "lookup_order(order_id='M'); refund(order_id='M')", [tools])
        print((await clerk.arun("ask-mcp")).content)


shop.scenes(globals())
