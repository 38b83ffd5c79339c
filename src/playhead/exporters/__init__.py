"""Writes runs for others to read: one module for each format, with a `write`."""
