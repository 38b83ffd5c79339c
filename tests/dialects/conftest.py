import base64
import json
from typing import NamedTuple

import pytest

from playhead.model.http import Body, Request, Response


class WireCall(NamedTuple):
    name: str
    request: Request
    response: Response
    expect: dict | None
    tags: list


@pytest.fixture(scope="session")
def wire_calls(shared_data):
    files = sorted((shared_data / "wire").glob("*.jsonl"))
    return [_call(json.loads(line)) for file in files for line in file.read_bytes().splitlines()]


def _call(row):
    sent = json.dumps(row["request_body"], ensure_ascii=False).encode()
    got = row.get("response_body", "").encode() or base64.b64decode(row["response_body_base64"])
    return WireCall(
        f"{row['cassette']}#{row['index']}",
        Request(url=row["url"], body=Body(sent), dialect=row["dialect"]),
        Response(status=row["status"], body=Body(got)),
        row.get("expect"),
        row["tags"],
    )
