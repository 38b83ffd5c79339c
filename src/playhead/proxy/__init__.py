"""Records and replays the calls of programs that the runtime cannot load into.

`launch.py` runs in Playhead's process. The rest is a process of its own, which hands each call to
the runtime's `Exchange`, as a hook on an HTTP library does.
"""
