"""What a proxied program's prompt may say otherwise in a replay, and what its settings name."""

import time

import pytest

from playhead.replay.surroundings import Surroundings
from playhead.workspace.agent_settings import hosts_in, mcp_servers_in, settings_of

WRITTEN = ("Use the account 0123456789abcdef.", "Shell: zsh", "secrets.py", "/tmp/out", "Layout:")
ID, OTHER_ID = "749962d6-1e5e-4cde-86bd-9375fac987ae", "58369b0e-4b37-4f20-b01e-bccf8df0bf46"


def is_set_aside(recorded, now):
    now = time.strftime(now)
    surroundings = Surroundings(
        ("/work/clone", "/home/bo"),
        ("/tmp/", "/home/bo/."),
        lambda text, is_line: any(text == each if is_line else text in each for each in WRITTEN),
    )
    return surroundings.as_recorded(recorded, now) == recorded


@pytest.mark.parametrize(
    ("recorded", "now"),
    [
        ("Today's date is 2020-01-31.", "Today's date is %Y-%m-%d."),
        ("It is Friday, May 1, 2020 (local).", "It is %A, %B %d, %Y (local)."),
        ("Sent at 1588327200123.", "Sent at %s123."),
        (f"<task-id>{ID}</task-id>", f"<task-id>{OTHER_ID}</task-id>"),
        ("<duration_ms>88</duration_ms>", "<duration_ms>1204</duration_ms>"),
        ("<cwd>/src/shop</cwd>", "<cwd>/work/clone</cwd>"),
        ("Notes: /home/al/.coder/shop/notes", "Notes: /home/bo/.coder/clone/notes"),
        ("Status:\n(clean)\n\nEnd", "Status:\n M a.py\n?? tests/\n\nEnd"),
        ("Commits:\n8695c38 first", "Commits:\n11aa22b second\n8695c38 first"),
        ("├───a.py\n└───b.py\nEnd", "├───a.py\n├───b.py\n└───tests/\n    └───c.py\nEnd"),
        ("<all>\n <n>a</n>\n <n>b</n>\n</all>", "<all>\n <n>b</n>\n <n>a</n>\n</all>"),
        ("Available: 'a', 'b'.", "Available: 'b', 'a'."),
        ("See /usr/lib/node_modules/cli/a.md", "See /opt/node_modules/cli/a.md"),
        (" - OS Version: Linux 6.1", " - OS Version: Linux 7.3"),
    ],
)
def test_the_moment_and_the_machine_are_set_aside(recorded, now):
    assert is_set_aside(recorded, now)


@pytest.mark.parametrize(
    ("recorded", "now"),
    [
        ("Refund up to 50.", "Refund up to 80."),
        ("Wait 30 seconds.", "Wait 60 seconds."),
        ("The deadline is 2020-01-31.", "The deadline is 2020-02-28."),
        ("Today is 2020-01-31. Be brief.", "Today is %Y-%m-%d. Be kind."),
        ("Use the account fedcba9876543210.", "Use the account 0123456789abcdef."),
        ("Shell: bash", "Shell: zsh"),
        ("Write to /tmp/in", "Write to /tmp/out"),
        ("Edit /src/shop/a.py", "Edit /work/clone/b.py"),
        ("Never touch:\na.py", "Never touch:\na.py\nsecrets.py"),
        ("Never touch:\n- a.py\n- b.py", "Never touch:\n- a.py"),
        ("Be brief.\nA rule.", "Be brief."),
        ("Layout:\n└── a.py\n\nEnd", "Layout:\n\nEnd"),
        ("a.py", "b.py"),
        ("Look.\nThen pay.", "Then pay.\nLook."),
    ],
)
def test_an_edit_is_not(recorded, now):
    assert not is_set_aside(recorded, now)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "home/.coder/config.toml",
            'base_url = "https://LLM.example.com/v1"\r\n[mcp_servers.shop]\r\n'
            'command = "npx"\r\nargs = ["shop"]\r\n',
        ),
        (
            "work/.coder/settings.json",
            '\ufeff{"env": {"A_BASE_URL": "https://llm.example.com"}, // The gateway.\n'
            '"mcpServers": {"shop": {"command": "npx", "args": ["shop"],}, "odd": {"command": 1}}}',
        ),
        (
            "work/coder.jsonc",
            '{"baseURL": "https://llm.example.com", "mcp": {"shop": {"command": ["npx", "shop"]}}}',
        ),
    ],
)
def test_settings_name_hosts_and_servers(tmp_path, monkeypatch, path, text):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "work").mkdir()
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_bytes(text.encode())
    (tmp_path / "work/.mcp.json").write_bytes(b'\xff{"mcp": [broken')

    settings = settings_of(["coder", "fix it"], {}, str(tmp_path / "work"))

    assert hosts_in(settings) == ["llm.example.com"]
    assert mcp_servers_in(settings) == {"shop": ["npx", "shop"]}
