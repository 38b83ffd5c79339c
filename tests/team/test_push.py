import re

import httpx
import pytest
from recordings import call, recording, refund
from team.machines import large

from playhead.model.errors import PlayheadError
from playhead.team.client.http import Server
from playhead.team.client.push import PIECE_BYTES, push

BOB, ANN, SSN = "bob@example.com", "ann@example.org", "078-05-1120"


def states(result):
    return {run["id"]: run["state"] for run in result.json["runs"]}


def placeholders(project, run_id):
    return re.findall(r"\[REDACTED[^]]*]", project.archive.load(run_id).stdout)


def test_pushing_again_doubles_nothing_and_brings_new_labels(project):
    host = project.host
    host.recorded(refund("a1"), refund("b2", parent_run="a1"), refund("c3"))

    assert states(host("push", "a1", "--forks", "--json")) == {"a1": "stored", "b2": "stored"}
    host("label", "a1", "verdict=wrong")
    host("label", "a1", "2", "cause=true")
    again = host("push", "--all", "--json")

    assert states(again) == {"a1": "known", "b2": "known", "c3": "stored"}
    assert "Pushed run c3" in again.stderr and "already has 2 runs" in again.stderr
    stored = project.archive.stored("a1")
    assert (stored.summary.step_count, stored.summary.labels) == (3, {"verdict": "wrong"})
    assert stored.step_labels == {"s2": {"cause": True}}


@pytest.mark.parametrize("how", [("--all",), ("--follow", "--once")], ids=["push", "shipper"])
def test_planted_secrets_never_reach_the_servers_database(project, tmp_path, how):
    (tmp_path / "playhead.toml").write_text('[redact]\nfields = ["ssn"]\npatterns = ["EMP-\\\\d+"]')
    token = project.env["PLAYHEAD_TOKEN"]
    places = ("user", "session", "tag", "reason", "stdout", "argument", "label", "step", "late")
    mail = {place: f"{how[0][2:]}-zq{place}@example.com" for place in places}
    others = [
        "5555 5555 5555 4444",
        "sk-7Qabcdefghij0123456789",
        "/home/xjanna",
        "EMP-97310",
        token,
    ]
    fields = {name: mail[name] for name in ("user", "session", "reason", "stdout")}
    steps = call("note", {"bare": "219-09-9999"}), call("find", {"by": mail["argument"]}, others)
    steps += (call("tax", {}, {"ssn": "219-09-9999"}),)
    project.host.recorded(
        recording("a1", *steps, name="kept-in", tags={"t": mail["tag"]}, **fields)
    )
    project.host("label", "a1", f"note={mail['label']}")
    project.host("label", "a1", "1", f"note={mail['step']}")

    said = project.host("push", *how).stderr
    project.host("label", "a1", f"later={mail['late']}")
    project.host("push", *how)

    assert "Replaced 2 keys and tokens, 8 e-mail addresses, 1 card number" in said
    assert project.archive.summary("a1").labels.keys() == {"note", "later"}
    stored = project.everything_stored()
    assert b"kept-in" in stored and b'"bare"' in stored
    planted = [*(f"zq{place}" for place in places), *others, "219-09-9999"]
    assert [each for each in planted if each.encode() in stored] == []


def test_no_redact_leaves_a_run_as_it_is(project):
    project.host.recorded(refund("a1", stdout=BOB))

    assert "Nothing was redacted" in project.host("push", "last", "--no-redact").stderr
    assert project.archive.load("a1").stdout == BOB


def test_a_value_has_one_placeholder_in_turns_and_forks_that_are_pushed_apart(project):
    project.host.recorded(
        refund("turn1", session="s", stdout=f"{BOB} {ANN}"),
        refund("turn2", session="s", stdout=f"{ANN} {BOB}"),
        refund("turn2fork", session="s~1a2b3c", parent_run="turn2", stdout=ANN),
        refund("alone", stdout=f"{BOB} {ANN}"),
        refund("fork", parent_run="alone"),
        refund("forkfork", parent_run="fork", stdout=ANN),
    )
    for run_id in ("turn2", "turn1", "turn2fork", "forkfork", "alone"):
        project.host("push", run_id)

    bob, ann = placeholders(project, "turn1")
    assert bob != ann and placeholders(project, "turn2") == [ann, bob]
    assert placeholders(project, "turn2fork") == [ann]
    assert placeholders(project, "forkfork") == placeholders(project, "alone")[1:]
    assert not {bob, ann} & set(placeholders(project, "alone"))


def test_a_value_that_one_turn_gave_away_is_hidden_in_the_next(project, tmp_path):
    (tmp_path / "playhead.toml").write_text('[redact]\nfields = ["ssn"]')
    said = call("say", {"text": f"It is {SSN}."})
    project.host.recorded(
        recording("a-stranger", said),
        recording("turn1", call("tax", {"ssn": SSN}), session="s"),
        recording("turn2", said, session="s"),
    )

    project.host.ship()

    hidden = project.archive.load("turn1").steps[0].detail.asked["ssn"]
    assert project.archive.load("turn2").steps[0].detail.asked == {"text": f"It is {hidden}."}
    assert "REDACTED" in hidden


def test_sessions_that_are_named_by_an_address_stay_apart(project):
    turns = {"a1": BOB, "a2": BOB, "b1": ANN}
    for run_id, session in turns.items():
        project.host.recorded(refund(run_id, session=session))
        project.host("push", run_id)

    a1, a2, b1 = (project.archive.summary(run_id).session for run_id in turns)
    assert a1 == a2 != b1 and "REDACTED" in a1


def test_a_push_that_was_cut_off_goes_on_in_the_middle_of_a_run(project):
    relay = project.relay
    project.host.recorded(large("big"))
    relay.meddle = lambda request, forward: forward() if len(relay.pieces) < 2 else None

    assert "did not answer" in project.host("push", "big", exit=2).stderr
    assert project.ids == []
    relay.behave()
    project.host("push", "big")

    assert [record["start"] for record, data in relay.pieces if data] == [
        n * PIECE_BYTES for n in range(3)
    ]
    assert project.archive.load("big").steps[0].detail == large("big").steps[0].detail


def test_a_run_that_is_refused_or_breaks_the_server_holds_up_no_other(project):
    from_the_future = refund("bad", at=2.0**36)
    project.host.archive.add(refund("boom"))
    project.host.recorded(refund("a1"), from_the_future, refund("z9"))
    project.relay.meddle = lambda request, forward: (
        httpx.Response(500) if b'"boom"' in request.content else forward()
    )

    result = project.host("push", "--all", "--json", exit=2)

    assert states(result) == {"a1": "stored", "bad": "refused", "boom": "failed", "z9": "stored"}
    assert "Could not push 2 runs" in result.stderr and "started_at" in result.stderr
    with pytest.raises(PlayheadError, match="did not take run bad"):
        push(Server(*project.env.values()), [from_the_future, refund("after")])
    assert project.ids == ["a1", "after", "z9"]


def test_a_push_waits_as_long_as_a_busy_server_asks(project):
    project.host.recorded(refund("a1"))
    busy = [httpx.Response(429, headers={"retry-after": "0"})] * 3
    project.relay.meddle = lambda request, forward: busy.pop() if busy else forward()

    project.host("push", "last")

    assert (busy, project.ids) == ([], ["a1"])


@pytest.mark.parametrize(
    ("variable", "form", "cause"),
    [
        ("PLAYHEAD_SERVER", "", "PLAYHEAD_SERVER is not set"),
        ("PLAYHEAD_TOKEN", " ", "PLAYHEAD_TOKEN is not set"),
        ("PLAYHEAD_SERVER", "'{url}'", "quotation marks"),
        ("PLAYHEAD_TOKEN", "\u201c{token}\u201d", "quotation marks"),
        ("PLAYHEAD_TOKEN", "Bearer {token}", "a blank"),
        ("PLAYHEAD_TOKEN", "{token}\u200b", "a character that no token has"),
        ("PLAYHEAD_TOKEN", "{token}x", "token"),
        ("PLAYHEAD_SERVER", "{token}", "not an http:// or https:// address"),
        ("PLAYHEAD_SERVER", "http://127.0.0.1:port", "not an http:// or https:// address"),
        ("PLAYHEAD_SERVER", "{url}/wrong", "PLAYHEAD_SERVER"),
    ],
)
def test_a_wrong_address_or_token_is_named_and_the_token_never_shown(
    project, variable, form, cause
):
    project.host.recorded(refund("a1"))
    url, token = project.env.values()

    wrong = {variable: form.format(url=url, token=token)}
    said = project.host("push", "last", exit=2, **wrong).stderr

    assert cause in said and token not in said


def test_the_line_end_of_a_file_of_secrets_is_no_part_of_a_value(project):
    project.host.recorded(refund("a1"))
    url, token = project.env.values()

    project.host("push", "last", PLAYHEAD_SERVER=f" {url}/#/runs\r\n", PLAYHEAD_TOKEN=f"{token}\n")

    assert project.ids == ["a1"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (httpx.Response(307, headers={"location": "/tools/playhead/moved"}), "is not sent on"),
        (httpx.Response(200, html="<h1>Sign in</h1>"), "a web page"),
        (httpx.Response(200, json={"ok": True}), "something other than receipts"),
        (httpx.Response(502, html="<h1>Bad</h1>"), "502 Bad Gateway"),
    ],
)
def test_an_answer_from_something_else_is_no_receipt(project, answer, cause):
    project.host.recorded(refund("a1"))
    asked = []
    project.relay.meddle = lambda request, forward: asked.append(request.url.path) or answer

    assert cause in project.host("push", "last", exit=2).stderr
    assert asked == ["/v1/runs"]


def test_only_plain_http_to_another_machine_gets_a_warning():
    warnings = []
    for url in ("http://localhost", "http://[::1]", "https://a.invalid", "http://b.invalid"):
        Server(url, "token", warn=warnings.append).close()  # It connects to nothing.

    assert [each.split()[0] for each in warnings] == ["http://b.invalid"]


def test_a_reader_cannot_push(project):
    project.laptop.recorded(refund("a1"))

    assert "writer" in project.laptop("push", "last", exit=2).stderr
    assert "writer" in project.laptop("push", "--follow", "--once", exit=2).stderr
    assert project.ids == []


def test_a_run_that_an_admin_deleted_comes_back_only_if_that_was_allowed(project):
    host, admin = project.host, project.team.client(project.team.token(project.name, "admin"))
    host.recorded(refund("a1"), refund("b2"))
    host("push", "--follow", "--once")
    for run, again in (("a1", False), ("b2", True)):
        wanted = {"runs": [run], "user": None, "dry_run": False, "allow_again": again}
        admin.post("/v1/deletions", json=wanted).raise_for_status()

    host("label", "a1", "seen=yes")
    host("push", "--follow", "--once")

    assert states(host("push", "--all", "--json")) == {"a1": "deleted", "b2": "stored"}
    assert [run.id for run in project.archive.runs()] == ["b2"]
    assert admin.get("/v1/runs/a1").status_code == 404


def test_certificates_that_are_not_there_are_named(playhead):
    playhead.env |= {"PLAYHEAD_SERVER": "https://127.0.0.1:1", "PLAYHEAD_TOKEN": "t"}
    playhead.env["SSL_CERT_FILE"] = "missing.pem"

    assert "SSL_CERT_FILE" in playhead("pull", "last", exit=2).stderr
