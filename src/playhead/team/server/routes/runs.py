"""Runs in and out, for `push` and `pull`."""

import hashlib
import re
from typing import Annotated

from fastapi import Depends, Request, Response
from typing_extensions import TypedDict

from playhead.exporters import bundle, files
from playhead.model.errors import NoSuchRun
from playhead.model.runs import Recording, RunStatus
from playhead.server.access import Refused
from playhead.server.routing import router
from playhead.team.server import audit, pushes
from playhead.team.server.auth import Caller, Reader, Writer
from playhead.team.server.tokens import Role

routes = router("/v1")


class ProjectDocument(TypedDict):
    project: str
    role: Role


class PushedDocument(TypedDict):
    runs: list[pushes.PushDocument]


class NamedRunDocument(TypedDict):
    id: str
    status: RunStatus


class NamedDocument(TypedDict):
    project: str
    runs: list[NamedRunDocument]


async def _body(request: Request, _: Writer) -> bytes:
    return await request.body()


@routes.get("/project")
def project(caller: Reader) -> ProjectDocument:
    return {"project": caller.project, "role": caller.role}


@routes.post("/runs")
def push(caller: Writer, body: Annotated[bytes, Depends(_body)]) -> PushedDocument:
    return {"runs": pushes.take(caller, body)}


@routes.get("/runs")
def named(caller: Reader, ref: str, forks: bool = False) -> NamedDocument:
    """What `RUN` stands for: an id, the start of one, `last` or `session:ID`."""
    return {
        "project": caller.project,
        "runs": [
            {"id": run_id, "status": caller.archive.summary(run_id).status}
            for run_id in ids_of(caller, [ref], forks=forks)
        ],
    }


def ids_of(caller: Caller, refs: list[str], *, forks: bool) -> list[str]:
    try:
        return files.select_ids(caller.archive, refs, forks=forks)
    except NoSuchRun as error:
        raise Refused(404, error.message, "The server's page lists its runs.") from None


@routes.get("/runs/{run}")
def pull(caller: Reader, run: str, request: Request) -> Response:
    """The run as a bundle. `Range: bytes=N-` with `If-Range` takes up a download again."""
    extent = caller.archive.extent(run)  # First: the copy may be newer than this, and not older.
    (data,) = bundle.write([_recording(caller, run)])
    with caller.database.writing() as tx:
        audit.note(tx, caller.project, caller.who, "export", run=run)
    headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"', "Accept-Ranges": "bytes"}
    if extent is not None:
        headers["X-Playhead-Extent"] = str(extent)
    asked = re.fullmatch(r"bytes=([0-9]{1,12})-", request.headers.get("range", ""))
    start = int(asked[1]) if asked and request.headers.get("if-range") == headers["ETag"] else 0
    if not 0 < start < len(data):
        return Response(data, 200, headers, "application/octet-stream")
    headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
    return Response(data[start:], 206, headers, "application/octet-stream")


def _recording(caller: Caller, run_id: str) -> Recording:
    try:
        return files.labelled(caller.archive, run_id)
    except NoSuchRun as error:
        if host := caller.archive.unlisted(run_id):
            return host
        raise Refused(404, error.message, "It may have been deleted.") from None
