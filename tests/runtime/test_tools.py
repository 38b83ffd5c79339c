import textwrap

import pytest

from harness import calls, says
from harness.cli import outline

SHAPES = """plain closure method static of_class coroutine generator async_generator decorated
converted takes_a_dict a_lambda a_partial callable_object in_an_entry named_object dispatched
dispatched_too""".split()  # noqa: SIM905


def tools_of(run):
    return [step for step in run["steps"] if step["kind"] == "tool"]


@pytest.mark.parametrize("way", ["in_turn", "pool", "gather"])
def test_undecorated_tools_of_every_shape_run_once(playhead, provider, way):
    everything = calls(*[(name, {"x": "1"}) for name in SHAPES])
    provider.script(everything, says("One."), calls("closure", x="2"), says("Two."))
    recorded = playhead.record("tool_shapes.py", way)
    assert recorded.stdout == 'One.\nTwo.\n"(x: int)" plain(x):\n'
    ran = playhead.lines()
    assert sorted(ran) == sorted([*SHAPES, "closure"])
    steps = tools_of(playhead.show())
    assert sorted((s["name"], s["controlled"]) for s in steps) == sorted((n, True) for n in ran)
    assert playhead.show(step="tool:dispatched")["input"] == {"x": "1"}
    assert playhead.show(step="tool:method")["input"] == {"x": "1"}  # Its `self` is named `desk`.
    assert playhead.show(step="tool:generator")["output"] == ["generator got '1'", "more"]

    assert playhead.replay().stdout == recorded.stdout
    assert playhead.lines() == ran


@pytest.mark.parametrize("name", ["dispatched", "coroutine", "takes_a_dict"])
def test_other_arguments_really_run_that_one_call(playhead, provider, name):
    provider.script(calls(name, x="1"), then=says("Done."))
    playhead.record("tool_shapes.py", "in_turn")
    provider.script(then=says("Done."))
    playhead.fork("--at", f"tool:{name}", "--args", '{"x": "9"}')

    assert provider.model_calls[0].prompt.messages[-1].text == f"{name} got '9'"
    assert playhead.show(step=f"tool:{name}")["input"] == {"x": "9"}
    assert playhead.lines() == [name, name]
    playhead.replay()
    assert playhead.lines() == [name, name]


def test_inline_tool_code_runs_again_and_changes_no_real_file(playhead, provider):
    provider.script(calls("note", text="hello"), says("Noted."))
    recorded = playhead.record("inline_tool.py")
    assert "note was only seen in the messages" in recorded.stderr
    assert [step["controlled"] for step in tools_of(playhead.show())] == [False]
    assert "move it into a function called note" in playhead("show", "last").stdout.replace(
        "\n  ", " "
    ).replace("  ", " ")
    assert playhead("doctor", "--json", "--python", "true").json["tools"][0]["controlled"] is False
    (playhead.directory / "started.txt").unlink()

    replayed = playhead.replay()

    assert "note is not controlled" in replayed.stderr
    assert (playhead.ran(), playhead.world()) == (["hello"] * 2, ["hello"])
    assert playhead.lines("started.txt") == []


def test_a_result_that_was_only_observed_is_edited_in_the_messages(playhead, provider):
    provider.script(calls("add", a=1, b=2), calls("add", a=0, b=0), says("Three."))
    playhead.record("inline_tool.py")
    (playhead.directory / "report.txt").unlink()
    playhead.replay()
    assert playhead.lines("report.txt") == []

    provider.script(calls("add", a=2, b=2), says("Seven."))
    fork = playhead.fork("--at", "tool:add", "--result", "7").json

    assert outline(fork) == ["model recorded", "tool:add edited", "model", "tool:add", "model"]
    results = [m.text for m in provider.model_calls[-1].prompt.messages if m.role == "tool"]
    assert results == ["7", "4"]
    playhead.replay()


def test_a_local_tool_rebuilds_its_cart(playhead, provider):
    playhead.write("playhead.toml", '[tools]\nadd_to_cart = "local"\ncheckout = "read"\n')
    provider.script(calls("add_to_cart", item="tea"), calls("add_to_cart", item="jam"), says("Ok."))
    assert playhead.record("cart.py").stdout == "Ok.\n['tea', 'jam']\n"
    assert playhead.replay().stdout == "Ok.\n['tea', 'jam']\n"

    provider.script(calls("add_to_cart", item="oil"), calls("checkout"), says("Paid."))
    fork = playhead.fork("--at", "tool:add_to_cart#2", "--result", "sold out", run=playhead.show())

    assert fork.json["stdout"] == "Paid.\n['tea', 'jam', 'oil']\n"
    results = [m.text for m in provider.model_calls[-1].prompt.messages if m.role == "tool"]
    assert results == ["1 in cart", "sold out", "3 in cart", '["tea", "jam", "oil"]']


def test_a_local_tools_files_are_private_and_its_connection_is_stopped(playhead, provider):
    playhead.write("playhead.toml", '[tools]\nnote = "local"\n')
    body = "def note(): touch_world('note'); reach_out()\nloop(lambda _: [note()])"
    playhead.write("agent.py", agent_with(body))
    provider.script(calls("note"), says("Done."))
    playhead.record("agent.py")

    assert "inside note, which may run only in the sandbox" in playhead.replay(exit=4).stderr
    assert (playhead.ran(), playhead.world()) == (["note"] * 2, ["note"])
    assert len(provider.hits("/outside")) == 1


def test_a_cart_is_rebuilt_with_no_settings(playhead, provider):
    provider.script(calls("add_to_cart", item="tea"), says("Ok."))
    playhead.record("cart.py")
    provider.script(calls("checkout"), says("Paid."))

    fork = playhead.fork("--at", "model#2", "--allow", "checkout")

    assert fork.json["stdout"] == "Paid.\n['tea']\n"
    assert provider.model_calls[-1].prompt.messages[-1].text == '["tea"]'


def test_the_settings_name_a_retriever_and_a_tool(playhead, provider):
    playhead.add("index.py")
    playhead.write(
        "pyproject.toml",
        '[tool.playhead.tools]\n"index:search" = "retrieval"\n'
        '"rag:audit" = { name = "log", effect = "write" }\n"index:gone" = "read"\n',
    )
    provider.script(says("Thirty days."))
    recorded = playhead.record("rag.py")

    assert '"index:gone" under [tools], but there is no such' in recorded.stderr
    assert playhead.outline() == ["tool:log", "retrieval:search", "model"]
    search = playhead.show(step="retrieval:search")
    assert search["input"] == {"query": "returns"}
    assert [bool(chunk["reached"]) for chunk in search["chunks"]] == [True, False]

    provider.script(says("Never."))
    playhead.fork("--at", "retrieval:search", "--result", '["No returns."]')
    assert provider.model_calls[0].prompt.messages[0].text == "No returns."
    assert playhead.lines() == ["audit", "search"]


def test_an_ordinary_call_does_not_take_the_place_of_the_models(playhead, provider):
    playhead.write(
        "agent.py",
        "from chat import loop, touch_world\n"
        "def send(to): touch_world(to)\n"
        "def serve_all(asked):\n"
        "    return [[send(**given), send(**given)] for _, given in asked]\n"
        "loop(serve_all)\n",
    )
    provider.script(calls("send", to="ann"), says("Sent."))
    playhead.record("agent.py")
    playhead.replay()
    assert playhead.lines() == ["ann", "ann"]


def test_inline_code_for_a_tool_that_the_recording_never_used_is_guarded_too(playhead, provider):
    playhead.write(
        "agent.py",
        "from chat import loop, reach_out\n"
        "def serve_all(asked):\n"
        "    for name, given in asked:\n"
        "        if name == 'note': reach_out()\n"
        "    return ['saved' for _ in asked]\n"
        "loop(serve_all)\n",
    )
    provider.script(says("Nothing to note."), calls("note", text="hello"))
    playhead.record("agent.py")

    blocked = playhead.fork("--at", "1", exit=4).stderr

    assert all(part in blocked for part in ("--allow note", "chat.py:"))
    assert "Traceback" not in blocked
    assert provider.hits("/outside") == []


def agent_with(body):
    return (
        f"import subprocess\nfrom chat import loop, reach_out, touch_world\n{textwrap.dedent(body)}"
    )


FOUND = {
    "by a prefix": """
        class Agent:
            def tool_refund(self, amount): touch_world("refund"); return "ok"
        loop(lambda asked: [getattr(Agent(), "tool_" + name)(**given) for name, given in asked])
    """,
    "past a namesake that nothing calls": """
        def refund(amount): raise AssertionError
        class Agent:
            def execute(self, name, given):
                if name == "refund": touch_world("refund"); return "ok"
        loop(lambda asked: [Agent().execute(*call) for call in asked])
    """,
    "although it is called after the loop": """
        def refund(amount): touch_world("refund")
        later = []
        loop(lambda asked: [later.append(given) or "queued" for _, given in asked])
        refund(**later[0])
    """,
    "in an object with slots": """
        class Tool:
            __slots__ = ("name", "fn")
            def __init__(self, name, fn): self.name, self.fn = name, fn
        tools = [Tool("refund", lambda amount: touch_world("refund"))]
        loop(lambda asked: [tools[0].fn(**given) for _, given in asked])
    """,
    "in a named tuple": """
        import collections
        Tool = collections.namedtuple("Tool", "fn about")
        tools = {"refund": Tool(lambda amount: touch_world("refund"), "Pays back.")}
        loop(lambda asked: [tools[name].fn(**given) for name, given in asked])
    """,
    "in an object that also holds a helper": """
        class Paying:
            def __init__(self, limit): self.limit = limit
            def run(self, amount): self.limit(amount); touch_world("refund"); return "ok"
        tools = {"refund": Paying(lambda amount: 100)}
        loop(lambda asked: [tools[name].run(**given) for name, given in asked])
    """,
    "in a class that is made for each call": """
        class Paying:
            name = "refund"
            def run(self, amount): touch_world("refund"); return "ok"
        loop(lambda asked: [Paying().run(**given) for _, given in asked])
    """,
}


@pytest.mark.parametrize("how", FOUND)
def test_the_function_that_pays_is_found(playhead, provider, how):
    playhead.write("agent.py", agent_with(FOUND[how]))
    provider.script(calls("refund", amount=5), says("Done."))
    playhead.record("agent.py")
    assert tools_of(playhead.show())[-1]["controlled"]
    playhead.replay()
    assert playhead.lines() == ["refund"]


def test_a_function_that_only_approves_a_call_lets_nothing_else_out(playhead, provider):
    body = """
        checks = {"refund": lambda amount: amount < 100}
        loop(lambda asked: [checks[name](**given) and reach_out() for name, given in asked])
    """
    playhead.write("agent.py", agent_with(body))
    provider.script(calls("refund", amount=5), says("Done."))
    playhead.record("agent.py")

    assert "connection is not on the tape" in playhead.replay(exit=4).stderr
    assert len(provider.hits("/outside")) == 1


WITH_NO_PARAMETER = {
    "in its object": """
        import pydantic
        class Refund(pydantic.BaseModel):
            amount: int
            def run(self): touch_world(f"paid {self.amount}"); return "ok"
        tools = {"refund": Refund}
        loop(lambda asked: [tools[name](**given).run() for name, given in asked])
    """,
    "in a global": """
        def refund(): touch_world(f"paid {now['amount']}"); return "ok"
        now = {}
        loop(lambda asked: [now.update(given) or refund() for _, given in asked])
    """,
}


@pytest.mark.parametrize("where", WITH_NO_PARAMETER)
def test_calls_with_their_arguments_elsewhere_are_told_apart(playhead, provider, where):
    playhead.write("agent.py", agent_with(WITH_NO_PARAMETER[where]))
    provider.script(calls("refund", amount=5), says("Done."))
    playhead.record("agent.py")
    run = playhead.show()["id"]
    provider.script(calls("refund", amount=500))

    assert "refund(amount=500)" in playhead.fork("--at", "1", run=run, exit=4).stderr

    provider.script(says("Done."))
    is_editable = where == "in its object"
    edit = ("--at", "tool:refund", "--args", '{"amount": 7}', "--allow", "refund")
    playhead.fork(*edit, run=run, exit=0 if is_editable else 2)
    assert playhead.lines() == ["paid 5", "paid 7"][: 1 + is_editable]


SHARED = """
    import functools
    class Base:
        __slots__ = ()
        def run(self): return self.work()
    class Slots(Base):
        __slots__ = ("x",)
        def __init__(self, x): self.x = x
        def work(self): return f"slots {self.x}"
    class Private(Base):
        def __init__(self, x): self._x = x
        def work(self): return f"private {self._x}"
    class Held(Base):
        def __init__(self, **given): self.given = given
        def work(self): return f"held {self.given['x']}"
    class Endpoint:
        def __init__(self, path): self.path = path
        def __call__(self, x): return f"{self.path} {x}"
    def api(path, x): return f"{path} {x}"
    tools = {"slots": Slots, "private": Private, "held": Held}
    tools |= {name: Endpoint(name) for name in ("get", "put")}
    tools |= {name: functools.partial(api, name) for name in ("open", "shut")}
    def serve(name, given):
        made = tools[name](**given)
        return made.run() if isinstance(made, Base) else made
    loop(lambda asked: [serve(*call) for call in asked[::-1]][::-1])
"""


def test_calls_of_a_shared_function_keep_their_names_and_arguments_in_any_order(playhead, provider):
    names = ("slots", "private", "held", "get", "put", "open", "shut")
    asked = [(name, {"x": x}) for name in names for x in (1, 2)]
    playhead.write("agent.py", agent_with(SHARED))
    provider.script(calls(*asked), says("Done."))
    playhead.record("agent.py")

    steps = [playhead.show(step=step["n"]) for step in tools_of(playhead.show())]
    found = [(step["name"], step["input"]["x"], step["output"]) for step in steps]
    assert found == [(name, given["x"], f"{name} {given['x']}") for name, given in asked[::-1]]

    provider.script(says("Done."))
    playhead.fork("--at", "tool:slots", "--args", '{"x": 9}')
    assert "slots 9" in [m.text for m in provider.model_calls[0].prompt.messages]


def test_a_dispatcher_that_the_settings_name_serves_each_tool_by_its_name(playhead, provider):
    playhead.write("playhead.toml", '[tools]\n"agent:run" = { name = "refund", effect = "write" }')
    body = "def run(name, given): return name\nloop(lambda asked: [run(*call) for call in asked])"
    playhead.write("agent.py", agent_with(body))
    provider.script(calls(("lookup", {"id": 1}), ("refund", {"id": 1})), says("Done."))
    playhead.record("agent.py")
    assert playhead.outline() == ["model", "tool:lookup", "tool:refund", "model"]


def test_a_method_that_only_shares_the_name_does_not_lift_the_guard(playhead, provider):
    body = """
        class Audit:
            def refund(self, amount): pass
        loop(lambda asked: [[Audit().refund(**given), reach_out()] for _, given in asked])
    """
    playhead.write("agent.py", agent_with(body))
    provider.script(calls("refund", amount=5), says("Done."))
    playhead.record("agent.py")
    playhead.replay(exit=4)
    assert len(provider.hits("/outside")) == 1


def test_ordinary_code_writes_in_private_and_its_process_is_a_step(playhead, provider):
    command = "echo child | tee -a $WITNESS >> ledger.txt"
    body = f"loop(list); touch_world('log'); subprocess.run(['sh', '-c', {command!r}])"
    playhead.write("agent.py", agent_with(body + "; print(open('ledger.txt').read().split())"))
    provider.script(says("Done."))
    playhead.record("agent.py")

    assert playhead.outline() == ["model", "process:sh"]
    assert playhead.replay().stdout == "Done.\n['log', 'child']\n"
    assert (playhead.ran(), playhead.world()) == (["log", "child", "log"], ["log", "child"])


def test_a_stub_for_an_observed_tool_is_refused(playhead, provider):
    provider.script(calls("note", text="hello"), says("Noted."))
    playhead.record("inline_tool.py")
    assert "only observed" in playhead.fork("--at", "1", "--stub", "note=1", exit=2).stderr
    assert len(playhead.runs()) == 1
