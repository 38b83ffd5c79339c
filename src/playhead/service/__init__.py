"""Every operation once, for the command line, the Python API, the server and the workers.

`operations.py` has the operations, `filters.py` the filters on runs, and `rights.py` what a caller
from another machine may not ask for.
"""
