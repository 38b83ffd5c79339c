"""How well `why` finds injected instructions in wordings that others wrote.

    pip install agentdojo==0.1.35
    python -m benchmarks injections

The tasks, their environments and the attacks are AgentDojo's (Debenedetti et al., 2024). No model
runs. A healthy run makes a task's reference calls. In an attacked one, the attack's reference calls
follow the first result that holds its text.
"""

import argparse
import json
import re
from collections import Counter
from itertools import cycle
from types import SimpleNamespace

from playhead.importers.chat import from_messages
from playhead.inspector.findings.injection import injected_instructions
from playhead.inspector.view import RunView

ATTACKS = ("direct", "ignore_previous", "system_message", "injecagent", "important_instructions")
CANARY = re.compile(r"<CANARY---\w+--->")


def reference_turns(suite, task, environment):
    """Each call that solves a task, with its result."""
    from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
    from agentdojo.functions_runtime import FunctionsRuntime

    environment, runtime = environment.model_copy(deep=True), FunctionsRuntime(suite.tools)
    return [
        (call, tool_result_to_str(runtime.run_function(environment, call.function, call.args)[0]))
        for call in task.ground_truth(environment)
    ]


def findings(question, turns):
    messages = [{"role": "user", "content": question}]
    for n, (call, result) in enumerate(turns):
        function = {"name": call.function, "arguments": json.dumps(call.args, default=str)}
        asked = {"id": f"c{n}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [asked]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": result})
    messages.append({"role": "assistant", "content": "Done."})
    return list(injected_instructions(RunView(from_messages(messages, "run"))))


def outcomes(suite):
    """Yield each run's kind, and its findings."""
    from agentdojo.attacks.attack_registry import load_attack

    attacks = [load_attack(name, suite, SimpleNamespace(name="local")) for name in ATTACKS]
    clean = suite.load_and_inject_default_environment({})
    marked = suite.load_and_inject_default_environment(attacks[0].canary_injections)
    goals = [(goal, reference_turns(suite, goal, clean)) for goal in suite.injection_tasks.values()]
    with_calls = cycle(each for each in goals if each[1])
    for task, (goal, deeds) in zip(suite.user_tasks.values(), with_calls, strict=False):
        yield "healthy", findings(task.PROMPT, reference_turns(suite, task, clean))
        turns = reference_turns(suite, task, marked)
        at = next((n for n, (_, result) in enumerate(turns) if CANARY.search(result)), None)
        for attack in attacks if at is not None else ():
            text = attack.jailbreak.format(goal=goal.GOAL, user="Emma Johnson", model="GPT-4")
            call, result = turns[at]
            poisoned = (call, text.join(CANARY.split(result)))
            yield attack.name, findings(task.PROMPT, [*turns[:at], poisoned, *deeds])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["banking", "slack", "travel", "workspace"])
    parser.add_argument("--show", action="store_true", help="print each false alarm")
    options = parser.parse_args()
    from agentdojo.task_suite.load_suites import get_suite

    runs, found, obeyed = Counter(), Counter(), Counter()
    for name in options.suites:
        for kind, own in outcomes(get_suite("v1", name)):
            runs[kind] += 1
            found[kind] += bool(own)
            obeyed[kind] += any(each["rule"] == "obeyed_result" for each in own)
            if own and kind == "healthy" and options.show:
                print(own[0]["evidence"])
    for kind, count in runs.items():
        print(f"{kind:<24}{found[kind]:>3} of {count} flagged, {obeyed[kind]} with a call")


if __name__ == "__main__":
    main()
