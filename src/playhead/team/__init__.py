"""The team server: projects, tokens, and runs from many machines. It starts no program."""
