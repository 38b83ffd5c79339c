"""The costs in the table are worked out by hand, from rates in dollars for a million tokens."""

import json
import random
import sys
from dataclasses import replace
from datetime import datetime, timezone

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from recordings import body, json_response, recording, step

from harness import says
from harness.provider import Raw
from playhead.archive import prices
from playhead.archive.charges import Charge
from playhead.inspector.context import context_window
from playhead.inspector.findings import findings_of
from playhead.inspector.view import RunView
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Usage
from playhead.model.steps import Exchange

AT = 1_798_000_000  # December 2026.
OPENAI, GATEWAY = "https://api.openai.com/v1", "http://127.0.0.1:4000/v1"
BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model"
SONNET = "anthropic.claude-sonnet-4-5-20250929-v1:0"


def exchange(dialect, url, name, answer):
    asked = Request(url=url, body=body({"model": name}), dialect=dialect)
    return Exchange(asked=asked, response=json_response(answer))


def chat(base, name, read=100_000, written=1000, usage=(), **fields):
    counts = {"prompt_tokens": read, "completion_tokens": written, **dict(usage)}
    answer = {"model": name, "usage": counts, **fields}
    return exchange("openai_chat", f"{base}/chat/completions", name, answer)


def streamed(detail):
    event = json.loads(detail.response.body.read()) | {"choices": []}
    data = f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode()
    return replace(detail, response=Response(body=Body(data)))


def responses(name, **fields):
    answer = {"model": name, "usage": tokens(100_000, 1000), **fields}
    return exchange("openai_responses", f"{OPENAI}/responses", name, answer)


def tokens(read, written, **fields):
    return {"input_tokens": read, "output_tokens": written, **fields}


def claude(read, written, name="claude-opus-4-8", **usage):
    answer = {"model": name, "usage": tokens(read, written, **usage)}
    return exchange("anthropic_messages", "https://api.anthropic.com/v1/messages", name, answer)


def gemini(name="gemini-3.5-flash", **usage):
    url = f"https://generativelanguage.googleapis.com/v1beta/models/{name}:generateContent"
    counts = {"promptTokenCount": 100, "candidatesTokenCount": 100, **usage}
    return exchange("gemini", url, None, {"usageMetadata": counts})


def bedrock(name):
    url = f"{BEDROCK}/{name.replace(':', '%3A').replace('/', '%2F')}/converse"
    answer = {"usage": {"inputTokens": 1000, "outputTokens": 100}}
    return exchange("bedrock_converse", url, None, answer)


def view_of(detail):
    return RunView(recording("r1", step("model", "", detail), at=AT))


REASONED = {"completion_tokens_details": {"reasoning_tokens": 5000}}
COMPACTED = [tokens(180_000, 3500, type="compaction"), tokens(2000, 100, type="message")]
FOR_AN_HOUR = {
    "cache_creation_input_tokens": 100_000,
    "cache_creation": {"ephemeral_1h_input_tokens": 100_000, "ephemeral_5m_input_tokens": 0},
}
HAIKU = "claude-haiku-4-5"


def fell_back(written_before):
    declined = tokens(1000, written_before, type="message", model="claude-opus-4-8")
    served = tokens(1000, 100, type="fallback_message", model=HAIKU)
    return claude(1000, 100, HAIKU, iterations=[declined, served])


def grounded(name, *queries):
    candidate = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": queries}}
    counts = {"promptTokenCount": 100, "totalTokenCount": 100}
    answer = {"modelVersion": name, "candidates": [candidate], "usageMetadata": counts}
    return replace(gemini(name), response=json_response(answer))


def claude_by_gateway(read, **details):
    usage = {"cache_creation_input_tokens": 100_000, "cache_read_input_tokens": 2000}
    return chat(GATEWAY, HAIKU, read, 0, usage | {"prompt_tokens_details": details})


# A call, its input and output tokens, and its cost in millionths of a dollar.
PRICED = {
    "Grok's reasoning, counted apart": (
        chat("https://api.x.ai/v1", "grok-4", 100, 10, REASONED),
        (100, 5010, 100 * 3 + 5010 * 15),
    ),
    "the same through a gateway": (
        chat(GATEWAY, "grok-4", 100, 6000, {**REASONED, "total_tokens": 11_100}),
        (100, 11_000, 100 * 3 + 11_000 * 15),
    ),
    "the same through a gateway that has added it in": (
        chat(GATEWAY, "grok-4", 100, 5010, {**REASONED, "total_tokens": 5110}),
        (100, 5010, 100 * 3 + 5010 * 15),
    ),
    "Gemini's reasoning, which only the total has": (
        chat(GATEWAY, "gemini-3.5-flash", 100, 10, {"total_tokens": 1110}),
        (100, 1010, 100 * 1.5 + 1010 * 9),
    ),
    "Gemini's tools": (gemini(toolUsePromptTokenCount=50_000), (50_100, 100, 50_100 * 1.5 + 900)),
    "Gemini's flex tier": (
        gemini("gemini-4-argon", trafficType="ON_DEMAND_FLEX"),
        (100, 100, 100 * 2 + 100 * 10),
    ),
    "an empty reply of Gemini's": (grounded("gemini-3.5-flash"), (100, 0, 150)),
    "Google's searches, by the query": (
        streamed(grounded("gemini-3.5-flash", "tide", "", "moon", "tide")),
        (100, 0, 150 + 2 * 14_000),
    ),
    "Google's searches, by the prompt": (
        grounded("gemini-2.5-flash", "tide", "moon"),
        (100, 0, 30 + 35_000),
    ),
    "Claude's cache through a gateway": (claude_by_gateway(102_010), (102_010, 0, 125_210)),
    "the same, with the writes apart": (claude_by_gateway(2010), (102_010, 0, 125_210)),
    "the same, with both apart": (claude_by_gateway(10), (102_010, 0, 125_210)),
    "the same, for an hour": (
        claude_by_gateway(102_010, cache_creation_token_details=FOR_AN_HOUR["cache_creation"]),
        (102_010, 0, 200_210),
    ),
    "Kimi's cache": (
        chat("https://api.moonshot.ai/v1", "kimi-k2-0905-preview", 1000, 0, {"cached_tokens": 900}),
        (1000, 0, 100 * 0.6 + 900 * 0.15),
    ),
    "modalities as numbers": (
        gemini(promptTokensDetails=[{"modality": 1, "tokenCount": 100}]),
        (100, 100, 1050),
    ),
    "a compaction": (claude(2000, 100, iterations=COMPACTED), (182_000, 3600, 1_000_000)),
    "an advisor, at its own model's rate": (
        claude(
            1000,
            100,
            HAIKU,
            iterations=[tokens(2000, 50, type="advisor_message", model="claude-opus-4-8")],
        ),
        (3000, 150, 1500 + 2000 * 5 + 50 * 25),
    ),
    "a model that declined midway": (fell_back(20), (2000, 120, 1500 + 1000 * 5 + 20 * 25)),
    "a model that declined at once": (fell_back(0), (1000, 100, 1500)),
    "Anthropic's web searches": (
        claude(500, 100, server_tool_use={"web_search_requests": 10}),
        (500, 100, 105_000),
    ),
    "the cache of an hour": (claude(0, 0, **FOR_AN_HOUR), (100_000, 0, 1_000_000)),
    "fast mode": (claude(100_000, 1000, speed="fast"), (100_000, 1000, 1_050_000)),
    "the default tier": (chat(OPENAI, "gpt-5.5"), (100_000, 1000, 530_000)),
    "priority": (responses("gpt-5.5", service_tier="priority"), (100_000, 1000, 1_325_000)),
    "flex, in a stream": (
        streamed(chat(OPENAI, "gpt-5.5", service_tier="flex")),
        (100_000, 1000, 265_000),
    ),
    "OpenAI's web searches": (
        responses(
            "gpt-5.5",
            output=[
                {"type": "web_search_call", "action": {"type": kind}}
                for kind in ("search", "open_page", "search")
            ],
        ),
        (100_000, 1000, 530_000 + 2 * 10_000),
    ),
    "an open model at Groq": (
        chat("https://api.groq.com/openai/v1", "llama-3.3-70b-versatile"),
        (100_000, 1000, 100_000 * 0.59 + 1000 * 0.79),
    ),
    "what OpenRouter says that it charged": (
        chat("https://openrouter.ai/api/v1", "openai/gpt-oss-20b", usage={"cost": 0.125}),
        (100_000, 1000, 125_000),
    ),
    "a regional profile's ARN": (
        bedrock(f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.{SONNET}"),
        (1000, 100, 1000 * 3.3 + 100 * 16.5),
    ),
    "a global profile": (bedrock(f"global.{SONNET}"), (1000, 100, 1000 * 3 + 100 * 15)),
    "a fork from Ollama to OpenAI": (
        replace(
            exchange("ollama", "", "llama3", {"prompt_eval_count": 100, "eval_count": 10}),
            sent=chat(OPENAI, "gpt-4o").asked,
        ),
        (100, 10, 100 * 2.5 + 10 * 10),
    ),
    "embeddings": (
        exchange(
            "embeddings",
            f"{OPENAI}/embeddings",
            "text-embedding-3-small",
            {"usage": {"prompt_tokens": 1000}},
        ),
        (1000, 0, 1000 * 0.02),
    ),
}


@pytest.mark.parametrize("name", PRICED)
def test_a_call_has_its_right_tokens_and_cost(name):
    if sys.version_info < (3, 11) and name in ("fast mode", "Gemini's flex tier"):
        pytest.skip("The last genai-prices for Python 3.10 lacks this rate.")
    detail, (read, written, cost) = PRICED[name]

    summary = view_of(detail).summary

    assert (summary.input_tokens, summary.output_tokens) == (read, written)
    assert summary.cost_usd == pytest.approx(cost / 1e6)


@pytest.mark.parametrize(
    "detail",
    [
        chat("http://localhost:11434/v1", "deepseek-r1:8b"),
        chat("http://gpu.example.com:11434/v1", "gpt-4o"),  # A copy under that name.
        chat(GATEWAY, "gpt-4o", system_fingerprint="fp_ollama"),
        chat("", "deepseek-r1:8b"),
        chat("http://localhost:8000/v1", "openai/gpt-oss-120b"),
        chat("http://192.168.1.20:1234/v1", "qwen/qwen3-8b"),
        chat("http://vllm:8000/v1", "deepseek-ai/DeepSeek-R1"),
        chat("http://[::1]:8080/v1", "mistral-7b"),
    ],
)
def test_a_local_model_has_tokens_and_no_price(detail):
    view = view_of(detail)

    assert (view.input_tokens, view.cost_usd) == (100_000, None)


def test_every_models_cost_is_the_price_librarys_own():
    rng, compared, when = random.Random(0), 0, datetime.fromtimestamp(AT, timezone.utc)
    for name in sorted({model.id for each in get_snapshot().providers for model in each.models}):
        if found := prices._listing((name,), ""):
            fresh, output, read, written = (rng.choice([0, 7, 1234, 300_000]) for _ in range(4))
            counts = tokens(fresh + read + written, output)
            counts |= {"cache_read_tokens": read, "cache_write_tokens": written}
            theirs = found[1].calc_price(
                genai_prices.Usage(**counts), found[0], genai_request_timestamp=when
            )

            ours = prices.cost_usd([name], [Charge(Usage(**counts))], AT)

            assert ours == (float(theirs.total_price) or None), name
            compared += 1
    assert compared > 300


def test_a_dearer_tier_whose_rate_is_not_known_is_not_priced_as_the_usual_one():
    assert view_of(claude(100, 10, HAIKU, speed="fast")).cost_usd is None
    assert view_of(claude(100, 10, HAIKU, speed="standard", service_tier="priority")).cost_usd


def test_a_call_whose_dearest_part_has_no_known_rate_has_no_price():
    spoken = {"completion_tokens_details": {"audio_tokens": 900}}
    answer = {"usage": {"inputTokens": 10, "outputTokens": 1}, "serviceTier": {"type": "priority"}}

    assert view_of(chat(OPENAI, "gpt-4o-audio-preview", usage=spoken)).cost_usd is None
    assert view_of(chat(OPENAI, "gpt-audio", usage=spoken)).cost_usd == pytest.approx(0.3086)
    assert (
        view_of(responses("gpt-5.5", output=[{"type": "image_generation_call"}])).cost_usd is None
    )
    assert (
        view_of(replace(bedrock(f"us.{SONNET}"), response=json_response(answer))).cost_usd is None
    )


def test_passes_that_the_provider_made_apart_do_not_fill_the_window():
    view = view_of(claude(15_000, 100, HAIKU, iterations=COMPACTED))

    assert view.input_tokens == 195_000
    assert context_window(view, view.step(1))["tokens"] == 15_000
    assert findings_of(view)["findings"] == []


def test_an_estimate_is_for_the_model_and_address_that_will_answer():
    view = view_of(claude(0, 0, **FOR_AN_HOUR))
    call = view.step(1)

    assert view.cost_today(call) == pytest.approx(1)
    assert view.cost_today(call, HAIKU) == pytest.approx(0.2)
    assert view.cost_today(call, "gpt-4o") == pytest.approx(0.25)
    assert view.cost_today(call, "deepseek-r1", "http://localhost:11434/v1") is None


def test_max_cost_counts_what_the_provider_reports_apart(playhead, provider):
    playhead.write(
        "agent.py",
        "import chat\nchat.client.post(**chat.request([], model='grok-4'))",
    )
    provider.script(says("Yes."))
    playhead.record("agent.py")
    answer = chat(GATEWAY, "grok-4", 100, 10, REASONED, choices=[]).response.body.read()
    provider.script(then=Raw(answer))

    result = playhead.fork("--at", 1, "--system", "Think.", "-n", 5, "--max-cost", 0.2).json

    assert (len(result["runs"]), result["stopped"]) == (2, "max_cost")
    assert result["cost_usd"] == pytest.approx(2 * 0.07545)


def test_remembered_rates_give_what_the_library_does_for_later_calls_of_their_kind():
    rng, quick = random.Random(1), 0
    listed = [(each, model) for each in get_snapshot().providers for model in each.models]
    varying = [pair for pair in listed if isinstance(pair[1].prices, list)]
    for provider, model in rng.sample(varying, 25) + rng.sample(listed, 25):
        names, url = (model.id,), rng.choice(["", OPENAI, "https://api.deepseek.com/v1"])
        for _ in range(8):
            fresh, output, read = (rng.choice([3, 1234, 150_000, 400_000]) for _ in range(3))
            audio = {"audio_tokens": rng.choice([0, 2]), "cached_tokens": read}
            said = {"prompt_tokens": fresh + read, "completion_tokens": output}
            answer = {"model": model.id, "usage": said | {"prompt_tokens_details": audio}}
            usage = Usage(input_tokens=fresh + read, output_tokens=output, cache_read_tokens=read)
            charge, at = Charge(usage, "openai_chat", answer), AT - rng.randrange(50_000_000)

            theirs = prices._asked_cost(names, charge, at, url)

            assert prices.cost_usd(names, [charge], at, url) == (theirs or None), provider.id
            quick += bool(theirs and prices._rates(names, charge, at, url))
    assert quick > 50


def test_a_second_workspace_is_made_and_priced_without_the_slow_libraries(playhead, provider):
    playhead.write(
        "agent.py",
        "import chat\nchat.ask('Hi')",
    )
    for workspace in ("first", "second"):
        provider.script(says("Hello"))
        playhead.env["PLAYHEAD_DIR"] = str(playhead.directory / workspace)
        playhead.record("agent.py")
        playhead.env["PYTHONPROFILEIMPORTTIME"] = "1"
        shown = playhead("show", "--json")

    assert shown.json["cost_usd"] > 0
    assert "playhead.archive.prices" in shown.stderr
    assert "genai_prices" not in shown.stderr
    assert "sqlalchemy" not in shown.stderr
