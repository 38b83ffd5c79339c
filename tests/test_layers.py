"""The rules on imports that import-linter has no contract for."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from playhead import protocol

# They load into an interpreter whose packages are not Playhead's.
IN_THE_USERS_PROCESS = ("model", "journal", "dialects", "workspace", "redact", "sandbox", "runtime")
ALLOWED = {*sys.stdlib_module_names, "playhead", "tomllib", "tomli"}
# They redact what leaves the machine, in Playhead's own process.
FOR_EXPORTS = {f"playhead.redact.{name}" for name in ("scanner", "runs", "pushes")}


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
    found = [(module, each) for module in {*loaded} - FOR_EXPORTS for each in imports[module]]
    others = [(m, x) for m, x in found if x.split(".")[0] not in ALLOWED or x in FOR_EXPORTS]
    assert loaded and not others


def test_no_modules_import_each_other_in_a_circle(imports):
    assert "playhead.cli.main" in TopologicalSorter(imports).static_order()


def test_the_protocol_is_only_types(imports):
    assert not [module for module, found in imports.items() if "playhead.protocol" in found]


@pytest.mark.parametrize(
    ("holder", "types"),
    [
        ("handshake", [protocol.Handshake]),
        (r"(?:answer|decision)\.record", [protocol.Directive]),
        (r"(?<=\.)extra", [protocol.StepExtra, protocol.RunExtra]),
    ],
)
def test_each_key_that_is_read_is_in_the_protocol(holder, types):
    """mypy checks a key in brackets, but not one in `get` or before `in`."""
    source = "".join(path.read_text() for path in Path(protocol.__file__).parent.rglob("*.py"))
    keys = re.findall(rf'{holder}\.(?:get|pop)\("(\w+)"', source)
    keys += re.findall(rf'"(\w+)" (?:not )?in [\w.]*{holder}\b(?!\.)', source)
    assert keys and set(keys) <= {key for each in types for key in each.__annotations__}
