"""Small sessions in the layouts that coding agents and Inspect write."""

import io
import json
import struct
import zlib
from itertools import count

import zstandard
from traces import CALL, MESSAGES, SCHEMA, response

_seconds = count()


def now():
    at = next(_seconds)
    return f"2026-08-01T{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}.000Z"


def jsonl(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def text(said):
    return {"type": "text", "text": said}


def use(id, name, **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


class Claude(list):
    """The lines of one agent."""

    def __init__(self, **own):
        self.own, self.last = own, None

    def add(self, kind, **fields):
        uuid = f"u{next(_seconds)}"
        line = {"type": kind, "uuid": uuid, "parentUuid": self.last, "sessionId": "s"}
        self.append({**line, "timestamp": now(), **self.own, **fields})
        self.last = uuid
        return uuid

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def result(self, id, content, failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed}
        return self.user([block], **fields)

    def reply(self, id, *blocks, model="claude-sonnet-4-5", **fields):
        """It takes 1,110 tokens and gives 7, which only its last line says."""
        usage = {"input_tokens": 10, "cache_read_input_tokens": 1000}
        usage["cache_creation_input_tokens"] = 100
        head = {"id": id, "type": "message", "role": "assistant", "model": model}
        return [
            self.add(
                "assistant",
                message=head
                | {"content": [block], "stop_reason": "end_turn" if is_last else None}
                | {"usage": usage | {"output_tokens": 7 if is_last else 1}},
                **fields,
            )
            for block in blocks
            for is_last in [block is blocks[-1]]
        ]


def claude_code(**of_the_agent):
    """A session with two parallel calls and a sub-agent, and that sub-agent's lines."""
    main, agent = Claude(), Claude(isSidechain=True, **of_the_agent)
    main.append({"type": "file-history-snapshot", "messageId": "m", "snapshot": {}})
    main.user("Which port?")
    thought = {"type": "thinking", "thinking": "Look.", "signature": "c2ln"}
    lines = main.reply("a", thought, use("t1", "Read", path="a"), use("t2", "Read", path="b"))
    main.result("t2", "No such file.", failed=True)
    main.result("t1", "port = 8123", parentUuid=lines[1])
    main.reply("b", use("t3", "Agent", prompt="Check it.", subagent_type="checker"))
    agent.user("Check it.")
    agent.reply("c", text("It is open."))
    main.result("t3", [text("It is open.")], toolUseResult=of_the_agent)
    main.reply("d", text("It is 8123."))
    return main, agent


def gemini_reply(id, content="", **fields):
    tokens = {"input": 100, "output": 7, "cached": 20, "thoughts": 3, "tool": 1, "total": 111}
    said = {"content": content, "tokens": tokens, "model": "gemini-2.5-flash"}
    return {"id": id, "type": "gemini", "timestamp": now(), **said, **fields}


def gemini_user(id, content):
    return {"id": id, "type": "user", "timestamp": now(), "content": content}


def gemini_call(id, name, output, **fields):
    result = [{"functionResponse": {"id": id, "name": name, "response": {"output": output}}}]
    call = {"id": id, "name": name, "args": {"agent_name": "checker"}, "result": result}
    return {**call, "status": "success", "timestamp": now(), **fields}


def gemini_cli():
    """The log of a session with a sub-agent, and that sub-agent's."""
    question = gemini_user("1", [{"text": "Which port?"}])
    asks = gemini_reply("2", thoughts=[{"subject": "Plan", "description": "Ask."}])
    agent = [{"sessionId": "sub", "projectHash": "p", "kind": "subagent"}]
    agent += [gemini_user("1", "Check it."), gemini_reply("2", "It is open.")]
    call = gemini_call("c", "invoke_agent", "It is open.", agentId="sub")
    main = [
        {"sessionId": "s", "projectHash": "p", "kind": "main"},
        question,
        asks,
        {"$set": {"lastUpdated": now()}},
        asks | {"toolCalls": [call | {"status": "scheduled", "result": None}]},
        asks | {"toolCalls": [call]},
        gemini_user("3", call["result"]),
        gemini_reply("4", "It is 8123."),
    ]
    return main, agent


def _completion(message):
    return {**message, "extra": {"response": response(2) | {"choices": [{"message": message}]}}}


def _bash(id, command):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    message = _completion({"role": "assistant", "tool_calls": [{"id": id, "function": function}]})
    message["extra"]["actions"] = [{"command": command, "tool_call_id": id}]
    return message


def mini(*messages, version="1.1", ending="Submitted"):
    info = {"exit_status": ending, "submission": "diff", "mini_version": "2"}
    return {
        "info": info | {"config": {"model": {"model_name": "gpt-4o"}}},
        "messages": [*MESSAGES[:2], *messages],
        "trajectory_format": f"mini-swe-agent-{version}",
    }


_NOT_RUN = {"returncode": -1, "exception_info": "action was not executed"}
_NO_COMMAND = _completion({"role": "assistant", "content": "Hm."})["extra"]
_EXIT = {"role": "exit", "content": "diff", "extra": {"exit_status": "Submitted"}}
MINI = mini(
    _bash("c1", "ls"),
    {"role": "tool", "tool_call_id": "c1", "content": "a.py", "extra": {"returncode": 0}},
    {"role": "user", "content": "Use a tool.", "extra": _NO_COMMAND},
    _bash("c2", "submit"),
    {"role": "tool", "tool_call_id": "c2", "content": "", "extra": _NOT_RUN},
    _EXIT,
)
MINI_FIRST_VERSION = mini(
    _completion({"role": "assistant", "content": "Look.\n```bash\nls\n```"}),
    {"role": "user", "content": "a.py"},
    _completion({"role": "assistant", "content": "Hm."}),
    {"role": "user", "content": "Give one command."},
    _completion({"role": "assistant", "content": "Done.\n```bash\nsubmit\n```"}),
    {"role": "user", "content": "diff"},
    version="1",
)


def _response(output, *commands):
    body = {"object": "response", "status": "completed", "model": "gpt-4o", "output": [output]}
    actions = [{"command": each} for each in commands]
    return body | {"usage": {"input_tokens": 20, "output_tokens": 2}, "extra": {"actions": actions}}


def _function_call(id, command):
    call = {"type": "function_call", "call_id": id, "name": "bash"}
    return _response(call | {"arguments": json.dumps({"command": command})}, command)


_HM = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hm."}]}
MINI_RESPONSES = mini(
    _function_call("c1", "ls"),
    {"type": "function_call_output", "call_id": "c1", "output": "a.py", "extra": {"returncode": 0}},
    {"role": "user", "content": "Use a tool.", "extra": {"response": _response(_HM)}},
    _function_call("c2", "submit"),
    _EXIT,
)

_ASKS = {"role": "assistant", "content": ""}
_ASKS["tool_calls"] = [{"id": CALL["id"], "function": "weather", "arguments": {"city": "Tromsø"}}]
_FAILED = {"function": "weather", "error": {"type": "unknown", "message": "No such city."}}
_POOL = [
    {"role": "user", "content": "attachment://question"},
    _ASKS,
    {"role": "tool", "tool_call_id": CALL["id"], "content": "", **_FAILED},
    {"role": "user", "content": "Grade it."},
]


def _event(kind, span, **fields):
    return {"event": kind, "span_id": span, "timestamp": now(), **fields}


def _model_event(span, refs, message):
    usage = {"input_tokens": 70, "input_tokens_cache_read": 30, "output_tokens": 10}
    output = {"choices": [{"message": message}], "usage": usage | {"total_tokens": 110}}
    settings = {"tools": [{"name": "weather", "parameters": SCHEMA}], "config": {"temperature": 0}}
    return _event("model", span, model="openai/gpt-4o", input_refs=refs, output=output, **settings)


def inspect_sample(id):
    said = {"role": "assistant", "content": [text("I cannot say.")]}
    return {
        "id": id,
        "epoch": 1,
        "target": "snow",
        "messages": [*_POOL[:3], said],
        "output": {"completion": "I cannot say."},
        "scores": {"graded": {"value": "I", "explanation": "It does not say."}},
        "metadata": {"level": 2},
        "attachments": {"question": "Weather in Tromsø?"},
        "events_data": {"messages": _POOL},
        "model_usage": {"m": {"input_tokens": 300, "output_tokens": 30, "total_tokens": 330}},
        "events": [
            _event("span_begin", "a", id="a", type="agent", name="guide"),
            _model_event("a", [[0, 1]], _ASKS),
            _event("span_begin", "t", id="t", parent_id="a", type="tool", name="weather"),
            _event("tool", "a", id=CALL["id"], result="", **_FAILED),
            _model_event("a", [[0, 3]], said),
            _event("span_end", "a", id="a"),
            _event("span_begin", "s", id="s", type="scorers", name="scorers"),
            _event("span_begin", "g", id="g", parent_id="s", type="scorer", name="graded"),
            _model_event("g", [[3, 4]], {"role": "assistant", "content": "GRADE: I"}),
        ],
    }


INSPECT = {
    "eval": {"task": "weather", "eval_id": "e", "model": "openai/gpt-4o"},
    "samples": [inspect_sample("a"), inspect_sample("b")],
}


def zipped(files, method=93, stated_size=None):
    """A zip archive, by default with Zstandard, which `zipfile` cannot write."""
    body, listing = io.BytesIO(), io.BytesIO()
    for name, value in files.items():
        data = json.dumps(value).encode()
        packed = zstandard.compress(data) if method == 93 else zlib.compress(data)[2:-4]
        sizes = (zlib.crc32(data), len(packed), stated_size or len(data), len(name))
        entry = struct.pack("<5H3I2H", 20, 0, method, 0, 33, *sizes, 0)
        place = struct.pack("<3H2I", 0, 0, 0, 0, body.tell())
        listing.write(b"PK\1\2\x14\0" + entry + place + name.encode())
        body.write(b"PK\3\4" + entry + name.encode() + packed)
    end = struct.pack("<4H2IH", 0, 0, len(files), len(files), listing.tell(), body.tell(), 0)
    return body.getvalue() + listing.getvalue() + b"PK\5\6" + end


EVAL_FILES = {"header.json": {"eval": INSPECT["eval"]}} | {
    f"samples/{each['id']}_epoch_1.json": each for each in INSPECT["samples"]
}
