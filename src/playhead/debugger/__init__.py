"""A debug session: stops, breakpoints, changes and rewinds.

Front ends make a `session.Session`, and use it through `debugger.Debugger` and `shapes`.
"""
