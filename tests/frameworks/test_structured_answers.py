from harness import calls
from harness.frameworks import project

PROGRAM = "structured_answers.py"


def test_a_run_that_ends_on_its_structured_answer_has_no_findings(tmp_path, provider):
    playhead = project(tmp_path, provider, "core", PROGRAM)
    provider.script(then=calls("Person", age=30))

    assert playhead("run", PROGRAM).stdout == "age=30 age=30\n"
    assert playhead("why", "last", "--json").json["findings"] == []
