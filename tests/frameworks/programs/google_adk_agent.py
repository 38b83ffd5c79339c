import asyncio
import os

import shop
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types

FRAMEWORK = {
    "title": "Google ADK",
    "distribution": "google-adk",
    "env": "kits",
    "model": "gemini-2.5-pro",
    "delegate": ("researcher", {"request": "Please handle case-research."}),
}

os.environ.update(GOOGLE_API_KEY="not-a-key", GOOGLE_GEMINI_BASE_URL=os.environ["PROVIDER"])
MODEL = "gemini-2.5-flash"
researcher = Agent(
    name="researcher", model=MODEL, instruction=shop.RESEARCHER, tools=[shop.check_stock]
)
support = Agent(
    name="support",
    model=MODEL,
    instruction=shop.SUPPORT,
    tools=[shop.lookup_order, shop.refund, AgentTool(researcher)],
)


async def ask(question, mode):
    runner = InMemoryRunner(agent=support)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    events = runner.run_async(
        user_id="u",
        session_id=session.id,
        new_message=types.UserContent(question),
        run_config=RunConfig(streaming_mode=mode),
    )
    return [event async for event in events][-1].content.parts[0].text


loop = asyncio.new_event_loop()
shop.main(
    lambda question: loop.run_until_complete(ask(question, StreamingMode.NONE)),
    lambda question: loop.run_until_complete(ask(question, StreamingMode.SSE)),
)
