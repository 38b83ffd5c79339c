"""Runs side by side, aligned by what each step is for and never by its number."""

from playhead.inspector.diff.runs import diff_groups, diff_runs
from playhead.inspector.diff.shapes import DiffDocument, GroupDiffDocument

__all__ = ["DiffDocument", "GroupDiffDocument", "diff_groups", "diff_runs"]
