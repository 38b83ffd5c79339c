"""The rules for a program behind the proxy: its tools always run, and it makes calls of its own.

An unskippable tool is decided as any other. If its result is given, it still runs in the sandbox,
cut off from the network, and the proxy puts the given result into the model's requests.

A side call is one that the program makes for itself, and not for its task: telemetry, a check for
an update or of a quota, a session's title. It may come in one run and not in the next.
"""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from playhead import dialects
from playhead.dialects.calls import json_response
from playhead.dialects.wire import as_object, parse
from playhead.model.http import Body, Response
from playhead.model.messages import Reply, Text
from playhead.model.runs import Program
from playhead.model.steps import EXCHANGES, Step, asker_of, is_proxied, is_unskippable, response_of
from playhead.model.values import plain
from playhead.replay.compare import first_difference
from playhead.replay.plan import Decision, Live, Plan, Reuse, Substitute
from playhead.replay.policy import only_asks_provider
from playhead.replay.progress import Progress
from playhead.replay.tape import Tape
from playhead.replay.volatile import with_recorded_chance
from playhead.workspace.agent_state import known_in, names_in

if TYPE_CHECKING:
    from playhead.replay.attempts import EscapeAttempt

_ABOUT_ITSELF = re.compile(
    r"telemetry|analytics|event_?log|statsig|growthbook|sentry|datadog|posthog|/v1/(?:metrics|logs)"
    r"|play\.googleapis\.com|ab\.chatgpt\.com|rum\.aliyuncs\.com|models\.dev|/releases/latest"
)
# At a provider: its API and its accounts, but not the work that a program gives it.
_OF_THE_ACCOUNT = re.compile(
    r"/?|(?!.*/(?:images|audio|videos|files|uploads|batches|vector_stores|threads|rerank)\b)"
    r".*/(?:v\d\w*|api|backend-api)[/:].*"
)
_MAKERS = ("api.anthropic.com", "chatgpt.com")  # Their CLIs call them, whatever the provider.
_FOR_NEWS = re.compile(r"(?i)update|version|release|latest|registry\.|announce|well-known|userinfo")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_NOT_SENT = {"error": {"message": "Playhead has not sent this call: it is not in the recording."}}


def is_about_itself(url: str) -> bool:
    """Return whether an address is named as one for a program's telemetry or updates."""
    return _ABOUT_ITSELF.search(url) is not None


def is_side_call(tape: Tape, step: Step) -> bool:
    """Return whether a proxied call is one that the program makes for itself."""
    if not (is_proxied(step) and step.kind in EXCHANGES):
        return False
    asked = step.detail.asked
    if step.kind == "model":
        is_probe = asked.body.size < 2000 and bool(known_in(tape.recording.run))  # Of a quota.
        return is_probe and dialects.read_prompt(asked).params.get("max_tokens") == 1
    if _mcp_method(step) not in (None, "tools/call"):
        return True
    if asked.url in tape.mcp_servers:
        return asked.method != "POST"  # The server's own stream, or the session's end.
    if step.source:  # The user's own code has made it.
        return False
    url = urlsplit(asked.url)
    is_providers = url.netloc in tape.providers or url.netloc in _MAKERS
    if is_about_itself(asked.url) or (is_providers and _OF_THE_ACCOUNT.fullmatch(url.path)):
        return True
    is_for_news = known_in(tape.recording.run) or _FOR_NEWS.search(asked.url)
    return asked.method in _SAFE_METHODS and bool(is_for_news)


def may_be_left_out(tape: Tape, step: Step) -> bool:
    """Return whether a replay is whole without this recorded step.

    Beside side calls, that is a model call with no tools which the program did not wait for.
    """
    if is_side_call(tape, step) or (_mcp_method(step) and _is_during_a_tool(tape, step)):
        return True
    if step.kind != "model" or not is_proxied(step) or step.source or offers_tools(step):
        return False
    start, end = step.started_at or 0, step.ended_at or float("inf")
    others = (s for s in tape.steps if s is not step and (s.kind == "model" or is_unskippable(s)))
    overlapping = (s for s in others if (s.started_at or 0) < end and start < (s.ended_at or 0))
    return any(is_unskippable(s) or offers_tools(s) for s in overlapping)


def _is_during_a_tool(tape: Tape, step: Step) -> bool:
    tools = filter(is_unskippable, tape.steps)
    return any((s.started_at or 0) < (step.ended_at or 0) < (s.ended_at or 0) for s in tools)


def offers_tools(step: Step) -> bool:
    """Return whether a step is a model call with tools."""
    return step.kind == "model" and bool(dialects.read_prompt(step.detail.asked).tools)


def has_a_turn(tape: Tape, step: Step) -> bool:
    """Return whether a proxied program's step is released in the recorded order.

    A sub-agent's replies are, since they decide when the agent that started it hears back.
    """
    tools = [each for each in tape.tree.ancestors(step) if each.kind == "tool"]
    if is_unskippable(step) or any(each.id not in tape.entered for each in tools):
        return False
    response = response_of(step)
    return not (is_side_call(tape, step) or _mcp_method(step) or (response and response.partial))


def decide_aside(plan: Plan, progress: Progress, step: Step) -> Decision | None:
    """Decide a side call, or a call inside a tool whose result is given. Else return None.

    Neither is sent unless it only asks the provider. Neither is a divergence, but for a write that
    the user's own code makes otherwise in a replay.
    """
    if not (is_proxied(step) and step.kind in EXCHANGES):
        return None
    tape, tool = plan.tape, _served_tool(progress, step) or progress.tree.scope(step)
    is_side = is_side_call(tape, step)
    if step.kind == "model":
        if is_side:
            reply = dialects.write_reply(step.detail.asked, Reply(parts=(Text("."),)))
            return _recorded(tape, progress, step, is_side=True) or _answered(step, reply)
        is_given = tool in progress.given and tool in progress.matched
        scope = progress.matched[tool].id if tool and is_given else None
        recorded = tape.match(step, scope, progress.used, progress.bound) if is_given else None
        is_whole = recorded and recorded.status == "ok"
        return Reuse(recorded=recorded, outcome=recorded) if recorded and is_whole else None
    if plan.is_fork and progress.forked_at and only_asks_provider(step):
        return None
    if _mcp_method(step) not in (None, "tools/call") and plan.policy.opens_network:
        return Live()  # An allowed call needs a real session.
    url = step.detail.asked.url
    if url.startswith("mcp:") and tool in progress.running and not is_side:
        return Live(access="sandbox")  # The server has the rights of the tool that it serves.
    is_a_tools = tool in progress.running and step.detail.asked.method in _SAFE_METHODS
    if is_a_tools and not (is_about_itself(url) or url in tape.mcp_servers):
        return None
    if not (is_side or tool in progress.given):
        return None
    alike = [] if is_side or _mcp_method(step) else _unused_in_tools(tape, progress, step)
    twin = _twin(tape, alike, step)
    if twin and twin.status in ("ok", "error"):
        return Reuse(recorded=twin, outcome=twin)
    if not (twin or is_side or _mcp_method(step)) and _is_checked(plan, progress, step, tool):
        return None
    if found := _recorded(tape, progress, step, is_side=is_side):
        return found
    # The tool's result is given anyway, and an error might end the program.
    if usual := next((r for r in map(response_of, alike) if r and not r.partial), None):
        return _answered(step, usual)
    # With 405 an MCP server says that it has no stream of its own. Clients retry a 5xx.
    return _answered(step, json_response(_NOT_SENT, 405 if is_side else 403))


def _unused_in_tools(tape: Tape, progress: Progress, step: Step) -> list[Step]:
    """Return the unused calls that recorded tools made to this call's address."""
    unused = (s for s in tape.steps if s.kind == "http" and s.id not in progress.used)
    return [s for s in unused if tape.tree.scope(s) and _address(s) == _address(step)]


def _twin(tape: Tape, alike: list[Step], step: Step) -> Step | None:
    """Return the one that asks the same, if need be with other times and random ids."""
    if same := next((s for s in alike if tape.asks_the_same(s, step)), None):
        return same
    for each in alike:
        then, now = tape.forms.of(each), tape.forms.of(step)
        if not first_difference(then, with_recorded_chance(then, now), (), {}):
            return each
    return None


def _is_checked(plan: Plan, progress: Progress, step: Step, tool: str | None) -> bool:
    """Return whether a tool's call has to be in the recording.

    A tool that was refused a connection may well go another way, and a coding CLI's commands are
    not the program.
    """
    assert step.kind in EXCHANGES
    is_own_write = bool(step.source) and step.detail.asked.method not in _SAFE_METHODS
    is_excused = plan.is_fork or tool in progress.cut_off or known_in(plan.tape.recording.run)
    return is_own_write and not is_excused


def _served_tool(progress: Progress, step: Step) -> str | None:
    """Return the running tool for which a program is calling an MCP server, if it is."""
    if _mcp_method(step) != "tools/call":
        return None
    asked = as_object(_rpc(step).get("params"))
    name = re.sub(r"[^A-Za-z0-9]", "", str(asked.get("name")))
    running = (progress.tree.by_id[each] for each in sorted(progress.given | progress.running))
    named = [each for each in running if re.sub(r"[^A-Za-z0-9]", "", each.name).endswith(name)]
    named = [each for each in named if each.id in progress.given | progress.in_progress]
    same = [each for each in named if plain(each.detail.asked) == asked.get("arguments", {})]
    return next((each.id for each in same or named), None)


def _recorded(tape: Tape, progress: Progress, step: Step, *, is_side: bool) -> Reuse | None:
    """Return the recorded answer to the same call, or for a side call to one at its address."""
    alike = [s for s in tape.steps if s.kind == step.kind and _address(s) == _address(step)]
    alike = [s for s in alike if (response := response_of(s)) and not response.partial]
    alike = [s for s in alike if s.kind != "model" or is_side_call(tape, s)]
    alike.sort(key=lambda each: each.id in progress.used)
    same = next((s for s in alike if tape.asks_the_same(s, step)), None)
    alike.sort(key=lambda each: _mcp_call(each) != _mcp_call(step))
    is_same_call = alike and _mcp_call(step) and _mcp_call(alike[0]) == _mcp_call(step)
    recorded = same or (next(iter(alike), None) if is_side or is_same_call else None)
    if recorded is None:
        return None
    return Reuse(recorded=recorded, outcome=recorded if same else _with_its_id(recorded, step))


def _with_its_id(recorded: Step, step: Step) -> Step:
    """Return a recorded JSON-RPC answer with the id of this request."""
    old, new = (json.dumps(_rpc(each).get("id")).encode() for each in (recorded, step))
    if old == new or not (recorded.kind in EXCHANGES and (response := recorded.detail.response)):
        return recorded
    body = re.sub(rb'("id":\s*)%s\b' % re.escape(old), lambda at: at[1] + new, response.body.read())
    response = replace(response, body=Body(body), chunks=())
    return replace(recorded, detail=replace(recorded.detail, response=response))


def _answered(step: Step, response: Response) -> Substitute:
    assert step.kind in EXCHANGES
    outcome = replace(step, status="ok", detail=replace(step.detail, response=response))
    return Substitute(outcome=outcome, origin="stubbed")


def _address(step: Step) -> object:
    assert step.kind in EXCHANGES
    url = urlsplit(step.detail.asked.url)
    return step.detail.asked.method, url.hostname, url.path, _mcp_method(step)


def _rpc(step: Step) -> dict[str, object]:
    data = step.detail.asked.body.read() if step.kind == "http" else b""
    return as_object(parse(data)) if b'"jsonrpc"' in data else {}


def _mcp_call(step: Step) -> dict[str, object]:
    """Return what a call to an MCP server asks, without what only this run's client adds."""
    return {
        key: item for key, item in as_object(_rpc(step).get("params")).items() if key != "_meta"
    }


def _mcp_method(step: Step) -> str | None:
    method = str(_rpc(step).get("method"))
    is_mcp = re.fullmatch(
        r"initialize|ping|tools/call|notifications/.*|.*/(?:list|discover|setLevel)", method
    )
    return method if is_mcp else None


def is_past(plan: Plan, progress: Progress, recorded: Step | None) -> bool:
    """Return whether a recorded step comes no later than the fork point."""
    if recorded and plan.anchor:
        return recorded.id in plan.past or recorded is plan.anchor
    return not progress.forked_at


def at_end(plan: Plan, progress: Progress, step: Step, live: Decision) -> Decision:
    """Decide anew an unskippable tool that ran live: its recorded result may stand after all.

    It does for a sub-agent that nothing has changed, and for a call that needed the network.
    """
    recorded = live.recorded
    if not (isinstance(live, Live) and recorded and recorded.status in ("ok", "error")):
        return live
    holds_the_fork = progress.forked_at and recorded.id in plan.around_anchor
    if live.entered and is_past(plan, progress, recorded) and not holds_the_fork:
        return Reuse(recorded=recorded, outcome=recorded)
    if step.id in progress.cut_off:
        return Reuse(recorded=recorded, outcome=recorded, stale=True)
    return live


def runs_alone(progress: Progress, step: Step) -> bool:
    """Return whether the tools that are running beside this one are all of the same reply."""
    running = (progress.tree.by_id[each] for each in progress.given | progress.in_progress)
    return all(asker_of(each) == asker_of(step) for each in running)


def agents_of(tape: Tape, program: Program) -> list[str]:
    """Return the names of the agents that a proxied run may have started."""
    if not tape.providers:
        return []
    return names_in(program.command) or known_in(tape.recording.run)


def cuts_off(progress: Progress, attempt: EscapeAttempt) -> bool:
    """Return whether a proxied program may simply be refused a way out, and go on.

    It may if the refusal cannot change the run unseen: the model is given another result, the
    recording will show any difference, or it is a side call. `progress` notes it.
    """
    if not attempt.is_loose or attempt.kind not in ("connect", "act", "write"):
        return False
    is_own = not attempt.source and is_about_itself(attempt.action)
    if is_own or attempt.action in progress.side_attempts:
        return True
    if live := progress.in_progress:
        has_recorded = all(is_unskippable(progress.matched.get(each)) for each in live)
        progress.cut_off |= live if has_recorded else set()
        return has_recorded
    if progress.given:
        progress.cut_off |= progress.given
        return True
    if not attempt.source and (attempt.is_tunnel or not progress.forked_at):
        progress.side_attempts.add(attempt.action)
    return attempt.action in progress.side_attempts
