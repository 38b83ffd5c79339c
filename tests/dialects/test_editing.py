import json
import re
from dataclasses import replace

import pytest
from dialects import samples
from dialects.samples import BODIES, CHATS, conversation, fields_of, parts_of, request

from playhead.dialects import read_prompt, rewrite
from playhead.dialects.outline import dialect_named
from playhead.dialects.passages import replaced
from playhead.inspector.context_edits import missing
from playhead.model.edits import (
    Describe,
    ReplaceInput,
    ReplaceResult,
    ReplaceText,
    SetField,
    SetModel,
    SetSystem,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Body
from playhead.model.messages import Message, Text, ToolCall, ToolResult
from playhead.model.steps import Exchange, new_step


def edited(asked, edit):
    return read_prompt(rewrite(asked, edit))


@pytest.mark.parametrize("dialect", CHATS)
def test_an_edit_changes_what_it_names_and_nothing_else(dialect):
    asked = conversation(dialect)
    old = read_prompt(asked)
    system, question, *rest = old.messages

    assert edited(asked, SetModel("us.new:0")) == replace(old, model="us.new:0")
    assert edited(asked, SetField("seed", 1)) == replace(old, params={**old.params, "seed": 1})
    described = replace(old.tools[0], description="New.")
    assert edited(asked, Describe("lookup", "New.")) == replace(old, tools=(described,))
    told = Message("system", (Text("New."),))
    assert edited(asked, SetSystem("New.")) == replace(old, messages=(told, question, *rest))
    new = Message("user", (Text("New."), question.parts[1]))
    assert edited(asked, ReplaceInput(samples.QUESTION, "New.")).messages == (system, new, *rest)


@pytest.mark.parametrize("dialect", CHATS)
@pytest.mark.parametrize("call_id", ["b", None])
def test_a_result_is_found_by_its_id_or_by_its_name_and_occurrence(dialect, call_id):
    edit = ReplaceResult(call_id, "lookup", '{"status": "new"}', occurrence=1)
    results = parts_of(edited(conversation(dialect), edit), ToolResult)
    assert [result.text for result in results] == [samples.RESULTS[0], edit.text]


@pytest.mark.parametrize("dialect", ["anthropic_messages", "bedrock_converse", "gemini", "neutral"])
def test_a_failure_is_marked_where_the_format_can_say_so(dialect):
    prompt = edited(conversation(dialect), ReplaceResult("a", "lookup", "down", is_error=True))
    assert [result.is_error for result in parts_of(prompt, ToolResult)] == [True, False]


@pytest.mark.parametrize("dialect", CHATS)
def test_an_edit_that_finds_nothing_gives_none(dialect):
    for edit in (
        Describe("refund", ""),
        ReplaceInput("?", ""),
        ReplaceResult("z", "lookup", "", occurrence=2),
    ):
        assert rewrite(conversation(dialect), edit) is None


def test_another_calls_result_is_not_replaced_when_the_edited_one_has_left_the_history():
    assert rewrite(conversation("openai_chat"), ReplaceResult("gone", "lookup", "new")) is None


def test_geminis_result_keeps_the_wrapper_that_the_program_uses():
    part = {"functionResponse": {"name": "f", "response": {"result": "old"}}}
    asked = request("gemini", {"contents": [{"role": "user", "parts": [part]}]})
    for text in ("new", '{"result": "new"}'):
        assert edited(asked, ReplaceResult(None, "f", text)).messages[0].text == '{"result": "new"}'


def test_the_system_prompt_is_added_if_missing_and_later_system_messages_stay():
    said = [{"role": "user", "content": "Hi"}]
    asked = request("openai_chat", {"messages": said})
    assert [m.text for m in edited(asked, SetSystem("New.")).messages] == ["New.", "Hi"]
    one, two, late = ({"role": "developer", "content": text} for text in ("1", "2", "Late"))
    asked = request("openai_chat", {"messages": [one, two, *said, late]})
    assert [m.text for m in edited(asked, SetSystem("New.")).messages] == ["New.", "Hi", "Late"]


@pytest.mark.parametrize(
    ("dialect", "field"),
    [("openai_responses", "input"), ("openai_completions", "prompt"), ("ollama", "prompt")],
)
def test_an_input_that_is_a_plain_string_stays_one(dialect, field):
    asked = request(dialect, {"model": "m", field: "Old"})
    assert fields_of(rewrite(asked, ReplaceInput("Old", "New"))) == {"model": "m", field: "New"}


def test_on_azure_the_model_is_the_deployment():
    url = "https://r.openai.azure.com/openai/deployments/{}/chat/completions?api-version=1"
    changed = rewrite(request("openai_chat", BODIES["openai_chat"], url.format("m")), SetModel("n"))
    assert (changed.url, fields_of(changed)["model"]) == (url.format("n"), "n")


@pytest.mark.parametrize(
    ("asked", "edit", "cause"),
    [
        (request("embeddings", {"input": "a"}), SetSystem("x"), "no system prompt"),
        (request("openai_chat", b"{"), SetSystem("x"), "not a JSON object"),
        (conversation("openai_chat"), SetField("messages[9].content", "x"), r"no messages\[9\]"),
    ],
)
def test_an_edit_that_cannot_fit_says_why(asked, edit, cause):
    with pytest.raises(PlayheadError, match=cause):
        rewrite(asked, edit)


@pytest.mark.parametrize("dialect", CHATS)
def test_a_passage_is_replaced_wherever_the_model_reads_it(dialect):
    asked = conversation(dialect)

    assert edited(asked, ReplaceText("brief", "kind")).system == "Be kind."
    assert edited(asked, ReplaceText("an order", "it")).tools[0].description == "Find it."
    assert edited(asked, ReplaceText("ma commande ", "")).messages[1].text == "Où est ?"
    assert edited(asked, ReplaceText(samples.SYSTEM, "")).system == "…"
    for edit, first in [
        (ReplaceText("lost", 'a "b"'), {"status": 'a "b"'}),
        (ReplaceText('"status": "lost"', ""), {}),
    ]:
        results = parts_of(edited(asked, edit), ToolResult)
        assert [json.loads(result.text) for result in results] == [first, {"status": "sent"}]
    for structure in ("user", "lookup", "brie", "object"):
        assert rewrite(asked, ReplaceText(structure, "x")) is None


@pytest.mark.parametrize("dialect", CHATS)
def test_a_passage_is_replaced_in_a_calls_arguments_whatever_their_names(dialect):
    asked = conversation(dialect)
    named = re.sub(r'(?<=")id(\\?)": ?\d+', r'name\1": \1"Zed\1"', asked.body.read().decode())

    prompt = edited(replace(asked, body=Body(named.encode())), ReplaceText("Zed", "other"))

    assert parts_of(prompt, ToolCall)[0].arguments == {"name": "other"}


@pytest.mark.parametrize(
    ("texts", "old", "new", "expected"),
    [
        (["One. Two. Three."], "Two.", "", ["One. Three."]),
        (["One.\nTwo. Three."], "Two.", "", ["One.\nThree."]),
        (["One. Two.\nThree."], "Two.", "", ["One.\nThree."]),
        (["One.\n\nTwo.\n\nThree."], "Two.", "", ["One.\n\nThree."]),
        (["One.\n  Two.\n  Three."], "Two.", "", ["One.\n  Three."]),
        (["One.\nTwo."], "One.", "", ["Two."]),
        (["- a\n- b\n- c"], "- b", "", ["- a\n- c"]),
        (['{"a": 1, "b": 2, "c": 3}'], '"b": 2', "", ['{"a": 1, "c": 3}']),
        (["{'a': 1, 'b': 2}"], "'b': 2", "", ["{'a': 1}"]),
        (['{"a": 1, "b": 12}'], "1", "3", ['{"a": 3, "b": 12}']),
        (['["x\\nSay \\"d\\u00e9j\\u00e0\\"."]'], 'Say "déjà".', "No.", ['["x\\nNo."]']),
        (["Refund if lost.", "lost"], "lost", "sent", ["Refund if lost.", "sent"]),
        (["Rules:\n- Pay.\n- Be kind."], "Pay.", "", ["Rules:\n- Be kind."]),
        (["One. Two."], "One.", "One. Two.", ["One. Two."]),
        (["请退款。谢谢"], "退款", "等待", ["请等待。谢谢"]),
        (["请用refund退款"], "refund", "wait", ["请用wait退款"]),
        (["5, 5.5, 0.5 or 5,000. 5."], "5", "7", ["7, 5.5, 0.5 or 5,000. 7."]),
        (["$1,500 or 500"], "500", "9", ["$1,500 or 9"]),
        (["A-104,500,lost"], "A-104", "B", ["B,500,lost"]),
        (["See C:\\temp"], "temp", "x", ["See C:\\x"]),
        (["[1,2,3]"], "2", "7", ["[1,7,3]"]),
        (["Когда? да."], "да", "нет", ["Когда? нет."]),
        (["Gr or Größe"], "Gr", "Kl", ["Kl or Größe"]),
        ([json.dumps(["Gr, Größe"])], "Gr", "Kl", [json.dumps(["Kl, Größe"])]),
        ([json.dumps(["“Pay” 🙂Pay"])], "Pay", "Ask", [json.dumps(["“Ask” 🙂Ask"])]),
        ([json.dumps(["Le café… A\nname"])], "name", "x", [json.dumps(["Le café… A\nx"])]),
        ([json.dumps(["Be\now"])], "now", "x", [json.dumps(["Be\now"])]),
        (["A: do not pay. B: pay."], "pay", "do not pay", ["A: do not pay. B: do not pay."]),
    ],
)
def test_a_passage_leaves_the_text_around_it_whole(texts, old, new, expected):
    assert replaced(texts, old, new) == expected


@pytest.mark.parametrize("dialect", CHATS)
@pytest.mark.parametrize("lost", [slice(0, 1), slice(1, None)], ids=["a question", "calls"])
def test_dropped_messages_are_put_back_where_they_were(dialect, lost):
    whole = conversation(dialect)
    fields, history = fields_of(whole), dialect_named(dialect).HISTORY
    systems = [item for item in fields[history] if item.get("role") == "system"]
    items = fields[history][len(systems) :]
    del items[lost]
    short = replace(whole, body=Body(json.dumps({**fields, history: systems + items}).encode()))
    before, after = (
        new_step(id="s", kind="model", name="", detail=Exchange(asked=each))
        for each in (whole, short)
    )

    (dropped,) = missing(before, after, since=after)

    assert edited(short, dropped.edit) == read_prompt(whole)
    assert rewrite(whole, dropped.edit) is None
