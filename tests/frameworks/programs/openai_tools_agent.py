import asyncio

import shop
from openai import AsyncOpenAI, OpenAI
from openai.lib import responses_tool_runner as runners

FRAMEWORK = {"title": "OpenAI's tool runner", "distribution": "openai", "env": "sdks"}


def tool(name, parameter):
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
    return {"type": "function", "name": name, "parameters": schema, "strict": False}


def registered(function, parameter):
    return runners.RegisteredFunction(
        tool(function.__name__, parameter), lambda given: function(given[parameter])
    )


def params(system, question):
    return {"model": "gpt-4o-mini", "instructions": system, "input": question}


def researcher(input):
    runner = runners.ResponsesToolRunner(functions=[registered(shop.check_stock, "item")])
    return runner.run(OpenAI(), params(shop.RESEARCHER, input), max_steps=9).output_text


def ask(question):
    def support():
        functions = [registered(each, "order_id") for each in (shop.lookup_order, shop.refund)]
        runner = runners.ResponsesToolRunner(
            functions=[*functions, registered(researcher, "input")]
        )
        return runner.run(OpenAI(), params(shop.SUPPORT, question), max_steps=9).output_text

    try:
        return support()
    except runners.ToolRunnerError as error:  # Its own message hides the tool's.
        raise error.__context__ from None


def registered_async(function):
    async def execute(given):
        return function(given["order_id"])

    return runners.AsyncRegisteredFunction(tool(function.__name__, "order_id"), execute)


async def support(question):
    functions = list(map(registered_async, (shop.lookup_order, shop.refund)))
    runner = runners.AsyncResponsesToolRunner(functions=functions)
    async with AsyncOpenAI() as client:
        done = await runner.run(client, params(shop.SUPPORT, question), max_steps=9, stream=True)
    return done.output_text


shop.main(ask, lambda question: asyncio.run(support(question)))
