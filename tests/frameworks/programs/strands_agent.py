import shop
from strands import Agent, tool
from strands.models.openai import OpenAIModel

FRAMEWORK = {"title": "Strands Agents", "distribution": "strands-agents", "env": "kits"}


def make(name, prompt, tools):
    model = OpenAIModel(model_id="gpt-4o-mini")
    return Agent(name=name, model=model, system_prompt=prompt, tools=tools, callback_handler=None)


def ask(question):
    researcher = make("researcher", shop.RESEARCHER, [tool(shop.check_stock)])
    tools = [tool(shop.lookup_order), tool(shop.refund), researcher.as_tool()]
    return str(make("support", shop.SUPPORT, tools)(question)).strip()


shop.main(ask, ask)  # It always streams.
