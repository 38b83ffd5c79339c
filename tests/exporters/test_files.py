import json
from dataclasses import replace
from pathlib import Path

import pyrage
import pytest
import zstandard
from formats.sample import RUN_ID, sample
from formats.test_samples import comparable
from recordings import START, reading, refund

from playhead.exporters import bundle
from playhead.importers import lines, read_file
from playhead.importers import playhead_runs as bundle_reader
from playhead.journal.frames import HEADER, pack_frame
from playhead.model.edits import Rewrite, SetModel
from playhead.model.errors import PlayheadError

SAMPLES = Path(__file__).parents[1] / "formats"
FILES = {"bundle": "run.playhead", "jsonl": "run.jsonl", "otlp": "run.otlp.json"}


def imported(format):
    return comparable(replace(sample(), run=replace(sample().run, imported=format)))


@pytest.mark.parametrize("format", FILES)
def test_every_field_and_label_arrives_and_a_second_import_adds_nothing(here, there, format):
    here.archive.add(sample())
    here("label", "last", "3", "cause=true")
    here("export", "last", "-o", FILES[format])

    there("import", FILES[format])

    assert comparable(there.archive.load(RUN_ID)) == imported(format)
    assert there.archive.stored(RUN_ID).step_labels == {"s3": {"cause": True}}
    assert [run["id"] for run in there("list", "--label", "cause", "--json").json] == [RUN_ID]
    assert "Imported 0 runs; 1 already here" in there("import", FILES[format]).stderr


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *((f"bundle-v{n + 1}.playhead", "bundle") for n in range(bundle_reader.VERSION)),
        *((f"run-v{n + 1}.jsonl", "jsonl") for n in range(lines.VERSION)),
        *((f"run-v{n + 1}.otlp.json", "otlp") for n in range(lines.VERSION)),
    ],
)
def test_an_export_of_each_version_opens_whole(name, format):
    assert list(map(comparable, read_file(SAMPLES / name))) == [imported(format)]


def test_forks_go_along_only_if_asked_and_a_session_goes_whole(here, there):
    here.archive.add(refund("aaa", session="s"))
    here.archive.add(refund("bbb", session="s", parent_run="aaa", parent_step=2, at=START + 10))
    here.archive.add(refund("ccc", parent_run="bbb", parent_step=2, at=START + 20))
    here.archive.add(refund("ddd", session="s", at=START + 30))
    here("label", "bbb", 'verdict={"$": 1}')

    def exported(*words):
        return here("export", *words, "-o", "x.playhead", "--json").json["runs"]

    assert exported("aaa") == ["aaa"]
    assert exported("session:s") == ["aaa", "ddd"]
    assert exported("session:s", "--forks") == ["aaa", "ddd", "bbb", "ccc"]
    assert exported("aaa", "--forks") == ["aaa", "bbb", "ccc"]
    there("import", "x.playhead")
    fork = there("show", "bbb", "--json").json
    assert (fork["parent"], fork["labels"]) == ({"run": "aaa", "step": 2}, {"verdict": {"$": 1}})


def test_a_bundle_costs_the_runs_unique_bytes_and_a_fork_next_to_nothing():
    pages = [" ".join(str(n * 7919**k % 10**6) for k in range(1, 300)) for n in range(1, 61)]

    one, two = (len(bundle.write([reading(r, pages) for r in ids])[0]) for ids in ("a", "ab"))

    assert one < sum(map(len, pages)) * 0.6
    assert two < one * 1.05


def test_a_bundle_that_is_cut_or_altered_anywhere_is_refused(tmp_path):
    (data,), path = bundle.write([refund()]), tmp_path / "bug.playhead"

    for at in range(1, len(data)):
        path.write_bytes(data[:at])
        with pytest.raises(PlayheadError, match="cut off"):
            read_file(path)
        path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(PlayheadError, match=None if at < 30 else "altered"):
            read_file(path)


def doubling():
    """A few hundred bytes that stand for a terabyte."""
    frames = [pack_frame({"t": "out", "key": 0}, b"x" * 1024)]
    frames += [
        pack_frame({"t": "out", "key": n + 1, "pieces": [[n, 0, 1024 << n]] * 2}) for n in range(30)
    ]
    journal = pack_frame({"t": "journal", "run": "abc"}, HEADER + b"".join(frames))
    return bundle.sealed(zstandard.compress(journal))


def claiming_a_terabyte():
    return bundle.sealed(b"\x28\xb5\x2f\xfd\xc0\x00" + (1 << 40).to_bytes(8, "little") + b"\1\0\0")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bundle.write([refund()])[0].replace(b" 001", b" 002"), "format version 2"),
        (lambda: bundle.write([refund()])[0] + b"\n", "altered"),
        (lambda: bundle.write([refund(), refund("../x")])[0], "its id must be"),
        (lambda: bundle.write([refund(), refund("b", tags={"n": 1})])[0], "tags.n: it must be"),
        (lambda: bundle.sealed(zstandard.compress(b"not frames" * 9)), "content is not valid"),
        (
            lambda: bundle.write([refund(result=json.loads("[" * 330 + "]" * 330))])[0],
            "run.result: it is nested over 320 deep",
        ),
        (doubling, "unpacks to over 256 MiB"),
        (claiming_a_terabyte, "unpacks to over 512 MiB"),
    ],
)
def test_a_bad_bundle_is_refused_whole_with_the_cause(here, make, cause):
    Path("bug.playhead").write_bytes(make())

    assert cause in here("import", "bug.playhead", exit=2).stderr
    assert here.ids() == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1)], "should have 3 lines after its first"),
        (lambda text: text[:-20], "cut off"),
        (lambda text: text.replace('"type":"step"', '"type":"Step"'), "of the type 'Step'"),
        (lambda text: text.replace('"version":1', '"version":2'), "format version 2"),
        (lambda text: text.replace('"kind":"tool"', '"kind":"toy"'), "kind: it must be 'model'"),
        (lambda text: text.replace('"id":"s2"', '"id":"s1"'), "2 steps have the id 's1'"),
        (lambda text: text.replace('"kind":"tool",', ""), "a line has no 'kind'"),
        (lambda text: text.replace("1780000000.0", "1e30"), "started_at: it must be a time"),
    ],
)
def test_bad_lines_are_refused_whole_with_the_cause(here, there, change, cause):
    here.archive.add(refund())
    Path("run.jsonl").write_text(change(here("export", "last", "--format=jsonl", "-o-").stdout))

    assert cause in there("import", "run.jsonl", exit=2).stderr
    assert there.ids() == []


def test_lines_say_what_a_script_wants_and_import_as_an_editor_saves_them(here, there):
    here.archive.add(refund())
    text = here("export", "last", "--format", "jsonl", "-o", "-").stdout
    _, _, tool, answer = read = list(map(json.loads, text.splitlines()))
    assert (tool["arguments"], tool["value"]) == ({"order_id": 1042}, {"status": "lost"})
    assert (answer["output"]["text"], answer["input_tokens"]) == ("Sorry, it went missing.", 100)

    saved = "\n\n".join(json.dumps(line, indent=2, sort_keys=True) for line in read)
    Path("saved.jsonl").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    there("import", "saved.jsonl")

    assert comparable(there.archive.load(refund().run.id).steps) == comparable(refund().steps)


def test_a_file_chooses_no_address_and_no_variable(here):
    elsewhere = SetModel("llama", base_url="http://127.0.0.1:9/v1", key_env="OPENAI_API_KEY")
    made = refund(
        rewrites=(Rewrite(edit=elsewhere, since="s1"),),
        environment={"credentials": ["PYTHONSTARTUP", "SHOP_API_KEY"]},
        status="running",
    )
    Path("bug.playhead").write_bytes(*bundle.write([made]))

    here("import", "bug.playhead")

    run = here.archive.load(made.run.id).run
    assert (run.rewrites[0].edit, run.status) == (SetModel("llama"), "interrupted")
    assert run.environment["credentials"] == ["SHOP_API_KEY"]
    assert "--base-url" in run.problems[0]


def test_an_export_that_fails_leaves_the_old_file_and_no_other(here, tmp_path):
    here.archive.add(refund())
    Path("bug.playhead").write_text("old")

    assert (
        "not a public key"
        in here("export", "last", "-obug.playhead", "--recipient=x", exit=2).stderr
    )
    assert "cannot be written" in here("export", "last", "-o", "no/bug.playhead", exit=2).stderr
    assert "Is a directory" in here("export", "last", "-o", "here", exit=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bug.playhead", "here"]
    assert Path("bug.playhead").read_text() == "old"


def test_a_bundle_for_a_recipient_opens_with_that_key_alone(here, there):
    mine, other = (pyrage.x25519.Identity.generate() for _ in range(2))
    Path("team.txt").write_text(f"# Ann\r\n{mine.to_public()}\r\n")
    Path("mine.txt").write_text(f"# public key: {mine.to_public()}\n{mine}\n")
    Path("other.txt").write_text(str(other))
    here.archive.add(refund())
    here("export", "last", "-o", "bug.playhead", "--recipient", "@team.txt")
    data = Path("bug.playhead").read_bytes()
    Path("cut.playhead").write_bytes(data[:-9])

    assert pyrage.decrypt(data, [mine]).startswith(b"playhead bundle 001\n")
    assert "--identity" in there("import", "bug.playhead", exit=2).stderr
    assert "another key" in there("import", "bug.playhead", "-i", "other.txt", exit=2).stderr
    assert "no private key" in there("import", "bug.playhead", "-i", "team.txt", exit=2).stderr
    assert "cut or altered" in there("import", "cut.playhead", "-i", "mine.txt", exit=2).stderr
    assert there.ids() == []
    Path("armored.txt").write_bytes(
        pyrage.encrypt(pyrage.decrypt(data, [mine]), [mine.to_public()], True)
    )
    there("import", "bug.playhead", "armored.txt", "--identity", "mine.txt")
    assert there.ids() == here.ids()


def test_a_bundle_with_a_passphrase_opens_with_that_passphrase_alone(here, there):
    here.archive.add(refund())
    export = ("export", "last", "-o", "bug.playhead", "--passphrase")
    assert "PLAYHEAD_PASSPHRASE" in here(*export, exit=2).stderr
    here(*export, PLAYHEAD_PASSPHRASE="tall blue door")

    assert "PLAYHEAD_PASSPHRASE" in there("import", "bug.playhead", exit=2).stderr
    assert "is wrong" in there("import", "bug.playhead", exit=2, PLAYHEAD_PASSPHRASE="x").stderr
    there("import", "bug.playhead", PLAYHEAD_PASSPHRASE="tall blue door")
    assert there.ids() == here.ids()


def test_only_an_export_is_replaced(here, tmp_path):
    here("import", Path(__file__).parents[1] / "formats" / "run-v1.jsonl")
    own = {"agent.py": "print(1)", "a.jsonl": '{"type":"user"}', "a.html": "<!doctype html><p>"}
    own |= {"a.otlp.json": '{"resourceSpans":[]}', "keys.age": "age-encryption.org/v1\n"}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
        assert "is not an export" in here("export", "last", "-o", name, exit=2).stderr
        assert (tmp_path / name).read_text() == text

    (tmp_path / "out").touch()
    for format in ("bundle", "jsonl", "otlp", "html", "bundle"):
        here("export", "last", "-o", "out", "--format", format)
