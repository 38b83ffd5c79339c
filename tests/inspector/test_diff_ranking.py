"""`diff` sets ids and times aside, and ranks the rest by the decisions that they reach."""

import random
import uuid

import pytest
from inspector.agents import Agent, refunded
from recordings import START, call, recording

from playhead.inspector.changes import Change
from playhead.inspector.diff import diff_runs
from playhead.inspector.diff.noise import sift
from playhead.inspector.view import RunView
from playhead.replay.forms import Forms

DRAW = random.Random(1)
RULES = "You are a support agent. It is now {}.\nBe brief. {} Never share a card number."


def fresh():
    return str(uuid.UUID(int=DRAW.getrandbits(128)))


def compared(*agents, apart=0):
    return diff_runs([each.view(f"r{n}", at=START + n * apart) for n, each in enumerate(agents)])


def ranked(document):
    """Each lead as its step in the first run that has it, its path, and how far it reaches."""
    rows = document["rows"]
    return [
        (
            next(filter(None, rows[lead["row"]]["steps"])),
            lead["change"] is not None and rows[lead["row"]]["changes"][lead["change"]]["path"],
            lead["reach"],
        )
        for lead in document["ranked"]
    ]


def told(*results, **options):
    return compared(*(Agent().uses("search", each).says() for each in results), **options)


@pytest.mark.parametrize(
    ("key", "before", "after", "kind"),
    [
        ("request_id", "req_8f3a2c", "req_abcxyz", "id"),
        ("traceId", "81", "5", "id"),
        ("ref", fresh(), fresh(), "id"),
        ("etag", '"9a0364b9e99bb480"', '"dd25e1f0284c8555"', "id"),
        ("session", "sess_Zk3Lq9xT", "sess_7hGm2PaB", "id"),
        ("order_id", "A-1042", "A-2210", "id"),
        ("id", 90311, 17744, "id"),
        ("at", "2026-05-28T20:26:41Z", "2026-05-28T20:31:07Z", "time"),
        ("at", 1780000001.25, 1780000950.5, "time"),
        ("generated_at", "2026-01-02 10:00", "2026-03-09 11:30", "time"),
        ("latency_ms", 131, 98.5, "time"),
        ("note", "Found it (took 120ms).", "Found it (took 1.4s).", "time"),
        ("stdout", "5 passed in 0.36s", "5 passed in 1.02s", "time"),
        ("log", "[14:03:22] served", "[14:09:51] served", "time"),
        ("note", f"Lost. Trace {fresh()}.", f"Lost. Trace {fresh()}.", "id"),
    ],
)
def test_an_id_or_a_time_is_set_aside_and_said_to_be(key, before, after, kind):
    document = told({key: before}, {key: after})

    assert (document["first_difference"], document["ranked"]) == (None, [])
    (aside,) = (each for row in document["rows"] for each in row["set_aside"])
    assert (aside["path"], aside["kind"]) == (f"result.{key}", kind)


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ("total", 80, 800),
        ("paid", 1250, 1300),
        ("delivered_on", "2026-03-01", "2026-05-20"),
        ("departure", "2026-06-01T10:00:00", "2026-06-01T14:30:00"),
        ("created_at", "2026-03-01T10:11:12Z", "2026-05-20T08:09:10Z"),
        ("duration", "2h", "5h"),
        ("note", "Try again in 30s", "Try again in 600s"),
        ("timeout_ms", 100, 5000),
        ("code", "E1042", "E2001"),
        ("flight", "HAT297", "HAT001"),
        ("plan_id", "free", "pro"),
        ("status_id", 1, 2),
        ("request_id", "req_8f3a2c", None),
        ("version", "1.2.3", "1.3.0"),
        ("note", "Lost, request id 8f3a2c91.", "Found, request id 77ab01fe."),
        ("text", "a b", "a  b"),
    ],
)
def test_a_fact_is_never_set_aside(key, before, after):
    assert ranked(told({key: before}, {key: after})) == [(2, f"result.{key}", "none")]


def test_a_time_that_moves_with_the_runs_is_set_aside():
    days = (
        {"day": "2026-05-28", "until": "2026-05-29 20:00"},
        {"day": "2026-05-31", "until": "2026-06-01 20:00"},
    )

    assert told(*days, apart=3 * 86_400)["first_difference"] is None
    assert len(told(*days)["ranked"]) == 2


@pytest.mark.parametrize("orders", [("A-1042", "A-2210"), (fresh(), fresh()), (90311, 17744)])
def test_an_id_that_a_later_decision_uses_is_a_difference(orders):
    agents = (
        Agent()
        .uses("search", {"request_id": fresh(), "order_id": order})
        .uses("refund", {"request_id": fresh()}, order_id=order, idempotency_key=fresh())
        .says()
        for order in orders
    )
    document = compared(*agents)

    assert ranked(document) == [(2, "result.order_id", "used")]
    assert document["ranked"][0]["decision"] == 2
    assert [change["path"] for change in document["rows"][2]["changes"]] == [
        "tool_result.order_id",
        "tool_calls.refund.order_id",
    ]


def test_an_id_that_a_model_picks_from_the_same_list_is_its_own_decision():
    orders = [fresh(), fresh()]
    agents = (
        Agent().uses("search", orders).uses("refund", "ok", order_id=o).says() for o in orders
    )

    assert ranked(compared(*agents)) == [(3, "tool_calls.refund.order_id", "decision")]


def test_the_difference_before_the_other_decision_comes_first():
    def agent(sky, status, points):
        cart = fresh()
        made = Agent().uses("search", {"sky": sky, "cart": cart}, q="weather")
        made.uses("lookup_order", {"status": status, "request_id": fresh()}, order_id=cart)
        if status == "lost":
            made.uses("refund", "ok", order_id="A-1042")
        made.says(f"It is {sky} today.")
        made.steps.append(call("points", {}, points))
        return made

    assert ranked(compared(agent("sunny", "lost", 5), agent("rainy", "delivered", 9))) == [
        (4, "result.status", "read"),
        (2, "result.sky", "read"),
        (2, "result.cart", "used"),
        (8, "result", "none"),
    ]


def test_a_field_that_no_model_is_sent_reaches_nothing():
    def agent(host, answer):
        return Agent().uses_all(("search", {"host": host}, {}), told="Lost.").says(answer)

    assert ranked(compared(agent("east", "Sorry."), agent("west", "Refunded."))) == [
        (3, "text", "decision"),
        (2, "result.host", "none"),
    ]


def test_parallel_results_are_paired_by_their_calls_and_not_by_their_ids():
    def agent(*ids):
        uses = [("search", {"id": id_, "n": n}, {"n": n}) for n, id_ in enumerate(ids)]
        return Agent().uses_all(*uses).says()

    assert compared(agent("111", "999"), agent("888", "222"))["first_difference"] is None


def test_a_call_that_the_program_makes_with_a_fresh_id_is_the_same_call():
    def view(order):
        steps = call("find", {}, {"id": order}), call("pay", {"id": order, "key": fresh()})
        return RunView(recording("r", *steps))

    assert diff_runs([view("A-1042"), view("A-1042")])["first_difference"] is None
    assert ranked(diff_runs([view("A-1042"), view("A-2210")])) == [(1, "result.id", "used")]


def test_the_terminal_has_the_commits_the_ranking_and_a_prompts_changed_sentences(cli, store):
    runs = {
        "a": ("10:00:01", "Refund orders under $50.", {"git_commit": "a" * 40}),
        "b": (
            "10:07:33",
            "Refund orders under $80. Do not ask.",
            {"git_commit": "b" * 40, "git_changes": "1f"},
        ),
    }
    for name, (now, rule, environment) in runs.items():
        agent = Agent(system=RULES.format(now, rule))
        agent.uses("lookup_order", {"request_id": fresh(), "total": 70}, order_id="A-1042")
        if name == "b":
            agent.uses("refund", "ok", order_id="A-1042")
        store(agent.says().recording(name, environment=environment))

    document, text = cli("diff", "a", "b", "--json"), " ".join(cli("diff", "a", "b").split())

    assert [(s["before"], s["after"]) for s in document["rows"][0]["changes"][0]["sentences"]] == [
        ("Refund orders under $50.", "Refund orders under $80."),
        ("", "Do not ask."),
    ]
    assert [each["uncommitted"] for each in document["commits"]] == [None, "1f"]
    assert ranked(document) == [(1, "system", "read")]
    assert "commit bbbbbbbbbb with uncommitted changes" in text
    assert "git diff aaaaaaaaaa bbbbbbbbbb" in text
    assert "1 id, 1 time (system, result.request_id)" in text
    assert "decided otherwise at step 3 of B only" in text
    assert "Be brief" not in text
    assert "10:07:33" not in text
    assert "10:07:33" in cli("diff", "a", "b", "--full")


def test_what_the_settings_call_volatile_is_set_aside(cli, store, tmp_path, monkeypatch):
    for name, shard in (("a", "east"), ("b", "west")):
        store(recording(name, call("find", {"shard": shard}, f"Served by node-{shard}. Lost.")))
    monkeypatch.chdir(tmp_path)
    assert cli("diff", "a", "b", "--json")["first_difference"] == 0

    (tmp_path / "playhead.toml").write_text("volatile = ['shard']\nvolatile_text = ['node-\\w+']")

    assert cli("diff", "a", "b", "--json")["first_difference"] is None


def test_a_models_version_is_no_date_to_set_aside():
    names = ("gpt-4o-2026-05-28", "gpt-4o-2026-05-31")
    document = compared(*(refunded(model=name) for name in names), apart=3 * 86_400)

    assert ranked(document) == [(1, "model", "none")]


@pytest.mark.parametrize("size", [20, 12_000])
def test_a_long_result_differs_as_a_short_one_does(size):
    rows = [f"row {n} is fine" for n in range(size)]
    changed = [*rows[:3], *rows[4:-5], "The disk is full", *rows[-5:]]
    first, same, other = (
        "\n".join([f"request_id={fresh()}", *each, f"trace_id={fresh()}"])
        for each in (rows, rows, changed)
    )

    assert told(first, same)["first_difference"] is None
    sifted = sift(Change("changed", "result", first, other), (None, None), Forms())
    assert sifted.real == [("row 3 is fine", ""), ("", "The disk is full")]
    assert [pair.kind for pair in sifted.noise] == ["id", "id"]


def test_two_long_results_with_other_words_are_one_change():
    first, other = ("\n".join(f"row {n} is {word}" for n in range(21_000)) for word in "AB")

    sifted = sift(Change("changed", "result", first, other), (None, None), Forms())

    assert sifted.real == [(first.replace("\n", " "), other.replace("\n", " "))]
