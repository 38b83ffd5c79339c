"""The support agent on each other provider's own client, chosen by the first argument."""

import asyncio
import json
import os
import sys

from chat import touch_world

BASE, QUESTION = os.environ["PROVIDER"], "Order A-17 never came."
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
FUNCTION = {"name": "lookup_order", "description": "Look it up", "parameters": SCHEMA}


def lookup_order(order_id):
    touch_world(order_id)
    return {"status": "lost"}


async def google(client):
    config = {"tools": [{"function_declarations": [FUNCTION]}]}
    contents = [{"role": "user", "parts": [{"text": QUESTION}]}]
    while True:
        request = {"model": "gemini-2.5-flash", "contents": contents, "config": config}
        chunks = [c async for c in await client.aio.models.generate_content_stream(**request)]
        parts = [part for chunk in chunks for part in chunk.parts or ()]
        asked = [part.function_call for part in parts if part.function_call]
        if not asked:
            await client.aio.aclose()
            return "".join(part.text or "" for part in parts)
        result = {"name": asked[0].name, "response": lookup_order(**asked[0].args)}
        contents.append({"role": "model", "parts": parts})
        contents.append({"role": "user", "parts": [{"function_response": result}]})


async def gemini():  # Over aiohttp, since that is installed.
    from google import genai

    return await google(genai.Client(http_options={"base_url": BASE}))


async def vertex():
    from google import genai

    place = {"project": "shop", "location": "us-central1"}
    return await google(genai.Client(vertexai=True, **place, http_options={"base_url": BASE}))


async def bedrock():
    import boto3

    client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=BASE)
    spec = {"toolSpec": {"name": "lookup_order", "inputSchema": {"json": SCHEMA}}}
    request = {"modelId": "us.amazon.nova-pro-v1:0", "toolConfig": {"tools": [spec]}}
    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    messages.append(client.converse(**request, messages=messages)["output"]["message"])
    use = messages[-1]["content"][-1]["toolUse"]
    result = {"toolUseId": use["toolUseId"], "content": [{"json": lookup_order(**use["input"])}]}
    messages.append({"role": "user", "content": [{"toolResult": result}]})
    events = client.converse_stream(**request, messages=messages)["stream"]
    return "".join(
        e["contentBlockDelta"]["delta"]["text"] for e in events if "contentBlockDelta" in e
    )


async def ollama():
    import ollama

    chat, messages = ollama.Client(BASE).chat, [{"role": "user", "content": QUESTION}]
    tools = [{"type": "function", "function": FUNCTION}]
    messages.append(chat("llama3.2", messages, tools=tools).message)
    result = lookup_order(**messages[-1].tool_calls[0].function.arguments)
    messages.append({"role": "tool", "tool_name": "lookup_order", "content": json.dumps(result)})
    return "".join(part.message.content for part in chat("llama3.2", messages, stream=True))


async def litellm():
    import litellm

    messages = [{"role": "user", "content": QUESTION}]
    tools = [{"type": "function", "function": FUNCTION}]
    request = {"model": "anthropic/claude-sonnet-4-5", "api_base": BASE, "tools": tools}
    messages.append(litellm.completion(**request, messages=messages).choices[0].message)
    call = messages[-1].tool_calls[0]
    result = json.dumps(lookup_order(**json.loads(call.function.arguments)))
    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    chunks = await litellm.acompletion(**request, messages=messages, stream=True)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])


print(asyncio.run(globals()[sys.argv[1]]()))
