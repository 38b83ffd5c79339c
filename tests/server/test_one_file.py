"""`export --format html`, opened from the disk."""

import hashlib
import json
import re
from pathlib import Path

import pytest
import recordings as made
from click.testing import CliRunner
from exporters.pages import documents_in, pack_in
from playwright.sync_api import expect

from playhead.cli.commands import export as formats
from playhead.cli.main import main
from playhead.importers import read_file
from server.samples import MARKUP


def export(library, path, *args):
    env = {"PLAYHEAD_DIR": library.workspace.path}
    done = CliRunner().invoke(main, ["export", *args, "-o", str(path)], env=env)
    assert done.exit_code == 0, done.output
    return path.as_uri()


@pytest.fixture
def offline(browser):
    """The test fails if the page throws, breaks its policy, or asks for anything but its file."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    faults, asked = [], set()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("request", lambda request: asked.add(request.url.partition("#")[0]))
    yield page
    page.close()
    assert not faults
    assert len(asked) == 1, asked


def test_the_file_opens_on_its_run_and_compares_its_fork(library, offline, tmp_path):
    address = export(library, tmp_path / "bug.html", "refund01", "--forks")

    offline.goto(address)
    expect(offline.get_by_role("heading", name="support.py")).to_be_visible()
    expect(offline.get_by_text("read-only")).to_be_visible()
    expect(offline.get_by_role("treeitem")).to_have_count(library.summary("refund01").step_count)
    for view, shown in (
        ("compare/refund01/refund02", "refund02"),
        ("failures", "of the newest 2 runs"),
        ("", "refund02"),
    ):
        offline.goto(f"{address}#/{view}")
        expect(offline.get_by_text(shown).first).to_be_visible()
        expect(offline.get_by_text("does not hold")).to_have_count(0)
    expect(offline.get_by_role("search")).to_have_count(0)


def test_recorded_markup_stays_text(library, offline, tmp_path):
    address = export(library, tmp_path / "bug.html", "hostile1")

    offline.goto(f"{address}#/run/hostile1?step=1")
    expect(offline.get_by_role("heading", name=MARKUP).first).to_be_visible()
    offline.get_by_role("link", name="session").click()
    expect(offline).to_have_url(re.compile("#/session/"))
    expect(offline.get_by_role("treeitem")).to_have_count(2)

    assert offline.evaluate("window.ran") is None
    assert "window.ran" not in Path(tmp_path, "bug.html").read_text()


def test_a_trace_opens_on_its_model_call_with_its_plain_spans_folded(
    offline, shared_data, tmp_path
):
    recordings = read_file(shared_data / "exports/jaeger/k8s.json")
    (path := tmp_path / "trace.html").write_bytes(b"".join(formats.write("html", recordings)))

    offline.goto(path.as_uri())
    rows = offline.get_by_role("treeitem")
    expect(offline.get_by_role("treeitem", selected=True)).to_contain_text("To list all Helm")
    expect(rows).to_have_count(18)  # Of 73.
    rows.filter(has_text="4 plain spans").first.get_by_role("button").click()
    expect(rows).to_have_count(21)


def noise(n):
    return "".join(hashlib.sha256(f"{n} {i}".encode()).hexdigest() for i in range(16))


def conversation(turns, window):
    said, steps = [], []
    for n in range(turns):
        said.append(made.user(f"Question {n} é {noise(n)}"))
        steps.append(made.model(said[-window:], f"Answer {n}."))
        said.append(made.assistant(f"Answer {n}."))
    return b"".join(formats.write("html", [made.recording("r1", *steps)])).decode()


@pytest.mark.parametrize("window", [1000, 31])
def test_its_size_follows_what_is_new_in_each_call(window):
    short, long = conversation(30, window), conversation(90, window)

    # Unpacked, since gzip would hide the square in runs as short as these.
    assert len(json.dumps(pack_in(long))) < 3.3 * len(json.dumps(pack_in(short)))
    last = documents_in(long)["runs/r1/steps/90"]["input"]["messages"]
    assert (len(last), last[-1]["content"]) == (min(window, 179), f"Question 89 é {noise(89)}")


def test_the_page_puts_a_long_history_together_again(offline, tmp_path):
    (path := tmp_path / "long.html").write_text(conversation(20, 1000))

    offline.goto(f"{path.as_uri()}#/run/r1?step=20&tab=raw")

    expect(offline.locator("main")).to_contain_text(noise(0)[:100])
