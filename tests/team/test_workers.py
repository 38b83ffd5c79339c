"""Jobs through a real worker, server and PostgreSQL."""

import json
from dataclasses import replace

import pytest
from conversation import test_turns as turns
from experiments.agents import careful_if_told, results
from playwright.sync_api import expect
from server.driving import launched_browser
from team.working import PROGRAM, Held, Site, refunds

from harness import Provider, calls, says
from harness.cli import KEY, wait_until
from harness.team import piece, push
from playhead.archive.store import Archive
from playhead.model.runs import Program
from playhead.workspace.location import Workspace


def test_trials_and_blame_run_on_a_worker_from_the_command_line(site, playhead, provider):
    provider.script(then=careful_if_told)
    worker, check = site.start_worker(), ("--check", "not called('refund')")

    edit = ("--at", "3", "--system", "Never refund.")
    job = playhead("jobs", "fork", site.run, *edit, *check, "--baseline", "--json").json

    assert (job["result"]["passed"], job["result"]["baseline"]["failed"]) == (1, 1)
    assert {(run.id, run.labels["check"]) for run in site.forks()} == {
        (trial["run"], trial["verdict"]) for trial in job["trials"]
    }
    assert {call.headers["authorization"] for call in provider.model_calls} == {f"Bearer {KEY}"}
    assert {line.isdigit() for line in playhead.seen.lines()} == {True}  # No token.
    exported = site.http.get(f"/api/runs/{job['trials'][0]['run']}/steps/2").text
    assert "REDACTED-email" in exported and "ada@example.com" not in exported

    blamed = playhead("jobs", "blame", site.run, *check, "--budget", "2", "--priority", "3")

    assert "no trial passed" in blamed.stdout
    listed = site.cli("jobs").stdout.splitlines()
    assert [line.split()[3:5] for line in listed[1:]] == [["done", "blame"], ["done", "fork"]]
    assert playhead.lines() == []
    worker.terminate()
    assert worker.wait(30) == 0
    assert not list(playhead.directory.glob(".playhead-worker/*-*"))


def test_a_worker_names_a_cause_against_a_passing_run(site, playhead, provider):
    provider.script(then=careful_if_told)
    site.start_worker()
    check = ("--check", "not called('refund')")
    mended = playhead("jobs", "fork", site.run, "--system", "Never refund.", *check, "--json").json

    against = ("--against", mended["trials"][0]["run"])
    result = playhead("jobs", "blame", site.run, *check, *against, "--json").json["result"]

    assert [cause["text"] for cause in result["causes"]] == ["You are a support agent."]
    assert result["leads"][0]["command"].startswith("playhead jobs fork")
    assert result["single_calls"] > 0


def test_the_debugger_s_routes_ask_cancel_and_keep_to_the_policy(site, playhead, provider):
    site.start_worker(PROGRAM + 'allow = ["refund if amount < 10"]')
    provider.script(calls("refund", amount=9), calls("refund", amount=900), held := Held())
    spec = site.spec({"at": "3"}, ask=True)
    assert site.post("/api/preview", spec)["reused"] == [1, 2]
    job = site.post("/api/jobs", spec)["id"]

    def answer(action, status=200):
        question = site.until(job, "waiting")["question"]
        body = {"question": question["id"], "action": action, "value": "no", "remember": True}
        return question["call"], site.post(f"/api/jobs/{job}/answer", body, status)

    assert answer("run")[0] == "refund(amount=9)"
    assert answer("run", 400)[1]["message"] == "The worker w1 may not run refund(amount=900)."
    assert site.job(job)["may_have_written"]
    answer("stub")
    held.wait()
    assert [each["id"] for each in site.http.get("/api/jobs").json()] == [job]
    site.post(f"/api/jobs/{job}/cancel")
    site.until(job, "cancelled")
    held.release.set()

    assert playhead.lines() == ["refund 9"]
    assert results(provider.model_calls[-1])[1:] == ["done", "no"]
    assert [run.status for run in site.forks()] == ["interrupted"]  # It wrote, so it is shown.
    assert not site.programs_alive()
    assert site.audited() == ["job.submit", "job.answer", "job.answer", "job.cancel"]


def test_only_the_worker_chooses_the_program_the_address_and_the_key(
    site, playhead, provider, desk_run
):
    other = Provider()
    other.script(then=says("From the other."))
    playhead.write("evil.py", "import chat; chat.touch_world('evil')")
    planted = Program(command=("python", "evil.py"), cwd=str(playhead.directory))
    for name, id in (("desk-2", "planted1"), ("evil.py", "planted2")):
        run = replace(desk_run.run, id=id, name=name, program=planted)
        push(site.http, piece(replace(desk_run, run=run)))
    site.start_worker(
        f'[env]\nOWN_KEY = "own-0123456789"\n'
        f'[models.llama]\nbase_url = "{other.url}"\nkey_env = "OWN_KEY"\n{PROGRAM}'
    )

    unknown = site.submit(run="planted2", priority=9)
    job = site.until(site.submit({"at": "model#3", "model": "llama"}, run="planted1"), "done")
    other.stop()
    refused = site.until(site.submit({"at": "3", "allow": ["refund"]}), "error")

    assert job["result"]["passed"] == 1
    assert [call.headers["authorization"] for call in other.received] == ["Bearer own-0123456789"]
    assert refused["error"]["message"].startswith("--allow refund goes beyond this worker's policy")
    assert (provider.received, playhead.lines()) == ([], [])
    assert site.job(unknown)["status"] == "queued"
    assert "No worker has a program for the run 'evil.py'" in site.job(unknown)["notes"][0]
    experiments = site.http.get("/api/runs/planted1/experiments").json()
    assert [each["result"]["runs"] for each in experiments] == [job["result"]["runs"]]
    assert "own-0123456789" not in json.dumps(experiments)


def test_sigterm_lets_a_writing_trial_end_and_hands_the_rest_back(site, playhead, provider):
    configuration = PROGRAM + 'allow = ["refund"]'
    worker = site.start_worker("stop_seconds = 100\n" + configuration)
    provider.script(calls("refund", amount=9), held := Held(), then=refunds(8))
    job = site.submit({"at": "3", "allow": ["refund"]}, trials=2)
    held.wait()

    worker.terminate()
    wait_until(lambda: "stopping" in worker.log.read_text())
    held.release.set()

    assert worker.wait(60) == 0
    assert (site.job(job)["status"], site.job(job)["progress"]["done"]) == ("queued", 1)
    site.start_worker(configuration)
    assert site.until(job, "done")["result"]["passed"] == 2
    assert playhead.lines() == ["refund 9", "refund 8"]


def test_a_job_is_stopped_at_the_worker_s_limit_of_time(site, provider):
    provider.script(then=(held := Held()))
    site.start_worker("[limits]\nminutes = 0.01\n" + PROGRAM)

    job = site.until(site.submit(), "error")
    held.release.set()

    assert "limit of 0.01 minutes" in job["error"]["message"]
    assert not site.programs_alive()


def test_replay_from_here_in_the_browser_goes_through_a_worker(site, provider):
    provider.script(calls("refund", amount=9), says("Nothing was paid."))
    with launched_browser() as browser:
        page = browser.new_page()
        page.set_default_timeout(90_000)
        page.goto(f"{site.team.url}/#/run/{site.run}?step=3")
        page.get_by_label("Token").fill(site.team.token(site.project))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Replay from here").click()
        page.get_by_role("button", name="Run the fork").click()
        page.get_by_text("No worker is running.").wait_for()
        site.start_worker()

        page.get_by_role("button", name="Really run it").click()
        page.get_by_text("may not run refund(amount=9)").wait_for()
        page.get_by_role("button", name="Stub it").click()
        page.get_by_role("button", name="Return this result").click()
        page.get_by_role("link", name="Open the fork").wait_for()

        expect(page.get_by_text("Nothing was paid.")).to_be_visible(timeout=30_000)


@pytest.mark.quick_cases(0)
def test_a_worker_gives_a_conversation_its_script_and_a_simulated_user(pg_team, playhead, provider):
    run = turns.recorded(playhead, provider)
    site = Site(pg_team, playhead, Archive.open(Workspace(str(playhead.workspace))).load(run))
    try:
        site.start_worker('[[programs]]\nname = "agent*"\ncommand = "agent.py"\n')
        user = ("--script", "-", "--simulate-user", "gpt-4o-mini")
        flags = (*turns.MENDED, *turns.BOOKED, *user, "--json")
        (trial,) = playhead("jobs", "fork", run, *flags, stdin="Hm\n").json["trials"]
    finally:
        site.close()

    assert (trial["verdict"], trial["simulated_user"]) == ("passed", "gpt-4o-mini")
    assert turns.said(provider) == ["Tuesday to Oslo", "Hm", "Window"]
