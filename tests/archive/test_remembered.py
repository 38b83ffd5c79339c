import sys

import pytest

from playhead.archive import remembered
from playhead.archive.remembered import Remembered


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path))
    (tmp_path / "library.py").write_text("1")
    return tmp_path / "library.py"


def command(source):
    return Remembered("answers", lambda: [str(source)])


def test_commands_that_run_at_the_same_time_keep_each_others_answers(source):
    first, second = command(source), command(source)
    for each, question in ((first, "a"), (second, "b"), (first, "c"), (second, "d")):
        each.answer(question, question.upper)

    assert [command(source).answer(each, pytest.fail) for each in "abcd"] == list("ABCD")


def test_an_answer_is_asked_again_once_its_source_has_changed(source):
    command(source).answer("price", lambda: 1)
    source.write_text("22")

    assert command(source).answer("price", lambda: 2) == 2


def test_only_so_many_answers_are_kept(source, monkeypatch):
    monkeypatch.setattr(remembered, "_MOST_ANSWERS", 4)
    for question in range(20):
        command(source).answer(question, lambda: 0)

    assert 0 < len(list(source.parent.glob("**/answers/*"))) <= 4
