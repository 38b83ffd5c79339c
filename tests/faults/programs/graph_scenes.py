"""A framework's agent, for the hooks of its adapters and of its saved state."""

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode


@tool
def refund(amount: int) -> str:
    """Pay back."""
    print("refunding", amount)
    return "refunded"


def plan(state):
    return {"messages": [AIMessage("", tool_calls=[{"id": "c", "name": "refund", "args": ARGS}])]}


ARGS = {"amount": 5}
graph = StateGraph(MessagesState).add_node(plan).add_node(ToolNode([refund]))
agent = graph.add_edge(START, "plan").add_edge("plan", "tools").compile(InMemorySaver())


def graph_with_a_tool():
    state = agent.invoke({"messages": ["Hello."]}, {"configurable": {"thread_id": "t"}})
    print(state["messages"][-1].content)


SCENES = {"graph_with_a_tool": graph_with_a_tool}
