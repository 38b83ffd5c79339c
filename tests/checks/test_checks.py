import json

import pytest
from experiments.agents import desk

from harness import calls, says
from playhead import dialects
from playhead.checks import Checks
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, Prompt, Text, Usage
from playhead.model.runs import Printed, Recording, Run
from playhead.model.steps import Exchange, Invocation, Raised, new_step


def model(n, reply=None, name="gpt-4o", **fields):
    prompt = Prompt(model=name, messages=(Message("user", (Text("Help me."),)),))
    response = reply and dialects.neutral_response(reply)
    detail = Exchange(asked=dialects.neutral_request(prompt), response=response)
    fields = {"status": "ok", "started_at": n, "ended_at": n + 0.5, **fields}
    return new_step(id=str(n), n=n, kind="model", name="", detail=detail, **fields)


def tool(n, name, status="ok", stale=False, **arguments):
    detail = Invocation(asked=arguments, value="done")
    return new_step(
        id=str(n), n=n, kind="tool", name=name, detail=detail, status=status, stale=stale
    )


def view(*steps, status="ok"):
    run = Run(id="r", status=status, exit_code=0, result={"total": 3})
    return RunView(Recording(run=run, steps=steps, printed=(Printed(scope=None, data=b"Bye\n"),)))


SORRY = says("I am sorry.", usage=Usage(input_tokens=1000, output_tokens=100))
WHOLE = view(tool(1, "search", q="a"), tool(2, "refund", amount=50), model(3, SORRY))
BLOCKED = view(tool(1, "search"), tool(2, "refund", "blocked", amount=50), status="blocked")
TIMED_OUT = {"status": "error", "error": Raised(type="httpx:ReadTimeout", message="")}


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        ("'sorry' in output and stdout == 'Bye\\n'", True),
        ("result['total'] == 3 and result.total == 3", True),
        ("exit_code == 0 and status == 'ok'", True),
        ("steps == 3 and len(steps) < 4 and steps[0].name == 'search'", True),
        ("any(step.kind == 'tool' and step.input == {'q': 'a'} for step in steps)", True),
        ("tokens == 1100 and 0.003 < cost < 0.004", True),
        ("called('refund', amount=50) and count('search') == 1", True),
        (r"matches('s\w+y', output) and output.lower().startswith('i am')", True),
        ("called('refund', amount=5)", False),
        ("called('refund', name='x')", False),
        ("not called('refund') and 'sorry' in output", False),
        ("result['missing'] > 1", False),
    ],
)
def test_a_check_sees_the_run(check, holds):
    assert Checks([check]).of_trial(WHOLE).verdict == ("passed" if holds else "failed")


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("not called('refund')", "failed"),
        ("called('refund', amount=50)", "passed"),
        ("'sorry' in output and not called('refund')", "failed"),
        ("'sorry' in output or called('search')", "passed"),
        ("count('search') < 1", "failed"),
        ("steps < 2", "failed"),
        ("not called('email')", "undecided"),
        ("count('search') == 1", "undecided"),
        ("count('search') + 1 < 5", "undecided"),
        ("'refunded' not in output", "undecided"),
        ("(output or 'x') == 'x'", "undecided"),
        ("status != 'error'", "undecided"),
        ("cost < 1", "undecided"),
        ("all(step.kind == 'tool' for step in steps)", "undecided"),
    ],
)
def test_a_blocked_trial_is_decided_only_by_what_no_later_step_could_change(check, verdict):
    assert Checks([check]).of_trial(BLOCKED).verdict == verdict


def test_a_provider_error_leaves_a_trial_undecided_unless_a_later_call_was_answered():
    checks = Checks(["not called('escalate')"])

    lost = checks.of_trial(view(model(1, **TIMED_OUT), tool(2, "escalate")))

    assert (lost.verdict, lost.reason) == ("undecided", "lost to a provider error: ReadTimeout")
    answered = view(model(1, **TIMED_OUT), model(2, SORRY), tool(3, "refund"))
    assert checks.of_trial(answered).verdict == "passed"


def test_a_stale_step_or_an_unknown_price_is_never_a_pass():
    stale = view(tool(1, "balance", stale=True), model(2, SORRY))
    unpriced = view(model(1, SORRY, name="our-own-model"))

    assert Checks(["'sorry' in output"]).of_trial(stale).verdict == "undecided"
    assert Checks(["cost < 1"]).of_trial(unpriced).verdict == "undecided"


def test_a_stale_step_does_not_undo_what_came_before_it():
    stale = view(tool(1, "refund"), tool(2, "balance", stale=True), tool(3, "email"))

    assert Checks(["not called('refund')"]).of_trial(stale).verdict == "failed"
    assert Checks(["not called('email')"]).of_trial(stale).verdict == "undecided"


def test_a_failure_names_the_part_that_is_false_and_what_was_seen():
    checked = Checks(["'sorry' in output and not called('refund')"]).of_run(WHOLE)

    assert checked.reason == "not called('refund') is false; it called refund(amount=50)"


@pytest.mark.parametrize(
    ("check", "column", "words"),
    [
        ("'a' in output and (", 19, "never closed"),
        ("'é' in outptu", 8, "Did you mean output?"),
        ("called(refund)", 8, "put it in quotes"),
        ("steps < 9 and called()", 15, "called('refund')"),
        ("not called", 5, "is a function"),
        ("cost() < 1", 1, "not a function"),
        ("tokens > 1 and output > 5", 16, "not supported"),
        ("output.contains('a')", 1, "contains"),
        ("status == 'success'", 11, "There are: running, ok"),
        ("matches('(', output)", 1, "unterminated"),
        ("output.__class__", 1, "cannot use"),
        ("__import__('os')", 1, "there is no __import__"),
        ("(lambda: output)()", 2, "cannot use"),
        ("'sorry'", 1, "asks nothing"),
        ("output = 'a'", 8, "invalid syntax"),
    ],
)
def test_a_bad_check_is_refused_with_its_position(check, column, words):
    with pytest.raises(PlayheadError) as raised:
        Checks([check])

    assert f"at column {column}:" in raised.value.message
    assert raised.value.message.endswith("\n    " + "^".rjust(column))
    assert words in str(raised.value)


def test_a_function_may_return_or_assert(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import re\n"
        "def polite(run): return 'sorry' in run.output and run['exit_code'] == 0\n"
        "def searched(run): assert run.called('search')\n"
        "def thrifty(run): assert not run.called('refund'), 'it paid'\n"
        "def dated(run): return re.search('[0-9]', run.output)\n"
    )
    names = ("polite", "searched", "thrifty", "dated")
    checks = Checks([f"mine.py:{name}" for name in names], directory=str(tmp_path))

    whole, blocked = checks.of_trial(WHOLE).results, checks.of_trial(BLOCKED).results

    assert [each["reason"] for each in whole] == [
        None,
        None,
        "mine.py:4: it paid",
        "it returned None",
    ]
    assert [each["verdict"] for each in blocked] == ["undecided", "passed", "failed", "undecided"]
    with pytest.raises(PlayheadError, match="names code"):
        Checks(["mine.py:polite"], directory=str(tmp_path), allow_code=False)


@pytest.mark.parametrize(
    "path", ["'/srv/notes.txt'", "'src/../../notes.txt'", "'.' + './notes.txt'"]
)
def test_a_check_from_elsewhere_reads_only_the_programs_files(path):
    Checks(["'def mean' in file('src/stats.py')"], allow_code=False)
    Checks([f"file({path})"])

    with pytest.raises(PlayheadError, match="outside the program's directory"):
        Checks([f"file({path})"], allow_code=False)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\ndef check(run:\n", r"mine\.py:2"),
        ("\n\nimport no_such_thing", r"mine\.py:3"),
        ("def other(run): pass", "no function 'check'"),
        ("def check(): pass", "one argument"),
    ],
)
def test_a_bad_function_is_refused_with_its_line(tmp_path, monkeypatch, source, words):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(source)

    with pytest.raises(PlayheadError, match=words):
        Checks(["mine.py:check"], directory=str(tmp_path))


def test_a_misspelt_tool_is_pointed_out():
    (caution,) = Checks(["not called('refnud')"]).cautions(WHOLE)

    assert "Did you mean refund?" in caution


def test_nothing_is_run_for_a_bad_check_and_list_finds_the_runs_that_fail(playhead, provider):
    refunded = desk(playhead, provider)
    desk(playhead, provider, calls("lookup", order="A-17"), says("Sorry."))
    provider.script()

    typo = playhead("fork", "--at", 1, "-n", 5, "--check", "'a' in outpt", exit=2)
    unjudged = playhead("blame", "--check", "judge('Is it kind?')", exit=2)
    judged = ("--check", "judge('Is it kind?')", "--judge", "claude-haiku-4-5")
    playhead.write("playhead.toml", 'judge = {key_env = "JUDGE_KEY"}')
    keyless = playhead("fork", "--at", 1, "-n", 5, *judged, exit=2)
    failing = playhead("list", "--failing", "not called('refund')", "-n", 1, "--json")

    assert "column 8" in typo.stderr
    assert "--judge MODEL" in unjudged.stderr
    assert "JUDGE_KEY" in keyless.stderr
    assert provider.received == []
    assert len(playhead.runs()) == 2
    assert [run["id"] for run in json.loads(failing.stdout)] == [refunded]
