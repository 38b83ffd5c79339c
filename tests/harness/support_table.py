"""Writes the docs' support tables from pytest's JUnit report of the scenarios."""

import re
import sys
from xml.etree import ElementTree

from harness import coding_agents
from harness.envs import ROOT, version_in
from harness.frameworks import ALL

SCENARIOS = {
    "test_a_recording_is_a_proper_tree": "record",
    "test_a_replay_touches_no_model_and_no_tool": "offline replay",
    "test_an_edited_result_reaches_the_model": "edited result",
    "test_another_model_takes_over": "model change",
    "test_parallel_tools_keep_their_own_results": "parallel tools",
    "test_a_streamed_conversation_is_like_any_other": "streaming",
    "test_a_tool_that_raised_raises_again": "tool that raises",
    "test_a_sub_agent_is_entered": "sub-agent",
}
OF_PROGRAMS = {
    "test_its_tools_and_their_changes_are_recorded": "record",
    "test_a_replay_needs_no_key_and_changes_nothing": "offline replay",
    "test_the_model_is_given_an_edited_result": "edited result",
    "test_a_new_prompt_and_model_lead_to_a_new_command": "new prompt and model",
    "test_it_is_kept_as_a_case": "kept case",
    "test_its_sub_agent_is_an_agent_step": "sub-agent",
    "test_its_mcp_server_does_not_act_twice": "MCP server",
    "test_its_own_settings_name_the_provider": "provider in its settings",
}
_TABLE = re.compile(r"(?<=<!-- support -->\n)(.*)(?=<!-- /support -->)", re.DOTALL)


def frameworks():
    for each in sorted(ALL.values(), key=lambda each: each.title.lower()):
        yield (
            each.name,
            each.title,
            f"{each.distribution} {version_in(each.env, each.distribution)}",
        )


def programs():
    for each in coding_agents.ALL.values():
        yield each.name, each.title, f"{each.package} {each.version()}"


def table(cases, subject, scenarios, entries):
    rows, notes = [[subject, "package", *scenarios.values()], ["---"] * (len(scenarios) + 2)], []
    for name, title, package in entries:
        cells = [_cell(cases.get(f"{test}[{name}]"), notes) for test in scenarios]
        rows.append([title, package, *cells])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, "", *(f"{n}. {note}" for n, note in enumerate(notes, 1)), ""])


def write(report):
    """Write each table of whose scenarios the report has any."""
    cases = {case.get("name"): case for case in ElementTree.parse(report).iter("testcase")}
    for name, subject, scenarios, entries in (
        ("frameworks.md", "framework", SCENARIOS, frameworks),
        ("coding-agents.md", "program", OF_PROGRAMS, programs),
    ):
        if any(case.partition("[")[0] in scenarios for case in cases):
            page, text = ROOT / "docs" / name, table(cases, subject, scenarios, entries())
            before, _, after = _TABLE.split(page.read_text())
            page.write_text(before + text + after)


def _cell(case, notes):
    if case is None:
        return "not run"
    if (skipped := case.find("skipped")) is not None:
        notes += [] if skipped.get("message") in notes else [skipped.get("message")]
        return f"n/a ({notes.index(skipped.get('message')) + 1})"
    return "yes" if case.find("failure") is None and case.find("error") is None else "**fails**"


if __name__ == "__main__":
    write(sys.argv[1])
