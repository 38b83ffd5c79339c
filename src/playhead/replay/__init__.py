"""Matches a call to the tape, and decides what answers it. It starts, sends and stores nothing."""
