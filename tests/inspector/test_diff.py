from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inspector.agents import Agent, looked_up, refunded
from recordings import START, call, model, recording, user

from playhead.inspector.diff import diff_groups, diff_runs
from playhead.inspector.diff.align import common, word_pieces
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

seeded = settings(max_examples=60)


def compared(*agents):
    return diff_runs([agent.view(f"r{n}") for n, agent in enumerate(agents)])


def of_steps(*runs):
    return diff_runs([RunView(recording("r", *steps)) for steps in runs])


def outline(document):
    return [(*row["steps"], row["same"]) for row in document["rows"]]


def changed(row):
    return [(change["path"], change["before"], change["after"]) for change in row["changes"]]


def test_runs_that_differ_only_in_call_ids_and_time_are_the_same():
    document = diff_runs([refunded().view(), refunded().view(at=START + 99)])
    assert outline(document) == [(n, n, True) for n in range(1, 6)]
    assert document["first_difference"] is None


def test_a_changed_result_is_the_first_difference_and_is_shown_by_path():
    document = compared(refunded(), refunded(status="delivered"))
    assert document["first_difference"] == 1
    assert changed(document["rows"][1]) == [("result.status", "lost", "delivered")]


def test_a_result_that_the_program_alters_is_a_change_of_its_own():
    def told(*runs):
        agents = (Agent().uses_all(("search", result, {}), told=text) for result, text in runs)
        (change,) = compared(*(agent.says() for agent in agents))["rows"][2]["changes"]
        return change["path"], change["repeated"]

    assert told(("a", None), ("b", None)) == ("tool_result", True)
    assert told(("a", None), ("a", "nothing")) == ("tool_result", False)


def test_the_final_answers_share_a_row_however_soon_a_run_gives_its_own():
    rows = outline(compared(refunded(), looked_up().says("No refund.")))
    assert [row[:2] for row in rows] == [(1, 1), (2, 2), (3, None), (4, None), (5, 3)]


def test_the_final_answers_share_a_row_though_the_question_was_edited():
    long = Agent().uses("lookup_order", "lost", order_id="A").uses("refund", "ok").says("Paid.")
    short = Agent("Only look.").uses("lookup_order", "lost", order_id="A").says("It is lost.")
    rows = [row[:2] for row in outline(compared(long, short))]
    assert rows == [(1, 1), (2, 2), (3, None), (4, None), (5, 3)]


def test_an_extra_retry_does_not_shift_the_rest():
    retried = Agent().uses("lookup_order", TimeoutError("slow"), order_id="A-1042")
    retried.uses("lookup_order", {"status": "lost", "total": 80}, order_id="A-1042")
    retried.uses("refund", {"ok": True}, order_id="A-1042").says("Refunded.")
    assert outline(compared(refunded(), retried)) == [
        (1, 1, True),
        (None, 2, False),
        (None, 3, False),
        *[(n, n + 2, True) for n in range(2, 6)],
    ]


def test_parallel_calls_in_another_order_are_the_same():
    uses = [("lookup_order", n, {"order_id": f"A-{n}"}) for n in (1, 2, 3)]
    one, other = Agent().uses_all(*uses).says(), Agent().uses_all(*uses[::-1]).says()
    assert outline(compared(one, other)) == [
        (*steps, True) for steps in [(1, 1), (2, 4), (3, 3), (4, 2), (5, 5)]
    ]


def test_calls_that_overlap_in_time_may_swap_and_others_may_not():
    def view(names, length):
        made = recording("r", *(call(name, {}, name) for name in names))
        steps = tuple(replace(s, ended_at=s.started_at + length) for s in made.steps)
        return RunView(replace(made, steps=steps))

    assert diff_runs([view("abc", 5), view("cab", 5)])["first_difference"] is None
    assert diff_runs([view("abc", 0.5), view("cab", 0.5)])["first_difference"] == 0


def test_steps_pair_only_within_their_agent_and_intent():
    def agents(order):
        spans = [call(name, kind="agent", id=name) for name in "xy"]
        return [*spans, *(model([user(name)], name, parent=name) for name in order)]

    assert outline(of_steps(agents("xy"), agents("yx")))[2:] == [(3, 4, True), (4, 3, True)]
    plan, act = (call("step", kind="span", intent=intent) for intent in ("plan", "act"))
    assert outline(of_steps([plan], [act])) == [(1, None, False), (None, 1, False)]


def test_a_changed_prompt_is_shown_word_by_word_and_only_once():
    document = compared(*(refunded(system=f"Refund orders under ${n}.") for n in (50, 80)))
    (change,) = document["rows"][0]["changes"]
    assert [(piece["kind"], piece["text"]) for piece in change["pieces"]] == [
        ("same", "Refund orders under $"),
        ("removed", "50"),
        ("added", "80"),
        ("same", "."),
    ]
    assert [c["repeated"] for row in document["rows"] for c in row["changes"]] == [
        False,
        True,
        True,
    ]
    assert (document["first_difference"], document["first_output_difference"]) == (0, None)


def test_true_is_not_one():
    (row,) = of_steps([call("f", {}, True)], [call("f", {}, 1)])["rows"]
    assert changed(row) == [("result", True, 1)]


def test_deltas_are_against_the_first_run_and_unknown_stays_unknown():
    runs = (Agent().says(usage=usage) for usage in [(100, 10), (250, 4), None])
    (row,) = compared(*runs)["rows"]
    assert row["same"]
    assert row["deltas"][1] == {
        "input_tokens": 150,
        "output_tokens": -6,
        "cache_read_tokens": None,
        "cache_write_tokens": None,
        "cost_usd": pytest.approx(150 * 2.5e-6 - 6 * 1e-5),
        "duration_ms": 0,
    }
    assert row["deltas"][2]["cost_usd"] is None


def test_two_of_three_runs_share_a_row_that_the_first_lacks():
    document = compared(looked_up().says("Refunded."), refunded(), refunded())
    assert (None, 4, 4, False) in outline(document)


def test_four_runs_are_refused():
    with pytest.raises(PlayheadError, match="two or three runs, not 4"):
        compared(*[refunded()] * 4)


def test_groups_give_each_steps_reach_and_mean_delta():
    old = [looked_up().says(usage=(n, 10)).view() for n in (100, 200)]
    new = [looked_up().says(usage=(400, 10)).view(), Agent().says("No.").view()]
    document = diff_groups(old, new)
    tool = next(row for row in document["rows"] if row["kind"] == "tool")
    last = next(row for row in document["rows"] if row["steps"][0] == [3, 3])
    assert tool["steps"] == [[2, 2], [2, None]]
    assert [group["runs"] for group in tool["groups"]] == [2, 1]
    assert last["delta"]["input_tokens"] == 250
    assert last["groups"][0]["deviation"]["input_tokens"] == pytest.approx(70.711)
    assert document["delta"]["input_tokens"] == (500 + 100) / 2 - (200 + 300) / 2


tools = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 2)), max_size=8)


@seeded
@given(st.lists(tools, min_size=2, max_size=3))
def test_every_step_is_in_one_row_and_in_order(runs):
    rows = of_steps(*([call(name, {"n": n}) for name, n in run] for run in runs))["rows"]
    for index, run in enumerate(runs):
        numbers = [row["steps"][index] for row in rows if row["steps"][index]]
        assert numbers == list(range(1, len(run) + 1))


@seeded
@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_the_common_subsequence_is_a_longest_one(left, right):
    table = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            table[i + 1][j + 1] = max(table[i][j] + (a == b), table[i][j + 1], table[i + 1][j])
    pairs = list(common(left, right))
    assert len(pairs) == table[-1][-1]
    assert all(left[i] == right[j] for i, j in pairs)


@seeded
@given(*[st.lists(st.sampled_from(["refund", "order", "no"]), max_size=8).map(" ".join)] * 2)
def test_the_pieces_of_a_short_text_add_up_to_both_sides(before, after):
    pieces = word_pieces(before, after)
    assert "".join(p["text"] for p in pieces if p["kind"] != "added") == before
    assert "".join(p["text"] for p in pieces if p["kind"] != "removed") == after
