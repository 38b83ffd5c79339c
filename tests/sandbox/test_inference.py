"""Tools with no declared class, and the values that differ from run to run by chance."""

import re

import pytest

from harness import calls, says
from harness.cli import outline
from harness.envs import python_of

CART = """
    class Cart:
        def __init__(self): self.items = []
        def add(self, item):
            print("add ran", file=sys.stderr)
            self.items.append(item)
            {also}
            return len(self.items)
    cart = Cart()
    loop(in_turn(cart.add))
    print(cart.items)
"""
WRITES = "Path('cart.txt').write_text(str(self.items))"
POSTS = "__import__('chat').client.post(os.environ['PROVIDER'] + '/mock')"
CONNECTS = "socket.create_connection(('127.0.0.1', int(os.environ['TCP'])))"


def record_cart(playhead, provider, agent, also):
    agent(CART.format(also=also))
    provider.script(calls("add", item="tea"), says("Ok."))
    playhead.record("agent.py")
    return playhead.show()


def test_a_tool_that_fills_a_cart_needs_no_setting(playhead, provider, agent, kernel_level):
    run = record_cart(playhead, provider, agent, "")
    assert playhead.replay().stdout == "Ok.\n['tea']\n"

    provider.script(calls("add", item="jam"), says("Ok."))
    assert playhead.fork("--at", "model#2").json["stdout"] == "Ok.\n['tea', 'jam']\n"

    provider.script(says("Ok."))
    edited = playhead.fork("--at", "tool:add", "--result", "0", run=run)
    assert edited.json["stdout"] == "Ok.\n[]\n" and "add ran" not in edited.stderr


def test_an_inferred_class_opens_no_way_out(playhead, provider, agent, world):
    record_cart(playhead, provider, agent, f"if item == 'gold': {CONNECTS}")
    provider.script(calls("add", item="gold"), says("Ok."))
    assert "inside add" in playhead.fork("--at", "model#2", exit=4).stderr
    assert world.counts == {}


@pytest.mark.parametrize("also", [WRITES, POSTS], ids=["a file", "a POST"])
def test_one_that_also_writes_runs_again_and_writes_nothing(
    playhead, provider, agent, world, kernel_level, also
):
    record_cart(playhead, provider, agent, also)
    playhead.write("cart.txt", "mine")
    before = world.state

    assert playhead.replay().stdout == "Ok.\n['tea']\n"
    provider.script(calls("add", item="jam"))
    playhead.fork("--at", "model#2", exit=4)
    assert world.state == before


@pytest.mark.parametrize(("also", "level"), [(CONNECTS, "sandbox"), ("", "in-process")])
def test_a_change_to_memory_that_is_lost_is_named_and_undecided(
    playhead, provider, agent, world, at_level, also, level
):
    at_level(level)
    record_cart(playhead, provider, agent, also)
    before = world.state

    replayed = playhead.replay("--json", exit=1)
    provider.script(then=says("Ok."))
    trial = playhead.fork("--at", "model#2", "--check", "'tea' in stdout", exit=1)

    assert (replayed.json["status"], trial.json["verdict"]) == ("undecided", "undecided")
    assert 'add = "local"' in replayed.stderr and "add ran" not in replayed.stderr
    assert world.state == before


def test_a_declared_class_wins(playhead, provider, agent):
    playhead.write("playhead.toml", '[tools]\nadd = "write"\n')
    record_cart(playhead, provider, agent, "")
    replayed = playhead.replay(exit=3)  # It prints an empty cart.
    assert (
        "add ran" not in replayed.stderr and "add is skipped as its class says" in replayed.stderr
    )


def test_a_tool_that_ran_a_sub_agent_is_entered(playhead, provider, agent, level):
    agent("""
        from chat import touch_world
        def pay(): print("pay ran", file=sys.stderr); touch_world("paid")
        def clerk(task): return loop(in_turn(pay), question=task, system="You pay.")
        loop(in_turn(clerk))
    """)
    provider.script(calls("clerk", task="Pay."), calls("pay"), says("Paid."), says("Done."))
    playhead.record("agent.py")
    provider.script(says("Paid again."), says("Done again."))

    fork = playhead.fork("--at", "model#3")

    assert outline(fork.json)[1:5] == ["tool:clerk", "model recorded", "tool:pay recorded", "model"]
    assert "pay ran" not in fork.stderr and playhead.lines() == ["paid"]


def test_a_calls_id_is_no_part_of_what_is_matched(playhead, provider, agent):
    agent("""
        from chat import complete, touch_world
        def pay(amount, call_id): touch_world("paid"); return {"id": call_id}
        (call,) = complete([{"role": "user", "content": "Pay."}])["tool_calls"]
        result = pay(**json.loads(call["function"]["arguments"]), call_id=call["id"])
        print(result["id"] == call["id"])
    """)
    provider.script(calls("pay", amount=5), calls("pay", amount=5))
    playhead.record("agent.py")
    fork = playhead.fork("--at", "1").json
    assert (outline(fork), fork["stdout"]) == (["model", "tool:pay recorded"], "True\n")


def test_sets_temporary_names_and_secure_values_replay(playhead, provider, agent, level):
    agent("""
        import secrets, string, tempfile
        directory, nonce = tempfile.mkdtemp(), secrets.token_hex(8)
        password = "".join(secrets.choice(string.ascii_letters) for _ in range(12))
        drawn = f"{secrets.token_urlsafe()} {secrets.randbelow(10**12)} {password}"
        said = ask(f"{set(string.ascii_letters)} {directory} <{nonce}> {drawn}")
        ask(f"{said} and again {nonce}")
        print(nonce in said)
        print(nonce, file=sys.stderr)
    """)
    playhead.env["TMPDIR"] = str(playhead.directory.parent)
    provider.script(then=lambda received: says(received.prompt.messages[0].text))
    recorded = playhead.record("agent.py")

    replayed = playhead.replay()

    assert replayed.stdout == "True\n" and replayed.stderr[:16] != recorded.stderr[:16]
    playhead("keep", "last", "--name", "chance")
    playhead("test")
    playhead.change("agent.py", "and again", "and twice")
    playhead.replay(exit=3)


INSERT = "x.execute('INSERT INTO t VALUES (1)')"
CHANGES = {
    "deep": ("[{'open': True} for _ in range(99)]", "x[70]['open'] = False", "x[70]"),
    "queue": ("queue.Queue()", "x.put(1)", "x.qsize()"),
    "text": ("io.StringIO()", "x.write('a')", "x.getvalue()"),
    "array": ("numpy.zeros(3)", "x[1] = 1", "x"),
    "frame": ("pandas.DataFrame({'a': [1, 2]})", "x.loc[0, 'a'] = 5", "x.a.sum()"),
    "options": ("argparse.Namespace(a=0)", "x.a = 1", "x"),
    "variable": ("contextvars.ContextVar('x')", "x.set(1)", "x.get(0)"),
    "bound": ("[].append", "x(1)", "x.__self__"),
    "in_memory": ("table(':memory:')", f"{INSERT}; x.commit()", "rows(x)"),
    "uncommitted": ("table('db')", INSERT, "rows(x)"),
    "writer": ("csv.writer(out)", "x.writerow([1])", "out.close(), open(log[:-3] + 'out').read()"),
    "thread": ("lambda: main_thread().join() or print('late')", "Thread(target=x).start()", ""),
    "environment": ("None", "os.environ['SET'] = '1'", "os.getenv('SET')"),
    "directory": ("None", "os.chdir('..')", "Path('agent.py').exists()"),
}


def test_each_kind_of_change_to_memory_is_made_again(playhead, provider, agent, at_level):
    at_level("sandbox")
    playhead.use_python(python_of("data"))
    lines = [
        "import argparse, contextvars, csv, io, queue, sqlite3, time, numpy, pandas",
        "from threading import Thread, main_thread",
        "def table(at): c = sqlite3.connect(at); c.execute('CREATE TABLE t (a)'); return c",
        "def rows(c): return c.execute('SELECT * FROM t').fetchall()",
        "out, log = open('out', 'w'), os.path.abspath('log')",
    ]
    for name, (start, change, _) in CHANGES.items():
        # The log keeps it from being run again merely because it reaches nothing.
        body = re.sub(r"\bx\b", f"the_{name}", f"open(log, 'a').write('.'); {change}")
        lines += [f"the_{name} = {start}", f"def set_{name}(): {body}"]
    lines += [f"loop(in_turn({', '.join(f'set_{name}' for name in CHANGES)}))"]
    lines += [re.sub(r"\bx\b", f"the_{n}", f"print({each[2]})") for n, each in CHANGES.items()]
    agent("\n".join(lines))
    provider.script(*(calls(f"set_{name}") for name in CHANGES), says("Ok."))

    recorded = playhead.record("agent.py")

    tools = [step for step in playhead.show()["steps"] if step["kind"] == "tool"]
    assert len(tools) == len(CHANGES)
    assert playhead.replay().stdout == recorded.stdout


def test_a_repeat_that_goes_otherwise_is_undecided(playhead, provider, agent, at_level):
    at_level("sandbox")
    agent("""
        read = []
        def load(): read.append(Path("doc").read_text()); return len(read)
        loop(in_turn(load))
        print(read)
    """)
    playhead.write("doc", "text")
    provider.script(calls("load"), says("Ok."))
    playhead.record("agent.py")
    (playhead.directory / "doc").unlink()
    assert "gave another result when it was run again" in playhead.replay(exit=1).stderr


READERS = {
    "a variable": "def check(): return code",
    "a file": "Path('sol').write_text(code)\ndef check(): return Path('sol').read_text()",
    "a process": "Path('sol').write_text(code)\ndef check(): return os.popen('cat sol').read()",
}


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_no_trial_passes_on_a_result_whose_input_has_changed(
    playhead, provider, agent, at_level, reader
):
    at_level("sandbox")
    agent(f"code = ask('Write it.')\n{reader}\nloop(in_turn(check))")
    provider.script(says("good"), calls("check"), says("Ok."))
    playhead.record("agent.py")
    provider.script(calls("check"), says("Ok."))
    fork = playhead.fork("--at", "1", "--reply", "bad", "--check", "'Ok' in stdout", exit=1)
    assert fork.json["verdict"] == "undecided"


def test_a_result_stands_when_only_the_world_outside_has_moved_on(playhead, provider, agent):
    agent("def look(): return Path('weather').read_text()\nloop(in_turn(look))")
    playhead.write("weather", "rain")
    provider.script(calls("look"), says("Ok."), calls("look"), says("Ok."))
    playhead.record("agent.py")
    playhead.write("weather", "sun")
    assert outline(playhead.fork("--at", "1").json) == ["model", "tool:look recorded", "model"]


def test_no_hint_allows_a_write_that_differs_only_by_the_process_id(playhead, provider, agent):
    agent("""
        from chat import client
        client.post(os.environ["PROVIDER"] + "/mock", json={"worker": f"w{os.getpid() + 100}"})
    """)
    playhead.record("agent.py")
    refused = playhead.fork(exit=4).stderr
    assert "is step 1 again" in refused and "--allow http" not in refused
