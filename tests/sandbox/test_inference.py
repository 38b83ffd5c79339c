"""Tools with no declared class, and the values that differ from run to run by chance."""

import pytest

from harness import calls, says
from harness.cli import outline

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
    replayed = playhead.replay()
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
