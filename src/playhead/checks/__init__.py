"""Checks: what has to be true of a run. docs/experiments.md has the language."""

from playhead.checks.checks import Checked, Checks
from playhead.checks.verdicts import CheckDocument, Verdict

__all__ = ["CheckDocument", "Checked", "Checks", "Verdict"]
