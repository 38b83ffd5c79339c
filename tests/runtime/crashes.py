"""Shows all that a program can tell about how it was started, and then fails inside a tool."""

import sys

from chat import in_turn, loop


def divide(by):
    return 1 / by


print(sys.argv, __name__, sys.path[0] == __file__.rpartition("/")[0], repr(sys.stdin.read()))
print([entry for entry in sys.path if "boot" in entry], file=sys.stderr)
loop(in_turn(divide))
