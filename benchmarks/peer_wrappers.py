"""Runs the workload inside a recorder that is a library: `peer_wrappers.py NAME [OPTIONS...]`."""

import sys

import workload


def vcrpy(record_mode="once"):
    import vcr

    with vcr.use_cassette("run.yaml", record_mode=record_mode):
        workload.run()


def vcrpy_replay():
    vcrpy("none")


def rewind():
    import rewind_agent

    with rewind_agent.session("bench"):
        workload.run()


def rewind_replay():
    import rewind_agent

    with rewind_agent.replay("latest"):
        workload.run()


def openinference():
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    workload.run()


if __name__ == "__main__":
    globals()[sys.argv.pop(1)]()
