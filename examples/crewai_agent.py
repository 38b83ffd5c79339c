"""A support agent on CrewAI. It needs crewai."""

from crewai import Agent, Crew, Task
from crewai.tools import tool


@tool
def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


@tool
def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    role="support",
    goal="Refund an order only if it is lost.",
    backstory="You help the customers of a shop.",
    llm="gpt-5.4-mini",
    tools=[lookup_order, refund],
)
task = Task(description="Order A-17 never came.", expected_output="A reply.", agent=support)
print(Crew(agents=[support], tasks=[task]).kickoff())
