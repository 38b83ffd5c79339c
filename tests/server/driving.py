"""`playhead ui` and a browser to look at it with. The benchmark and the pictures use it too."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import httpx
from playwright.sync_api import sync_playwright


def chromium_path():
    """The one on PATH. Failing that, root installs Debian's."""
    # Under a lock, since several test processes may find it missing at once.
    with open(os.path.join(tempfile.gettempdir(), f"playhead-apt-{os.getuid()}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _on_path() and os.geteuid() == 0 and shutil.which("apt-get"):
            env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            for words in (["update"], ["install", "-y", "--no-install-recommends", "chromium"]):
                command = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=200", *words]
                subprocess.run(command, env=env, check=False)
    if not _on_path():
        raise RuntimeError("These tests need `chromium` on PATH: sudo apt-get install chromium")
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
