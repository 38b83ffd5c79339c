"""One conversation, as each provider's format writes it."""

import json

from playhead.dialects import neutral_request, read_prompt
from playhead.model.http import Body, Request, Response

PNG = "iVBORw0KGgo+/w=="
DATA_URL = f"data:image/png;base64,{PNG}"
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
TOOL = {"name": "lookup", "description": "Find an order."}
SYSTEM, QUESTION = "Be brief.", "Où est ma commande ?"
RESULTS = ['{"status": "lost"}', '{"status": "sent"}']
CALLS = [("a", {"id": 1}), ("b", {"id": 2})]
ANSWERS = list(zip("ab", RESULTS, strict=True))

BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/m"
VERTEX = "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers"
URLS = {
    "openai_chat": "https://api.openai.com/v1/chat/completions",
    "openai_responses": "https://api.openai.com/v1/responses",
    "openai_completions": "https://api.openai.com/v1/completions",
    "embeddings": "https://api.openai.com/v1/embeddings",
    "anthropic_messages": "https://api.anthropic.com/v1/messages",
    "vertex_anthropic": f"{VERTEX}/anthropic/models/m:rawPredict",
    "bedrock_invoke_anthropic": f"{BEDROCK}/invoke",
    "bedrock_converse": f"{BEDROCK}/converse",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent",
    "bedrock_invoke_nova": f"{BEDROCK}/invoke",
    "bedrock_invoke_chat": f"{BEDROCK}/invoke",
    "gemini_interactions": "https://generativelanguage.googleapis.com/v1beta/interactions",
    "ollama": "http://127.0.0.1:11434/api/chat",
}

_ANTHROPIC = {
    "max_tokens": 100,
    "temperature": 0.5,
    "system": [{"type": "text", "text": SYSTEM}],
    "messages": [
        {
            "role": "user",
            "content": [
                {"type": "text", "text": QUESTION},
                {
                    "type": "image",
                    "source": {"type": "base64", "media_type": "image/png", "data": PNG},
                },
            ],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "tool_use", "id": i, "name": "lookup", "input": a} for i, a in CALLS
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": i, "content": r} for i, r in ANSWERS
            ],
        },
    ],
    "tools": [{**TOOL, "input_schema": SCHEMA}],
    "tool_choice": {"type": "tool", "name": "lookup"},
}
BODIES = {
    "openai_chat": {
        "model": "m",
        "max_tokens": 100,
        "temperature": 0.5,
        "messages": [
            {"role": "system", "content": SYSTEM},
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": QUESTION},
                    {"type": "image_url", "image_url": {"url": DATA_URL}},
                ],
            },
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [
                    {
                        "id": i,
                        "type": "function",
                        "function": {"name": "lookup", "arguments": json.dumps(a)},
                    }
                    for i, a in CALLS
                ],
            },
            *({"role": "tool", "tool_call_id": i, "content": r} for i, r in ANSWERS),
        ],
        "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
        "tool_choice": {"type": "function", "function": {"name": "lookup"}},
    },
    "openai_responses": {
        "model": "m",
        "max_output_tokens": 100,
        "temperature": 0.5,
        "instructions": SYSTEM,
        "input": [
            {
                "role": "user",
                "content": [
                    {"type": "input_text", "text": QUESTION},
                    {"type": "input_image", "image_url": DATA_URL},
                ],
            },
            *(
                {
                    "type": "function_call",
                    "call_id": i,
                    "name": "lookup",
                    "arguments": json.dumps(a),
                }
                for i, a in CALLS
            ),
            *({"type": "function_call_output", "call_id": i, "output": r} for i, r in ANSWERS),
        ],
        "tools": [{"type": "function", **TOOL, "parameters": SCHEMA}],
        "tool_choice": {"type": "function", "name": "lookup"},
    },
    "anthropic_messages": {"model": "m", **_ANTHROPIC},
    "vertex_anthropic": {"anthropic_version": "vertex-2023-10-16", **_ANTHROPIC},
    "bedrock_invoke_anthropic": {"anthropic_version": "bedrock-2023-05-31", **_ANTHROPIC},
    "bedrock_converse": {
        "system": [{"text": SYSTEM}],
        "inferenceConfig": {"maxTokens": 100, "temperature": 0.5},
        "messages": [
            {
                "role": "user",
                "content": [
                    {"text": QUESTION},
                    {"image": {"format": "png", "source": {"bytes": PNG}}},
                ],
            },
            {
                "role": "assistant",
                "content": [
                    {"toolUse": {"toolUseId": i, "name": "lookup", "input": a}} for i, a in CALLS
                ],
            },
            {
                "role": "user",
                "content": [
                    {"toolResult": {"toolUseId": i, "content": [{"text": r}]}} for i, r in ANSWERS
                ],
            },
        ],
        "toolConfig": {
            "tools": [{"toolSpec": {**TOOL, "inputSchema": {"json": SCHEMA}}}],
            "toolChoice": {"tool": {"name": "lookup"}},
        },
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": SYSTEM}]},
        "generationConfig": {"maxOutputTokens": 100, "temperature": 0.5},
        "contents": [
            {
                "role": "user",
                "parts": [
                    {"text": QUESTION},
                    {"inline_data": {"mime_type": "image/png", "data": "iVBORw0KGgo-_w=="}},
                ],
            },
            {
                "role": "model",
                "parts": [{"functionCall": {"name": "lookup", "args": a}} for _, a in CALLS],
            },
            {
                "role": "user",
                "parts": [
                    {"functionResponse": {"name": "lookup", "response": json.loads(r)}}
                    for r in RESULTS
                ],
            },
        ],
        "tools": [{"functionDeclarations": [{**TOOL, "parameters_json_schema": SCHEMA}]}],
        "toolConfig": {
            "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["lookup"]}
        },
    },
    "ollama": {
        "model": "m",
        "stream": False,
        "options": {"num_predict": 100, "temperature": 0.5},
        "messages": [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": QUESTION, "images": [PNG]},
            {
                "role": "assistant",
                "tool_calls": [{"function": {"name": "lookup", "arguments": a}} for _, a in CALLS],
            },
            *({"role": "tool", "tool_name": "lookup", "content": r} for r in RESULTS),
        ],
        "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
    },
}
BODIES["bedrock_invoke_nova"] = BODIES["bedrock_converse"]
BODIES["bedrock_invoke_chat"] = BODIES["openai_chat"]
BODIES["gemini_interactions"] = {
    "model": "m",
    "system_instruction": SYSTEM,
    "generation_config": {
        "max_output_tokens": 100,
        "temperature": 0.5,
        "tool_choice": {"allowed_tools": {"mode": "any", "tools": ["lookup"]}},
    },
    "input": [
        {
            "type": "user_input",
            "content": [
                {"type": "text", "text": QUESTION},
                {"type": "image", "mime_type": "image/png", "data": PNG},
            ],
        },
        *({"type": "function_call", "id": i, "name": "lookup", "arguments": a} for i, a in CALLS),
        *({"type": "function_result", "call_id": i, "result": r} for i, r in ANSWERS),
    ],
    "tools": [{"type": "function", **TOOL, "parameters": SCHEMA}],
}
CHATS = [*BODIES, "neutral"]


def request(dialect, body, url=None):
    data = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
    return Request(url=url or URLS[dialect], body=Body(data), dialect=dialect)


def response(body, status=200):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Response(status=status, body=Body(data))


def conversation(dialect, **fields):
    if dialect == "neutral":
        return neutral_request(read_prompt(conversation("openai_chat", **fields)))
    return request(dialect, {**BODIES[dialect], **fields})


def fields_of(message):
    return json.loads(message.body.read())


def parts_of(prompt, kind):
    return [part for m in prompt.messages for part in m.parts if isinstance(part, kind)]
