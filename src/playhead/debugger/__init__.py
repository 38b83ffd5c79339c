"""The debugger: stops, breakpoints, edits and rewinds, and the chat that is built on them.

A front end makes a `session.DebugSession`, calls it through `interface.Debugger`, and shows the
documents in `state`. Each start of the program is a `run.DebugRun`, whose controller calls
`hooks.DebugHooks`.
"""
