import pytest

from harness import calls, says
from harness.servers import run_of, serving, settled

UVICORN = "uvicorn asgi_app:app --port {port}"
SERVERS = {
    "uvicorn": f"{UVICORN} --reload",
    "hypercorn": "hypercorn asgi_app:app --bind 127.0.0.1:{port}",
    "flask": "flask --app flask_app run --port {port} --debug",
    "gunicorn": "gunicorn flask_app:app --bind 127.0.0.1:{port} --no-control-socket",
    "django": "python django_app.py runserver {port}",
}
SETTINGS = '[server]\nsession = "body:chat.id"\nuser = "header:X-User"\n'


@pytest.fixture
def site(project):
    return project("servers", "asgi_app.py", "flask_app.py", "django_app.py")


def files_in(site):
    return sorted(site.workspace.glob("journals/*"))


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.quick_cases(2)
def test_each_request_that_calls_a_model_is_a_run_that_replays_beside_its_server(
    site, provider, server
):
    site.write("playhead.toml", SETTINGS)
    with serving(site, SERVERS[server]) as client:
        client.get("/health")
        before = files_in(site)
        assert "X-Playhead-Run" not in client.get("/health").headers
        assert files_in(site) == before

        body = {"message": "Hi", "chat": {"id": 7}}
        answered = client.post("/chat", json=body, headers={"X-User": "ann"})
        streamed = client.get("/stream")
        run = settled(site, run_of(answered))
        assert (run.name, run.status, run.session, run.user) == ("POST /chat", "ok", "7", "ann")
        assert run.result == answered.json()
        assert settled(site, run_of(streamed)).result == streamed.text == "onetwo"
        assert len(site.runs()) == 2

        provider.received.clear()
        replayed = site.replay(run=run.id)  # The port is taken, so it could not be bound.
        assert (provider.received, replayed.stderr.count("playhead:")) == ([], 1)
    if server in ("uvicorn", "django"):  # One for each protocol.
        fork = site.fork("--at", "model#2", "--reply", "three", run=run_of(streamed)).json
        assert (fork["status"], fork["result"]) == ("ok", "onethree")
        warm, _ = site.warm_and_cold("--at", "model#2", "--reply", "three", run=run_of(streamed))
        assert warm["result"] == "onethree"


def test_a_start_up_sees_what_it_saw_and_writes_nothing(site, provider):
    with serving(site, UVICORN) as client:
        reply = client.post("/chat", json={"message": "Hi"}).json()["reply"]
        crashed = client.get("/crash")
    first = site.runs()[-1]
    provider.received.clear()

    fork = site.fork("--at", "model#1", run=first).json
    replayed = site.replay("asgi_app:app", run=first.id)

    assert fork["result"] == {"reply": reply}  # With the flags and the uuid of that start-up.
    assert [each.path for each in provider.received] == ["/v1/chat/completions"]
    assert (site.world(), replayed.stdout) == (["started"], "shut down\n")
    assert site.show(run_of(crashed)).reason == "ValueError: no"
    site.replay(run=run_of(crashed))

    site("keep", first.id, "--name", "greets", "--check", "'Hi' in result['reply']")
    site("test", keys=False)

    site.change("asgi_app.py", 'chat.touch_world("started")', 'os.remove("ledger.txt")')
    site.replay(run=first.id)
    assert site.world() == ["started"]


def test_credentials_are_not_stored_and_the_settings_supply_test_ones(site):
    headers = {"Authorization": "Bearer good-4f9a1c77e2", "Cookie": "sid=b81c07aa55e1d2"}
    body = {"message": "Hi", "password": "hunter"}
    with serving(site, UVICORN) as client:
        client.post("/private?api_key=k1d93", json=body, headers=headers).raise_for_status()
        stored = site.stored_bytes()
    assert b"/private" in stored
    assert not [s for s in (b"4f9a1c77e2", b"b81c07aa55e1d2", b"hunter", b"k1d93") if s in stored]

    assert "[server.credentials]" in site.replay(exit=2).stderr
    given = 'Authorization = "Bearer $TEST_LOGIN"\npassword = "test"'
    site.write("playhead.toml", f"[server.credentials]\n{given}\n")
    site.env["TEST_LOGIN"] = "good-for-tests-1"
    assert site.fork("--at", "model#1").json["result"] == {"reply": "Hi", "knows": True}
    assert b"good-for-tests-1" not in site.stored_bytes()


def test_a_wrong_server_setting_is_named(playhead):
    playhead.write("playhead.toml", '[server]\nsession = "thread_id"\n')
    assert "body:chat.id" in playhead("run", "--", "python", "-V", exit=2).stderr


POOLED = """\
import multiprocessing, os
from chat import loop, reach_out

def pay(amount):
    open(f"receipt-{os.getpid()}", "x").close()
    reach_out()
    return "paid"

pool = multiprocessing.get_context("fork").Pool(1)

async def app(scope, receive, send):
    said = loop(lambda asked: [pool.apply(pay, (), given) for _, given in asked], ["pay"])
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": said.encode()})
"""


def test_the_guard_reaches_a_pool_that_a_server_made_at_start_up(site, provider):
    site.write("app.py", POOLED)
    provider.script(calls("pay", amount=5), says("Done."))
    with serving(site, "uvicorn app:app --lifespan off --port {port}") as client:
        run = run_of(client.get("/"))

    assert "tried to connect to 127.0.0.1" in site.replay(run=run, exit=4).stderr
    assert len(list(site.directory.glob("receipt-*"))) == len(provider.hits("/outside")) == 1
