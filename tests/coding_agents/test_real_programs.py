"""One set of scenarios for the real coding agents. A support table in the docs is their result."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from harness.coding_agents import ALL, CODEX_SETTINGS, GEMINI_SETTINGS, PROGRAMS, TASK
from harness.provider import Raw, calls, says, written
from playhead.dialects.wire import dump
from playhead.model.http import Body

pytestmark = pytest.mark.quick_cases(0)
LOOK = "cat order.txt; date +%s%N; echo look >> ledger.txt"
MEND = "echo found > order.txt"


class Agent:
    """A real program in a project, with the provider that answers it."""

    def __init__(self, program, project, provider):
        self.program, self.project, self.provider = program, project, provider
        self.home = Path(project.env["HOME"])
        program.install(project, provider)

    def shell(self, *commands):
        name, parameter = self.program.shell
        return calls(*((name, {parameter: command}) for command in commands))

    def record(self, *turns):
        self.provider.script(*turns, then=says("Done."))
        self.project("run", "--", *self.program.command, "Fix the order.")
        self.provider.script()
        return self.project.show()

    def record_a_fix(self):
        return self.record(self.shell(LOOK), self.shell("ls -l --full-time", MEND))

    def replays_untouched(self):
        before = self.files()
        self.project.replay()
        return (self.files(), self.provider.received) == (before, [])

    def files(self):
        found = (*self.project.directory.rglob("*"), *self.home.rglob("*"))
        return {p: p.read_bytes() for p in found if p.is_file() and ".playhead" not in p.parts}

    def results(self):
        messages = self.provider.model_calls[-1].prompt.messages
        return [message.text for message in messages if message.role == "tool"]

    def needs(self, scenario):
        if scenario in self.program.lacks:
            pytest.skip(self.program.lacks[scenario])


@pytest.fixture(params=ALL)
def agent(request, project, provider):
    return Agent(ALL[request.param], project, provider)


def steps(run, kind):
    return [step for step in run["steps"] if step["kind"] == kind]


def in_namespace(namespace, reply):
    """A turn for Codex, whose tools beyond the usual ones are called within a namespace."""

    def turn(received):
        chunks = written(received, reply).body
        named = b'"type":"function_call","namespace":"%s"' % namespace.encode()
        whole = b"".join(chunks).replace(b'"type":"function_call"', named)
        return Raw(whole, headers={"content-type": "text/event-stream"})

    return turn


def test_its_tools_and_their_changes_are_recorded(agent):
    run = agent.record_a_fix()

    tools = [agent.project.show(run["id"], step["n"]) for step in steps(run, "tool")]
    assert [step["name"] for step in tools] == [agent.program.shell[0]] * 3
    assert "lost" in str(tools[0]["output"])
    changed = [[each["path"] for each in step["files"]] for step in tools]
    assert changed == [["ledger.txt"], [], ["order.txt"]]
    assert [step["output_tokens"] for step in steps(run, "model")] == [5] * 3
    assert agent.project.keys["OPENAI_API_KEY"].encode() not in agent.project.stored_bytes()


def test_a_replay_needs_no_key_and_changes_nothing(agent):
    agent.record_a_fix()
    agent.project.write("unrelated.txt", "")

    assert agent.replays_untouched()
    agent.project.replay("--", *agent.program.command, "Fix the other order.", exit=3)


def test_the_model_is_given_an_edited_result(agent):
    run = agent.record_a_fix()
    stamp = re.search(r"\d{19}", str(agent.project.show("last", steps(run, "tool")[0]["n"])))[0]

    agent.provider.script(says("It cannot be changed."))
    agent.project.fork("--at", f"tool:{agent.program.shell[0]}#3", "--result", "read-only")

    assert stamp in agent.results()[0]
    assert any("read-only" in text for text in agent.results()[1:])


def test_a_new_prompt_and_model_lead_to_a_new_command(agent):
    run = agent.record_a_fix()
    edit = ("--system", "Be careful.", "--model", agent.program.model)
    turn = agent.shell("cat order.txt; rm order.txt")

    agent.provider.script(turn)
    agent.project.fork(*edit, run=run, exit=4)
    agent.provider.script(turn, says("Gone."))
    agent.project.fork(*edit, "--allow", "sandbox", run=run)

    for call in agent.provider.model_calls:
        assert call.prompt.model == agent.program.model
        assert call.prompt.system.startswith("Be careful.")
    assert "lost" in agent.results()[0]
    assert agent.project.lines("order.txt") == ["found"]


def test_it_is_kept_as_a_case(agent):
    agent.record_a_fix()
    agent.project("keep", "--name", "fix")

    agent.project("test", keys=False)
    assert (agent.provider.received, agent.project.world()) == ([], ["look"])


def test_its_sub_agent_is_an_agent_step(agent):
    by_claude = {"description": "Look", "prompt": TASK, "run_in_background": False}
    delegation = {
        "codex": in_namespace("multi_agent_v1", calls("spawn_agent", message=TASK)),
        "gemini": calls("invoke_agent", agent_name="generalist", prompt=TASK),
        "vercel": calls("delegate", task=TASK),
    }.get(agent.program.name, calls("Agent", **by_claude))

    def think(received):
        prompt = received.prompt
        results = [message.text for message in prompt.messages if message.role == "tool"]
        if any(TASK in message.text for message in prompt.messages if message.role == "user"):
            if not results:
                return agent.shell(LOOK)
            if "complete_task" in [tool.name for tool in prompt.tools]:
                return calls("complete_task", result={"response": "The order is lost."})
            return says("The order is lost.")
        if not results:
            return delegation(received) if callable(delegation) else delegation
        if agent.program.name == "codex" and len(results) == 1:
            return agent.shell("while [ ! -e ledger.txt ]; do sleep 0.1; done; sleep 1")
        return says("Done.")

    run = agent.record(*[think] * 9)

    (sub_agent,) = steps(run, "agent")
    inside = [step["name"] for step in steps(run, "tool") if step["parent"] == sub_agent["id"]]
    assert inside[0] == agent.program.shell[0]
    assert agent.replays_untouched()


def test_its_mcp_server_does_not_act_twice(agent):
    agent.needs("mcp")
    project, ledger = agent.project, str(agent.project.directory / "ledger.txt")
    words = [str(PROGRAMS / "shop_server.py"), project.env["WITNESS"], ledger]
    servers = {"mcpServers": {"shop": {"command": "python", "args": words}}}
    project.write(".mcp.json", json.dumps(servers))
    (agent.home / ".claude/settings.json").write_text('{"enableAllProjectMcpServers": true}')
    (agent.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS | servers))
    with open(agent.home / ".codex/config.toml", "a") as file:
        file.write(f'[mcp_servers.shop]\ncommand = "python"\nargs = {json.dumps(words)}\n')
        file.write('required = true\ndefault_tools_approval_mode = "approve"\n')
    project.env["ENABLE_TOOL_SEARCH"] = "false"

    agent.record(
        {
            "codex": in_namespace("mcp__shop", calls("refund", order="A-1")),
            "gemini": calls("mcp_shop_refund", order="A-1"),
        }.get(agent.program.name, calls("mcp__shop__refund", order="A-1"))
    )
    ran = project.ran()

    assert ran[-1] == "refund A-1"
    assert agent.replays_untouched()
    assert project.ran() == ran


def as_code_assist(reply):
    """A turn that is asked for, and answered, in Code Assist's envelope."""

    def turn(received):
        url = f"/models/{received.json['model']}:streamGenerateContent?alt=sse"
        inner = replace(received.request, url=url, body=Body(dump(received.json["request"])))
        received.request = inner
        events = re.sub(
            rb"data: (.*\})", rb'data: {"response": \1}', b"".join(written(received, reply).body)
        )
        return Raw(events, headers={"content-type": "text/event-stream"})

    return turn


def test_its_own_settings_name_the_provider(agent):
    """Gemini CLI is signed in with Google here, and Codex has a provider of the user's own."""
    agent.needs("settings")
    project, provider, turn = agent.project, agent.provider, lambda reply: reply
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        del project.env[name]
    token, project.keys = project.keys["OPENAI_API_KEY"], {}
    own = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_AUTH_TOKEN": token}
    (agent.home / ".claude/settings.json").write_text(json.dumps({"env": own}))
    (agent.home / ".codex/config.toml").write_text(
        f'{CODEX_SETTINGS}model_provider = "own"\n[model_providers.own]\nname = "Own"\n'
        f'base_url = "{provider.url}/v1"\nexperimental_bearer_token = "{token}"\n'
        "supports_websockets = true\n"
    )
    if agent.program.name == "gemini":
        signed_in = {"security": {"auth": {"selectedType": "oauth-personal"}}}
        (agent.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS | signed_in))
        project.env |= {"CODE_ASSIST_ENDPOINT": provider.url, "GOOGLE_GENAI_USE_GCA": "true"}
        project.keys = {"GOOGLE_CLOUD_ACCESS_TOKEN": token}
        account = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "shop"}
        provider.services["/v1internal:loadCodeAssist"] = Raw(json.dumps(account).encode())
        turn = as_code_assist

    run = agent.record(turn(agent.shell(LOOK)), turn(says("Done.")))
    assert token.encode() not in project.stored_bytes()
    assert len(steps(run, "model")) == 2
    assert agent.replays_untouched()

    provider.script(turn(says("Good.")))
    project.fork("--at", f"tool:{agent.program.shell[0]}", "--result", "delivered", run=run)
    assert "delivered" in agent.results()[0]
    assert provider.model_calls[0].headers["authorization"] == f"Bearer {token}"


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_another_task_keeps_the_context_beside_it(agent):
    agent.project.write("CLAUDE.md", "Never refund twice.")
    run = agent.record()

    agent.provider.script(says("Cancelled."))
    agent.project.fork("--input", "Cancel the order.", run=run)

    sent = agent.provider.model_calls[0].body
    assert b"Cancel the order." in sent and b"Never refund twice." in sent
    assert b"Fix the order." not in sent


@pytest.mark.parametrize("agent", ["claude_sdk"], indirect=True)
def test_an_in_process_tool_is_an_ordinary_tool_step(agent):
    agent.project.env["ENABLE_TOOL_SEARCH"] = "false"
    run = agent.record(calls("mcp__bank__pay", amount=40))
    assert [step["name"] for step in steps(run, "tool")] == ["mcp__bank__pay"]

    agent.provider.script(says("Paid less."))
    agent.project.fork("--at", "tool:mcp__bank__pay", "--result", "paid 4", run=run)

    assert (agent.results(), agent.project.ran()) == (["paid 4"], ["pay 40"])
