import shop
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.team import Team

FRAMEWORK = {
    "title": "Agno",
    "distribution": "agno",
    "env": "kits",
    "delegate": (
        "delegate_task_to_member",
        {"member_id": "researcher", "task": "Please handle case-research."},
    ),
}

model = OpenAIChat(id="gpt-4o-mini")
researcher = Agent(
    name="researcher", model=model, instructions=shop.RESEARCHER, tools=[shop.check_stock]
)
support = Team(
    name="support",
    model=model,
    instructions=shop.SUPPORT,
    members=[researcher],
    tools=[shop.lookup_order, shop.refund],
)

shop.main(
    lambda question: support.run(question).content,
    lambda question: "".join(event.content or "" for event in support.run(question, stream=True)),
)
