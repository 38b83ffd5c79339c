"""What the trials of `blame` show: the causes, and the last step from which the run can pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from playhead.executor.plan import ForkSpec
from playhead.executor.simulation import is_simulated
from playhead.experiments import documents
from playhead.experiments.causes import evidence
from playhead.experiments.decisions import asked_from, decision_steps, whole_tools_around
from playhead.experiments.focus import receipt_of
from playhead.experiments.results import (
    Trials,
    counts_of,
    failed_after_turn,
    problem_of,
    standing,
    stop_of,
    total_cost,
)
from playhead.experiments.search import Finding, Search
from playhead.experiments.spec import BUDGET, LEAST_BUDGET, MOST_RUNS, JobSpec
from playhead.experiments.trial import TrialRequest
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS, TOOLS, Step, asker_of
from playhead.replay.policy import SANDBOX
from playhead.replay.tape import Tape

_TRIALS, _PERTURBED_TRIALS = 10, 3


class Blame:
    """The search on one run, whose check was settled at step `until`, if that is known.

    It holds no trials, so it serves a running job and one that is read back alike.
    """

    def __init__(self, spec: JobSpec, view: RunView, until: int | None) -> None:
        self._spec, self._view, self._until = spec, view, until
        self.decisions = decision_steps(view, until)
        self._asked_from = asked_from(view, self.decisions)

    def choose(
        self, running: Sequence[TrialRequest], trials: Trials, budget: int
    ) -> TrialRequest | None:
        """Return the next trial for the step, or None at the budget or if none would tell more."""
        if len(running) + len(trials) >= budget:
            return None
        step = self._search(trials).choose([int(order.fork.at or 0) for order in running])
        return None if step is None else TrialRequest(replace(self._spec.fork, at=str(step)))

    def finding(self, trials: Trials) -> Finding:
        """Return what the trials with no edit say of the last step from which the run can pass."""
        return self._search(trials).finding()

    def document(
        self,
        job: str,
        trials: Trials,
        stopped: documents.Stopped | None = None,
        *,
        single_calls: documents.SingleCallsDocument | None = None,
        passing: str | None = None,
    ) -> documents.BlameDocument:
        """Return blame's result: what the trials so far say, and what to try next.

        `single_calls` are counted from the trials unless given. `passing` is a run to offer.
        """
        trials = sorted(trials, key=lambda trial: trial["index"])
        counting = standing(trials)
        unedited = [trial for trial in counting if not trial["arm"]]
        finding, tested = self.finding(trials), evidence.edits_tested(counting)
        if confirmed := [each for each in tested if not each.doubt]:
            finding = Finding("fails_everywhere", None, evidence.confidence(confirmed), [])
            summary = evidence.summary_of(self._view, confirmed)
        elif finding.conclusion == "not_found" and tested and tested[0].is_blocked:
            summary = (
                "Undecided: one change may mend the run, but its forks are blocked at a new call."
            )
        else:
            summary = self._summary(finding, unedited)
        if finding.step:
            reply = evidence.reply_tested(self._view, self._spec.fork, finding.step, counting)
            tested, confirmed = [reply, *tested], [] if reply.doubt else [reply]
            if confirmed:
                summary = f"{evidence.summary_of(self._view, confirmed)} {summary}"
            elif 2 * reply.after.failed > reply.after.total:
                summary = (
                    f"No cause is confirmed. The run can still pass from step {finding.step}, "
                    "and no later, but mostly fails from there too."
                )
        stopped = stopped or stop_of(trials)
        tried = sorted({trial["step"] or 0 for trial in unedited})
        counted = (trial["single_calls"] for trial in trials[::-1] if "single_calls" in trial)
        calls = single_calls or next(counted, None) or {"count": 0, "cost_usd": 0.0}
        costs = (total_cost(trials), calls["cost_usd"])
        return {
            "kind": "blame",
            "job": job,
            "checks": list(self._spec.checks),
            "step": finding.step,
            "conclusion": finding.conclusion,
            "summary": summary,
            "causes": [cause for each in confirmed for cause in each.causes()],
            "suspected_causes": evidence.suspects_of(tested),
            "passing_run": passing,
            "single_calls": calls["count"],
            "confidence": round(finding.confidence, 4),
            "suspects": finding.suspects,
            "failed_at": self._until,
            "runs_used": len(trials),
            "profile": [_profile(n, [t for t in unedited if t["step"] == n]) for n in tried],
            "leads": list(self._leads(finding, trials, [*map(_stubbed, tested)], passing)),
            "trials": trials,
            "cost_usd": None if None in costs else round(sum(filter(None, costs)), 12),
            "stopped": stopped,
            "problem": problem_of(trials, stopped),
        }

    def _search(self, trials: Trials) -> Search:
        search = Search([step.n for step in self.decisions], self._asked_from)
        for trial in (each for each in standing(trials) if not each["arm"]):
            is_lost = trial["verdict"] == "undecided" and bool(trial.get("provider_error"))
            # One that was lost before any reply came had taken no way yet, so it hides nothing.
            if trial["step"] in self._asked_from and not (is_lost and not trial.get("sampled")):
                search.add(trial["step"], trial["verdict"], is_lost=is_lost)
        return search

    def _summary(self, finding: Finding, trials: Trials) -> str:
        if finding.step:
            return (
                f"Step {finding.step} ({self._view.ref(self._view.step(finding.step))}) decides "
                "it: that is the last step from which the run can still succeed."
            )
        if finding.conclusion == "fails_everywhere":
            return (
                "It fails from every step that was tried, the first included, so no unlucky reply "
                "is to blame. The cause is in what the model is given or lacks, or in the model."
            )
        counts, suspects = counts_of(trials), finding.suspects
        runs = f"{counts.total} run{'s' * (counts.total != 1)}"
        reasons = Counter(t["reason"] for t in trials if t["verdict"] == "undecided")
        usual = "".join(f" Most often: {reason}" for reason, _ in reasons.most_common(1))
        if not counts.decided:
            return f"Undecided: no trial could be decided.{usual}"
        where = f" It may be step {_either(suspects)}." if suspects else ""
        if finding.hinges_on_undecided:
            return (
                f"Undecided: the answer depends on how {counts.undecided} of the {runs} would "
                f"have ended.{where}{usual}"
            )
        if not counts.passed:
            return f"Not found: no trial passed, but {runs} cannot show that none can."
        return f"Not found in {runs}.{where}"

    def _leads(
        self,
        finding: Finding,
        trials: Trials,
        tested: Sequence[evidence.Tested],
        passing: str | None,
    ) -> Iterator[documents.LeadDocument]:
        spec, run_id = self._spec, self._view.run.id
        if step := finding.step:
            good = next(t for t in tested[0].trials if t["verdict"] == "passed")
            command = f"playhead diff {run_id} {good['run']}"
            yield {"step": step, "what": "compare with a run that passed", "command": command}
        if confirmed := [each for each in tested if not each.doubt]:
            yield from (evidence.fork_lead(spec, self._view, each) for each in confirmed)
            yield from evidence.keep_lead(spec, self._view, confirmed[0])
            return
        if passing:
            budget = BUDGET if spec.budget < LEAST_BUDGET else spec.budget
            command = replace(spec, run=run_id, against=passing, budget=budget).command()
            what = f"search again with what run {passing} was given, which passes"
            yield {"step": self.decisions[0].n, "what": what, "command": command}
        if any(map(failed_after_turn, trials)) and not spec.fork.simulate_user:
            fork = replace(spec.fork, recorded_turns=True)
            command = replace(spec, run=run_id, fork=fork).command()
            what = "search again, if the user's recorded turns fit whatever the agent says"
            yield {"step": self.decisions[0].n, "what": what, "command": command}
        is_blocked = any(t["outcome"] == "blocked" for each in tested for t in each.trials)
        may_help = SANDBOX not in spec.fork.allow and not is_simulated(self._view, spec.fork)
        if is_blocked and tested[0].how and may_help:
            fork = replace(spec.fork, allow=(*spec.fork.allow, SANDBOX))
            what = "search again, and let new calls run in the sandbox"
            command = replace(spec, run=run_id, fork=fork).command()
            yield {"step": tested[0].places[0]["step"], "what": what, "command": command}
            # Without the flag, the suspect's fork would be blocked as its trials were.
            unblocked = replace(tested[0], flags=f"{tested[0].flags} --allow {SANDBOX}")
            yield evidence.fork_lead(spec, self._view, unblocked)
            return
        yield from (evidence.fork_lead(spec, self._view, each) for each in tested[:1] if each.how)
        if step:
            yield self._lead(
                step, "write a better prompt in prompt.txt, and try it", system="@prompt.txt"
            )
        elif finding.conclusion == "fails_everywhere":
            yield from self._prompt_leads()
            yield from map(self._input_lead, self._inputs())
        else:
            first, is_spent = self.decisions[0].n, len(trials) >= spec.budget
            budget = min(2 * spec.budget + 20, MOST_RUNS) if is_spent else spec.budget
            again = replace(spec, run=run_id, budget=budget)
            if stubs := self._stubs(trials):
                what = f"search again, and answer {' and '.join(stubs)} as in the recording"
                given = (*spec.fork.stub, *(f"{name}={text}" for name, text in stubs.items()))
                again = replace(again, fork=replace(spec.fork, stub=given))
                yield {"step": first, "what": what, "command": again.command()}
            elif is_spent and counts_of(trials).decided:
                yield {"step": first, "what": "search with more runs", "command": again.command()}

    def _stubs(self, trials: Trials) -> dict[str, str]:
        """Return the recorded result of each write at which a trial was blocked."""
        blocked = [t for t in trials if (t["verdict"], t["outcome"]) == ("undecided", "blocked")]
        names = {name for trial in blocked for name in trial["path"][-1:]}
        tape = Tape(self._view.recording)
        calls = (step for step in self._view.steps if step.kind == "tool" and step.name in names)
        return {call.name: text for call in calls if (text := receipt_of(tape, call)) is not None}

    def _prompt_leads(self) -> Iterator[documents.LeadDocument]:
        """Yield a lead for the system prompt of each agent, at its first call."""
        view, firsts = self._view, dict[str, int]()
        for step in self.decisions:
            tools = (outer.name for outer in view.ancestors(step) if outer.kind in TOOLS)
            firsts.setdefault(view.agent(step) or next(tools, ""), step.n)
        for agent, n in firsts.items():
            whose = f" of {agent}" if agent and len(firsts) > 1 else ""
            yield self._lead(
                n,
                f"write another system prompt{whose} in prompt.txt, and try it",
                system="@prompt.txt",
            )

    def _inputs(self) -> Iterator[Step]:
        """Yield each call whose result came before the failure was decided."""
        view, tape = self._view, Tape(self._view.recording)
        end, around = len(view.steps) + 1, set()
        if self._until:
            failure = view.step(self._until)
            end = view.by_id.get(asker_of(failure) or "", failure).n
            around = {outer.id for outer in view.ancestors(failure)}
        for step in view.steps[: end - 1]:
            is_call = step.kind in (*CALLS, "http", "input") and step.status in ("ok", "error")
            is_hidden = is_small_process(view, step) or any(
                tool.id not in around for tool in whole_tools_around(tape, step)
            )
            is_hand_off = step.extra.get("entered") and not step.extra.get("watched")
            if is_call and not (is_hidden or is_hand_off or step.id in around):
                yield step

    def _input_lead(self, step: Step) -> documents.LeadDocument:
        if step.kind == "input":
            what = "write what the user might have typed in message.txt, and try it"
            return self._lead(step.n, what, input="@message.txt")
        verb = "retrieved" if step.kind == "retrieval" else "returned"
        return self._lead(step.n, f"what {step.name} {verb}")

    def _lead(self, step: int, what: str, **edit: Any) -> documents.LeadDocument:
        """Return the trials of an edit at a step, or with no edit those of each perturbation."""
        trying = JobSpec(
            run=self._view.run.id,
            fork=replace(self._spec.fork, at=str(step), **edit),
            checks=self._spec.checks,
            judge=self._spec.judge,
            trials=_TRIALS if edit else _PERTURBED_TRIALS,
            baseline=bool(edit),
            perturb=() if edit else ("all",),
        )
        command = trying.command().replace(" @@", " @")  # Here it does name a file.
        return {"step": step, "what": what, "command": command}


def _stubbed(tested: evidence.Tested) -> evidence.Tested:
    """Return an edit with its trials' stubs in its flags, so that its fork ends as they did."""
    stubs = dict.fromkeys(stub for trial in tested.trials for stub in trial.get("stubs", ()))
    more = (flag for flag in ForkSpec(stub=tuple(stubs)).flags() if flag not in tested.flags)
    return replace(tested, flags=" ".join((tested.flags, *more)))


def _either(steps: Sequence[int]) -> str:
    *others, last = map(str, steps)
    if len(others) > 4:
        return f"{others[0]}, {last} or one between"
    return f"{', '.join(others)} or {last}" if others else last


def _profile(step: int, trials: Trials) -> documents.ProfileDocument:
    counts = counts_of(trials)
    return {
        "step": step,
        "trials": counts.decided,
        "failure_rate": counts.failed / counts.decided if counts.decided else None,
        "bounds": [round(1 - bound, 6) for bound in reversed(counts.bounds)],
        "interval": [round(1 - bound, 6) for bound in reversed(counts.interval)],
        "failed": counts.failed,
        "undecided": counts.undecided,
        "runs": [trial["run"] for trial in trials],
    }
