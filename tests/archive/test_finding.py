import json
import random
from datetime import datetime
from pathlib import Path

import pytest
from recordings import START, call, model, recording, refund, user

from playhead.archive.search import fts5
from playhead.archive.search import postgres as gin
from playhead.archive.store import Archive, RunFilter
from playhead.model.errors import PlayheadError
from playhead.service.filters import Query
from playhead.workspace.location import Workspace

AWKWARD = "nul \x00, lone \ud83d, literal \\u0000, 中文"


def ids(archive, **conditions):
    return [run.id for run in archive.runs(RunFilter(**conditions))]


@pytest.fixture(scope="module")
def filled(open_archive, tmp_path_factory):
    archive = open_archive(Workspace(str(tmp_path_factory.mktemp("filled"))))
    archive.add(
        refund("aa1", session="s1", user="ann", tags={"env": "prod"}, labels={"score": 1.0})
    )
    escaped = {"role": "tool", "tool_call_id": "c", "content": json.dumps({"city": "上海市中心"})}
    asked = [
        user("请帮我查一下订单的退款进度。"),
        user("أريد إلغاءَ الطلب والاسترداد فوراً"),
        escaped,
    ]
    second = recording(
        "aa2",
        model(asked, "Café crème is 100% off", name="gpt-4o-mini"),
        call("search", {"query": "zebra"}, [{"text": "giraffe"}], kind="retrieval"),
        at=START + 100,
        status="error",
        stdout='printed NEAR("this") OR that\n',
    )
    archive.add(second)
    archive.add(recording("aa", at=START + 50, parent_run="aa1", tags={"env": "dev"}))
    return archive


@pytest.mark.parametrize(
    ("conditions", "found"),
    [
        ({}, ["aa2", "aa", "aa1"]),
        ({"limit": 2}, ["aa2", "aa"]),
        ({"session": "s1"}, ["aa1"]),
        ({"user": "ann"}, ["aa1"]),
        ({"status": "error"}, ["aa2"]),
        ({"tool": "lookup_order"}, ["aa1"]),
        ({"tool": "search"}, ["aa2"]),
        ({"model": "gpt-4o"}, ["aa1"]),
        ({"tags": (("env", "dev"),)}, ["aa"]),
        ({"tags": (("env", None),)}, ["aa", "aa1"]),
        ({"labels": (("score", 1),)}, ["aa1"]),
        ({"labels": (("score", 0),)}, []),
        ({"since": START + 50}, ["aa2", "aa"]),
        ({"parent_run": "aa1"}, ["aa"]),
        ({"user": "ann", "status": "error"}, []),
    ],
)
def test_filters_find_runs_newest_first(filled, conditions, found):
    assert ids(filled, **conditions) == found


@pytest.mark.parametrize(
    "text",
    [
        "退款",
        "订单的退款",
        "استرداد",
        "إلغاء الطلب",
        "上海",
        "CAFE creme",
        "100%",
        "zebra",
        "giraf",
    ],
)
def test_search_finds_words_inside_sentences_in_any_script(filled, text):
    assert ids(filled, text=text) == ["aa2"]


@pytest.mark.parametrize(
    "text",
    ["zebra OR lost", "NOT zebra", '"', "*", "%", "", "words:zebra", "款退", "\x00\ud83d", "¶"],
)
def test_a_query_has_no_operators(filled, text):
    assert ids(filled, text=text) == []


# Each differs from its neighbour only by combining marks.
SPELLINGS = ["काम", "कम", "कीमा", "दिन", "दान", "படம்", "பாடம்", "ไม่", "ไม้", "মাল", "মিল", "мой", "мои"]


def test_a_mark_that_spells_a_word_tells_it_from_others(archive):
    for n, word in enumerate(SPELLINGS):
        archive.add(recording(f"r{n}", call("read", {}, f"({word})")))

    assert [ids(archive, text=word) for word in SPELLINGS] == [
        [f"r{n}"] for n in range(len(SPELLINGS))
    ]
    assert ids(archive, text="म") == ids(archive, text="ไม") == []


def test_a_word_is_found_however_its_marks_are_encoded(archive):
    pairs = [
        ("\u095bरूर", "ज\u093cरूर"),
        ("க\u0bcaடு", "க\u0bc6\u0bbeடு"),
        ("\u304cっこう", "\u304b\u3099っこう"),
        ("cafe\u0301", "caf\u00e9"),
        ("क्\u200dषमा", "क्षमा"),
        ("שָׁלוֹם", "שלום"),
        ("\u2764\ufe0f", "\u2764"),
    ]
    for n, (held, typed) in enumerate(pairs):
        archive.add(recording(f"r{n}", call("read", {}, held)))
        assert ids(archive, text=typed) == [f"r{n}"]


def test_operators_are_found_as_the_words_that_they_are(filled):
    assert ids(filled, text='NEAR("this") OR') == ["aa2"]


def test_a_phrase_does_not_run_from_one_text_into_the_next(filled):
    assert ids(filled, text="support agent") == ids(filled, text="where is") == ["aa1"]
    assert ids(filled, text='"agent where"') == []


@pytest.mark.parametrize("common", [0, 1000])
def test_every_word_is_found_in_any_order_and_a_quoted_phrase_stays_one(
    archive, common, monkeypatch
):
    monkeypatch.setattr(fts5, "_COMMON", common)
    said = "The box was damaged, order A-1042."
    archive.add(recording("r1", call("refund", {}, said), at=1))
    archive.add(recording("r2", call("lookup", {}, "A damaged box, and 1042 others."), at=2))
    filler = " ".join(f"w{n}" for n in range(200_000))  # It parts the index's documents.
    archive.add(recording("r3", *(call("read", {}, t) for t in ("alpha", filler, "omega")), at=3))

    assert ids(archive, text="damaged box") == ["r2", "r1"]
    assert ids(archive, text="refund damaged") == ids(archive, text="dama refu") == ["r1"]
    assert ids(archive, text='"damaged box"') == ids(archive, text="“damaged box") == ["r2"]
    assert ids(archive, text='order "box was"') == ids(archive, text="a-1042") == ["r1"]
    assert ids(archive, text="omega alpha") == ["r3"]
    assert ids(archive, text="omega damaged") == []
    with pytest.raises(PlayheadError, match="may have 32 words"):
        ids(archive, text=filler[:400])


def test_a_run_is_found_by_its_id_user_and_session(archive):
    archive.add(recording("7f3a9c01b2d4", call("read"), user="ann@shop.test", session="ticket-311"))
    archive.add(recording("0b11aa22cc33", call("read"), user="bob"))

    for text in ("7f3a9c01b2d4", "7f3a", "ann@shop.test", "ticket-311", "read ann"):
        assert ids(archive, text=text) == ["7f3a9c01b2d4"]


def test_a_range_of_dates_includes_its_last_day(archive):
    for day, hour in ((1, 23), (2, 0), (3, 23), (4, 0)):
        archive.add(recording(f"r{day}", call("read"), at=datetime(2026, 3, day, hour).timestamp()))

    def between(since, until):
        return [run.id for run in archive.runs(Query.of({"since": since, "until": until}).wanted)]

    assert between("2026-03-02", "2026-03-03") == ["r3", "r2"]
    assert between(None, "2026-03-03T12:00") == ["r2", "r1"]


def test_a_run_is_named_by_id_prefix_or_last(filled):
    assert [filled.resolve(ref) for ref in ("aa", "aa1", "last")] == ["aa", "aa1", "aa2"]
    with pytest.raises(PlayheadError, match="several runs: aa, aa1, aa2"):
        filled.resolve("a")
    for ref in ("b", "", "a%", "a_1"):
        with pytest.raises(PlayheadError, match="playhead list"):
            filled.resolve(ref)


def test_an_empty_archive_says_how_to_record(archive):
    with pytest.raises(PlayheadError, match="playhead run"):
        archive.resolve("last")


def test_projects_do_not_see_each_other(archive, workspace):
    other = Archive(archive._database, workspace, project="other")

    assert archive.add(refund("r1")) and not archive.add(refund("r1"))
    assert ids(other, text="went missing") == []
    assert other.add(recording("r1"))
    assert (archive.summary("r1").step_count, other.summary("r1").step_count) == (3, 0)


def test_awkward_text_reads_back_exactly(archive):
    named = {"name": AWKWARD, "session": AWKWARD, "tags": {AWKWARD: AWKWARD}}
    archive.add(recording("r1", call(AWKWARD, {AWKWARD: AWKWARD}, AWKWARD), **named))
    archive.label("r1", None, {AWKWARD: AWKWARD})

    summary, (step,) = archive.summary("r1"), archive.load("r1").steps
    assert summary.name == summary.session == step.name == step.detail.value == AWKWARD
    assert summary.tags == summary.labels == step.detail.asked == {AWKWARD: AWKWARD}
    assert ids(archive, session=AWKWARD, tool=AWKWARD, text=AWKWARD) == ["r1"]


def test_a_label_replaces_the_one_before_it(archive):
    archive.add(refund("r1", labels={"verdict": "good", "kept": 1}))

    archive.label("r1", None, {"verdict": "unsure"})
    archive.label("r1", None, {"verdict": "bad"})

    assert archive.summary("r1").labels == {"verdict": "bad", "kept": 1}
    found = {v: ids(archive, labels=(("verdict", v),)) for v in ("good", "unsure", "bad")}
    assert found == {"good": [], "unsure": [], "bad": ["r1"]}


def test_a_deleted_run_is_gone_from_search_and_once_compacted_from_the_file(archive, postgres):
    def contents():
        database = archive._database
        if database.is_postgres:
            return "".join(postgres.dump(postgres.url_of(database))).encode()
        return Path(database.path).read_bytes()

    archive.add(refund("kept"))
    archive.add(recording("gone", call("find", {}, "qwzxsecret"), at=START + 9))
    archive.label("gone", None, {"note": "qwzxsecret"})
    assert b"qwzxsecret" in contents()

    archive.delete("gone")
    archive.add(recording("next", call("find", {}, "other")))  # It takes the same row keys.

    assert ids(archive, text="qwzxsecret") == []
    assert ids(archive, text="went missing") == ["kept"]
    assert archive.summary("next").labels == {}
    archive.compact()
    assert b"qwzxsecret" not in contents()


def test_a_session_of_any_length_is_found(archive):
    session = random.Random(0).randbytes(5000).hex()
    archive.add(recording("r1", session=session, user=session))

    assert ids(archive, session=session, user=session) == ["r1"]
    assert ids(archive, session=session + "x") == []
    assert archive.summary("r1").session == session


def test_a_phrase_is_found_anywhere_in_a_very_long_text(archive):
    text = " ".join(f"the w{n}" for n in range(150_000))
    archive.add(recording("r1", call("read", {}, text)))

    for n in (0, 899, 999, 9000, 149_997):
        assert ids(archive, text=f'"w{n} the w{n + 1} the"') == ["r1"]
    assert ids(archive, text='"w7 the w9 the"') == []


def test_a_common_phrase_is_found_as_a_rare_one_is(filled, monkeypatch):
    texts = ("giraf", "support agent", '"agent support"', '"is 100 off"', "is", '"100 is off"')
    found = [ids(filled, text=text) for text in texts]

    monkeypatch.setattr(gin, "_COMMON", 1)

    assert found == [["aa2"], ["aa1"], [], ["aa2"], ["aa2", "aa1"], []]
    assert [ids(filled, text=text) for text in texts] == found


def test_counting_can_stop_early(filled):
    assert (filled.count(at_most=2), filled.count(at_most=9)) == (2, 3)
