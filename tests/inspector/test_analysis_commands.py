import shlex

import pytest
from inspector.agents import Agent, looked_up, refunded
from recordings import START, call, model, recording
from rich.cells import cell_len

from harness import calls, says
from harness.provider import rate_limited

HOSTILE = "[red]x[/] \x1b[2J\x1b]0;title\x07 \r\x00\ud83d\u202e 中文 " * 9


def test_a_real_run_is_diagnosed_and_the_suggested_fork_is_compared(playhead, provider):
    provider.script(
        rate_limited(),
        calls("lookup_order", order_id="A-17"),
        calls("refund", order_id="B-7731"),
        says("Refunded."),
    )
    playhead.record("support_agent.py", "messages")
    findings = playhead("why", "last", "--json").json["findings"]
    assert [(each["step"], each["category"], each["layer"]) for each in findings] == [
        (1, "harness", "harness"),
        (3, "unsupported_value", "model"),
    ]
    origin = playhead("origin", "last", "B-7731", "--json").json
    assert (origin["source"], origin["carried_by"]) == ({"step": 3, "kind": "model"}, [4, 5])

    assert shlex.split(findings[1]["fork"])[-1] == "not called('refund', order_id='B-7731')"
    provider.script(says("It is lost. Shall I refund it?"))
    playhead.fork("--at", findings[1]["fork_step"])
    document = playhead("diff", "--json").json
    rows = [row["steps"] for row in document["rows"]]
    assert rows == [[1, 1], [2, 2], [3, None], [4, None], [5, 3]]  # The answers share a row.
    assert document["first_difference"] == 2
    (row,) = playhead("stats", "--json").json["rows"]
    assert (row["name"], row["calls"], row["input_tokens"]) == ("gpt-4o", 4, 80)


def test_failures_counts_findings_labels_and_bad_endings(cli, store):
    for n in (1, 2):
        store(Agent().uses("search", []).says("It is free.").recording(f"e{n}", at=START + n))
    store(refunded().recording("clean", user="ann"))
    store(refunded().recording("labelled"))
    store(refunded().recording("stopped", status="blocked"))
    cli("label", "labelled", "3", "cause=too_eager")
    document = cli("failures", "--json")
    assert (document["runs"], document["failing"]) == (5, 4)
    assert [(g["category"], g["source"], g["count"]) for g in document["groups"]] == [
        ("empty_retrieval", "rule", 2),
        ("blocked", "status", 1),
        ("cause=too_eager", "label", 1),
    ]
    assert [(r["run"], r["step"]) for r in document["groups"][0]["runs"]] == [("e2", 2), ("e1", 2)]
    assert cli("failures", "--user", "ann", "--json") == {"runs": 1, "failing": 0, "groups": []}
    assert "newest 2 runs" in cli("failures", "--limit", "2")


def test_stats_rank_by_cost_and_leave_out_what_a_fork_reused(cli, store):
    steps = [
        call("triage", kind="agent", id="a"),
        model([], name="gpt-4o-mini", parent="a"),
        call("ask_expert", id="t", parent="a"),
        model([], usage=(1000, 100), parent="t"),
        model([], name="my-own"),
        model([], origin="recorded"),
    ]
    store(recording("r1", *steps))
    by_model = cli("stats", "--by", "model", "--json")
    assert [(r["name"], r["calls"], r["cost_usd"]) for r in by_model["rows"]] == [
        ("gpt-4o", 1, 0.0035),
        ("gpt-4o-mini", 1, pytest.approx(0.000021)),
        ("my-own", 1, None),
    ]
    assert by_model["reused_steps"] == 1
    (tool,) = cli("stats", "--by", "tool", "--json")["rows"]
    assert (tool["name"], tool["cost_usd"], tool["duration_ms"]) == ("ask_expert", 0.0035, 250)
    agent = cli("stats", "--by", "agent", "--json")["rows"][0]
    assert (agent["name"], agent["input_tokens"], agent["duration_ms"]) == ("triage", 1100, 500)
    assert "1 model call of unknown cost" in cli("stats")


def test_diff_opens_on_the_first_difference(cli, store):
    for name, status in (("a", "lost"), ("b", "delivered")):
        agent = Agent()
        for n in range(9):
            agent.uses("search", f"page {n}", page=n)
        store(agent.uses("lookup_order", {"status": status}).says().recording(name))
    text = cli("diff", "a", "b")
    assert "First difference: step 20." in text
    assert "18 steps with nothing new" in text
    assert "page 3" not in text
    assert "page 3" in cli("diff", "a", "b", "--full")
    assert "No difference in 21 steps." in cli("diff", "a", "a")


def test_a_long_diff_says_how_much_it_leaves_out(cli, store):
    for name in "ab":
        store(recording(name, *(call("f", {"n": n}, name) for n in range(25))))
    assert "and 5 more differing steps" in cli("diff", "a", "b")
    assert "f(n=24)" in cli("diff", "a", "b", "--full")


def test_groups_are_chosen_by_id_or_by_condition(cli, store):
    for n, name in enumerate(["gpt-4o", "gpt-4o", "gpt-4.1"]):
        store(refunded(model=name).recording(f"r{n}", at=START + n, tags={"v": name[-1]}))
    document = cli("diff", "--group", "model:gpt-4o", "--group", "tag:v=1", "--json")
    assert document["runs"] == [["r1", "r0"], ["r2"]]
    assert cli("diff", "--group", "r1, r0,", "--group", "r2", "--json") == document


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["diff", "r1"], "no fork"),
        (["diff", "r1", "r1", "r1", "r1"], "two or three"),
        (["diff", "--group", "r1"], "two at a time"),
        (["diff", "--group", "r1", "--group", "model:x"], "No run is in the group"),
        (["diff", "--group", "r1", "--group", "colour:x"], "cannot be chosen by"),
        (["why", "--base-url", "x"], "Add --model"),
        (["origin", "r1", ""], "no text"),
    ],
)
def test_bad_usage_names_its_cause(cli, store, arguments, cause):
    store(refunded().recording())
    assert cause in cli(*arguments, status=2)


def test_show_breaks_a_steps_context_down(cli, store):
    agent = looked_up().uses("search", "text " * 500)
    del agent.messages[1]
    store(agent.says(usage=(900, 5)).recording())
    text = cli("show", "r1", "5")
    assert "Context (900 tokens; the shares are estimates)" in text
    assert "search (step 4)" in text
    assert "dropped" in text
    assert sum(cli("show", "r1", "5", "--json")["context"]["parts"].values()) == 900


@pytest.mark.parametrize(
    "arguments",
    [
        ["diff", "a", "b", "c"],
        ["diff", "--group", "a,b", "--group", "c"],
        ["origin", "b", "title"],
        ["failures"],
        ["stats", "--by", "tool"],
    ],
)
def test_recorded_text_stays_text_and_fits_the_screen(cli, store, arguments):
    store(refunded().recording("a"))
    store(Agent(system=HOSTILE).uses(HOSTILE, HOSTILE, q=HOSTILE).says(HOSTILE).recording("b"))
    store(recording("c"))
    text = cli(*arguments)
    assert "[red]" in text
    assert not set(text) & set("\x1b\x07\r\x00\u202e")
    assert max(map(cell_len, text.splitlines())) <= 80
