"""Node programs, which get a hook of their own."""

import contextlib
import socket
import threading

from harness import Raw, calls, says
from harness.cli import KEY, outline
from playhead.proxy.authority import Authority


def test_calls_clocks_and_random_values_replay(project, provider, closed_port):
    project.env["CLOSED"] = f"http://127.0.0.1:{closed_port}"
    provider.services = {"/moved": Raw(status=307, headers={"location": "/refunds"})}
    provider.script(says("late"))

    recorded = project("run", "agent.mjs")

    assert recorded.stdout.startswith(f'{provider.url}/refunds {{"n": 1}}')
    assert recorded.stdout.endswith("ECONNREFUSED\ntrue true\n")
    assert provider.model_calls[0].json["messages"][0]["content"].endswith(f" {provider.url}/v1")
    assert not [name for each in provider.received for name in each.headers if "playhead" in name]
    assert KEY.encode() not in project.stored_bytes()
    run = project.show()
    assert run["name"] == "agent.mjs"
    assert outline(run) == ["model", *["http"] * 4]
    assert [run["steps"][n]["source"] for n in (0, 3)] == ["chat.cjs:3", "agent.mjs:11"]

    provider.script()
    assert project.replay().stdout == recorded.stdout
    project.fork("--at", "1", "--reply", "lost", exit=4)
    assert provider.received == []
    project.fork("--at", "1", "--reply", "lost", "--allow", "http:127.0.0.1", run=run)
    assert provider.hits("/refunds")[0].body == b"lost"


def test_workers_and_children_join_and_keep_the_users_options(project, provider):
    project.write("mine.cjs", "globalThis.preloaded = 'yes'")
    project.env["NODE_OPTIONS"] = "--require ./mine.cjs"
    provider.script(then=says("Hi."))

    project("run", "family.cjs")

    said = [each.json["messages"][-1]["content"].split() for each in provider.model_calls]
    assert [(words[0], words[-1]) for words in said] == [
        *((who, "yes") for who in ("main", "worker", "child")),
        ("Hi", "script"),
    ]
    assert project.outline() == ["model"] * 4
    provider.script()
    project.replay()
    assert provider.received == []


def test_a_linked_package_is_found_where_it_is_without_playhead(project, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "where.mjs").write_text("console.log(import.meta.url)")
    (project.directory / "linked").symlink_to(tmp_path / "store")
    project.write("agent.mjs", "import './linked/where.mjs'")
    assert project("run", "agent.mjs").stdout == f"file://{tmp_path}/store/where.mjs\n"


def test_calls_at_the_same_time_end_in_the_recorded_order(project, provider):
    project.write(
        "agent.mjs",
        "const post = async (n) => {\n"
        "  await (await fetch(process.env.PROVIDER, { method: 'POST', body: `${n}` })).text();\n"
        "  console.log(n, Math.random());\n"
        "};\nawait Promise.all([...Array(12).keys()].map(post));\n",
    )
    assert project("run", "agent.mjs").stdout == project.replay().stdout
    assert len(provider.received) == 12


def test_a_tools_post_is_answered_with_another_time_and_key_but_not_another_amount(
    project, provider
):
    provider.script(calls("refund", amount=20), says("Done."))
    project("run", "refunder.mjs")
    run, program = project.show(), (project.directory / "refunder.mjs").read_text()

    provider.script(calls("refund", amount=20), says("Done again."))
    project.replay()
    assert project.fork("--at", "1").json["status"] == "ok"

    project.write("refunder.mjs", program.replace("{ amount, at", "{ amount: amount * 100, at"))
    assert "2000" in project.replay(run=run["id"], exit=3).stderr
    provider.script(says("Done once more."))
    assert project.fork("--at", "model#2", run=run).json["status"] == "ok"
    twice = "await refund({ amount: 20 }); const result"
    project.write("refunder.mjs", program.replace("const result", twice))
    assert "POST" in project.replay(run=run["id"], exit=3).stderr
    assert provider.hits("/refunds") == []


def test_a_programs_own_check_of_a_server_holds(project, provider, tmp_path):
    authority = Authority(str(tmp_path))
    project.env["ROOTS"] = authority.variables({})["NODE_EXTRA_CA_CERTS"]
    context, listener = authority.context_for("localhost"), socket.create_server(("127.0.0.1", 0))

    def serve():
        for _ in range(2):
            with contextlib.suppress(OSError):
                provider.serve(context.wrap_socket(listener.accept()[0], server_side=True))

    project.write(
        "agent.mjs",
        "import fs from 'node:fs'; import https from 'node:https';\n"
        f"const usual = {{ port: {listener.getsockname()[1]}, agent: false }};\n"
        "usual.ca = fs.readFileSync(process.env.ROOTS);\n"
        "const get = (options) => new Promise((done) => https\n"
        "  .get({ ...usual, ...options }, (response) => response.resume() && done('reached'))\n"
        "  .on('error', (error) => done(error.message)));\n"
        "console.log(await get({ path: '/a', checkServerIdentity: () => new Error('pinned') }));\n"
        "console.log(await get({ path: '/b', host: '127.0.0.1', servername: 'localhost' }));\n",
    )
    with listener:
        threading.Thread(target=serve, daemon=True).start()
        assert project("run", "agent.mjs").stdout == "pinned\nreached\n"
    assert provider.hits("/a") == []
