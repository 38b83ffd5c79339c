"""Recording changes nothing that a child sees, and a replay gives the program what it saw."""

import signal

from harness import says
from harness.cli import outline, wait_until

SAME_AS_BARE = """
    import signal, tempfile, time
    from subprocess import PIPE, Popen, run
    UNREAPED = os.WEXITED | os.WNOWAIT
    with open("sought", "w") as file:
        code = "import os; os.write(1, b'??ab'); os.pwrite(1, b'ok', 0)"
        run([sys.executable, "-S", "-c", code], stdout=file)
    with open("sought", "a") as file:
        os.waitid(os.P_PID, (child := Popen(["seq", "200000"], stdout=file)).pid, UNREAPED)
        print(os.path.getsize("sought"), Path("sought").read_text()[:6], child.wait())
        print(run(["true"], stdin=file).returncode)
    for _ in range(20):
        reading, writing = os.pipe2(os.O_NONBLOCK)
        run(["echo", "a"], stdout=writing)
        print(os.read(reading, 9), end="")
    os.putenv("PUT", "put")
    print(subprocess.getoutput("echo $PUT"), os.system('test "$PUT" = put'))
    print(run(["echo", "bytes"], env=os.environb, stdout=PIPE).stdout)
    signal.signal(signal.SIGINT, lambda *_: print("handled"))
    print(os.system("sleep 0.1; kill -INT $PPID $$"))
    descriptors = len(os.listdir("/dev/fd"))
    for wrong in (["sleep", 1], ["no-such-program"]) * 8:
        try: run(wrong, input=b"x")
        except (OSError, TypeError) as error: print(repr(error))
    # A relay closes its descriptors on a thread.
    print(any(len(os.listdir("/dev/fd")) <= descriptors or time.sleep(0.02) for _ in range(200)))
    with tempfile.TemporaryDirectory() as gone:
        os.chdir(gone)
    print(run(["true"]).returncode)
"""


def test_a_child_gets_the_files_and_variables_that_it_would_without_a_recording(
    playhead, agent, level
):
    agent(SAME_AS_BARE)
    bare = playhead.python("agent.py").stdout
    (playhead.directory / "sought").unlink()

    recorded = playhead.record("agent.py")

    assert recorded.stdout == bare and "not saved" not in recorded.stderr
    assert playhead.show(step=1).output["stdout"] == "okab"
    assert playhead.replay().stdout == bare


def test_a_child_learns_that_its_reader_has_gone(playhead, agent):
    agent("""
        child = subprocess.Popen("sleep 0.3; echo a", shell=True, stdout=subprocess.PIPE)
        child.stdout.close()
        print(child.wait())
    """)
    assert playhead.record("agent.py").stdout == f"{-signal.SIGPIPE}\n"


def test_a_step_has_only_its_own_part_of_a_file_that_the_program_prints_to(playhead, agent):
    agent("""
        line = "echo one; touch a; until [ -e b ]; do sleep 0.01; done; echo two"
        child = subprocess.Popen(line, shell=True)
        while not os.path.exists("a"): pass
        print("the program", flush=True)
        subprocess.run(["echo", "another"])
        Path("b").touch()
        child.wait()
        os.system("sleep 1 &")
    """)
    with open(playhead.directory / "printed", "w") as file:
        playhead.record("agent.py", stdout=file)

    assert playhead.lines("printed") == ["one", "the program", "another", "two"]
    assert playhead.show(step=1).output["stdout"] == "one\ntwo\n"
    assert "kept open" in playhead("show", "last").stdout


def test_a_daemon_outlives_a_program_that_ends_abruptly(playhead, agent):
    agent("""
        line = "sleep 0.5; echo late"
        for stdout in (open("log", "w"), None):
            subprocess.Popen(line, shell=True, stdout=stdout, start_new_session=True)
        os._exit(0)
    """)
    assert playhead.record("agent.py").stdout == "late\n"
    assert wait_until(lambda: playhead.lines("log")) == ["late"]


HANDLES = """
    import time
    line = "trap 'echo bye; exit 1' TERM; while :; do sleep 0.02; done"
    child = subprocess.Popen(line, shell=True, stdout=subprocess.PIPE)
"""


def test_a_time_out_is_replayed_though_the_child_handled_the_signal(playhead, agent, level):
    agent(f"""{HANDLES}
    try: child.communicate(timeout=0.3)
    except subprocess.TimeoutExpired:
        child.terminate()
        print("timed out", child.communicate(), child.returncode)
    """)
    assert playhead.record("agent.py").stdout == "timed out (b'bye\\n', None) 1\n"
    assert playhead.replay().stdout == "timed out (b'bye\\n', None) 1\n"


def test_a_process_that_the_program_stops_is_running_until_then(playhead, agent, at_level):
    at_level("enforced")
    agent(f"{HANDLES}\n    time.sleep(0.3); print(child.poll(), child.terminate(), child.wait())")
    assert playhead.record("agent.py").stdout == "None None 1\n"
    assert playhead.replay().stdout == "None None 1\n"


def test_a_process_is_given_its_input_only_if_that_is_its_first_use(
    playhead, provider, agent, at_level
):
    at_level("enforced")
    agent("""
        import time
        def cat(): return subprocess.Popen(["cat"], stdin=-1, stdout=-1, stderr=subprocess.DEVNULL)
        print(cat().communicate(b"at once"))
        (child := cat()).stdin.write(b"first\\n")
        print(child.stdin.flush(), child.stdout.readline(), child.communicate(b"rest"))
        print((child := cat()).pid > 0, child.communicate(b"known by its id"))
        child = cat()
        print(child.communicate(ask("Hi").encode()))
        child = cat()
        time.sleep(1.3)
        print(child.communicate(b"slowly"))
    """)
    provider.script(says("Ok."))
    recorded = playhead.record("agent.py").stdout
    run = playhead.show()

    assert outline(run) == ["process:cat", "model", "process:cat"]
    assert playhead.replay().stdout == recorded
    edited = playhead.fork("--at", "3", "--result", "edited", run=run).json["stdout"]
    assert edited == recorded.replace("slowly", "edited")
