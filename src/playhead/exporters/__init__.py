"""Writes runs for others to read. The module of each format has a `write`."""
