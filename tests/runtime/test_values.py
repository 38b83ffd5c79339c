import json

import pytest

from harness import calls, says
from playhead.model.http import Body, Request
from playhead.model.steps import Exchange, new_step
from playhead.replay.outcomes import returning
from playhead.runtime.values.decode import decode


def fetches(*kinds):
    return calls(*[("fetch", {"what": what}) for what in kinds])


def test_replay_rebuilds_the_types_that_the_program_had(playhead, provider):
    provider.script(fetches("all", "error", "missing"), says("Done."))
    recorded = playhead.record("typed_values.py")
    assert "Customer(name='Zoë', orders=[Order(id='A-17'" in recorded.stdout
    assert "'refused with 402', 402" in recorded.stdout

    assert playhead.replay().stdout == recorded.stdout
    assert playhead.lines() == ["all", "error", "missing"]
    assert playhead.show(step="tool:fetch")["output"][5] == "NUL \x00 and \\u0000"
    assert playhead.show(step="tool:fetch#2")["status"] == "error"


def test_an_edit_takes_the_type_of_the_recorded_value(playhead, provider):
    provider.script(fetches("order"), then=says("Done."))
    playhead.record("typed_values.py")
    parent = playhead.show()["id"]

    fork = playhead.fork("--at", "2", "--result", '{"status": "delivered"}').json
    assert "Order(id='A-17', status=<Status.DELIVERED: 'delivered'>)" in fork["stdout"]

    refused = playhead.fork("--at", "2", "--result", '{"state": 1}', run=parent, exit=2)
    assert "no field 'state'" in refused.stderr
    assert "Its fields are: id, status" in refused.stderr


def test_a_value_that_cannot_be_stored_is_marked_and_never_guessed(playhead, provider):
    provider.script(fetches("lock"), says("Done."))
    assert playhead.record("typed_values.py", "use").stdout == "True\nDone.\n"
    assert playhead.show(step="tool:fetch")["lossy"] is True

    diverged = playhead.replay(exit=3)
    assert "_thread:lock, which could not be stored" in diverged.stderr
    left_alone = playhead.replay("typed_values.py", exit=3).stderr  # It prints something else.
    assert "stand-in" in left_alone and "output differs" in left_alone


def test_an_image_that_is_resent_is_stored_once(playhead, provider):
    playhead.write(
        "agent.py",
        "import base64, random\nfrom chat import complete\n"
        "data = base64.b64encode(bytes(range(256)) * 30_000).decode()\n"
        "image = {'type': 'image_url', 'image_url': {'url': 'data:image/png;base64,' + data}}\n"
        "messages = [{'role': 'user', 'content': [image]}]\n"
        "for turn in range(20):\n"
        "    messages += [complete(messages), {'role': 'user', 'content': f'And {turn}?'}]\n",
    )
    provider.script(then=says("A ramp."))
    playhead.record("agent.py")
    assert len(provider.received[-1].body) > 10_000_000
    assert len(playhead.stored_bytes()) < 11_000_000
    provider.script()
    playhead.replay()


def test_chinese_and_arabic_show_unescaped_and_are_found(playhead, provider):
    playhead.write("agent.py", "from chat import ask\nask('我的订单在哪里 أين طلبي')")
    provider.script(says("Here."))
    playhead.record("agent.py")

    assert "我的订单在哪里 أين طلبي" in playhead("show", "last", "1").stdout
    assert [len(playhead.runs(text=word)) for word in ("订单", "طلبي", "退款")] == [1, 1, 0]


def test_a_set_among_the_arguments_matches_in_whatever_order_it_is_held(playhead):
    playhead.write(
        "agent.py",
        """
import playhead

@playhead.tool
def count(tags, more):
    return len(tags | more)

print(count(set("abcdefghijklm"), frozenset("nopqrstuvwxyz")))
""",
    )
    assert playhead.record("agent.py").stdout == "26\n"
    assert playhead.replay().stdout == "26\n"  # Another process, and so other hashes.


def test_a_value_that_is_more_than_its_content_is_rebuilt_whole_or_says_so(playhead):
    recorded = playhead.record("rich_values.py").stdout
    assert recorded.startswith(
        "defaultdict(<class 'list'>, {'a': [1], 'b': [2]}) unknown 1 "
        "deque([2, 3], maxlen=2) Recent([2], maxlen=1)\np2 {'id': 8} "
    )
    assert recorded.endswith("TimeoutError('too slow') False\nreleased\n")
    assert playhead.replay().stdout == recorded

    assert "defaultdict's factory" in playhead.replay("rich_values.py", "factory", exit=3).stderr
    assert "dict_keys, which" in playhead.replay("rich_values.py", "truth", exit=3).stderr


def test_an_edit_keeps_the_class_of_a_dict_and_the_type_of_its_keys(playhead):
    playhead.write(
        "agent.py",
        "import collections, playhead\n"
        "@playhead.tool\n"
        "def stock(): return collections.defaultdict(int, {1: 5})\n"
        "print(stock())\n",
    )
    playhead.record("agent.py")
    fork = playhead.fork("--at", "1", "--result", '{"1": 0, "2": 3}').json
    assert fork["stdout"] == "defaultdict(<class 'int'>, {1: 0, 2: 3})\n"


def test_a_recording_from_elsewhere_cannot_name_a_function_for_a_defaultdict_to_call():
    def fail(reason):
        raise LookupError(reason)

    stored = {"$": "subclass", "type": "collections:defaultdict", "value": {}}
    assert decode({**stored, "factory": "builtins:list"}, fail)["a"] == []
    with pytest.raises(LookupError, match="factory, getpid, which could not be stored"):
        decode({**stored, "factory": "os:getpid"}, fail)["a"]


def test_an_edit_of_one_field_leaves_the_others_as_they_were(playhead):
    playhead.write(
        "agent.py",
        """
import datetime, decimal, playhead

@playhead.tool
def order():
    wait, price = datetime.timedelta(1), decimal.Decimal("1.50")
    return {"n": 1, "score": float("nan"), "raw": b"a", "rows": {7: (wait, price, 2j)}}

print(playhead.state(order=order())["order"])
""",
    )
    expected = playhead.record("agent.py").stdout.replace("'n': 1", "'n': 2")
    parent = playhead.show()
    edited = json.dumps({**playhead.show(step=1)["output"], "n": 2})

    for edit in (("1", "--result", edited), ("2", "--state", f"order={edited}")):
        assert playhead.fork("--at", *edit, run=parent).json["stdout"] == expected


def test_json_that_is_given_as_an_http_result_keeps_its_spelling():
    typed = '{"price":1.50,  "name":"Zo\\u00eb"}'
    request = Request(url="http://x.test", body=Body(b""))
    asked = new_step(id="a", kind="http", name="", detail=Exchange(asked=request))
    assert returning(asked, typed, None).detail.response.body.read() == typed.encode()
