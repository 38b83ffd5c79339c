"""An agent as it runs in production: the OpenAI SDK, traced by OpenInference, with no Playhead."""

import json
import os

from chat import touch_world
from openai import OpenAI
from openinference.instrumentation import OITracer, TraceConfig
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

traces = TracerProvider()
if "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" in os.environ:
    traces.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=traces)
tracer = OITracer(traces.get_tracer("shop"), TraceConfig())


@tracer.tool
def lookup(order: str, verbose: bool = False) -> dict:
    touch_world("lookup")
    return {"order": order, "status": "lost", "note": "très tard"}


def refund(amount: int) -> int:  # With no span, as most tools are.
    touch_world("refund")
    return amount


@tracer.agent
def support(question: str) -> str:
    client, functions = OpenAI(), {"lookup": lookup, "refund": refund}
    tools = [{"type": "function", "function": {"name": name}} for name in functions]
    messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = functions[call.function.name](**json.loads(call.function.arguments))
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
            )


print(support("Where is A-17?"))
