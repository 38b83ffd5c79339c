"""`playhead ui` and a browser to look at it with. The benchmark and the pictures use it too."""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import httpx
from playwright.sync_api import sync_playwright

from harness import debian


def chromium_path():
    """The one on PATH. Failing that, root installs Debian's."""
    debian.require(_on_path, "chromium")
    return _on_path()


def _on_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launched_browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=flags)
        yield browser
        browser.close()


@dataclass
class Server:
    address: str  # As it was printed.
    process: subprocess.Popen

    @property
    def home(self):
        return self.address.partition("?")[0]

    @property
    def token(self):
        return parse_qs(urlsplit(self.address).query)["token"][0]

    def at(self, view):
        return f"{self.home}?token={self.token}#/{view}"

    def api(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(
            base_url=f"{self.home}api/", headers=headers, trust_env=False, timeout=60
        )


@contextmanager
def served(playhead, *args):
    """`playhead` is the harness's project."""
    with playhead.start("ui", *args, "--port", "0", "--no-open", stderr=None) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, "playhead ui printed no address"
            yield Server(address, process)
        finally:
            process.terminate()
