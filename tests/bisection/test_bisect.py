"""`playhead bisect` on real repositories."""

import random
import shutil
import signal
import subprocess
import threading

import pytest

import playhead as api
from harness.cli import wait_until
from harness.provider import calls, says
from playhead.bisection.history import Repository
from playhead.bisection.search import Search
from playhead.experiments.statistics import Counts

# It starts faster on urllib3. The package is found by an absolute path, as an editable one is.
AGENT = """
import json, os, pathlib, sys, urllib3
sys.path.insert(0, {source!r})
from shop import words

def refund():
    with open(os.environ["WITNESS"], "a") as witness, open("ledger.txt", "a") as ledger:
        print("refund", file=witness), print("refund", file=ledger)

assert pathlib.Path(".env").read_text() == "untracked"
messages = [{{"role": "user", "content": pathlib.Path("prompt.txt").read_text()}}]
while True:
    tools = [{{"type": "function", "function": {{"name": "refund"}}}}]
    body = {{"model": "gpt-4o", "messages": messages, "tools": tools}}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    messages.append(urllib3.request("POST", url, json=body).json()["choices"][0]["message"])
    if not (asked := messages[-1].get("tool_calls")):
        break
    messages.append({{"role": "tool", "tool_call_id": asked[0]["id"], "content": str(refund())}})
print(words.polish(messages[-1]["content"]))
"""
POLISH = "def polish(text): return text.{}()\n"
HELLO = ("--check", "'Hello' in stdout")


class Project:
    """The project is a subdirectory of its repository."""

    def __init__(self, playhead):
        self.playhead, self.root = playhead, playhead.directory.parent
        (playhead.directory / "src" / "shop").mkdir(parents=True)
        (self.root / ".gitignore").write_text(".env\nledger.txt\n")
        playhead.write(".env", "untracked")
        self.git("init", "-b", "main")
        self.agent = AGENT.format(source=str(playhead.directory / "src"))
        files = {"agent.py": self.agent, "src/shop/words.py": POLISH.format("strip")}
        self.first = self.commit("Begin", files | {"prompt.txt": "Be kind."})

    def git(self, *words):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        options = {"cwd": self.root, "env": self.playhead.env, "text": True}
        return subprocess.check_output(["git", *who, *words], **options).strip()

    def commit(self, subject, files=None):
        for name, text in (files or {f"{subject}.md": subject}).items():
            self.playhead.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
        return self.git("rev-parse", "HEAD")

    def state(self):
        """Every file of the checkout and of .git, with its time."""
        paths = (path for path in self.root.rglob("*") if ".playhead" not in path.parts)
        return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in paths if p.is_file()}


@pytest.fixture
def project(playhead, provider):
    provider.script(then=says("Hello"))
    return Project(playhead)


@pytest.mark.parametrize("level", ["sandbox", "in-process", "enforced"])
@pytest.mark.quick_cases(1)
def test_a_case_is_bisected_for_free_into_a_merged_branch(project, playhead, provider, level):
    playhead("run", "agent.py")
    playhead("keep", "last", "--name", "hello", *HELLO)
    project.git("checkout", "-qb", "side")
    project.commit("Keep a case")
    culprit = project.commit("Shout", {"src/shop/words.py": POLISH.format("upper")})
    project.git("checkout", "-q", "main")
    project.commit("Note")
    project.git("merge", "-q", "side", "-m", "Merge")
    playhead.write("agent.py", "raise SystemExit('work in progress')")
    playhead.write("prompt.txt", "Staged.")
    project.git("add", "project/prompt.txt")
    playhead.env["PLAYHEAD_SANDBOX"] = level
    provider.script()
    before = project.state()

    result = playhead("bisect", "hello", "--json", "-j", 2, keys=False).json

    assert (result["commit"], result["good"]) == (culprit, project.first)
    assert (result["mode"], provider.received) == ("offline", [])
    assert project.state() == before


@pytest.mark.quick_cases(0)
def test_a_flaky_run_is_bisected_live_and_writes_once(project, playhead, provider):
    playhead("run", "agent.py")
    run = playhead.show()["id"]
    project.commit("Reword", {"prompt.txt": "Be very kind."})
    project.commit("Break", {"agent.py": "import gone"})
    project.commit("Mend", {"agent.py": project.agent})
    culprit = project.commit("Be generous", {"prompt.txt": "Be generous."})
    project.commit("Note")
    chance = random.Random(1)

    def flaky(received):
        first, *later = received.prompt.messages
        refunds = not later and chance.random() < (0.9 if "generous" in first.text else 0.1)
        return calls("refund") if refunds else says("Hello")

    provider.script(then=flaky)
    check = ("--check", "not called('refund')")
    result = playhead("bisect", run, *check, "--allow", "refund", "-j", 1, "--json").json

    assert (result["conclusion"], result["commit"]) == ("found", culprit)
    assert (playhead.ran(), playhead.world()) == (["refund"], [])
    row = next(each for each in result["commits"] if each["commit"] == culprit)
    assert playhead.show(row["runs"][0])["environment"]["git_commit"] == culprit


@pytest.mark.quick_cases(0)
def test_a_commit_that_cannot_run_leaves_a_range(project, playhead, monkeypatch):
    playhead("run", "agent.py")
    broken = project.commit("Break", {"src/shop/words.py": "def polish("})
    mended = project.commit("Mend", {"src/shop/words.py": POLISH.format("upper")})
    for name, value in playhead.env.items():
        monkeypatch.setenv(name, value)

    result = api.open(playhead.workspace).bisect(checks=HELLO[1], parallel=2)

    assert (result.conclusion, result.commit, result.suspects) == ("range", None, [broken, mended])
    assert "SyntaxError" in result.commits[1].skipped


def test_too_few_runs_are_undecided_and_ctrl_c_leaves_no_trace(project, playhead, provider):
    playhead("run", "agent.py")
    run = playhead.show()["id"]
    project.commit("Shout", {"src/shop/words.py": POLISH.format("upper")})
    playhead.write("prompt.txt", "Not yet committed.")
    before = project.state()

    assert "Undecided" in playhead("bisect", run, *HELLO, "--budget", 2, exit=1).stdout
    assert "not come before" in playhead("bisect", run, *HELLO, "--good", "HEAD", exit=2).stderr

    released = threading.Event()
    provider.script(then=lambda received: released.wait(60) and says("Hello"))
    with playhead.start("bisect", run, *HELLO, "-j", 1) as process:
        wait_until(lambda: provider.received)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[0]
    released.set()
    assert (process.returncode, project.state()) == (130, before)


def test_the_search_names_no_commit_without_a_drop_and_the_right_one_with_it():
    for seed in range(20):
        chance, culprit = random.Random(seed), seed + 1 if seed % 4 else None
        counts = [Counts()] * 21
        while not ((search := Search(counts)).is_settled or search.is_hopeless):
            for n in search.choose(4):
                passes = chance.random() < (0.3 if culprit and n >= culprit else 0.95)
                counts[n] = Counts(counts[n].passed + passes, counts[n].failed + (not passes))
        assert search.suspects() == ([culprit] if culprit else [])


def test_a_commit_has_its_own_files_but_not_its_old_credentials(project, playhead):
    project.git("add", "-f", "project/.env")
    old = project.commit("Leak", {"helper.py": "old"})
    project.git("rm", "-q", "--cached", "project/.env", "project/helper.py")
    (playhead.directory / "helper.py").unlink()
    new = project.commit("Tidy", {".env": "today's", "added.py": "new"})
    repository = Repository(str(playhead.directory))
    pinned = repository.paths_changed(*(repository.commit(each, "good") for each in (old, new)))

    def files(commit):
        changes = repository.checkout(commit, pinned, set()).changes
        return {path.rpartition("/")[2]: (state.kind, state.data) for path, state in changes}

    assert files(old) == {"added.py": ("absent", b""), "helper.py": ("file", b"old")}
    assert files(new) == {"added.py": ("file", b"new")}


NODE_AGENT = """
import { polish } from "./words.mjs";
const body = JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hi" }] });
const options = { method: "POST", headers: { "content-type": "application/json" }, body };
const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", options);
console.log(polish((await response.json()).choices[0].message.content));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.quick_cases(0)
def test_a_node_program_is_bisected_with_each_commits_modules(project, playhead):
    words = "export const polish = (text) => text.{}();"
    project.commit("Port", {"agent.mjs": NODE_AGENT, "words.mjs": words.format("trim")})
    playhead("run", "agent.mjs")
    playhead("keep", "last", "--name", "hello", *HELLO)
    project.commit("Keep a case")
    culprit = project.commit("Shout", {"words.mjs": words.format("toUpperCase")})
    project.commit("Note")
    before = project.state()

    assert playhead("bisect", "hello", "--json", keys=False).json["commit"] == culprit
    assert project.state() == before
