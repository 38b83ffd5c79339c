import json

import pytest
from dialects.samples import conversation, fields_of, request, response

from playhead.dialects import read_prompt, read_reply, write_reply
from playhead.dialects.stored_threads import Threads
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.messages import Reasoning, Reply, Text


def ask(text, **fields):
    return request("openai_responses", {"model": "m", "input": text, **fields})


def answered(threads, text, name, **fields):
    asked = ask(text, **fields)
    threads.note(asked, write_reply(asked, Reply(id=name, parts=(Reasoning("Hm"), Text(name)))))


def http(threads, method, path, sent, got, status=200):
    url = f"https://api.openai.com/v1{path}"
    call = Request(method=method, url=url, body=Body(json.dumps(sent).encode()))
    threads.note(call, response(got, status))


def texts(asked):
    return [message.text for message in read_prompt(asked).messages]


def test_a_request_that_refers_to_nothing_is_left_alone():
    for asked in (ask('"conversation"', previous_response_id=None), conversation("gemini")):
        assert Threads().detached(asked) is asked
        assert Threads().history(asked) == ()


def test_a_chain_is_written_out_without_its_side_branches_or_old_instructions():
    threads = Threads()
    answered(threads, "one", "r1", instructions="Old", reasoning={"summary": "auto"})
    answered(threads, "aside", "r9", previous_response_id="r1")
    answered(threads, "two", "r2", previous_response_id="r1", stream=True)
    asked = ask("three", previous_response_id="r2")

    detached = threads.detached(asked)

    assert texts(detached) == ["one", "r1", "two", "r2", "three"]
    assert set(fields_of(detached)) == {"model", "input"}
    assert not any("id" in item for item in fields_of(detached)["input"])
    assert [m.text for m in threads.history(asked) if m.text] == ["one", "r1", "two", "r2"]


def test_a_conversation_is_rebuilt_from_its_creation_its_items_and_its_replies():
    threads = Threads()
    first, added, gone = ({"role": "user", "content": text} for text in ("first", "added", "gone"))
    http(threads, "POST", "/conversations", {"items": [first]}, {"id": "c"})
    answered(threads, "one", "r1", conversation="c")
    stored = {"data": [{"id": "i1"}, {"id": "i2"}]}
    http(threads, "POST", "/conversations/c/items", {"items": [added, gone]}, stored)
    http(threads, "POST", "/conversations/c/items", {"items": [gone]}, {}, status=500)
    http(threads, "DELETE", "/conversations/c/items/i2", {}, {"id": "c"})

    detached = threads.detached(ask("two", conversation={"id": "c"}))

    assert texts(detached) == ["first", "one", "r1", "added", "two"]
    assert "conversation" not in fields_of(detached)


def test_a_background_response_gets_its_output_when_it_is_fetched():
    threads, asked = Threads(), ask("one", background=True)
    threads.note(asked, response({"id": "r1", "status": "queued", "output": []}))
    done = fields_of(write_reply(asked, Reply(id="r1", parts=(Text("late"),))))
    http(threads, "GET", "/responses/r1", {}, done)
    assert texts(threads.detached(ask("two", previous_response_id="r1"))) == ["one", "late", "two"]


@pytest.mark.parametrize("field", ["conversation", "previous_response_id"])
def test_what_began_before_the_run_is_refused_by_name_and_shown_as_far_as_known(field):
    threads = Threads()
    answered(threads, "one", "r1", **{field: "earlier"})
    asked = ask("two", previous_response_id="r1")
    with pytest.raises(PlayheadError, match="earlier"):
        threads.detached(asked)
    assert [message.text for message in threads.history(asked)] == ["one", "r1"]


def test_real_chains_hold_the_reply_that_they_continue(wire_calls):
    threads, replies, chained = Threads(), {}, 0
    for call in wire_calls:
        earlier = replies.get(fields_of(call.request).get("previous_response_id", ""))
        if earlier:
            messages = read_prompt(threads.detached(call.request)).messages
            assert all(any(part in m.parts for m in messages) for part in earlier.parts)
            chained += 1
        threads.note(call.request, call.response)
        reply = read_reply(call.request.dialect, call.response)
        replies[reply.id] = reply
    assert chained >= 3
