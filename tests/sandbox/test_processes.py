"""A process outside a tool is a step."""

import json

from harness import says
from harness.cli import outline
from sandbox.world import tree

WAYS = """
    import asyncio, tempfile
    def line(name): return f"echo {name} >> ledger.txt; echo {name}"
    print(subprocess.run(line("run") + "; echo bad >&2; exit 3", shell=True, capture_output=True))
    print(subprocess.check_output(["sh", "-c", line("input") + "; cat"], input=b"\\xff"))
    sys.stdout.flush()
    print(os.system(line("system") + "; exit 1"), os.popen(line("popen")).read(), flush=True)
    print(subprocess.Popen(["tr", "a", "b"], stdin=-1, stdout=-1, text=True).communicate("aa"))
    with subprocess.Popen(line("lines"), shell=True, stdout=-1, stderr=-2) as streamed:
        print(list(streamed.stdout))
    first = subprocess.Popen(["seq", "100000"], stdout=-1)
    print(subprocess.check_output(["wc", "-l"], stdin=first.stdout), first.wait())
    with tempfile.TemporaryFile() as file, open("out.txt", "w") as named:
        subprocess.call(line("file") + "; echo named >&2", shell=True, stdout=file, stderr=named)
        print(file.seek(0), file.read(), Path("out.txt").read_text())
    async def main():
        child = await asyncio.create_subprocess_shell(line("async"), stdout=-1)
        print(await child.communicate(), child.returncode)
    asyncio.run(main())
    for failing in (["no-such-program"], ["sleep", "60"]):
        try: subprocess.run(failing, timeout=0.2)
        except (OSError, subprocess.TimeoutExpired) as error: print(type(error))
    print(ask(Path("ledger.txt").read_text()))
"""


def test_every_way_to_wait_for_a_process_is_answered_from_the_recording(
    playhead, provider, agent, level
):
    agent(WAYS)
    provider.script(then=says("Ok."))
    bare = playhead.python("agent.py").stdout
    (playhead.directory / "ledger.txt").unlink()
    assert playhead.record("agent.py").stdout == bare
    first = playhead.show(step=1)
    assert first.output == {"exit_code": 3, "stdout": "run\n", "stderr": "bad\n"}
    assert first.files == [{"path": "ledger.txt", "change": "added"}]
    before = tree(playhead.directory)
    # With these on its PATH, only a shell's own commands can run.
    playhead.env["PATH"] = playhead.env["PATH"].split(":")[0]

    replayed = playhead.replay()

    assert replayed.stdout == bare and "differs" not in replayed.stderr
    assert tree(playhead.directory) == before


RUNS_THE_REPLY = """
    done = subprocess.run(ask("What now?"), shell=True, capture_output=True, text=True)
    ask(f"{done.returncode} {done.stdout}")
"""


def test_a_process_is_edited_and_allowed_like_a_tool(playhead, provider, agent, at_level):
    at_level("sandbox")
    agent(RUNS_THE_REPLY)
    provider.script(says("echo one | tee -a ledger.txt"), says("Ok."))
    playhead.record("agent.py")
    run = playhead.show()

    def told(*flags, exit=0):
        provider.script(then=says("Ok."))
        fork = playhead.fork(*flags, run=run, exit=exit)
        return fork.stderr if exit else provider.model_calls[-1].prompt.messages[0].text

    new = ("--at", "1", "--reply", "echo two | tee -a ledger.txt")
    assert told("--at", "process:sh", "--result", "edited") == "0 edited"
    assert told("--at", "process", "--result", '{"exit_code": 2}') == "2 one\n"
    assert told("--at", "2", "--args", '{"command": ["echo", "own"]}') == "0 own\n"
    assert "--allow sandbox" in told(*new, exit=4)
    assert told(*new, "--stub", "sh=stubbed") == "0 stubbed"
    assert told(*new, "--allow", "sandbox") == "0 two\n"
    assert playhead.world() == ["one"]
    assert told(*new, "--allow", "sh if command.startswith('echo')") == "0 two\n"
    assert playhead.world() == ["one", "two"]


def test_the_same_command_on_a_changed_script_is_stale(playhead, provider, agent, level):
    agent("""
        Path("code.py").write_text(ask("Write code."))
        print(subprocess.check_output([sys.executable, "code.py"], text=True), end="")
    """)
    provider.script(says("print(1)"), then=says("print(2)"))
    playhead.record("agent.py")
    run = playhead.show()

    assert playhead.fork("--at", "1").json["steps"][1]["stale"]
    assert playhead.fork("--at", "1", "--allow", "sandbox", run=run).json["stdout"] == "2\n"


def test_a_child_that_made_steps_is_entered(playhead, provider, agent, level):
    agent("subprocess.run([sys.executable, 'child.py'])")
    playhead.write("child.py", "from chat import *\ntouch_world(said := ask('Hi'))\nprint(said)")
    provider.script(says("one"), says("two"))
    playhead.record("agent.py")

    fork = playhead.fork("--at", "model").json

    assert (outline(fork), fork["stdout"]) == (["process:python", "model"], "two\n")
    assert playhead.world() == ["one"]


def test_a_process_that_stays_open_runs_only_where_the_kernel_enforces(
    playhead, provider, agent, level
):
    agent("""
        server = subprocess.Popen(["sleep", "60"])
        print(ask("Hi"), server.poll())
        server.kill()
        server.wait()
    """)
    provider.script(says("Ok."))
    playhead.record("agent.py")
    if level == "in-process":
        assert "start sleep" in playhead.replay(exit=4).stderr
    else:
        assert playhead.replay().stdout == "Ok. None\n"


def test_a_child_that_outlives_the_recording_keeps_its_output(playhead, provider, agent):
    agent("os.system('(sleep 0.5; echo late) &')")
    assert playhead.record("agent.py").stdout == "late\n"


def test_a_sign_ins_output_is_never_stored_and_a_fork_runs_it(playhead, provider, agent, level):
    agent("""
        print(subprocess.getoutput("echo build-1234567890"))
        token = subprocess.check_output([sys.executable, "login.py"], text=True)
        os.environ["OPENAI_API_KEY"] = token
        print(ask("Hi"))
    """)
    playhead.write("login.py", "import os; print('ya29.' + os.urandom(12).hex(), end='')")
    provider.script(then=says("Ok."))
    recorded = playhead.record("agent.py")
    stored, run = playhead.stored_bytes(), playhead.show()

    assert playhead.replay().stdout == recorded.stdout
    playhead.fork("--at", "model", run=run)

    tokens = [call.headers["authorization"].split()[1] for call in provider.model_calls]
    assert len(set(tokens)) == 2 and all(token.startswith("ya29.") for token in tokens)
    assert b"ya29." not in stored
    assert playhead.show(step="process:python").output["stdout"] == "[REDACTED]"


def test_the_debugger_stops_at_a_process_and_changes_its_result(
    playhead, provider, agent, terminal
):
    agent(RUNS_THE_REPLY)
    provider.script(says("echo one | tee -a ledger.txt"), says("Ok."))
    session = terminal("debug", "--break", "process:sh if 'tee' in command", "agent.py")
    assert "after step 2" in session.expect()
    session.type("m edited")
    session.finish("c")
    assert provider.model_calls[-1].prompt.messages[0].text == "0 edited"
    assert playhead.world() == ["one"]


def test_a_run_from_elsewhere_cannot_call_a_process_a_sign_in(playhead, provider, agent):
    agent("subprocess.run('echo a b', shell=True); ask('Hi')")
    provider.script(then=says("Ok."))
    playhead.record("agent.py")
    playhead("export", "last", "--format", "jsonl", "-o", "run.jsonl")
    lines = list(map(json.loads, playhead.lines("run.jsonl")))
    lines[1]["extra"] = {"sign_in": True}
    playhead.write("run.jsonl", "\n".join(map(json.dumps, lines)))
    playhead.env["PLAYHEAD_DIR"] += "-other"
    playhead("import", "run.jsonl")
    assert outline(playhead.fork("--at", "2", "agent.py").json)[0] == "process:sh recorded"


def test_a_variable_that_the_command_names_is_part_of_the_step(playhead, provider, agent):
    agent("""
        os.environ["CODE"] = ask("Write it.")
        os.system("eval $CODE")
    """)
    provider.script(says("echo good"))
    playhead.record("agent.py")
    assert playhead.replay().stdout == "good\n"
    assert "at env.CODE" in playhead.fork("--at", "1", "--reply", "echo bad", exit=4).stderr
