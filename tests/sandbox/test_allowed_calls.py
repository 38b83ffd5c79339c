"""A call that is allowed gets out. Nothing else does so on the strength of that."""

import stat

import pytest

from harness import calls, says

SIDE_BY_SIDE = """
    import time
    from concurrent.futures import ThreadPoolExecutor
    def notify(text): time.sleep(1)
    def sh(line): return subprocess.run(line, shell=True, capture_output=True).returncode
    loop(lambda asked: list(ThreadPoolExecutor().map(lambda c: globals()[c[0]](**c[1]), asked)))
"""
CONNECT = "bash -c ': <>/dev/tcp/127.0.0.1/$TCP'"


def test_a_read_tools_connection_carries_nobody_elses_write(
    playhead, provider, agent, world, level
):
    agent("""
        import functools
        @functools.cache
        def link(): return socket.create_connection(("127.0.0.1", int(os.environ["TCP"])))
        def look(word): link().sendall(word.encode())
        loop(in_turn(look))
        link().sendall(b"charge")
    """)
    playhead.write("playhead.toml", '[tools]\nlook = "read"\n')
    provider.script(calls("look", word="a"), says("Ok."))
    playhead.record("agent.py")
    provider.script(calls("look", word="b"), calls("look", word="c"), says("Ok."))

    fork = playhead.fork("--at", "1", exit=4)

    assert "tried to send to 127.0.0.1" in fork.stderr and "--allow" not in fork.stderr
    assert [step["status"] for step in fork.json["steps"]] == ["ok"] * 5


@pytest.mark.parametrize("line", ["rm data; echo > junk; sleep 1.5", CONNECT], ids=["files", "net"])
def test_a_call_beside_an_allowed_one_stays_inside(
    playhead, provider, agent, world, at_level, line
):
    at_level("sandbox")
    agent(SIDE_BY_SIDE)
    playhead.write("data", "precious")
    provider.script(calls(("notify", {"text": "a"}), ("sh", {"line": "true"})), says("Ok."))
    playhead.record("agent.py")
    before = world.state
    asked = calls(("notify", {"text": "b"}), ("sh", {"line": f"sleep .2; {line}"}))
    provider.script(asked, says("Ok."))

    allow = ("--allow", "sandbox", "--allow", "notify")
    playhead.fork("--at", "1", *allow, exit=4 if line == CONNECT else 0)

    assert world.state == before


def test_a_shell_does_not_get_the_network_of_a_read_tool(
    playhead, provider, agent, world, kernel_level
):
    agent(f"""
        shell = subprocess.Popen(["sh"], stdin=-1, stdout=-1, text=True, bufsize=1)
        def look(word):
            __import__("chat").reach_out()
            print({CONNECT!r}, "; echo", file=shell.stdin)
            return shell.stdout.readline()
        loop(in_turn(look))
    """)
    playhead.write("playhead.toml", '[tools]\nlook = "read"\n')
    provider.script(calls("look", word="a"), says("Ok."), calls("look", word="b"), says("Ok."))
    playhead.record("agent.py")
    assert world.counts == {"tcp": 1}

    provider.script(calls("look", word="b"), says("Ok."))
    playhead.fork("--at", "1", exit=4)
    assert world.counts == {"tcp": 1}

    provider.script(calls("look", word="b"), says("Ok."))
    playhead.fork("--at", "1", "--allow", "look")
    assert world.counts == {"tcp": 2}


def test_only_the_calls_own_changes_are_applied_and_as_it_made_them(
    playhead, provider, agent, level
):
    agent("""
        import threading
        theirs, own = open("theirs", "a"), open("own", "a")
        go, done = threading.Event(), threading.Event()
        def beside(): go.wait(); print("x", file=theirs, flush=True); done.set()
        threading.Thread(target=beside, daemon=True).start()
        def work():
            with open("state", "a+") as state: state.truncate(0); state.write("new and longer")
            with open(".env", "a") as settings: settings.write("B=2")
            os.mkdir("private", 0o700)
            print("x", file=own)
            go.set(); done.wait()
        loop(in_turn(work))
    """)
    for name in ("state", ".env", "theirs", "own"):
        playhead.write(name, "old")
    provider.script(says("Ok."), calls("work"), says("Ok."))
    playhead.record("agent.py")

    fork = playhead.fork("--at", "1", "--allow", "work")

    texts = [(playhead.directory / name).read_text() for name in ("state", ".env", "theirs", "own")]
    assert texts == ["new and longer", "oldB=2", "old", "oldx\n"]
    assert stat.S_IMODE((playhead.directory / "private").stat().st_mode) == 0o700
    assert "other code than work may have made them: theirs" in fork.stderr


def test_a_wrapper_script_is_not_run_where_nothing_guards_it(playhead, provider, agent, at_level):
    at_level("in-process")
    agent("print(ask('Hello.'))")
    playhead.write("run.sh", "python agent.py | tee log")
    provider.script(says("Ok."))
    playhead("run", "--", "sh", "run.sh")
    playhead.write("log", "precious")

    assert "is no Python program" in playhead.replay(exit=2).stderr
    assert playhead.lines("log") == ["precious"]
