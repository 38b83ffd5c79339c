from dataclasses import replace

import pytest
from inspector.agents import Agent, looked_up, refunded
from recordings import body, json_response, model, recording, step, user

from playhead.inspector.context import context_window, context_windows
from playhead.inspector.view import RunView
from playhead.model.http import Request
from playhead.model.steps import Exchange

PAGE = "The manual says many things about refunds. " * 100


def windows(agent):
    return context_windows(agent.view())["windows"]


def lost(window):
    return [(loss["how"], loss["role"]) for loss in window["lost"]]


def test_the_parts_add_up_to_what_the_provider_counted():
    window = windows(Agent().uses("search", PAGE).says(usage=(1200, 5)))[-1]
    assert sum(window["parts"].values()) == window["tokens"] == 1200
    assert (window["tokens_estimated"], window["parts_estimated"]) == (False, True)
    assert window["limit"] == 128_000
    assert min(window["parts"].values()) > 0
    assert window["parts"]["tool_results"] > 1000
    assert [(each["name"], each["step"]) for each in window["results"]] == [("search", 2)]


def test_a_total_that_nobody_counted_is_marked_as_an_estimate():
    (window,) = windows(Agent(PAGE).says(usage=None))
    assert window["tokens_estimated"]
    assert 1000 < window["tokens"] < 1300


def test_a_growing_conversation_adds_and_loses_nothing():
    first, second, third = windows(refunded())
    assert [w["previous"] for w in (first, second, third)] == [None, 1, 3]
    assert [item["role"] for item in third["added"]] == ["assistant", "tool"]
    assert third["lost"] == []


def test_one_step_lists_every_result():
    agent = Agent()
    for n in range(12):
        agent.uses("search", f"page {n}", query=n)
    view = agent.says().view()
    assert len(context_window(view, view.steps[-1])["results"]) == 12
    assert context_windows(view)["windows"][-1]["result_count"] == 12


def test_a_sliding_window_drops_messages():
    agent = looked_up().uses("search", PAGE)
    del agent.messages[1:4]
    assert lost(windows(agent.says())[-1]) == [
        ("dropped", role) for role in ("user", "assistant", "tool")
    ]


@pytest.mark.parametrize("left", [PAGE[:200] + "...", "[cleared]"])
def test_an_old_result_that_is_shortened_is_cut(left):
    agent = Agent().uses("search", PAGE).uses("search", "more", query="b")
    agent.messages[3] = {**agent.messages[3], "content": left}
    (loss,) = windows(agent.says(usage=None))[-1]["lost"]
    assert (loss["how"], loss["step"]) == ("cut", 2)
    assert loss["tokens"] > 1000


def test_a_result_that_is_cut_before_any_model_sees_it_is_reported():
    agent = Agent().uses_all(("search", PAGE, {}), told=PAGE[:300] + " [truncated]")
    assert lost(windows(agent.says())[-1]) == [("cut", "tool")]


def test_history_that_a_summariser_replaced_is_summarised():
    agent, digest = looked_up().says("It is lost."), "The customer's parcel went missing."
    agent.steps.append(model([user("Condense this chat: ...")], digest))
    agent.messages[1:] = [user(digest), user("And now?")]
    window = windows(agent.says())[-1]
    assert window["previous"] == 3
    assert {how for how, _ in lost(window)} == {"summarised"}


def test_separate_calls_with_the_same_instructions_are_no_conversation():
    shared = [user("Great!"), {"role": "assistant", "content": "good"}]
    steps = [model([*shared, user(text)], "good") for text in ("Never again.", "Fine.")]
    second = context_windows(RunView(recording("r", *steps)))["windows"][1]
    assert (second["previous"], second["lost"]) == (None, [])


def test_interleaved_conversations_are_kept_apart():
    one, other = refunded(), refunded(question="Where is A-1042?")
    steps = [each for pair in zip(one.steps, other.steps, strict=True) for each in pair]
    found = context_windows(RunView(recording("r", *steps)))["windows"]
    assert [(w["previous"], w["lost"]) for w in found[2:]] == [(n, []) for n in (1, 2, 5, 6)]


def test_history_that_the_provider_stores_is_counted():
    def turn(id_, text, **fields):
        sent = body({"model": "gpt-4o", "input": text, **fields})
        content = [{"type": "output_text", "text": "Yes."}]
        answer = {"id": id_, "output": [{"type": "message", "content": content}]}
        asked = Request(url="", body=sent, dialect="openai_responses")
        return step("model", "", Exchange(asked=asked, response=json_response(answer)))

    made = recording("r", turn("r1", PAGE), turn("r2", "More", previous_response_id="r1"))
    second = context_windows(RunView(made))["windows"][1]
    assert (second["previous"], second["lost"], second["hidden"]) == (1, [], False)
    assert second["tokens"] > 1000
    (alone,) = context_windows(RunView(replace(made, steps=made.steps[1:])))["windows"]
    assert alone["hidden"]
