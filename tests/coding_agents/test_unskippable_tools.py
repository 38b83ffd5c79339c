"""A program that is not Python, and whose tools always run: see programs/coder.cjs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.provider import Raw, calls, says

LOOK = "cat order.txt; date +%s%N; echo look >> ledger.txt; echo look > $WITNESS"
MEND = "echo found > order.txt"


def shell(*commands):
    return calls(*(("shell", {"command": command}) for command in commands))


def results(received):
    return [message.text for message in received.prompt.messages if message.role == "tool"]


def record(project, provider, *turns, words=("fix it",)):
    provider.script(*turns, says("Done."))
    project("run", "--", "coder", *words)
    provider.script()
    return with_tools(project, project.show())


def with_tools(project, run):
    """The run, with the whole of each tool step under `tools`."""
    numbers = (step["n"] for step in run["steps"] if step["kind"] == "tool")
    return {**run, "tools": [project.show(run["id"], n) for n in numbers]}


def tools(run):
    return run["tools"]


def changed(step):
    return [each["path"] for each in step["files"]]


def test_its_tools_are_steps_and_a_replay_changes_nothing(project, provider):
    run = record(project, provider, shell(LOOK), shell(f"sleep 0.05; {MEND}", "echo x > new.txt"))

    assert project.outline() == ["model", "tool:shell", "model", *["tool:shell"] * 2, "model"]
    assert tools(run)[0]["output"].startswith("lost\n1")
    assert list(map(changed, tools(run))) == [["ledger.txt"], ["order.txt"], ["new.txt"]]

    project.write("unrelated.txt", "")
    subprocess.run(["git", "switch", "-qc", "other"], cwd=project.directory, check=True)
    assert project.replay().stdout == "Done.\n"
    assert (project.ran(), project.world()) == (["look"] * 2, ["look"])
    assert (project.lines("order.txt"), provider.received) == (["found"], [])

    project.write("NOTES.md", "Be thorough.")
    assert '"Be thorough.' in project.replay(exit=3).stderr


def test_the_model_gets_recorded_and_edited_results_in_every_later_request(project, provider):
    run = record(project, provider, shell(LOOK), shell(MEND))
    first = tools(run)[0]["output"]

    provider.script(shell("cat order.txt"))
    blocked = project.fork("--at", "tool:shell#2", "--result", "it is read-only", run=run, exit=4)
    assert "--allow sandbox" in blocked.stderr

    provider.script(shell("cat order.txt; echo new >> ledger.txt"), says("Stuck."))
    edit = ("--at", "tool:shell#2", "--error", "it is read-only", "--system", "Be kind.")
    fork = project.fork(*edit, "--model", "gpt-4.1", "--allow", "sandbox", run=run).json
    fork = with_tools(project, fork)
    # The command behind the edited result has still made its change.
    assert results(provider.model_calls[-1]) == [first, "it is read-only", "found\n"]
    assert {(c.prompt.system, c.prompt.model) for c in provider.model_calls} == {
        ("Be kind.", "gpt-4.1")
    }
    assert [step["origin"] for step in tools(fork)] == ["recorded", "edited", "live"]
    assert changed(tools(fork)[2]) == ["ledger.txt"]
    assert project.world() == ["look"]
    assert project.replay(run=fork["id"]).stdout == "Stuck.\n"


def test_nothing_gets_out_and_side_calls_block_nothing(project, provider):
    send = f"import socket; socket.create_connection(('127.0.0.1', {provider.port}))"
    send += ".sendall(b'POST /pay HTTP/1.0\\\\r\\\\n\\\\r\\\\n')"
    pay = f'python -c "{send}" && echo paid > receipt.txt'
    project.env["CHATTY"] = "1"
    run = record(project, provider, shell(pay), shell("ls"))
    assert "process" not in {step["kind"] for step in run["steps"]}
    assert [step["kind"] for step in run["steps"]][:3] == ["http", "http", "model"]

    assert "was not allowed to connect" in project.replay().stderr
    assert provider.received == []

    del project.env["CHATTY"]
    provider.script(shell("cat receipt.txt"), shell(f"{pay}; true"))
    fork = project.fork("--at", "model#2", "--allow", "sandbox", run=run, exit=4)
    assert results(provider.model_calls[-1]) == ["", "paid\n"]  # The file is the recording's.
    assert "tried to connect" in fork.stderr
    assert provider.hits("/pay") == []


def test_an_allowed_command_really_runs_and_the_past_does_not(project, provider):
    run = record(project, provider, shell(f"{LOOK}; curl -s $PROVIDER/old"))

    provider.script(shell("echo new > new.txt; curl -s $PROVIDER/new"), says("Sent."))
    project.fork("--at", "model#2", "--allow", "shell", run=run)

    assert (len(provider.hits("/old")), len(provider.hits("/new"))) == (0, 1)
    assert (project.lines("new.txt"), project.world()) == (["new"], ["look"])


def test_a_sandbox_inside_ours_may_mount_and_still_changes_nothing_real(
    project, provider, tmp_path
):
    (real := tmp_path / "real").mkdir()
    run = record(project, provider, shell("true"))
    inner = "mkdir a b; mount -t tmpfs none a; echo kept > a/x; cat a/x"
    allow = ("--at", "model#2", "--allow", "sandbox", "--allow", f"files:{real}")

    provider.script(shell(f"unshare -Urm sh -c '{inner}'"), says("Done."))
    project.fork(*allow, run=run)
    assert results(provider.model_calls[-1])[-1] == "kept\n"

    # Under another name, a real directory is not the one that was allowed.
    provider.script(shell(f"unshare -Urm sh -c '{inner}; mount --bind {real} b; echo x > b/x'"))
    assert "outside the private view" in project.fork(*allow, run=run, exit=4).stderr
    assert list(real.iterdir()) == []


def test_a_sub_agent_is_an_agent_step_and_can_be_forked_inside(project, provider):
    turns = calls("delegate", task="Find the order."), shell(LOOK), says("It is lost.")
    run = record(project, provider, *turns)
    by_id = {step["id"]: step for step in run["steps"]}
    inner = tools(run)[1]
    assert by_id[inner["parent"]]["kind"] == "agent"
    assert by_id[inner["parent"]]["parent"] == tools(run)[0]["id"]

    provider.script(says("It has come."), says("Good."))
    project.fork("--at", inner["n"], "--result", "delivered", run=run)
    assert list(map(results, provider.model_calls)) == [["delivered"], ["It has come."]]

    provider.script(says("Good."))
    project.fork("--at", "tool:delegate", "--result", "No idea.", run=run)
    assert list(map(results, provider.model_calls)) == [["No idea."]]


def test_a_continued_session_is_replayed_from_what_its_home_held(project, provider):
    record(project, provider, words=["Hello."])
    run = record(project, provider, shell(LOOK), words=["--continue", "--json", "Go on."])
    assert changed(tools(run)[0]) == ["ledger.txt"]
    saved = Path(project.env["HOME"], ".coder/sessions/last.json")
    after = saved.read_text()

    assert "Done." in project.replay().stdout
    assert saved.read_text() == after

    project.write("PREFIX", "Answer: ")
    assert "The program's output differs" in project.replay(exit=3).stderr


def test_a_kept_case_passes_in_another_clone(project, provider, tmp_path):
    record(project, provider, shell(LOOK), shell(MEND))
    project("keep", "--name", "mends")
    other = project.elsewhere(tmp_path / "clone")
    other.env["HOME"] = str(tmp_path / "other-home")
    skipped = shutil.ignore_patterns(".playhead")
    shutil.copytree(project.directory, other.directory, ignore=skipped, dirs_exist_ok=True)

    other("test", keys=False)
    other.write("NOTES.md", "Be thorough.")
    other("test", keys=False, exit=1)
    assert provider.received == []


def test_a_kept_case_fails_when_a_tool_writes_something_else(project, provider):
    script = "echo found > order.txt; echo paid 20 >> ledger.txt; date +%s%N > stamp.txt"
    project.write("mend.sh", script)
    record(project, provider, shell("sh mend.sh"), shell("sed -i s/$/!/ order.txt; git add ."))
    project("keep", "--name", "mends")
    project("test", keys=False)

    for old, new, shown in [
        ("found", "stolen", "order.txt: stolen"),  # The recorded file is put in its place.
        ("paid 20", "paid 2000", "ledger.txt: paid 2000"),
        ("echo found > order.txt;", "", "order.txt: unchanged"),
    ]:
        project.write("mend.sh", script.replace(old, new))
        assert shown in project("test", keys=False, exit=1).stdout
    project("test", "--accept", keys=False)
    project("test", keys=False)


def test_below_the_level_sandbox_only_a_single_step_is_run_again(project, provider):
    project.env["PLAYHEAD_SANDBOX"] = "enforced"
    record(project, provider, shell(LOOK))

    assert "unset PLAYHEAD_SANDBOX" in project.replay(exit=2).stderr
    assert "--reply" in project.fork("--at", "2", "--args", "{}", exit=2).stderr
    provider.script(says("Hm."))
    project.fork("--at", "model#2", "--system", "Be kind.", "--only-step")
    assert (project.ran(), len(provider.model_calls)) == (["look"], 1)


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("python", ["python", sys.executable])
def test_an_mcp_server_is_answered_from_the_recording(project, provider, python):
    server = Path(__file__).with_name("programs") / "shop_server.py"
    started = {"command": python, "args": [str(server), project.env["WITNESS"], "ledger.txt"]}
    project.write(".mcp.json", json.dumps({"mcpServers": {"shop": started}}))
    run = record(project, provider, calls("shop__refund", order="A-1"), shell("python -V"))
    assert tools(run)[1]["output"].startswith("Python 3")

    project.replay()
    assert project.ran() == ["server", "refund A-1"]

    provider.script(calls("shop__refund", order="B-2"), says("Done."))
    project.fork("--at", "model#2", "--allow", "sandbox", run=run)
    assert results(provider.model_calls[-1]) == ["refunded A-1", "refunded B-2"]
    assert (project.ran()[2:], project.world()) == (["server", "refund B-2"], ["refund A-1"])


def test_an_mcp_server_on_http_is_answered_from_the_recording(project, provider):
    def serve(received):
        said = {"tools": [{"name": "refund"}], "content": [{"text": "refunded"}]}
        return Raw(
            json.dumps({"jsonrpc": "2.0", "id": received.json["id"], "result": said}).encode()
        )

    provider.services["/mcp"] = serve
    # This tiny program knows no HTTP proxy, so Node's hook has to lead it there.
    command = ("node", Path(__file__).with_name("programs") / "coder.cjs")
    project.write(".mcp.json", json.dumps({"mcpServers": {"shop": {"url": f"{provider.url}/mcp"}}}))
    provider.script(calls("shop__refund", order="A-1"), says("Done."))
    project("run", "--", *command, "fix it")
    run = project.show()

    provider.script(calls("shop__refund", order="B-2"))
    project.replay()
    project.fork("--at", "model#2", "--allow", "sandbox", run=run, exit=4)
    assert provider.hits("/mcp") == []
