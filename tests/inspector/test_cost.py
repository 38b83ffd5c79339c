import json
import re
import sqlite3
from contextlib import closing

import pytest
from recordings import START, body, call, json_response, model, recording, step, user

from playhead.archive.charges import Charge
from playhead.archive.prices import context_limit, cost_usd
from playhead.inspector.view import RunView
from playhead.model.http import Request
from playhead.model.messages import Usage
from playhead.model.steps import Exchange

HELLO = [user("Hello")]
ONE_CALL = (100 * 2.5 + 10 * 10) / 1e6  # gpt-4o, in dollars for a million tokens.
CACHED = {"prompt_tokens_details": {"cached_tokens": 900}}


@pytest.mark.parametrize(
    ("dialect", "name", "usage", "per_million"),
    [
        (
            "openai_chat",
            "gpt-4o",
            {"prompt_tokens": 910, "completion_tokens": 5, **CACHED},
            10 * 2.5 + 900 * 1.25 + 5 * 10,
        ),
        (
            "anthropic_messages",
            "claude-sonnet-4-5",
            {"input_tokens": 10, "cache_read_input_tokens": 900, "output_tokens": 5},
            10 * 3 + 900 * 0.3 + 5 * 15,
        ),
    ],
)
def test_cached_tokens_count_as_input_at_the_cache_price(dialect, name, usage, per_million):
    asked = Request(url="http://127.0.0.1/", body=body({"model": name}), dialect=dialect)
    detail = Exchange(asked=asked, response=json_response({"model": name, "usage": usage}))

    view = RunView(recording("r1", step("model", "", detail)))

    assert view.input_tokens == 910
    assert view.cost_usd == pytest.approx(per_million / 1e6)


@pytest.mark.parametrize("names", [["gpt-4o"], ["openai/gpt-4o"], ["my-deployment", "gpt-4o"]])
def test_a_model_is_priced_by_its_name_whatever_is_in_front(names):
    usage = Usage(input_tokens=100, output_tokens=10)

    assert cost_usd(names, [Charge(usage)], START) == pytest.approx(ONE_CALL)
    assert context_limit(names) == 128_000


@pytest.mark.parametrize(
    ("second", "total"),
    [
        (model(HELLO, origin="recorded"), 2 * ONE_CALL),
        (model(HELLO, origin="edited"), ONE_CALL),
        (model(HELLO, usage=None, status="error"), ONE_CALL),
        (model(HELLO, usage=None), None),
        (model(HELLO, name="home-made", origin="recorded"), None),
    ],
)
def test_a_total_is_unknown_if_a_real_call_that_succeeded_is(second, total):
    assert RunView(recording("r1", model(HELLO), second)).cost_usd == pytest.approx(total)


@pytest.mark.parametrize(
    "only",
    [
        call("pay"),
        model(HELLO, usage=(0, 0)),
        model(HELLO, origin="edited"),
        model(HELLO, name="home-made"),
    ],
)
def test_an_unknown_cost_is_never_zero(only):
    view = RunView(recording("r1", only))

    assert view.cost_usd is view.figures(view.step(1)).cost_usd is None


def test_counts_that_contradict_each_other_have_no_cost():
    usage = Usage(input_tokens=1, output_tokens=1, cache_read_tokens=50)

    assert cost_usd(["gpt-4o"], [Charge(usage)], START) is None


# Each provider's way to say that 900 of 1,000 tokens were read from a cache, and 60 written to it.
CACHE_COUNTS = {
    "openai_chat": {
        "usage": {
            "prompt_tokens": 1000,
            "completion_tokens": 5,
            "prompt_tokens_details": {"cached_tokens": 900, "cache_write_tokens": 60},
        }
    },
    "openai_responses": {
        "usage": {
            "input_tokens": 1000,
            "output_tokens": 5,
            "input_tokens_details": {"cached_tokens": 900, "cache_write_tokens": 60},
        }
    },
    "anthropic_messages": {
        "usage": {
            "input_tokens": 10,
            "output_tokens": 5,
            "cache_read_input_tokens": 500,
            "cache_creation_input_tokens": 60,
            "iterations": [
                {"type": "compaction", "input_tokens": 30, "cache_read_input_tokens": 400}
            ],
        }
    },
    "bedrock_converse": {
        "usage": {
            "inputTokens": 40,
            "outputTokens": 5,
            "cacheReadInputTokens": 900,
            "cacheWriteInputTokens": 60,
        }
    },
    "gemini": {
        "usageMetadata": {
            "promptTokenCount": 1000,
            "candidatesTokenCount": 5,
            "cachedContentTokenCount": 900,
        }
    },
}


def cached_call(dialect, **fields):
    asked = Request(url="http://127.0.0.1/", body=body({"model": "m"}), dialect=dialect)
    detail = Exchange(asked=asked, response=json_response(CACHE_COUNTS[dialect]))
    return step("model", "", detail, **fields)


def counts(document):
    return [document[f"{name}_tokens"] for name in ("input", "cache_read", "cache_write")]


@pytest.mark.parametrize("dialect", CACHE_COUNTS)
def test_cached_tokens_are_shown_for_a_run_its_steps_stats_and_diff(dialect, cli, store):
    written = None if dialect == "gemini" else 60
    store(recording("a", cached_call(dialect), cached_call(dialect, origin="edited")))
    store(recording("b", cached_call(dialect), cached_call(dialect)))

    run = cli("show", "a", "--json")
    assert counts(run) == counts(run["steps"][0]) == [1000, 900, written]
    assert counts(run["steps"][1]) == [None] * 3
    assert counts(cli("stats", "--json")["rows"][0]) == [3000, 2700, written and 180]
    assert counts(cli("diff", "a", "b", "--json")["deltas"][1]) == [1000, 900, written]
    note = "(900 cached, 60 to cache)" if written else "(900 cached)"
    for command in (["show", "a"], ["show", "a", "1"], ["diff", "a", "b"]):
        assert f"in {note}" in cli(*command)
    for command in (["show", "a"], ["stats"], ["diff", "--group", "a", "--group", "b"]):
        assert re.search(r"in +cached +(to cache +)?out", cli(*command))


def test_a_run_with_no_cache_has_no_column_for_it(cli, store):
    store(recording("a", model(HELLO)))

    assert counts(cli("show", "a", "--json")) == [100, None, None]
    assert "cache" not in cli("show", "a") + cli("stats")


def test_a_run_that_an_earlier_release_summarised_gains_its_cached_tokens(cli, store, tmp_path):
    store(recording("a", cached_call("bedrock_converse")))
    summary = json.dumps({"id": "a", "status": "ok", "problems": [], "edits": [], "labels": {}})
    cli("list")
    with closing(sqlite3.connect(tmp_path / "archive.db")) as database, database:
        database.execute("UPDATE runs SET derived = 0, summary = ?", [summary.encode()])

    assert counts(cli("show", "a", "--json")) == [1000, 900, 60]
