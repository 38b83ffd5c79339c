"""Starts a program for real, and records it. It is all that `playhead run` loads."""
