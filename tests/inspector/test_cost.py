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
