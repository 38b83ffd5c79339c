"""What MLflow's and Langfuse's SDKs write, and what a trace has beside its calls."""

import json

import pytest
from importers.sessions import Claude, text
from importers.test_files import survives_damage
from importers.test_spans import assert_is_the_exchange, current, openinference
from traces import (
    FILES,
    MESSAGES,
    TOOL,
    TRACE,
    model_attributes,
    otlp,
    otlp_span,
    request,
    response,
)

from playhead.archive.store import Archive
from playhead.inspector.failures import marks_of
from playhead.inspector.view import RunView
from playhead.workspace.location import Workspace


def by_langfuse(turn):
    said = {
        "type": "generation",
        "input": {"messages": MESSAGES[:turn], "tools": [TOOL]},
        "output": MESSAGES[turn],
        "model.name": "gpt-4o",
        "model.parameters": {"temperature": 0.5, "max_tokens": "Infinity"},
        "usage_details": response(turn)["usage"],
    }
    return {f"langfuse.observation.{key}": value for key, value in said.items()}


def by_mlflow(kind, given, output):
    said = {"spanType": kind, "spanInputs": given, "spanOutputs": output}
    return {f"mlflow.{key}": json.dumps(value) for key, value in said.items()}


LANGFUSE_SDK = otlp(
    otlp_span(1, {"langfuse.observation.output": "Snow!", "langfuse.trace.name": "guide"}),
    *(otlp_span(turn, by_langfuse(turn), 1) for turn in (2, 4)),
)
_MLFLOW = [
    by_mlflow("AGENT", {"city": "Tromsø"}, "Snow!"),
    by_mlflow("CHAT_MODEL", request(2), response(2)),
    by_mlflow("TOOL", {"city": "Tromsø"}, "snow"),
    by_mlflow("CHAT_MODEL", request(4), response(4)),
]
_NAMED = list(enumerate(zip(("guide", "chat", "weather", "chat"), _MLFLOW, strict=True), 1))
MLFLOW_SDK = otlp(*(otlp_span(n, said, n > 1, name=name) for n, (name, said) in _NAMED))
MLFLOW_TRACE = {
    "info": {
        "tags": {"stage": "beta", "mlflow.traceName": "guide"},
        "assessments": [
            {"assessment_name": "right", "feedback": {"value": False}, "rationale": "It rains."},
            {"assessment_name": "right", "feedback": {"value": True}, "valid": False},
            {"assessment_name": "useful", "feedback": {"value": 1}, "span_id": f"{3:016x}"},
        ],
    },
    "data": {
        "spans": [
            {"trace_id": TRACE, "span_id": n, "parent_span_id": int(n > 1), "name": name}
            | {"start_time_unix_nano": 17 * 10**17 + n * 10**9, "attributes": said}
            for n, (name, said) in _NAMED
        ]
    },
}


@pytest.mark.parametrize("document", [LANGFUSE_SDK, MLFLOW_SDK, MLFLOW_TRACE])
def test_a_vendors_own_spans_keep_what_a_fork_needs(imported, document):
    (run,) = imported(document)

    assert_is_the_exchange(run)
    assert (run.run.name, run.run.result, run.steps[0].detail.value) == ("guide", "Snow!", "Snow!")
    assert survives_damage(imported, document, 40) > 20


def test_a_score_is_a_label_and_no_sign_of_failure(imported, tmp_path):
    archive = Archive.open(Workspace(str(tmp_path / "runs")))
    archive.add(imported(MLFLOW_TRACE)[0].recording)
    run = RunView.load(archive, TRACE)

    assert run.run.labels == {"right": False, "right.comment": "It rains."}
    assert run.step_labels == {run.step("tool:weather").id: {"useful": 1}}
    assert (run.run.tags, marks_of(run)) == ({"stage": "beta"}, [])


@pytest.mark.parametrize("observations", [FILES["langfuse"]["observations"], []])
def test_a_langfuse_trace_keeps_its_own_input_output_and_scores(imported, observations):
    scores = [
        {"name": "tone", "value": 0, "stringValue": "curt", "comment": "Too short."},
        {"name": "tone", "value": 1, "stringValue": "True", "dataType": "BOOLEAN"},
    ]
    own = {"input": {"city": "Tromsø"}, "output": '"Snow!"', "comments": [{"content": "See this."}]}
    (run,) = imported(FILES["langfuse"] | own | {"scores": scores, "observations": observations})

    (top,) = run.children(None)
    assert (top.detail.asked, top.detail.value, run.run.result) == (own["input"], "Snow!", "Snow!")
    assert run.run.labels == {
        "tone": "curt",
        "tone.comment": "Too short.",
        "tone.2": True,
        "comment": "See this.",
    }


def test_langfuse_rows_keep_the_traces_name_and_every_kind_of_cache_write(imported):
    counts = {
        "input": 1,
        "input_cache_creation_5m": 20,
        "input_cache_creation_1h": 300,
        "output": 2,
    }
    row = FILES["langfuse, as rows"]["data"][0] | {"traceName": "guide", "usageDetails": counts}
    (run,) = imported(row)

    usage = run.usage(run.steps[0])
    assert (run.run.name, usage.input_tokens, usage.cache_write_tokens) == ("guide", 321, 320)


@pytest.mark.parametrize(("kind", "dollars"), [("5m", 0.375), ("1h", 0.6)])
def test_a_write_to_the_cache_has_the_price_of_its_duration(imported, kind, dollars):
    counts = {"input": 0, "output": 0, f"input_cache_creation_{kind}": 100_000, "total": 100_000}
    row = FILES["langfuse, as rows"]["data"][0] | {"model": "claude-sonnet-4-5"}
    lines = Claude()
    lines.reply("a", text("Hi"))
    lines[0]["message"]["usage"] = {
        "input_tokens": 0,
        "output_tokens": 0,
        "cache_creation_input_tokens": 100_000,
        "cache_creation": {f"ephemeral_{kind}_input_tokens": 100_000},
    }

    assert imported(row | {"usageDetails": counts})[0].cost_usd == pytest.approx(dollars)
    assert imported(*lines)[0].cost_usd == pytest.approx(dollars)


def test_a_model_with_no_known_price_costs_what_the_trace_says(imported):
    step = {"source": "agent", "message": "Hi", "metrics": {"cost_usd": 0.25}}
    row = FILES["langfuse, as rows"]["data"][0] | {"model": "our-own", "totalCost": 0.25}
    documents = ({"schema_version": "ATIF-v1.8", "steps": [step]}, row)

    assert [imported(each)[0].cost_usd for each in documents] == [0.25, 0.25]


def test_a_call_keeps_an_input_that_is_no_prompt_and_an_error_that_is_only_a_level(imported):
    said = {"type": "generation", "input": {"city": "Tromsø"}, "level": "ERROR"}
    said |= {"status_message": "No luck."}
    (run,) = imported(otlp(otlp_span(1, {f"langfuse.observation.{k}": v for k, v in said.items()})))

    assert run.steps[0].extra["attributes"]["input"] == {"city": "Tromsø"}
    assert run.steps[0].error.message == "No luck."


def test_a_span_around_a_loop_of_calls_keeps_the_answer_and_the_tokens(imported):
    bare = {"openinference.span.kind": "LLM"}
    outer = {"input.value": "Weather?", "output.value": "Snow!", "llm.token_count.prompt": 50}
    spans = [otlp_span(1, bare | outer), otlp_span(2, bare, 1), otlp_span(3, bare, 1)]
    (run,) = imported(otlp(*spans))

    top = run.steps[0]
    assert (top.kind, top.detail.asked, top.detail.value) == (
        "span",
        {"input": "Weather?"},
        "Snow!",
    )
    assert (run.output, run.input_tokens) == ("Snow!", 50)


def agent_span(asked, said):
    own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "gpt-4o"}
    own |= {"gen_ai.usage.input_tokens": 60, "gen_ai.usage.output_tokens": 6}
    own |= {"gen_ai.input.messages": asked, "gen_ai.output.messages": said}
    return otlp_span(1, own, endTimeUnixNano=otlp_span(9, {})["endTimeUnixNano"])


@pytest.mark.parametrize("start", [0, 2], ids=["the whole conversation", "only what is new"])
@pytest.mark.parametrize("tools", [[], [otlp_span(3, {"gen_ai.tool.name": "weather"}, 1)]], ids=len)
def test_an_agent_span_with_no_model_span_gives_model_steps(imported, start, tools):
    (run,) = imported(otlp(agent_span(MESSAGES[:2], MESSAGES[start:]), *tools))

    first, second = run.model_steps
    assert [step.kind for step in run.steps] == ["agent", "model", "tool", "model"]
    assert run.step("tool:weather").detail.asked_by == first.id
    assert [len(run.prompt(step).messages) for step in (first, second)] == [2, 4]
    assert (run.output, run.input_tokens, run.output_tokens) == ("It snows.", 60, 6)
    assert "The tokens of 2 model calls are known only in total" in run.run.problems[-1]


@pytest.mark.parametrize("parent", [1, 77], ids=["inside it", "with a parent that is lost"])
def test_an_agent_span_adds_nothing_to_the_model_spans_that_it_has(imported, parent):
    calls = (otlp_span(turn, model_attributes(turn), parent) for turn in (2, 4))
    (run,) = imported(otlp(agent_span(MESSAGES[:2], MESSAGES[2:]), *calls))

    assert (len(run.model_steps), run.input_tokens) == (2, 60)


def without_its_start(span):
    lost = ("openinference.", "llm.input_messages.0.", "llm.input_messages.1.message.role")
    return span | {"attributes": [a for a in span["attributes"] if not a["key"].startswith(lost)]}


@pytest.mark.parametrize(
    "span", [current(4) | {"droppedAttributesCount": 3}, without_its_start(openinference(4))]
)
def test_a_span_with_dropped_attributes_says_that_its_prompt_is_cut(imported, span):
    (run,) = imported(otlp(span))

    assert "history" in run.steps[0].extra["lacks"] and run.output == "It snows."
    assert any("The prompt of 1 of 1 model calls is cut" in each for each in run.run.problems)
