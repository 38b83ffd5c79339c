"""Output has to repeat, but for what control replays show to be noise."""

import contextlib
import time

import pytest

from harness import calls, says
from harness.cli import COMMAND
from harness.terminal import Terminal
from playhead.model.runs import Printed
from playhead.replay.output import Comparison, Control, without_incidentals
from playhead.replay.printed import Line, lines_of


def _lines(text):
    return lines_of([Printed(scope=None, data=text.encode())])


def _verdict(recorded, now, *controls, **options):
    sides = [_lines(side) if isinstance(side, str) else side for side in (recorded, now, *controls)]
    sides = without_incidentals(sides, {"caller"})
    found = Comparison(
        recorded=sides[0],
        now=sides[1],
        controls=[Control(each) for each in sides[2:]],
        bound={},
        **options,
    ).mismatch()
    return "same" if found is None else "varies" if found.varies else "differs"


@pytest.mark.parametrize(
    ("recorded", "now", "control", "verdict"),
    [
        ("took 2.31s", "took 0.00s", "took 1.37s", "same"),
        ("Response (1.7s)", "Response (1.6s)", "Response (9.4s)", "same"),
        ("Weight 1.7 stone", "Weight 1.6 stone", "Weight 9.4 stone", "varies"),
        (
            'Traceback (most recent call last):\n  File "a.py", line 2\n    pay()\nOSError: no\n',
            "OSError: no\n",
            "OSError: no\n",
            "same",
        ),
        ("took 1m 3s", "took 12ms", "took 1.4 seconds", "same"),
        ("took 2.31s", "took 0.00s", "took 0.00s", "differs"),
        ("took   2.31s", "took  12.00s", "took 101.37s", "same"),
        ("left 0:00:01", "left -:--:--", "left 0:00:09", "same"),
        ("\rThinking |\rThinking /\nok", "\rThinking |\nok", "\rThinking -\nok", "same"),
        ("\rPaid 297 |\n", "\rPaid 279 |\n", "\rPaid 279 |\n", "differs"),
        ("\r- approved\n", "\r- declined\n", "\r- declined\n", "differs"),
        ("\r| wait\r/ wait\r- yes", "\r| wait\r- no", "\r| wait\r- no", "differs"),
        ("\rWait (3s) /\nok", "\nok", "\nok", "same"),
        ("\r| Musing\r/ Musing\nok", "\r| Thinking\nok", "\r| Thinking\nok", "same"),
        ("Wait |\b/\b-\nok", "Wait |\b/\nok", "Wait |\b/\nok", "same"),
        ("Thinking...... 2s\n", "Thinking 0s\n", "Thinking. 1s\n", "same"),
        ("Thinking... 2.97\n", "Thinking... 297\n", "Thinking... 297\n", "differs"),
        ("Done.\n", "Done\n", "Done\n", "differs"),
        ("- yes\n", "- no\n", "- no\n", "differs"),
        ("0.5123", "0.0004", "1.3712", "same"),
        ("latency_ms=512", "latency_ms=3", "latency_ms=1373", "same"),
        (
            "Sat Jan  2 08:26:26 2027",
            "Sun Jan 10 09:00:01 2027",
            "Mon Feb 14 21:30:31 2028",
            "same",
        ),
        ("2027-01-02T08:26:26.1Z a", "2027-01-03T09:00:01.2Z a", "2028-02-07T21:30:31Z a", "same"),
        ("<A at 0x7f3a1c>", "<A at 0x7f99e0>", "<A at 0x7fb210>", "same"),
        ("[4021] up", "[77] up", "[4100] up", "same"),
        ("key aB3-xK9_Qwe1", "key Zp0Lm4nB7vC2", "key _q8RtY-u1Op5", "same"),
        ("Bill-297-aB3xK9Qw", "Bill-279-Zp0Lm4nB", "Bill-279-q8RtYu1O", "varies"),
        ("Total $297", "Total $279", "Total $279", "differs"),
        ("Total $297 in 2.3s", "Total $279 in 0.0s", "Total $279 in 1.4s", "differs"),
        ("297,0.512", "279,0.001", "279,1.371", "differs"),
        ("Total $297", "Total $279", "Total $114", "varies"),
        ("time: 2.97 EUR", "time: 0.79 EUR", "time: 1.14 EUR", "varies"),
        ("Total 297", "Total 279", "Total 114", "varies"),
        ("Total 297", "Total 0x7f99e0", "Total 0x7fb210", "varies"),
        ("approved", "declined", "approved", "varies"),
        ("Due 2027-03-01", "Due 2027-03-02", "Due 2027-03-02", "differs"),
        ("Due 2027-03-01", "Due 2027-03-02", "Due 2027-03-01", "differs"),
        ("a\nb\n", "b\na\n", "b\na\n", "differs"),
        ("a\nb\n", "a\n", "a\n", "differs"),
        ("a\n", "a\nb\n", "a\nb\n", "differs"),
        ("a b\n", "a  b\n", "a  b\n", "differs"),
        ("\r10%\r55%\r100%\r\n", "\r100%\n", "\r100%\n", "same"),
        ("\x1b[32mok\x1b[0m\nwait\n\x1b[1A\x1b[2Kdone", "ok\ndone", "ok\ndone", "same"),
        ("8:00 [REDACTED-email-1] 2s", "9:10 a@b1.co 0s", "9:40 a@b1.co 1s", "same"),
        ("8:00 [REDACTED-email-1] $2", "9:10 a@b1.co $3", "9:40 a@b1.co $3", "differs"),
    ],
)
def test_a_difference_is_excused_only_if_it_varies_and_is_no_amount(
    recorded, now, control, verdict
):
    assert _verdict(recorded, now, control, pid=77) == verdict


def test_strands_may_interleave_and_each_keeps_its_own_order():
    def printed(*writes):
        return lines_of(Printed(scope=None, strand=w[0], data=w[1:].encode()) for w in writes)

    recorded = printed("aone", "bthree", "a\n", "b\n", "c.", "c.", "atwo\n")

    assert recorded == [Line("one\n", "a"), Line("three\n", "b"), Line("two\n", "a")]
    assert _verdict(recorded, printed("bthree\n", "aone\n", "atwo\n")) == "same"
    assert _verdict(recorded, printed("bthree\n", "atwo\n", "aone\n")) == "differs"
    now, control = (printed(f"b{n} done 2\n", f"a{n} done 1\n") for n in (106, 1476))
    assert _verdict(printed("a516 done 1\n", "b516 done 2\n"), now, control) == "varies"


@pytest.mark.parametrize(
    ("recorded", "now", "control", "verdict"),
    [
        ("ok a.py:5\n", "ok a.py:12\n", "ok a.py:12\n", "same"),
        (
            "INFO | a:<module>:5 - ok",
            "INFO | a:<module>:6 - ok",
            "INFO | a:<module>:6 - ok",
            "same",
        ),
        ("ThreadPoolExecutor-0_1 ok", "ThreadPoolExecutor-0_0 ok", "", "same"),
        ("order:5 - ok", "order:6 - ok", "order:6 - ok", "differs"),
        ("[8:00] a\n[8:01] b", "[9:00] a\n       b", "[9:30] a\n[9:31] b", "same"),
        ("[8:00] a\n[8:01] b", "[9:00] a\n       c", "[9:30] a\n[9:31] c", "differs"),
        ("[8:00] meeting", "[9:00] meeting", "[9:00] meeting", "differs"),
    ],
)
def test_when_and_from_where_a_line_is_logged_does_not_count(recorded, now, control, verdict):
    assert _verdict(recorded, now, control) == verdict


def test_a_bar_does_not_count_wherever_the_clock_has_it_drawn():
    def printed(*writes):
        return lines_of(Printed(scope=None, data=each.encode()) for each in writes)

    bars = ["\r 50%|█ | 1/2 [00:01<00:01,  1.30s/it]", "\rask: 2it [00:02, 9.1it/s, n=3]  "]

    assert printed(bars[0], " a", "\n", "b", bars[1], "\n") == [Line(" a\n"), Line("b\n")]


def test_a_strand_that_only_says_it_is_waiting_may_say_so_any_number_of_times():
    def lines(strand, *texts):
        return [Line(text, strand) for text in texts]

    assert _verdict(lines("a", "waiting 1s", "waiting 2s"), []) == "same"
    assert _verdict(lines("a", "sent 1", "sent 2"), []) == "differs"
    assert _verdict(lines("a", "sent"), []) == "differs"
    for strand in ("", "caller"):
        assert _verdict(lines(strand, "sent", "sent"), lines(strand, "sent")) == "differs"


AT_A_TERMINAL = """
import os, shutil, sys, time
from chat import ask

answer = ask(input("you> ") + time.strftime("%H:%M %z"))
if os.environ.get("IS_SLOW"):
    print(end="\\x1b[?25lthinking\\r\\x1b[2K")
if sys.stdout.isatty():
    print("Welcome. Press Ctrl-C to leave.")
print(answer[: shutil.get_terminal_size().columns], os.environ.get("TERM"))
print("total \\x1b[1m$297\\x1b[0m")
"""


def test_a_run_at_a_terminal_replays_without_one_and_in_another_time_zone(playhead, provider):
    playhead.add()
    playhead.write("wide.py", AT_A_TERMINAL)
    provider.script(says("word " * 40))
    script = 'stty cols 30 rows 9; TERM=vt100 TZ=JST-9 COLUMNS= IS_SLOW=1 exec "$0" "$@"'
    terminal = Terminal(playhead, "run", "wide.py", command=("sh", "-c", script, COMMAND))
    with contextlib.closing(terminal):
        assert "Welcome" in terminal.finish("Hi")

    assert "Welcome" not in playhead.replay().stdout
    playhead("keep", "--name", "wide", "--check", "'total $297' in stdout")
    playhead("test", keys=False)

    playhead.change("wide.py", "297", "279")
    assert "$279" in playhead.replay(exit=3).stderr
    assert "$279" in playhead("test", keys=False, exit=1).stdout


NOISY = """
import logging, os, secrets, sys, tempfile, threading, time
from chat import URL, client, request

logging.basicConfig(stream=sys.stdout, level="INFO", format="%(asctime)s %(process)d %(message)s")
done = threading.Event()

def spin():
    while not done.wait(0.01):
        print(end="\\rthinking")

def work(name):
    time.sleep(secrets.randbelow(20) / 1000)
    print("worker", name, "is done")

spinner = threading.Thread(target=spin)
spinner.start()
response = client.post(**request([{"role": "user", "content": "Total?"}]))
done.set()
spinner.join()
workers = [threading.Thread(target=work, args=(name,)) for name in "abcd"]
[each.start() for each in workers], [each.join() for each in workers]
total = 297
logging.info("total $%s after %.1fs", total, response.elapsed.total_seconds())
print(object(), tempfile.mkdtemp(dir="."), secrets.token_hex(8), response.elapsed)
"""


def test_noise_is_spared_and_an_amount_beside_it_is_not(playhead, provider):
    playhead.add()
    playhead.write("noisy.py", NOISY)
    provider.script(lambda received: time.sleep(0.3) or says("297"))
    playhead.record("noisy.py")

    assert playhead.replay().stdout.count("total $297") == 1
    playhead("keep", "--name", "noisy")
    playhead("test", keys=False)

    playhead.change("noisy.py", "total = 297", "total = 279")
    replayed = playhead.replay("--json", exit=3)
    assert "total $297" in replayed.json["divergence"]["reason"]
    assert "total $279" in replayed.stderr
    assert "total $279" in playhead("test", keys=False, exit=1).stdout

    playhead.change("noisy.py", "total = 279", "total = secrets.randbelow(10**8)")
    assert playhead.replay("--json", exit=1).json["status"] == "undecided"
    playhead.write("playhead.toml", "volatile_text = ['total \\$\\d+']\n")
    playhead.replay()
    assert len(provider.model_calls) == 1


def test_a_control_replay_repeats_nothing_that_was_allowed(playhead, provider):
    playhead.add()
    playhead.write("out.py", "from chat import *\nask('Hi')\nreach_out()\nprint(object())")
    provider.script(says("Hello."))
    playhead.record("out.py")

    replayed = playhead.replay("--allow", f"net:127.0.0.1:{provider.port}", "--json", exit=1)

    assert replayed.json["status"] == "undecided"
    assert len(provider.hits("/outside")) == 2


def test_what_pdb_prints_is_not_the_programs(playhead, provider):
    playhead.add()
    playhead.write("asks.py", "import chat\nanswer = chat.ask('Hi')\nprint(answer)")
    provider.script(says("Hello."))
    playhead.record("asks.py")
    playhead.change("asks.py", "print(", "breakpoint()\nprint(")

    assert "'Hello.'" in playhead.replay(stdin="p answer\nc\n").stdout


DELEGATES = """
from chat import ask, in_turn, loop

def expert():
    print("The expert says", ask("Well?"))
    return "fine"

def main():
    return {"said": loop(in_turn(expert), ["expert"]), "total": 297}
"""


def test_a_functions_result_and_what_a_sub_agent_prints_have_to_repeat(playhead, provider):
    playhead.add()
    playhead.write("boss.py", DELEGATES)
    provider.script(calls("expert"), says("yes"), says("Done."))
    playhead("run", "boss:main")
    playhead("keep", "--name", "boss")

    for old, new in [("297", "279"), ("expert says", "expert denies")]:
        playhead.write("boss.py", DELEGATES.replace(old, new))
        assert new in playhead.replay(exit=3).stderr
        assert new in playhead("test", exit=1).stdout


BELOW_STDOUT = """
import os, sys
from chat import ask

os.write(1, f"{ask('Total?')} is 297\\n".encode())
os.writev(1, [b"tax ", b"19\\n"])
os.write(2, f"{os.getpid()}".encode())
sys.stdout = os.fdopen(sys.stdout.fileno(), "w", 1)
print("\\r- approved")
"""


@pytest.mark.quick_cases(0)
def test_output_counts_that_passes_sys_stdout_by_or_looks_like_a_spinner(playhead, provider):
    playhead.add()
    playhead.write("low.py", BELOW_STDOUT)
    provider.script(says("It"))
    playhead.record("low.py")
    playhead("keep", "--name", "low", "--check", "'It is' in stdout")
    playhead("test", keys=False)

    for old, new in [("297", "279"), ("19", "91"), ("approved", "declined")]:
        playhead.write("low.py", BELOW_STDOUT.replace(old, new))
        assert new in playhead("test", keys=False, exit=1).stdout
