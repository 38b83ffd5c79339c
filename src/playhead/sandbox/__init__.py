"""Keeps a re-executed program from touching the world. docs/sandbox.md describes the three levels.

It needs only the standard library: the executor and the runtime both use it.

The kernel does not know which tool a connection belongs to, and the runtime does. So the runtime
puts each of Python's connections to the executor first, and gets a grant for that thread's next
one. A child process has the rights of the step that its handshake names.
"""
