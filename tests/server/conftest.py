import pytest
import recordings as made
from playwright.sync_api import expect

from harness import Playhead, Provider, calls, says
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace
from server.driving import launched_browser, served
from server.samples import DESK, hostile, team

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Playwright leaves an event loop running, which the tests of other packages must not meet."""
    with launched_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """The test fails if the page throws, or asks anything of another address."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(60_000)
    faults, hosts = [], set()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert not faults
    assert len(hosts) <= 1, hosts


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """An archive to look at. No test changes it."""
    archive = Archive.open(Workspace(str(tmp_path_factory.mktemp("library") / ".playhead")))
    turns = ["Where is my parcel?", "And the invoice?"]
    for recording in (
        made.refund("refund01", name="support.py", user="ann", labels={"verdict": "wrong"}),
        made.refund("refund02", name="support.py", parent_run="refund01", parent_step=2),
        *(
            made.recording(
                f"turn{n}", made.model([made.user(text)], f"Answer {n}."), session="s1", at=n
            )
            for n, text in enumerate(turns, 1)
        ),
        made.recording("long", *(made.call("tick", {"n": n}, n) for n in range(1, 1201))),
        team("team01"),
        hostile("hostile1"),
    ):
        archive.add(recording)
    return archive


@pytest.fixture(scope="session")
def server(library, agent_python, tmp_path_factory):
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("project"), agent_python, provider)
    project.env["PLAYHEAD_DIR"] = library.workspace.path
    with served(project) as server:
        yield server
    provider.stop()


@pytest.fixture(scope="session")
def desk(agent_python, tmp_path_factory):
    """A recorded program that has refunded an order, with its provider and the debugger."""
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("desk"), agent_python, provider)
    project.write("desk.py", DESK)
    provider.script(
        calls("lookup_order", order_id="A-17"), calls("refund", order_id="A-17"), says("Refunded.")
    )
    project.record("desk.py")
    project.provider, project.run = provider, project.show()["id"]
    with served(project) as project.server:
        yield project
    provider.stop()
