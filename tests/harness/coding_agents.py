"""The real programs that go through the proxy, and how each is run with nothing but loopback."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from harness.envs import node_packages, python_of, version_in

PROGRAMS = Path(__file__).parents[1] / "coding_agents" / "programs"
TASK = "Find the order."
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "METADATA_SERVER_DETECTION": "none",
    "NO_GCE_CHECK": "true",
}
CODEX_SETTINGS = """\
check_for_update_on_startup = false
model = "gpt-5.5"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
"""
GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


@dataclass(frozen=True)
class Program:
    name: str
    title: str
    package: str
    command: tuple  # The task comes after it.
    shell: tuple = ("Bash", "command")  # The tool that runs a command, and its parameter.
    model: str = "claude-haiku-4-5"  # Another model of its provider.
    lacks: dict = field(default_factory=dict)  # For a scenario that it has no notion of, why.

    def version(self):
        if self.command[0] == "python":
            return version_in("claude", self.package)
        return json.loads((node_packages() / self.package / "package.json").read_text())["version"]

    def install(self, project, provider):
        """Put the program on the project's PATH, with settings that turn its telemetry off."""
        home, env = Path(project.env["HOME"]), project.env
        if self.command[0] == "python":
            project.use_python(python_of("claude"))
        env["PATH"] += f":{node_packages()}/.bin"
        (project.directory.parent / "node_modules").symlink_to(node_packages())
        for word in self.command:
            if (PROGRAMS / word).is_file():
                project.write(word, (PROGRAMS / word).read_text())
        # Whatever else it tries is sent to the scripted provider, which refuses it.
        env |= QUIET | {"HTTPS_PROXY": provider.url, "NO_PROXY": "127.0.0.1"}
        env["GOOGLE_GEMINI_BASE_URL"] = provider.url
        key = project.keys["OPENAI_API_KEY"]
        project.keys |= {"CODEX_API_KEY": key, "GEMINI_API_KEY": key}
        for name in (".claude", ".codex", ".gemini"):
            (home / name).mkdir()
        address = f'openai_base_url = "{provider.url}/v1"\n'
        (home / ".codex/config.toml").write_text(address + CODEX_SETTINGS)
        (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))


ALL = {
    each.name: each
    for each in (
        Program(
            "claude",
            "Claude Code",
            "@anthropic-ai/claude-code",
            (
                "claude",
                "--allowedTools=Bash,Agent,mcp__shop",
                "--output-format=stream-json",
                "--verbose",
                "-p",
            ),
        ),
        Program("claude_sdk", "Claude Agent SDK", "claude-agent-sdk", ("python", "sdk_agent.py")),
        Program(
            "codex",
            "Codex CLI",
            "@openai/codex",
            ("codex", "exec", "--json", "--sandbox=workspace-write"),
            ("exec_command", "cmd"),
            "gpt-5.4",
        ),
        Program(
            "gemini",
            "Gemini CLI",
            "@google/gemini-cli",
            ("gemini", "--yolo", "--model=gemini-2.5-flash", "--output-format=json", "-p"),
            ("run_shell_command", "command"),
            "gemini-2.5-pro",
        ),
        Program(
            "vercel",
            "Vercel AI SDK, on Node",
            "ai",
            ("node", "vercel_agent.mjs"),
            ("shell", "command"),
            "gpt-4.1",
            dict.fromkeys(("mcp", "settings"), "A library has no settings file."),
        ),
    )
}
