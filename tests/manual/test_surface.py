"""Programs are written against the public surface, so it only grows, and never by accident."""

import pytest
from manual import surface
from manual.pages import PAGES

import playhead

PROMISED = surface.promised()


def beyond(these, those):
    """What `these` has, and `those` has not."""
    more = {
        s: [word for word in words if word not in those.get(s, ())] for s, words in these.items()
    }
    return {subject: words for subject, words in more.items() if words or subject not in those}


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_is_promised_is_offered(part, tmp_path):
    gone = beyond(PROMISED[part], surface.offered(part, tmp_path))

    assert gone == {}, "Programs rely on these. Keep them working."


@pytest.mark.parametrize("part", ["python", "commands", "names", "routes"])
def test_no_name_is_offered_by_accident(part, tmp_path):
    new = beyond(surface.offered(part, tmp_path), PROMISED[part])

    assert new == {}, "Make these private, or promise them for good in surface.txt and the docs."


def test_the_manual_has_every_name():
    manual = "".join(page.read_text() for page in PAGES)
    names = PROMISED["names"]
    words = [*playhead.__all__, *names["environment"], *names["pytest"], *names["metrics"]]

    assert [word for word in words if word not in manual] == []
