"""A team's job in the page. The test speaks for the worker, and no program runs."""

from dataclasses import replace

import recordings as made
from playwright.sync_api import expect
from team.test_queue import Voice
from team.working import site_on

from playhead.model.runs import Program
from server.test_signing_in import sign_in


def test_a_job_shows_as_queued_and_then_as_needing_review(page, pg_team, playhead):
    refund = made.refund("refund01")
    run = replace(refund.run, program=Program(command=("python", "agent.py"), cwd="."))
    with site_on(pg_team, playhead, replace(refund, run=run)) as site:
        job = site.submit({"at": "3"})
        page.goto(pg_team.url)
        sign_in(page, pg_team.token(site.project))

        page.get_by_role("link", name="fork queued").click()
        pane = page.get_by_role("region", name="Job")
        expect(pane.get_by_role("status")).to_have_text("queuedIt starts when a worker takes it.")
        expect(pane).to_contain_text("No worker is running.")

        worker = Voice(site)
        while worker.take():
            worker.leases.clear()  # The server takes the job for lost, until it gives up.

        expect(pane.get_by_role("status")).to_contain_text("needs review")
        expect(pane).to_contain_text(f"playhead jobs retry {job}")
        expect(page.get_by_role("link", name="fork needs review")).to_be_visible()
        pane.get_by_role("button", name="Dismiss").click()
        expect(pane.get_by_role("status")).to_contain_text("cancelled")
