"""All that passes between Playhead's process and the runtime inside the user's program.

1. The launcher starts the program with a `Handshake` in its environment.
2. The runtime sends a `Message` for each thing that happens, with a payload of bytes. While
   recording, these go to a journal. In a replay or fork they go to the executor, which answers
   each with a `Directive`.
3. `StepExtra` and `RunExtra` are the keys of a stored `extra` that something acts on.

These are only types: each value is a plain dict, sent and stored as JSON. Import this module under
`TYPE_CHECKING`, since it is not to be loaded into the user's process.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from typing_extensions import NotRequired, Required, TypedDict

from playhead.model.steps import Form, Kind

# The handshake.


class SandboxSetup(TypedDict):
    level: Literal["sandbox", "enforced", "in-process"]
    directory: str  # Private to the run. It holds the layer of changed files.
    real: list[str]  # The paths that `--allow files:` leaves real.
    has_past: bool  # Whether files have to be restored before the program begins.
    has_code: NotRequired[bool]  # They are a commit's, which a server needs for its start-up.
    follows_files: bool  # Whether the executor wants to hear who opens each file.


class RecordedRequest(TypedDict):
    run: str
    status: int | None  # Of the recorded response.
    protocol: NotRequired[str]  # Of its entry, which says what kind of host it is.


class ProxyAddress(TypedDict):
    port: int  # On 127.0.0.1.
    secret: str
    via: list[str]  # The user's own proxies, which it goes through.


class TemplateSetup(TypedDict):
    control: int  # The socket on which its orders come.
    lifeline: int  # A pipe that only the executor holds open.
    terminal: dict[str, list[int]]  # The size of each stream that is one.


class Handshake(TypedDict, total=False):
    """What the runtime is told at its start. It is empty under plain Python."""

    run: str
    workspace: str
    settings: dict[str, Any]
    streams: list[list[int] | None] | None  # The device and inode of the run's stdin and stdout.
    entry: str  # A file that says which function to call, or which request to send.
    proxy: ProxyAddress
    proxied: list[str]  # The servers of the recording's model calls that came through the proxy.
    relays_output: bool  # The launcher keeps stdout, unless a process reports its own.

    # Only while recording.
    describe: dict[str, Any]  # The run's name, session, user and tags.
    files: dict[str, Any]  # With `--files`: the directory, and its first snapshot.
    notices: str  # The file in which the runtime leaves notices for the launcher.
    unsaved: bool  # The workspace cannot be written.
    command: list[str]  # That of a server, which its workers record with each request.
    notebooks: list[str]  # The program runs notebooks, and its command names these.

    # Only under an executor.
    channel: str  # The path of its Unix socket.
    sandbox: SandboxSetup  # Missing for the first start of a live debug session or chat.
    debug: bool
    is_fork: bool
    skew: float  # It is a control replay: see `runtime/skew.py`.
    request: RecordedRequest  # The run is one request to a server.
    controlled: list[str]  # The tools that the recording has as steps.
    observed: list[str]  # The tools that it only saw in the messages.
    given_input: list[str]  # The programs whose input the recording has.
    trusted: bool  # The recording was made on this machine, so its values may name modules.
    foreign: bool  # The recording is another tracer's.
    older: bool  # The recording has no steps for processes, text protocols and installed tools.

    reports: int  # A pipe for each `ImportReport`, `UnfitImport` and `Mismatch`.
    template: TemplateSetup  # It is no run, but the process that warm starts are forked from.

    # Only in a child process.
    child: bool
    step: str | None  # The step that it is part of.
    strand: str
    quiet: bool  # It makes no steps, and has the runtime only to be kept in the sandbox.


class ImportReport(TypedDict):
    """An execution is about to import a library, in these circumstances."""

    module: str
    by_user: bool  # The user's own code asks for it.
    environ: dict[str, str]
    path: list[str]
    cwd: str
    argv: list[str]
    main: str | None  # The file of `__main__`.


class UnfitImport(TypedDict):
    """An execution has found that an import must not be shared."""

    unfit: str  # The module.
    does: str


class Mismatch(TypedDict):
    """A warm execution cannot use one of its template's imports."""

    differs: str  # The module.
    why: str
    starts_again: bool  # Cold, since it has done nothing yet.


# The keys of `extra`.

Verb = Literal["read", "wrote"]


class StateChange(TypedDict):
    """What a tool changed in its framework's state. The values are tagged JSON."""

    set: dict[str, Any]
    deleted: list[str]


class StepExtra(TypedDict, total=False):
    """What a step has beside its fields. An imported step may have other keys too."""

    labels: dict[str, Any]

    # A model or HTTP call's.
    own_headers: list[str]  # `NAME FINGERPRINT` for each of the application's request headers.
    proxied: bool  # It came through the proxy, from a program that the runtime is not in.
    or_edited: list[dict[str, Any]]  # In a kept case: edits with which its request also matches.

    # A tool's or a process's.
    reach: list[str]  # What the call got at: see `runtime/reach.py`.
    memory: int  # A checksum of the program's data that it could get at.
    lost_memory: bool  # What it changed in the program's objects is missing from this run.
    state_before: int  # A checksum of its framework's state when it began.
    state: StateChange  # Only if it may have used that state.
    lingers: list[str]  # Its result was edited, but its write is still seen: `files`, `outside`.
    sandboxed: bool  # It ran, but nothing that it did got out.
    made_in: str  # It did not run, and has the outcome that the same call had in this other run.
    changed: dict[str, Any]  # Its changes to files: `changes`, and their `list` or `carried`.
    files: dict[str, Any]  # With `--files`: the snapshots `before` and `after`, and `changes`.
    own_files: list[str]  # The open files that it can get at. This is not stored.
    entered: bool  # A hand-off or sub-agent: it runs again, and its own calls are answered.
    watched: bool  # An entered call whose result can still be replaced.
    seen_in: str  # The framework in which an observed tool was noticed.
    unskippable: bool  # A proxied program's tool. It always runs, and only its result is replaced.
    unanswered: bool  # The program never sent the model its result.
    gives_text: bool  # Its function returns text, which an imported result is then given as.

    # A process's.
    kept_open: bool  # The program went on using it, so it runs again.
    timed_out: bool
    sign_in: bool  # It printed a credential, which was not stored.
    on_import: bool
    overlaps: bool  # The program went on while it ran.
    given_input: bool

    saved: Verb  # A `state` step that is a framework's saved state.

    # A user's turn in a fork.
    said_by: Literal["script", "model"]  # It is not the recorded user's.
    reply_changed: bool  # It is the recorded one, although the agent has said something else.
    leaves: bool  # The conversation ends here, and the program is made to exit.

    # A debugger's or a chat's.
    held_ms: float  # Spent at a breakpoint.
    replaced: list[Any]  # The outcomes that it had before it was edited or retried.
    pause: dict[str, Any]  # Where the chat stood when this message came.
    waited: float  # Seconds until it came.
    turn: int  # The step stands for one run of a session.

    # An imported step's.
    lacks: list[str]  # What the trace leaves out.
    provider: str
    missing_parent: str
    attributes: dict[str, Any]
    message: int  # The index of the message that it was made from.
    step_id: Any
    scores: list[str]  # Which of its labels came with the trace.
    cost_usd: float  # As the trace states it.
    billed: dict[str, Any]  # What the provider's response said of its price: `billing.billed`.


class RunExtra(TypedDict, total=False):
    """What a run has beside its fields. Each `reached TARGET` says where ordinary code went."""

    sandbox: str  # The level.
    from_import: bool  # It is a fork of a run from elsewhere.
    debugged: bool
    running: list[str]  # The calls that were really running when the last of them started.
    trial: dict[str, Any]  # Its experiment and verdict.

    files: dict[str, Any]  # With `--files`: the `directory`, and the snapshot at the `start`.
    files_at_end: str | None
    earlier_files: list[dict[str, Any]]  # Those that a kept case carries.
    fingerprints: dict[str, str]  # A kept case's: its `salt`, and one for each placeholder.
    files_written: list[dict[str, str]]  # A kept case's: what its program's own code writes.
    edited_texts: list[str]  # A kept fork's prompts and models, as they were and as edited.
    untimed: bool  # Of a case: the times of its steps give only their order.
    written: dict[str, Any]  # What a fork left changed in its private view.
    offered: str  # The list of changes that `files --apply` makes real.
    real_until: float  # When its session last changed the real files.

    host: bool  # It is the process around other runs, and is not listed.
    server: bool
    response_status: int
    input: str  # What the user did to start a rerun, an event, a task or a cell.
    signalled: bool  # The program was sent a signal from outside, as a server is to end it.
    earlier_turns: list[str]  # In a forked session, the runs before it.
    said_by: Literal["script", "model"]  # As a step's, for a turn of a forked session.
    reply_changed: bool
    simulated_user: dict[str, Any]  # The `model` that played the user, and its `cost_usd`.

    chat: bool
    pause: dict[str, Any] | None  # Where the chat stands, if it is waiting for a message.
    returned: Any  # The reply of a chat's function.
    goes_on_from: int  # The turn that a branch starts after.


# Messages that are stored in a journal. docs/formats.md has their meaning.


class _Message(TypedDict, total=False):
    at: float  # Seconds since the epoch.
    outside: bool  # It comes from a server's start-up or background work, and not the request.
    earlier: int  # It comes from this piece of the earlier work that the run builds on.


class Links(TypedDict):
    """Ties a tool's call to the reply that asked for it."""

    call_id: str | None
    asked_by: str | None


class ObservedCall(Links):
    """A call that a reply has asked for, of a tool that Playhead does not control."""

    name: str
    arguments: Any
    tool_class: str | None


class BeginFields(_Message, total=False):
    """A step begins. The payload is its request's body, or its arguments."""

    id: str
    kind: Kind
    name: str
    parent: str
    source: str | None
    strand: str
    intent: str | None
    controlled: bool
    extra: StepExtra
    # An HTTP call's.
    method: str
    url: str
    content_type: str
    dialect: str
    betas: str
    # Any other step's.
    call_id: str | None
    asked_by: str | None
    tool_class: str
    function: str | None
    # For the executor alone.
    during: list[ObservedCall]  # The calls that this step may be part of.
    poll: bool  # This try only fetches the reply of a call that runs in the background.
    keyless: bool  # It has a dummy credential, and so cannot go live.
    secure: list[str]  # The secure random values that were drawn since the last step.


class Begin(BeginFields):
    t: Literal["begin"]


class Outcome(TypedDict, total=False):
    """How a step came out. The payload is its response's body, or its value."""

    error: dict[str, Any] | None  # Its `type`, `message` and `value`.
    form: Form
    status: int
    headers: Sequence[Sequence[str]]
    chunks: Sequence[int]  # Their sizes.
    partial: bool  # The program stopped reading the response.


class EndFields(_Message, Outcome, total=False):
    failed: bool
    first_chunk_at: float | None
    extra: StepExtra
    # For the executor alone.
    given: bool  # The outcome is the one that the executor gave.
    differs: bool  # The tool has also run, and given another.
    memory: int | None  # The checksum of the program's data before that.
    late: bool  # It replaces the output that an earlier `end` held back.


class End(EndFields):
    t: Literal["end"]
    id: str


class RunFields(_Message, total=False):
    """The fields of `Run` that the runtime sets."""

    name: str
    session: str | None
    user: str | None
    tags: Sequence[str]
    labels: dict[str, Any]
    program: dict[str, Any]
    environment: dict[str, Any]
    started_at: float
    ended_at: float
    status: str
    reason: str | None
    result: Any
    problems: Sequence[str]
    extra: RunExtra


class RunNote(RunFields):
    t: Literal["run"]


class Draw(_Message):
    """One reading of the clock, a uuid or a random value. The directive may replace it."""

    t: Literal["draw"]
    scope: str | None  # The tool that it is inside.
    site: str
    value: Any


class Output(_Message):
    """The program writes the payload to stdout."""

    t: Literal["out"]
    scope: str | None
    strand: str


# Messages that only an executor gets.


class Fail(_Message):
    """The runtime cannot go on as it was told to."""

    t: Literal["fail"]
    reason: str
    id: NotRequired[str]
    misuse: NotRequired[bool]  # It is the user's to mend, and no divergence.


class Released(_Message):
    """The program has this step's result, so the next one may follow. It gets no directive."""

    t: Literal["released"]
    id: str


class AttemptFields(_Message, total=False):
    """The program is about to reach outside. `EscapeAttempt` in `replay` explains most fields."""

    host: str
    port: int | None
    path: str
    tool: str | None
    step: str | None  # The process step that it would start.
    during: list[ObservedCall]
    source: str | None
    function: str | None
    is_loose: bool
    is_in_child: bool
    is_tunnel: bool
    is_let_out: bool  # The runtime knows it to be allowed, and only needs the kernel's grant.
    thread: int | None  # Whose next connection the kernel is to let through.
    signal: int  # The process or group that is to get one.
    sender: int


AttemptKind = Literal["connect", "act", "write", "process", "native"]


class Attempt(AttemptFields):
    t: Literal["attempt"]
    kind: AttemptKind
    action: str


class Statement(_Message):
    """A database is about to get a statement, outside any allowed tool."""

    t: Literal["statement"]
    kind: str  # `read`, `write`, or `ensure` for one that only creates what is missing.
    database: str
    text: str
    tool: str | None
    during: list[ObservedCall]
    source: str | None
    function: str | None


class Grant(_Message):
    """Has the kernel let a thread's connections through, until the same is sent with `revoke`."""

    t: Literal["grant"]
    thread: int
    looks_up: bool  # Only for a name's look-up.
    revoke: NotRequired[bool]


class Serves(_Message):
    """The program listens here, so a connection to it stays inside."""

    t: Literal["serves"]
    host: str
    port: int | None
    is_chosen: NotRequired[bool]  # The program has named the port, so it is no library's probe.


class Opens(_Message):
    """A file of the private view is about to change."""

    t: Literal["opens"]
    path: str
    tool: str | None
    appends: bool


class Restore(_Message):
    """Asks for the changes of a skipped step, or with no `id` for the files at the run's start."""

    t: Literal["restore"]
    id: str | None


class Restored(_Message):
    t: Literal["restored"]
    id: str | None
    failed: dict[str, str]  # Why each of these paths could not be put back.


class StateQuestion(_Message, total=False):
    """About one piece of a framework's saved state.

    `recall` asks for its values, `keep` gives new ones, `written` asks for all of that name that
    the run has written, and `missed` says that the real backend had to be read.
    """

    t: Required[Literal["recall", "keep", "written", "missed"]]
    name: str
    key: Any
    next_read: bool
    written: bool
    is_empty: bool


class Listens(_Message):
    """A server's start-up is about to take a port."""

    t: Literal["change"]
    action: str
    source: str | None


class Responded(_Message):
    """The request that is being replayed has had its response."""

    t: Literal["responded"]


class Earlier(_Message):
    """Asks for the entries of the earlier work that the run builds on."""

    t: Literal["earlier"]


class Debug(_Message):
    t: Literal["debug"]
    mark: NotRequired[str]  # A tool that the program has marked for a stop.
    step: NotRequired[bool]  # The program asks to be stepped through.
    looked: NotRequired[bool]  # pdb has ended. It is False if there was no frame to look at.


Message = (
    (Begin | End | RunNote | Draw | Output)
    | (Fail | Released | Debug | StateQuestion | Listens | Responded | Earlier)
    | (Attempt | Statement | Grant | Serves | Opens | Restore | Restored)
)


class Directive(Outcome, total=False):
    """What the executor says to a message.

    | `do` | the runtime is to |
    |---|---|
    | `live` | go ahead. A payload holds other arguments, or another body for the `path` |
    | `give` | hand the program the outcome that this has, with the payload |
    | `hold` | wait for a second directive |
    | `halt` | stop the program |
    """

    do: Required[Literal["live", "give", "hold", "halt"]]

    # To a `begin`.
    path: str  # Of the request that is sent in its place.
    access: Literal["live", "guarded"]  # Whether the call may get out of the sandbox.
    also_run: bool  # The tool's body runs, although its outcome is given.
    state: StateChange  # The change that the tool stands for, which is to be made.
    as_recorded: bool  # A generator has to be treated as it was then.
    seconds: float  # How long it took then.
    hangs: bool  # The process runs until the program's own time-out.
    has_files: bool  # Its changes to files are to be restored.
    leave: bool  # The user has no further message.
    frame: str  # Keep the frame of the function of that name, for pdb.
    trace: bool  # Start pdb in it.

    # To an `end`.
    acknowledge: str  # Send `Released` for this step.
    failed: bool  # With `give`, of an unskippable tool: its result is an error.
    is_edit: bool  # And the user has written it.
    amend: bool  # A debugger has decided the call anew.
    pdb: str  # With `hold`: open pdb in this step's frame.

    value: Any  # To a `draw`.
    withheld: bool  # To an `out`: the debugger has shown it already.
    abandon: bool  # To an `attempt` or `statement`: give up the tool that is being repeated.
    skip: bool  # To a `statement`: leave it out.
    is_past: bool  # To a `recall`: the values are the recording's.
    # To a `restore`: each file's path, kind, mode, time of change, and size in the payload.
    files: list[tuple[str, Any, int, int, int]]
