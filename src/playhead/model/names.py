"""What a function's qualified name says of it."""


def is_method(qualified_name: str) -> bool:
    return qualified_name.rpartition(".")[0].rpartition(".")[2] not in ("", "<locals>")
