"""The program's side of a warm start: its libraries are imported once, for many executions."""
