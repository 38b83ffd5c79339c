"""How soon the web debugger shows a long run: `python3 dev.py bench ui [STEPS]`.

The page takes each time itself. The same is measured on a run of 100 steps, for a ratio that
does not depend on the machine.
"""

import random
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import recordings as made
from server.driving import launched_browser, served

from harness import Playhead
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace

OPENINGS, SELECTIONS, TURNS = 5, 40, 10

WATCH_FOR_ROWS = """
window.firstRows = new Promise((done) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector("[role=treeitem]")) return;
    observer.disconnect();
    requestAnimationFrame(() => done(performance.now()));
  }).observe(document, { childList: true, subtree: true });
});
"""

HAS_FINDINGS = "performance.getEntriesByType('resource').some((r) => r.name.endsWith('/findings'))"

SELECT = """(share) => new Promise((done) => {
  const tree = document.querySelector("[role=tree]");
  tree.scrollTop = share * tree.scrollHeight;
  // Once the scrolling has been drawn, as it has by the time that a person clicks.
  setTimeout(() => requestIdleCallback(() => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".step [aria-busy=false]")) return;
      observer.disconnect();
      requestAnimationFrame(() => done(performance.now() - start));
    }).observe(document.querySelector(".step"), { childList: true, subtree: true });
    document.querySelectorAll("[role=treeitem][aria-selected=false]")[12].click();
  }), 150);
})"""


def long_run(run_id, size):
    """Conversations of ten turns, each of which reads a page of 500 characters."""
    steps = []
    while len(steps) < size:
        pages = [
            f"Page {len(steps) + turn} of the manual. ".ljust(500, "x") for turn in range(TURNS)
        ]
        steps += [replace(step, id="") for step in made.reading("", pages).steps]
    return made.recording(run_id, *steps[:size])


def measure(browser, server, run_ids):
    """Each opening is of a run that the server has not loaded, in a browser with nothing cached."""
    openings = []
    for run_id in run_ids:
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.add_init_script(WATCH_FOR_ROWS)
        page.goto(server.at(f"run/{run_id}"))
        openings.append(page.evaluate("window.firstRows"))
        while not page.evaluate(HAS_FINDINGS):  # They are the last thing that an opening asks for.
            page.wait_for_timeout(100)
        if run_id != run_ids[-1]:
            page.close()
    chance = random.Random(0)
    selections = sorted(page.evaluate(SELECT, chance.random()) for _ in range(SELECTIONS))
    rows = page.get_by_role("treeitem").count()
    page.close()
    return {
        "first rows, median (ms)": statistics.median(openings),
        "selecting a step, median (ms)": statistics.median(selections),
        "selecting a step, 95th percentile (ms)": selections[int(0.95 * SELECTIONS) - 1],
        "rows in the DOM": rows,
    }


def main():
    sizes = (100, int(sys.argv[1]) if sys.argv[1:] else 10_000)
    with tempfile.TemporaryDirectory() as directory:
        project = Playhead(Path(directory), sys.executable, SimpleNamespace(url=""))
        archive = Archive.open(Workspace(str(project.workspace)))
        ids = {size: [f"run{size}x{copy}" for copy in range(OPENINGS)] for size in sizes}
        for size, run_ids in ids.items():
            recording = long_run("", size)
            for run_id in run_ids:
                archive.add(replace(recording, run=replace(recording.run, id=run_id)))
        with served(project) as server, launched_browser() as browser:
            short, long = (measure(browser, server, ids[size]) for size in sizes)
    print(f"{'steps':<40}{sizes[0]:>8,}{sizes[1]:>8,}{'ratio':>8}")
    for name, value in short.items():
        print(f"{name:<40}{value:>8.0f}{long[name]:>8.0f}{long[name] / value:>8.1f}")
