"""The private view, the past of files, and what an allowed call does to the real ones."""

import os
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing

import pytest

from harness import calls, says
from harness.envs import python_of
from sandbox.world import tree

MEMORY = """
    import dbm.dumb, sqlite3
    path = Path("history.json")
    history = json.loads(path.read_text()) if path.exists() else []
    db = sqlite3.connect("memory.db", isolation_level=None)
    db.executescript("pragma journal_mode=wal; create table if not exists facts (fact)")
    cache = dbm.dumb.open("cache")
    def remember(fact):
        print("remember ran", file=sys.stderr)
        db.execute("insert into facts values (?)", (fact,))
    def facts(): return db.execute("select * from facts").fetchall()
    history.append(loop(in_turn(remember), question=f"{history} {facts()} {list(cache)}"))
    cache[str(len(history))] = ask(f"Now: {facts()}")
    path.write_text(json.dumps(history))
    print(facts())
"""


def test_an_agent_with_a_memory_on_disk_replays_each_of_its_runs(playhead, provider, agent, level):
    agent(MEMORY)
    recorded = {}
    for fact in ("tea", "jam"):
        provider.script(calls("remember", fact=fact), then=says(fact))
        result = playhead.record("agent.py")
        assert "remember ran" in result.stderr
        recorded[playhead.show()["id"]] = result.stdout
    before = tree(playhead.directory)

    for run, stdout in recorded.items():
        replayed = playhead.replay(run=run)
        assert replayed.stdout == stdout
        assert "remember ran" not in replayed.stderr
    assert tree(playhead.directory) == before


GIT = """
    def git(*words): return subprocess.check_output(["git", *words], text=True)
    shell = subprocess.Popen(["sh"], stdin=-1, stdout=-1, text=True, bufsize=1)
    def log():
        print("git log --format=%s | xargs", file=shell.stdin)
        return shell.stdout.readline()
    Path("notes.txt").write_text(ask(f"{log()} {Path('notes.txt').read_text()}"))
    git("commit", "-qam", "second")
    print(log(), end="")
"""


def start_repository(playhead):
    playhead.write("notes.txt", "first")
    script = "git init -q; git config user.name A; git config user.email a@example.com"
    playhead("-c", f"{script}; git add notes.txt; git commit -qm first", command=("sh",))


def test_an_agent_that_commits_has_its_own_history(playhead, provider, agent, at_level):
    at_level("sandbox")
    agent(GIT)
    start_repository(playhead)
    provider.script(then=says("changed"))
    assert playhead.record("agent.py").stdout == "second first\n"
    playhead("commit", "-qm", "mine", "--allow-empty", command=("git",))
    before = tree(playhead.directory)

    assert playhead.replay().stdout == "second first\n"
    provider.script(then=says("what if"))
    fork = playhead.fork("--at", "1", "--allow", "sandbox").json

    assert fork["stdout"] == "second first\n"
    assert playhead.show(step="process:git").origin == "live"
    assert playhead.replay().stdout == "second first\n"  # Its commit is in no real repository.
    assert tree(playhead.directory) == before


def test_git_has_the_past_of_a_file_that_was_not_copied(playhead, provider, agent):
    agent("""
        print(ask(Path("notes.txt").read_text()))
        subprocess.run("echo second > notes.txt; echo second > untracked.txt", shell=True)
        ask(Path("agent.py").stat().st_size * ".")
    """)
    start_repository(playhead)
    playhead.write("untracked.txt", "first")
    for name in ("notes.txt", "untracked.txt"):  # Only the newest files are copied.
        os.utime(playhead.directory / name, (10**9, 10**9))
    playhead("status", command=("git",))
    (playhead.directory / "many").mkdir()
    for number in range(3100):
        (playhead.directory / f"many/{number}").touch()
    provider.script(then=says("Ok."))
    playhead.record("agent.py")
    playhead.replay()

    playhead.change("agent.py", "print(", "print( ")
    assert "untracked.txt (a process changed it, in a" in playhead.replay(exit=3).stderr


def test_secrets_and_large_files_have_no_past_and_are_named(playhead, provider, agent):
    agent("""
        names = (".env.local", "id_rsa", "session.json", "large.bin", "notes.txt")
        ask(str([len(Path(name).read_text()) for name in names]))
        for name in names: Path(name).write_text("")
    """)
    secrets = {".env.local": "A=one-secret", "id_rsa": "two-secret"}
    secrets["session.json"] = '{"refresh_token": "three-secret"}'
    for name, text in {**secrets, "large.bin": "." * 10_000_001}.items():
        playhead.write(name, text)
    playhead.write("notes.txt", "Write to ann@example.com")
    playhead.write("playhead.toml", "[redact]\nat_recording = ['email']\n")
    provider.script(then=says("Ok."))
    playhead.record("agent.py")

    kept = stored_contents(playhead)
    assert b"Write to [REDACTED" in kept
    assert b"-secret" not in kept and b"ann@" not in kept
    diverged = playhead.replay(exit=3).stderr
    assert all(f"{name} (it may hold credentials)" in diverged for name in secrets)
    assert "large.bin (it is over 10 MB)" in diverged
    playhead("gc", "--older-than", "0s")
    assert stored_contents(playhead) == b""


def stored_contents(playhead):
    import zlib

    files = (path for path in (playhead.workspace / "contents").iterdir() if path.is_file())
    return b"".join(zlib.decompress(path.read_bytes()) for path in files)


def test_recording_leaves_the_programs_locks_alone(playhead, provider, agent):
    agent("""
        import fcntl
        held = open("state.txt", "a", buffering=1)
        fcntl.lockf(held, fcntl.LOCK_EX)
        def note(): print("a line", file=held)
        loop(in_turn(note))
        probe = "import fcntl; fcntl.lockf(open('state.txt', 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
        print(subprocess.run([sys.executable, "-Ic", probe], stderr=-3).returncode)
    """)
    provider.script(calls("note"), says("Ok."))
    assert playhead.record("agent.py").stdout == "Ok.\n1\n"


def test_a_case_carries_the_projects_text_files_to_another_clone(playhead, provider, agent):
    agent("""
        def save(text): Path("saved.txt").write_text(text)
        loop(in_turn(save), question=Path("history.txt").read_text())
        ask(Path("saved.txt").read_text() + subprocess.getoutput(f"cat {os.getcwd()}/saved.txt"))
        Path("history.txt").write_text("later")
        Path("image.bin").write_bytes(b"\\0")
        Path("../outside.txt").write_text("later")
    """)
    playhead.write("history.txt", "From ann@example.com")
    playhead.write("image.bin", "\0\0")
    playhead.write("../outside.txt", "a private note")
    provider.script(calls("save", text="note"), then=says("Ok."))
    playhead.record("agent.py")

    kept = playhead("keep", "last", "--name", "memory").stderr
    text = (playhead.directory / "tests/cases/memory.playhead.json").read_text()

    assert "carries the redacted text of: history.txt, saved.txt" in kept
    assert "image.bin (it is not text)" in kept and "(it is outside the project)" in kept
    assert "ann@example.com" not in text and "a private note" not in text
    clone = playhead.directory.with_name("clone")
    shutil.copytree(playhead.directory, clone, ignore=shutil.ignore_patterns(".playhead", "saved*"))
    shutil.rmtree(playhead.directory)
    playhead.directory = clone
    before = tree(clone)
    playhead("test")
    assert tree(clone) == before


WORK = """
    def work(step):
        with open("ledger.txt", "a") as ledger: print(step, file=ledger)
        for name in ("same.txt", "edited.txt", f"{step}.txt"): Path(name).write_text(step)
        if step == "two": os.remove("old.txt")
    loop(in_turn(work))
    Path("report.txt").write_text("of this run")
"""


def test_an_allowed_call_is_applied_and_destroys_nothing(playhead, provider, agent, level):
    agent(WORK)
    playhead.write("old.txt", "old")
    provider.script(calls("work", step="one"), says("Ok."))
    playhead.record("agent.py")
    for name in ("edited.txt", "report.txt"):
        playhead.write(name, "mine")
    playhead.write("ledger.txt", "one\nmine\n")
    provider.script(calls("work", step="two"), says("Ok."))

    fork = playhead.fork("--at", "model#2", "--allow", "work")

    texts = {path.name: path.read_text() for path in playhead.directory.glob("*.txt")}
    assert texts == {
        "ledger.txt": "one\nmine\ntwo\n",
        "same.txt": "two",
        "one.txt": "one",
        "two.txt": "two",
        "edited.txt": "mine",
        "report.txt": "mine",
        "old.txt": "old",
    }
    assert "stay private, since the real files are not what it started from: edited" in fork.stderr
    playhead("files", "last", "-o", "../out")
    out = playhead.directory.parent / "out"
    assert [(out / name).read_text() for name in ("edited.txt", "ledger.txt", "report.txt")] == [
        *("two", "one\ntwo\n", "of this run")
    ]


def test_a_skipped_call_beside_an_allowed_one_is_not_applied(playhead, provider, agent, level):
    agent("""
        from concurrent.futures import ThreadPoolExecutor
        import threading
        begun, skipped = threading.Event(), threading.Event()
        def line(text):
            with open("ledger.txt", "a") as ledger: print(text, file=ledger)
        def pay(): line("paid")
        def mail(): line("mail begun"); begun.set(); skipped.wait(); line("mailed")
        def serve(call):
            if call[0] == "pay" and "BESIDE" in os.environ: begun.wait()
            globals()[call[0]]()
            skipped.set()
        loop(lambda asked: list(ThreadPoolExecutor().map(serve, asked)))
    """)
    provider.script(calls("pay"), says("Ok."))
    playhead.record("agent.py")
    provider.script(calls(("mail", {}), ("pay", {})), says("Ok."))
    playhead.env["BESIDE"] = "1"

    playhead.fork("--at", "1", "--allow", "mail")

    assert playhead.world() == ["paid", "mail begun", "mailed"]


def test_a_read_tool_applies_nothing_and_a_path_can_be_made_real(playhead, provider, agent, level):
    agent(WORK.replace('"ledger.txt"', '"real/ledger.txt"') + "    Path('new.txt').touch()")
    (playhead.directory / "real").mkdir()
    playhead.write("playhead.toml", '[tools]\nwork = "read"\n')
    provider.script(says("Ok."), calls("work", step="one"), says("Ok."))
    playhead.record("agent.py")
    (playhead.directory / "new.txt").unlink()

    playhead.fork("--at", "1", "--allow", "files:real", "--allow", "files:new.txt")

    assert playhead.lines("real/ledger.txt") == ["one"]
    assert sorted(path.name for path in playhead.directory.glob("*.txt")) == [
        "new.txt",
        "report.txt",
    ]


def test_trials_in_the_sandbox_each_have_a_view_of_their_own(playhead, provider, agent, level):
    agent("""
        def write(text):
            with open("module.py", "a") as file: print(text, file=file)
            Path("check.py").write_text("import module")
            return subprocess.check_output([sys.executable, "check.py"], text=True)
        loop(in_turn(write))
    """)
    provider.script(says("Nothing to do."))
    playhead.record("agent.py")
    before = tree(playhead.directory)
    provider.script(
        then=lambda received: (
            says(received.prompt.messages[-1].text)
            if len(received.prompt.messages) > 2
            else calls("write", text="print(1)")
        )
    )
    check = "output == '1\\n' and file('module.py') == 'print(1)\\n'"

    trials = playhead.fork("--at", "1", "--allow", "sandbox", "-n", 3, "--check", check)

    assert trials.json["passed"] == 3
    assert "one at a time" not in trials.stderr
    assert tree(playhead.directory) == before


def test_native_code_writes_in_private_or_is_blocked(playhead, provider, agent, level):
    playhead.use_python(python_of("data"))
    agent("""
        import pyarrow, pyarrow.parquet as parquet
        try: parquet.write_table(pyarrow.table({"said": [ask("Hi")]}), "out.parquet")
        except OSError: pass
        print(parquet.read_table("out.parquet").to_pydict())
    """)
    provider.script(says("one"), says("two"))
    playhead.record("agent.py")
    before = tree(playhead.directory)

    fork = playhead.fork("--at", "1", exit=0 if level == "sandbox" else 4)

    assert level != "sandbox" or fork.json["stdout"] == "{'said': ['two']}\n"
    assert level == "sandbox" or "unset PLAYHEAD_SANDBOX" in fork.stderr
    assert tree(playhead.directory) == before


def test_a_child_reads_the_view_where_the_kernel_enforces(playhead, provider, agent, kernel_level):
    agent("""
        Path("a.txt").write_text(ask("Hi"))
        print(subprocess.getoutput("cat a.txt"))
    """)
    provider.script(says("one"), says("two"))
    playhead.record("agent.py")
    assert playhead.fork("--at", "1", "--allow", "sandbox").json["stdout"] == "two\n"


def test_moves_that_an_overlay_cannot_make_succeed(playhead, provider, agent, at_level):
    at_level("sandbox")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as other:
        if os.stat(other).st_dev != playhead.directory.stat().st_dev:
            pytest.skip("the two directories are on different disks")
        agent(f"""
            ask("Hi")
            Path("{other}/new").write_text("moved")
            os.replace("{other}/new", "moved.txt")
            print(Path("moved.txt").read_text(), os.listdir("{other}"))
        """)
        provider.script(says("Ok."))
        playhead.record("agent.py")
        assert playhead.replay().stdout == "moved []\n"


def test_after_a_rewind_a_write_asks_and_other_files_are_offered(
    playhead, provider, agent, terminal
):
    agent("""
        import sqlite3
        with sqlite3.connect("app.db") as db:
            db.execute("create table if not exists starts (n)")
            db.execute("insert into starts values (1)")
        def pay(amount):
            with open("ledger.txt", "a") as ledger: print(amount, file=ledger)
        Path("report.txt").write_text(loop(in_turn(pay)))
    """)
    provider.script(calls("pay", amount=1), calls("pay", amount=2), says("Paid."))
    session = terminal("debug", "--step", "agent.py")
    session.expect()
    session.type("back")

    assert "pay(amount=2) is a new call that may write" in session.type("c")
    assert playhead.world() == ["1"]
    assert "only in its private view: report.txt" in session.finish("c")
    assert (playhead.world(), playhead.lines("report.txt")) == (["1", "2"], [])
    playhead("files", "last", "--apply")
    assert playhead.lines("report.txt") == ["Paid."]
    with closing(sqlite3.connect(playhead.directory / "app.db")) as db:
        assert db.execute("select count(*) from starts").fetchone() == (1,)


MAKES = """
    import tempfile
    def git(*words): subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words])
    shell = subprocess.Popen(["sh"], stdin=-1, stdout=-1, text=True, bufsize=1)
    git("init", "-q", "up")
    git("-C", "up", "commit", "-qm", "first", "--allow-empty")
    with tempfile.TemporaryDirectory() as scratch:
        git("clone", "-q", "up", f"{scratch}/clone")
        ask(str(os.listdir(f"{scratch}/clone")))
    os.mkdir("site")
    os.system("mkdir site/node_modules; echo a > site/node_modules/a; truncate -s 11M big")
    print("git -C up log --format=%s", file=shell.stdin)
    ask(f"{shell.stdout.readline()} {os.listdir('site/node_modules')} {os.path.getsize('big')}")
    ask(f"{os.stat('notes').st_mtime_ns}")
    Path("notes").write_text("later")
"""


def test_what_a_skipped_process_made_is_whole(playhead, provider, agent, at_level):
    at_level("sandbox")
    agent(MAKES)
    playhead.write("notes", "earlier")
    provider.script(then=says("Ok."))
    playhead.record("agent.py")
    assert "first" in playhead("show", "last", "model#2").stdout
    playhead.replay()


def test_a_file_with_no_past_makes_another_output_undecided(playhead, provider, agent):
    agent("""
        ask("Hello.")
        with open("counts.env", "a") as counts: counts.write("+")
        print(Path("counts.env").read_text())
    """)
    playhead.write("counts.env", "+")
    provider.script(says("Ok."))
    playhead.record("agent.py")
    assert "counts.env (it may hold credentials)" in playhead.replay(exit=1).stderr


def test_credentials_in_files_are_not_kept_and_still_work(playhead, provider, agent, level):
    agent("""
        import chat
        settings = json.loads(Path("settings.json").read_text())
        Path("settings.json").write_text(json.dumps({**settings, "runs": settings["runs"] + 1}))
        os.environ["OPENAI_API_KEY"] = settings["key"]
        ask(f"{len(settings['key'])} {settings['runs']}")
    """)
    key = "k3y-0f-the-user-123456789"
    playhead.write("settings.json", f'{{"key": "{key}", "runs": 0}}')
    provider.script(then=says("Ok."))
    playhead.record("agent.py")

    playhead.replay()
    playhead.fork("--at", "1")

    contents = [p for p in (playhead.directory / ".playhead/contents").iterdir() if p.is_file()]
    assert contents and not any(key.encode() in zlib.decompress(p.read_bytes()) for p in contents)


def test_recording_goes_on_when_the_program_closes_all_descriptors(playhead, provider, agent):
    agent("""
        subprocess.run(["true"])
        for fd in map(int, os.listdir("/dev/fd")):
            if "inotify" in os.path.realpath(f"/dev/fd/{fd}"): os.dup2(os.open("own", 66), fd)
        subprocess.run(["touch", "made"])
    """)
    playhead.record("agent.py")
    assert "added" in playhead("show", "last", "2").stdout
