"""Warm starts: a program's libraries are imported once, and each execution is forked from there."""
