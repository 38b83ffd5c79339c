"""A small log of each agent's own format, with most of what its importer reads."""

from traces import CALL, MESSAGES, TOOL

AT = "2025-01-31T09:30:00Z"

ATIF = {
    "schema_version": "ATIF-v1.7",
    "session_id": "s",
    "agent": {"name": "lead", "model_name": "gpt-4o", "tool_definitions": [TOOL]},
    "steps": [
        {"step_id": 1, "source": "user", "timestamp": AT, "message": "Count."},
        {
            "source": "agent",
            "timestamp": AT,
            "message": [{"type": "text", "text": "Asking."}],
            "reasoning_content": "Better ask.",
            "tool_calls": [{"tool_call_id": "c", "function_name": "delegate", "arguments": {}}],
            "observation": {
                "results": [
                    {
                        "source_call_id": "c",
                        "content": "42",
                        "subagent_trajectory_ref": [{"trajectory_id": "t"}],
                    }
                ]
            },
            "metrics": {"prompt_tokens": 9, "completion_tokens": 2, "extra": {}},
        },
        {
            "source": "system",
            "observation": {"results": [{"content": "In short."}]},
            "extra": {"context_management": {"boundary": "replace"}},
        },
        {"source": "agent", "message": "42", "is_copied_context": True, "llm_call_count": 0},
    ],
    "subagent_trajectories": [
        {"trajectory_id": "t", "agent": {}, "steps": [{"source": "agent", "message": "42"}]}
    ],
}

SWE_AGENT = {
    "trajectory": [
        {"action": "weather", "observation": "snow", "response": ""},
        {"action": "ls -l", "observation": "a.py", "response": "Listing."},
    ],
    "history": [
        *MESSAGES[:2],
        {"role": "assistant", "action": "weather", "tool_calls": [CALL]},
        {"role": "tool", "content": "snow", "tool_call_ids": ["c1"]},
    ],
    "info": {
        "exit_status": "submitted",
        "submission": "diff",
        "model_stats": {"tokens_sent": 9, "tokens_received": 2},
    },
    "replay_config": '{"agent": {"model": {"name": "gpt-4o", "temperature": 0}}}',
}

_USAGE = {"input_tokens": 9, "output_tokens": 2}
_SAID = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "List."}]}
_COUNTS = {"total_token_usage": _USAGE, "last_token_usage": _USAGE}
CODEX = [
    {"type": kind, "timestamp": AT, "payload": payload}
    for kind, payload in (
        ("session_meta", {"id": "s", "instructions": "Code.", "cli_version": "1"}),
        ("turn_context", {"model": "gpt-5", "effort": "low"}),
        ("response_item", _SAID),
        ("response_item", {"type": "reasoning", "summary": [{"text": "Hm."}]}),
        ("response_item", {"type": "local_shell_call", "call_id": "c", "action": {"command": []}}),
        ("response_item", {"type": "function_call", "call_id": "d", "name": "f", "arguments": ""}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": "a.py"}),
        ("event_msg", {"type": "token_count", "info": _COUNTS}),
        ("compacted", {"message": "In short.", "replacement_history": [_SAID]}),
        ("response_item", {"type": "message", "role": "assistant", "content": "One file."}),
        ("event_msg", {"type": "error", "message": "No."}),
    )
]
