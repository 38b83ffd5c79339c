"""What a plain `dev.py test` leaves out, to stay under 20 minutes on two cores.

Most of these repeat, for one more SDK, framework or server, what a test that stays has shown.
"""

from collections import Counter

import pytest

# A part of a test's id, and how many of the tests that have it stay.
STAYING = {
    "test_providers.py::test_it_records_replays_and_forks": 2,
    "test_providers.py::test_a_fork_goes_on_at_each_other_provider": 1,
    "test_story.py::": 3,
    "test_install.py::": 1,
    "test_http.py::test_real_traffic_replays_byte_for_byte": 0,
    "frameworks/test_langgraph.py::test_a_tool_that_writes": 1,
    "frameworks/test_langgraph.py::": 0,
    "frameworks/test_openai_agents.py::": 0,
    "frameworks/test_pydantic_ai.py::": 0,
    "frameworks/test_examples.py::": 1,
    "[pydantic_ai": 0,
    "test_saved_state.py::": 1,
    "test_support_server.py::": 0,
    "test_servers.py::test_each_request_that_calls_a_model": 2,
    "test_databases.py::test_a_write_is_blocked": 2,
    "test_files.py::test_however_the_directory_is_named": 1,
    "test_elsewhere.py::test_a_run_forks_after_a_round_trip_through_otlp": 1,
    "test_other_recordings.py::": 1,
    "test_tui.py::": 1,
    "test_generated.py::": 3,
    "ui/test_debugging.py::": 1,
    "ui/test_judging.py::": 2,
}


def narrow(items):
    seen = Counter()
    for item in items:
        if part := next((part for part in STAYING if part in item.nodeid), None):
            seen[part] += 1
            if seen[part] > STAYING[part]:
                item.add_marker(pytest.mark.skip("for time; `python3 dev.py test tests` runs it"))
