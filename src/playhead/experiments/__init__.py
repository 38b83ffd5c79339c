"""Experiments on a run: many trials of a fork, and the search for the step that decided it."""
