"""The rules on imports that import-linter has no contract for."""

import sys

import grimp
import pytest

# They load into an interpreter whose packages are not Playhead's.
IN_THE_USERS_PROCESS = ("model", "journal", "dialects", "workspace", "redact", "sandbox", "runtime")
ALLOWED = {*sys.stdlib_module_names, "playhead", "tomllib", "tomli"}


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph(
        "playhead",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    own = (module for module in graph.modules if module.startswith("playhead."))
    return {module: graph.find_modules_directly_imported_by(module) for module in own}


def test_what_loads_into_the_users_process_needs_only_the_standard_library(imports):
    loaded = [module for module in imports if module.split(".")[1] in IN_THE_USERS_PROCESS]
    others = [(m, x) for m in loaded for x in imports[m] if x.split(".")[0] not in ALLOWED]
    assert loaded and not others
