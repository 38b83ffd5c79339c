"""Other providers' own clients, and the transports that they use."""

import itertools
import json

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from harness import Provider, Raw, calls, says
from harness.cli import outline
from harness.envs import python_of

AWS = ("AKIDEXAMPLE0123456789", "aws-secret-0123456789")
MODELS = {
    "openai_chat": "gpt-4.1",
    "openai_responses": "gpt-4.1",
    "anthropic_messages": "claude-sonnet-4-5",
    "gemini": "gemini-2.5-pro",
}


def service_account(playhead, provider):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "agent@example.com", "project_id": "shop"}
    account |= {"private_key": key.decode(), "token_uri": f"{provider.url}/token"}
    playhead.write("account.json", json.dumps(account))
    playhead.env["GOOGLE_APPLICATION_CREDENTIALS"] = "account.json"
    provider.services["/token"] = Raw(b'{"access_token": "ya29.token-12345", "expires_in": 3600}')


def is_well_signed(call):
    names = call.headers["authorization"].partition("SignedHeaders=")[2].partition(",")[0]
    request = AWSRequest(
        "POST", call.request.url, {n: call.headers[n] for n in names.split(";")}, call.body
    )
    request.context["timestamp"] = call.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(*AWS), "bedrock", "us-east-1")
    signature = signer.signature(
        signer.string_to_sign(request, signer.canonical_request(request)), request
    )
    return call.headers["authorization"].endswith(signature)


@pytest.mark.parametrize("client", ["gemini", "vertex", "bedrock", "ollama", "litellm"])
@pytest.mark.quick_cases(2)
def test_it_records_replays_and_forks(playhead, provider, client):
    playhead.env["AWS_EC2_METADATA_DISABLED"] = "true"
    if client == "vertex":
        service_account(playhead, provider)
    elif client == "litellm":
        playhead.use_python(python_of("core"))
    else:
        playhead.keys |= {"GEMINI_API_KEY": "gemini-key-12345", "AWS_ACCESS_KEY_ID": AWS[0]}
        playhead.keys["AWS_SECRET_ACCESS_KEY"] = AWS[1]
    provider.script(calls("lookup_order", order_id="A-17"), says("It was lost."))

    assert playhead.record("other_sdks.py", client).stdout == "It was lost.\n"
    assert b"-12345" not in playhead.stored_bytes()
    assert playhead.outline() == ["model", "tool:lookup_order", "model"]
    provider.script()
    assert playhead.replay().stdout == "It was lost.\n"
    assert provider.received == []

    provider.script(says("It came."))
    fork = playhead.fork(
        "--at", "2", "--result", '{"status": "delivered"}', "--system", "Be brief."
    )

    assert fork.json["stdout"] == "It came.\n"
    (call,) = provider.model_calls
    assert (call.prompt.system, playhead.lines()) == ("Be brief.", ["A-17"])
    assert "delivered" in call.prompt.messages[-1].text
    assert client != "bedrock" or is_well_signed(call)
    assert client != "vertex" or call.headers["authorization"] == "Bearer ya29.token-12345"


@pytest.mark.parametrize(
    "program",
    [
        "support_agent.py chat stream",
        "support_agent.py responses",
        "support_agent.py messages stream",
        "other_sdks.py gemini",
    ],
)
@pytest.mark.quick_cases(1)
def test_a_fork_goes_on_at_each_other_provider(playhead, provider, program):
    playhead.keys["GEMINI_API_KEY"] = "gemini-key-12345"
    provider.script(calls("lookup_order", order_id="A-17"), says("It was lost."))
    playhead.record(*program.split())
    parent, own = playhead.show()["id"], provider.model_calls[0].request.dialect
    other = Provider()

    for dialect in itertools.filterfalse(own.__eq__, MODELS):
        provider.script()
        other.script(calls("lookup_order", order_id="A-17"), says("Elsewhere."))
        where = ("--model", MODELS[dialect], "--dialect", dialect, "--base-url", other.url)
        fork = playhead.fork("--at", "1", *where, run=parent).json

        assert outline(fork) == ["model", "tool:lookup_order recorded", "model"]
        assert (fork["stdout"], provider.received) == ("Elsewhere.\n", [])
        assert [call.request.dialect for call in other.received] == [dialect] * 2
        assert "lost" in other.received[1].prompt.messages[-1].text
        assert all(
            "key-" not in str(c.headers) and "sk-" not in str(c.headers) for c in other.received
        )
    other.stop()


AIOHTTP = """\
import asyncio, os, aiohttp
async def main():
    async with aiohttp.ClientSession(os.environ["PROVIDER"]) as session:
        print(await (await session.post("/refunds", json={"amount": 5})).json())
        async with session.get("/moved") as response:
            print(response.url.path, [line async for line in response.content])
        async with session.get("/lines") as response:
            print(await response.content.readline())
        async with session.get("/large") as response:
            print(sum([len(part) async for part in response.content.iter_chunked(9999)]))
        for ask in (session.head("/lines0"), session.delete("/empty")):
            async with ask as response:
                print(response.status, await response.read())
asyncio.run(main())
"""


def test_aiohttp_calls_are_not_sent_again(playhead, provider):
    playhead.write("agent.py", AIOHTTP)
    provider.services = {
        "/moved": Raw(status=302, headers={"location": "/lines"}),
        "/lines": Raw([b"one\n", b"two\n"]),
        "/large": Raw(b"x" * 3_000_000),
        "/empty": Raw(status=204),
    }
    bare = playhead.python("agent.py")
    provider.script()
    assert playhead.record("agent.py").stdout == bare.stdout
    assert playhead.outline() == ["http"] * 7

    provider.script()
    replayed = playhead.replay()
    assert (replayed.stdout, provider.received) == (bare.stdout, [])
    assert replayed.stderr.count("\n") == 1


UNSEEN = {
    "WebSocket": "from websockets.sync.client import connect\nconnect('ws://' + address)",
    "gRPC": "import grpc\ngrpc.insecure_channel(address).unary_unary('/a/b')(b'', timeout=2)",
}


@pytest.mark.parametrize("protocol", UNSEEN)
def test_traffic_that_cannot_be_seen_is_named_and_not_let_through(playhead, provider, protocol):
    start = f"import chat\nchat.ask('Hi')\naddress = '127.0.0.1:{provider.port}'\n"
    playhead.write("agent.py", start + UNSEEN[protocol])
    provider.script(says("Ok."))
    assert (
        f"{protocol} traffic to 127.0.0.1 is not recorded"
        in playhead.record("agent.py", exit=1).stderr
    )
    provider.script()

    blocked = playhead.replay(exit=4).stderr
    assert "127.0.0.1" in blocked.partition("The program tried to")[2]
    assert "--allow" not in blocked  # That would repeat what the recorded run sent.
    assert provider.received == []
