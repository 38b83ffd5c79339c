import pytest
from recordings import refund

from playhead.importers.playhead_runs import adopted
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program

REQUEST = {
    "kind": "request",
    "protocol": "asgi",
    "start_up": {"run": "5a3b1e000001", "strand": ""},
    "request": {"method": "POST"},
}


def served(entry):
    return refund(program=Program(command=("python", "server.py"), cwd="/app", entry=entry))


def test_a_servers_request_is_taken_in():
    assert adopted(served(REQUEST), "bundle").run.program.entry == REQUEST


@pytest.mark.parametrize("change", [{"protocol": 1}, {"start_up": {"run": "a"}}, {"request": None}])
def test_a_request_that_could_not_be_replayed_is_refused_by_its_field(change):
    with pytest.raises(PlayheadError, match=rf"program\.entry\.{next(iter(change))}"):
        adopted(served(REQUEST | change), "bundle")
