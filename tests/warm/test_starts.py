"""A warm start cannot be told from a cold one, and an import that cannot be shared is not."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import desk
from harness.cli import wait_until
from harness.envs import ROOT, python_of
from harness.terminal import Terminal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has warm starts")
IMPORTED_BY = "import os; pid = os.getpid()"


def test_each_execution_has_its_own_files_arguments_and_random_state(project, level):
    project.install(
        kit="""
        import os, random, sqlite3, sys, tempfile
        from os import listdir
        pid, generator, out, opens = os.getpid(), random.Random(), sys.stdout, open
        place = tempfile.gettempdir()
        def draw(): return f"{generator.random()} {random.random()}"
        """
    )
    project.write("""
        import os, sys
        print("kit" in sys.modules, sys.argv[1:], sys.orig_argv[2:], __name__)
        import kit
        with kit.opens("notes.txt", "a") as file:
            file.write("once")
        print(open("notes.txt").read(), "notes.txt" in kit.listdir(), file=kit.out)
        big = kit.sqlite3.connect("")
        big.execute("pragma cache_size = 1")
        big.execute("create table t as select zeroblob(300000)")
        print(kit.pid == os.getpid(), kit.draw())
    """)
    project.record()
    (project.playhead.directory / "notes.txt").write_text("real")

    forks = [project.fork(program=["agent.py", word]) for word in "abc"]

    assert [how for _, how in forks] == ["cold: it was the first", "warm", "warm"]
    assert project.last.sandbox == level
    lines = [printed.splitlines() for printed, _ in forks]
    assert [each[:2] for each in lines] == [
        [f"False ['{word}'] ['{word}'] __main__", "once True"] for word in "abc"
    ]
    imported_here, *draws = zip(*(each[2].split() for each in lines), strict=True)
    assert imported_here == ("True", "False", "False")
    assert [len(set(each)) for each in draws] == [3, 3]
    assert (project.playhead.directory / "notes.txt").read_text() == "real"


def test_what_is_written_to_stdouts_descriptor_is_output(project):
    project.install(kit="from os import write")
    project.write("""
        import os, kit
        os.write(1, b"one ")
        kit.write(1, b"two ")
        with os.fdopen(1, "w", closefd=False) as stream:
            stream.write("three")
    """)

    assert project.second() == "warm"
    assert project.last.stdout == "one two three"


def test_an_edit_an_upgrade_and_a_module_that_shadows_a_library_are_seen(project):
    project.install(kit="version = 1")
    project.write("word = 'old'", "mine.py")
    project.write("import kit, mine; print(kit.version, mine.word)")
    project.fork()
    project.write("word = 'new'", "mine.py")
    assert project.fork() == ("1 new\n", "warm")

    project.install(kit="version = 22")
    assert project.fork() == ("22 new\n", "cold: it was the first")
    assert project.fork() == ("22 new\n", "warm")

    project.write("version = 'mine'", "kit.py")
    assert [project.fork()[0] for _ in range(2)] == ["mine new\n"] * 2


def test_an_upgrade_is_seen_by_trials_that_follow_others_at_once(project):
    project.install(kit="version = 1")
    project.write("import kit; print(f'<{kit.version}>')")
    project.record()
    for version in (1, 22):
        project.install(kit=f"version = {version}")
        assert project.trials(n=3, checks=[f"'<{version}>' in stdout"])["passed"] == 3


def test_a_variable_that_is_set_before_an_import_is_seen(project):
    project.install(kit="import os; mode = os.environ.get('MODE'); os.environ['SET_BY_KIT'] = 'y'")
    program = """
        import os
        {first}
        os.environ.update(line.split("=") for line in open(".env").read().split())
        before = os.environ.get("SET_BY_KIT")
        import kit
        print(kit.mode, before, os.environ["SET_BY_KIT"])
    """
    project.write("MODE=a OTHER=1", ".env")
    project.write(program.format(first=""))
    project.fork()
    project.write("MODE=a OTHER=2", ".env")
    assert project.fork() == ("a None y\n", "warm")

    project.write("MODE=b", ".env")
    why = "the variable MODE differs before kit is imported"
    assert project.fork() == ("b None y\n", f"cold: {why}")
    assert project.fork() == ("b None y\n", "warm")

    project.write("MODE=c", ".env")
    project.write(program.format(first="print('once')"))  # Now it is too late to start again.
    assert project.fork() == ("once\nc None y\n", f"warm in part: {why}")


def test_a_library_that_the_run_itself_upgrades_is_the_new_one(project, level):
    project.install(kit="version = 1")
    project.write(f"""
        import sys
        if sys.argv[1:]:
            with open("{project.installed}/kit.py", "w") as file:
                file.write("version = 22")
        import kit
        print(kit.version)
    """)
    project.fork()
    upgrading = {"program": ["agent.py", "upgrade"]}

    printed, how = project.fork(**upgrading)

    assert printed == project.fork("cold", **upgrading)[0]
    assert how == "warm in part: the run's own files differ before kit is imported"
    assert level != "sandbox" or printed == "22\n"


def test_a_library_that_keeps_the_arguments_gets_each_runs_own(project):
    project.install(kit="from sys import argv")
    project.write("import kit; print(kit.argv[1:])")

    assert [project.fork(program=["agent.py", word])[0] for word in "ab"] == ["['a']\n", "['b']\n"]


def test_a_warm_client_trusts_the_usual_certificates_and_no_others(project, tmp_path):
    bundle, key = tmp_path / "certifi" / "cacert.pem", tmp_path / "key.pem"
    bundle.parent.mkdir()
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=localhost",
        "-days",
        "1",
    ]
    subprocess.run([*make, "-keyout", key, "-out", bundle], check=True, capture_output=True)
    project.write(f"""
        import certifi, socket, ssl, threading
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.load_cert_chain("{bundle}", "{key}")
        threading.excepthook = lambda _: None
        for trusted in ("{bundle}", certifi.where()):
            ours, theirs = socket.socketpair()
            threading.Thread(target=server.wrap_socket, args=(theirs, True)).start()
            client = ssl.create_default_context(cafile=trusted)
            try:
                client.wrap_socket(ours, server_hostname="localhost")
                print("trusted")
            except ssl.SSLCertVerificationError:
                print("refused")
    """)

    assert project.second() == "warm"
    assert project.last.stdout == "trusted\nrefused\n"


def test_cases_under_pytest_and_a_step_back_are_warm(playhead, provider):
    desk.set_up(playhead, provider)
    playhead.env["PLAYHEAD_START"] = "explain"
    session = Terminal(playhead, "debug", "--break", "tool:refund", "desk.py")
    try:
        session.expect()
        assert "went back" in session.type("back")
        assert "the start was warm." in session.finish("q")
    finally:
        session.close()
    playhead.record("desk.py")
    for name in ("one", "two"):
        playhead("keep", "last", "--name", name)

    done = playhead("-m", "pytest", "-s", command=(sys.executable,))

    assert "2 passed" in done.stdout
    assert re.findall(r"the start was (\w+)", done.stderr) == ["cold", "warm"]


def test_playhead_is_no_module_of_yours_where_it_is_installed_as_editable(project):
    project.install(kit="")
    project.playhead.env["PYTHONPATH"] += f":{ROOT / 'src'}"
    project.write("import kit")

    assert project.second() == "warm"


def test_a_tool_that_the_settings_name_in_the_script_is_a_step(project):
    project.write('[tools]\n"agent:pay" = "write"', "playhead.toml")
    project.write("def pay(): open('paid', 'w')\npay()")

    assert project.second() == "warm"
    assert project.playhead.outline(project.playhead.runs()[1].id)[0] == "tool:pay recorded"


UNFIT = {
    "starts a thread": "import threading, time; "
    "threading.Thread(target=time.sleep, args=(9,), daemon=True).start()",
    "keeps a file or a connection open": "log = open(__file__)",
    "prints": "import sys; print('Welcome', file=sys.stderr)",
    "makes a call or starts a process": "import subprocess; subprocess.run(['true'])",
    "changes the arguments or the working directory": "os.chdir('/')",
    "seeds the module random": "import random; random.seed(1)",
    "draws a random value": "import random; style = random.choice('ab')",
    "makes shared memory": "import mmap; memory = mmap.mmap(-1, 10)",
    "looks for mine, which is a module of yours": "import mine",
}


@pytest.mark.parametrize("does", UNFIT)
def test_an_import_that_cannot_be_shared_is_made_in_each_execution(project, does):
    project.install(fine=IMPORTED_BY, kit=f"{IMPORTED_BY}\n{UNFIT[does]}")
    project.write("", "mine.py")
    project.write("import os, fine, kit; print(fine.pid == os.getpid(), kit.pid == os.getpid())")
    project.fork()

    assert project.fork() == ("False True\n", f"warm in part: importing kit {does}")


def test_nothing_gets_out_while_a_template_imports(project, level, provider):
    project.install(kit="")
    project.write("import os, kit")
    project.fork()
    writes = "try:\n    open('marker', 'w')\nexcept BaseException:\n    pass"
    connects = f"import socket; socket.create_connection(('127.0.0.1', {provider.port}))"
    project.install(kit=f"{writes}\n{connects}.sendall(b'GET /out HTTP/1.0\\r\\n\\r\\n')")

    assert "importing kit" in project.fork()[1]

    assert project.last.status == "blocked"
    assert not (project.playhead.directory / "marker").exists()
    assert not provider.received


def test_a_random_value_of_an_import_that_is_used_is_not_shared(project):
    project.install(salted="import os; salt = os.urandom(16)", kit="import uuid; id = uuid.uuid4()")
    project.write("import salted, kit; print(kit.id)")

    printed, hows = zip(*(project.fork() for _ in range(3)), strict=True)

    assert len(set(printed)) == 3
    assert hows[2] == "warm in part: importing kit draws a random value that is used later"


def test_a_seeded_program_draws_the_same_after_an_import_that_makes_an_id(project):
    project.install(kit="from random import getrandbits; id = getrandbits(24); draw = getrandbits")
    project.write("import random; random.seed(1); import kit; print(kit.draw(32))")

    assert project.second() == "warm"


@pytest.mark.quick_cases(0)
def test_numpys_generators_are_seeded_anew_unless_they_were_given_a_seed(project):
    project.install(
        kit="""
        import numpy.random as r
        by_chance = r, r.default_rng(), r.RandomState()
        seeded = r.default_rng(2**127 + 1), r.RandomState(1)
        """,
        drawing="import kit; kit.by_chance[1].random()",
    )
    project.write("import kit, drawing; print(*(g.random() for g in kit.by_chance + kit.seeded))")
    project.record("--", str(python_of("data")), "agent.py")

    printed, hows = zip(*(project.fork() for _ in range(3)), strict=True)

    assert hows[1:] == ("warm in part: importing drawing draws a random value",) * 2
    draws = zip(*(each.split() for each in printed), strict=True)
    assert [len(set(each)) for each in draws] == [3, 3, 3, 1, 1]


@pytest.mark.parametrize(
    "look", ["glob.glob('prompts/*')", "pathlib.Path('prompts/new.md').exists()"]
)
def test_a_new_file_that_a_library_looks_for_on_import_is_seen(project, look):
    project.install(kit=f"import glob, pathlib; found = bool({look})")
    (project.playhead.directory / "prompts").mkdir()
    project.write("import os, kit; print(kit.found)")
    project.fork()
    assert project.fork() == ("False\n", "warm")

    project.write("", "prompts/new.md")

    assert project.fork()[0] == "True\n"


@pytest.mark.parametrize(
    "first", ["", "sys.excepthook = print", "signal.signal(signal.SIGUSR1, print)"]
)
@pytest.mark.quick_cases(2)
def test_a_librarys_hooks_and_handlers_take_effect_when_it_is_imported(project, first):
    project.install(
        kit="""
        import atexit, signal, sys
        def hook(*_): pass
        replaced = sys.excepthook, signal.signal(signal.SIGUSR1, hook)
        sys.excepthook = hook
        atexit.register(print, "kit")
        """
    )
    project.write(f"""
        import atexit, signal, sys
        def show(): print(sys.excepthook.__name__, callable(signal.getsignal(signal.SIGUSR1)))
        atexit.register(print, "program")
        {first}
        show()
        if not sys.argv[1:]:
            import kit
            print([each is print for each in kit.replaced])
        show()
    """)
    project.fork()
    assert "kit" not in project.fork(program=["agent.py", "without"])[0]

    printed, how = project.fork()

    assert printed == project.fork("cold")[0]
    assert (how == "warm") == (not first)


EDITS = {
    "the program patches shlex.quote": "import shlex; shlex.quote = repr; import one, two",
    "the program patches one.make": "import one; one.make = str; import two",
    "two is imported earlier": "import two, one",
    "sys.path differs": "import sys; sys.path.insert(0, 'vendor'); import one, two",
    "sys.argv differs": "import sys; sys.argv.append('-v'); import one, two",
    "logging differs": "import logging; logging.basicConfig(format='%(name)s'); import one, two",
}


@pytest.mark.parametrize("why", EDITS)
def test_a_program_that_now_prepares_its_imports_otherwise_starts_cold(project, why):
    project.install(
        order="seen = []",
        one="import shlex, order; order.seen.append(1); make = int",
        two="""
        import logging, order, sys
        from shlex import quote
        order.seen.append(2)
        make, path = getattr(sys.modules.get("one"), "make", None), sys.path[0][-6:]
        logging.basicConfig(format="its %(name)s")
        found = [order.seen, quote.__name__, make, path, "-v" in sys.argv]
        found.append(logging.root.handlers[0].formatter._fmt)
        """,
    )
    project.write("import one, two; print(two.found)")
    usual, _ = project.fork()
    assert project.fork() == (usual, "warm")
    project.write(f"{EDITS[why]}; print(two.found)")

    printed, how = project.fork()

    assert usual != printed == project.fork("cold")[0]
    assert how.startswith(f"cold: {why} before")


@pytest.mark.parametrize(
    ("words", "how"),
    [
        (["--", "python", "-u", "-m", "agent", "-x"], "warm"),
        (["work:main"], "warm"),
        (["--", "./console"], "warm"),
        (["--", "env", "python", "agent.py"], "cold: the command is neither Python nor a Python"),
    ],
)
def test_each_way_of_naming_a_program(project, agent_python, words, how):
    project.install(kit="")
    project.write("import kit, sys; print(sys.argv, sys.path[0], __name__)")
    project.write("def main():\n    import agent", "work.py")
    project.write(f"#!{agent_python}\nimport agent", "console")
    (project.playhead.directory / "console").chmod(0o755)
    project.record(*words)

    assert project.second().startswith(how)


def test_a_program_ends_as_it_does_after_a_cold_start(project):
    project.install(kit="import atexit; kept = []; atexit.register(lambda: print('kit'))")
    project.write("""
        import atexit, kit, sys, threading, time
        unclosed = open("own.txt", "w")
        unclosed.write("own")
        kit.kept += [open("lent.txt", "w"), lambda: unclosed]
        kit.kept[0].write("lent")
        atexit.register(print, "program")
        threading.Timer(0.05, print, ["thread"]).start()
        input()
        sys.exit(3)
    """)
    project.playhead("run", "agent.py", stdin="line\n", exit=3)
    project.run = project.playhead.show()["id"]
    project.fork()

    assert project.fork() == ("thread\nprogram\nkit\n", "warm")

    assert project.last.exit_code == 3
    project.playhead("files", project.last.id, "-o", "out")
    assert [project.playhead.lines(f"out/{n}.txt") for n in ("own", "lent")] == [["own"], ["lent"]]


def processes_in(directory):
    def is_there(process):
        try:
            return (process / "cwd").readlink() == directory
        except OSError:
            return False

    return [each for each in Path("/proc").glob("[0-9]*") if is_there(each)]


def test_a_template_ends_with_its_owner_even_in_the_middle_of_an_import(project):
    playhead = project.playhead
    (meanwhile := playhead.directory / "importing").mkdir()
    project.install(
        kit="""
        import os, time
        if os.environ["_PLAYHEAD"].startswith('{"template"'):
            os.chdir("importing")
            time.sleep(100)
        """
    )
    project.write("import kit")
    project.record()

    with playhead.start("fork", "last", "-n", "3") as owner:
        try:
            wait_until(lambda: processes_in(meanwhile), 20)
        finally:
            os.kill(owner.pid, signal.SIGKILL)

    wait_until(lambda: not processes_in(meanwhile), 10)


def test_running_trials_and_their_files_go_when_the_owner_is_killed(project, tmp_path_factory):
    playhead, temporary = project.playhead, tmp_path_factory.mktemp("t")
    (meanwhile := playhead.directory / "working").mkdir()
    project.install(kit="")
    project.write("""
        import kit, os, time
        if "SLOW" in os.environ:
            os.chdir("working")
            os.fork()
            time.sleep(100)
    """)
    project.record()
    playhead.env |= {"SLOW": "1", "TMPDIR": str(temporary)}

    with playhead.start("fork", "last", "--at", "1", "-n", "2") as owner:
        try:
            wait_until(lambda: len(processes_in(meanwhile)) == 4, 40)
        finally:
            os.kill(owner.pid, signal.SIGKILL)

    wait_until(lambda: not processes_in(meanwhile) + processes_in(playhead.directory), 20)
    wait_until(lambda: not any(temporary.iterdir()), 20)


def test_the_choice_of_start_is_checked(project):
    project.write("")
    project.record()
    project.playhead.env["PLAYHEAD_START"] = "hot"

    assert "Use one of: warm, cold, explain." in project.playhead.replay(exit=2).stderr
