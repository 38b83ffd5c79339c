"""Programs that have no hook at all, such as curl in a shell script."""

import os
import socket
import threading
from urllib.parse import urlsplit

import httpx
import pytest

from harness import Raw, rate_limited, says
from harness.cli import KEY, outline, wait_until
from harness.envs import python_of
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace

SCRIPT = ("run", "--", "sh", "ask.sh")


def first_url(project):
    archive = Archive.open(Workspace(str(project.workspace)))
    return archive.load(archive.resolve("last")).steps[0].detail.asked.url


def test_a_script_is_recorded_replayed_and_forked(project, provider):
    provider.script(rate_limited(), says("Lisbon"))
    project.env["STREAM"] = "true"
    script = "echo $OPENAI_BASE_URL; SENDER=$OPENAI_BASE_URL sh ask.sh -f --retry 1 2>/dev/null"
    project.write("agent.sh", script)
    recorded = project("run", "--", "sh", "agent.sh")

    sent = provider.model_calls[1]
    assert "Lisbon" in recorded.stdout
    assert sent.headers["authorization"] == f"Bearer {KEY}"
    assert sent.json["messages"][1]["content"] == f"Hi from {provider.url}/v1"
    assert KEY.encode() not in project.stored_bytes()
    run = project.show()
    assert outline(run) == ["model"]
    assert first_url(project) == f"{provider.url}/v1/chat/completions"

    provider.script()
    assert project.replay().stdout.splitlines()[1:] == recorded.stdout.splitlines()[1:]
    assert provider.received == []

    provider.script(says("Porto"))
    fork = project.fork("--at", "1", "--model", "claude-sonnet-4-5", "--system", "Be long.").json
    assert provider.hits("/v1/messages")[0].prompt.system == "Be long."
    assert "Porto" in project.replay(run=fork["id"]).stdout

    provider.script(says("Faro"))
    assert "Faro" in project.fork("--at", "1", "--only-step", run=run).stdout

    project.write("agent.sh", f"{script}; echo more")
    assert "output differs" in project.replay(run=run["id"], exit=3).stderr


def test_a_chunk_is_passed_on_before_the_next_has_come(project, provider):
    first_was_read = threading.Event()
    chunks = [b"data: {}\n\n", lambda: first_was_read.wait(60), b"data: [DONE]\n\n"]
    provider.script(Raw(chunks, headers={"content-type": "text/event-stream"}))
    with project.start(*SCRIPT, "-N") as process:
        began = threading.Timer(30, process.kill)
        began.start()
        assert process.stdout.readline() == "data: {}\n"
        began.cancel()
        first_was_read.set()
        assert process.stdout.read() == "\ndata: [DONE]\n\n"


def test_an_address_from_dotenv_is_reached_through_the_users_own_proxy(project, provider, company):
    del project.env["OPENAI_BASE_URL"]
    project.write(".env", "OPENAI_BASE_URL=https://gateway.invalid/v1\n")
    project.env |= {"HTTPS_PROXY": company.url, "CURL_CA_BUNDLE": company.roots}
    provider.script(says("Lisbon"))

    recorded = project(*SCRIPT)

    assert "Lisbon" in recorded.stdout
    assert company.asked[0].startswith("CONNECT gateway.invalid:443")
    assert "Basic YW5uOnB3" in company.asked[0]
    assert "proxy-authorization" not in provider.model_calls[0].headers
    assert first_url(project) == "https://gateway.invalid/v1/chat/completions"
    assert project.replay().stdout == recorded.stdout
    assert len(company.asked) == 1


def test_a_server_that_the_user_does_not_trust_gets_no_key(project, provider, company):
    project.env |= {"HTTPS_PROXY": company.url, "OPENAI_BASE_URL": "https://gateway.invalid/v1"}
    assert "CERTIFICATE_VERIFY_FAILED" in project(*SCRIPT, exit=52).stderr
    assert provider.received == []


def test_a_proxy_that_dotenv_names_is_not_hidden(project):
    shows = ("run", "--", "sh", "-c", "echo ${HTTPS_PROXY-unset} $OPENAI_BASE_URL")
    project.write(".env", "HTTPS_PROXY=http://proxy.invalid:3128\n")
    assert project(*shows).stdout == f"unset {project.env['OPENAI_BASE_URL']}\n"
    project.write(".env", "# HTTPS_PROXY=http://proxy.invalid:3128\n")
    assert project(*shows).stdout.startswith("http://playhead:")


def test_a_network_that_the_users_proxy_is_not_for_is_reached_directly(project, provider, company):
    project.env |= {"http_proxy": company.url, "no_proxy": "127.0.0.0/8"}
    provider.script(says("Lisbon"))
    assert "Lisbon" in project(*SCRIPT).stdout
    assert company.asked == []


def test_the_proxy_is_no_way_out_of_a_replay(project, provider, company):
    project.env |= {"HTTPS_PROXY": company.url, "CURL_CA_BUNDLE": company.roots}
    post, tunnel = 'curl -s -d "$1" "$PROVIDER/refunds"', "curl -s https://gateway.invalid/mail"
    project.write("agent.sh", f"sh ask.sh; {post}")
    provider.script(says("Hi."))
    project("run", "--", "sh", "agent.sh", "5")
    run = project.show()
    assert outline(run) == ["model", "http"]
    provider.script()
    project.replay()

    project.write("agent.sh", f"sh ask.sh; {post}0; echo went on >$WITNESS")
    project.replay(exit=3)
    project.fork(exit=4)
    project.write("agent.sh", f"sh ask.sh; {post}; {tunnel}")
    project.replay(run=run["id"], exit=None)

    assert provider.received == company.asked == project.ran() == []
    project.replay("--allow", "net:gateway.invalid", run=run["id"], exit=None)
    assert len(provider.hits("/mail")) == 1


def test_the_proxy_wants_its_secret_and_ends_with_a_killed_run(project, provider, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    project.env["TMPDIR"] = str(scratch)
    with project.start("run", "--", "sh", "-c", "echo $OPENAI_BASE_URL; exec sleep 60") as process:
        url = process.stdout.readline().strip()
        own = urlsplit(url)
        secret = own.path.split("/")[1]
        assert httpx.get(f"{url}/models").status_code == 200
        assert httpx.get(url.replace(secret, "0" * len(secret))).status_code == 403
        assert httpx.get(provider.url, proxy=f"http://{own.netloc}").status_code == 407
        assert len(provider.received) == 1
        process.kill()

    def is_gone():
        with socket.socket() as probe:
            return probe.connect_ex((own.hostname, own.port)) != 0

    wait_until(lambda: not os.listdir(scratch))
    wait_until(is_gone)


def test_a_python_below_a_script_keeps_its_address_and_records_once(project, provider):
    project.add()
    project.write(
        "agent.py", "import os, chat\nchat.ask('Hi')\nprint(chat.URL, os.getenv('HTTP_PROXY'))"
    )
    provider.script(then=says("Hi."))
    recorded = project("run", "--", "sh", "-c", "python agent.py; sh ask.sh >/dev/null")
    assert recorded.stdout == f"{provider.url}/v1/chat/completions None\n"
    assert project.outline() == ["model", "model"]
    project.replay()


def test_a_childs_model_calls_are_steps_under_its_process(project, provider):
    project.write(
        "agent.py",
        "import os, subprocess\n"
        "subprocess.run(['node', '-e', 'fetch(process.env.PROVIDER + `/plain`)'])\n"
        "print(subprocess.run(['sh', 'ask.sh'], capture_output=True).stdout)\n",
    )
    provider.script(says("Lisbon"))
    recorded = project.record("agent.py")
    run = project.show()
    assert outline(run) == ["process:node", "process:sh", "model"]
    assert run["steps"][2]["parent"] == run["steps"][1]["id"]

    provider.script()
    assert project.replay().stdout == recorded.stdout
    assert provider.received == []
    assert "Porto" in project("fork", "last", "--at", "model", "--reply", "Porto").stdout


@pytest.mark.quick_cases(3)
@pytest.mark.parametrize(
    "client", ["urllib", "http_client", "socket", "httplib2", "pycurl", "curl_cffi"]
)
def test_a_python_client_with_its_own_sockets_makes_one_step(project, provider, client):
    if client in ("httplib2", "pycurl", "curl_cffi"):
        project.use_python(python_of("clients"))
    provider.script(says("Lisbon"))
    assert project.record("unhooked.py", client).stdout == "Lisbon\n"
    assert project.outline() == ["model"]

    provider.script(says("Porto"))
    assert project.replay().stdout == "Lisbon\n"
    assert provider.received == []
    assert "Porto" in project("fork", "last", "--at", "1", "--system", "Be long.").stdout
    assert provider.model_calls[0].prompt.system == "Be long."


def test_urllib_meets_the_same_errors_and_redirects_in_a_replay(project, provider, closed_port):
    provider.services = {
        "/gone": Raw(b"no", status=404),
        "/moved": Raw(status=302, headers={"location": "/lines"}),
        "/lines": Raw([b"one\n", b"two\n"]),
    }
    project.write(
        "agent.py",
        "import urllib.error, urllib.request\n"
        f"for url in '{provider.url}/gone', '{provider.url}/moved', 'http://127.0.0.1:{closed_port}':\n"
        "    try: print(list(urllib.request.urlopen(url)))\n"
        "    except urllib.error.URLError as error: print(error)\n"
        f"print(urllib.request.urlopen('{provider.url}/mail', b'unread').status)\n",
    )
    bare, recorded = project.python("agent.py"), project.record("agent.py")
    assert project.outline() == ["http"] * 5
    provider.script()
    assert bare.stdout == recorded.stdout == project.replay().stdout
    assert provider.received == []


def test_a_container_is_given_the_users_own_address(project):
    project.write("docker", "#!/bin/sh\necho $OPENAI_BASE_URL")
    (project.directory / "docker").chmod(0o755)
    project.write("agent.py", "import subprocess\nsubprocess.run(['./docker', 'run'])")
    project.write("agent.cjs", "require('child_process').spawn('./docker', { stdio: 'inherit' })")
    for program in ("agent.py", "agent.cjs", "./docker"):
        assert project("run", program).stdout == f"{project.env['OPENAI_BASE_URL']}\n"


def test_each_call_on_one_connection_is_sent_once(project, provider):
    provider.script(says("One."), says("Two."))
    recorded = project(*SCRIPT, "--url", f"{provider.url}/v1/chat/completions")
    assert "One." in recorded.stdout and "Two." in recorded.stdout
    assert len(provider.received) == 2
    assert project.outline() == ["model", "model"]


def test_a_replay_and_a_case_need_no_address_variable_and_a_fork_is_given_none(project, provider):
    provider.script(says("Lisbon"))
    project.env["LLM_URL"] = f"{provider.url}/to/ann.lee%40corp.com"
    project.env["MODEL_URL"] = f"{provider.url}/{KEY}"
    project(*SCRIPT, "-o", "/dev/null")
    project("keep", "last", "--name", "asked")
    case = (project.directory / "tests/cases/asked.playhead.json").read_text()
    assert KEY not in case and "ann.lee" not in case
    del project.env["OPENAI_BASE_URL"]

    provider.script()
    project.replay()
    project("test")
    stopped = project.fork("--at", "1", exit=2)
    assert "before its first call" in stopped.stderr and "OPENAI_BASE_URL" in stopped.stderr
    assert provider.received == []
