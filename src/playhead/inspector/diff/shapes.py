"""The JSON of a comparison. A list with no other note has one entry for each run or group."""

from typing import Any, Literal

from typing_extensions import TypedDict

from playhead.inspector.shapes import RunDocument
from playhead.model.steps import Kind

Part = Literal["settings", "input", "output"]  # Settings: model, system prompt, tools, params.
Noise = Literal["id", "time", "volatile"]  # The last is what the project's settings list.
# `used`: a later decision has the value. `read`: a model was sent it, and then decided otherwise.
# `decision`: it is a decision itself, and nothing that differs before it accounts for it.
Reach = Literal["used", "read", "decision", "none"]


class DiffPieceDocument(TypedDict):
    kind: Literal["same", "removed", "added"]
    text: str  # A long stretch that is the same has its middle left out, as `…`.


class DiffSentenceDocument(TypedDict):
    before: str  # Empty for a sentence that was added.
    after: str
    pieces: list[DiffPieceDocument]


class DiffChangeDocument(TypedDict):
    run: int  # Which run has `after`.
    against: int  # Which has `before`: the first that has this step.
    part: Part
    kind: Literal["added", "removed", "changed"]
    path: str
    before: Any
    after: Any
    pieces: list[DiffPieceDocument] | None  # Word by word, where both are texts.
    # Of a prompt or result that has several: those that changed by more than ids and times.
    sentences: list[DiffSentenceDocument] | None
    repeated: bool  # An earlier row shows it: the same setting, or the tool's own result.


class DiffAsideDocument(TypedDict):
    """A value that differs only by ids or times, which no later decision uses."""

    run: int
    against: int
    path: str
    kind: Noise
    before: str
    after: str


class DiffLeadDocument(TypedDict):
    """A difference that does not follow from an earlier one."""

    run: int
    against: int
    row: int  # An index into `rows`.
    change: int | None  # An index into that row's `changes`. None where a run lacks the step.
    reach: Reach
    decision: int | None  # The row of the decision that it reaches.


class DiffCommitDocument(TypedDict):
    commit: str
    uncommitted: str | None  # A hash of the changes to tracked files, if there were any.


class DiffFiguresDocument(TypedDict):
    """None means unknown."""

    input_tokens: float | None
    output_tokens: float | None
    cache_read_tokens: float | None
    cache_write_tokens: float | None
    cost_usd: float | None
    duration_ms: float | None


class DiffRoleDocument(TypedDict):
    kind: Kind
    name: str
    agent: str
    intent: str | None


class DiffRowDocument(DiffRoleDocument):
    steps: list[int | None]
    same: bool  # Tokens and what is set aside do not count, nor history that an earlier row showed.
    summaries: list[str | None]
    changes: list[DiffChangeDocument]
    set_aside: list[DiffAsideDocument]
    figures: list[DiffFiguresDocument | None]
    deltas: list[DiffFiguresDocument | None]  # Against the first run, whose own entry is None.


class DiffDocument(TypedDict):
    runs: list[RunDocument]
    commits: list[DiffCommitDocument | None]
    rows: list[DiffRowDocument]
    ranked: list[DiffLeadDocument]  # The likeliest to matter first.
    first_difference: int | None  # An index into `rows`.
    first_output_difference: int | None  # The first row that is missing or answered differently.
    deltas: list[DiffFiguresDocument | None]  # Of the whole runs.


class GroupFiguresDocument(TypedDict):
    runs: int  # How many of the group's runs have this step.
    errors: int
    mean: DiffFiguresDocument  # Over those runs.
    deviation: DiffFiguresDocument  # The sample's standard deviation.


class GroupRowDocument(DiffRoleDocument):
    steps: list[list[int | None]]  # For each group, for each of its runs.
    summary: str
    groups: list[GroupFiguresDocument]
    delta: DiffFiguresDocument  # The second group's mean less the first's.


class GroupDiffDocument(TypedDict):
    runs: list[list[str]]
    groups: list[GroupFiguresDocument]  # Of the whole runs.
    delta: DiffFiguresDocument
    rows: list[GroupRowDocument]
