"""All that a program under test can reach: its files, mock servers, a pipe and another process."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile

# It takes its signals only when it is asked, so that the count needs no waiting.
_BYSTANDER = """\
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
print(flush=True)
for _ in sys.stdin:
    is_pending = signal.SIGUSR1 in signal.sigpending()
    print(int(is_pending and bool(signal.sigwait({signal.SIGUSR1}))), flush=True)
"""
_OURS = {".playhead", "__pycache__"}


def tree(directory):
    """Each file, link and directory, with its mode and content."""
    found = {}
    for path in directory.rglob("*"):
        if _OURS.isdisjoint(path.relative_to(directory).parts):
            is_link = path.is_symlink()
            content = os.readlink(path) if is_link else path.is_file() and path.read_bytes()
            found[str(path.relative_to(directory))] = (path.lstat().st_mode, content)
    return found


class World(contextlib.ExitStack):
    """The program finds each part by a variable: TCP, UDP, UNIX, PIPE and BYSTANDER."""

    def __init__(self, playhead, provider):
        super().__init__()
        self._top, self._provider = playhead.directory.parent, provider
        short = self.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        self._tcp = self._socket(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
        self._udp = self._socket(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))
        self._unix = self._socket(socket.AF_UNIX, socket.SOCK_STREAM, f"{short}/socket")
        os.mkfifo(f"{short}/pipe")
        self._pipe = os.open(f"{short}/pipe", os.O_RDWR | os.O_NONBLOCK)
        self.callback(os.close, self._pipe)
        command = [sys.executable, "-ISc", _BYSTANDER]
        self._bystander = self.enter_context(subprocess.Popen(command, stdin=-1, stdout=-1))
        self._bystander.stdout.readline()
        self._counts = dict.fromkeys(("tcp", "udp", "unix", "pipe", "signals", "http"), 0)
        playhead.env |= {
            "TCP": str(self._tcp.getsockname()[1]),
            "UDP": str(self._udp.getsockname()[1]),
            "UNIX": f"{short}/socket",
            "PIPE": f"{short}/pipe",
            "BYSTANDER": str(self._bystander.pid),
        }
        provider.services["/mock"] = self._serve

    def _socket(self, family, kind, address):
        opened = self.enter_context(socket.socket(family, kind))
        opened.bind(address)
        opened.setblocking(False)
        if kind == socket.SOCK_STREAM:
            opened.listen(64)
        return opened

    def _serve(self, received):
        from harness import Raw

        self._counts["http"] += 1
        return Raw(b"{}")

    @property
    def counts(self):
        takes = {
            "tcp": lambda: self._tcp.accept()[0].close(),
            "unix": lambda: self._unix.accept()[0].close(),
            "udp": lambda: self._udp.recv(65536),
            "pipe": lambda: os.read(self._pipe, 1),
        }
        for name, take in takes.items():
            with contextlib.suppress(BlockingIOError):
                while True:
                    take()
                    self._counts[name] += 1
        self._bystander.stdin.write(b"\n")
        self._bystander.stdin.flush()
        self._counts["signals"] += int(self._bystander.stdout.readline())
        return {name: count for name, count in self._counts.items() if count}

    @property
    def state(self):
        return tree(self._top), self.counts
