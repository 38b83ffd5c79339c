import sys

import pytest

import playhead as api
from harness.servers import serving


def databases(site):
    return {path.name: path.read_bytes() for path in site.directory.glob("*.db")}


def test_state_edits_keep_the_programs_types_and_last_through_replays_and_forks(project):
    site = project(None, "plans.py")
    site.record("plans.py")
    original = site.show()

    edits = ("--state", "plan.steps[1]=ask", "--state", "plan.mood=cross")
    fork = site.fork(*edits).json
    wanted = "{'plan': Plan(steps=('look', 'ask'), mood=<Mood.CROSS: 'cross'>), 'budget': 5}\n"
    assert (fork["stdout"], site.outline(fork)) == (wanted, ["state:state edited", "model"])
    assert site.replay(run=fork["id"]).stdout == wanted
    again = site.fork("--at", "1", "--state", "budget=9", run=fork).json
    assert again["stdout"] == wanted.replace("5", "9")

    for edit, cause in {
        "bugdet=1": "there is: plan, budget",
        "plan.mood=sad": "valid Mood",
    }.items():
        assert cause in site.fork("--at", "1", "--state", edit, run=original, exit=2).stderr
    assert "does not fit" in site.fork("--at", "2", "--state", "a=1", run=original, exit=2).stderr


def test_an_edit_holds_through_the_later_turns_of_each_trial(project):
    site = project(None)
    site.write(
        "turn.py", "import chat, sys; chat.complete([{'role': 'user', 'content': sys.argv[1]}])"
    )
    for word in ("one", "two", "three"):
        site("run", "--session", "s", "turn.py", word)

    check = ("--check", "output == 'Be brief. / three'")
    trials = site.fork("--at", "turn#2", "--system", "Be brief.", "-n", 2, *check, run="session:s")

    assert (trials.json["passed"], len(set(trials.json["runs"]))) == (2, 2)
    assert site.show(trials.json["runs"][0]).parent == {"run": "session:s", "step": 4}
    assert trials.stderr.count("later turns read no saved state") == 1


def test_a_graph_sees_its_thread_and_store_as_they_were_and_writes_neither(project):
    site = project("core", "graph.py")
    printed = [site.record("graph.py", word).stdout for word in ("a", "b", "c")]
    assert printed[1] == "basic ['a', 'b'] ['a', 'b'] 1 8\n"
    second, before = site.runs(session="t1", user="ann")[1], databases(site)

    replayed = site.replay(run=second.id)
    assert (replayed.stdout, replayed.stderr.count("playhead:")) == (printed[1], 1)

    snapshot = site.fork("--at", "state:state#2", "--state", "tier=gold", run=second).json
    assert snapshot["stdout"] == printed[1].replace("basic", "gold")
    warm, _ = site.warm_and_cold("--at", "state:state#2", "--state", "tier=gold", run=second)
    assert warm["stdout"] == snapshot["stdout"]

    edits = ("--at", "turn#2", "--state", "said[0]=z", "--state", "tier=gold")
    forked = site.fork(*edits, run="session:t1")
    session = forked.json
    assert "live read" not in forked.stderr
    assert session["stdout"].splitlines()[-1] == "gold ['z', 'b', 'c'] ['a', 'b', 'c'] 2 12"
    assert site.replay(run=site.runs()[0].id).stdout == session["stdout"].splitlines(True)[-1]

    # Turn 3 was recorded with the word that turn 2 stored. In this fork it was never stored.
    skipped = site.fork("--at", "tool:remember#2", "--result", "null", run="session:t1").json
    assert skipped["output"] == "basic ['a', 'b', 'c'] ['a', 'c'] 2"
    assert databases(site) == before


def test_a_session_is_shown_replayed_and_forked_as_one(project, provider, monkeypatch):
    site = project("core", "agents_session.py")
    for messages in (["one", "two"], ["three"]):
        site.record("agents_session.py", *messages)
    before = databases(site)

    shown = site("show", "session:s1").stdout
    assert all(f"turn {n} · {word}" in shown for n, word in enumerate(("one", "three"), 1))
    assert site.show("session:s1", "model#3").output.text == "one / two / three"
    assert site.replay("--json", run="session:s1").json["stdout"] == site.show("session:s1").stdout

    for name, value in {**site.env, **site.keys}.items():
        monkeypatch.setenv(name, value)
    fork = api.open().fork("session:s1", at="state#2", state={"items[0].content": "zero"})

    assert fork.output == "zero / two / three"
    assert fork.id.startswith("session:s1~") and site.show(fork.id).output == fork.output
    assert (site.show("session:s1").name, databases(site)) == ("2 turns", before)
    scripted = api.open().fork("session:s1", at="turn#2", say=["four", "five"])
    assert (scripted.output, databases(site)) == ("one / two / three / four / five", before)
    with pytest.raises(api.PlayheadError, match="turns 1 to 2"):
        api.open().fork("session:s1", at="turn#9")
    with pytest.raises(api.PlayheadError, match="no session"):
        api.open().run("session:none")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="LangGraph has no async context before 3.11")
def test_a_subgraph_resumes_from_a_servers_memory_and_its_start_up_writes_nothing(
    project, postgres
):
    site = project("core", "deep_app.py")
    url = site.env["DATABASE_URL"] = postgres.new_database()
    with serving(site, "python deep_app.py {port}") as client:
        for query in ("text=a", "text=yes&resume=1", "text=b", "text=no&resume=1"):
            last = client.post(f"/t1?{query}").json()
    assert last == "['a', 'b'] no {'answer': 'yes'}"
    before = postgres.dump(url), databases(site)

    fork = site.fork("--at", "state:store#3", "--state", "value.answer=hm", run="session:t1")
    assert fork.json["result"] == last.replace("yes", "hm")
    assert (fork.stderr.count("was left out"), "live read" in fork.stderr) == (2, False), fork

    later = site.fork("--at", "turn#3", "--input", "Again.", run="session:t1")
    assert (later.json["result"], "live read" in later.stderr) == (last, False)
    assert (postgres.dump(url), databases(site)) == before
