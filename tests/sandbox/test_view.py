"""Python's file functions act in the private view as they do on the real files."""

from harness import calls, says

PROGRAM = """
    import multiprocessing, tempfile
    with tempfile.NamedTemporaryFile("w") as script:
        print(script.name, subprocess.run(["cat", script.name]).returncode)
    print(multiprocessing.get_context("fork").Value("i", 3).value)
    print(all(isinstance(entry, os.DirEntry) for entry in os.scandir()))
    with tempfile.TemporaryFile() as unnamed:
        os.fchmod(unnamed.fileno(), 0o400)
    for attempt in (
        lambda: open("missing/", "w"),
        lambda: os.stat("agent.py/"),
        lambda: os.mkdir("agent.py/"),
        lambda: os.rename("agent.py", "missing/"),
        lambda: os.mkdir("made/") or os.rmdir("made/"),
    ):
        try: print(attempt())
        except OSError as error: print(error)
"""


def test_a_replay_sees_what_the_recording_saw(playhead, agent, level):
    agent(PROGRAM)
    recorded = playhead.record("agent.py").stdout
    assert playhead.replay().stdout == recorded


def test_a_change_through_a_descriptor_for_reading_is_private(playhead, agent, level):
    agent("""
        subprocess.run(["true"])
        if mode := os.environ.get("MODE"):
            with open("mine") as file:
                os.fchmod(file.fileno(), int(mode, 8))
                os.fchown(file.fileno(), -1, -1)
            print(oct(os.stat("mine").st_mode))
    """)
    (mine := playhead.directory / "mine").touch(0o644)
    playhead.record("agent.py")
    before = mine.stat()
    playhead.env["MODE"] = "600"

    replayed = playhead.replay(exit=None)

    assert replayed.stdout == "0o100600\n", replayed
    assert (mine.stat().st_mode, mine.stat().st_ctime_ns) == (before.st_mode, before.st_ctime_ns)


def test_a_file_that_is_open_for_reading_shows_a_later_write(playhead, provider, agent, level):
    agent("""
        events = open("events")
        events.readline()
        def note():
            with open("events", "a") as file: file.write("new")
        loop(in_turn(note))
        print(events.read())
    """)
    playhead.write("events", "old\n")
    provider.script(says("Ok."), calls("note"), says("Ok."))
    playhead.record("agent.py")
    assert playhead.fork("--at", "1", "--allow", "sandbox").json["stdout"] == "Ok.\nnew\n"
