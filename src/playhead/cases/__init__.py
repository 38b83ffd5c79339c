"""Regression cases: runs that are kept as text in the user's repository. See docs/cases.md."""

from playhead.cases.keep import KeptDocument, keep_case

__all__ = ["KeptDocument", "keep_case"]
