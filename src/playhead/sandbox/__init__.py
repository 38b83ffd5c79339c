"""Keeps a re-executed program from touching the world. docs/sandbox.md describes the three levels.

It needs only the standard library: the executor and the runtime both use it.
"""
