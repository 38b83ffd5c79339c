import pytest
from dialects.samples import URLS, conversation

from playhead.dialects import pinned_model, writing_hosted_tools
from playhead.dialects.providers import address, dialect_for_model, parse_dialect
from playhead.model.errors import PlayheadError
from playhead.model.messages import Reply

KEYS = {"OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a", "GEMINI_API_KEY": " g\n", "MINE": "mine"}
CHAT = conversation("openai_chat")


@pytest.mark.parametrize(
    ("name", "current", "dialect"),
    [
        ("claude-sonnet-4-5", "openai_chat", "anthropic_messages"),
        ("claude-sonnet-4-5", "bedrock_converse", "anthropic_messages"),
        ("claude-sonnet-4@20250514", "vertex_anthropic", "vertex_anthropic"),
        ("gemini-2.5-pro", "anthropic_messages", "gemini"),
        ("gpt-4.1", "openai_responses", "openai_responses"),
        ("o3", "gemini", "openai_chat"),
        ("gpt-5-codex", "gemini", "openai_chat"),
        ("gpt-oss:20b", "ollama", "ollama"),
        ("us.anthropic.claude-sonnet-4-5-v1:0", "bedrock_converse", "bedrock_converse"),
        ("anthropic/claude-sonnet-4.5", "openai_chat", "openai_chat"),
        ("olmo2", "anthropic_messages", "anthropic_messages"),
        ("gemini-embedding-001", "embeddings", "embeddings"),
    ],
)
def test_the_provider_follows_from_the_models_name(name, current, dialect):
    assert dialect_for_model(name, current) == dialect


def test_a_dialect_is_taken_as_people_type_it():
    typed = ["openai", " OpenAI-Responses", "anthropic", "gemini"]
    assert [*map(parse_dialect, typed)] == [
        "openai_chat",
        "openai_responses",
        "anthropic_messages",
        "gemini",
    ]
    with pytest.raises(PlayheadError, match="openai_chat, openai_responses"):
        parse_dialect("cohere")


def keys_in(headers):
    return {name: value for name, value in headers.items() if "key" in name or "auth" in name}


@pytest.mark.parametrize(
    ("dialect", "key", "variable"),
    [
        ("openai_responses", {"authorization": "Bearer o"}, "OPENAI_API_KEY"),
        ("anthropic_messages", {"x-api-key": "a"}, "ANTHROPIC_API_KEY"),
        ("gemini", {"x-goog-api-key": "g"}, "GEMINI_API_KEY"),
    ],
)
def test_each_provider_gets_its_own_key_and_a_missing_one_is_named(dialect, key, variable):
    url, headers = address(conversation(dialect), KEYS)
    assert (url, keys_in(headers)) == (URLS[dialect], key)
    with pytest.raises(PlayheadError, match=variable):
        address(conversation(dialect), {**KEYS, variable: ""})


@pytest.mark.parametrize("base", ["http://localhost:9", "http://localhost:9/v1/ "])
@pytest.mark.parametrize(
    ("dialect", "path"),
    [
        ("openai_chat", "/v1/chat/completions"),
        ("anthropic_messages", "/v1/messages"),
        ("gemini", "/v1beta/models/m:generateContent"),
        ("ollama", "/api/chat"),
    ],
)
def test_another_server_gets_no_key_but_the_one_named_for_it(base, dialect, path):
    url, headers = address(conversation(dialect), KEYS, base_url=base)
    assert (url, keys_in(headers)) == (f"http://localhost:9{path}", {})
    _, headers = address(conversation(dialect), KEYS, base_url=base, key_env="MINE")
    assert [key.split()[-1] for key in keys_in(headers).values()] == ["mine"]


def test_the_usual_key_goes_only_to_the_origin_that_the_usual_variables_name():
    env = {**KEYS, "OPENAI_BASE_URL": "https://gateway.example/api"}
    assert address(CHAT, env)[0] == "https://gateway.example/api/chat/completions"
    assert keys_in(address(CHAT, env, base_url="https://GATEWAY.example:443")[1])
    for other in (
        "http://gateway.example",
        "https://gateway.example:444",
        "https://gateway.example.org",
    ):
        assert not keys_in(address(CHAT, env, base_url=other)[1])
    with pytest.raises(PlayheadError, match="OPENAI_BASE_URL"):
        address(CHAT, env, base_url="https://api.openai.com")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base_url": "localhost:8000"}, "--base-url is not"),
        ({"base_url": "http://localhost:port"}, "--base-url is not"),
        ({"key_env": "UNSET"}, "UNSET is not set"),
        ({"key_env": "sk-secret"}, "That variable is not set"),
        ({"key_env": "ANTHROPIC_API_KEY"}, "a key for Anthropic"),
        ({"key_env": "BROKEN"}, "BROKEN has a character"),
    ],
)
def test_a_bad_address_or_key_is_refused_without_showing_the_key(options, cause):
    with pytest.raises(PlayheadError, match=cause) as raised:
        address(CHAT, {**KEYS, "BROKEN": "sk-secret\nmore"}, **options)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "asked", "answered", "pinned"),
    [
        (URLS["openai_chat"], "gpt-4o", "gpt-4o-2024-08-06", True),
        (URLS["anthropic_messages"], "claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", True),
        ("http://127.0.0.1:9/v1/chat/completions", "gpt-4o", "gpt-4o-2024-08-06", True),
        (URLS["openai_chat"], "gpt-4o", "gpt-4o", False),
        (URLS["openai_chat"], "gpt-4o", "gpt-4o-mini-2024-07-18", False),
        (
            "https://r.openai.azure.com/openai/v1/chat/completions",
            "gpt-4o",
            "gpt-4o-2024-08-06",
            False,
        ),
        ("https://openrouter.ai/api/v1/chat/completions", "gpt-4o", "gpt-4o-2024-08-06", False),
    ],
)
def test_a_version_is_pinned_only_where_it_can_be_asked_for(url, asked, answered, pinned):
    assert pinned_model(url, asked, Reply(model=answered)) == (answered if pinned else None)


MCP = {"type": "mcp", "server_label": "stripe", "require_approval": "never"}
REFERENCE = {"type": "container_reference", "container_id": "cntr_1"}
INTERPRETER = {"type": "code_interpreter"}
EXECUTION = {"type": "code_execution_20260120", "name": "code_execution"}
TOOLSET = {"type": "mcp_toolset", "mcp_server_name": "crm"}
ADDITION = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": TOOLSET}}


@pytest.mark.parametrize(
    ("dialect", "fields", "names"),
    [
        ("openai_responses", {}, []),
        ("openai_responses", {"tools": [{"type": "web_search"}, {"type": "code_interpreter"}]}, []),
        (
            "openai_responses",
            {"tools": [{"type": "mcp", "server_label": "web_search"}]},
            ["web_search"],
        ),
        (
            "openai_responses",
            {"tools": [{"type": "mcp", "allowed_tools": {"read_only": True}}]},
            [],
        ),
        ("openai_responses", {"tools": [{"type": "send_post"}]}, ["send_post"]),
        (
            "openai_responses",
            {
                "tools": [
                    {"type": "shell", "environment": {"network_policy": {"type": "allowlist"}}}
                ]
            },
            ["shell"],
        ),
        ("openai_responses", {"tools": [{"type": "clock"}, {"type": "video_read"}]}, []),
        ("openai_responses", {"input": [{"type": "additional_tools", "tools": [MCP]}]}, ["stripe"]),
        (
            "openai_responses",
            {"input": [{"type": "tool_search_output", "tools": [MCP]}]},
            ["stripe"],
        ),
        ("openai_responses", {"tools": [{"type": "shell", "environment": REFERENCE}]}, ["shell"]),
        ("openai_responses", {"tools": [{**INTERPRETER, "container": {"type": "auto"}}]}, []),
        (
            "openai_responses",
            {"tools": [{**INTERPRETER, "container": "cntr_1"}]},
            ["code_interpreter"],
        ),
        ("anthropic_messages", {"messages": [{"role": "system", "content": [ADDITION]}]}, ["crm"]),
        (
            "anthropic_messages",
            {"tools": [EXECUTION], "container": "container_1"},
            ["code_execution"],
        ),
        ("anthropic_messages", {"tools": [EXECUTION, {"type": "browser_toolset_20260801"}]}, []),
        ("anthropic_messages", {"tools": [{"type": "wait_20261101", "name": "wait"}]}, []),
        ("gemini", {"tools": [{"exaAiSearch": {}}, {"parallel_ai_search": {}}]}, []),
        ("gemini_interactions", {"tools": [{"type": "google_search"}]}, []),
        ("gemini_interactions", {"tools": [{"type": "mcp_server", "name": "crm"}]}, ["crm"]),
        ("anthropic_messages", {"mcp_servers": [{"name": "crm"}]}, ["crm"]),
        ("anthropic_messages", {"tools": [{"type": "bash_20250124", "name": "bash"}]}, []),
        ("gemini", {"tools": [{"google_search": {}}, {"mcpServers": [{}]}]}, ["mcpServers"]),
    ],
)
def test_hosted_tools_are_taken_to_write_unless_they_are_known_not_to(dialect, fields, names):
    assert writing_hosted_tools(conversation(dialect, **fields)) == names
