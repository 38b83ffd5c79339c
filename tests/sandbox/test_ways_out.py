"""Connections, datagrams and signals: blocked, unless they stay inside or are allowed."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest

from harness import calls, says
from harness.cli import COMMAND
from harness.envs import python_of

TCP = '("127.0.0.1", int(os.environ["TCP"]))'
KEPT_SHELL = """
    shell = subprocess.Popen(["bash"], stdin=-1, stdout=-1, text=True, bufsize=1)
    def run(line):
        print(line, "; echo", file=shell.stdin)
        return shell.stdout.readline()
"""
IN_A_SHELL = {
    "tcp": "echo >/dev/tcp/127.0.0.1/$TCP",
    "udp": "echo >/dev/udp/127.0.0.1/$UDP",
    "signals": "kill -USR1 $BYSTANDER",
    "pipe": "echo >$PIPE",
}


@pytest.mark.parametrize("kind", IN_A_SHELL)
def test_what_a_shell_swallows_still_blocks_the_run(
    playhead, provider, agent, world, kernel_level, kind
):
    agent(f"{KEPT_SHELL}\n    ask('Hi'); run({IN_A_SHELL[kind]!r})")
    provider.script(says("Ok."))
    playhead.record("agent.py")

    blocked = playhead.replay(exit=4)

    assert world.counts == {kind: 1}
    assert "It was stopped" in blocked.stderr and "--allow" not in blocked.stderr


def test_an_allowed_call_lets_a_shell_out_only_while_it_runs(
    playhead, provider, agent, world, kernel_level
):
    agent(f"{KEPT_SHELL}\n    said = loop(in_turn(run))\n    run(said)")
    provider.script(says("true"))
    playhead.record("agent.py")
    provider.script(calls("run", line=IN_A_SHELL["tcp"]), says(IN_A_SHELL["udp"]))

    playhead.fork("--at", "1", "--allow", "run", exit=4)

    assert world.counts == {"tcp": 1}


def test_another_thread_does_not_get_out_beside_an_allowed_call(
    playhead, provider, agent, world, level
):
    agent(f"""
        import threading
        begun = threading.Event()
        other = threading.Thread(target=lambda: begun.wait() and socket.create_connection({TCP}))
        other.daemon = True
        other.start()
        def mail():
            with socket.socket(socket.AF_UNIX) as connection: connection.connect(os.environ["UNIX"])
            begun.set()
            other.join()
        loop(in_turn(mail))
    """)
    provider.script(says("No."), calls("mail"), says("Sent."))
    playhead.record("agent.py")

    playhead.fork("--at", "1", "--allow", "mail", exit=4)

    assert world.counts == {"unix": 1}


def test_uvloop_reaches_the_model_and_nothing_else(playhead, provider, agent, world, level):
    playhead.use_python(python_of("data"))
    agent(f"""
        import asyncio, httpx, uvloop, chat
        async def main():
            chat.URL = chat.URL.replace("127.0.0.1", "localhost")
            async with httpx.AsyncClient(verify=False) as client:
                print(chat.message_of(await client.post(**chat.request([])))["content"], flush=True)
            await asyncio.open_connection(*{TCP})
        uvloop.run(main())
    """)
    provider.script(says("one"), says("two"), says("three"))
    playhead.record("agent.py")
    run = playhead.show()

    assert playhead.fork("--at", "1", exit=4).json["stdout"] == "two\n"
    assert world.counts == {"tcp": 1}
    playhead.fork("--at", "1", "--allow", "net:127.0.0.1", run=run)
    assert world.counts == {"tcp": 2}


def test_the_run_may_use_its_own_servers_and_processes(playhead, provider, agent, level):
    agent("""
        import multiprocessing, tempfile
        ask("Hi")
        server = "import socket; s = socket.create_server(('127.0.0.1', 0))"
        server += "; print(s.getsockname()[1], flush=True); s.accept()[0].send(b'own'); input()"
        child = subprocess.Popen([sys.executable, "-c", server], stdin=-1, stdout=-1)
        print(socket.create_connection(("localhost", int(child.stdout.readline()))).recv(3))
        child.terminate()
        print(child.wait())
        with multiprocessing.Manager() as manager, multiprocessing.Pool(1) as pool:
            print(pool.map(abs, manager.list([-1])))
    """)
    provider.script(says("Ok."))
    assert playhead.record("agent.py").stdout == "b'own'\n-15\n[1]\n"
    assert playhead.replay().stdout == "b'own'\n-15\n[1]\n"


def test_a_new_get_is_sent_only_if_it_is_allowed(playhead, provider, agent, world):
    agent("""
        from chat import client
        client.get(os.environ["PROVIDER"] + "/mock", params={"text": ask("Hi")})
    """)
    provider.script(says("one"), then=says("two"))
    playhead.record("agent.py")
    run = playhead.show()

    blocked = playhead.fork("--at", "1", "--allow", "sandbox", exit=4).stderr
    assert "--allow get:127.0.0.1" in blocked and 'recorded  "one"' in blocked
    assert world.counts == {"http": 1}
    playhead.fork("--at", "1", "--allow", "get:127.0.0.1", run=run)
    assert world.counts == {"http": 2}


def test_no_hint_allows_what_the_recording_did(playhead, provider, agent, world):
    agent(f"""
        def notify(): socket.create_connection({TCP})
        if ask("Hi") == "other": socket.socket(socket.AF_UNIX).connect(os.environ["UNIX"])
        notify()
    """)
    provider.script(says("one"), says("two"), says("other"))
    playhead.record("agent.py")
    run = playhead.show()

    repeat = playhead.fork("--at", "1", exit=4).stderr
    assert '"agent:notify" = "write"' in repeat and "--allow" not in repeat
    assert "--allow net:" in playhead.fork("--at", "1", run=run, exit=4).stderr
    assert world.counts == {"tcp": 1}


def test_a_run_with_no_step_is_refused_before_anything_starts(playhead, agent):
    agent("print('started', file=sys.stderr)")
    playhead.record("agent.py")
    for command in (("replay", "last"), ("keep", "last", "--name", "empty")):
        refused = playhead(*command, exit=2).stderr
        assert "has no steps" in refused and "started" not in refused


def test_doctor_gives_the_level_and_the_line_that_raises_it(playhead, at_level):
    level = at_level("enforced")
    found = playhead("doctor", "--json", "--python", "true").json
    assert (found["sandbox"], found["raise_sandbox"]) == (level, "unset PLAYHEAD_SANDBOX")
    playhead.env["PLAYHEAD_SANDBOX"] = "off"
    assert (
        "Use one of: sandbox, enforced, in-process"
        in playhead("doctor", "--python", "true", exit=2).stderr
    )


def test_without_user_namespaces_the_kernel_still_enforces(playhead, provider, agent, at_level):
    at_level("sandbox")
    if not shutil.which("unshare") or subprocess.call(["unshare", "-Ur", "true"]):
        pytest.skip("there is no `unshare` to make such a machine")
    agent("Path('a.txt').write_text(ask('Hi'))")
    provider.script(says("one"))
    playhead.record("agent.py")
    playhead.write("a.txt", "mine")
    without = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'

    replayed = playhead.replay(
        "--json", command=("unshare", "-Ur", "sh", "-c", without, "-", COMMAND)
    )

    assert (replayed.json["sandbox"], playhead.lines("a.txt")) == ("enforced", ["mine"])


HOST_WITH_A_TRACER = """
    import json, os, threading, time, playhead
    def start_thread(): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    os.register_at_fork(after_in_child=start_thread)  # As OpenTelemetry's exporter does.
    runs = playhead.open()
    print(json.dumps(runs.replay()))
    try:
        runs.replay(program=["./text"])
    except playhead.PlayheadError as error:
        print(error.message)
"""


def test_the_level_holds_in_a_host_whose_forks_get_a_thread(playhead, provider, agent, at_level):
    at_level("sandbox")
    agent("subprocess.run(f'echo {ask(\"Hi\")} > a.txt', shell=True); print(open('a.txt').read())")
    provider.script(says("one"))
    playhead.record("agent.py")
    playhead.write("a.txt", "mine")
    playhead.write("text", "No program")
    (playhead.directory / "text").chmod(0o755)
    playhead.write("host.py", textwrap.dedent(HOST_WITH_A_TRACER))

    replayed, refused = playhead("host.py", command=(sys.executable,)).stdout.splitlines()

    assert {"status": "faithful", "sandbox": "sandbox"}.items() <= json.loads(replayed).items()
    assert playhead.lines("a.txt") == ["mine"]
    assert refused.endswith("text cannot be started: Exec format error.")


def test_a_datagram_socket_that_only_finds_a_route_is_no_way_out(
    playhead, provider, agent, world, kernel_level
):
    agent(f"{KEPT_SHELL}\n    ask('Hi'); run('exec 3<>/dev/udp/127.0.0.1/$UDP')")
    provider.script(says("Ok."))
    playhead.record("agent.py")
    playhead.replay()


def test_an_observed_tool_in_a_worker_gets_out_only_if_it_is_allowed(
    playhead, provider, agent, world, level
):
    agent(f"""
        import multiprocessing
        def work(_): socket.create_connection({TCP})
        with multiprocessing.get_context("fork").Pool(1) as pool:
            loop(lambda asked: pool.map(work, asked))
    """)
    provider.script(calls("mail", to="ann"), says("Sent."))
    playhead.record("agent.py")
    run = playhead.show()
    assert "may be serving mail" in playhead.replay(exit=4).stderr
    provider.script(calls("mail", to="bo"), says("Sent."))
    playhead.fork("--at", "1", "--allow", "mail", run=run)
    assert world.counts == {"tcp": 2}
