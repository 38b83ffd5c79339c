import os
import shutil
import socket
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from playhead.proxy.authority import Authority

HERE = Path(__file__).parent


@pytest.fixture
def project(playhead):
    """The project, with this directory's programs in it, and with curl and Node on its PATH."""
    for program in (HERE / "programs").iterdir():
        if program.is_file():
            shutil.copy(program, playhead.directory)
    for tool in ("node", "curl"):
        if (found := shutil.which(tool)) is None:
            pytest.skip(f"there is no {tool}")
        playhead.env["PATH"] += os.pathsep + os.path.dirname(found)
    return playhead


@pytest.fixture
def company(provider, tmp_path):
    """A company's own HTTP proxy and authority, behind which the provider is `gateway.invalid`."""
    authority, asked = Authority(str(tmp_path)), []
    context = authority.context_for("gateway.invalid")
    listener = socket.create_server(("127.0.0.1", 0))

    def tunnel(connection):
        with connection:
            head = b""
            while not head.endswith(b"\r\n\r\n"):
                head += connection.recv(1) or b"\r\n\r\n"
            asked.append(head.decode())
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            try:
                with context.wrap_socket(connection, server_side=True) as secure:
                    provider.serve(secure)
            except OSError:
                return

    def accept():
        try:
            while True:
                threading.Thread(target=tunnel, args=listener.accept()[:1], daemon=True).start()
        except OSError:
            return

    threading.Thread(target=accept, daemon=True).start()
    roots = authority.variables({})["NODE_EXTRA_CA_CERTS"]
    url = f"http://ann:pw@127.0.0.1:{listener.getsockname()[1]}"
    with listener:
        yield SimpleNamespace(asked=asked, roots=roots, url=url)
        listener.shutdown(socket.SHUT_RDWR)
