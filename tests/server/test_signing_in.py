import recordings as made
from playwright.sync_api import expect

from playhead.team.server import tokens


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_a_token_opens_only_its_project_until_sign_out_or_revoking(page, team):
    ours, theirs = team.new_project(), team.new_project()
    team.archive(ours).add(made.refund("ours01", name="ours.py"))
    team.archive(theirs).add(made.refund("theirs01", name="theirs.py"))
    runs = page.get_by_role("list", name="Runs").get_by_role("listitem")
    page.goto(team.url)

    sign_in(page, "not-a-token")
    expect(page.get_by_role("alert")).to_contain_text("not this server's")
    sign_in(page, f" {team.token(ours, 'reader')} ")
    expect(page.get_by_role("region", name="Signed in")).to_contain_text(f"{ours}reader")
    expect(runs).to_have_count(1)
    team.archive(ours).add(made.refund("ours02", name="ours.py"))
    expect(runs).to_contain_text(["ours02", "ours01"])
    page.get_by_role("link", name="ours01").click()
    expect(page.get_by_role("treeitem")).to_have_count(3)
    for name in ("Replay from here", "Keep as a case", "Debug"):
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    assert page.evaluate("document.cookie + JSON.stringify(localStorage)") == "{}"

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("form", name="Sign in")).to_be_visible()
    assert page.request.get(f"{team.url}/api/runs").status == 401

    other = tokens.create(team.database, theirs, "reader", "", "a test")
    sign_in(page, other["token"])
    expect(runs).to_contain_text(["theirs01"])
    tokens.revoke(team.database, theirs, other["id"], "a test")
    page.evaluate("location.hash = '#/failures'")  # No click, as the page may have noticed already.
    expect(page.get_by_role("form", name="Sign in")).to_be_visible()


def test_a_tab_never_shows_one_projects_runs_under_anothers_name(browser, team):
    ours, theirs = team.new_project(), team.new_project()
    team.archive(ours).add(made.refund("ours01"))
    team.archive(theirs).add(made.refund("theirs01"))
    with browser.new_context() as tabs:
        first, second = tabs.new_page(), tabs.new_page()
        second.goto(team.url)
        expect(second.get_by_label("Token")).to_be_visible()
        first.goto(team.url)
        sign_in(first, team.token(ours, "writer"))
        expect(first.get_by_role("region", name="Signed in")).to_contain_text(ours)
        first.get_by_role("link", name="Failures").click()
        sign_in(second, team.token(theirs, "reader"))
        expect(second.get_by_role("link", name="theirs01")).to_be_visible()

        first.evaluate("location.hash = '#/'")
        expect(first.get_by_role("link", name="theirs01")).to_be_visible()
        expect(first.get_by_role("region", name="Signed in")).to_contain_text(f"{theirs}reader")
