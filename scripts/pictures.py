"""Makes docs/images/: `.venv/bin/python scripts/pictures.py`.

It records the demo's desk of agents, and then uses the web debugger as a person would.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from server.driving import launched_browser, served  # noqa: E402

from harness import Playhead, Provider  # noqa: E402

IMAGES = ROOT / "docs" / "images"
QUESTIONS = (
    "Where is order A-2210? It is a week late.",
    "The tracking page for A-0977 has not changed since Monday.",
    "My grinder, order A-1042, never came. Can I have my money back?",
)


def record(directory, provider):
    project = Playhead(directory, sys.executable, provider)
    shutil.copy(ROOT / "src/playhead/demo/desk_agent.py", directory / "desk.py")
    for question in QUESTIONS:
        project("run", "--session", "ticket-311", "desk.py", question)
    return project


def shoot(page, name):
    page.mouse.move(0, 0)
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.wait_for_timeout(500)
        page.screenshot(path=IMAGES / f"{name}-{scheme}.png")


def tour(page, server):
    page.goto(server.at("run/last"))
    page.get_by_role("treeitem", name=re.compile("tool lookup_order")).click()
    page.get_by_role("region", name="Result").get_by_text("last_scan").wait_for()
    shoot(page, "run")

    page.keyboard.press("f")
    editor = page.get_by_role("textbox", name="Result")
    editor.fill('{\n  "order_id": "A-1042",\n  "status": "delivered",\n  "total_usd": 129.5\n}')
    page.get_by_label("Check").fill("not called('refund')")
    page.get_by_text('--check "not called').wait_for()
    shoot(page, "replay")

    page.get_by_role("button", name="Run the fork").click()
    page.get_by_role("link", name="Compare with the original").click(timeout=120_000)
    page.get_by_role("region", name="What differs").wait_for()
    shoot(page, "compare")


def main():
    provider = Provider()
    with tempfile.TemporaryDirectory() as directory:
        project = record(Path(directory), provider)
        with served(project) as server, launched_browser() as browser:
            size = {"width": 1280, "height": 800}
            tour(browser.new_page(viewport=size, device_scale_factor=1.5), server)
    provider.stop()


if __name__ == "__main__":
    main()
