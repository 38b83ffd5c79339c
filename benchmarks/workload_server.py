"""A server whose every request is a run of two turns. It reports its peak memory as they go by."""

import resource
import socket
import sys
import threading
from http.client import HTTPConnection

import uvicorn
from workload import answered, bare_client, opening, report

ask, pack = bare_client()


async def app(scope, receive, send):
    history = [*map(pack, opening(int(scope["query_string"])))]
    for _ in range(2):
        history += map(pack, answered(ask(history)))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": history[-1]})


def run(runs):
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    peaks = {}
    for number in range(1, runs + 1):
        connection = HTTPConnection(*listener.getsockname())
        connection.request("POST", f"/read?{number}")
        connection.getresponse().read()
        if number in (runs // 10, runs // 2, runs):
            peaks[number] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report(peaks_kb=peaks)


if __name__ == "__main__":
    run(int(sys.argv[1]))
