"""Reads facts from a function's qualified name."""


def is_method(qualified_name: str) -> bool:
    """Return whether a `__qualname__` names a function that is defined in a class."""
    return qualified_name.rpartition(".")[0].rpartition(".")[2] not in ("", "<locals>")
