"""The `playhead` command."""

import gc
import sys

from playhead.cli.remarks import USAGE, fit_streams, remark

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Imports make most of them, and none is garbage.


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    fit_streams()
    # Importing Click would be a third of what recording adds to a program's start, and a plain
    # `playhead run PROGRAM` has nothing to parse.
    command, program = sys.argv[1:2], sys.argv[2:]
    has_options = program[:1] != ["--"] and "".join(program[:1]).startswith("-")
    program = program[1:] if program[:1] == ["--"] else program
    if command == ["run"] and program and not has_options:
        from playhead.cli.recording import record_and_exit
        from playhead.model.errors import PlayheadError

        try:
            record_and_exit(program)
        except PlayheadError as error:
            remark(str(error))
            sys.exit(USAGE)

    from playhead.cli import main as cli

    cli.main(prog_name="playhead")


if __name__ == "__main__":
    main()
