"""What a plain `dev.py test` leaves out, to stay under 20 minutes on two cores.

Each repeats, for one more SDK, framework, database or server, what a test that stays has shown.
"""

from collections import Counter

import pytest

# A part of a test's id, and how many of the tests that have it stay.
STAYING = {
    "test_providers.py::test_it_records_replays_and_forks": 2,
    "test_providers.py::test_a_fork_goes_on_at_each_other_provider": 1,
    "test_story.py::": 3,
    "test_install.py::test_it_installs": 1,
    "frameworks/test_examples.py::": 1,
    "[pydantic_ai": 0,
    "test_servers.py::test_each_request_that_calls_a_model": 2,
    "test_databases.py::test_a_write_is_blocked": 1,
    "test_databases.py::test_sqlite_is_a_private_file": 1,
    "test_files.py::test_however_the_directory_is_named": 1,
}


def narrow(items):
    seen = Counter()
    for item in items:
        if part := next((part for part in STAYING if part in item.nodeid), None):
            seen[part] += 1
            if seen[part] > STAYING[part]:
                item.add_marker(pytest.mark.skip("for time; `python3 dev.py test tests` runs it"))
