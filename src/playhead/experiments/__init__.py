"""Experiments on a run: many trials of a fork, and the search for a failure's cause."""
