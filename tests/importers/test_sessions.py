"""The sessions of coding agents, and Inspect's logs."""

import copy
import gzip
import json
from itertools import chain

import pytest
import zstandard
from importers import sessions
from importers.logs import ATIF, CODEX, SWE_AGENT
from importers.sessions import Claude, gemini_reply, gemini_user, jsonl, text, use, zipped
from importers.test_files import survives_damage
from traces import MESSAGES

from playhead.importers import read_file, read_files
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.messages import Reasoning

AGENT = "a1b2c3d"


def outline(run):
    return [("  " * depth + f"{step.kind} {step.name}").rstrip() for step, depth in run.walk()]


def last_prompt(run):
    return [(each.role, each.text) for each in run.prompt(run.model_steps[-1]).messages]


def written(folder, files):
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(jsonl(lines))
    return [folder / name for name in files]


SAMPLES = {
    "claude-code": ([*chain(*sessions.claude_code(agentId=AGENT))], "It is 8123.", 4440, 28),
    "gemini-cli": ([*chain(*sessions.gemini_cli())], "It is 8123.", 303, 30),
    "mini-swe-agent": (sessions.MINI, "diff", 60, 6),
    "inspect": (sessions.inspect_sample("a"), "I cannot say.", 200, 20),
    "atif": (ATIF, "42", 9, 2),
    "codex": (CODEX, "One file.", 9, 2),
}


@pytest.mark.parametrize("format", SAMPLES)
def test_the_final_answer_and_the_tokens_survive(imported, format):
    document, answer, *tokens = SAMPLES[format]
    (run,) = imported(document)

    usages = list(map(run.usage, run.model_steps))
    assert run.run.imported == format and (run.run.result or run.output) == answer
    assert [
        sum(each.input_tokens or 0 for each in usages),
        sum(each.output_tokens or 0 for each in usages),
    ] == tokens


@pytest.mark.parametrize("format", list(SAMPLES)[:4])
def test_a_field_of_the_wrong_type_never_crashes_a_reader(imported, format):
    assert survives_damage(imported, SAMPLES[format][0], 80) > 40


@pytest.mark.parametrize(
    ("file", "own"),
    [
        (f"s[1]/subagents/agent-{AGENT}.jsonl", {"agentId": AGENT}),
        (f"agent-{AGENT}.jsonl", {"agentId": AGENT}),
        (None, {}),
    ],
    ids=["in a folder", "beside it", "in the same file"],
)
def test_a_claude_code_sub_agent_is_inside_the_call_that_started_it(tmp_path, file, own):
    main, agent = sessions.claude_code(**own)
    files = {"s[1].jsonl": main, file: agent} if file else {"s[1].jsonl": [*main, *agent]}

    (run,) = map(RunView, read_files(written(tmp_path, files)[::-1]))

    assert outline(run) == [
        *("model", "tool Read", "tool Read", "model", "tool Agent"),
        *("  agent checker", "    model", "model"),
    ]
    assert [step.status for step in run.steps[1:3]] == ["error", "ok"]
    assert run.reply(run.steps[0]).parts[0] == Reasoning("Look.")
    assert [said for role, said in last_prompt(run) if role != "assistant"] == [
        *("Which port?", "No such file.", "port = 8123", "It is open.")
    ]
    assert (run.input_tokens, run.output_tokens) == (4440, 28)


def test_a_sub_agent_whose_file_lacks_its_task_has_that_of_the_call(imported):
    main, agent = sessions.claude_code(agentId=AGENT)
    (run,) = imported(*main, *agent[1:])

    assert [each.text for each in run.prompt(run.step("model#3")).messages] == ["Check it."]


def test_a_sub_agent_that_is_missing_or_behind_a_link_is_named(tmp_path):
    main, agent = sessions.claude_code(agentId=AGENT)
    session, other = written(tmp_path, {"a/s.jsonl": main, "other.jsonl": agent})
    (tmp_path / f"a/agent-{AGENT}.jsonl").symlink_to(other)

    (recording,) = read_file(session)

    assert (
        f"A sub-agent's steps are in another file: agent-{AGENT}.jsonl." in recording.run.problems
    )


def test_claude_code_forgets_what_was_rewound_or_compacted(imported):
    lines = Claude()
    lines.user("One")
    (first,) = lines.reply("a", text("1"))
    lines.user("Wrong")
    lines.reply("b", text("?"))
    lines.user("Two", parentUuid=first)
    (second,) = lines.reply("c", text("2"))
    (rewound,) = imported(*lines)
    kept = {"preservedSegment": {"headUuid": second, "tailUuid": second}}
    lines.add("system", subtype="compact_boundary", parentUuid=None, compactMetadata=kept)
    lines.user("In short.", isCompactSummary=True)
    lines.user("Three")
    lines.reply("d", text("3"))
    lines.append({"type": "cost-state", "modelUsage": {"m": {"inputTokens": 9000}}})
    (compacted,) = imported(*lines, lines[1])

    assert [said for _, said in last_prompt(rewound)] == ["One", "1", "Two"]
    assert [said for _, said in last_prompt(compacted)] == ["In short.", "2", "Three"]
    assert len(compacted.model_steps) == 4
    assert "The trace counts 9,000 tokens in" in compacted.run.problems[-1]


def test_the_exact_requests_of_claude_code_are_its_prompts(imported):
    def request(id, keep, *tail, **more):
        params = {"model": "claude-sonnet-4-5", "max_tokens": 9, "betas": ["b"]}
        fields = {"id": id, "shapeHash": "h", "params": params, "keep": keep, "tail": tail}
        lines.append({"type": "api-request", **fields, **more})

    def blob(hash, *content):
        message = {"role": "user", "content": content}
        lines.append({"type": "api-request-blob", "hash": hash, "message": message})

    lines = Claude()
    lines.user("Hi")
    shape = {"system": [text("Be brief.")], "tools": [{"name": "Read", "input_schema": {}}]}
    lines.append({"type": "api-request-shape", "shapeHash": "h", "shape": shape})
    blob("m1", text("<system-reminder>Today"), text("Hi"))
    request("r1", 0, "m1")
    lines.reply("a", text("Wait."), use("t", "Read"), requestRef="r1")
    lines.result("t", "long")
    blob("m3", {"type": "tool_result", "tool_use_id": "t", "content": "cleared"})
    request("r2", 1, "m2", "m3", base="r1")
    lines.reply("b", text("Done."), requestRef="r2")
    (run,) = imported(*lines)

    prompt = run.prompt(run.model_steps[1])
    assert [said for _, said in last_prompt(run)] == [
        *("Be brief.", "<system-reminder>Today", "Hi", "Wait.", "cleared")
    ]
    assert (prompt.tools[0].name, prompt.params, run.run.problems) == (
        "Read",
        {"max_tokens": 9},
        (),
    )


def test_a_reply_that_claude_code_wrote_itself_is_no_answer(imported):
    lines = Claude()
    lines.user("Hi")
    lines.reply("a", text("No response requested."), model="<synthetic>")
    lines.reply("b", text("API Error: 529"), model="<synthetic>", isApiErrorMessage=True)
    (run,) = imported(*lines)

    assert [step.status for step in run.steps] == ["error"]
    assert (run.run.status, run.run.reason, run.output) == ("error", "API Error: 529", "")


def test_printed_claude_code_does_not_pass_off_a_first_count_as_the_last(imported):
    lines = Claude()
    lines.reply("a", text("Hi"), text("!"))
    line = {"type": "assistant", "session_id": "s", "message": lines[0]["message"]}
    totals = {"m": {"inputTokens": 1110, "outputTokens": 7}}
    (run,) = imported({"type": "system"}, line, {"type": "result", "modelUsage": totals})

    assert (run.input_tokens, run.output_tokens) == (1110, None)
    assert run.run.problems[-1] == "Tokens are known only in total: 1,110 in and 7 out."


def test_a_message_of_a_new_type_is_not_dropped_in_silence(imported):
    claude, gemini = sessions.claude_code()[0], sessions.gemini_cli()[0]
    claude[-1]["type"] = gemini[-1]["type"] = "advisor"

    for lines in (claude, gemini):
        assert "Messages of the type 'advisor' were not read" in str(
            imported(*lines)[0].run.problems
        )


@pytest.mark.parametrize("spelled", [float, str])
def test_counts_that_another_tool_wrote_again_are_read(imported, spelled):
    lines = json.loads(json.dumps(sessions.claude_code()[0]), parse_int=spelled)

    assert imported(lines)[0].input_tokens == 3330


def test_a_gemini_cli_message_that_is_written_again_is_one_step(tmp_path):
    main, agent = sessions.gemini_cli()
    session, _ = written(tmp_path, {"session-1.jsonl": main, "s/sub.jsonl": agent})

    (run,) = map(RunView, read_file(session))

    assert outline(run) == ["model", "tool invoke_agent", "  agent checker", "    model", "model"]
    assert [role for role, _ in last_prompt(run)] == ["user", "assistant", "tool"]
    assert run.reply(run.steps[0]).parts[0] == Reasoning("**Plan** Ask.")
    assert run.prompt(run.steps[-1]).messages[1].parts == run.reply(run.steps[0]).tool_calls


def test_an_older_gemini_cli_session_is_one_document(imported):
    call = sessions.gemini_call("c", "ls", "No.", status="error")
    messages = [gemini_user("0", "/tools"), gemini_user("1", "List.")]
    messages += [gemini_reply("2", toolCalls=[call]), gemini_reply("3", "None.")]
    (run,) = imported({"sessionId": "s", "projectHash": "p", "messages": messages})

    assert [role for role, _ in last_prompt(run)] == ["user", "assistant", "tool"]
    assert (run.step("tool:ls").status, run.output) == ("error", "None.")


@pytest.mark.parametrize(
    ("edit", "heard"),
    [
        ({"$rewindTo": "3"}, ["One", "1"]),
        ({"$patch": {"removeIds": ["1", "2"]}}, ["Two", "2"]),
        ({"$patch": {"orderIds": ["3"], "updates": [{"id": "3", "content": "Cut"}]}}, ["Cut"]),
        ({"$set": {"messages": [gemini_user("9", "In short.")]}}, ["In short."]),
    ],
)
def test_gemini_cli_edits_its_history_and_the_steps_stay(imported, edit, heard):
    lines = [gemini_user("1", "One"), gemini_reply("2", "1"), gemini_user("3", "Two")]
    lines += [gemini_reply("4", "2"), edit, gemini_user("5", "Three"), gemini_reply("6", "3")]
    (run,) = imported({"sessionId": "s", "projectHash": "p"}, *lines)

    assert len(run.steps) == 3 and [said for _, said in last_prompt(run)] == [*heard, "Three"]


@pytest.mark.parametrize(
    "trajectory", [sessions.MINI, sessions.MINI_FIRST_VERSION, sessions.MINI_RESPONSES]
)
def test_mini_swe_agent_has_its_commands_and_no_step_for_its_exit(imported, trajectory):
    (run,) = imported(trajectory)

    tools = [(s.detail.asked["command"], s.detail.value) for s in run.steps if s.kind == "tool"]
    assert outline(run) == ["model", "tool bash", "model", "model", "tool bash"]
    assert tools == [("ls", "a.py"), ("submit", "diff")]
    assert (run.run.status, run.input_tokens, run.output_tokens) == ("ok", 60, 6)
    # Only the first version sends a reply with no command back to the model.
    was_sent = ("assistant", "Hm.") in last_prompt(run)
    assert was_sent == (trajectory is sessions.MINI_FIRST_VERSION)


def test_mini_swe_agent_that_did_not_submit_has_failed(imported):
    (run,) = imported(sessions.mini({"role": "exit", "content": ""}, ending="LimitsExceeded"))

    assert (run.run.status, run.run.reason, run.steps) == ("error", "LimitsExceeded", ())


@pytest.mark.parametrize(
    "log", [sessions.INSPECT, zipped(sessions.EVAL_FILES), zipped(sessions.EVAL_FILES, 8)], ids=len
)
def test_each_sample_of_an_inspect_log_is_a_run_without_its_grading(imported, log):
    run, other = imported(log)

    assert [run.run.name, other.run.name] == ["weather a", "weather b"]
    assert run.run.id == imported(sessions.INSPECT)[0].run.id != other.run.id
    assert outline(run) == ["agent guide", "  model", "  tool weather", "  model"]
    assert run.step("tool:weather").error.message == "No such city."
    assert last_prompt(run)[::2] == [("user", "Weather in Tromsø?"), ("tool", "No such city.")]
    assert (run.output, run.run.problems) == ("I cannot say.", ())
    assert run.run.labels == {
        "level": 2,
        "sample": "a",
        "epoch": 1,
        "target": "snow",
        "grading_tokens": 110,
        "graded": "I",
        "graded.comment": "It does not say.",
    }


def test_an_inspect_sample_with_no_events_is_read_from_its_messages(imported):
    (run,) = imported(sessions.inspect_sample("a") | {"events": []})

    assert outline(run) == ["model", "tool weather", "model"]
    assert run.run.problems[-1] == "Tokens are known only in total: 300 in and 30 out."


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a.json": {}}), "a zip file, and not an Inspect log"),
        (zipped(sessions.EVAL_FILES)[:-30], "damaged or cut off"),
        (zipped(sessions.EVAL_FILES, stated_size=200 << 20), "unpacks to over 512 MiB"),
        (zipped(sessions.EVAL_FILES, stated_size=9), "longer than it says"),
        (zstandard.compress(jsonl(CODEX).encode())[:-5], "zstd data is damaged: it is cut off"),
        (json.dumps(sessions.mini(version="2")).encode(), "Upgrade Playhead"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_log_is_refused_with_the_cause(imported, data, cause):
    with pytest.raises(PlayheadError, match=cause):
        imported(data)


@pytest.mark.parametrize("pack", [zstandard.compress, gzip.compress])
def test_a_compressed_session_is_the_same_run(imported, pack):
    halves = (pack(jsonl(half).encode()) for half in (CODEX[:4], CODEX[4:]))

    assert imported(b"".join(halves))[0].run == imported(*CODEX)[0].run


def test_codex_forgets_undone_turns_and_ends_with_its_error(imported):
    def said(role, content):
        return "response_item", {"type": "message", "role": role, "content": content}

    usage = {"input_tokens": 9, "cache_write_input_tokens": 4}
    items = [
        *(said("user", "One"), said("assistant", "1")),
        ("event_msg", {"type": "token_count", "info": {"last_token_usage": usage}}),
        *(
            said("user", "Wrong"),
            said("assistant", "?"),
            said("user", "<turn_aborted></turn_aborted>"),
        ),
        ("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
        said("user", "Two"),
        ("event_msg", {"type": "task_complete", "error": {"message": "Overloaded."}}),
    ]
    (run,) = imported(*({"type": kind, "payload": payload} for kind, payload in items))

    assert [text for _, text in last_prompt(run)] == ["One", "1", "Two"]
    assert [step.status for step in run.steps] == ["ok", "ok", "error"]
    assert (run.run.reason, run.usage(run.steps[0]).cache_write_tokens) == ("Overloaded.", 4)


def test_what_a_trajectory_has_elsewhere_is_said(imported):
    trajectory = copy.deepcopy(ATIF) | {"continued_trajectory_ref": "next.json"}
    trajectory["final_metrics"] = {"total_prompt_tokens": 90, "total_completion_tokens": 2}
    trajectory["steps"][1]["metrics"]["extra"] = {"cache_write_input_tokens": 4}
    (run,), (older,) = imported(trajectory), imported(SWE_AGENT)

    assert "The trajectory goes on in another file: next.json." in run.run.problems
    assert "The trace counts 90 tokens in and 2 out" in run.run.problems[-1]
    assert run.usage(run.model_steps[0]).cache_write_tokens == 4
    assert older.run.problems[-1] == "Tokens are known only in total: 9 in and 2 out."


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ([{"kind": "turn", "seq": 1, "message": each} for each in MESSAGES], "theirs: kind, seq"),
        (
            [*MESSAGES[:2], {"role": "assistant", "content": "", "actions": ["ls"]}],
            "theirs: actions",
        ),
        ([*MESSAGES, {"role": "exit", "content": "Done"}], "each turn of the role 'exit'"),
        ({"log_format": "other-3", "turns": MESSAGES}, "its log_format is 'other-3'"),
        ({"chosen": MESSAGES, "rejected": MESSAGES[:2]}, "without those under 'rejected'"),
        (
            [MESSAGES[1], {"role": "assistant", "parts": [{"type": "tool-ls", "output": "a"}]}],
            "no tool steps for parts such as 'tool-ls'",
        ),
    ],
)
def test_a_log_that_only_resembles_a_chat_says_how_it_was_read(imported, document, said):
    (run,) = imported(document)

    assert said in run.run.problems[-1] and "read as plain chat messages" in run.run.problems[-1]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"staff": [{"name": "Ann", "role": "admin"}]}, "not a trace that Playhead knows"),
        ({"staff": [{"name": "Ann", "role": "user"}]}, "not a trace that Playhead knows"),
        ([{"role": "assistant", "tool_calls": [{"tool": "ls"}]}], "not in OpenAI's form"),
    ],
)
def test_what_cannot_be_a_chat_is_refused(imported, document, cause):
    with pytest.raises(PlayheadError, match=cause):
        imported(document)


def test_qwen_codes_session_is_not_taken_for_claude_codes(imported):
    qwen = Claude()
    qwen.add("user", message={"role": "user", "parts": [{"text": "Which port?"}]})
    qwen.add("assistant", message={"role": "model", "parts": [{"text": "8123."}]})

    (run,) = imported(*qwen)

    assert (run.run.imported, run.reply(run.model_steps[0]).text) == ("chat", "8123.")
    assert "read as plain chat messages" in run.run.problems[-1]


def test_a_log_of_calls_keeps_each_response_and_a_quiz_gives_no_answer_away(imported):
    asked = {"model": "gpt-4o", "messages": MESSAGES[:2]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    answers = [
        {"choices": [{"message": {"role": "assistant", "content": said}}], "usage": usage}
        for said in ("Yes.", "No.")
    ]

    *calls, quiz = imported(
        asked | {"response": answers[0]},
        asked | answers[1],
        asked | {"choices": [{"text": "Yes."}, {"text": "No."}], "response": "Yes."},
    )

    assert [(run.reply(run.model_steps[0]).text, run.input_tokens) for run in calls] == [
        ("Yes.", 100),
        ("No.", 100),
    ]
    assert calls[0].run.id != calls[1].run.id and not quiz.model_steps


def test_totals_beside_the_messages_are_not_lost(imported):
    usage = {"input_tokens": 90, "output_tokens": 50}
    message = {"id": "m", "role": "assistant", "content": [text("Yes.")]}
    printed = [
        {"type": "assistant", "session_id": "s", "message": message},
        {"type": "result", "session_id": "s", "usage": usage},
    ]

    for run in (*imported({"messages": MESSAGES, "usage": usage}), *imported(*printed)):
        assert run.run.problems[-1] == "Tokens are known only in total: 90 in and 50 out."
