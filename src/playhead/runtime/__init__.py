"""What is loaded into the user's process. Standard library only, and imported lazily.

Each process, thread and task has a strand: an id such as `/fetch0/parse1`, made of its parent's
id, its function's name and a counter. It does not depend on scheduling. Clock and random values are
kept by strand, and equal calls are told apart by it.
"""
